// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The DRAM part of "ringway top": the rates, and a graph each of reads and writes. */
#include <langinfo.h>
#include <string.h>
#include <sys/param.h>

#include "top.h"

#define AXIS_WIDTH 8
#define STEPS	   8 /* of a bar, within one line */

/* Bytes a nanosecond are GB/s. */
static double rate_of(const struct top_dram *dram, uint64_t bytes)
{
	return (double)bytes / (double)dram->traffic.sample.time_ns;
}

void top_record_dram(struct top_dram *dram, const struct figures *now, const struct figures *before)
{
	const char *fault = now->of[TOPIC_DRAM].error;
	double *rates = dram->rates[dram->intervals % TOP_HISTORY];

	if (!fault && (!before || before->of[TOPIC_DRAM].error))
		fault = "measuring";
	if (!fault && ringway_mem_subtract(&now->dram, &before->dram, &dram->traffic))
		fault = ringway_last_error();
	snprintf(dram->fault, sizeof(dram->fault), "%s", fault ?: "");

	/* The graph begins with the first interval that is known. */
	if (fault && !dram->intervals)
		return;
	rates[RINGWAY_MEM_EVENT_READS] = fault ? -1 :
						 rate_of(dram, dram->traffic.sample.read_bytes);
	rates[RINGWAY_MEM_EVENT_WRITES] = fault ? -1 :
						  rate_of(dram, dram->traffic.sample.write_bytes);
	dram->intervals++;
}

static const double *rates_at(const struct top_dram *dram, int age)
{
	return dram->rates[(dram->intervals - 1 - age) % TOP_HISTORY];
}

/* The least of 0.1, 0.2, 0.5, 1, 2, 5... GB/s that the last @count intervals stay within. */
static double choose_scale(const struct top_dram *dram, int count)
{
	double scale = 0.1, peak = 0;

	for (int age = 0; age < count; age++)
		peak = MAX(peak, MAX(rates_at(dram, age)[0], rates_at(dram, age)[1]));
	for (int i = 0; scale < peak; i++)
		scale *= i % 3 == 1 ? 2.5 : 2;
	return scale;
}

/* @share of @height lines, upwards from @bottom. */
static void draw_bar(int bottom, int x, int height, double share)
{
	static const char *const blocks[STEPS] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	static const char *const plain[STEPS] = { ".", ".", ".", ":", ":", ":", "#", "#" };
	const char *const *glyphs = strcmp(nl_langinfo(CODESET), "UTF-8") ? plain : blocks;
	int steps = (int)((2 * share * height * STEPS + 1) / 2);

	if (share < 0 || !steps)
		mvaddch(bottom, x, share < 0 ? '?' : '_');
	for (int y = bottom; steps > 0; y--, steps -= STEPS)
		mvaddstr(y, x, glyphs[MIN(steps, STEPS) - 1]);
}

static void draw_graphs(const struct top_dram *dram, int y, int height)
{
	int width = (COLS - AXIS_WIDTH) / 2 - 1, bottom = y + height - 1;
	int count = (int)MIN(dram->intervals, (uint64_t)MIN(MAX(width, 0), TOP_HISTORY));
	double scale = choose_scale(dram, count);

	top_put(y, 0, A_NORMAL, "%*g", AXIS_WIDTH - 1, scale);
	top_put(bottom, 0, A_NORMAL, "%*s", AXIS_WIDTH - 1, "GB/s 0");
	for (int direction = 0; direction < 2; direction++) {
		int left = AXIS_WIDTH + direction * (width + 1);

		mvvline(y, left, ACS_VLINE, height);
		attrset(COLOR_PAIR(TOP_READ_COLOUR + direction));
		for (int age = 0; age < count; age++)
			draw_bar(bottom, left + width - age, height,
				 rates_at(dram, age)[direction] / scale);
		attrset(A_NORMAL);
	}
}

/* The sources where the CPU tells them apart, or else each socket's reads and writes. */
static void draw_shares(const struct top_dram *dram, int y)
{
	const struct ringway_mem_page *traffic = &dram->traffic;
	json_object *rows;
	bool fits;

	if (traffic->flags & RINGWAY_MEM_REQUESTS) {
		top_put(y, AXIS_WIDTH, A_NORMAL, "cores %.2f  graphics %.2f  io %.2f",
			rate_of(dram, traffic->requests.core_bytes),
			rate_of(dram, traffic->requests.graphics_bytes),
			rate_of(dram, traffic->requests.io_bytes));
		return;
	}
	rows = mem_split(traffic, MEM_SOCKET);
	fits = move(y, AXIS_WIDTH) != ERR;
	for (size_t i = 0; fits && i < json_object_array_length(rows); i++) {
		json_object *row = json_object_array_get_idx(rows, i);

		fits = top_put(y, getcurx(stdscr), A_NORMAL, "socket %u: %.2f + %.2f   ",
			       (unsigned int)get_number(row, "socket"),
			       rate_of(dram, get_number(row, "read_bytes")),
			       rate_of(dram, get_number(row, "write_bytes"))) &&
		       getcury(stdscr) == y;
	}
	json_object_put(rows);
}

/* Breaks between words, and cuts the last line. Returns how many of @lines it took. */
static int draw_fault(const char *text, int y, int lines)
{
	int width = MAX(COLS - AXIS_WIDTH, 1), used;

	for (used = 0; *text && used < lines - 1; used++) {
		int length = (int)strlen(text);

		if (length > width) {
			const char *blank = memrchr(text, ' ', width + 1);

			length = blank ? (int)(blank - text) : width;
		}
		top_put(y + used, AXIS_WIDTH, A_NORMAL, "%.*s", length, text);
		text += length + strspn(text + length, " ");
	}
	if (*text)
		top_put_words(y + used++, AXIS_WIDTH, A_NORMAL, text);
	return used;
}

int top_draw_dram(const struct top_dram *dram, int y, int lines)
{
	bool has_graph = lines > 3 && dram->intervals;

	top_put(y, 0, A_BOLD, "DRAM");
	if (dram->fault[0]) {
		int used = draw_fault(dram->fault, y, has_graph ? 2 : MAX(lines, 2));

		if (!has_graph)
			return y + used;
	} else {
		const char *caveat = mem_caveat(&dram->traffic);
		int middle = AXIS_WIDTH + (COLS - AXIS_WIDTH) / 2;

		top_put(y, AXIS_WIDTH, COLOR_PAIR(TOP_READ_COLOUR), "read %.2f GB/s",
			rates_at(dram, 0)[RINGWAY_MEM_EVENT_READS]);
		top_put(y, MAX(middle, getcurx(stdscr) + 1), COLOR_PAIR(TOP_WRITE_COLOUR),
			"write %.2f GB/s", rates_at(dram, 0)[RINGWAY_MEM_EVENT_WRITES]);
		if (has_graph)
			draw_shares(dram, y + 1);
		/* A narrow screen loses the shares before it loses this. */
		if (!has_graph || getcurx(stdscr) + (int)strlen(caveat) > COLS) {
			move(y + 1, 0);
			clrtoeol();
		}
		top_put(y + 1, MAX(COLS - (int)strlen(caveat), 0), A_BOLD, "%s", caveat);
		if (!has_graph)
			return y + 1 + !!*caveat;
	}
	draw_graphs(dram, y + 2, lines - 2);
	return y + lines;
}
