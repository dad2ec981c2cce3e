// SPDX-License-Identifier: GPL-2.0 OR MIT
/* ringway cc replay: plays a trace from standard input. */
#include <err.h>
#include <stdlib.h>

#include "cc.h"
#include "cc_trace.h"

static const struct ringway_cc_algorithm *set_up(const struct cc_arguments *arguments)
{
	const struct ringway_cc_algorithm *algorithm = ringway_cc_find(arguments->algorithm);

	if (!algorithm) {
		warnx("there is no algorithm '%s'. These are:", arguments->algorithm);
		for (unsigned int i = 0; (algorithm = ringway_cc_at(i)); i++)
			fprintf(stderr, "  %-14s %s\n", algorithm->name, algorithm->description);
		exit(EXIT_USAGE);
	}
	for (unsigned int i = 0; i < arguments->count; i++) {
		const struct cc_setting *setting = &arguments->settings[i];
		struct ringway_cc_parameter *parameter = ringway_cc_find_parameter(algorithm,
										   setting->name);

		if (!parameter)
			errx(EXIT_USAGE, "%s has no parameter '%s'", algorithm->name,
			     setting->name);
		check_setting(setting, parameter->min, parameter->max);
		parameter->value = setting->value;
	}
	return algorithm;
}

int cc_replay_main(int argc, char **argv)
{
	struct cc_arguments arguments = parse_cc_arguments(
		argc, argv,
		"Feed an algorithm the events on standard input ('rtt NANOSECONDS [busy]', 'cnp' or 'nack', one a line), and print its rate after each, with 1048576 as the line rate. Needs no module.");
	unsigned long line;
	const char *fault = play_trace(set_up(&arguments), stdin, stdout, &line);

	if (fault)
		errx(EXIT_FAILURE, "line %lu%s", line, fault);
	if (ferror(stdin))
		err(EXIT_FAILURE, "cannot read the events");
	return EXIT_SUCCESS;
}
