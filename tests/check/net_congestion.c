// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The shipped algorithms: the rtt rule's corners, and both on networks that no guest can be. */
#include "harness.h"
#include "simulation.h"

#include "net/cc.h"

#define LINE_RATE (1000ULL << 20)

static struct ringway_cc cc = { .line_rate = LINE_RATE, .datagram = 1500 };
static u64 number;

static void send_at(u64 now)
{
	struct ringway_cc_sent sent = { now, ++number, 1500, .asks = cc.wants_report };

	cc.wants_report = false;
	cc.algorithm->sent(&cc, &sent);
}

/* Returns the rate afterwards, with 2^20 as the line's. */
static u64 probe(struct ringway_cc_sample sample)
{
	send_at(sample.now);
	sample.number = number;
	cc.algorithm->sample(&cc, &sample);
	return cc.rate / 1000;
}

START_TEST(a_probe_is_repeated_after_doubling_waits_that_never_overflow)
{
	/* It starts just below where a 32-bit clock would wrap. */
	u64 now = U32_MAX - 1000, wait = 300000;

	ringway_cc_start(&cc, ringway_cc_find("rtt"));
	for (int i = 0; i < 100; i++) {
		send_at(now);
		send_at(now + wait - 1);
		ck_assert(!cc.wants_report);
		now += wait;
		send_at(now);
		ck_assert(cc.wants_report);
		wait *= i < 16 ? 2 : 1;
	}
	ck_assert_uint_eq(cc.counters[0], 300);
}
END_TEST

START_TEST(a_probe_that_has_not_left_after_two_sends_is_asked_for_again)
{
	ringway_cc_start(&cc, ringway_cc_find("rtt"));
	cc.wants_report = false;
	send_at(1);
	ck_assert(!cc.wants_report);
	send_at(2);
	ck_assert(cc.wants_report);
}
END_TEST

START_TEST(only_the_answer_to_the_probe_counts)
{
	struct ringway_cc_sample old = { .number = 1, .rtt = 20000 };

	ringway_cc_start(&cc, ringway_cc_find("rtt"));
	ck_assert_uint_eq(probe(old), 943728);
	cc.algorithm->sample(&cc, &old);
	send_at(0);
	cc.algorithm->sample(&cc, &old);
	ck_assert_uint_eq(cc.rate / 1000, 943728);
	ck_assert_uint_eq(cc.counters[1], 1);
}
END_TEST

START_TEST(a_new_flow_has_no_mark)
{
	ringway_cc_start(&cc, ringway_cc_find("rtt"));
	cc.algorithm->mark(&cc, 1);
	ringway_cc_start(&cc, cc.algorithm);
	ck_assert_uint_eq(probe((struct ringway_cc_sample){ .rtt = 1 }), 1 << 20);
}
END_TEST

START_TEST(the_receivers_rate_divides_unless_it_is_unknown_or_near_the_lines)
{
	static const u64 cases[][2] = {
		{ LINE_RATE / 4, 400000 },	{ 0, 152428 },	     { 1, 1 << 20 },
		{ LINE_RATE / 10 * 9, 152428 }, { U64_MAX, 152428 },
	};
	const struct ringway_cc_algorithm *algorithm = ringway_cc_find("rtt-receiver");

	ringway_cc_find_parameter(algorithm, "new_flow_rate")->value = 100000;
	ringway_cc_start(&cc, algorithm);
	ck_assert_uint_eq(probe((struct ringway_cc_sample){ .rtt = 1,
							    .receive_rate = cases[_i][0] }),
			  cases[_i][1]);
}
END_TEST

START_TEST(the_one_way_variant_ignores_the_way_back)
{
	ringway_cc_start(&cc, ringway_cc_find("rtt-one-way"));
	ck_assert_uint_eq(probe((struct ringway_cc_sample){ .rtt = 900000, .one_way = 1 }),
			  1 << 20);
	ck_assert_uint_eq(probe((struct ringway_cc_sample){ .rtt = 1, .one_way = 13001 }), 943728);
}
END_TEST

static u64 any_size(uint64_t *seed)
{
	return next_random(seed) >> next_random(seed) % 64;
}

