// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The arguments of the "ringway nvme" commands. */
#include <stdlib.h>
#include <string.h>

#include "nvme.h"

#define MAX_SERIAL_LENGTH 20

static void parse_blocks(struct argp_state *state, char *text, struct ringway_grant *scope)
{
	const char *first = strsep(&text, ":");

	if (!text) {
		argp_error(state, "--blocks: '%s' is not FIRST:COUNT", first);
		return;
	}
	scope->first_block = parse_number(state, "--blocks: the first", first, 0, UINT64_MAX);
	scope->blocks = parse_number(state, "--blocks: the count", text, 1, UINT64_MAX);
	if (scope->blocks > UINT64_MAX - scope->first_block)
		argp_error(state, "--blocks: the blocks go past the end of any drive");
}

/* argp takes the next option for a value that was forgotten. */
static const char *parse_name(struct argp_state *state, const char *option, const char *text)
{
	if (!*text || !strncmp(text, "--", 2))
		argp_error(state, "%s: the value is missing", option);
	return text;
}

/* Makers pad serial numbers on either side. */
static const char *parse_serial(struct argp_state *state, char *text)
{
	size_t length;

	text += strspn(text, " ");
	for (length = strlen(text); length && text[length - 1] == ' '; length--)
		text[length - 1] = '\0';
	for (size_t i = 0; i < length; i++)
		if (i == MAX_SERIAL_LENGTH || text[i] < ' ' || text[i] > '~')
			argp_error(state, "--serial: '%s' is not up to %d characters of ASCII",
				   escape_text(text), MAX_SERIAL_LENGTH);
	return parse_name(state, "--serial", text);
}

/* Taking the last of two would give or take away something that was not meant. */
static void only_once(struct argp_state *state, bool given, const char *what)
{
	if (given)
		argp_error(state, "give %s only once", what);
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct nvme_arguments *arguments = state->input;
	struct ringway_grant *scope = &arguments->scope;

	switch (key) {
	case OPTION_NS:
		only_once(state, scope->nsid, "--ns");
		scope->nsid = parse_number(state, "--ns", text, 1, UINT32_MAX - 1);
		break;
	case OPTION_BLOCKS:
		only_once(state, scope->blocks, "--blocks");
		parse_blocks(state, text, scope);
		break;
	case OPTION_USER:
	case OPTION_GROUP:
		only_once(state, arguments->user || arguments->group, "--user or --group");
		*(key == OPTION_USER ? &arguments->user : &arguments->group) =
			parse_name(state, "--user or --group", text);
		break;
	case OPTION_SERIAL:
		only_once(state, arguments->serial, "--serial");
		arguments->serial = parse_serial(state, text);
		break;
	case OPTION_ANY_CONTENTS:
		arguments->any_contents = true;
		break;
	case OPTION_WRITE:
		scope->write = true;
		break;
	case OPTION_QUEUES:
		scope->max_queues = parse_number(state, "--queues", text, 1, RINGWAY_MAX_QUEUES);
		break;
	case OPTION_QUEUE:
		arguments->queue = parse_number(state, "--queue", text, 1, RINGWAY_MAX_QUEUES);
		break;
	case OPTION_OFFSET:
		arguments->offset = parse_bytes(state, "--offset", text);
		break;
	case OPTION_LENGTH:
		arguments->length = parse_bytes(state, "--length", text);
		arguments->has_length = true;
		break;
	case OPTION_DIRECT:
		arguments->direct = true;
		break;
	case OPTION_RESET:
		arguments->reset = true;
		break;
	case 'j':
		arguments->json = true;
		break;
	case ARGP_KEY_ARG:
		if (state->arg_num)
			return ARGP_ERR_UNKNOWN;
		if (ringway_pci_name(text, scope->pci))
			argp_error(state, "%s", ringway_last_error());
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

struct nvme_arguments parse_nvme_arguments(int argc, char **argv, const struct argp_option *options,
					   const char *usage, const char *summary)
{
	const struct argp argp = { options, parse_option, usage, summary };
	struct nvme_arguments arguments = { .scope.uid = RINGWAY_NO_ID,
					    .scope.gid = RINGWAY_NO_ID };

	argp_parse(&argp, argc, argv, 0, NULL, &arguments);
	if (!arguments.scope.pci[0] && !arguments.serial && usage[0] != '[') {
		fprintf(stderr,
			"%s: give the drive's PCI address%s; 'ringway nvme list' shows them\n",
			argv[0], strstr(usage, "--serial") ? " or --serial" : "");
		exit(EXIT_USAGE);
	}
	return arguments;
}
