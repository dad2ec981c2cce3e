/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The parts of "ringway restore". */
#ifndef RINGWAY_CLI_RESTORE_H
#define RINGWAY_CLI_RESTORE_H

#include "cli.h"

/*
 * Returns the text of the file, with plain newlines and no byte order mark, or exits.
 * "-" is the standard input.
 */
char *read_configuration(const char *path);

/* @line ends at a newline. */
bool is_blank_or_comment(const char *line);

/*
 * Splits @line in place into words, which quotes join and '#' ends. Returns their
 * number, and in @words an array that ends with NULL. Exits if a quote is not closed.
 */
int split_words(char *line, char ***words);

/* Each parses a line's arguments, and does what they say if @act. Exits if it cannot. */
void restore_claim(int argc, char **argv, bool act);
void restore_grant(int argc, char **argv, bool act);
void restore_board(int argc, char **argv, bool act);

/* Prints the lines that would restore what there is now. */
void print_configuration(void);

#endif
