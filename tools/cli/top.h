/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What the files of "ringway top" share. */
#ifndef RINGWAY_CLI_TOP_H
#define RINGWAY_CLI_TOP_H

#include <curses.h>

#include "figures.h"

#define TOP_HISTORY 512
#define TOP_TABLES  5

/* Colour pairs */
enum {
	TOP_READ_COLOUR = 1,
	TOP_WRITE_COLOUR,
	TOP_TITLE_COLOUR,
};

/**
 * struct top_dram - the DRAM traffic of the last intervals
 * @rates: a ring of GB/s, by RINGWAY_MEM_EVENT_*; negative if not known
 * @intervals: how many there have been
 * @traffic: in the last one, unless there is a @fault
 * @fault: empty, or why that is not known
 */
struct top_dram {
	double rates[TOP_HISTORY][2];
	uint64_t intervals;
	struct ringway_mem_page traffic;
	char fault[512];
};

/* @before is NULL the first time. */
void top_record_dram(struct top_dram *dram, const struct figures *now,
		     const struct figures *before);

/* Draws from line @y, on no more than @lines. Returns the line after. */
int top_draw_dram(const struct top_dram *dram, int y, int lines);

/* Draws all the tables, from line @y to the bottom. */
void top_draw_tables(const struct figures *now, const struct figures *before, int y);

/* The same for one, from the row @first. Returns that, or the nearest that makes sense. */
int top_draw_table(const struct figures *now, const struct figures *before, int y,
		   unsigned int table, int first);

/* Writes at @y and @x, unless the whole text does not fit: part of a figure is another figure. */
bool top_put(int y, int x, attr_t look, const char *format, ...)
	__attribute__((__format__(printf, 4, 5)));

/* The same for text without figures, which is cut at the edge of the screen. */
void top_put_words(int y, int x, attr_t look, const char *words);

#endif
