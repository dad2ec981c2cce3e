// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The module against scripted boards: placement, sharing, retries and the protocol's traps. */
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "boards.h"

#define PREAMBLE 0xE1E4C312

static const struct ringway_board_settings plain;

/* What the scripts have seen: the ids and first words of jobs. */
static _Atomic unsigned int seen;
static uint32_t ids[4096], first_words[4096];

static void record(struct fake_board *board, uint32_t *words, size_t count)
{
	for (size_t i = 0; i + 3 < count && seen < ARRAY_SIZE(ids); i++) {
		if (words[i] == htonl(PREAMBLE) && words[i + 2]) {
			ids[seen] = ntohl(words[i + 1]);
			first_words[seen] = ntohl(words[i + 3]);
			seen++;
		}
	}
	board_take(board, words, count);
}

/* Spoils each job. A probe may come before one in its datagram, so the model finds the payload. */
static void corrupt(struct fake_board *board, uint32_t *words, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (board->model.state == BOARD_PAYLOAD && !board->model.taken) {
			words[i] ^= 1;
			seen++;
		}
		board_take(board, &words[i], 1);
	}
}

START_TEST(a_job_that_forbids_retries_is_sent_once_and_others_not_for_ever)
{
	struct fake_board *board = start_board(plain);
	struct client *client = open_client("dummy", 1);
	struct ringway_job_completion done;

	board->script = corrupt;
	client->job.flags = _i ? 0 : RINGWAY_JOB_NO_RETRY;
	done = run_job(client);
	ck_assert_int_eq(done.error, -EIO);
	ck_assert_uint_eq(done.runs, _i ? 32 : 1);
	wait_until(seen >= done.runs);
	ck_assert(seen == done.runs && is_untouched(client, 0));

	board->script = board_take;
	ck_assert_int_eq(run_job(client).error, 0);
}
END_TEST

START_TEST(a_module_that_the_board_does_not_know_is_named_as_the_cause)
{
	struct ringway_board_settings settings = { .modules = { { 0xabc, 2, 1, 0, "own" } } };
	struct fake_board *board = start_board(settings);
	struct client *client = open_client("0xABC", 1);

	ck_assert_int_eq(run_job(client).error, -ENOEXEC);
	ck_assert(board_record(board->id).up);
}
END_TEST

/* The bad board is by far the faster, so it gets the job first. */
START_TEST(a_dead_or_broken_board_does_not_take_a_lone_jobs_retries)
{
	struct fake_board *bad = start_board((struct ringway_board_settings){ .rate = 1000000000 });
	struct fake_board *good = start_board((struct ringway_board_settings){ .rate = 1000000 });
	struct client *client = open_client("dummyBig", 1);
	struct ringway_job_completion done;

	bad->script = _i ? corrupt : board_ignore;
	done = run_job(client);
	ck_assert(!done.error && is_echoed(client, 0));
	ck_assert_uint_eq(done.board, good->id);
	ck_assert_uint_le(done.runs, _i ? 24 : 2);

	bad->script = board_take;
	client->job.board = bad->id;
	ck_assert_uint_eq(run_job(client).board, bad->id);
}
END_TEST

/* One late reply makes a board seem slow, until this many others have made up for it. */
static void settle_round_trip(struct client *client, const struct fake_board *board)
{
	client->job.board = board->id;
	for (int i = 0; i < 40; i++)
		run_job(client);
	client->job.board = 0;
}

START_TEST(a_job_goes_to_the_board_that_will_finish_it_soonest)
{
	struct fake_board *slow = start_board((struct ringway_board_settings){ .rate = 1000000 });
	struct fake_board *fast = start_board(plain);
	struct client *client = open_client("dummyBig", 1);
	int on_fast = 0;

	settle_round_trip(client, fast);
	for (int i = 0; i < 40; i++) {
		if (run_job(client).board == fast->id)
			on_fast++;
		else
			settle_round_trip(client, fast);
	}
	ck_assert_int_gt(on_fast, 20);
	client->job.board = slow->id;
	ck_assert_uint_eq(run_job(client).board, slow->id);
}
END_TEST

