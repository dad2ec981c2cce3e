// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The driver's protocol against the emulator's board: each trap, and then all faults at random. */
#include "fpga_wire.h"

static u16 victim;

static int lose_request(struct datagram *datagram)
{
	return datagram->is_reply || datagram->number != victim;
}

static int lose_all(struct datagram *datagram)
{
	return 0;
}

START_TEST(a_clean_link_runs_at_the_wire_rate_and_each_job_once)
{
	static const u64 latencies[] = { MS / 20, 10 * MS };
	const double ceiling = 100e6 / 8 * 1024 / 1090 / 4112;
	u64 time;

	wire.latency = latencies[_i];
	connect_wire(1);
	for (int i = 0; i < 1000; i++)
		add_job(BIG);
	time = run_jobs() - 2 * wire.latency;
	ck_assert_double_gt(1000 / (time * 1e-9), 0.99 * ceiling);

	/* The last jobs waited for a hundred time-outs' worth, and none ran out. */
	ck_assert_uint_eq(wire.link.counters.timeouts, 0);
	ck_assert_uint_eq(wire.link.counters.runs, 1000);
	ck_assert_uint_eq(wire.link.counters.error_words + wire.board.dropped_words, 0);
}
END_TEST

static u64 stall_at_times(void)
{
	return random_below(10) ? random_below(MS / 30) : random_below(MS);
}

START_TEST(no_burst_follows_a_stall)
{
	connect_wire(2);
	wire.timer_delay = stall_at_times;
	for (int i = 0; i < 4000; i++)
		add_job(i % 10 ? SMALL : BIG);
	run_jobs();
	ck_assert_uint_eq(wire.board.dropped_words, 0);
	ck_assert_uint_eq(wire.link.counters.failed_runs, 0);
}
END_TEST

START_TEST(zeros_made_up_with_filler_are_void)
{
	struct job *job;

	connect_wire(3);
	job = add_job(BIG);
	memset(job->request, 0, 4096);
	job->request[1000] = 7;
	victim = _i;
	wire.fault = lose_request;
	ck_assert_uint_lt(run_jobs(), 4 * MS);
	ck_assert_uint_eq(job->runs, 2);
}
END_TEST

/* Any 256 words of this payload sum to what 32 whole frames do. */
START_TEST(a_crafted_sum_does_not_capture_the_next_jobs)
{
	struct job *job;

	connect_wire(4);
	job = add_job(BIG);
	for (int i = 0; i < 1024; i++)
		job->request[i] = i % 8 ? 0 : RINGWAY_PREAMBLE;
	for (int i = 0; i < 100; i++)
		add_job(SMALL);
	victim = 1 + _i;
	wire.fault = lose_request;
	run_jobs();
	ck_assert_uint_eq(job->runs, 2);
}
END_TEST

START_TEST(a_payload_that_starts_a_long_false_frame_is_flushed_out)
{
	struct job *job;

	connect_wire(5);
	job = add_job(BIG);
	job->request[300] = RINGWAY_PREAMBLE;
	job->request[302] = CONV->id;
	add_job(SMALL);
	victim = 0;
	wire.fault = lose_request;
	ck_assert_uint_lt(run_jobs(), 60 * MS);
	ck_assert_uint_gt(wire.link.counters.filler_words, 50000);
	ck_assert_uint_eq(wire.link.counters.outages, 0);
}
END_TEST

START_TEST(error_words_end_the_wait_before_a_time_out)
{
	connect_wire(6);
	add_job(BIG);
	victim = 0;
	wire.fault = lose_request;
	run_jobs();
	ck_assert_uint_gt(wire.link.counters.error_words, 0);
	ck_assert_uint_eq(wire.link.counters.timeouts, 0);
}
END_TEST

static int lose_reply(struct datagram *datagram)
{
	return !datagram->is_reply || datagram->number != victim;
}

START_TEST(a_gap_in_the_numbers_ends_the_wait_before_a_time_out)
{
	connect_wire(7);
	add_job(BIG);
	victim = wire.replies + 1;
	wire.fault = lose_reply;
	run_jobs();
	ck_assert_uint_eq(wire.link.counters.gaps, 1);
	ck_assert_uint_eq(wire.link.counters.timeouts, 0);
}
END_TEST

