// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What happens to requests when the drive is slow, broken, reset, taken away or gone. */
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "rig.h"

/* The drive's namespaces; see nvme_faults.sh. */
enum {
	SOUND = 1,
	SLOW, /* half a second for each read */
	STUCK, /* a write waits for the controller's end or reset; see jam() */
	FLAWED,
};

#define SLOW_SECONDS 0.5
#define BAD_BLOCK    2500
#define PAGE	     4096
#define DEVICE	     "/sys/bus/pci/devices/%s"

static struct rig rig, bystander;

static void start_reads(struct rig *on, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		must(ringway_queue_read(on->queue, on->buffer, 0, i, 1, i));
	ringway_queue_submit(on->queue);
}

static void start_writes(struct rig *on, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		must(ringway_queue_write(on->queue, on->buffer, 0, i, 1, 0, i));
	ringway_queue_submit(on->queue);
}

/* Each of @count requests completes once: with @error, or if @may_succeed without one. */
static void expect_endings(struct rig *on, unsigned int count, int error, bool may_succeed)
{
	struct ringway_completion completion;
	uint64_t seen = 0;

	for (unsigned int i = 0; i < count; i++) {
		completion = next_completion(on->queue);
		if (completion.error || !may_succeed)
			ck_assert_int_eq(completion.error, error);
		seen |= 1ULL << completion.tag;
	}
	ck_assert_int_eq(seen, (1ULL << count) - 1);
	ck_assert_int_eq(ringway_queue_wait(on->queue, &completion, 1, -1), 0);
}

static void expect_working(struct rig *on)
{
	for (int i = 0; i < 20; i++) {
		char text[16] = { 'a' + i };

		must(ringway_queue_pwrite(on->queue, text, sizeof(text), 0));
		ck_assert_int_eq(read_one(on), 0);
		ck_assert_str_eq((char *)on->data, text);
	}
}

static void set_timeout(int seconds)
{
	shell("echo %d >/sys/module/ringway/parameters/nvme_timeout", seconds);
}

static void claim(void)
{
	set_timeout(30);
	must(ringway_nvme_claim(test_drive(), RINGWAY_DRIVE_WRITE));
}

/* QEMU lets a first write through, and holds later ones for a second for each byte of it. */
static void jam(void)
{
	claim();
	rig_open(&rig, STUCK, 1, 0, PAGE);
	must(ringway_queue_pwrite(rig.queue, rig.data, 1024, 0));
	rig_close(&rig);
}

static unsigned int resets(void)
{
	struct ringway_controller_record *records;

	ck_assert_int_eq(must(ringway_nvme_list_controllers(&records)), 1);
	return records[0].resets;
}

START_TEST(a_media_error_has_errno_and_status)
{
	struct ringway_queue_counters counters;
	struct ringway_completion completion;

	rig_open(&rig, FLAWED, 2, KIND, 4 << 20);
	must(ringway_queue_read(rig.queue, rig.buffer, 0, BAD_BLOCK, 1, 7));
	completion = next_completion(rig.queue);
	ck_assert(completion.tag == 7 && completion.error == -ENODATA);
	ck_assert_int_eq(completion.status & 0x7ff, 0x281);
	must(ringway_queue_get_counters(rig.queue, &counters, false));
	ck_assert_int_eq(counters.errors, 1);

	/* One bad part fails a split request, once. */
	must(ringway_queue_read(rig.queue, rig.buffer, 0, 0, 8192, 0));
	expect_endings(&rig, 1, -ENODATA, false);
	must_fail(ringway_queue_pread(rig.queue, rig.data, 4 << 20, 0), -ENODATA,
		  "unrecovered read (NVMe status 0x281), in blocks 2304 to 2559");
	expect_working(&rig);
}
END_TEST

static double cpu_share_of_a_slow_read(void)
{
	double wall = seconds_now(), cpu = cpu_seconds_now();

	ck_assert_int_eq(read_one(&rig), 0);
	return (cpu_seconds_now() - cpu) / (seconds_now() - wall);
}

