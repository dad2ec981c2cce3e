// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What reaches the threads of a shared queue when things go wrong, and doorbells that are lent. */
#include <limits.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "crowd.h"

/* The drive's namespaces; see nvme_shared.sh. */
enum {
	SOUND = 1,
	FLAWED
};

#define BAD_BLOCK 2500
#define DEVICE	  "/sys/bus/pci/devices/%s"

static struct crowd crowd;

static void set_timeout(int seconds)
{
	shell("echo %d >/sys/module/ringway/parameters/nvme_timeout", seconds);
}

static void claim(void)
{
	must(ringway_nvme_claim(test_drive(), RINGWAY_DRIVE_WRITE));
}

static int start_read(uint64_t block)
{
	struct ringway_shared_request request = { RINGWAY_OP_READ, 0, 0, 0, block, 1 };

	return must(ringway_shared_start(crowd.queue, &request));
}

START_TEST(a_media_error_reaches_its_request_alone)
{
	struct ringway_completion completion;
	int before, bad, after;

	crowd_open(&crowd, FLAWED, 3, _i);
	before = start_read(0);
	bad = start_read(BAD_BLOCK);
	after = start_read(1);
	ck_assert_int_eq(ringway_shared_finish(crowd.queue, after, NULL), 0);
	ck_assert_int_eq(ringway_shared_finish(crowd.queue, bad, &completion), -ENODATA);
	ck_assert_str_eq(ringway_completion_text(&completion), "media error: unrecovered read");
	ck_assert_int_eq(ringway_shared_finish(crowd.queue, before, NULL), 0);
}
END_TEST

START_TEST(threads_go_on_after_resets)
{
	crowd_open(&crowd, SOUND, 4, _i);
	crowd_stamp(&crowd);
	crowd.tolerated = -ECONNRESET;
	crowd_start(&crowd, 12, LONG_MAX);
	for (int i = 0; i < 2; i++) {
		crowd_await(&crowd, 50);
		shell("echo 1 >" DEVICE "/reset", test_drive());
	}
	crowd_await(&crowd, 50);
	__atomic_store_n(&crowd.stop, true, __ATOMIC_RELAXED);
	crowd_join(&crowd);
	ck_assert_int_le(crowd.failed, 2 * 4);
}
END_TEST

/* The controller never hears of the command, because the doorbell write goes astray. */
START_TEST(a_time_out_reaches_its_thread_and_the_queue_works_again)
{
	unsigned int resets = test_controller().resets;
	uint32_t *doorbell, astray;

	set_timeout(1);
	crowd_open(&crowd, SOUND, 4, CROWD_ON_PEER);
	set_timeout(30);
	ck_assert_int_eq(crowd.queue->timeout_ticks, 1);
	/* The other commands get the usual time. */
	crowd.queue->timeout_ticks = 30;
	crowd_stamp(&crowd);

	crowd.queue->timeout_ticks = 1;
	doorbell = crowd.queue->sq_doorbell;
	crowd.queue->sq_doorbell = &astray;
	ck_assert_int_eq(ringway_shared_read(crowd.queue, 0, 0, 0, 1), -ETIMEDOUT);

	crowd.queue->timeout_ticks = 30;
	crowd.queue->sq_doorbell = doorbell;
	crowd_start(&crowd, 8, 5);
	crowd_join(&crowd);
	ck_assert(crowd.good == 40 && test_controller().resets == resets + 1);
}
END_TEST

START_TEST(a_release_ends_every_thread)
{
	crowd_open(&crowd, SOUND, 4, _i);
	crowd_stamp(&crowd);
	crowd.tolerated = -ENODEV;
	crowd_start(&crowd, 12, LONG_MAX);
	crowd_await(&crowd, 50);
	must(ringway_nvme_release(test_drive()));
	ck_assert_int_eq(ringway_shared_read(crowd.queue, 0, 1 << 20, 0, 1), -ENODEV);
	__atomic_store_n(&crowd.stop, true, __ATOMIC_RELAXED);
	crowd_join(&crowd);
	ringway_shared_close(crowd.shared);
}
END_TEST

static uint32_t next_queue_id(void)
{
	struct ringway_queue_record *queues;
	struct rig rig;

	rig_open(&rig, SOUND, 1, 0, 4096);
	ck_assert_int_eq(must(ringway_nvme_list_queues(&queues)), 1);
	rig_close(&rig);
	return queues[0].id;
}

static long faults(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_minflt;
}

START_TEST(lent_doorbells_are_mapped_in_advance_and_come_back)
{
	long before;

	crowd_open(&crowd, SOUND, 4, CROWD_ON_PEER);
	before = faults();
	*(volatile uint32_t *)crowd.queue->cq_doorbell = 0;
	ck_assert_int_eq(faults(), before);

	must_fail(ringway_nvme_release(test_drive()), -EBUSY, "GPU may still hold");
	ringway_shared_close(crowd.shared);
	ck_assert_int_eq(next_queue_id(), 1);
}
END_TEST

/* Leaves a process that has closed a queue whose doorbells its peer still has. */
static pid_t start_lender(void)
{
	pid_t child = fork();

	if (!child) {
		crowd_open(&crowd, SOUND, 4, CROWD_ON_PEER);
		crowd_peer_is_stuck = true;
		ringway_shared_close(crowd.shared);
		raise(SIGSTOP);
	}
	ck_assert(!waitid(P_PID, child, &(siginfo_t){}, WSTOPPED));
	return child;
}

START_TEST(a_lent_id_is_not_reused_until_the_lender_has_exited)
{
	pid_t lender = start_lender();

	ck_assert_int_eq(next_queue_id(), 2);
	shell("echo 1 >" DEVICE "/reset", test_drive());
	ck_assert_int_eq(next_queue_id(), 2);
	ck_assert_int_eq(test_controller().free_queues, 63);
	must_fail(ringway_nvme_release(test_drive()), -EBUSY, "GPU may still hold");

	/* It need not have been reaped. */
	kill(lender, SIGKILL);
	ck_assert(!waitid(P_PID, lender, &(siginfo_t){}, WEXITED | WNOWAIT));
	ck_assert_int_eq(next_queue_id(), 1);
	must(ringway_nvme_release(test_drive()));
}
END_TEST

START_TEST(a_removal_cannot_wait_for_lenders)
{
	pid_t lender = start_lender();

	crowd_open(&crowd, SOUND, 4, CROWD_ON_PEER);
	shell("echo 1 >" DEVICE "/remove; echo 1 >/sys/bus/pci/rescan", test_drive());
	ck_assert_int_eq(ringway_shared_read(crowd.queue, 0, 0, 0, 1), -ENODEV);
	ringway_shared_close(crowd.shared);
	kill(lender, SIGKILL);
	wait_for(lender);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, claim, NULL);
	add_loop_test(tests, a_media_error_reaches_its_request_alone, CROWD_PLACES);
	add_loop_test(tests, threads_go_on_after_resets, CROWD_PLACES);
	add_test(tests, a_time_out_reaches_its_thread_and_the_queue_works_again);
	add_loop_test(tests, a_release_ends_every_thread, CROWD_ON_PEER);
	add_test(tests, lent_doorbells_are_mapped_in_advance_and_come_back);
	add_test(tests, a_lent_id_is_not_reused_until_the_lender_has_exited);
	add_test(tests, a_removal_cannot_wait_for_lenders);
}
