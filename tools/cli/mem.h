/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What the files of "ringway mem" share. */
#ifndef RINGWAY_CLI_MEM_H
#define RINGWAY_CLI_MEM_H

#include "cli.h"
#include "clock.h"

enum mem_format {
	MEM_TABLE,
	MEM_JSON,
	MEM_CSV,
};

/* What a line is about. */
enum mem_part {
	MEM_MACHINE,
	MEM_SOCKET,
	MEM_CONTROLLER,
	MEM_SOURCE,
};

struct mem_report {
	enum mem_format format;
	enum mem_part part;
	bool has_titles; /* once they have been printed */
};

/* For --interval. Returns nanoseconds, or exits unless @text is from @min seconds to a day. */
uint64_t parse_interval(struct argp_state *state, const char *text, double min);

/* Returns an array with a row of bytes for each @part. */
json_object *mem_split(const struct ringway_mem_page *page, enum mem_part part);

/* What to put after @page's figures, such as " (simulated)". May be empty. */
const char *mem_caveat(const struct ringway_mem_page *page);

void mem_print_totals(struct mem_report *report, const struct ringway_mem_page *totals);

/* @traffic is from ringway_mem_subtract(). Unless @known, it only says what controllers there are. */
void mem_print_interval(struct mem_report *report, const struct ringway_mem_page *traffic,
			bool known);

/* The same for a command. @fault is NULL, or why the traffic is not known. */
void mem_print_command(struct mem_report *report, const struct ringway_mem_page *traffic,
		       const char *fault, uint64_t duration_ns, int status);

/* Runs @command, reports to the file @output or else to the standard error, and returns its status. */
int mem_run_command(struct mem_report *report, struct ringway_meter *meter, char **command,
		    const char *output);

#endif
