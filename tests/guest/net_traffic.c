// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Checked traffic between hosts 0 and 1, over whatever the scenario has made of the path. */
#include <stdlib.h>
#include <unistd.h>

#include "harness.h"
#include "hosts.h"
#include "ranks.h"

#define RANKS	      4
#define LONGEST_BYTES (3 << 20)

static struct ringway_endpoint *endpoint;
static uint64_t heard[RANKS], total_heard;
static char data[LONGEST_BYTES];

static uint64_t seed_of(unsigned int from, unsigned int to, uint64_t number)
{
	return number << 8 | from << 4 | to;
}

/* Mostly short, but some above each MTU, and a few above a quarter of the ring. */
static size_t length_of(uint64_t seed)
{
	uint64_t random = next_random(&seed), kind = random % 100000;

	return (random >> 20) % (kind < 1     ? LONGEST_BYTES :
				 kind < 100   ? 30000 :
				 kind < 2000  ? 2000 :
				 kind < 30000 ? RINGWAY_AM_MAX_SHORT + 2 :
						32);
}

static void check_message(struct ringway_endpoint *self, unsigned int from, const void *payload,
			  size_t length, void *arg)
{
	uint64_t seed = seed_of(from, ringway_am_rank(self), heard[from]++);

	if (length != length_of(seed) || !is_pattern(payload, length, seed))
		ck_abort_msg("message %ju from rank %u is wrong", heard[from] - 1, from);
	total_heard++;
}

/* Ranks alternate between the hosts, so that numbers in the job and on the machine differ. */
static unsigned int start(unsigned int size, const struct ringway_am_options *options)
{
	unsigned int rank;

	prepare_job(size);
	rank = fork_ranks(size);
	enter_host(rank % 2);
	endpoint = join_job(rank, options);
	return rank;
}

static void end(unsigned int rank)
{
	must(ringway_am_barrier(endpoint));
	ringway_am_leave(endpoint);
	end_ranks(rank);
}

/* $MESSAGES cross the network, and half as many again stay on their machines. */
START_TEST(mixed_messages_arrive_once_and_in_order)
{
	uint64_t each = atol(getenv("MESSAGES") ?: "8000") / (RANKS * RANKS / 2);
	unsigned int rank = start(RANKS, NULL);

	must(ringway_am_set_handler(endpoint, 0, check_message, NULL));
	for (uint64_t number = 0; number < each; number++) {
		for (unsigned int to = 0; to < RANKS; to++) {
			uint64_t seed = seed_of(rank, to, number);
			size_t length = length_of(seed);

			if (to != rank)
				must(ringway_am_send(endpoint, to, 0,
						     fill_pattern(data, length, seed), length));
		}
	}
	while (total_heard < each * (RANKS - 1))
		must(ringway_am_wait(endpoint, RINGWAY_FOREVER));
	ck_assert_uint_eq(sum_of_ranks(endpoint), RANKS * (RANKS - 1) / 2);
	ck_assert_uint_eq(total_heard, each * (RANKS - 1));
	end(rank);
}
END_TEST

/* The second ring makes the longer payloads wrap it many times. */
START_TEST(payloads_around_every_boundary_are_echoed)
{
	static const size_t lengths[] = { 0,	8,    240,  241,  496,	 1184,	1185,
					  1424, 1425, 8896, 8897, 65536, 400001 };
	struct ringway_am_options options = { .remote_ring_bytes = _i ? 16384 : 0 };
	unsigned int rank = start(2, &options);
	struct ringway_am_envelope envelope;

	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		if (!rank)
			must(ringway_am_send(endpoint, 1, 7, fill_pattern(data, lengths[i], i),
					     lengths[i]));
		memset(data, 0, lengths[i]);
		must(ringway_am_receive(endpoint, !rank, 7, data, sizeof(data), &envelope,
					RINGWAY_FOREVER));
		ck_assert(envelope.length == lengths[i] && is_pattern(data, lengths[i], i));
		if (rank)
			must(ringway_am_send(endpoint, 0, 7, data, lengths[i]));
	}
	end(rank);
}
END_TEST

void add_tests(TCase *tests)
{
	add_test(tests, mixed_messages_arrive_once_and_in_order);
	add_loop_test(tests, payloads_around_every_boundary_are_echoed, 2);
}
