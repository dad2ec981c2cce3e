// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What each call promises, with three ranks that take turns in one thread. */
#include "harness.h"
#include "plain.h"
#include "ranks.h"

#define RING	   4096
#define HELD_LIMIT (4 << 20)

static struct ringway_endpoint *a, *b, *c;
static char out[100000], in[100000];
static unsigned int count;

static void set_up(void)
{
	struct membership group = plain_group(3, RING);

	group.held_bytes = HELD_LIMIT;
	a = plain_endpoint(group, 0);
	b = plain_endpoint(group, 1);
	c = plain_endpoint(group, 2);
	fill_pattern(out, sizeof(out), 1);
}

/* Receives at b, while a sends what it has queued. */
static int receive(unsigned int from, unsigned int handler, struct ringway_am_envelope *envelope)
{
	int result = -ETIMEDOUT;

	for (int turn = 0; turn < 1000 && result == -ETIMEDOUT; turn++) {
		must(ringway_am_poll(a));
		result = ringway_am_receive(b, from, handler, in, sizeof(in), envelope, 0);
	}
	return result;
}

static unsigned int fill_ring(unsigned int first)
{
	unsigned int number = first;

	while (!ringway_am_try_send(a, 1, 0, &number, sizeof(number)))
		number++;
	return number;
}

static void expect_numbers(unsigned int first, unsigned int end)
{
	for (unsigned int number = first; number < end; number++) {
		must(receive(0, 0, NULL));
		ck_assert_mem_eq(in, &number, sizeof(number));
	}
	must_fail(receive(0, 0, NULL), -ETIMEDOUT, "timed out");
}

START_TEST(bad_ranks_handlers_and_sizes_are_named)
{
	void *space;

	must_fail(ringway_am_send(a, 3, 0, out, 1), -EINVAL, "no rank 3 in a group of 3");
	must_fail(ringway_am_try_send(a, -1, 0, out, 1), -EINVAL, "no rank -1");
	must_fail(ringway_am_send(a, 1, RINGWAY_AM_HANDLERS, out, 1), -EINVAL, "0 to 249");
	must_fail(ringway_am_send(a, 1, 0, out, RINGWAY_AM_MAX_PAYLOAD + 1), -EMSGSIZE, "1 GiB");
	must_fail(ringway_am_reserve(a, 1, -1, &space), -EMSGSIZE, "1 GiB");
	must_fail(ringway_am_set_handler(a, 256, count_message, NULL), -EINVAL, "not 256");
	must_fail(ringway_am_receive(a, 3, 0, in, 1, NULL, 0), -EINVAL, "no rank 3");
	must_fail(ringway_am_broadcast(a, 3, in, 1), -EINVAL, "no rank 3");
	must_fail(ringway_am_allreduce(a, in, in, 1, 0, 3), -EINVAL, "no reduction 3");
	must(ringway_am_set_handler(a, 0, count_message, &count));
	must_fail(ringway_am_receive(a, 1, 0, in, 1, NULL, 0), -EINVAL, "has a function");
	ck_assert_int_eq(ringway_am_poll(b), 0);
}
END_TEST

START_TEST(a_full_ring_pushes_back_and_loses_nothing)
{
	unsigned int end = fill_ring(0);

	ck_assert_uint_gt(end, RING / 32);
	ck_assert_int_eq(ringway_am_try_send(a, 1, 0, out, sizeof(out)), -EAGAIN);
	expect_numbers(0, end);
	expect_numbers(end, fill_ring(end));
}
END_TEST

static void flood_while_reading(struct ringway_endpoint *endpoint, unsigned int from,
				const void *payload, size_t length, void *arg)
{
	fill_ring(0);
	ck_assert(is_pattern(payload, length, 1));
	count++;
}

START_TEST(a_payload_is_intact_until_its_handler_returns)
{
	static const size_t lengths[] = { 8, 240, 900 };

	/* After a message from b, a's shortest ones go by the express slots. */
	must(ringway_am_send(b, 0, 0, NULL, 0));
	must(ringway_am_wait(a, 0));
	must(ringway_am_set_handler(b, 1, flood_while_reading, NULL));
	must(ringway_am_send(a, 1, 1, out, lengths[_i]));
	must(ringway_am_poll(b));
	ck_assert_uint_eq(count, 1);
}
END_TEST

