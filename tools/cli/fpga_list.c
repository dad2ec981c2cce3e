// SPDX-License-Identifier: GPL-2.0 OR MIT
/* ringway fpga list */
#include <stdlib.h>

#include "fpga.h"

static void describe_counters(json_object *row, const struct ringway_fpga_counters *counters)
{
	set_number(row, "jobs", counters->jobs);
	set_number(row, "runs", counters->runs);
	set_number(row, "failed_runs", counters->failed_runs);
	set_number(row, "disagreements", counters->disagreements);
	set_number(row, "timeouts", counters->timeouts);
	set_number(row, "outages", counters->outages);
	set_number(row, "probes", counters->probes);
	set_number(row, "filler_words", counters->filler_words);
	set_number(row, "error_words", counters->error_words);
	set_number(row, "sent_datagrams", counters->sent_datagrams);
	set_number(row, "sent_bytes", counters->sent_bytes);
	set_number(row, "send_errors", counters->send_errors);
	set_number(row, "received_datagrams", counters->received_datagrams);
	set_number(row, "received_bytes", counters->received_bytes);
	set_number(row, "gaps", counters->gaps);
	set_number(row, "early_datagrams", counters->early_datagrams);
	set_number(row, "stale_datagrams", counters->stale_datagrams);
	set_number(row, "foreign_datagrams", counters->foreign_datagrams);
}

static void format_id(char text[static 9], const struct ringway_fpga_module *module)
{
	snprintf(text, 9, "%08X", module->id);
}

static void describe_modules(json_object *row, const struct ringway_board_settings *settings)
{
	json_object *modules = json_object_new_array();

	for (unsigned int i = 0; i < ringway_board_module_count(settings); i++) {
		const struct ringway_fpga_module *module = &settings->modules[i];
		json_object *entry = add_row(modules);
		char id[9];

		format_id(id, module);
		set_text(entry, "name", module->name[0] ? module->name : NULL);
		set_text(entry, "id", id);
		set_number(entry, "request_words", module->request_words);
		set_number(entry, "reply_words", module->reply_words);
		set_number(entry, "padding_words", module->padding_words);
	}
	json_object_object_add(row, "modules", modules);
}

/* The cells that the table shows in another form than JSON does. */
static void abbreviate(json_object *row, const struct ringway_board_record *board)
{
	const struct ringway_board_settings *settings = &board->settings;
	char text[sizeof(settings->modules)] = "";
	int length = 0;

	for (unsigned int i = 0; i < ringway_board_module_count(settings); i++) {
		const struct ringway_fpga_module *module = &settings->modules[i];
		char id[9];

		format_id(id, module);
		length += snprintf(text + length, sizeof(text) - length, "%s%s", i ? "," : "",
				   module->name[0] ? module->name : id);
	}
	set_text(row, "modules", text);
	snprintf(text, sizeof(text), "%gM", settings->rate / 1e6);
	set_text(row, "rate", text);
	snprintf(text, sizeof(text), "%.2f ms", board->round_trip_ns / 1e6);
	set_text(row, "round_trip", board->round_trip_ns ? text : NULL);
}

static void describe(json_object *row, const struct ringway_board_record *board)
{
	const struct ringway_board_settings *settings = &board->settings;
	char address[RINGWAY_ADDRESS_SIZE];

	set_number(row, "id", board->id);
	set_text(row, "name", settings->name[0] ? settings->name : NULL);
	set_text(row, "address", ringway_address_text(&settings->address, address));
	set_text(row, "local", ringway_address_text(&settings->local, address));
	set_text(row, "state", board->up ? "up" : "down");
	set_number(row, "rate", settings->rate);
	set_number(row, "agreeing_runs", settings->runs);
	set_number(row, "round_trip_ns", board->round_trip_ns);
	set_number(row, "waiting", board->waiting);
	set_number(row, "running", board->running);
	describe_counters(row, &board->counters);
	describe_modules(row, settings);
}

int fpga_list_main(int argc, char **argv)
{
	static const struct column columns[] = {
		{ "id", "ID", COLUMN_NUMBER },
		{ "name", "NAME" },
		{ "address", "ADDRESS" },
		{ "state", "STATE" },
		{ "rate", "RATE", COLUMN_NUMBER },
		{ "round_trip", "RTT", COLUMN_NUMBER },
		{ "agreeing_runs", "RUNS", COLUMN_NUMBER },
		{ "waiting", "WAITING", COLUMN_NUMBER },
		{ "running", "RUNNING", COLUMN_NUMBER },
		{ "jobs", "JOBS", COLUMN_NUMBER },
		{ "failed_runs", "FAILED RUNS", COLUMN_NUMBER },
		{ "modules", "MODULES" },
		{},
	};
	bool json = parse_json_option(argc, argv, "List the boards; JSON has all their counters.");
	json_object *rows = json_object_new_array();
	struct ringway_board_record *boards;
	int count = check(ringway_fpga_list_boards(&boards));

	for (int i = 0; i < count; i++) {
		json_object *row = add_row(rows);

		describe(row, &boards[i]);
		if (!json)
			abbreviate(row, &boards[i]);
	}
	if (count || json)
		print_rows(rows, columns, json);
	else
		puts("There are no boards. 'ringway fpga add HOST' adds one.");

	json_object_put(rows);
	free(boards);
	return EXIT_SUCCESS;
}
