// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Prints the longest of several times, in ms, from killing a large rank to its peer's error. */
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "ranks.h"

#define VICTIM_BYTES (1 << 30)
#define KILLS	     3

static double milliseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

/* Small pages make its exit slow. */
static void be_victim(void)
{
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	if (mmap(NULL, VICTIM_BYTES, PROT_READ, MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) ==
	    MAP_FAILED)
		err(EXIT_FAILURE, "mmap");
	join_named("death", 1, 2);
	pause();
}

static double time_a_death(void)
{
	struct ringway_endpoint *endpoint;
	pid_t victim = fork();
	double time;

	if (victim < 0)
		err(EXIT_FAILURE, "fork");
	if (!victim)
		be_victim();
	endpoint = join_named("death", 0, 2);

	time = milliseconds();
	kill(victim, SIGKILL);
	if (ringway_am_barrier(endpoint) != -EPIPE || ringway_am_departed(endpoint) != 1)
		errx(EXIT_FAILURE, "the barrier did not name the dead rank");
	time = milliseconds() - time;

	ringway_am_leave(endpoint);
	waitpid(victim, NULL, 0);
	return time;
}

int main(void)
{
	double longest = 0;

	for (int i = 0; i < KILLS; i++) {
		double time = time_a_death();

		longest = time > longest ? time : longest;
	}
	printf("%.1f\n", longest);
	return EXIT_SUCCESS;
}