START_TEST(waiting_for_one_kind_loses_no_other)
{
	struct ringway_am_envelope envelope;

	must(ringway_am_set_handler(b, 3, count_message, &count));
	for (unsigned int handler = 0; handler < 5; handler++)
		must(ringway_am_send(a, 1, handler, out, 100 + handler));
	must(receive(0, 4, &envelope));
	ck_assert_uint_eq(envelope.length, 104);
	ck_assert_uint_eq(count, 1);

	must(ringway_am_set_handler(b, 1, count_message, &count));
	ck_assert_uint_eq(count, 2);
	for (unsigned int handler = 0; handler <= 2; handler += 2) {
		must(receive(RINGWAY_AM_ANY, RINGWAY_AM_ANY, &envelope));
		ck_assert(envelope.from == 0 && envelope.handler == handler);
		ck_assert(envelope.length == 100 + handler && is_pattern(in, envelope.length, 1));
	}
}
END_TEST

START_TEST(a_message_too_long_for_the_buffer_stays)
{
	struct ringway_am_envelope envelope;

	must(ringway_am_send(a, 1, 0, out, 2000));
	must_fail(ringway_am_receive(b, 0, 0, in, 1999, &envelope, 1000), -EMSGSIZE, "2000 bytes");
	ck_assert_uint_eq(envelope.length, 2000);
	must(receive(0, 0, NULL));
	ck_assert(is_pattern(in, 2000, 1));
}
END_TEST

START_TEST(a_stalled_long_message_holds_up_no_other_and_survives_a_time_out)
{
	struct ringway_am_envelope envelope;
	double start = seconds_now();

	must(ringway_am_try_send(a, 1, 0, out, sizeof(out)));
	must(ringway_am_send(c, 1, 0, "from c", 7));
	must(ringway_am_receive(b, RINGWAY_AM_ANY, 0, in, sizeof(in), &envelope, 1000));
	ck_assert_str_eq(in, "from c");

	must_fail(ringway_am_receive(b, 0, 0, in, sizeof(in), NULL, 20), -ETIMEDOUT, "20 ms");
	ck_assert_double_ge(seconds_now() - start, 0.02);
	memset(in, 0, sizeof(in));
	must(receive(0, 0, NULL));
	ck_assert(is_pattern(in, sizeof(in), 1));
}
END_TEST

START_TEST(a_reservation_is_in_the_ring_and_unseen_until_committed)
{
	const struct membership *group = &endpoint_of(a)->group;
	struct ringway_am_envelope envelope;
	void *space, *second;

	must(ringway_am_reserve(a, 1, 500, &space));
	ck_assert_uint_lt((char *)space - group->channels, group->channels_bytes);
	fill_pattern(space, 500, 2);
	must_fail(receive(0, 0, NULL), -ETIMEDOUT, "");
	must_fail(ringway_am_send(a, 1, 0, out, 1), -EBUSY, "reservation for rank 1");
	must_fail(ringway_am_reserve(a, 1, 1, &second), -EBUSY, "reservation for rank 1");
	must_fail(ringway_am_commit(a, 1, 0, 501), -EINVAL, "500 are reserved");

	must(ringway_am_commit(a, 1, 0, 400));
	must(receive(0, 0, &envelope));
	ck_assert(envelope.length == 400 && is_pattern(in, 400, 2));

	must(ringway_am_reserve(a, 1, 200, &space));
	memset(space, 0xff, 200);
	must(ringway_am_cancel(a, 1));
	must_fail(ringway_am_commit(a, 1, 0, 0), -EINVAL, "nothing is reserved");
	expect_numbers(0, fill_ring(0));
}
END_TEST

static void try_to_wait(struct ringway_endpoint *endpoint, unsigned int from, const void *payload,
			size_t length, void *arg)
{
	must_fail(ringway_am_poll(endpoint), -EDEADLK, "a handler must not");
	must_fail(ringway_am_wait(endpoint, 0), -EDEADLK, "a handler must not");
	must_fail(ringway_am_barrier(endpoint), -EDEADLK, "a handler must not");
	must_fail(ringway_am_flush(endpoint, 0), -EDEADLK, "a handler must not");
	must_fail(ringway_am_receive(endpoint, 0, 1, in, 1, NULL, 0), -EDEADLK,
		  "a handler must not");
}

START_TEST(a_handler_cannot_wait)
{
	must(ringway_am_set_handler(b, 0, try_to_wait, NULL));
	must(ringway_am_send(a, 1, 0, NULL, 0));
	ck_assert_int_eq(ringway_am_poll(b), 1);
}
END_TEST

