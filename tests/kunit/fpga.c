// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The FPGA link's plain logic, on streams made by hand. */
#include <kunit/test.h>
#include <linux/prandom.h>
#include <linux/random.h>

#include "fpga/link.c"
#include "fpga/modules.c"
#include "fpga/packer.c"
#include "fpga/parser.c"
#include "fpga/replies.c"
#include "fpga/sequence.c"

#define JOBS 3

static const struct ringway_fpga_module square = { 0xabc, 2, 2 };

struct bench {
	struct ringway_link link;
	struct ringway_work works[JOBS];
	__be32 requests[JOBS][2];
	u32 replies[JOBS][2];
	u32 verified[JOBS];
	u32 failed[JOBS];
	u32 stage[2 + RINGWAY_STAGE_SPARE_WORDS];
	__be32 sent[RINGWAY_REQUEST_DATAGRAM_WORDS];
	__be32 stream[64];
	u32 stream_words;
	u16 number;
};

static void settle(struct ringway_link *link, struct ringway_work *work,
		   enum ringway_outcome outcome)
{
	struct bench *bench = container_of(link, struct bench, link);
	size_t job = work - bench->works;

	if (outcome == RINGWAY_RUN_VERIFIED) {
		bench->verified[job]++;
		memcpy(bench->replies[job], bench->stage, sizeof(bench->replies[job]));
	} else {
		bench->failed[job]++;
	}
}

static void set_up(struct bench *bench)
{
	memset(bench, 0, sizeof(*bench));
	bench->link.settle = settle;
	bench->link.randomize = get_random_bytes;
	bench->link.parser.stage = bench->stage;
	ringway_link_init(&bench->link, RINGWAY_FPGA_DEFAULT_RATE, 1);
	bench->link.probe.due = false;
	bench->link.up = true;
	ringway_link_measure(&bench->link, 1000);
}

/* Sends three jobs of @module, whose requests are 1 and 2, 2 and 3, 3 and 4. */
static void start_jobs(struct bench *bench, const struct ringway_fpga_module *module)
{
	u32 i;

	set_up(bench);
	ringway_link_begin(&bench->link, bench->sent);
	for (i = 0; i < JOBS; i++) {
		bench->requests[i][0] = cpu_to_be32(i + 1);
		bench->requests[i][1] = cpu_to_be32(i + 2);
		bench->works[i] = (struct ringway_work){ module, bench->requests[i], 2 * i + 3 };
		ringway_link_add(&bench->link, &bench->works[i]);
	}
}

static void say(struct bench *bench, u32 word)
{
	bench->stream[bench->stream_words++] = cpu_to_be32(word);
}

static void say_reply(struct bench *bench, u32 job, u32 first, u32 second)
{
	u32 id = bench->link.flights[job].id;

	say(bench, RINGWAY_PREAMBLE);
	say(bench, id);
	say(bench, square.id);
	say(bench, first);
	say(bench, second);
	say(bench, -(id + square.id + first + second));
	say(bench, RINGWAY_WORD_IDLE);
}

static void deliver(struct bench *bench, const void *bytes, u32 length)
{
	ringway_link_receive(&bench->link, bench->number++, bytes, length, 2);
}

static void replies_are_found_behind_false_headers_wherever_the_stream_is_cut(struct kunit *test)
{
	struct bench *bench = test->priv;
	u32 piece, at, job;

	for (piece = 1; piece <= 100; piece++) {
		start_jobs(bench, &square);
		say(bench, RINGWAY_PREAMBLE);
		say_reply(bench, 0, RINGWAY_PREAMBLE, 0);
		say(bench, RINGWAY_PREAMBLE);
		say(bench, bench->link.flights[2].id);
		say_reply(bench, 1, RINGWAY_PREAMBLE, 1);
		say_reply(bench, 2, RINGWAY_PREAMBLE, 2);

		deliver(bench, "abc", piece % 4);
		for (at = 0; at < 4 * bench->stream_words; at += piece)
			deliver(bench, (u8 *)bench->stream + at,
				min(piece, 4 * bench->stream_words - at));
		for (job = 0; job < JOBS; job++) {
			KUNIT_ASSERT_EQ(test, bench->verified[job], 1);
			KUNIT_ASSERT_EQ(test, bench->replies[job][1], job);
		}
	}
}

/* As when a job that lost a datagram has swallowed them, and its own header was lost too. */
static void an_echo_of_the_request_is_no_reply(struct kunit *test)
{
	struct bench *bench = test->priv;
	u32 job;

	start_jobs(bench, &square);
	deliver(bench, bench->sent, ringway_link_length(&bench->link));
	for (job = 0; job < JOBS; job++)
		KUNIT_EXPECT_TRUE(test, !bench->verified[job] && bench->failed[job] == 1);
}

static void a_reply_fails_the_runs_before_it_and_counts_once(struct kunit *test)
{
	struct bench *bench = test->priv;

	start_jobs(bench, &square);
	say_reply(bench, 1, 5, 6);
	say_reply(bench, 1, 7, 8);
	say_reply(bench, 0, 7, 8);
	deliver(bench, bench->stream, 4 * bench->stream_words);
	KUNIT_EXPECT_TRUE(test, bench->failed[0] == 1 && !bench->verified[0]);
	KUNIT_EXPECT_TRUE(test, bench->verified[1] == 1 && bench->replies[1][0] == 5);
	KUNIT_EXPECT_TRUE(test, !bench->failed[2] && !bench->verified[2]);
}

