// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Job rings through the library: buffers, errors, waiting, cancelling, deadlines and counts. */
#include <poll.h>
#include <stdlib.h>
#include <sys/epoll.h>

#include "boards.h"
#include "exporters.h"

static const struct ringway_board_settings plain;

static struct ringway_jobs_pending pending(struct client *client)
{
	struct ringway_jobs_pending counts;

	ringway_jobs_get_pending(client->jobs, &counts);
	return counts;
}

START_TEST(a_request_is_read_at_the_submit_and_a_reply_may_replace_it)
{
	struct fake_board *board = start_board(plain);
	struct client *client = open_client("DUMMYbig", 4);
	char *data = (char *)client->requests, saved[3 * 4096];

	memcpy(saved, data, sizeof(saved));
	client->job.request_offset = 4093;
	client->job.reply_offset = 4093;
	board->script = board_ignore;
	must(ringway_jobs_enqueue(client->jobs, &client->job));
	ringway_jobs_submit(client->jobs);
	memset(data + 4093, 0, 4096);
	wait_until(board_record(board->id).counters.timeouts);
	board->script = board_take;

	ck_assert_int_eq(wait_for_job(client).error, 0);
	ck_assert_mem_eq(data, saved, sizeof(saved));
}
END_TEST

static void expect_failure(struct client *client, int error, const char *words)
{
	struct ringway_job_completion completion = run_job(client);

	ck_assert_int_eq(completion.error, error);
	ck_assert_ptr_nonnull(strstr(ringway_job_completion_text(&completion), words));
	ck_assert(is_untouched(client, 0));
}

START_TEST(a_bad_job_is_refused_by_name_and_leaves_its_reply_alone)
{
	struct client *client = open_client("dummy", 1), *other = open_client("dummy", 1);
	struct ringway_job job = client->job;
	struct fake_board *board;

	expect_failure(client, -ENODEV, "no board");
	board = start_board(plain);
	client->job.board = board->id + 1;
	expect_failure(client, -ENODEV, "no board");
	client->job.board = 0;
	client->job.flags = 2;
	expect_failure(client, -EINVAL, "flags");
	client->job.flags = 0;
	client->module.reply_words = 3;
	expect_failure(client, -EINVAL, "lengths");
	client->module.id = 7;
	expect_failure(client, -ENOEXEC, "module");

	job.reply_offset = 21;
	must_fail(ringway_jobs_enqueue(client->jobs, &job), -ERANGE, "reply of 3 words");
	job.request_offset = SIZE_MAX - 3;
	must_fail(ringway_jobs_enqueue(client->jobs, &job), -ERANGE, "request of 4 words");
	must_fail(ringway_jobs_enqueue(client->jobs, &other->job), -EXDEV, "another context");
	must_fail(ringway_fpga_find_module("dumm", &client->module), -ENOEXEC, "'dumm'");
	ck_assert_uint_eq(board_record(board->id).counters.runs, 0);
}
END_TEST

START_TEST(a_dma_buf_is_refused_for_the_request_and_for_the_reply)
{
	struct fake_board *board = start_board(plain);
	struct client *client = open_client("dummy", 1);
	struct ringway_buffer *imported = import_memory(client->context, 4096, 0);
	struct ringway_buffer **part = _i ? &client->job.reply : &client->job.request;
	struct ringway_buffer *own = *part;
	static const char zeros[4096];

	memset(ringway_buffer_data(imported), 0, sizeof(zeros));
	*part = imported;
	expect_failure(client, -EMEDIUMTYPE, "dma-buf");
	expect_failure(client, -EMEDIUMTYPE, "dma-buf");
	ck_assert_mem_eq(ringway_buffer_data(imported), zeros, sizeof(zeros));
	ck_assert_uint_eq(board_record(board->id).counters.runs, 0);
	drop_memory(imported, 0);

	*part = own;
	ck_assert(!run_job(client).error && is_echoed(client, 0));
}
END_TEST

START_TEST(a_name_is_preferred_to_an_id_that_is_spelt_the_same)
{
	struct ringway_fpga_module module;

	start_board((struct ringway_board_settings){ .modules = { { 0xadd, 1, 1, 0, "sub" } } });
	start_board((struct ringway_board_settings){ .modules = { { 7, 1, 1, 0, "add" } } });
	must(ringway_fpga_find_module("add", &module));
	ck_assert_uint_eq(module.id, 7);
	must(ringway_fpga_find_module("0xadd", &module));
	ck_assert_uint_eq(module.id, 0xadd);
}
END_TEST

