// SPDX-License-Identifier: GPL-2.0 OR MIT
/* ringway run -n 4 -- ping: each rank greets the next, whose handler answers. */
#include <err.h>
#include <stdio.h>

#include <ringway/ringway.h>

enum {
	PING,
	PONG
};

static void check(int result)
{
	if (result < 0)
		errx(1, "%s", ringway_last_error());
}

static void answer(struct ringway_endpoint *endpoint, unsigned int from, const void *payload,
		   size_t length, void *arg)
{
	check(ringway_am_send(endpoint, from, PONG, payload, length));
}

int main(void)
{
	struct ringway_endpoint *endpoint;
	struct ringway_context *context;
	unsigned int rank, next;
	char echo[16];

	check(ringway_open(&context));
	check(ringway_am_join(context, NULL, &endpoint));
	check(ringway_am_set_handler(endpoint, PING, answer, NULL));
	rank = ringway_am_rank(endpoint);
	next = (rank + 1) % ringway_am_size(endpoint);

	check(ringway_am_send(endpoint, next, PING, "hello", sizeof("hello")));
	check(ringway_am_receive(endpoint, next, PONG, echo, sizeof(echo), NULL, RINGWAY_FOREVER));
	printf("rank %u heard %s from rank %u\n", rank, echo, next);

	check(ringway_am_barrier(endpoint));
	ringway_am_leave(endpoint);
	ringway_close(context);
	return 0;
}