static void a_reply_with_a_gap_is_void_even_if_its_sum_is_right(struct kunit *test)
{
	struct bench *bench = test->priv;

	start_jobs(bench, &square);
	say_reply(bench, 0, 0, 0);
	deliver(bench, bench->stream, 16);
	bench->number++;
	deliver(bench, bench->stream + 4, 12);
	KUNIT_EXPECT_EQ(test, bench->failed[0], 0);
	ringway_link_tick(&bench->link, ringway_link_next_event(&bench->link));
	KUNIT_EXPECT_TRUE(test, bench->failed[0] == 1 && !bench->verified[0]);
}

static void padding_is_sent_and_its_idle_words_are_no_trouble(struct kunit *test)
{
	static const struct ringway_fpga_module padded = { 0xabc, 2, 2, 5 };
	struct bench *bench = test->priv;
	int i;

	start_jobs(bench, &padded);
	KUNIT_EXPECT_EQ(test, ringway_link_length(&bench->link), JOBS * 4 * (3 + 2 + 1 + 5 + 1));
	KUNIT_EXPECT_TRUE(test, !memchr_inv(bench->sent + 6, 0, 5 * 4) && bench->sent[11]);
	say_reply(bench, 0, 1, 4);
	for (i = 0; i < 5; i++)
		say(bench, RINGWAY_WORD_IDLE);
	deliver(bench, bench->stream, 4 * bench->stream_words);
	KUNIT_EXPECT_TRUE(test, bench->verified[0] && !bench->link.suspect);
}

static void a_long_reply_holds_back_the_next_request(struct kunit *test)
{
	static const struct ringway_fpga_module generator = { 0xabc, 2, 2562 };
	struct bench *bench = test->priv;

	set_up(bench);
	bench->works[0] = (struct ringway_work){ &generator, bench->requests[0] };
	ringway_link_begin(&bench->link, bench->sent);
	KUNIT_EXPECT_TRUE(test, ringway_link_add(&bench->link, &bench->works[0]));
	KUNIT_EXPECT_FALSE(test, ringway_link_is_open(&bench->link));
	ringway_link_sent(&bench->link, 0);
	KUNIT_EXPECT_GT(test, bench->link.next_send, 10 * 87200);
}

static void garbage_verifies_nothing(struct kunit *test)
{
	struct bench *bench = test->priv;
	struct rnd_state random;
	u32 round, job;

	prandom_seed_state(&random, 6);
	for (round = 0; round < 3000; round++) {
		if (round % 50 == 0)
			start_jobs(bench, &square);
		bench->stream_words = 0;
		while (bench->stream_words < ARRAY_SIZE(bench->stream)) {
			u32 dice = prandom_u32_state(&random);
			const u32 words[] = { RINGWAY_PREAMBLE, square.id, dice,
					      bench->link.flights[dice % JOBS].id,
					      RINGWAY_WORD_IDLE + dice % 3 };

			say(bench, words[(dice >> 8) % ARRAY_SIZE(words)]);
		}
		bench->number += round % 3 ? 0 : prandom_u32_state(&random) % 80 - 35;
		deliver(bench, bench->stream, prandom_u32_state(&random) % sizeof(bench->stream));
		for (job = 0; job < JOBS; job++)
			KUNIT_ASSERT_TRUE(test, !bench->verified[job] && bench->failed[job] <= 1);
	}
}

static void a_list_of_modules_must_be_unambiguous(struct kunit *test)
{
	static const struct ringway_fpga_module bad[] = {
		{ 0, 1, 1 },
		{ 0xabc, 2, 2 },
		{ 1, 1, 1, 0, "OWN" },
		{ 1, 1, 1, 0, "dummybig" },
		{ 1, 1, 1, 0, "a b" },
		{ 1, 1, 1, RINGWAY_FPGA_MAX_PADDING + 1 },
		{ 1, 1, RINGWAY_FPGA_MAX_WORDS + 1 },
		{ RINGWAY_FPGA_CONV2D_5X5, 52009, 4 },
	};
	struct ringway_modules modules = { 1, { { 0xabc, 2, 2, 0, "own" } } };
	size_t i;

	KUNIT_EXPECT_NULL(test, ringway_modules_check(&ringway_known_modules));
	KUNIT_EXPECT_NULL(test, ringway_modules_check(&modules));
	modules.count = 2;
	for (i = 0; i < ARRAY_SIZE(bad); i++) {
		modules.list[1] = bad[i];
		KUNIT_EXPECT_NOT_NULL_MSG(test, ringway_modules_check(&modules), "row %zu", i);
	}
}

static int allocate_bench(struct kunit *test)
{
	test->priv = kunit_kmalloc(test, sizeof(struct bench), GFP_KERNEL);
	return test->priv ? 0 : -ENOMEM;
}

static struct kunit_case cases[] = {
	KUNIT_CASE(replies_are_found_behind_false_headers_wherever_the_stream_is_cut),
	KUNIT_CASE(an_echo_of_the_request_is_no_reply),
	KUNIT_CASE(a_reply_fails_the_runs_before_it_and_counts_once),
	KUNIT_CASE(a_reply_with_a_gap_is_void_even_if_its_sum_is_right),
	KUNIT_CASE(padding_is_sent_and_its_idle_words_are_no_trouble),
	KUNIT_CASE(a_long_reply_holds_back_the_next_request),
	KUNIT_CASE(garbage_verifies_nothing),
	KUNIT_CASE(a_list_of_modules_must_be_unambiguous),
	{}
};

static struct kunit_suite suite = { .name = "ringway_fpga",
				    .init = allocate_bench,
				    .test_cases = cases };
kunit_test_suite(suite);