static int shuffle_replies(struct datagram *datagram)
{
	if (!datagram->is_reply)
		return 1;
	datagram->arrival += random_below(MS / 2);
	return 1 + !random_below(4);
}

START_TEST(swapped_and_repeated_replies_cost_no_run)
{
	connect_wire(8);
	wire.fault = shuffle_replies;
	for (int i = 0; i < 200; i++)
		add_job(BIG);
	run_jobs();
	ck_assert_uint_gt(wire.link.counters.early_datagrams, 50);
	ck_assert_uint_gt(wire.link.counters.stale_datagrams, 50);
	ck_assert_uint_eq(wire.link.counters.runs, 200);
}
END_TEST

static int delay_replies(struct datagram *datagram)
{
	datagram->arrival += datagram->is_reply ? 100 * MS : 0;
	return 1;
}

START_TEST(a_reply_that_is_only_late_costs_no_run)
{
	connect_wire(9);
	wire.fault = delay_replies;
	add_job(BIG);
	run_jobs();
	run_for(2000 * MS);
	ck_assert_uint_gt(wire.link.counters.timeouts, 3);
	ck_assert_uint_eq(wire.link.counters.runs, 1);
	ck_assert(ringway_link_is_healthy(&wire.link));
}
END_TEST

/* As an emulator on a busy machine: the requests wait in turn, and each takes 5 ms. */
static int take_requests_slowly(struct datagram *datagram)
{
	static u64 busy_until;

	if (!datagram->is_reply) {
		busy_until = max(busy_until, datagram->arrival) + 5 * MS;
		datagram->arrival = busy_until;
	}
	return 1;
}

START_TEST(a_slow_board_is_not_buried_in_filler)
{
	connect_wire(16);
	wire.fault = take_requests_slowly;
	run_for(3000 * MS);
	add_job(_i ? CONV : BIG);
	run_jobs();
	run_for(10000 * MS);
	ck_assert(wire.link.up);
	ck_assert_uint_lt(wire.link.counters.filler_words, _i ? 200000 : 10000);
}
END_TEST

/* It comes back in the middle of a frame, or restarted and with numbers that look old. */
START_TEST(a_silent_board_is_probed_ever_less_and_rejoins)
{
	u64 probes;

	connect_wire(10);
	add_job(CONV);
	run_for(5 * MS);
	wire.fault = lose_all;
	run_for(5000 * MS);
	probes = wire.link.counters.probes;
	ck_assert(!wire.link.up && wire.link.counters.outages == 1);
	ck_assert_msg(probes > 10 && probes < 25, "%llu probes", probes);
	ck_assert_uint_eq(wire.link.counters.runs, 1);

	if (_i) {
		wire.board.state = BOARD_IDLE;
		wire.replies = wire.link.sequence.next - 20;
	}
	wire.fault = NULL;
	ck_assert_uint_lt(run_jobs(), 1100 * MS);
}
END_TEST

static int spoil_big_jobs(struct datagram *datagram)
{
	datagram->data[100] ^= !datagram->is_reply && datagram->length == 1024;
	return 1;
}

START_TEST(runs_that_keep_failing_are_spaced_out)
{
	connect_wire(11);
	wire.fault = spoil_big_jobs;
	memset(add_job(BIG)->request, 0, 4096);
	run_for(1000 * MS);
	ck_assert_uint_eq(wire.done, 0);
	ck_assert_uint_gt(wire.jobs[0].runs, 30);
	ck_assert_uint_lt(wire.jobs[0].runs, 70);
}
END_TEST

START_TEST(a_module_that_the_board_lacks_is_refused)
{
	struct job *job;

	connect_wire(12);
	job = add_job(&ringway_known_modules.list[3]);
	run_for(200 * MS);
	ck_assert_uint_gt(job->refusals, 3);
	ck_assert_uint_ge(job->refusals, job->runs - 1);
}
END_TEST

/* The second datagram starts with a header for no module, and the first is lost. */
START_TEST(a_payload_that_draws_a_refusal_is_held_against_one_run_at_most)
{
	u32 refusals = 0;

	connect_wire(15);
	for (int i = 0; i < 20; i++)
		add_job(SMALL);
	add_job(BIG)->request[256 - 20 * 8 - 3] = RINGWAY_PREAMBLE;
	victim = 0;
	wire.fault = lose_request;
	run_jobs();
	for (u32 i = 0; i < wire.job_count; i++)
		refusals += wire.jobs[i].refusals;
	ck_assert_uint_eq(refusals, 1);
}
END_TEST

