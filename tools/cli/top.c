// SPDX-License-Identifier: GPL-2.0 OR MIT
/* ringway top: the options, the keys and the clock. */
#include <err.h>
#include <locale.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "top.h"
#include "top_cells.h"

/* Twice what an ordinary user's DRAM figures take to change. */
#define MIN_INTERVAL 0.1

/**
 * struct top - what is on the screen
 * @interval_ns: between two readings
 * @now: the last reading
 * @before: the one before it; at first it has no rows
 * @dram: the graph's history
 * @table: 0, or the number of the only table to show
 * @first: that table's first row on the screen
 */
struct top {
	uint64_t interval_ns;
	struct figures now;
	struct figures before;
	struct top_dram dram;
	unsigned int table;
	int first;
};

bool top_put(int y, int x, attr_t look, const char *format, ...)
{
	char text[1024];
	va_list args;
	int length;

	va_start(args, format);
	length = vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	if (x + length > COLS || move(y, x) == ERR)
		return false;
	attrset(look);
	addstr(text);
	attrset(A_NORMAL);
	return true;
}

void top_put_words(int y, int x, attr_t look, const char *words)
{
	char text[1024];

	if (x >= COLS)
		return;
	snprintf(text, sizeof(text), "%s", words);
	cut_text(text, COLS - x);
	top_put(y, x, look, "%s", text);
}

static void draw(struct top *top)
{
	static const char keys[] = "1-5 one table  0 all  q quit";
	int y = 1;

	erase();
	top_put(0, 0, A_BOLD, "ringway top, every %g s", (double)top->interval_ns / NS_PER_SECOND);
	if (COLS > 2 * (int)sizeof(keys))
		top_put(0, COLS + 1 - (int)sizeof(keys), A_NORMAL, "%s", keys);
	if (top->table) {
		top->first = top_draw_table(&top->now, &top->before, y, top->table - 1, top->first);
	} else {
		y = top_draw_dram(&top->dram, y, LINES < 16 ? 1 : LINES / 4 + 1);
		top_draw_tables(&top->now, &top->before, y);
	}
	refresh();
}

/* Returns false to quit. */
static bool take_key(struct top *top, int key)
{
	if (key >= '0' && key <= '0' + TOP_TABLES) {
		top->table = key - '0';
		top->first = 0;
	} else if (key == KEY_DOWN || key == KEY_UP) {
		top->first += key == KEY_DOWN ? 1 : -1;
	} else if (key == KEY_NPAGE || key == KEY_PPAGE) {
		top->first += key == KEY_NPAGE ? LINES - 3 : 3 - LINES;
	} else if (key == ('L' & 0x1f)) {
		clearok(stdscr, true);
	}
	/* A terminal that has hung up gives ERR at once, for ever. */
	return key != 'q' && key != 'Q' && isatty(STDIN_FILENO);
}

/* Keys and resizes only draw again, so that every step of the graph is a whole interval. */
static void watch(struct top *top)
{
	gather_figures(&top->now);
	top_record_dram(&top->dram, &top->now, NULL);
	do {
		uint64_t due = top->now.of[TOPIC_DRAM].time_ns + top->interval_ns;
		uint64_t now = time_on(CLOCK_MONOTONIC);

		if (now >= due) {
			free_figures(&top->before);
			top->before = top->now;
			gather_figures(&top->now);
			top_record_dram(&top->dram, &top->now, &top->before);
			due = top->now.of[TOPIC_DRAM].time_ns + top->interval_ns;
		}
		draw(top);
		now = time_on(CLOCK_MONOTONIC);
		timeout(due > now ? (int)((due - now) / NS_PER_MS) + 1 : 0);
	} while (take_key(top, getch()));
	free_figures(&top->before);
	free_figures(&top->now);
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	if (key != 'i')
		return ARGP_ERR_UNKNOWN;
	((struct top *)state->input)->interval_ns = parse_interval(state, text, MIN_INTERVAL);
	return 0;
}

int top_main(int argc, char **argv)
{
	static const struct argp_option options[] = {
		{ "interval", 'i', "S", 0, "Seconds between readings; 1 by default" },
		{},
	};
	static const struct argp argp = {
		options, parse_option, NULL,
		"Watch DRAM traffic, drives, queues, groups, flows and boards.\vThe keys 1 to 5 show one table, which the arrows scroll. 0 shows all, and q quits."
	};
	struct top top = { .interval_ns = NS_PER_SECOND };

	argp_parse(&argp, argc, argv, 0, NULL, &top);
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		errx(EXIT_FAILURE,
		     "top needs a terminal; 'ringway metrics' prints the same figures");

	setlocale(LC_CTYPE, "");
	initscr();
	cbreak();
	noecho();
	keypad(stdscr, true);
	curs_set(0);
	start_color();
	use_default_colors();
	init_pair(TOP_READ_COLOUR, COLOR_GREEN, -1);
	init_pair(TOP_WRITE_COLOUR, COLOR_YELLOW, -1);
	init_pair(TOP_TITLE_COLOUR, COLOR_CYAN, -1);
	watch(&top);
	endwin();
	return EXIT_SUCCESS;
}
