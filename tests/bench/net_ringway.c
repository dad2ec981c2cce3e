// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "net_cases.h"

static struct ringway_endpoint *ends[2], *endpoint;

static int check(int result)
{
	if (result < 0)
		errx(EXIT_FAILURE, "%s", ringway_last_error());
	return result;
}

static void on_message(struct ringway_endpoint *end, unsigned int from, const void *payload,
		       size_t length, void *arg)
{
	arrived(payload, length);
}

static void open_pair(void)
{
	join_pair(NULL, ends);
	check(ringway_am_set_handler(ends[0], 0, on_message, NULL));
	check(ringway_am_set_handler(ends[1], 0, on_message, NULL));
}

static __always_inline bool try_send(int end, const void *payload, size_t length)
{
	int result = ringway_am_try_send(ends[end], !end, 0, payload, length);

	return result != -EAGAIN && !check(result);
}

static __always_inline void try_receive(int end, size_t length)
{
	check(ringway_am_poll(ends[end]));
}

static void on_star_message(struct ringway_endpoint *end, unsigned int from, const void *payload,
			    size_t length, void *arg)
{
	if (from == PROBER)
		check(ringway_am_send(end, from, 0, payload, length));
	else
		bulk_arrived(from, payload, length);
}

static void prepare_star(void)
{
	prepare_job(PROBER + 1);
}

/* With one CPU, a rank that spins only holds up the others. */
static void join_star(unsigned int rank)
{
	enter_host(!rank);
	endpoint = join_job(rank, NULL);
	ringway_am_set_spin(endpoint, 0);
	if (!rank)
		check(ringway_am_set_handler(endpoint, 0, on_star_message, NULL));
}

static void send_to_hub(const void *payload, size_t length)
{
	check(ringway_am_send(endpoint, 0, 0, payload, length));
}

static void await_echo(void *payload)
{
	check(ringway_am_receive(endpoint, 0, 0, payload, PROBE_BYTES, NULL, RINGWAY_FOREVER));
}

static void serve_once(void)
{
	check(ringway_am_wait(endpoint, RINGWAY_FOREVER));
}
