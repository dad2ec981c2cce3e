// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Usage: ringway run -n N am_scale, in a guest that counts instructions
 *
 * After all-to-alls that go right round every ring, prints the instructions
 * of an empty poll, at first and later, and the bytes of shared memory for each rank.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <x86intrin.h>

#include "plain.h"
#include "ranks.h"

/* The first polls after traffic still look at the channels that it came by. */
#define FIRST_POLLS 4000
#define POLLS	    1000000

static struct ringway_endpoint *endpoint;

static void check(int result)
{
	if (result < 0)
		errx(EXIT_FAILURE, "%s", ringway_last_error());
}

static void all_to_all(size_t length)
{
	unsigned int rank = endpoint->rank, size = endpoint->size;
	char *data = malloc(length);

	for (unsigned int to = 0; to < size; to++)
		check(ringway_am_send(endpoint, to, 0, fill_pattern(data, length, rank), length));
	for (unsigned int from = 0; from < size; from++) {
		check(ringway_am_receive(endpoint, from, 0, data, length, NULL, RINGWAY_FOREVER));
		if (!is_pattern(data, length, from))
			errx(EXIT_FAILURE, "rank %u got wrong data", rank);
	}
	free(data);
}

/* The mean, with the loop. */
static double poll_instructions(int polls)
{
	uint64_t start = __rdtsc();

	for (int i = 0; i < polls; i++)
		if (ringway_am_poll(endpoint))
			errx(EXIT_FAILURE, "a poll was not empty");
	return (double)(__rdtsc() - start) / polls;
}

static size_t resident_bytes(const struct membership *group)
{
	size_t page = getpagesize(), pages = group->channels_bytes / page;
	size_t bytes = group->control_bytes;
	unsigned char *resident = malloc(pages);

	if (!resident || mincore(group->channels, group->channels_bytes, resident))
		err(EXIT_FAILURE, "mincore");
	while (pages--)
		bytes += (resident[pages] & 1) * page;
	free(resident);
	return bytes;
}

int main(void)
{
	const struct membership *group;
	struct ringway_context *context;

	check(ringway_open(&context));
	check(ringway_am_join(context, NULL, &endpoint));
	group = &endpoint_of(endpoint)->group;
	all_to_all(group->ring_bytes / 2);
	all_to_all(group->ring_bytes / 2);
	check(ringway_am_barrier(endpoint));

	if (!endpoint->rank) {
		/* Until the others sleep, their instructions would count too. */
		sleep(1);
		printf("%.1f ", poll_instructions(FIRST_POLLS));
		printf("%.1f %zu\n", poll_instructions(POLLS), resident_bytes(group) / group->size);
	}
	check(ringway_am_broadcast(endpoint, 0, &(char){ 0 }, 1));
	return EXIT_SUCCESS;
}
