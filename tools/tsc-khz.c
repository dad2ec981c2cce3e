// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Prints the rate of this machine's time-stamp counter, which an emulated guest shares.
 * A guest that measures it on a busy host can be out by a factor, and so can all its time-outs.
 */
#include <stdint.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define TRIES 100

struct moment {
	double ticks;
	double milliseconds;
};

/* The try that was least disturbed. */
static struct moment read_both_clocks(void)
{
	uint64_t shortest = UINT64_MAX;
	struct moment best = {};

	for (int i = 0; i < TRIES; i++) {
		uint64_t ticks = __builtin_ia32_rdtsc(), spent;
		struct timespec now;

		clock_gettime(CLOCK_MONOTONIC_RAW, &now);
		spent = __builtin_ia32_rdtsc() - ticks;
		if (spent < shortest) {
			shortest = spent;
			best = (struct moment){ ticks, now.tv_sec * 1e3 + now.tv_nsec / 1e6 };
		}
	}
	return best;
}

int main(void)
{
	struct moment start = read_both_clocks(), end;

	usleep(20000);
	end = read_both_clocks();
	printf("%.0f\n", (end.ticks - start.ticks) / (end.milliseconds - start.milliseconds));
	return 0;
}
