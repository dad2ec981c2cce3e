// SPDX-License-Identifier: GPL-2.0 OR MIT
/* ringway mem: the machine's DRAM traffic. */
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "mem.h"
#include "quantity.h"

#define MIN_INTERVAL 0.001
#define MAX_INTERVAL 86400.0

enum {
	OPTION_TOTALS = 256,
	OPTION_CSV,
	OPTION_BY,
};

struct settings {
	struct mem_report report;
	uint64_t interval_ns; /* 0 for the default */
	uint64_t count; /* 0 for no end */
	bool totals;
	char **command;
	const char *output;
};

uint64_t parse_interval(struct argp_state *state, const char *text, double min)
{
	double seconds = 0;
	const char *fault = seconds_from_text(text, &seconds);

	if (fault)
		argp_error(state, "--interval: '%s' %s", text, fault);
	if (seconds < min || seconds > MAX_INTERVAL)
		argp_error(state, "--interval: %s is not between %g ms and a day", text,
			   min * 1000);
	return (uint64_t)(seconds * NS_PER_SECOND);
}

static enum mem_part parse_part(struct argp_state *state, const char *text)
{
	static const char *const names[] = {
		[MEM_MACHINE] = "machine",
		[MEM_SOCKET] = "socket",
		[MEM_CONTROLLER] = "controller",
		[MEM_SOURCE] = "source",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcasecmp(text, names[i]))
			return i;
	argp_error(state, "--by: '%s' is not socket, controller or source", text);
	return MEM_MACHINE;
}

static void set_format(struct argp_state *state, struct mem_report *report, enum mem_format format)
{
	if (report->format != MEM_TABLE && report->format != format)
		argp_error(state, "give --json or --csv, not both");
	report->format = format;
}

static void check_settings(struct argp_state *state, const struct settings *settings)
{
	if (settings->command && (settings->totals || settings->interval_ns || settings->count))
		argp_error(state, "a command does not go with --totals, --interval or --count");
	if (settings->totals && (settings->interval_ns || settings->count))
		argp_error(state, "--totals does not go with --interval or --count");
	if (settings->output && !settings->command)
		argp_error(state, "--output needs a command");
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct settings *settings = state->input;

	if (key == 'i')
		settings->interval_ns = parse_interval(state, text, MIN_INTERVAL);
	else if (key == 'c')
		settings->count = parse_number(state, "--count", text, 1, UINT64_MAX);
	else if (key == OPTION_TOTALS)
		settings->totals = true;
	else if (key == OPTION_BY)
		settings->report.part = parse_part(state, text);
	else if (key == 'j' || key == OPTION_CSV)
		set_format(state, &settings->report, key == 'j' ? MEM_JSON : MEM_CSV);
	else if (key == 'o')
		settings->output = text;
	else if (key == ARGP_KEY_ARGS)
		settings->command = state->argv + state->next;
	else if (key == ARGP_KEY_END)
		check_settings(state, settings);
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

/* A counter that stops may start again, so that gives lines without figures, and no exit. */
static void watch(struct settings *settings, struct ringway_meter *meter,
		  struct ringway_mem_page *last)
{
	uint64_t interval = settings->interval_ns ?: NS_PER_SECOND, due = last->sample.time_ns;
	int shortest = check(ringway_meter_interval(meter));
	struct ringway_mem_page now, traffic;
	bool was_fine = true;

	if (interval < (uint64_t)shortest)
		warnx("that interval is too short without CAP_PERFMON; using %g s",
		      (double)shortest / NS_PER_SECOND);

	for (uint64_t i = 0; !settings->count || i < settings->count; i++) {
		int error = ringway_meter_details(meter, due += interval, &now);

		if (error != -EIO) {
			check(error);
			error = ringway_mem_subtract(&now, last, &traffic);
			*last = now;
			due = now.sample.time_ns;
		}
		if (error && was_fine)
			warnx("%s", ringway_last_error());
		was_fine = !error;
		mem_print_interval(&settings->report, error ? last : &traffic, !error);
		if (fflush(stdout))
			err(EXIT_FAILURE, "cannot write the output");
	}
}

static int measure(int argc, char **argv)
{
	static const struct argp_option options[] = {
		{ "interval", 'i', "S", 0, "Seconds between lines; 1 by default" },
		{ "count", 'c', "N", 0, "Stop after N intervals" },
		{ "totals", OPTION_TOTALS, NULL, 0, "Print the bytes since counting began" },
		{ "by", OPTION_BY, "PART", 0,
		  "A line for each socket, controller or source (graphics, cores, io)" },
		{ "json", 'j', NULL, 0, "Print JSON, an object a line" },
		{ "csv", OPTION_CSV, NULL, 0, "Print CSV" },
		{ "output", 'o', "FILE", 0, "Report on COMMAND here, not on the standard error" },
		{},
	};
	static const struct argp argp = {
		options, parse_option, "[-- COMMAND [ARG...]]\nattach\ndetach",
		"Show how fast the whole machine reads and writes DRAM, or how much it does while COMMAND runs. On a CPU without free-running counters, root must first attach perf's events."
	};
	struct settings settings = {};
	struct ringway_context *context;
	struct ringway_mem_page first;
	struct ringway_meter *meter;
	int status = EXIT_SUCCESS;

	argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, &settings);
	check(ringway_open(&context));
	check(ringway_meter_open(context, &meter));
	check(ringway_meter_details(meter, 0, &first));
	if (settings.report.part == MEM_SOURCE && !(first.flags & RINGWAY_MEM_REQUESTS))
		errx(EXIT_FAILURE, "this CPU's counters do not tell graphics, cores and I/O apart");

	if (settings.command)
		status = mem_run_command(&settings.report, meter, settings.command,
					 settings.output);
	else if (settings.totals)
		mem_print_totals(&settings.report, &first);
	else
		watch(&settings, meter, &first);
	ringway_meter_close(meter);
	ringway_close(context);
	return status;
}

static int attach(int argc, char **argv)
{
	static const struct argp argp = { .doc = "Count DRAM traffic with perf's uncore events." };
	int count;

	argp_parse(&argp, argc, argv, 0, NULL, NULL);
	count = check(ringway_mem_attach());
	printf("counting with the events of %d memory controller%s\n", count, count > 1 ? "s" : "");
	return EXIT_SUCCESS;
}

static int detach(int argc, char **argv)
{
	static const struct argp argp = { .doc = "Give perf's uncore events back." };

	argp_parse(&argp, argc, argv, 0, NULL, NULL);
	check(ringway_mem_detach());
	return EXIT_SUCCESS;
}

int mem_main(int argc, char **argv)
{
	static const struct command commands[] = { { "attach", attach }, { "detach", detach }, {} };

	for (const struct command *command = commands; argc > 1 && command->name; command++)
		if (!strcasecmp(argv[1], command->name))
			return run_command(commands, NULL, NULL, argc, argv);
	return measure(argc, argv);
}