START_TEST(a_blocked_reader_uses_no_cpu)
{
	struct ringway_completion completion;
	double began;
	int count, rounds = 0;

	rig_open(&rig, SLOW, 1, KIND, PAGE);
	/* A round that took as long as its read shows nothing. */
	do {
		began = seconds_now();
		start_reads(&rig, 1);
		count = ringway_queue_wait(rig.queue, &completion, 1, 10);
	} while (count == 1 && seconds_now() - began > 0.9 * SLOW_SECONDS && ++rounds < 10);
	ck_assert_int_eq(count, 0);
	expect_endings(&rig, 1, 0, false);
	/* A guest's clock also charges the reader for what the host does meanwhile. */
	for (int tries = 1; cpu_share_of_a_slow_read() > 0.2; tries++)
		ck_assert_int_lt(tries, 10);
}
END_TEST

START_TEST(a_busy_buffer_stays_registered)
{
	int err, rounds = 0;
	double began;

	/* A round that took as long as its read shows nothing. */
	do {
		rig_open(&rig, SLOW, 2, 0, PAGE);
		began = seconds_now();
		start_reads(&rig, 1);
		err = ringway_buffer_unregister(rig.buffer);
	} while (!err && seconds_now() - began > 0.9 * SLOW_SECONDS && ++rounds < 10);
	must_fail(err, -EBUSY, "in flight");
	must(ringway_queue_read(rig.queue, rig.buffer, 0, 0, 1, 1));
	expect_endings(&rig, 2, 0, false);
	must(ringway_buffer_unregister(rig.buffer));
}
END_TEST

START_TEST(nothing_lands_after_a_close)
{
	rig_open(&rig, SLOW, 4, KIND, PAGE);
	start_reads(&rig, 4);
	ringway_queue_close(rig.queue);
	memset(rig.data, 0x77, PAGE);
	sleep(1);
	ck_assert_int_eq(rig.data[0], 0x77);
}
END_TEST

START_TEST(steady_slow_progress_is_no_time_out)
{
	unsigned int before = resets();

	set_timeout(2);
	rig_open(&rig, SLOW, 2, KIND, PAGE);
	start_reads(&rig, 2);
	for (int i = 0; i < 16; i++) {
		ck_assert_int_eq(next_completion(rig.queue).error, 0);
		start_reads(&rig, 1);
	}
	ck_assert_int_eq(resets(), before);
}
END_TEST

START_TEST(a_time_out_ends_requests_and_the_queues_work_again)
{
	struct ringway_completion completion;
	unsigned int before = resets();
	struct pollfd file;

	rig_open(&bystander, SOUND, 8, KIND, PAGE);
	expect_working(&bystander);
	set_timeout(1);
	rig_open(&rig, STUCK, 8, KIND, PAGE);
	start_writes(&rig, 1);

	/* QEMU finishes its commands before it resets, and does not post their completions. */
	file = (struct pollfd){ ringway_queue_fd(rig.queue), POLLIN };
	do
		ck_assert_int_eq(poll(&file, 1, 60000), 1);
	while (!ringway_queue_reap(rig.queue, &completion, 1));
	ck_assert(completion.error == -ETIMEDOUT && !completion.status);
	set_timeout(30);

	must(ringway_queue_deallocate(rig.queue, 0, 1, 0));
	expect_endings(&rig, 1, 0, false);
	expect_working(&bystander);
	ck_assert_int_eq(resets(), before + 1);
}
END_TEST

