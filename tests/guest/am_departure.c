// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Ranks that exit, are killed or are stopped, at awkward moments. */
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"
#include "ranks.h"

#define LONG_BYTES (1 << 20)
#define SHORTS	   100

static struct ringway_endpoint *endpoint;
static char data[LONG_BYTES];
static unsigned int count, size;
static pid_t pids[16];

/* Runs @others in a child for each rank but 0, which the caller becomes. */
static void start(unsigned int ranks, void (*others)(unsigned int rank))
{
	char name[32];

	snprintf(name, sizeof(name), "departure-%d", getpid());
	size = ranks;
	for (unsigned int rank = 1; rank < size; rank++) {
		pids[rank] = fork();
		if (!pids[rank]) {
			endpoint = join_named(name, rank, size);
			others(rank);
			_exit(0);
		}
	}
	endpoint = join_named(name, 0, size);
	must(ringway_am_set_handler(endpoint, 0, count_message, &count));
}

static void wait_until_stopped(pid_t child)
{
	ck_assert_int_eq(waitpid(child, NULL, WUNTRACED), child);
}

static void expect_departure(unsigned int rank)
{
	char words[32];
	int result;

	do
		result = ringway_am_wait(endpoint, RINGWAY_FOREVER);
	while (result > 0);
	snprintf(words, sizeof(words), "rank %u has", rank);
	must_fail(result, -EPIPE, words);
	ck_assert_int_eq(ringway_am_departed(endpoint), rank);
}

static void echo_once(void)
{
	must(ringway_am_receive(endpoint, 0, 1, data, 8, NULL, RINGWAY_FOREVER));
	must(ringway_am_send(endpoint, 0, 1, data, 8));
	pause();
}

static void expect_echo(unsigned int rank)
{
	must(ringway_am_send(endpoint, rank, 1, "echoing", 8));
	must(ringway_am_receive(endpoint, rank, 1, data, 8, NULL, RINGWAY_FOREVER));
	ck_assert_str_eq(data, "echoing");
}

static bool by_reservation;

static void stop_mid_message(unsigned int rank)
{
	void *space;

	if (rank == 2)
		echo_once();
	for (int i = 0; i < SHORTS; i++)
		must(ringway_am_send(endpoint, 0, 0, data, i));
	if (by_reservation) {
		must(ringway_am_reserve(endpoint, 0, 200, &space));
		memset(space, 0xff, 200);
	} else {
		must(ringway_am_try_send(endpoint, 0, 0, data, LONG_BYTES));
	}
	raise(SIGSTOP);
	must(by_reservation ? ringway_am_commit(endpoint, 0, 0, 200) :
			      ringway_am_flush(endpoint, RINGWAY_FOREVER));
}

START_TEST(a_rank_killed_mid_message_delivers_only_whole_ones)
{
	by_reservation = _i;
	start(3, stop_mid_message);
	wait_until_stopped(pids[1]);
	kill(pids[1], SIGKILL);
	wait_for(pids[1]);

	must_fail(ringway_am_send(endpoint, 1, 0, data, 8), -EPIPE, "rank 1 has");
	expect_departure(1);
	ck_assert_uint_eq(count, SHORTS);
	ck_assert_int_eq(ringway_am_poll(endpoint), 0);
	must_fail(ringway_am_receive(endpoint, 1, 1, data, 8, NULL, RINGWAY_FOREVER), -EPIPE,
		  "rank 1 has");
	expect_echo(2);
}
END_TEST

START_TEST(a_rank_stopped_mid_message_holds_up_no_other_and_resumes)
{
	by_reservation = _i;
	start(3, stop_mid_message);
	wait_until_stopped(pids[1]);
	expect_echo(2);
	while (count < SHORTS)
		must(ringway_am_wait(endpoint, RINGWAY_FOREVER));
	must_fail(ringway_am_wait(endpoint, 200), -ETIMEDOUT, "");

	kill(pids[1], SIGCONT);
	expect_departure(1);
	ck_assert_uint_eq(count, SHORTS + 1);
}
END_TEST

static void die_once_rank_0_sleeps(unsigned int rank)
{
	must(ringway_am_barrier(endpoint));
	wait_until_asleep(getppid());
	raise(SIGKILL);
}

START_TEST(a_sender_that_waits_for_a_dead_rank_is_released)
{
	start(2, die_once_rank_0_sleeps);
	must(ringway_am_barrier(endpoint));
	must_fail(ringway_am_send(endpoint, 1, 0, data, LONG_BYTES), -EPIPE, "rank 1 has");
	must(ringway_am_flush(endpoint, 0));
	expect_departure(1);
	/* Nobody is left to wait for. */
	expect_departure(1);
}
END_TEST

static void exit_at_once(unsigned int rank)
{
}

START_TEST(a_rank_that_only_polls_is_told_once_of_each_departure)
{
	unsigned int told = 0;

	start(4, exit_at_once);
	for (int departures = 0; departures < 3;) {
		if (ringway_am_poll(endpoint) == -EPIPE) {
			told |= 1 << ringway_am_departed(endpoint);
			departures++;
		}
	}
	ck_assert_uint_eq(told, 0xe);
	ck_assert_int_eq(ringway_am_poll(endpoint), 0);
}
END_TEST

static bool by_exec;

