// SPDX-License-Identifier: GPL-2.0 OR MIT
/* ringway mem: the machine's DRAM traffic. */
#include <err.h>
#include <stdlib.h>
#include <time.h>

#include "cli.h"
#include "quantity.h"

#define NS_PER_SECOND 1000000000ULL
#define MIN_INTERVAL  0.001
#define MAX_INTERVAL  86400.0

enum {
	OPTION_TOTALS = 256,
	OPTION_CSV,
};

struct settings {
	uint64_t interval_ns;
	uint64_t count; /* 0 for no end */
	bool totals;
	bool json;
	bool csv;
};

static uint64_t parse_interval(struct argp_state *state, const char *text)
{
	double seconds = 0;
	const char *fault = seconds_from_text(text, &seconds);

	if (fault)
		argp_error(state, "--interval: '%s' %s", text, fault);
	if (seconds < MIN_INTERVAL || seconds > MAX_INTERVAL)
		argp_error(state, "--interval: %s is not between 1 ms and a day", text);
	return (uint64_t)(seconds * NS_PER_SECOND);
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct settings *settings = state->input;

	if (key == 'i')
		settings->interval_ns = parse_interval(state, text);
	else if (key == 'c')
		settings->count = parse_number(state, "--count", text, 1, UINT64_MAX);
	else if (key == OPTION_TOTALS)
		settings->totals = true;
	else if (key == 'j')
		settings->json = true;
	else if (key == OPTION_CSV)
		settings->csv = true;
	else if (key == ARGP_KEY_END && settings->json && settings->csv)
		argp_error(state, "give --json or --csv, not both");
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static void print_csv(json_object *row, bool titles)
{
	const char *separator = "";

	json_object_object_foreach(row, key, value) {
		printf("%s%s", separator, titles ? key : json_object_get_string(value));
		separator = ",";
	}
	putchar('\n');
}

static void print_record(const struct settings *settings, json_object *row, bool first)
{
	if (settings->csv && first)
		print_csv(row, true);
	if (settings->csv)
		print_csv(row, false);
	else
		print_fields(row, settings->json);
	json_object_put(row);
}

static json_object *describe(const struct ringway_meter *meter, uint64_t read, uint64_t written)
{
	json_object *row = json_object_new_object();

	set_number(row, "read_bytes", read);
	set_number(row, "write_bytes", written);
	set_flag(row, "simulated", ringway_meter_is_simulated(meter));
	return row;
}

static void print_interval(const struct settings *settings, const struct ringway_meter *meter,
			   const struct ringway_mem_sample *from,
			   const struct ringway_mem_sample *to, bool first)
{
	uint64_t read = to->read_bytes - from->read_bytes;
	uint64_t written = to->write_bytes - from->write_bytes, ns = to->time_ns - from->time_ns;
	double read_rate = (double)read / (double)ns, write_rate = (double)written / (double)ns;
	json_object *row;

	if (!settings->json && !settings->csv) {
		if (first)
			printf("%9s %11s %11s%s\n", "SECONDS", "READ GB/s", "WRITE GB/s",
			       ringway_meter_is_simulated(meter) ? "  (simulated)" : "");
		printf("%9.3f %11.3f %11.3f\n", (double)ns / NS_PER_SECOND, read_rate, write_rate);
		return;
	}

	row = describe(meter, read, written);
	set_number(row, "nanoseconds", ns);
	set_number(row, "read_bytes_per_second", (uint64_t)(read_rate * NS_PER_SECOND));
	set_number(row, "write_bytes_per_second", (uint64_t)(write_rate * NS_PER_SECOND));
	print_record(settings, row, first);
}

static void sleep_until(uint64_t ns)
{
	struct timespec until = { (time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND) };

	while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR)
		;
}

/* Without CAP_PERFMON a sample may be the same as the last; that is no interval without traffic. */
static void await_sample(struct ringway_meter *meter, uint64_t due,
			 struct ringway_mem_sample *sample)
{
	sleep_until(due);
	check(ringway_meter_sample(meter, sample));
	while (sample->time_ns < due) {
		sleep_until(sample->time_ns + RINGWAY_MEM_INTERVAL_NS);
		check(ringway_meter_sample(meter, sample));
	}
}

static void watch(const struct settings *settings, struct ringway_meter *meter)
{
	struct ringway_mem_sample last, sample;

	check(ringway_meter_sample(meter, &last));
	for (uint64_t i = 0; !settings->count || i < settings->count; i++) {
		await_sample(meter, last.time_ns + settings->interval_ns, &sample);
		print_interval(settings, meter, &last, &sample, !i);
		if (fflush(stdout))
			err(EXIT_FAILURE, "cannot write the output");
		last = sample;
	}
}

int mem_main(int argc, char **argv)
{
	static const struct argp_option options[] = {
		{ "interval", 'i', "S", 0, "Seconds between lines; 1 by default" },
		{ "count", 'c', "N", 0, "Stop after N lines" },
		{ "totals", OPTION_TOTALS, NULL, 0, "Print the bytes since the module was loaded" },
		{ "json", 'j', NULL, 0, "Print JSON, an object a line" },
		{ "csv", OPTION_CSV, NULL, 0, "Print CSV" },
		{},
	};
	const struct argp argp = { options, parse_option, NULL,
				   "Show how fast the whole machine reads and writes DRAM." };
	struct settings settings = { .interval_ns = NS_PER_SECOND };
	struct ringway_mem_sample totals;
	struct ringway_context *context;
	struct ringway_meter *meter;

	argp_parse(&argp, argc, argv, 0, NULL, &settings);
	check(ringway_open(&context));
	check(ringway_meter_open(context, &meter));
	if (settings.totals) {
		check(ringway_meter_sample(meter, &totals));
		print_record(&settings, describe(meter, totals.read_bytes, totals.write_bytes),
			     true);
	} else {
		watch(&settings, meter);
	}
	ringway_meter_close(meter);
	ringway_close(context);
	return EXIT_SUCCESS;
}
