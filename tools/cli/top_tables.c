// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The tables of "ringway top", and how they share the screen. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "top.h"
#include "top_cells.h"

#define MAX_COLUMNS    9
#define MIN_TEXT_WIDTH 8
#define NOTE_COLUMN    13
#define TITLE_LOOK     (A_REVERSE | COLOR_PAIR(TOP_TITLE_COLOUR))

/* @width is the least, so that changing figures do not move the columns. */
struct top_column {
	const char *title;
	const char *key;
	enum cell_kind kind;
	int width;
};

/* The first column's title is the table's. The rows with the most @activity come first. */
static const struct table {
	enum topic topic;
	const char *if_empty;
	const char *activity[2];
	struct top_column columns[MAX_COLUMNS + 1];
} tables[TOP_TABLES] = {
	{ TOPIC_DRIVES,
	  "none claimed",
	  { "read_bytes", "written_bytes" },
	  { { "[1] DRIVES", "pci" },
	    { "STATE", "state", CELL_WORD, 9 },
	    { "QUEUES", "open_queues", CELL_NUMBER, 7 },
	    { "READ B/s", "read_bytes", CELL_RATE },
	    { "WRITE B/s", "written_bytes", CELL_RATE },
	    { "IOPS", "commands", CELL_RATE, 6 },
	    { "ERRORS", "errors", CELL_NUMBER },
	    { "MODEL", "model", CELL_TEXT } } },
	{ TOPIC_QUEUES,
	  "none visible",
	  { "read_bytes", "written_bytes" },
	  { { "[2] QUEUES", "pci" },
	    { "USER", "uid", CELL_USER, 9 },
	    { "PID", "pid", CELL_PID, 7 },
	    { "READ B/s", "read_bytes", CELL_RATE },
	    { "WRITE B/s", "written_bytes", CELL_RATE },
	    { "IOPS", "commands", CELL_RATE, 6 },
	    { "ERRORS", "errors", CELL_NUMBER },
	    { "COMMAND", "pid", CELL_COMMAND },
	    { "ID", "queue", CELL_NUMBER } } },
	{ TOPIC_GROUPS,
	  "none visible",
	  {},
	  { { "[3] GROUPS", "group", CELL_TEXT, 12 },
	    { "USER", "uid", CELL_USER, 9 },
	    { "RANKS", "ranks", CELL_NUMBER },
	    { "SIZE", "size", CELL_NUMBER },
	    { "RINGS", "ring_bytes", CELL_BYTES, 9 },
	    { "PID", "pid", CELL_PID, 7 },
	    { "COMMAND", "pid", CELL_COMMAND } } },
	{ TOPIC_FLOWS,
	  "none visible",
	  { "delivered_bytes", "received_bytes" },
	  { { "[4] FLOWS", "peer_address", CELL_TEXT, 12 },
	    { "STATE", "state" },
	    { "PID", "pid", CELL_PID, 7 },
	    { "RANK", "rank", CELL_NUMBER },
	    { "PEER", "peer", CELL_NUMBER },
	    { "SENT B/s", "delivered_bytes", CELL_RATE },
	    { "RECV B/s", "received_bytes", CELL_RATE },
	    { "RTT", "rtt_ns", CELL_TIME, 7 },
	    { "RESENT", "resends", CELL_NUMBER } } },
	{ TOPIC_BOARDS,
	  "none added",
	  { "sent_bytes", "received_bytes" },
	  { { "[5] BOARDS", "address", CELL_TEXT, 12 },
	    { "STATE", "state" },
	    { "ID", "board", CELL_NUMBER },
	    { "WAITING", "waiting", CELL_NUMBER },
	    { "RUNNING", "running", CELL_NUMBER },
	    { "JOBS/s", "jobs", CELL_RATE },
	    { "RTT", "round_trip_ns", CELL_TIME, 7 },
	    { "FAILED", "failed_runs", CELL_NUMBER },
	    { "NAME", "name", CELL_TEXT } } },
};

static int count_rows(const struct figures *figures, const struct table *table)
{
	return json_object_object_length(figures->of[table->topic].rows);
}

static int busier_first(const void *left, const void *right)
{
	const struct line *a = left, *b = right;

	return (a->activity < b->activity) - (a->activity > b->activity) ?: a->order - b->order;
}