/* Each round reuses the jobs of the one before, under other tags. */
START_TEST(a_cancel_takes_exactly_the_unfinished_jobs_with_its_tag)
{
	struct fake_board *board = start_board(plain);
	struct client *client = open_client("dummy", 64);

	board->script = board_ignore;
	client->job.timeout_ms = 500000;
	for (uint64_t first = 0; first < 8; first += 2) {
		for (int i = 0; i < 64; i++) {
			client->job.tag = first + i % 4;
			must(ringway_jobs_enqueue(client->jobs, &client->job));
		}
		ck_assert_int_eq(ringway_jobs_cancel(client->jobs, first - 1), 0);
		ck_assert_int_eq(ringway_jobs_cancel(client->jobs, first + 2), 16);
		for (int i = 0; i < 16; i++)
			ck_assert_uint_eq(wait_for_job(client).tag, first + 2);
		ck_assert_int_eq(ringway_jobs_cancel_all(client->jobs), 48);
		ck_assert_int_eq(ringway_jobs_cancel(client->jobs, first), 0);
		for (int i = 0; i < 48; i++)
			ck_assert_int_eq(wait_for_job(client).error, -ECANCELED);
	}
}
END_TEST

static void on_alarm(int number)
{
}

START_TEST(waiting_ends_with_a_job_a_time_out_or_a_signal)
{
	struct fake_board *board = start_board(plain);
	struct client *client = open_client("dummy", 4);
	struct epoll_event event = { EPOLLIN | EPOLLET };
	struct ringway_job_completion done[4];
	int epoll = epoll_create1(0);

	ck_assert_int_eq(ringway_jobs_wait(client->jobs, done, 4, -1), 0);
	ck_assert(!epoll_ctl(epoll, EPOLL_CTL_ADD, ringway_jobs_fd(client->jobs), &event));
	board->mute = true;
	for (int i = 0; i < 4; i++)
		enqueue_job(client, i);
	ck_assert_int_eq(ringway_jobs_enqueue(client->jobs, &client->job), -EAGAIN);
	ck_assert_int_eq(ringway_jobs_wait(client->jobs, done, 4, 10), 0);
	signal(SIGALRM, on_alarm);
	ualarm(20000, 20000);
	must_fail(ringway_jobs_wait(client->jobs, done, 4, -1), -EINTR, "wait");
	ualarm(0, 0);
	ck_assert_int_eq(epoll_wait(epoll, &event, 1, 0), 0);

	board->mute = false;
	ck_assert_int_eq(epoll_wait(epoll, &event, 1, 60000), 1);
	ck_assert_int_eq(ringway_jobs_wait_many(client->jobs, done, 100, 4, -1), 4);
	ck_assert_int_eq(poll(&(struct pollfd){ ringway_jobs_fd(client->jobs), POLLIN }, 1, 0), 0);
}
END_TEST

/* Ended by a cancel, by its deadline, or by closing the ring. */
START_TEST(a_late_reply_neither_writes_nor_completes)
{
	struct fake_board *board = start_board(plain);
	struct client *client = open_client("dummy", 2), *other = open_client("dummy", 1);
	double start = seconds_now();

	board->mute = true;
	client->job.timeout_ms = _i == 1 ? 100 : 0;
	enqueue_job(client, 0);
	client->job.timeout_ms = 0;
	enqueue_job(client, 1);
	ringway_jobs_submit(client->jobs);
	wait_until(board->model.jobs);
	must_fail(ringway_buffer_unregister(client->job.reply), -EBUSY, "in flight");

	if (_i == 0) {
		ck_assert_int_eq(ringway_jobs_cancel(client->jobs, 0), 1);
		ck_assert_int_eq(pending(client).completed, 1);
		ck_assert_int_eq(ringway_jobs_cancel(client->jobs, 0), 0);
		ck_assert_int_eq(wait_for_job(client).error, -ECANCELED);
	} else if (_i == 1) {
		ck_assert_int_eq(wait_for_job(client).error, -ETIMEDOUT);
		ck_assert_double_ge(seconds_now() - start, 0.1);
	} else {
		ringway_jobs_close(client->jobs);
	}

	board->mute = false;
	ck_assert_int_eq(run_job(other).error, 0);
	if (_i < 2) {
		ck_assert_uint_eq(wait_for_job(client).tag, 1);
		ck_assert(is_echoed(client, 1) && !pending(client).completed);
	}
	ck_assert(is_untouched(client, 0));
	must(ringway_buffer_unregister(client->job.reply));
}
END_TEST

