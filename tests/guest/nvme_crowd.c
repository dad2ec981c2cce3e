// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Many threads on shared queues: their data, their spread, and their death. */
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "crowd.h"

#define DEPTH 32

static struct crowd crowd;

/* After $READS reads, the process is killed while its threads go on reading. */
START_TEST(many_threads_read_and_a_kill_leaves_nothing)
{
	long reads = atol((_i ? NULL : getenv("READS")) ?: "1000"), pinned = pinned_pages();
	unsigned int resets = test_controller().resets;
	struct ringway_controller_record after;
	pid_t child;

	must(ringway_nvme_reset_counters(test_drive(), 0));
	child = fork();
	if (!child) {
		crowd_open(&crowd, 0, DEPTH, _i);
		crowd_stamp(&crowd);
		crowd_start(&crowd, _i ? 64 : CROWD_MAX_THREADS, LONG_MAX);
		crowd_await(&crowd, reads);
		kill(getpid(), SIGKILL);
	}
	ck_assert_int_eq(wait_for(child), 128 + SIGKILL);

	after = test_controller();
	ck_assert(after.free_queues == after.queues && after.resets == resets);
	ck_assert_int_eq(pinned_pages(), pinned);
	ck_assert_int_eq(exported_things(), 0);
	if (_i != CROWD_ON_PEER)
		ck_assert_int_ge(after.counters.reads, reads);
}
END_TEST

START_TEST(a_set_spreads_threads_over_drives_and_queues)
{
	struct ringway_queue_record *queues;

	crowd_prepare(&crowd, 0, 4, _i);
	must(ringway_drive_open(crowd.context, "00:19.0", 0, RINGWAY_DRIVE_WRITE,
				&crowd.drives[1]));
	crowd.config.drive_count = 2;
	crowd.config.queues_per_drive = 3;
	crowd_create(&crowd);
	crowd_stamp(&crowd);
	crowd_start(&crowd, 36, 10);
	crowd_join(&crowd);

	ck_assert_int_eq(must(ringway_nvme_list_queues(&queues)), 6);
	for (int i = 0; i < 6; i++)
		ck_assert_int_eq(queues[i].counters.reads, 60);
}
END_TEST

START_TEST(large_requests_are_split_and_bad_ones_refused)
{
	struct ringway_shared_request request = { RINGWAY_OP_READ, 0, 0, 0, 0, CROWD_BLOCKS };
	struct ringway_drive_info info;

	crowd_open(&crowd, 0, 1, _i);
	must(ringway_nvme_reset_counters(test_drive(), 0));
	crowd_stamp(&crowd);
	must(ringway_shared_read(crowd.queue, 0, 8, 1, CROWD_BLOCKS - 1));
	for (size_t i = 0; i < (CROWD_BLOCKS - 1) * 64; i++)
		must(-(crowd.data[i + 1] != ~(i + 64)));

	must(ringway_drive_query(crowd.drives[0], &info));
	ck_assert_int_eq(ringway_shared_start(crowd.queue, &request), -E2BIG);
	ck_assert_int_eq(ringway_shared_read(crowd.queue, 1, 0, 0, 1), -EFAULT);
	ck_assert_int_eq(ringway_shared_read(crowd.queue, 0, CROWD_BYTES - 508, 0, 1), -EFAULT);
	ck_assert_int_eq(ringway_shared_read(crowd.queue, 0, 2, 0, 1), -EINVAL);
	ck_assert_int_eq(ringway_shared_read(crowd.queue, 0, 0, 0, 0), -EINVAL);
	ck_assert_int_eq(ringway_shared_read(crowd.queue, 0, 0, info.blocks - 1, 2), -ERANGE);
	request = (struct ringway_shared_request){ RINGWAY_OP_WRITE, RINGWAY_FUA, .count = 1 };
	must(ringway_shared_run(crowd.queue, &request, NULL));
	request = (struct ringway_shared_request){ RINGWAY_OP_FLUSH };
	must(ringway_shared_run(crowd.queue, &request, NULL));
	request.opcode = RINGWAY_OP_ZEROES;
	ck_assert_int_eq(ringway_shared_run(crowd.queue, &request, NULL), -EINVAL);

	must_fail(ringway_buffer_unregister(crowd.buffer), -EBUSY, "shared queue");
	ringway_shared_close(crowd.shared);
	must(ringway_buffer_unregister(crowd.buffer));
	ck_assert_int_eq(test_controller().counters.written_bytes, CROWD_BYTES + 512);
	/* A peer's reads are each followed by a fence. */
	ck_assert_int_eq(test_controller().counters.reads, _i == CROWD_ON_PEER ? 8 : 4);
}
END_TEST

START_TEST(bad_sets_are_refused_by_name_and_leave_nothing)
{
	struct ringway_shared_config bad;

	crowd_prepare(&crowd, 0, 4, CROWD_ON_PEER);
#define REFUSED(field, value, error, words)       \
	(bad = crowd.config, bad.field = (value), \
	 must_fail(ringway_shared_create(&bad, &crowd.shared), error, words))
	REFUSED(depth, 0, -EINVAL, "1 to 1022");
	REFUSED(depth, 1023, -EINVAL, "1 to 1022");
	REFUSED(depth, 300, -EINVAL, "in one piece");
	REFUSED(drive_count, 0, -EINVAL, "drives");
	REFUSED(home, NULL, -EINVAL, "needs a home");
	REFUSED(home, crowd.buffer, -EINVAL, "data too");
	REFUSED(queues_per_drive, 65, -EFAULT, "these queues need");
	crowd.config.home = import_memory(crowd.context, 1 << 20, 0);
	REFUSED(queues_per_drive, 65, -ENOSPC, "all 64 hardware queues");
	ck_assert_int_eq(test_controller().free_queues, 64);
	must(ringway_buffer_unregister(crowd.buffer));
}
END_TEST

START_TEST(a_child_may_close_the_set)
{
	pid_t child;

	crowd_open(&crowd, 0, 4, CROWD_IN_PROCESS);
	child = fork();
	if (!child) {
		ringway_shared_close(crowd.shared);
		_exit(0);
	}
	ck_assert_int_eq(wait_for(child), 0);
	must(ringway_shared_read(crowd.queue, 0, 0, 0, 1));
}
END_TEST

void add_tests(TCase *tests)
{
	add_loop_test(tests, many_threads_read_and_a_kill_leaves_nothing, CROWD_PLACES);
	add_loop_test(tests, a_set_spreads_threads_over_drives_and_queues, CROWD_ON_PEER);
	add_loop_test(tests, large_requests_are_split_and_bad_ones_refused, CROWD_PLACES);
	add_test(tests, bad_sets_are_refused_by_name_and_leave_nothing);
	add_test(tests, a_child_may_close_the_set);
}