START_TEST(a_fatal_error_ends_requests_and_the_queues_work_again)
{
	struct ringway_completion completion;

	rig_open(&rig, SOUND, 7, KIND, PAGE);
	expect_working(&rig);

	/* Without bus mastering QEMU cannot fetch a command, and sets CSTS.CFS. */
	shell("printf '\\002' | dd of=" DEVICE "/config bs=1 seek=4 status=none", test_drive());
	start_reads(&rig, 3);
	must(ringway_queue_read(rig.queue, rig.buffer, 0, 0, 1, 99));
	memset(rig.data, 0, PAGE);

	/* A spinning reader learns of it too. What was not submitted survives. */
	for (int i = 0; i < 3; i++) {
		while (!ringway_queue_reap(rig.queue, &completion, 1))
			;
		ck_assert(completion.error == -EIO && completion.tag < 3);
	}
	completion = next_completion(rig.queue);
	ck_assert(!completion.error && completion.tag == 99 && rig.data[0]);
	expect_working(&rig);
}
END_TEST

START_TEST(a_function_reset_lets_requests_finish)
{
	rig_open(&rig, SLOW, 8, KIND, PAGE);
	rig_open(&bystander, SOUND, 2, KIND, PAGE);
	start_reads(&rig, 5);
	shell("echo 1 >" DEVICE "/reset", test_drive());
	expect_endings(&rig, 5, 0, false);
	ck_assert_int_eq(read_one(&rig), 0);
	expect_working(&bystander);
}
END_TEST

/* Between the halves of a function reset the controller is stopped, and nobody holds its lock. */
START_TEST(calls_during_a_function_reset_wait_for_it)
{
	unsigned int before = resets();
	struct ringway_drive_info info;
	pid_t resetter;

	rig_open(&rig, SOUND, 2, KIND, PAGE);
	resetter = fork();
	if (!resetter) {
		shell("echo 1 >" DEVICE "/reset", test_drive());
		_exit(0);
	}
	while (resets() == before) {
		int err = read_one(&rig);

		must(err == -ECONNRESET ? 0 : err);
		must(ringway_drive_query(rig.drive, &info));
	}
	ck_assert_int_eq(wait_for(resetter), 0);
	expect_working(&rig);
}
END_TEST

static void expect_ended_for_good(int error, const char *words)
{
	struct ringway_queue *queue;

	start_reads(&rig, 3);
	expect_endings(&rig, 3, error, false);
	must_fail(ringway_queue_read(rig.queue, rig.buffer, 0, 0, 1, 0), error, words);
	must_fail(ringway_queue_create(rig.drive, 1, 0, &queue), error, words);
	rig_close(&rig);
}

START_TEST(a_release_does_not_wait_for_clients_to_leave)
{
	rig_open(&rig, SLOW, 8, KIND, PAGE);
	start_reads(&rig, 4);
	must(ringway_nvme_release(test_drive()));
	expect_endings(&rig, 4, 0, false);

	/* The old queue must not reach the new claim's queue of the same number. */
	claim();
	rig_open(&bystander, SOUND, 8, KIND, PAGE);
	expect_ended_for_good(-ENODEV, "released");
	expect_working(&bystander);
}
END_TEST

START_TEST(revoking_stops_open_queues)
{
	shell("ringway nvme grant %s --user 3000 --ns %d --write", test_drive(), SLOW);
	ck_assert(!seteuid(3000));
	rig_open(&rig, SLOW, 8, 0, PAGE);
	ck_assert(!seteuid(0));
	rig_open(&bystander, SOUND, 8, 0, PAGE);

	start_reads(&rig, 4);
	if (_i)
		shell("ringway nvme grant %s --user 3000 --ns %d", test_drive(), SLOW);
	else
		revoke_all(3000);
	memset(rig.data, 0x77, PAGE);
	expect_endings(&rig, 4, -EACCES, true);
	ck_assert_int_eq(rig.data[0], 0x77);
	expect_ended_for_good(-EACCES, "revoked");
	expect_working(&bystander);
}
END_TEST

static bool churning;
static unsigned int reads_done;