START_TEST(the_limit_on_unreceived_messages_loses_none)
{
	unsigned int end = 0;
	int result;

	do
		end = fill_ring(end);
	while ((result = ringway_am_poll(b)) >= 0);
	must_fail(result, -ENOBUFS, "held_bytes");
	ck_assert_uint_le(endpoint_of(b)->held_bytes, HELD_LIMIT + 256);
	expect_numbers(0, end);
}
END_TEST

static void answer_at_length(struct ringway_endpoint *endpoint, unsigned int from,
			     const void *payload, size_t length, void *arg)
{
	must(ringway_am_send(endpoint, from, 1, out, 1000));
}

START_TEST(a_rank_that_died_congested_is_an_error_and_not_a_wait)
{
	struct ringway_am_doorbell *doorbell = endpoint_of(b)->doorbell;

	doorbell->congested = 1;
	ck_assert_int_eq(ringway_am_try_send(a, 1, 0, out, 8), -EAGAIN);
	doorbell->gone = 1;
	must_fail(ringway_am_try_send(a, 1, 0, out, 8), -EPIPE, "rank 1");
}
END_TEST

static char large[HELD_LIMIT];

static void answer_at_the_limit(struct ringway_endpoint *endpoint, unsigned int from,
				const void *payload, size_t length, void *arg)
{
	must(ringway_am_send(endpoint, from, 1, large, sizeof(large)));
}

START_TEST(messages_as_large_as_the_limit_cross_and_converge)
{
	struct ringway_endpoint *ranks[] = { a, b, c };

	for (unsigned int rank = 0; rank < 3; rank++) {
		must(ringway_am_set_handler(ranks[rank], 0, answer_at_the_limit, NULL));
		must(ringway_am_set_handler(ranks[rank], 1, count_message, &count));
	}
	must(ringway_am_send(a, 1, 0, NULL, 0));
	must(ringway_am_send(a, 2, 0, NULL, 0));
	must(ringway_am_send(b, 0, 0, NULL, 0));
	for (unsigned int turn = 0; turn < 100000 && count < 3; turn++)
		must(ringway_am_poll(ranks[turn % 3]));
	ck_assert_uint_eq(count, 3);
}
END_TEST

START_TEST(a_long_send_to_a_stopped_rank_holds_up_no_other)
{
	must(ringway_am_try_send(b, 2, 0, large, sizeof(large)));
	must(ringway_am_try_send(a, 1, 0, out, 8));
}
END_TEST

START_TEST(a_backlog_from_one_rank_does_not_slow_receives_from_another)
{
	double start;

	for (unsigned int i = 0; i < 20000; i++) {
		must(ringway_am_send(c, 1, 0, NULL, 0));
		must(ringway_am_poll(b));
	}
	start = cpu_seconds_now();
	for (unsigned int i = 0; i < 100000; i++) {
		must(ringway_am_send(a, 1, 0, NULL, 0));
		must(ringway_am_receive(b, 0, 0, NULL, 0, NULL, RINGWAY_FOREVER));
	}
	/* A search of the backlog each time takes several seconds. */
	ck_assert_double_lt(cpu_seconds_now() - start, 1);
}
END_TEST

START_TEST(a_collectives_messages_do_not_end_a_wait)
{
	must(ringway_am_broadcast(a, 0, out, 8));
	must_fail(ringway_am_wait(b, 0), -ETIMEDOUT, "timed out");
	must(ringway_am_broadcast(b, 0, in, 8));
	ck_assert_mem_eq(in, out, 8);
}
END_TEST

static void set_the_counter(struct ringway_endpoint *endpoint, unsigned int from,
			    const void *payload, size_t length, void *arg)
{
	must(ringway_am_set_handler(endpoint, 1, count_message, &count));
	ck_assert_uint_eq(count, 0);
}

START_TEST(a_handler_set_in_a_handler_runs_after_it)
{
	must(ringway_am_set_handler(b, 0, set_the_counter, NULL));
	for (unsigned int i = 0; i < 3; i++)
		must(ringway_am_send(a, 1, i != 1, out, 100));
	while (must(ringway_am_poll(b)))
		;
	ck_assert_uint_eq(count, 2);
}
END_TEST

