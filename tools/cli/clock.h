/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGWAY_CLI_CLOCK_H
#define RINGWAY_CLI_CLOCK_H

#include <stdint.h>
#include <time.h>

#define NS_PER_SECOND 1000000000ULL
#define NS_PER_MS     1000000

static inline uint64_t nanoseconds(const struct timespec *time)
{
	return time->tv_sec * NS_PER_SECOND + time->tv_nsec;
}

static inline uint64_t time_on(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return nanoseconds(&now);
}

#endif