START_TEST(a_convolution_shows_nothing_of_the_image_before)
{
	float *secret, *blank;

	connect_wire(13);
	secret = (float *)add_job(CONV)->request;
	blank = (float *)add_job(CONV)->request;
	for (u32 i = 0; i < CONV->request_words; i++) {
		secret[i] = 1;
		blank[i] = i < 25;
	}
	run_jobs();
	ck_assert_float_eq(((float *)wire.jobs[0].reply)[4 * 228 + 4], 25);
	for (u32 i = 0; i < CONV->reply_words; i++)
		if (wire.jobs[1].reply[i])
			ck_abort_msg("word %u is not zero", i);
}
END_TEST

static void randomize_poorly(void *memory, size_t size)
{
	for (size_t i = 0; i < size / 4; i++)
		((u32 *)memory)[i] = random_below(2000);
}

static int lose_some(struct datagram *datagram)
{
	return random_below(20) > 0;
}

START_TEST(ids_in_flight_never_collide)
{
	connect_wire(14);
	wire.link.randomize = randomize_poorly;
	wire.link.packer.random_left = 0;
	wire.fault = lose_some;
	for (int i = 0; i < 10000; i++)
		add_job(SMALL);
	run_jobs();
}
END_TEST

static int every_fault(struct datagram *datagram)
{
	u64 dice = random_below(100);

	if (dice < 2 || wire.now / (1000 * MS) == 2)
		return 0;
	if (dice < 3)
		datagram->data[random_below(datagram->length)] ^= 1 << random_below(8);
	else if (dice < 5)
		return 2;
	else if (dice < 10 && datagram->is_reply)
		datagram->arrival += random_below(dice == 9 ? 50 * MS : MS);
	return 1;
}

START_TEST(random_faults_give_no_wrong_missing_or_repeated_reply)
{
	static const u32 tricky[] = { 0, RINGWAY_PREAMBLE, RINGWAY_FPGA_DUMMY, RINGWAY_WORD_IDLE,
				      RINGWAY_FPGA_DUMMY_BIG };

	connect_wire(100 + _i);
	wire.fault = every_fault;
	for (int i = 0; i < 15000; i++) {
		struct job *job = add_job(random_below(6) ? SMALL : BIG);
		u64 kind = random_below(4);

		for (u32 word = 0; kind < 2 && word < job->work.module->request_words; word++)
			job->request[word] = kind ? tricky[random_below(ARRAY_SIZE(tricky))] : 0;
	}
	run_jobs();
	ck_assert_uint_gt(wire.link.counters.failed_runs, 500);
	ck_assert_uint_eq(wire.link.counters.runs, 15000 + wire.link.counters.failed_runs);
	ck_assert_uint_eq(wire.link.cost, 0);
}
END_TEST

void add_tests(TCase *tests)
{
	add_loop_test(tests, a_clean_link_runs_at_the_wire_rate_and_each_job_once, 2);
	add_test(tests, no_burst_follows_a_stall);
	add_loop_test(tests, zeros_made_up_with_filler_are_void, 5);
	add_loop_test(tests, a_crafted_sum_does_not_capture_the_next_jobs, 3);
	add_test(tests, a_payload_that_starts_a_long_false_frame_is_flushed_out);
	add_test(tests, error_words_end_the_wait_before_a_time_out);
	add_test(tests, a_gap_in_the_numbers_ends_the_wait_before_a_time_out);
	add_test(tests, swapped_and_repeated_replies_cost_no_run);
	add_test(tests, a_reply_that_is_only_late_costs_no_run);
	add_loop_test(tests, a_slow_board_is_not_buried_in_filler, 2);
	add_loop_test(tests, a_silent_board_is_probed_ever_less_and_rejoins, 2);
	add_test(tests, runs_that_keep_failing_are_spaced_out);
	add_test(tests, a_module_that_the_board_lacks_is_refused);
	add_test(tests, a_payload_that_draws_a_refusal_is_held_against_one_run_at_most);
	add_test(tests, a_convolution_shows_nothing_of_the_image_before);
	add_test(tests, ids_in_flight_never_collide);
	add_loop_test(tests, random_faults_give_no_wrong_missing_or_repeated_reply, 6);
}