/* The caller frees them. */
static struct line *sort_lines(const struct table *table, const struct listing *now,
			       const struct listing *before)
{
	struct line *lines = allocated(
		calloc(json_object_object_length(now->rows), sizeof(*lines)));
	int count = 0;

	json_object_object_foreach(now->rows, key, row) {
		struct line *line = &lines[count];

		line->now = row;
		line->before = json_object_object_get(before->rows, key);
		line->seconds = (double)(now->time_ns - before->time_ns) / NS_PER_SECOND;
		line->order = count++;
		for (size_t i = 0; i < ARRAY_SIZE(table->activity) && table->activity[i]; i++)
			line->activity += MAX(line_rate(line, table->activity[i]), 0);
	}
	qsort(lines, count, sizeof(*lines), busier_first);
	return lines;
}

static bool may_shrink(const struct top_column *column, int width)
{
	return column->kind >= CELL_TEXT && column->kind <= CELL_COMMAND &&
	       width > MAX(MIN_TEXT_WIDTH, (int)strlen(column->title));
}

/* Each column gets what it needs. Then the widest text gives way until all fit, if they can. */
static void choose_widths(const struct top_column *columns, const struct line *lines, int count,
			  int *widths)
{
	char text[CELL_SIZE];
	int total = -1;

	for (int i = 0; columns[i].title; i++) {
		widths[i] = MAX(columns[i].width, (int)strlen(columns[i].title));
		for (int row = 0; row < count; row++) {
			int length = format_cell(text, &lines[row], columns[i].key,
						 columns[i].kind);

			widths[i] = MAX(widths[i], length);
		}
		total += widths[i] + 1;
	}
	for (; total > COLS; total--) {
		int *widest = NULL;

		for (int i = 0; columns[i].title; i++)
			if (may_shrink(&columns[i], widths[i]) && (!widest || widths[i] > *widest))
				widest = &widths[i];
		if (!widest)
			break;
		--*widest;
	}
}

/* Draws the titles if @line is NULL. */
static void draw_line(int y, const struct top_column *columns, const int *widths,
		      const struct line *line)
{
	attr_t look = line ? A_NORMAL : TITLE_LOOK;
	char text[CELL_SIZE];

	mvhline(y, 0, ' ' | look, COLS);
	for (int i = 0, x = 0; columns[i].title; x += widths[i++] + 1) {
		if (!line)
			snprintf(text, sizeof(text), "%s", columns[i].title);
		else
			format_cell(text, line, columns[i].key, columns[i].kind);
		cut_text(text, widths[i]);
		top_put(y, x, look, "%*s", columns[i].kind > CELL_COMMAND ? widths[i] : -widths[i],
			text);
	}
}

/* Draws the titles and @room lines, the last of which counts the rows left out. */
static void draw_table(const struct table *table, const struct figures *figures,
		       const struct figures *before, int y, int room, int first)
{
	const struct listing *now = &figures->of[table->topic];
	int count = count_rows(figures, table), widths[MAX_COLUMNS] = {};
	int shown = count <= room ? count : MAX(room - 1, 0);
	struct line *lines;

	if (!shown) {
		mvhline(y, 0, ' ' | TITLE_LOOK, COLS);
		top_put_words(y, 0, TITLE_LOOK, table->columns[0].title);
		if (count)
			top_put(y, NOTE_COLUMN, TITLE_LOOK, "%d, not shown", count);
		else
			top_put_words(y, NOTE_COLUMN, TITLE_LOOK, now->error ?: table->if_empty);
		return;
	}

	lines = sort_lines(table, now, &before->of[table->topic]);
	choose_widths(table->columns, lines + first, shown, widths);
	draw_line(y, table->columns, widths, NULL);
	for (int i = 0; i < shown; i++)
		draw_line(y + 1 + i, table->columns, widths, &lines[first + i]);
	if (shown < count)
		top_put(y + room, 0, A_DIM, "rows %d to %d of %d", first + 1, first + shown, count);
	free(lines);
}

int top_draw_table(const struct figures *now, const struct figures *before, int y,
		   unsigned int table, int first)
{
	int room = LINES - y - 1, count = count_rows(now, &tables[table]);

	first = count <= room ? 0 : MAX(MIN(first, count - room + 1), 0);
	draw_table(&tables[table], now, before, y, room, first);
	return first;
}

void top_draw_tables(const struct figures *now, const struct figures *before, int y)
{
	int spare = LINES - y - TOP_TABLES, room[TOP_TABLES] = {};
	bool spaced;

	/* A line each in turn, so that a long table does not push the others off. */
	for (int turn = 0; turn < LINES; turn++) {
		for (int i = 0; i < TOP_TABLES && spare > 0; i++) {
			if (room[i] < count_rows(now, &tables[i])) {
				room[i]++;
				spare--;
			}
		}
	}
	spaced = spare >= TOP_TABLES;
	for (int i = 0; i < TOP_TABLES; i++) {
		y += spaced;
		draw_table(&tables[i], now, before, y, room[i], 0);
		y += 1 + room[i];
	}
}
