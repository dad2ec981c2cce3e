// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The shared queue's header against a software controller, under ThreadSanitizer. */
#include <pthread.h>

#include "harness.h"
#include "soft_drive.h"

#ifndef __SANITIZE_THREAD__
#error "tests/shared.mk builds this with -fsanitize=thread"
#endif

#define THREADS 256
#define ROUNDS	40

static uint64_t data[THREADS * SOFT_WORDS] __attribute__((__aligned__(4096)));
static struct ringway_shared_slot slots[RINGWAY_SHARED_MAX_DEPTH + 1];
static __u64 addresses[sizeof(data) / 4096];
static struct soft_tally tallies[THREADS];
static struct ringway_shared_buffer buffer;
static struct ringway_shared_queue queue;
static struct soft_drive drive;
static pthread_t controller;

const char *__tsan_default_options(void)
{
	return "halt_on_error=1 atexit_sleep_ms=0";
}

static void switch_on(uint32_t depth)
{
	soft_describe(&drive, depth, &queue, slots);
	buffer = soft_buffer(data, sizeof(data), addresses);
	queue.slots = slots;
	queue.buffers = &buffer;
	queue.tally = &queue.own_tally;
	ck_assert(!pthread_create(&controller, NULL, soft_run, &drive));
}

static void switch_off(void)
{
	__atomic_store_n(&drive.off, true, __ATOMIC_RELAXED);
	pthread_join(controller, NULL);
	ck_assert_int_eq(queue.entered, queue.left);
}

static void *work(void *thread)
{
	tallies[(uintptr_t)thread] = soft_work(&queue, data, (uintptr_t)thread, ROUNDS);
	return NULL;
}

static struct soft_tally run_threads(unsigned int count)
{
	struct soft_tally sum = {};
	pthread_t threads[THREADS];

	for (uintptr_t i = 0; i < count; i++)
		ck_assert(!pthread_create(&threads[i], NULL, work, (void *)i));
	for (unsigned int i = 0; i < count; i++) {
		pthread_join(threads[i], NULL);
		sum.good += tallies[i].good;
		sum.flawed += tallies[i].flawed;
		sum.reset += tallies[i].reset;
		sum.wrong += tallies[i].wrong;
	}
	switch_off();
	return sum;
}

START_TEST(each_thread_gets_its_own_data_and_errors)
{
	static const uint32_t depths[] = { 1, 32, 200 }, counts[] = { 8, THREADS, THREADS };
	uint32_t reads = counts[_i % 3] * ROUNDS;
	struct soft_tally sum;

	drive.posts_data = _i >= 3;
	switch_on(depths[_i % 3]);
	sum = run_threads(counts[_i % 3]);
	ck_assert_int_eq(sum.flawed, reads / SOFT_FLAW_EVERY);
	ck_assert_int_eq(sum.good, reads - sum.flawed);
	ck_assert_int_eq(queue.own_tally.errors, sum.flawed);
}
END_TEST

START_TEST(without_the_fence_a_completion_overtakes_its_data)
{
	drive.posts_data = true;
	switch_on(4);
	queue.fenced = false;
	ck_assert_int_eq(ringway_shared_read(&queue, 0, 0, 7, 1), 0);
	ck_assert(!soft_holds(data, 7));
	switch_off();
}
END_TEST

START_TEST(resets_end_only_what_is_in_flight)
{
	struct soft_tally sum;

	drive.posts_data = _i;
	drive.reset_every = 250;
	switch_on(32);
	sum = run_threads(THREADS);
	ck_assert_int_eq(sum.wrong, 0);
	ck_assert_int_ge(drive.resets, 30);
	ck_assert(sum.reset >= drive.resets / 2 && sum.reset <= drive.resets * 32);
}
END_TEST

START_TEST(a_lost_command_times_out_though_others_complete)
{
	struct ringway_shared_request lost = { RINGWAY_OP_READ, 0, 0, 0, SOFT_LOST_BLOCK, 1 };
	int handle, error;

	switch_on(4);
	handle = must(ringway_shared_start(&queue, &lost));
	while (ringway_shared_state_of(&slots[handle]) < RINGWAY_SHARED_DONE) {
		error = ringway_shared_read(&queue, 0, SOFT_BLOCK, 1, 1);
		must(error == -ETIMEDOUT ? 0 : error);
	}
	ck_assert_int_eq(ringway_shared_finish(&queue, handle, NULL), -ETIMEDOUT);
	ck_assert_int_eq(ringway_shared_read(&queue, 0, 0, 2, 1), 0);
	ck_assert(soft_holds(data, 2));
	switch_off();
}
END_TEST

START_TEST(ready_commands_share_a_doorbell_write)
{
	struct ringway_shared_request request = { .opcode = RINGWAY_OP_READ, .count = 1 };
	int handles[100];

	switch_on(ARRAY_SIZE(handles));
	for (size_t i = 0; i < ARRAY_SIZE(handles); i++, request.offset += SOFT_BLOCK)
		handles[i] = must(ringway_shared_start(&queue, &request));
	ck_assert_int_eq(ringway_shared_start(&queue, &request), -EAGAIN);
	for (size_t i = 0; i < ARRAY_SIZE(handles); i++)
		ck_assert_int_eq(ringway_shared_finish(&queue, handles[i], NULL), 0);
	ck_assert_int_eq(queue.own_tally.doorbells, 1);
	switch_off();
}
END_TEST

void add_tests(TCase *tests)
{
	add_loop_test(tests, each_thread_gets_its_own_data_and_errors, 6);
	add_test(tests, without_the_fence_a_completion_overtakes_its_data);
	add_loop_test(tests, resets_end_only_what_is_in_flight, 2);
	add_test(tests, a_lost_command_times_out_though_others_complete);
	add_test(tests, ready_commands_share_a_doorbell_write);
}