/* Each run takes parameters from the ends of their ranges. */
START_TEST(every_algorithm_is_described_and_keeps_sending_whatever_happens)
{
	const struct ringway_cc_algorithm *algorithm;
	uint64_t seed = _i;
	u64 now = 0;

	for (unsigned int index = 0; (algorithm = ringway_cc_at(index)); index++) {
		ck_assert_uint_lt(strlen(algorithm->name), RINGWAY_CC_NAME_SIZE);
		ck_assert_uint_lt(strlen(algorithm->description) - 1,
				  RINGWAY_CC_DESCRIPTION_SIZE - 1);
		for (struct ringway_cc_parameter *one = algorithm->parameters; one->name; one++) {
			ck_assert(one->description[0] && one->min <= one->value &&
				  one->value <= one->max);
			one->value = next_random(&seed) % 2 ? one->min : one->max;
		}
		ringway_cc_start(&cc, algorithm);
		for (int i = 0; i < 20000; i++) {
			if (next_random(&seed) % 8 == 0)
				algorithm->mark(&cc, any_size(&seed));
			if (next_random(&seed) % 8 == 0)
				algorithm->loss(&cc, 1500);
			probe((struct ringway_cc_sample){
				now += any_size(&seed) >> 24, 0, 1500, any_size(&seed) | 1,
				any_size(&seed), i % 2 ? now : any_size(&seed), any_size(&seed) });
			if (!cc.rate || !cc.window)
				ck_abort_msg("%s has stopped", algorithm->name);
		}
	}
}
END_TEST

static const struct {
	struct network network;
	double use, fairness, mean_queue;
} cases[] = {
	/* The corners of the range, with one sender. */
	{ { "delay", 1, 10e6, 10e-6, 1500, 20 }, 0.97, 1, 5e-3 },
	{ { "delay", 1, 10e6, 50e-3, 1500, 60 }, 0.97, 1, 8e-3 },
	{ { "delay", 1, 100e9, 10e-6, 9000, 0.1, .jitter = 5e-6 }, 0.97, 1, 200e-6 },
	{ { "delay", 1, 100e9, 50e-3, 9000, 4 }, 0.9, 1, 3e-3 },
	{ { "delay", 1, 100e6, 100e-6, 1500, 4, .slow_hops = 3 }, 0.97, 1, 1e-3 },
	/* Senders that start behind the others' queue. */
	{ { "delay", 4, 100e9, 10e-6, 9000, 0.4, 0.02, .jitter = 5e-6 }, 0.97, 0.98, 200e-6 },
	{ { "delay", 4, 10e9, 1e-3, 1500, 1, 0.05, .jitter = 50e-6 }, 0.97, 0.99, 400e-6 },
	{ { "delay", 16, 100e6, 50e-6, 1500, 8, 0.1 }, 0.97, 0.99, 8e-3 },
	{ { "delay", 16, 10e6, 1e-3, 1500, 60, 0.5 }, 0.97, 0.98, 80e-3 },
	/* Fan-in, also with a buffer of under a datagram each, and with marks. */
	{ { "delay", 1000, 100e9, 10e-6, 1500, 0.15 }, 0.97, 0.98, 800e-6 },
	{ { "delay", 1000, 100e9, 10e-6, 1500, 0.05, .buffer = 1e6 }, 0.9, 0.75, 100e-6 },
	{ { "delay", 1000, 100e9, 10e-6, 1500, 0.05, .mark_above = 5e5 }, 0.8, 0.75, 60e-6 },
	/* Bad paths. */
	{ { "delay", 1, 1e9, 100e-6, 1500, 2, .loss = 0.05 }, 0.5, 1, 300e-6 },
	{ { "delay", 1, 1e9, 100e-6, 9000, 1, .black_hole = 1400 }, 0.9, 1, 400e-6 },
	/* The fabric that the rule was made for. */
	{ { "rtt", 2, 100e9, 5e-6, 1500, 0.02 }, 0.8, 0.9, 100e-6 },
};

START_TEST(links_are_full_and_fair_with_short_queues)
{
	struct outcome outcome = simulate(&cases[_i].network, 1);

	ck_assert_msg(outcome.use >= cases[_i].use &&
			      outcome.fairness >= cases[_i].fairness - 1e-9 &&
			      outcome.mean_queue <= cases[_i].mean_queue,
		      "case %d: use %.3f, fairness %.4f, queue %.0f us", _i, outcome.use,
		      outcome.fairness, outcome.mean_queue * 1e6);
}
END_TEST

void add_tests(TCase *tests)
{
	add_test(tests, a_probe_is_repeated_after_doubling_waits_that_never_overflow);
	add_test(tests, a_probe_that_has_not_left_after_two_sends_is_asked_for_again);
	add_test(tests, only_the_answer_to_the_probe_counts);
	add_test(tests, a_new_flow_has_no_mark);
	add_loop_test(tests, the_receivers_rate_divides_unless_it_is_unknown_or_near_the_lines, 5);
	add_test(tests, the_one_way_variant_ignores_the_way_back);
	add_loop_test(tests, every_algorithm_is_described_and_keeps_sending_whatever_happens, 8);
	add_loop_test(tests, links_are_full_and_fair_with_short_queues, ARRAY_SIZE(cases));
}