static void *open_and_read(void *kind)
{
	while (__atomic_load_n(&churning, __ATOMIC_RELAXED)) {
		struct rig own = {};
		int err = 0;

		must(ringway_open(&own.context));
		must(ringway_buffer_alloc(own.context, PAGE, &own.buffer));
		if (!ringway_drive_open(own.context, test_drive(), SOUND, 0, &own.drive) &&
		    !ringway_queue_create(own.drive, 4, (uintptr_t)kind, &own.queue))
			for (int i = 0; i < 20 && !err; i++)
				err = ringway_queue_read(own.queue, own.buffer, 0, 0, 1, 0) ?:
					      next_completion(own.queue).error;
		must(err == -ENODEV ? 0 : err);
		__atomic_add_fetch(&reads_done, own.queue && !err, __ATOMIC_RELAXED);
		rig_close(&own);
	}
	return NULL;
}

START_TEST(quick_removals_during_opens_and_reads)
{
	long before = pinned_pages();
	pthread_t threads[KINDS];

	churning = true;
	for (uintptr_t kind = 0; kind < KINDS; kind++)
		ck_assert(!pthread_create(&threads[kind], NULL, open_and_read, (void *)kind));
	for (int cycle = 0; cycle < 5; cycle++) {
		unsigned int target = __atomic_load_n(&reads_done, __ATOMIC_RELAXED) + 2;

		while (__atomic_load_n(&reads_done, __ATOMIC_RELAXED) < target)
			usleep(1000);
		shell("echo 1 >" DEVICE "/remove; echo 1 >/sys/bus/pci/rescan", test_drive());
		claim();
	}
	__atomic_store_n(&churning, false, __ATOMIC_RELAXED);
	for (int i = 0; i < KINDS; i++)
		pthread_join(threads[i], NULL);
	ck_assert_int_eq(pinned_pages(), before);
}
END_TEST

/* Last, because the drive does not come back. */
START_TEST(a_drive_that_vanishes_ends_every_request)
{
	struct ringway_controller_record *records;

	rig_open(&rig, STUCK, 8, RINGWAY_QUEUE_DIRECT, PAGE);
	rig_open(&bystander, STUCK, 8, 0, PAGE);
	start_writes(&rig, 2);
	start_writes(&bystander, 2);
	/*
	 * Turns the slot's power off behind the kernel's back, and then its light, at
	 * which QEMU unplugs. With both at once it would still post the completions.
	 */
	shell("setpci -s 00:1a.0 CAP_EXP+0x18.w=0x0500 CAP_EXP+0x18.w=0x0700");

	for (int i = 0; i < 2; i++) {
		ck_assert_int_lt(next_completion(rig.queue).error, 0);
		ck_assert_int_lt(next_completion(bystander.queue).error, 0);
	}
	expect_ended_for_good(-ENODEV, "removed");
	if (must(ringway_nvme_list_controllers(&records)))
		ck_assert_int_eq(records[0].state, RINGWAY_CONTROLLER_FAILED);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_unchecked_fixture(tests, jam, NULL);
	tcase_add_checked_fixture(tests, claim, NULL);
	add_loop_test(tests, a_media_error_has_errno_and_status, KINDS);
	add_loop_test(tests, a_blocked_reader_uses_no_cpu, KINDS);
	add_test(tests, a_busy_buffer_stays_registered);
	add_loop_test(tests, nothing_lands_after_a_close, KINDS);
	add_loop_test(tests, steady_slow_progress_is_no_time_out, KINDS);
	add_loop_test(tests, a_time_out_ends_requests_and_the_queues_work_again, KINDS);
	add_loop_test(tests, a_fatal_error_ends_requests_and_the_queues_work_again, KINDS);
	add_loop_test(tests, a_function_reset_lets_requests_finish, KINDS);
	add_loop_test(tests, calls_during_a_function_reset_wait_for_it, KINDS);
	add_loop_test(tests, a_release_does_not_wait_for_clients_to_leave, KINDS);
	add_loop_test(tests, revoking_stops_open_queues, 2);
	add_test(tests, quick_removals_during_opens_and_reads);
	add_test(tests, a_drive_that_vanishes_ends_every_request);
}
