// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Usage: am_ringway CASE...
 *
 * Under "ringway run" it is a rank of that job. Otherwise it becomes two pinned
 * processes over plain shared memory.
 */
#include <ringway/ringway.h>

#include "am_cases.h"
#include "plain.h"
#include "ranks.h"

enum {
	TINY,
	SHORT,
	LONG
};

static struct ringway_endpoint *endpoint;
static bool landed;

static __always_inline void check(int result)
{
	if (ringway_unlikely(result < 0))
		errx(EXIT_FAILURE, "%s", ringway_last_error());
}

static void on_tiny(struct ringway_endpoint *self, unsigned int from, const void *payload,
		    size_t length, void *arg)
{
	arrive(payload, 8);
}

static void on_short(struct ringway_endpoint *self, unsigned int from, const void *payload,
		     size_t length, void *arg)
{
	arrive(payload, length);
}

static void on_long(struct ringway_endpoint *self, unsigned int from, const void *payload,
		    size_t length, void *arg)
{
	landed = true;
}

static void *place_long(struct ringway_endpoint *self, unsigned int from, size_t length, void *arg)
{
	return landing;
}

static __always_inline void transmit(const void *payload, size_t length)
{
	unsigned int handler = length > LONGEST_SHORT ? LONG : length > 8 ? SHORT : TINY;

	check(ringway_am_send(endpoint, !my_rank, handler, payload, length));
}

static __always_inline void collect(size_t length, uint64_t count)
{
	static uint64_t due;

	for (due += count; arrived < due;)
		check(ringway_am_poll(endpoint));
}

static __always_inline void collect_long(size_t length)
{
	while (!landed)
		check(ringway_am_poll(endpoint));
	landed = false;
}

static __always_inline int64_t sum_over_ranks(int64_t value)
{
	check(ringway_am_allreduce(endpoint, &value, &value, 1, RINGWAY_AM_INT64, RINGWAY_AM_SUM));
	return value;
}

static __always_inline void sum_arrays(const double *values, double *sums, size_t count)
{
	check(ringway_am_allreduce(endpoint, values, sums, count, RINGWAY_AM_DOUBLE,
				   RINGWAY_AM_SUM));
}

static __always_inline void barrier(void)
{
	check(ringway_am_barrier(endpoint));
}

static void join_job(void)
{
	struct ringway_context *context;

	check(ringway_open(&context));
	check(ringway_am_join(context, NULL, &endpoint));
	ringway_close(context);
}

static void become_pair(void)
{
	struct membership group = plain_group(2, 0);
	unsigned int rank = fork_ranks(2);

	check(ringway_pin_thread(rank));
	endpoint = plain_endpoint(group, rank);
}

int main(int argc, char **argv)
{
	if (getenv(RINGWAY_ENV_GROUP))
		join_job();
	else
		become_pair();
	my_rank = ringway_am_rank(endpoint);
	rank_count = ringway_am_size(endpoint);
	check(ringway_am_set_handler(endpoint, TINY, on_tiny, NULL));
	check(ringway_am_set_handler(endpoint, SHORT, on_short, NULL));
	check(ringway_am_set_handler(endpoint, LONG, on_long, NULL));
	check(ringway_am_set_placer(endpoint, LONG, place_long));

	run_cases(argv + 1);
	barrier();
	end_ranks(my_rank);
	return EXIT_SUCCESS;
}