static void send_around_a_reservation(struct ringway_endpoint *endpoint, unsigned int from,
				      const void *payload, size_t length, void *size)
{
	unsigned int numbers[] = { 0, 1 };
	void *space;

	must(ringway_am_reserve(endpoint, 1, *(size_t *)size, &space));
	memcpy(space, &numbers[0], sizeof(numbers[0]));
	must(ringway_am_send(endpoint, 1, 0, &numbers[1], sizeof(numbers[1])));
	must(ringway_am_commit(endpoint, 1, 0, sizeof(numbers[0])));
}

START_TEST(a_reservation_keeps_its_place_in_the_ring_or_on_the_heap)
{
	size_t size = _i ? 2 * RING : 8;

	must(ringway_am_set_handler(a, 0, send_around_a_reservation, &size));
	must(ringway_am_send(c, 0, 0, NULL, 0));
	expect_numbers(0, 2);
}
END_TEST

START_TEST(unread_answers_hold_back_further_questions)
{
	unsigned int asked = 0;

	must(ringway_am_set_handler(b, 0, answer_at_length, NULL));
	must(ringway_am_set_handler(a, 1, count_message, &count));
	for (int turn = 0; turn < 1000; turn++) {
		asked = fill_ring(asked);
		must(ringway_am_poll(b));
	}
	ck_assert_uint_lt(endpoint_of(b)->held_bytes, 2 << 20);
	must_fail(ringway_am_flush(b, 0), -ETIMEDOUT, "timed out");

	for (int turn = 0; turn < 100000 && count < asked; turn++)
		must(ringway_am_poll(turn % 2 ? a : b));
	ck_assert_uint_eq(count, asked);
	must(ringway_am_flush(b, 0));
	ck_assert_uint_gt(fill_ring(asked), asked);
}
END_TEST

START_TEST(a_quiet_channel_is_dropped_and_a_missed_bell_only_delays)
{
	must(ringway_am_set_handler(b, 0, count_message, &count));
	must(ringway_am_send(a, 1, 0, NULL, 0));
	ck_assert_int_eq(ringway_am_poll(b), 1);
	ck_assert_uint_eq(b->watch_count, 1);
	for (int turn = 0; turn < 100000; turn++)
		must(ringway_am_poll(b));
	ck_assert_uint_eq(b->watch_count, 0);

	/* As a sender does that still sees its channel watched. */
	ck_assert(ringway_am_put(&a->routes[1], a->routes[1].limit, 0, NULL, 0));
	ck_assert_int_eq(ringway_am_wait(b, 10000), 1);
}
END_TEST

START_TEST(an_only_rank_does_not_wait_for_ever)
{
	struct ringway_endpoint *only = plain_endpoint(plain_group(1, 0), 0);

	must(ringway_am_send(only, 0, 0, out, sizeof(out)));
	must(ringway_am_receive(only, 0, 0, in, sizeof(in), NULL, RINGWAY_FOREVER));
	ck_assert(is_pattern(in, sizeof(in), 1));
	must_fail(ringway_am_wait(only, RINGWAY_FOREVER), -EDEADLK, "for ever");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, set_up, NULL);
	add_test(tests, bad_ranks_handlers_and_sizes_are_named);
	add_test(tests, a_full_ring_pushes_back_and_loses_nothing);
	add_loop_test(tests, a_payload_is_intact_until_its_handler_returns, 3);
	add_test(tests, waiting_for_one_kind_loses_no_other);
	add_test(tests, a_message_too_long_for_the_buffer_stays);
	add_test(tests, a_stalled_long_message_holds_up_no_other_and_survives_a_time_out);
	add_test(tests, a_reservation_is_in_the_ring_and_unseen_until_committed);
	add_test(tests, a_handler_cannot_wait);
	add_test(tests, the_limit_on_unreceived_messages_loses_none);
	add_test(tests, a_rank_that_died_congested_is_an_error_and_not_a_wait);
	add_test(tests, messages_as_large_as_the_limit_cross_and_converge);
	add_test(tests, a_long_send_to_a_stopped_rank_holds_up_no_other);
	add_test(tests, a_backlog_from_one_rank_does_not_slow_receives_from_another);
	add_test(tests, a_collectives_messages_do_not_end_a_wait);
	add_test(tests, a_handler_set_in_a_handler_runs_after_it);
	add_loop_test(tests, a_reservation_keeps_its_place_in_the_ring_or_on_the_heap, 2);
	add_test(tests, unread_answers_hold_back_further_questions);
	add_test(tests, a_quiet_channel_is_dropped_and_a_missed_bell_only_delays);
	add_test(tests, an_only_rank_does_not_wait_for_ever);
}