START_TEST(ids_follow_no_pattern)
{
	struct client *client = open_client("dummy", 1024);

	start_board(plain)->script = record;
	for (int i = 0; i < 1024; i++)
		enqueue_job(client, i);
	for (int i = 0; i < 1024; i++)
		wait_for_job(client);
	for (int bit = 0; bit < 32; bit++) {
		int set = 0;

		for (int i = 1; i < 1024; i++)
			set += (ids[i] - ids[i - 1]) >> bit & 1;
		ck_assert_msg(set > 384 && set < 640, "bit %d is set in %d steps", bit, set);
	}
}
END_TEST

START_TEST(another_sender_can_neither_answer_nor_take_the_boards_place)
{
	struct fake_board *board = start_board(plain);
	struct client *client = open_client("dummy", 1);
	uint32_t frame[8] = { htonl(PREAMBLE), 0, htonl(RINGWAY_FPGA_DUMMY) };
	int stranger = socket(AF_INET, SOCK_DGRAM, 0);

	board->mute = true;
	board->script = record;
	enqueue_job(client, 0);
	ringway_jobs_submit(client->jobs);
	wait_until(seen);
	frame[1] = htonl(ids[0]);
	frame[7] = htonl(-ids[0] - RINGWAY_FPGA_DUMMY);
	ck_assert(sendto(stranger, frame, sizeof(frame), 0, &board->host, sizeof(board->host)) > 0);
	wait_until(board_record(board->id).counters.foreign_datagrams == 1);
	ck_assert(is_untouched(client, 0));

	board->mute = false;
	ck_assert(!wait_for_job(client).error && is_echoed(client, 0));
	ck_assert_int_eq(recv(stranger, frame, sizeof(frame), MSG_DONTWAIT), -1);
}
END_TEST

/* Swaps the second and third datagram of each of the first three runs. */
static void swap(struct fake_board *board, uint32_t *words, size_t count)
{
	static uint32_t held[256], swapped_id;
	static size_t held_count;

	if (!held_count && seen < 3 && board->model.state == BOARD_PAYLOAD &&
	    board->model.job_id != swapped_id) {
		swapped_id = board->model.job_id;
		seen++;
		held_count = count;
		memcpy(held, words, count * sizeof(*words));
		return;
	}
	board_take(board, words, count);
	board_take(board, held, held_count);
	held_count = 0;
}

START_TEST(swapped_requests_pass_one_run_and_not_two)
{
	struct fake_board *board = start_board((struct ringway_board_settings){ .runs = 1 + _i });
	struct client *client = open_client("dummyBig", 1), *small = open_client("dummy", 1);
	struct ringway_job_completion done;

	board->script = swap;
	done = run_job(client);
	ck_assert_int_eq(done.error, 0);
	ck_assert_int_eq(is_echoed(client, 0), _i);
	if (!_i)
		return;
	ck_assert_uint_ge(done.runs, 5);
	ck_assert_uint_ge(board_record(board->id).counters.disagreements, 2);

	client->job.flags = RINGWAY_JOB_NO_RETRY;
	done = run_job(client);
	ck_assert(done.error == -EOPNOTSUPP && !done.runs);
	small->job.flags = RINGWAY_JOB_NO_RETRY;
	ck_assert_int_eq(run_job(small).error, 0);
}
END_TEST

static _Atomic unsigned int sending_cpus;

/* On loopback, a datagram arrives on the CPU that sent it. */
static void note_cpu(struct fake_board *board, uint32_t *words, size_t count)
{
	socklen_t size = sizeof(int);
	int cpu;

	if (!getsockopt(board->socket, SOL_SOCKET, SO_INCOMING_CPU, &cpu, &size) && cpu >= 0)
		sending_cpus |= 1U << cpu;
	board_take(board, words, count);
}

static void move_to_cpu(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	ck_assert(!sched_setaffinity(0, sizeof(set), &set));
}

static void set_cpu_1_online(bool online)
{
	FILE *file = fopen("/sys/devices/system/cpu/cpu1/online", "w");

	ck_assert(file && fprintf(file, "%d", online) == 1 && !fclose(file));
}

