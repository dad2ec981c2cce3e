// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Seeded random traffic between ranks that take turns in one thread. */
#include <stdlib.h>

#include "harness.h"
#include "plain.h"
#include "ranks.h"

#define MAX_RANKS 12
#define LONGEST	  100000

enum {
	PLAIN,
	ANSWERED,
	PLACED,
	KEPT,
	KINDS
};

/* Only the messages that are kept can be overtaken, so they have a series of their own. */
static uint64_t sent[MAX_RANKS][MAX_RANKS][2], received[MAX_RANKS][MAX_RANKS][2];
static uint64_t seed, in_flight;
static char places[MAX_RANKS][MAX_RANKS][LONGEST];

static uint64_t name_of(unsigned int from, unsigned int to, bool kept, uint64_t number)
{
	return ((number * MAX_RANKS + from) * MAX_RANKS + to) * 2 + kept;
}

static size_t length_of(uint64_t name)
{
	static const size_t limits[] = { 8, 8, 8, 8, 9, 32, 240, 260, 1100, 5000 };
	uint64_t kind = next_random(&name);

	return next_random(&name) % (1 + (kind % 200 ? limits[kind / 200 % 10] : LONGEST));
}

static void check_arrival(unsigned int from, unsigned int to, bool kept, const void *payload,
			  size_t length)
{
	uint64_t name = name_of(from, to, kept, received[from][to][kept]++);

	if (length != length_of(name) || !is_pattern(payload, length, name) || (size_t)payload % 8)
		ck_abort_msg("a message from %u to %u is wrong or out of order", from, to);
	in_flight--;
}

static void send_next(struct ringway_endpoint *endpoint, unsigned int to, unsigned int kind,
		      bool in_handler)
{
	uint64_t *count = &sent[endpoint->rank][to][kind == KEPT];
	uint64_t name = name_of(endpoint->rank, to, kind == KEPT, *count);
	size_t length = length_of(name);
	static char buffer[LONGEST];
	void *payload = buffer;
	int result;

	if (in_handler && next_random(&seed) % 2) {
		must(ringway_am_reserve(endpoint, to, length + next_random(&seed) % 300, &payload));
		fill_pattern(payload, length, name);
		result = ringway_am_commit(endpoint, to, kind, length);
	} else {
		fill_pattern(payload, length, name);
		result = in_handler ? ringway_am_send(endpoint, to, kind, payload, length) :
				      ringway_am_try_send(endpoint, to, kind, payload, length);
	}
	if (result == -EAGAIN && !in_handler)
		return;
	must(result);
	++*count;
	in_flight++;
}

static void handle(struct ringway_endpoint *endpoint, unsigned int from, const void *payload,
		   size_t length, void *arg)
{
	uintptr_t kind = (uintptr_t)arg;

	check_arrival(from, endpoint->rank, false, payload, length);
	if (kind == PLACED && length > RINGWAY_AM_MAX_SHORT)
		ck_assert_ptr_eq(payload, places[from][endpoint->rank]);
	if (kind == ANSWERED)
		send_next(endpoint, from, next_random(&seed) % KINDS, true);
}

static void *place(struct ringway_endpoint *endpoint, unsigned int from, size_t length, void *arg)
{
	return places[from][endpoint->rank];
}

static void receive_one(struct ringway_endpoint *endpoint)
{
	static uint64_t buffer[LONGEST / 8];
	struct ringway_am_envelope envelope;
	unsigned int from = next_random(&seed) % (2 * endpoint->size);
	int result = ringway_am_receive(endpoint, from < endpoint->size ? from : RINGWAY_AM_ANY,
					from % 2 ? KEPT : RINGWAY_AM_ANY, buffer, sizeof(buffer),
					&envelope, 0);

	if (result == -ETIMEDOUT)
		return;
	must(result);
	check_arrival(envelope.from, endpoint->rank, true, buffer, envelope.length);
	memset(buffer, 0, envelope.length);
}

static void take_a_turn(struct ringway_endpoint *endpoint, bool may_send)
{
	unsigned int choice = next_random(&seed) % 3, to = next_random(&seed) % endpoint->size;

	if (choice == 0)
		must(ringway_am_poll(endpoint));
	else if (choice == 1)
		receive_one(endpoint);
	else
		for (int burst = 1 + next_random(&seed) % 3; burst && may_send; burst--)
			send_next(endpoint, to, next_random(&seed) % KINDS, false);
}

START_TEST(messages_of_every_size_arrive_once_and_in_order)
{
	static const unsigned int sizes[] = { 1, 2, 3, MAX_RANKS };
	static const size_t rings[] = { 4096, 12288, 0 };
	struct membership group = plain_group(sizes[_i % 4], rings[_i / 4]);
	struct ringway_endpoint *ranks[MAX_RANKS];

	seed = _i;
	for (unsigned int rank = 0; rank < group.size; rank++) {
		ranks[rank] = plain_endpoint(group, rank);
		for (uintptr_t kind = 0; kind < KEPT; kind++)
			must(ringway_am_set_handler(ranks[rank], kind, handle, (void *)kind));
		must(ringway_am_set_placer(ranks[rank], PLACED, place));
	}

	for (int turn = 0; turn < 200000 || (in_flight && turn < 2000000); turn++)
		take_a_turn(ranks[next_random(&seed) % group.size], turn < 200000);
	ck_assert_uint_eq(in_flight, 0);
	ck_assert_uint_gt(received[0][0][false], 100);
	for (unsigned int rank = 0; rank < group.size; rank++)
		ck_assert_uint_eq(endpoint_of(ranks[rank])->held_bytes, 0);
}
END_TEST

void add_tests(TCase *tests)
{
	add_loop_test(tests, messages_of_every_size_arrive_once_and_in_order, 12);
}
