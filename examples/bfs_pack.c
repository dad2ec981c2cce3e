// SPDX-License-Identifier: GPL-2.0 OR MIT
/* bfs_pack <EDGES >GRAPH: turns lines of "FROM TO" into a graph for bfs. A # starts a comment. */
#include <ctype.h>
#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bfs_graph.h"

#define BLANKS " \t\r\n"

/* Each is its source above its target, so that they sort by source. */
static uint64_t *edges;
static struct graph_header header = { GRAPH_MAGIC };

static bool take_vertex(char **text, uint64_t *vertex)
{
	*text += strspn(*text, BLANKS);
	if (!isdigit((unsigned char)**text))
		return false;
	*vertex = strtoull(*text, text, 10);
	if (*vertex >= header.vertices)
		header.vertices = *vertex + 1;
	return *vertex < UINT32_MAX - 1;
}

static void read_edges(void)
{
	size_t size = 0, room = 0, number = 0;
	char *line = NULL;

	while (getline(&line, &size, stdin) >= 0) {
		char *text = line + strspn(line, BLANKS);
		uint64_t from, to;

		number++;
		text[strcspn(text, "#")] = '\0';
		if (!*text)
			continue;
		if (!take_vertex(&text, &from) || !take_vertex(&text, &to) ||
		    text[strspn(text, BLANKS)])
			errx(1, "line %zu is not two vertex numbers below %u", number,
			     UINT32_MAX - 1);
		if (header.edges == room) {
			room = 2 * room + 1024;
			edges = reallocarray(edges, room, sizeof(*edges));
			if (!edges)
				errx(1, "out of memory");
		}
		edges[header.edges++] = from << 32 | to;
	}
	if (ferror(stdin))
		err(1, "cannot read the edges");
	free(line);
}

static int compare(const void *a, const void *b)
{
	return (*(const uint64_t *)a > *(const uint64_t *)b) -
	       (*(const uint64_t *)a < *(const uint64_t *)b);
}

int main(void)
{
	read_edges();
	if (!edges)
		errx(1, "there are no edges");
	qsort(edges, header.edges, sizeof(*edges), compare);

	fwrite(&header, sizeof(header), 1, stdout);
	for (uint64_t vertex = 0, first = 0; vertex <= header.vertices; vertex++) {
		while (first < header.edges && edges[first] >> 32 < vertex)
			first++;
		fwrite(&first, sizeof(first), 1, stdout);
	}
	for (uint64_t i = 0; i < header.edges; i++)
		fwrite(&(uint32_t){ (uint32_t)edges[i] }, sizeof(uint32_t), 1, stdout);
	if (fflush(stdout) || ferror(stdout))
		err(1, "cannot write the graph");
	return 0;
}
