/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGWAY_CLI_JOB_H
#define RINGWAY_CLI_JOB_H

#include <ringway/am_group.h>

struct job_plan {
	unsigned int size;
	bool pin;
	char **argv;
};

/* Starts the ranks of @group, waits for them all, and returns the job's exit status. */
int job_run(const struct job_plan *plan, struct ringway_group *group);

#endif
