// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A line of the file that "ringway restore" reads: quoting its words again gives the same words. */
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include "input.h"
#include "restore.h"

static jmp_buf refusal;

/* These two take the place of the command's, so that a refusal does not end the fuzzer. */
void errx(int status, const char *format, ...)
{
	longjmp(refusal, 1);
}

void *allocated(void *memory)
{
	require(memory);
	return memory;
}

/* Returns -1 if it is refused. Either way the caller frees @words. */
static int try_split(char *line, char ***words)
{
	if (setjmp(refusal))
		return -1;
	return split_words(line, words);
}

static char *quoted(char **words)
{
	size_t size;
	char *line;
	FILE *stream = open_memstream(&line, &size);

	for (; *words; words++) {
		fputs("\t''", stream);
		for (const char *at = *words; *at; at++)
			fprintf(stream, *at == '"' ? "'%c'" : "\"%c\"", *at);
	}
	fputs(" # it's a comment\r", stream);
	fclose(stream);
	return line;
}

static void check_words(char **words, int count)
{
	char *line = quoted(words), **again;

	require(try_split(line, &again) == count && !words[count]);
	for (int i = 0; i < count; i++)
		require(!strcmp(words[i], again[i]));
	free(again);
	free(line);
}

bool try_input(void)
{
	char *line = take_text(), **words;
	bool blank, has_quotes;
	int count;

	line[strcspn(line, "\n")] = '\0';
	blank = is_blank_or_comment(line);
	has_quotes = strpbrk(line, "\"'");
	count = try_split(line, &words);
	require(blank == !count && (count >= 0 || has_quotes));
	if (count >= 0)
		check_words(words, count);
	free(words);
	free(line);
	return count > 1 && has_quotes;
}
