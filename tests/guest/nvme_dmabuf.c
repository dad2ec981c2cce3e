// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Data and rings in dma-bufs. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "exporters.h"

#define PAGE  4096
#define BLOCK 512
#define BYTES (3 << 20)

static struct rig rig;

static int transfer(struct ringway_buffer *buffer, bool write, size_t offset, uint64_t block,
		    uint32_t count)
{
	int err = write ? ringway_queue_write(rig.queue, buffer, offset, block, count, 0, 0) :
			  ringway_queue_read(rig.queue, buffer, offset, block, count, 0);

	return err ?: next_completion(rig.queue).error;
}

START_TEST(data_goes_both_ways_at_any_offset)
{
	size_t skew = _i / KINDS ? 4 * PAGE + 516 : 0, length = BYTES - skew;
	unsigned char *expected = malloc(length), *data;
	struct ringway_buffer *buffer;
	uint64_t seed = _i;

	rig_open(&rig, 0, 8, KIND, BYTES);
	buffer = import_memory(rig.context, BYTES, skew);
	data = ringway_buffer_data(buffer);
	fill_randomly(expected, length, &seed);
	memcpy(data, expected, length);
	must(transfer(buffer, true, 0, 0, length / BLOCK));
	must(transfer(rig.buffer, false, 0, 0, length / BLOCK));
	ck_assert(!memcmp(rig.data, expected, length / BLOCK * BLOCK));

	for (int i = 0; i < 40; i++) {
		uint32_t count = 1 + next_random(&seed) % (i % 4 ? 40 : 1500);
		size_t offset = next_random(&seed) % (length - count * BLOCK) & ~3UL;
		uint64_t block = next_random(&seed) % (length / BLOCK - count);

		must(transfer(buffer, false, offset, block, count));
		memcpy(expected + offset, rig.data + block * BLOCK, count * BLOCK);
	}
	ck_assert(!memcmp(data, expected, length));
	drop_memory(buffer, skew);
	rig_close(&rig);
	ck_assert_int_eq(exported_things(), 0);
}
END_TEST

START_TEST(a_user_with_a_grant_needs_no_more)
{
	struct ringway_buffer *buffer;
	int fd = export_memory(PAGE);

	grant_blocks(3000, 0, 8, true);
	ck_assert(!seteuid(3000));
	rig_open(&rig, 0, 2, 0, PAGE);
	must(ringway_buffer_import(rig.context, fd, 0, PAGE, NULL, &buffer));
	must(ringway_queue_pwrite(rig.queue, "through", 8, 0));
	must(transfer(buffer, false, BLOCK, 0, 1) ?: transfer(buffer, true, BLOCK, 1, 1));
	must(transfer(rig.buffer, false, 0, 1, 1));
	ck_assert_str_eq((char *)rig.data, "through");
	ck_assert_int_eq(transfer(buffer, false, 0, 8, 1), -EACCES);
}
END_TEST

START_TEST(a_release_gives_the_memory_back_to_its_exporter)
{
	struct ringway_buffer *buffer;
	long unmapped;

	rig_open(&rig, 0, 2, KIND, PAGE);
	buffer = import_memory(rig.context, 8 * PAGE, 0);
	unmapped = exported_things();
	must(transfer(buffer, false, 0, 0, 64));
	must(ringway_nvme_release(test_drive()));
	ck_assert_int_eq(exported_things(), unmapped);
	ck_assert_int_eq(transfer(buffer, false, 0, 0, 1), -ENODEV);
	must(ringway_nvme_claim(test_drive(), RINGWAY_DRIVE_WRITE));
}
END_TEST

START_TEST(ranges_of_one_dma_buf_share_one_mapping)
{
	int fd = export_memory(8 * PAGE);
	char *data = mmap(NULL, 8 * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	long unmapped = exported_things(), mapped = 0;
	struct ringway_buffer *ranges[3];

	rig_open(&rig, 0, 2, 0, PAGE);
	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++) {
		must(ringway_buffer_import(rig.context, fd, 3 * i * PAGE, PAGE, NULL, &ranges[i]));
		must(transfer(ranges[i], false, 0, 0, 1));
		mapped = mapped ?: exported_things();
		ck_assert_int_eq(exported_things(), mapped);
	}

	must(ringway_buffer_unregister(ranges[0]) ?: ringway_buffer_unregister(ranges[1]));
	ck_assert_int_eq(exported_things(), mapped);
	memset(data, 0, 8 * PAGE);
	must(ringway_queue_pwrite(rig.queue, "the last", 9, 0));
	must(transfer(ranges[2], false, 0, 0, 1));
	ck_assert_str_eq(data + 6 * PAGE, "the last");
	must(ringway_buffer_unregister(ranges[2]));
	ck_assert_int_eq(exported_things(), unmapped);
}
END_TEST

