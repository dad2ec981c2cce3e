/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The text of a cell in a table of "ringway top". */
#ifndef RINGWAY_CLI_TOP_CELLS_H
#define RINGWAY_CLI_TOP_CELLS_H

#include "figures.h"

/* The longest text is a board's name, with every byte escaped. */
#define CELL_SIZE (4 * RINGWAY_FPGA_NAME_SIZE)

/* The kinds up to CELL_COMMAND are text, and the others figures. */
enum cell_kind {
	CELL_WORD,
	CELL_TEXT, /* may be cut short */
	CELL_USER, /* likewise; from a uid */
	CELL_COMMAND, /* likewise; from a pid */
	CELL_NUMBER,
	CELL_PID,
	CELL_BYTES,
	CELL_TIME,
	CELL_RATE,
};

/**
 * struct line - a row, with what its rates need
 * @now: its figures
 * @before: NULL, or those of @seconds earlier
 * @seconds: between them
 * @activity: what the table is sorted by
 * @order: its place in the listing
 */
struct line {
	json_object *now;
	json_object *before;
	double seconds;
	double activity;
	int order;
};

/* How fast the counter @key rose. Negative if that is not known. */
double line_rate(const struct line *line, const char *key);

/* Writes printable ASCII, and "-" for what is not known. Returns its length. */
int format_cell(char text[CELL_SIZE], const struct line *line, const char *key,
		enum cell_kind kind);

/* If @text is wider than @width, which is at least 1, cuts it and ends it in a plus. */
void cut_text(char *text, int width);

#endif
