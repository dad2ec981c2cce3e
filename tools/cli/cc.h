/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGWAY_CLI_CC_H
#define RINGWAY_CLI_CC_H

#include "cli.h"

#define MAX_SETTINGS 32

/* ALGORITHM [NAME=VALUE...] */
struct cc_arguments {
	const char *algorithm;
	unsigned int count;
	struct cc_setting {
		const char *name;
		uint64_t value;
	} settings[MAX_SETTINGS];
};

struct cc_arguments parse_cc_arguments(int argc, char **argv, const char *summary);

/* Exits unless @setting's value is from @min to @max. */
void check_setting(const struct cc_setting *setting, uint64_t min, uint64_t max);

int cc_show_main(int argc, char **argv);
int cc_replay_main(int argc, char **argv);

#endif