static int import_and_read(enum scattered_mode mode, uint64_t offset, size_t length)
{
	int fd = export_scattered(8 * PAGE, mode), err;
	struct ringway_buffer *buffer = NULL;

	err = ringway_buffer_import(rig.context, fd, offset, length, NULL, &buffer);
	close(fd);
	err = err ?: transfer(buffer, false, 0, 0, 1);
	must(ringway_buffer_unregister(buffer));
	return err;
}

START_TEST(unusable_scattered_memory_is_refused_by_name)
{
	struct ringway_buffer *buffer;

	rig_open(&rig, 0, 2, 0, PAGE);
	must_fail(ringway_buffer_import(rig.context, 0, 0, 1, NULL, &buffer), -EBADF,
		  "not a dma-buf");
	must_fail(ringway_buffer_import(rig.context, -1, 0, 1, NULL, &buffer), -EBADF,
		  "not a dma-buf");
	must(import_and_read(SCATTERED_SOUND, 7 * PAGE, PAGE));
	must_fail(import_and_read(SCATTERED_SOUND, 7 * PAGE, PAGE + 1), -EFAULT, "overrun");
	must_fail(import_and_read(SCATTERED_SOUND, -PAGE, 2 * PAGE), -EFAULT, "overrun");
	must_fail(import_and_read(SCATTERED_SOUND, 0, 0), -EINVAL, "1 byte");
	must_fail(import_and_read(SCATTERED_READ_ONLY, 0, PAGE), -EACCES, "read-only");
	must_fail(import_and_read(SCATTERED_NO_PIN, 0, PAGE), -ENOSPC, "scattered, cannot map");
	must_fail(import_and_read(SCATTERED_NO_MAP, 0, PAGE), -EOPNOTSUPP, "scattered, cannot map");
	must_fail(import_and_read(SCATTERED_MISALIGNED, 0, PAGE), -EINVAL, "whole pages");
	ck_assert_int_eq(exported_things(), 0);
}
END_TEST

#define call(fd, command, args) ((args)->header.size = sizeof(*(args)), ioctl(fd, command, args))

START_TEST(rings_in_scattered_memory_are_checked_and_keep_it_pinned)
{
	struct ringway_ioc_import import = { .length = 9 * PAGE,
					     .fd = export_scattered(9 * PAGE, SCATTERED_SOUND) };
	struct ringway_ioc_drive_open opening = { .pci = RINGWAY_PCI_ADDRESS(0, 0, 0x18, 0) };
	struct ringway_ioc_queue_create bad,
		good = { .depth = SCATTERED_RUN * 64 - 1, .cq_offset = 8 * PAGE };
	int context = must(open(RINGWAY_DEVICE, O_RDWR)), drive, queue;
	struct ringway_ioc_unregister unregister = {};

	drive = must(call(context, RINGWAY_DRIVE_OPEN, &opening));
	must(call(context, RINGWAY_BUFFER_IMPORT, &import));
	close(import.fd);
	good.header.flags = RINGWAY_QUEUE_DIRECT | RINGWAY_QUEUE_POLLED;
	good.ring_buffer = import.id;

#define REFUSED(field, value, error)      \
	(bad = good, bad.field = (value), \
	 must(-(call(drive, RINGWAY_QUEUE_CREATE, &bad) >= 0 || errno != (error))))
	REFUSED(header.flags, 0, EINVAL);
	REFUSED(header.flags, RINGWAY_QUEUE_DIRECT, EINVAL);
	REFUSED(header.flags, RINGWAY_QUEUE_POLLED, EINVAL);
	REFUSED(ring_buffer, import.id + 1, ENOENT);
	REFUSED(depth, good.depth + 1, EINVAL);
	REFUSED(sq_offset, PAGE, EINVAL);
	REFUSED(sq_offset, 64, EINVAL);
	REFUSED(cq_offset, 2 * PAGE, EINVAL);
	REFUSED(cq_offset, 9 * PAGE, EFAULT);
	REFUSED(cq_offset, -PAGE, EFAULT);
	REFUSED(reserved, 1, EINVAL);

	queue = must(call(drive, RINGWAY_QUEUE_CREATE, &good));
	unregister.id = import.id;
	must(call(context, RINGWAY_BUFFER_UNREGISTER, &unregister));
	ck_assert_int_gt(exported_things(), 0);
	close(queue);
	ck_assert_int_eq(exported_things(), 0);
}
END_TEST

void add_tests(TCase *tests)
{
	add_loop_test(tests, data_goes_both_ways_at_any_offset, 2 * KINDS);
	add_test(tests, a_user_with_a_grant_needs_no_more);
	add_loop_test(tests, a_release_gives_the_memory_back_to_its_exporter, KINDS);
	add_test(tests, ranges_of_one_dma_buf_share_one_mapping);
	if (getenv("EXPORTER"))
		return;
	add_test(tests, unusable_scattered_memory_is_refused_by_name);
	add_test(tests, rings_in_scattered_memory_are_checked_and_keep_it_pinned);
}
