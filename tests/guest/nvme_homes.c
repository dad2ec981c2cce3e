// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Direct queues whose rings are in a buffer, and who may use such a buffer meanwhile. */
#include "crowd.h"

#define PAGE  4096
#define DEPTH 7

static struct ringway_buffer *home;
static struct rig rig;

/* Gives the rig a queue with its rings in a home that starts out dirty. */
static void open_at_home(bool imported)
{
	size_t size = ringway_queue_size(DEPTH);

	rig_open(&rig, 0, 1, 0, DEPTH * PAGE);
	ringway_queue_close(rig.queue);
	if (imported)
		home = import_memory(rig.context, size, 0);
	else
		must(ringway_buffer_alloc(rig.context, size, &home));
	memset(ringway_buffer_data(home), 0xff, size);
	must(ringway_queue_create_in(rig.drive, DEPTH, home, &rig.queue));
}

/* Goes round the rings more than twice. */
static void write_and_read_back(uint64_t seed)
{
	static unsigned char expected[DEPTH * PAGE];

	fill_randomly(expected, sizeof(expected), &seed);
	must(ringway_queue_pwrite(rig.queue, expected, sizeof(expected), 0));
	must(ringway_queue_sync(rig.queue));
	for (int round = 0; round < 3; round++) {
		unsigned int tags = 0;

		memset(rig.data, 0, sizeof(expected));
		for (size_t i = 0; i < DEPTH; i++)
			must(ringway_queue_read(rig.queue, rig.buffer, i * PAGE, i * 8, 8, 1 << i));
		for (int i = 0; i < DEPTH; i++) {
			struct ringway_completion completion = next_completion(rig.queue);

			must(completion.error);
			tags |= completion.tag;
		}
		ck_assert_int_eq(tags, (1 << DEPTH) - 1);
		ck_assert(!memcmp(rig.data, expected, sizeof(expected)));
	}
}

START_TEST(a_direct_queue_runs_from_its_home_before_and_after_a_reset)
{
	const struct ringway_sqe *commands;

	open_at_home(_i);
	commands = ringway_buffer_data(home);
	write_and_read_back(1);
	ck_assert_int_eq(commands[0].opcode, RINGWAY_OP_READ);
	shell("echo 1 >/sys/bus/pci/devices/%s/reset", test_drive());
	write_and_read_back(2);

	must_fail(ringway_buffer_unregister(home), -EBUSY, "uses it");
	ringway_queue_close(rig.queue);
	if (_i)
		drop_memory(home, 0);
	else
		must(ringway_buffer_unregister(home));
	ck_assert_int_eq(exported_things(), 0);
}
END_TEST

START_TEST(bad_homes_are_refused_by_name)
{
	struct ringway_context *stranger;
	struct ringway_buffer *other;
	struct ringway_queue *queue;

	open_at_home(false);
	must_fail(ringway_queue_fd(rig.queue), -EOPNOTSUPP, "no interrupt");
	must_fail(ringway_queue_read(rig.queue, home, 0, 0, 1, 0), -EINVAL, "data too");
	must_fail(ringway_queue_create_in(rig.drive, DEPTH, home, &queue), -EBUSY, "in use");
	must_fail(ringway_queue_create_in(rig.drive, 1000, rig.buffer, &queue), -EFAULT, "need");
	must_fail(ringway_queue_create_in(rig.drive, 0, rig.buffer, &queue), -EINVAL, "depth");
	must(ringway_buffer_register(rig.context, rig.data + 64, 3 * PAGE, &other));
	must_fail(ringway_queue_create_in(rig.drive, 1, other, &queue), -EINVAL, "page boundary");
	must(ringway_open(&stranger) ?: ringway_buffer_alloc(stranger, 2 * PAGE, &other));
	must_fail(ringway_queue_create_in(rig.drive, 1, other, &queue), -EINVAL, "another context");
	must(read_one(&rig));
	rig_close(&rig);
}
END_TEST

START_TEST(a_home_serves_one_set_at_a_time)
{
	struct ringway_shared_config other;
	struct ringway_shared *second;
	static struct crowd crowd;

	crowd_open(&crowd, 0, 4, CROWD_ON_PEER);
	must_fail(ringway_shared_create(&crowd.config, &second), -EBUSY, "in use");
	other = (struct ringway_shared_config){ crowd.drives, 1, 1, 4, &crowd.config.home, 1 };
	must_fail(ringway_shared_create(&other, &second), -EINVAL, "data too");
	other = (struct ringway_shared_config){ crowd.drives, 1, 1, 4, .home = crowd.buffer };
	must_fail(ringway_shared_create(&other, &second), -EBUSY, "in use");
	must(ringway_shared_read(crowd.queue, 0, 0, 0, 1));

	ringway_shared_close(crowd.shared);
	crowd_create(&crowd);
	must(ringway_shared_read(crowd.queue, 0, 0, 0, 1));
	ringway_shared_close(crowd.shared);
}
END_TEST

void add_tests(TCase *tests)
{
	add_loop_test(tests, a_direct_queue_runs_from_its_home_before_and_after_a_reset, 2);
	add_test(tests, bad_homes_are_refused_by_name);
	add_test(tests, a_home_serves_one_set_at_a_time);
}
