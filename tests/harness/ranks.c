// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ranks.h"

static void fail_with_children(int wait_flags)
{
	int status, saved = errno;

	while (waitpid(-1, &status, wait_flags) > 0)
		if (status)
			_exit(EXIT_FAILURE);
	errno = saved;
}

static void on_child(int number)
{
	fail_with_children(WNOHANG);
}

unsigned int fork_ranks(unsigned int size)
{
	signal(SIGCHLD, on_child);
	for (unsigned int rank = 1; rank < size; rank++) {
		pid_t child = fork();

		if (child < 0)
			err(EXIT_FAILURE, "cannot fork");
		if (!child) {
			prctl(PR_SET_PDEATHSIG, SIGKILL);
			return rank;
		}
	}
	return 0;
}

void end_ranks(unsigned int rank)
{
	if (rank)
		_exit(EXIT_SUCCESS);
	signal(SIGCHLD, SIG_DFL);
	fail_with_children(0);
}

struct ringway_endpoint *join_named(const char *name, unsigned int rank, unsigned int size)
{
	struct ringway_am_options options = { name, rank, size, .timeout_ms = RINGWAY_FOREVER };
	struct ringway_endpoint *endpoint;
	struct ringway_context *context;

	if (ringway_open(&context) || ringway_am_join(context, &options, &endpoint))
		errx(EXIT_FAILURE, "rank %u: %s", rank, ringway_last_error());
	ringway_close(context);
	return endpoint;
}

uint64_t sum_of_ranks(struct ringway_endpoint *endpoint)
{
	uint64_t sum = ringway_am_rank(endpoint);

	if (ringway_am_allreduce(endpoint, &sum, &sum, 1, RINGWAY_AM_UINT64, RINGWAY_AM_SUM))
		errx(EXIT_FAILURE, "%s", ringway_last_error());
	return sum;
}

static bool process_shows(pid_t process, const char *entry, const char *words)
{
	bool found = false;
	char text[256];
	FILE *file;

	snprintf(text, sizeof(text), "/proc/%d/%s", process, entry);
	file = fopen(text, "r");
	if (!file)
		err(EXIT_FAILURE, "%s", text);
	while (!found && fgets(text, sizeof(text), file))
		found = strstr(text, words);
	fclose(file);
	return found;
}

void wait_until_asleep(pid_t process)
{
	while (!process_shows(process, "maps", "ringway-channels") ||
	       !process_shows(process, "status", "S (sleeping)"))
		usleep(2000);
}

static uint64_t pattern_word(uint64_t seed, size_t offset)
{
	return (seed * 0x2545f4914f6cdd1d + offset + 1) * 0x9e3779b97f4a7c15;
}

void *fill_pattern(void *data, size_t length, uint64_t seed)
{
	size_t at = 0;

	for (; at + 8 <= length; at += 8)
		memcpy((char *)data + at, &(uint64_t){ pattern_word(seed, at) }, 8);
	memcpy((char *)data + at, &(uint64_t){ pattern_word(seed, at) }, length - at);
	return data;
}

bool is_pattern(const void *data, size_t length, uint64_t seed)
{
	size_t at = 0;

	for (; at + 8 <= length; at += 8)
		if (memcmp((char *)data + at, &(uint64_t){ pattern_word(seed, at) }, 8))
			return false;
	return !memcmp((char *)data + at, &(uint64_t){ pattern_word(seed, at) }, length - at);
}

void count_message(struct ringway_endpoint *endpoint, unsigned int from, const void *payload,
		   size_t length, void *count)
{
	++*(unsigned int *)count;
}
