// SPDX-License-Identifier: GPL-2.0 OR MIT
/* ringway fpga: the table of commands, and those that add and remove boards. */
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "fpga.h"
#include "quantity.h"

enum {
	OPTION_RATE = 256,
	OPTION_LOCAL,
	OPTION_MODULE,
	OPTION_RUNS,
};

static const struct ringway_fpga_module known[] = RINGWAY_FPGA_KNOWN_MODULES;

static void add_module(struct argp_state *state, const struct ringway_fpga_module *module)
{
	struct ringway_board_settings *settings = &((struct new_board *)state->input)->settings;
	unsigned int count = ringway_board_module_count(settings);

	if (count == RINGWAY_FPGA_MAX_MODULES)
		argp_error(state, "a board has at most %d modules", RINGWAY_FPGA_MAX_MODULES);
	else
		settings->modules[count] = *module;
}

/* [NAME=]ID:REQUEST:REPLY[:PADDING] */
static struct ringway_fpga_module parse_own_module(struct argp_state *state, char *text)
{
	const char *name = strchr(text, '=') ? strsep(&text, "=") : "";
	const char *id = strsep(&text, ":"), *request = strsep(&text, ":");
	const char *reply = strsep(&text, ":");
	struct ringway_fpga_module module = {};
	char number[32];

	if (!reply)
		argp_error(state, "--module: give a built-in name or [NAME=]ID:REQUEST:REPLY");
	if (snprintf(module.name, sizeof(module.name), "%s", name) >= (int)sizeof(module.name))
		argp_error(state, "--module: a name has at most %zu characters",
			   sizeof(module.name) - 1);
	snprintf(number, sizeof(number), "%s%s", strncasecmp(id, "0x", 2) ? "0x" : "", id);
	module.id = parse_number(state, "--module's id", number, 1, UINT32_MAX);
	module.request_words = parse_number(state, "--module's request", request, 0,
					    RINGWAY_FPGA_MAX_WORDS);
	module.reply_words = parse_number(state, "--module's reply", reply, 0,
					  RINGWAY_FPGA_MAX_WORDS);
	module.padding_words = parse_number(state, "--module's padding", text ?: "0", 0,
					    RINGWAY_FPGA_MAX_PADDING);
	return module;
}

static void parse_module(struct argp_state *state, char *text)
{
	struct new_board *board = state->input;
	struct ringway_fpga_module module;
	size_t i = 0;

	while (i < ARRAY_SIZE(known) && strcasecmp(known[i].name, text) != 0)
		i++;
	module = i < ARRAY_SIZE(known) ? known[i] : parse_own_module(state, text);
	for (i = 0; i < ARRAY_SIZE(known); i++)
		board->names_known_module |= known[i].id == module.id;
	add_module(state, &module);
}

static error_t parse_add_option(int key, char *text, struct argp_state *state)
{
	struct new_board *board = state->input;

	if (key == OPTION_RATE)
		board->settings.rate = parse_rate(state, text);
	else if (key == OPTION_LOCAL)
		board->local = text;
	else if (key == OPTION_MODULE)
		parse_module(state, text);
	else if (key == OPTION_RUNS)
		board->settings.runs = parse_number(state, "--runs", text, RINGWAY_FPGA_RUNS_ONE,
						    RINGWAY_FPGA_RUNS_TWO);
	else if (key == ARGP_KEY_ARG && !board->host)
		board->host = text;
	else if (key == ARGP_KEY_NO_ARGS)
		argp_error(state, "give the board's host name or address");
	else if (key == ARGP_KEY_END)
		for (size_t i = 0; i < ARRAY_SIZE(known) && !board->names_known_module; i++)
			add_module(state, &known[i]);
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static void resolve_into(struct ringway_address *address, const char *text, uint16_t default_port)
{
	struct sockaddr_in socket = resolve_address(text, default_port);

	check(ringway_address_from_socket((struct sockaddr *)&socket, address));
}

struct new_board parse_new_board(int argc, char **argv)
{
	static const struct argp_option options[] = {
		{ "rate", OPTION_RATE, "BITS", 0, "Its Ethernet's bits a second; 100M by default" },
		{ "local", OPTION_LOCAL, "HOST[:PORT]", 0, "Where requests come from" },
		{ "module", OPTION_MODULE, "MODULE", 0,
		  "A module that it has: [NAME=]ID:REQUEST:REPLY[:PADDING], with the id in hexadecimal and the lengths in words, or a built-in one's name. It has all four built-in ones unless some are named" },
		{ "runs", OPTION_RUNS, "1|2", 0,
		  "How many runs must agree on a job of several datagrams; by default 2 behind a router" },
		{},
	};
	const struct argp argp = { options, parse_add_option, "HOST[:PORT]",
				   "Add a board, for all who may use Ringway." };
	struct new_board board = {};

	argp_parse(&argp, argc, argv, 0, NULL, &board);
	parse_port(board.host, 0);
	if (!strcspn(board.host, ":"))
		errx(EXIT_USAGE, "give the board's host name or address");
	if (board.local)
		parse_port(board.local, 0);
	return board;
}

struct ringway_board_settings resolve_board(struct new_board board)
{
	resolve_into(&board.settings.address, board.host, RINGWAY_FPGA_PORT);
	if (board.local)
		resolve_into(&board.settings.local, board.local, 0);
	snprintf(board.settings.name, sizeof(board.settings.name), "%s", board.host);
	return board.settings;
}

static int add_main(int argc, char **argv)
{
	struct ringway_board_settings settings = resolve_board(parse_new_board(argc, argv));

	check(ringway_fpga_add(&settings));
	return EXIT_SUCCESS;
}

static error_t parse_remove_option(int key, char *text, struct argp_state *state)
{
	if (key == ARGP_KEY_ARG && !state->arg_num)
		*(char **)state->input = text;
	else if (key == ARGP_KEY_NO_ARGS)
		argp_error(state, "give the board's id, name or address");
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static int remove_main(int argc, char **argv)
{
	const struct argp argp = { NULL, parse_remove_option, "ID|HOST[:PORT]",
				   "Remove a board. Its jobs go to the other boards." };
	char *board = NULL;

	argp_parse(&argp, argc, argv, 0, NULL, &board);
	return check(ringway_fpga_remove(find_board(board)));
}

int fpga_main(int argc, char **argv)
{
	static const struct command commands[] = {
		{ "list", fpga_list_main, "list the boards and their counters (the default)" },
		{ "add", add_main, "add a board" },
		{ "remove", remove_main, "remove one" },
		{ "run", fpga_run_main, "run the jobs on standard input" },
		{ "emulate", fpga_emulate_main, "be a board" },
		{},
	};

	return run_command(commands, "Manage, use and emulate FPGA boards.", fpga_list_main, argc,
			   argv);
}