START_TEST(requests_leave_from_one_cpu_while_that_is_online)
{
	struct client *client = open_client("dummyBig", 1);
	struct fake_board *boards[2];

	for (int i = 0; i < 2; i++) {
		move_to_cpu(1 - i);
		boards[i] = start_board(plain);
		boards[i]->script = note_cpu;
	}
	for (int i = 0; i < 20; i++) {
		move_to_cpu(i % 2);
		client->job.board = boards[i / 10]->id;
		ck_assert_int_eq(run_job(client).error, 0);
	}
	ck_assert_uint_eq(sending_cpus, 1U << 1);

	move_to_cpu(0);
	set_cpu_1_online(false);
	memset(client->replies, 0, 4096);
	ck_assert(!run_job(client).error && is_echoed(client, 0));
	set_cpu_1_online(true);
}
END_TEST

/* Every word of its requests is @uid, and so must every word of its replies be. */
static pid_t start_user(uid_t uid, const char *module, int rings, int depth)
{
	struct client *clients[4];
	pid_t child = fork();

	if (child)
		return child;
	become_user(uid);
	for (int ring = 0; ring < rings; ring++) {
		struct client *client = open_client(module, depth);

		for (uint32_t *word = client->requests; word < client->replies; word++)
			*word = uid;
		client->job.timeout_ms = 500000;
		for (int i = 0; i < depth; i++)
			enqueue_job(client, i);
		ringway_jobs_submit(client->jobs);
		clients[ring] = client;
	}
	for (int i = 0; i < rings * depth; i++) {
		struct ringway_job_completion done = wait_for_job(clients[i % rings]);

		if (done.error || !is_echoed(clients[i % rings], done.tag))
			_exit(1);
	}
	_exit(0);
}

static _Atomic unsigned int words_of[3], total_words;

/* Counts the first 100,000 words that are a user's, and loses a datagram in fifty. */
static void tally(struct fake_board *board, uint32_t *words, size_t count)
{
	static uint64_t seed;

	for (size_t i = 0; i < count && total_words < 100000; i++) {
		uint32_t user = ntohl(words[i]) - 1000;

		if (user < ARRAY_SIZE(words_of)) {
			words_of[user]++;
			total_words++;
		}
	}
	if (next_random(&seed) % 50)
		board_take(board, words, count);
}

START_TEST(users_share_a_board_evenly_and_see_only_their_own_data)
{
	struct fake_board *board = start_board(plain);
	pid_t users[3];

	board->script = board_ignore;
	wait_until(!board_record(board->id).up);
	users[0] = start_user(1000, "dummyBig", 4, 25);
	users[1] = start_user(1001, "dummyBig", 1, 50);
	users[2] = start_user(1002, "dummy", 1, 6000);
	wait_until(board_record(board->id).waiting == 6150);
	board->script = tally;
	for (int i = 0; i < 3; i++)
		ck_assert_int_eq(wait_for(users[i]), 0);

	/* Equal time on the wire, where half of dummy's words are framing: 2 to 2 to 1. */
	ck_assert_double_eq_tol(words_of[0], 40000, 2000);
	ck_assert_double_eq_tol(words_of[1], 40000, 2000);
	ck_assert_double_eq_tol(words_of[2], 20000, 2000);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, remove_boards, remove_boards);
	add_loop_test(tests, a_job_that_forbids_retries_is_sent_once_and_others_not_for_ever, 2);
	add_test(tests, a_module_that_the_board_does_not_know_is_named_as_the_cause);
	add_loop_test(tests, a_dead_or_broken_board_does_not_take_a_lone_jobs_retries, 2);
	add_test(tests, a_job_goes_to_the_board_that_will_finish_it_soonest);
	add_test(tests, ids_follow_no_pattern);
	add_test(tests, another_sender_can_neither_answer_nor_take_the_boards_place);
	add_loop_test(tests, swapped_requests_pass_one_run_and_not_two, 2);
	add_test(tests, requests_leave_from_one_cpu_while_that_is_online);
	add_test(tests, users_share_a_board_evenly_and_see_only_their_own_data);
}
