// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The text of the file that "ringway restore" reads. */
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "restore.h"

#define MAX_FILE_MIB	16
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLANKS		" \t"

char *read_configuration(const char *path)
{
	const size_t limit = (size_t)MAX_FILE_MIB << 20, mark = strlen(BYTE_ORDER_MARK);
	FILE *file = strcmp(path, "-") != 0 ? fopen(path, "re") : stdin;
	char *text = allocated(calloc(limit + 2, 1));
	size_t length = file ? fread(text, 1, limit + 1, file) : 0;

	if (!file || ferror(file))
		err(EXIT_FAILURE, "cannot read %s", path);
	fclose(file);
	if (strlen(text) != length)
		errx(EXIT_USAGE, "%s is not ASCII or UTF-8 text", path);
	if (length > limit)
		errx(EXIT_USAGE, "%s is larger than %d MiB", path, MAX_FILE_MIB);
	if (!strncmp(text, BYTE_ORDER_MARK, mark))
		memset(text, ' ', mark);
	for (char *end = text; (end = strchr(end, '\r'));)
		*end = end[1] == '\n' ? ' ' : '\n';
	return text;
}

bool is_blank_or_comment(const char *line)
{
	line += strspn(line, BLANKS);
	return !*line || *line == '\n' || *line == '#';
}

/* Ends the word at @from, without its quotes, and returns what follows it. */
static char *take_word(char *from)
{
	char *to = from, quote = 0;

	for (; *from && (quote || !strchr(BLANKS, *from)); from++) {
		if (*from == quote)
			quote = 0;
		else if (!quote && (*from == '"' || *from == '\''))
			quote = *from;
		else
			*to++ = *from;
	}
	if (quote)
		errx(EXIT_USAGE, "the closing %c is missing", quote);
	if (*from)
		from++;
	*to = '\0';
	return from;
}

/* wordexp() would also expand variables and patterns, and a serial number may have '$' or '?'. */
int split_words(char *line, char ***words)
{
	int count = 0;

	*words = allocated(calloc(strlen(line) / 2 + 2, sizeof(**words)));
	while (!is_blank_or_comment(line)) {
		line += strspn(line, BLANKS);
		(*words)[count++] = line;
		line = take_word(line);
	}
	return count;
}
