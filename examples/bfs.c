// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * bfs START PCI...: a breadth-first search of a graph that stays on the drive.
 * Prints how many vertices lie at each distance from vertex START. Several drives
 * must each hold the graph. Compiled as CUDA, it runs on a GPU; see docs/gpu.md.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bfs_search.h"

static void check(int error)
{
	if (error)
		errx(1, "%s", ringway_last_error());
}

#ifdef __CUDACC__
#include "bfs_cuda.h"
#else
#include "bfs_cpu.h"
#endif

static struct graph_header read_header(struct ringway_drive *drive, const char *name)
{
	struct ringway_queue *queue;
	struct graph_header graph;

	check(ringway_queue_create(drive, 1, 0, &queue));
	check(ringway_queue_pread(queue, &graph, sizeof(graph), 0));
	ringway_queue_close(queue);
	if (graph.magic != GRAPH_MAGIC || graph.vertices >= UINT32_MAX || graph.edges >> 60 ||
	    ringway_drive_check(drive, sizeof(graph), (graph.vertices + 1) * 8 + graph.edges * 4,
				0))
		errx(1, "%s holds no whole graph from bfs_pack", name);
	return graph;
}

/* Opens one more drive, and narrows @search and @config to what it can do. */
static struct ringway_drive *open_drive(struct ringway_context *context, const char *name,
					struct search *search, struct ringway_shared_config *config)
{
	struct ringway_drive_info info;
	struct ringway_drive *drive;
	struct graph_header graph;

	check(ringway_drive_open(context, name, 0, 0, &drive));
	graph = read_header(drive, name);
	check(ringway_drive_query(drive, &info));
	if (config->drive_count && (info.block_size != search->block_size ||
				    memcmp(&graph, &search->graph, sizeof(graph)) != 0))
		errx(1, "%s has another graph or block size than the first drive", name);

	search->graph = graph;
	search->block_size = info.block_size;
	search->window_size = info.block_size > 4096 ? info.block_size : 4096;
	if (!config->drive_count || info.blocks < search->blocks)
		search->blocks = info.blocks;
	if (info.free_queues && info.free_queues < config->queues_per_drive)
		config->queues_per_drive = info.free_queues;
	if (info.max_depth <= config->depth)
		config->depth = info.max_depth - 1;
	return drive;
}

static void run(struct search *search, uint32_t start)
{
	struct progress progress = { 1, 0 };
	const uint32_t yes = 1;

	search->threads = THREADS;
	search->seen = (uint32_t *)allocate(search->graph.vertices * sizeof(uint32_t));
	search->order = (uint32_t *)allocate(search->graph.vertices * sizeof(uint32_t));
	search->progress = (struct progress *)allocate(sizeof(progress));
	copy(search->progress, &progress, sizeof(progress));
	copy(&search->seen[start], &yes, sizeof(yes));
	copy(search->order, &start, sizeof(start));

	for (uint32_t level = 0; search->end < progress.found; level++) {
		search->first = search->end;
		search->end = progress.found;
		printf("%u %u\n", level, search->end - search->first);
		run_level(search);
		copy(&progress, search->progress, sizeof(progress));
		if (progress.error == -EBADMSG)
			errx(1, "the graph is damaged");
		if (progress.error)
			errx(1, "a read failed: %s", strerror(-progress.error));
	}
}

int main(int argc, char **argv)
{
	static struct ringway_drive *drives[RINGWAY_MAX_DRIVES];
	static struct ringway_buffer *windows;
	static struct search search;
	struct ringway_shared_config config = { drives, 0,   QUEUES_PER_DRIVE, DEPTH, &windows, 1,
						NULL,	peer };
	struct ringway_context *context;
	struct ringway_shared *shared;
	unsigned long long start;
	char *end;

	if (argc < 3 || argc - 2 > RINGWAY_MAX_DRIVES)
		errx(2, "usage: %s START PCI...", argv[0]);
	check(ringway_open(&context));
	for (; argv[config.drive_count + 2]; config.drive_count++)
		drives[config.drive_count] = open_drive(context, argv[config.drive_count + 2],
							&search, &config);
	start = strtoull(argv[1], &end, 10);
	if (end == argv[1] || *end || start >= search.graph.vertices)
		errx(2, "'%s' is not a vertex below %u", argv[1], (uint32_t)search.graph.vertices);

	windows = make_buffer(context, (size_t)THREADS * search.window_size);
	if (peer)
		config.home = make_buffer(context, ringway_shared_size(&config));
	check(ringway_shared_create(&config, &shared));
	search.set = ringway_shared_get_set(shared);
	search.windows = (const char *)ringway_buffer_data(windows);

	run(&search, (uint32_t)start);
	ringway_shared_close(shared);
	return fflush(stdout) != 0;
}
