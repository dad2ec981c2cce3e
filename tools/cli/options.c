// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Options that several commands take. */
#include <inttypes.h>

#include "cli.h"
#include "quantity.h"

uint64_t parse_number(struct argp_state *state, const char *option, const char *text, uint64_t min,
		      uint64_t max)
{
	uint64_t value = 0;
	const char *fault = number_from_text(text, &value);

	if (fault)
		argp_error(state, "%s: '%s' %s", option, text, fault);
	if (value < min || value > max)
		argp_error(state, "%s: %s is not between %" PRIu64 " and %" PRIu64, option, text,
			   min, max);
	return value;
}

uint64_t parse_bytes(struct argp_state *state, const char *option, const char *text)
{
	uint64_t value = 0;
	const char *fault = bytes_from_text(text, &value);

	if (fault)
		argp_error(state, "%s: '%s' %s", option, text, fault);
	return value;
}

static error_t note_json(int key, char *arg, struct argp_state *state)
{
	if (key != 'j')
		return ARGP_ERR_UNKNOWN;
	*(bool *)state->input = true;
	return 0;
}

bool parse_json_option(int argc, char **argv, const char *summary)
{
	static const struct argp_option options[] = {
		{ "json", 'j', NULL, 0, "Print JSON" },
		{},
	};
	const struct argp argp = { options, note_json, NULL, summary };
	bool json = false;

	argp_parse(&argp, argc, argv, 0, NULL, &json);
	return json;
}
