/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What libringway-pmix gives to libringway, which loads it. */
#ifndef RINGWAY_LIBSHIM_PMIX_LAUNCHER_H
#define RINGWAY_LIBSHIM_PMIX_LAUNCHER_H

#include <ringway/am_group.h>

#define RINGWAY_PMIX_LIBRARY "libringway-pmix.so.0"

/**
 * struct ringway_launcher - the connection to the launcher, which lasts until exit()
 * @timeout_ms: set by the caller: for each exchange, or negative
 * @rank: this process's
 * @size: the job's
 * @allgather: takes this struct as its argument
 * @fault: why the last call failed
 */
struct ringway_launcher {
	int timeout_ms;
	unsigned int rank;
	unsigned int size;
	ringway_am_allgather allgather;
	const char *fault;
};

/* Returns 0 or a negative errno. */
int ringway_pmix_open(struct ringway_launcher *launcher);

#endif