START_TEST(a_job_that_ends_while_it_is_sent_still_goes_out_whole)
{
	struct fake_board *board = start_board((struct ringway_board_settings){ .rate = 4000000 });
	struct client *other = open_client("dummy", 1);
	pid_t child = fork();

	if (!child) {
		run_job(open_client("conv2D_5x5", 1));
		_exit(0);
	}
	wait_until(board->model.taken > 1000);
	kill(child, SIGKILL);
	wait_for(child);

	ck_assert(!run_job(other).error && is_echoed(other, 0));
	ck_assert_uint_eq(board->model.bad_checksums, 0);
}
END_TEST

START_TEST(a_board_holds_40960_pending_jobs)
{
	enum {
		COUNT = 40960
	};
	struct fake_board *board = start_board(plain);
	struct client *client = open_client("dummy", COUNT);
	static struct ringway_job_completion done[COUNT];
	struct ringway_board_record record;

	board->mute = true;
	client->job.board = board->id;
	client->job.timeout_ms = 500000;
	for (int i = 0; i < COUNT; i++)
		enqueue_job(client, i);
	ck_assert_uint_eq(pending(client).waiting, COUNT);
	ringway_jobs_submit(client->jobs);
	record = board_record(board->id);
	ck_assert_uint_eq(record.waiting + record.running, COUNT);
	ck_assert_uint_gt(pending(client).waiting, 30000);

	board->mute = false;
	ck_assert_int_eq(ringway_jobs_wait_many(client->jobs, done, COUNT, COUNT, -1), COUNT);
	for (int i = 0; i < COUNT; i++)
		if (done[i].error || !is_echoed(client, i))
			ck_abort_msg("job %d", i);
	record = board_record(board->id);
	ck_assert(!record.waiting && !record.running && record.counters.jobs == COUNT);
}
END_TEST

START_TEST(a_ring_is_full_at_256_mib_of_requests)
{
	struct client *client = open_client("conv2D_5x5", 1);
	struct ringway_jobs *jobs;
	unsigned int count = 0;

	must(ringway_jobs_create(client->context, 2048, &jobs));
	while (!ringway_jobs_enqueue(jobs, &client->job))
		count++;
	ck_assert_uint_eq(count, (256 << 20) / (4 * 52009));
	ck_assert_int_eq(ringway_jobs_enqueue(jobs, &client->job), -EAGAIN);
	ck_assert_int_eq(ringway_jobs_wait(jobs, &(struct ringway_job_completion){}, 1, -1), 1);
	must(ringway_jobs_enqueue(jobs, &client->job));
}
END_TEST

START_TEST(removing_a_board_moves_its_jobs_or_fails_those_that_name_it)
{
	struct fake_board *first = start_board(plain), *second;
	struct client *anywhere = open_client("dummy", 1), *named = open_client("dummy", 1);

	first->mute = true;
	named->job.board = first->id;
	enqueue_job(anywhere, 0);
	enqueue_job(named, 0);
	ringway_jobs_submit(anywhere->jobs);
	ringway_jobs_submit(named->jobs);
	wait_until(pending(anywhere).running || first->model.jobs);
	second = start_board(plain);
	must(ringway_fpga_remove(first->id));

	ck_assert_int_eq(wait_for_job(named).error, -ENODEV);
	ck_assert_uint_eq(wait_for_job(anywhere).board, second->id);
	ck_assert(is_echoed(anywhere, 0));
	must_fail(ringway_fpga_remove(first->id), -ENODEV, "no such board");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, remove_boards, remove_boards);
	add_test(tests, a_request_is_read_at_the_submit_and_a_reply_may_replace_it);
	add_test(tests, a_bad_job_is_refused_by_name_and_leaves_its_reply_alone);
	add_loop_test(tests, a_dma_buf_is_refused_for_the_request_and_for_the_reply, 2);
	add_test(tests, a_name_is_preferred_to_an_id_that_is_spelt_the_same);
	add_test(tests, a_cancel_takes_exactly_the_unfinished_jobs_with_its_tag);
	add_test(tests, waiting_ends_with_a_job_a_time_out_or_a_signal);
	add_loop_test(tests, a_late_reply_neither_writes_nor_completes, 3);
	add_test(tests, a_job_that_ends_while_it_is_sent_still_goes_out_whole);
	add_test(tests, a_board_holds_40960_pending_jobs);
	add_test(tests, a_ring_is_full_at_256_mib_of_requests);
	add_test(tests, removing_a_board_moves_its_jobs_or_fails_those_that_name_it);
}
