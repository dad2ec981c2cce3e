// SPDX-License-Identifier: GPL-2.0 OR MIT
/* ringway cc: the table of commands, their arguments, and the one that changes things. */
#include <err.h>
#include <inttypes.h>
#include <stdlib.h>

#include "cc.h"

static error_t parse_argument(int key, char *text, struct argp_state *state)
{
	struct cc_arguments *arguments = state->input;
	char *value;

	if (key == ARGP_KEY_NO_ARGS)
		argp_error(state, "name an algorithm");
	if (key != ARGP_KEY_ARG)
		return ARGP_ERR_UNKNOWN;
	if (!arguments->algorithm) {
		arguments->algorithm = text;
		return 0;
	}

	value = strchr(text, '=');
	if (!value || arguments->count == MAX_SETTINGS) {
		argp_error(state, "'%s' is not one of at most %u of NAME=VALUE", text,
			   MAX_SETTINGS);
		return ARGP_ERR_UNKNOWN;
	}
	*value++ = '\0';
	arguments->settings[arguments->count++] =
		(struct cc_setting){ text, parse_number(state, text, value, 0, UINT64_MAX) };
	return 0;
}

struct cc_arguments parse_cc_arguments(int argc, char **argv, const char *summary)
{
	const struct argp argp = { NULL, parse_argument, "ALGORITHM [NAME=VALUE...]", summary };
	struct cc_arguments arguments = {};

	argp_parse(&argp, argc, argv, 0, NULL, &arguments);
	return arguments;
}

void check_setting(const struct cc_setting *setting, uint64_t min, uint64_t max)
{
	if (setting->value < min || setting->value > max)
		errx(EXIT_USAGE, "%s: %" PRIu64 " is not between %" PRIu64 " and %" PRIu64,
		     setting->name, setting->value, min, max);
}

/* All of them before any is set, so that a mistake changes nothing. */
static void check_settings(const struct cc_arguments *arguments)
{
	struct ringway_cc_record *parameters, *parameter;
	int count = check(ringway_cc_list_parameters(&parameters));

	for (unsigned int i = 0; i < arguments->count; i++) {
		const struct cc_setting *setting = &arguments->settings[i];

		for (parameter = parameters; parameter < parameters + count; parameter++)
			if (!strcasecmp(parameter->algorithm, arguments->algorithm) &&
			    !strcasecmp(parameter->name, setting->name))
				break;
		if (parameter == parameters + count)
			errx(EXIT_USAGE,
			     "there is no algorithm '%s' with a parameter '%s'; 'ringway cc show' lists them",
			     arguments->algorithm, setting->name);
		check_setting(setting, parameter->min, parameter->max);
	}
	free(parameters);
}

static int set_main(int argc, char **argv)
{
	struct cc_arguments arguments = parse_cc_arguments(
		argc, argv,
		"Set an algorithm's parameters, and have all this machine's flows use it.");

	check_settings(&arguments);
	for (unsigned int i = 0; i < arguments.count; i++)
		check(ringway_cc_set(arguments.algorithm, arguments.settings[i].name,
				     arguments.settings[i].value));
	return check(ringway_cc_choose(arguments.algorithm));
}

int cc_main(int argc, char **argv)
{
	static const struct command commands[] = {
		{ "show", cc_show_main, "list algorithms, parameters and flows (the default)" },
		{ "set", set_main, "choose an algorithm and set its parameters" },
		{ "replay", cc_replay_main, "feed an algorithm events, and print its rates" },
		{},
	};

	return run_command(commands, "Congestion control for messages across machines.",
			   cc_show_main, argc, argv);
}
