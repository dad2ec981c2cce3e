// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The lines of "ringway mem". Each is built as JSON, in which an unknown figure is null. */
#include <string.h>

#include "mem.h"

#define COLUMN_WIDTH 11

/* The table is printed as time passes, so its widths are fixed. It has those that a row has. */
static const struct {
	const char *key;
	const char *title;
	bool billions;
} columns[] = {
	{ "nanoseconds", "SECONDS", true },
	{ "socket", "SOCKET" },
	{ "controller", "CONTROLLER" },
	{ "source", "SOURCE" },
	{ "read_bytes_per_second", "READ GB/s", true },
	{ "write_bytes_per_second", "WRITE GB/s", true },
	{ "request_bytes_per_second", "GB/s", true },
	{ "read_bytes", "READ GB", true },
	{ "write_bytes", "WRITE GB", true },
	{ "request_bytes", "GB", true },
};

static void add_traffic(json_object *row, const struct ringway_mem_controller *traffic)
{
	set_number(row, "read_bytes", traffic->read_bytes);
	set_number(row, "write_bytes", traffic->write_bytes);
}

static void add_socket(json_object *rows, const struct ringway_mem_page *page, unsigned int socket,
		       enum mem_part part)
{
	struct ringway_mem_controller sum;
	unsigned int number = 0;
	json_object *row;

	if (part == MEM_SOCKET && ringway_mem_sum_socket(page, socket, &sum)) {
		row = add_row(rows);
		set_number(row, "socket", socket);
		add_traffic(row, &sum);
	}
	for (unsigned int i = 0; part == MEM_CONTROLLER && i < page->controller_count; i++) {
		if (page->sockets[i] != socket)
			continue;
		row = add_row(rows);
		set_number(row, "socket", socket);
		set_number(row, "controller", number++);
		add_traffic(row, &page->controllers[i]);
	}
}

static void add_source(json_object *rows, const char *source, uint64_t bytes)
{
	json_object *row = add_row(rows);

	set_text(row, "source", source);
	set_number(row, "request_bytes", bytes);
}

json_object *mem_split(const struct ringway_mem_page *page, enum mem_part part)
{
	json_object *rows = json_object_new_array();
	unsigned int last_socket = 0;

	if (part == MEM_MACHINE) {
		add_traffic(add_row(rows),
			    &(struct ringway_mem_controller){ page->sample.read_bytes,
							      page->sample.write_bytes });
	} else if (part == MEM_SOURCE) {
		add_source(rows, "graphics", page->requests.graphics_bytes);
		add_source(rows, "cores", page->requests.core_bytes);
		add_source(rows, "io", page->requests.io_bytes);
	} else {
		for (unsigned int i = 0; i < page->controller_count; i++)
			if (page->sockets[i] > last_socket)
				last_socket = page->sockets[i];
		for (unsigned int socket = 0; socket <= last_socket; socket++)
			add_socket(rows, page, socket, part);
	}

	for (size_t i = 0; i < json_object_array_length(rows); i++) {
		json_object *row = json_object_array_get_idx(rows, i);

		set_flag(row, "simulated", page->flags & RINGWAY_MEM_SIMULATED);
		if (page->flags & RINGWAY_MEM_APPROXIMATE)
			set_flag(row, "approximate", true);
	}
	return rows;
}

/* Adds the time and the rates to @row. If @ns is 0 they are unknown, and so are its bytes. */
static void add_rates(json_object *row, uint64_t ns)
{
	static const char *const keys[] = { "read_bytes", "write_bytes", "request_bytes" };

	if (ns)
		set_number(row, "nanoseconds", ns);
	else
		set_text(row, "nanoseconds", NULL);

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		json_object *bytes = json_object_object_get(row, keys[i]);
		char rate[32];

		if (!bytes)
			continue;
		snprintf(rate, sizeof(rate), "%s_per_second", keys[i]);
		if (ns) {
			set_number(row, rate,
				   (uint64_t)(json_object_get_double(bytes) / (double)ns *
					      NS_PER_SECOND));
		} else {
			set_text(row, keys[i], NULL);
			set_text(row, rate, NULL);
		}
	}
}