static void leave_a_child_behind(unsigned int rank)
{
	pid_t brief = fork();

	if (!brief) {
		ringway_am_leave(endpoint);
		_exit(0);
	}
	ck_assert_int_eq(wait_for(brief), 0);
	if (!fork())
		pause();
	must(ringway_am_receive(endpoint, 0, 1, data, 8, NULL, RINGWAY_FOREVER));
	must(ringway_am_send(endpoint, 0, 1, data, 8));
	if (by_exec)
		execlp("sleep", "sleep", "1000", NULL);
}

START_TEST(a_rank_lives_and_dies_with_its_process_whoever_holds_its_file)
{
	by_exec = _i;
	start(2, leave_a_child_behind);
	expect_echo(1);
	expect_departure(1);
}
END_TEST

static void queue_and_leave(unsigned int rank)
{
	must(ringway_am_try_send(endpoint, 0, 1, fill_pattern(data, LONG_BYTES, 7), LONG_BYTES));
	ringway_am_leave(endpoint);
	pause();
}

START_TEST(leaving_sends_what_is_queued)
{
	start(2, queue_and_leave);
	expect_departure(1);
	must(ringway_am_receive(endpoint, 1, 1, data, LONG_BYTES, NULL, 0));
	ck_assert(is_pattern(data, LONG_BYTES, 7));
}
END_TEST

static int which_collective;

static int run_collective(void)
{
	if (which_collective == 0)
		return ringway_am_barrier(endpoint);
	if (which_collective == 1)
		return ringway_am_broadcast(endpoint, 2, data, LONG_BYTES);
	if (which_collective == 2)
		return ringway_am_reduce(endpoint, 3, data, data, 1, RINGWAY_AM_INT64,
					 RINGWAY_AM_MAX);
	return ringway_am_allreduce(endpoint, data, data, 1, RINGWAY_AM_INT64, RINGWAY_AM_SUM);
}

/* Ranks exit as soon as they fail, and the others must still name the first. */
static void lose_the_last_rank(unsigned int rank)
{
	int result;

	for (int round = 0; !(result = run_collective()); round++)
		if (round == 1 && rank == size - 1)
			raise(SIGKILL);
	must_fail(result, -EPIPE, "rank 11 has");
}

START_TEST(a_collective_names_the_dead_rank_to_every_other)
{
	which_collective = _i;
	start(12, lose_the_last_rank);
	lose_the_last_rank(0);
	for (unsigned int rank = 1; rank < size - 1; rank++)
		ck_assert_int_eq(wait_for(pids[rank]), 0);
}
END_TEST

static void reduce_and_exit(unsigned int rank)
{
	must(ringway_am_reduce(endpoint, 0, &(int64_t){ rank }, NULL, 1, RINGWAY_AM_INT64,
			       RINGWAY_AM_SUM));
}

START_TEST(ranks_that_have_done_their_part_may_go)
{
	int64_t sum = 0;

	start(5, reduce_and_exit);
	for (unsigned int rank = 1; rank < size; rank++)
		ck_assert_int_eq(wait_for(pids[rank]), 0);
	must(ringway_am_reduce(endpoint, 0, &sum, &sum, 1, RINGWAY_AM_INT64, RINGWAY_AM_SUM));
	ck_assert_int_eq(sum, 10);
	must_fail(ringway_am_barrier(endpoint), -EPIPE, "has left");
}
END_TEST

/* Rank 2's part in a barrier does not wait behind what it has queued for rank 1. */
static void queue_for_a_bystander(unsigned int rank)
{
	if (rank == 2)
		must(ringway_am_try_send(endpoint, 1, 0, data, sizeof(data)));
	else
		usleep(200000);
	must(ringway_am_barrier(endpoint));
	if (rank == 1)
		must(ringway_am_receive(endpoint, 2, 0, data, sizeof(data), NULL, RINGWAY_FOREVER));
}

START_TEST(a_barrier_sends_what_is_queued)
{
	start(3, queue_for_a_bystander);
	must(ringway_am_barrier(endpoint));
	ck_assert_int_eq(wait_for(pids[1]), 0);
}
END_TEST

static void ignore_signal(int number)
{
}

START_TEST(signals_do_not_fail_a_join)
{
	struct itimerval often = { { 0, 10000 }, { 0, 10000 } };

	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = ignore_signal }, NULL);
	setitimer(ITIMER_REAL, &often, NULL);
	for (int i = 0; i < 30; i++)
		ringway_am_leave(join_named("signalled", 0, 1));
	setitimer(ITIMER_REAL, &(struct itimerval){}, NULL);
	ck_assert_uint_eq(ringway_am_size(join_named("signalled", 0, 1)), 1);
}
END_TEST

void add_tests(TCase *tests)
{
	add_loop_test(tests, a_rank_killed_mid_message_delivers_only_whole_ones, 2);
	add_loop_test(tests, a_rank_stopped_mid_message_holds_up_no_other_and_resumes, 2);
	add_test(tests, a_sender_that_waits_for_a_dead_rank_is_released);
	add_test(tests, a_rank_that_only_polls_is_told_once_of_each_departure);
	add_loop_test(tests, a_rank_lives_and_dies_with_its_process_whoever_holds_its_file, 2);
	add_test(tests, leaving_sends_what_is_queued);
	add_test(tests, a_barrier_sends_what_is_queued);
	add_test(tests, signals_do_not_fail_a_join);
	add_loop_test(tests, a_collective_names_the_dead_rank_to_every_other, 4);
	add_test(tests, ranks_that_have_done_their_part_may_go);
}
