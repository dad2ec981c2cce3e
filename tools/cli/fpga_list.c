// SPDX-License-Identifier: GPL-2.0 OR MIT
/* ringway fpga list */
#include <stdlib.h>

#include "fpga.h"
#include "records.h"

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

		describe_board(row, &boards[i]);
		describe_modules(row, &boards[i].settings);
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