const char *mem_caveat(const struct ringway_mem_page *page)
{
	if (page->flags & RINGWAY_MEM_APPROXIMATE)
		return page->flags & RINGWAY_MEM_SIMULATED ? " (simulated, approximate)" :
							     " (approximate)";
	return page->flags & RINGWAY_MEM_SIMULATED ? " (simulated)" : "";
}

static void print_cells(json_object *row, bool titles, bool with_bytes, const char *note)
{
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++) {
		const char *key = columns[i].key, *bytes = strstr(key, "_bytes");
		json_object *value;

		if (!json_object_object_get_ex(row, key, &value) ||
		    (!with_bytes && bytes && !strcmp(bytes, "_bytes")))
			continue;
		if (titles)
			printf(" %*s", COLUMN_WIDTH, columns[i].title);
		else if (value && columns[i].billions)
			printf(" %*.3f", COLUMN_WIDTH, json_object_get_double(value) / 1e9);
		else
			printf(" %*s", COLUMN_WIDTH, value ? json_object_get_string(value) : "-");
	}
	puts(note);
}

/* Keys and text are this file's and the library's own, which have commas but no quotes. */
static void print_csv(json_object *row, bool titles)
{
	const char *separator = "";

	json_object_object_foreach(row, key, value) {
		const char *text = titles ? key : json_object_get_string(value) ?: "";

		printf(strchr(text, ',') ? "%s\"%s\"" : "%s%s", separator, text);
		separator = ",";
	}
	putchar('\n');
}

static void print_line(struct mem_report *report, const struct ringway_mem_page *page,
		       json_object *row, bool with_bytes)
{
	bool first = !report->has_titles;

	report->has_titles = true;
	if (report->format == MEM_JSON) {
		print_json(row);
	} else if (report->format == MEM_CSV) {
		if (first)
			print_csv(row, true);
		print_csv(row, false);
	} else {
		if (first)
			print_cells(row, true, with_bytes, mem_caveat(page));
		print_cells(row, false, with_bytes, "");
	}
}

void mem_print_totals(struct mem_report *report, const struct ringway_mem_page *totals)
{
	json_object *rows = mem_split(totals, report->part);

	for (size_t i = 0; i < json_object_array_length(rows); i++) {
		json_object *row = json_object_array_get_idx(rows, i);

		if (report->format == MEM_TABLE && report->part == MEM_MACHINE)
			print_fields(row, false);
		else
			print_line(report, totals, row, true);
	}
	json_object_put(rows);
}

void mem_print_interval(struct mem_report *report, const struct ringway_mem_page *traffic,
			bool known)
{
	json_object *rows = mem_split(traffic, report->part);

	for (size_t i = 0; i < json_object_array_length(rows); i++) {
		json_object *row = json_object_array_get_idx(rows, i);

		add_rates(row, known ? traffic->sample.time_ns : 0);
		print_line(report, traffic, row, false);
	}
	json_object_put(rows);
}

void mem_print_command(struct mem_report *report, const struct ringway_mem_page *traffic,
		       const char *fault, uint64_t duration_ns, int status)
{
	json_object *rows;

	if (report->format == MEM_TABLE) {
		printf("The command took %.3f s. The machine's DRAM traffic:%s%s\n",
		       (double)duration_ns / NS_PER_SECOND, fault ? " " : "", fault ?: "");
		if (fault)
			return;
	}

	rows = mem_split(traffic, report->part);
	for (size_t i = 0; i < json_object_array_length(rows); i++) {
		json_object *row = json_object_array_get_idx(rows, i);

		add_rates(row, fault ? 0 : traffic->sample.time_ns);
		set_number(row, "command_nanoseconds", duration_ns);
		set_number(row, "status", status);
		set_text(row, "error", fault);
		print_line(report, traffic, row, true);
	}
	json_object_put(rows);
}
