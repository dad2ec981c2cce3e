// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Random requests of every kind and size against a copy in memory, on whichever drive is given. */
#include <stdlib.h>

#include "rig.h"

/* Each lane has its own part of the drive and of the buffer, and one request at a time. */
#define LANES	   4
#define LANE_BYTES (3 << 20)
#define REQUESTS   120

enum action {
	READ,
	WRITE,
	ZEROES,
};

struct lane {
	bool busy;
	enum action action;
	uint64_t block;
	unsigned int segment_count;
	struct ringway_segment segments[3];
};

static const unsigned int depths[] = { 1, 2, 31, 0 };

static struct rig rig;
static struct lane lanes[LANES];
static struct ringway_buffer *buffers[2];
static unsigned char *copy;
static uint64_t seed;

static uint64_t below(uint64_t limit)
{
	return next_random(&seed) % limit;
}

static unsigned char *memory_of(const struct ringway_segment *segment)
{
	return (unsigned char *)ringway_buffer_data(segment->buffer) + segment->offset;
}

/* Small and large sizes are equally likely, and so are aligned and odd addresses. */
static void plan(struct lane *lane, unsigned int index)
{
	uint64_t size = rig.info.block_size, room = LANE_BYTES - 3 * 8192, total = 0;
	size_t offset = (size_t)index * LANE_BYTES;

	lane->action = below(rig.info.max_zeroes_blocks ? 7 : 6) / 3;
	lane->segment_count = lane->action == ZEROES || below(4) ? 1 : 2 + below(2);
	for (unsigned int i = 0; i < lane->segment_count; i++) {
		uint64_t count = 1 + below((room / lane->segment_count / size >> below(12)) ?: 1);

		offset = below(2) ? (offset + 4095) / 4096 * 4096 : offset + 4 * below(1024);
		lane->segments[i] = (struct ringway_segment){ buffers[below(2)], offset, count };
		offset += count * size;
		total += count;
		if (lane->action == WRITE)
			fill_randomly(memory_of(&lane->segments[i]), count * size, &seed);
	}
	lane->block = index * (LANE_BYTES / size) + below(LANE_BYTES / size - total + 1);
}

static int enqueue(const struct lane *lane, uint64_t tag)
{
	const struct ringway_segment *first = lane->segments;
	unsigned int flags = below(2) ? RINGWAY_FUA : 0;

	if (lane->action == ZEROES)
		return ringway_queue_write_zeroes(rig.queue, lane->block, first->count, flags, tag);
	if (lane->segment_count > 1 && lane->action == READ)
		return ringway_queue_readv(rig.queue, first, lane->segment_count, lane->block, tag);
	if (lane->segment_count > 1)
		return ringway_queue_writev(rig.queue, first, lane->segment_count, lane->block,
					    flags, tag);
	if (lane->action == READ)
		return ringway_queue_read(rig.queue, first->buffer, first->offset, lane->block,
					  first->count, tag);
	return ringway_queue_write(rig.queue, first->buffer, first->offset, lane->block,
				   first->count, flags, tag);
}

static uint64_t tag_of(unsigned int index)
{
	return ~(uint64_t)index;
}

static void complete_one(void)
{
	struct ringway_completion completion = next_completion(rig.queue);
	struct lane *lane = &lanes[tag_of(0) - completion.tag];
	unsigned char *expected;

	ck_assert(tag_of(0) - completion.tag < LANES && lane->busy);
	ck_assert_msg(!completion.error, "%s", ringway_completion_text(&completion));
	lane->busy = false;

	expected = copy + lane->block * rig.info.block_size;
	for (unsigned int i = 0; i < lane->segment_count; i++) {
		size_t bytes = lane->segments[i].count * rig.info.block_size;

		if (lane->action == READ)
			ck_assert(!memcmp(memory_of(&lane->segments[i]), expected, bytes));
		else if (lane->action == WRITE)
			memcpy(expected, memory_of(&lane->segments[i]), bytes);
		else
			memset(expected, 0, bytes);
		expected += bytes;
	}
}

static void start(unsigned int depth, unsigned int kind, uint64_t first_seed)
{
	seed = first_seed;
	rig_open(&rig, 0, depth, kind, LANES * LANE_BYTES);
	copy = malloc(LANES * LANE_BYTES);
	must(ringway_queue_pread(rig.queue, copy, LANES * LANE_BYTES, 0));
}

static void compare_all(void)
{
	must(ringway_queue_pread(rig.queue, rig.data, LANES * LANE_BYTES, 0));
	ck_assert(!memcmp(rig.data, copy, LANES * LANE_BYTES));
}

START_TEST(random_requests_match_a_copy)
{
	start(depths[_i / KINDS], KIND, _i);
	buffers[0] = rig.buffer;
	must(ringway_buffer_register(rig.context, (char *)malloc(LANES * LANE_BYTES + 4) + 4,
				     LANES * LANE_BYTES, &buffers[1]));

	for (int i = 0; i < REQUESTS; i++) {
		unsigned int index = below(LANES);
		int err;

		while (lanes[index].busy)
			complete_one();
		plan(&lanes[index], index);
		while ((err = enqueue(&lanes[index], tag_of(index))) == -EAGAIN)
			complete_one();
		must(err);
		lanes[index].busy = true;
		if (below(2))
			ringway_queue_submit(rig.queue);
	}
	for (unsigned int index = 0; index < LANES; index++)
		while (lanes[index].busy)
			complete_one();
	compare_all();
}
END_TEST

START_TEST(blocking_calls_take_any_bytes)
{
	start(_i < KINDS ? 1 : 64, KIND, 100 + _i);
	for (int i = 0; i < 40; i++) {
		size_t length = below(LANE_BYTES >> below(22));
		uint64_t offset = below(LANE_BYTES);

		if (below(2)) {
			fill_randomly(copy + offset, length, &seed);
			must(ringway_queue_pwrite(rig.queue, copy + offset, length, offset));
		} else {
			rig.data[1 + length] = 0x5a;
			must(ringway_queue_pread(rig.queue, rig.data + 1, length, offset));
			ck_assert(!memcmp(rig.data + 1, copy + offset, length));
			ck_assert_int_eq(rig.data[1 + length], 0x5a);
		}
	}
	must(ringway_queue_sync(rig.queue));
	compare_all();
}
END_TEST

/* QEMU's deallocated blocks read as zeroes, if the file system can punch holes that small. */
START_TEST(deallocate_reaches_its_blocks_alone)
{
	const size_t start_byte = 1 << 20, bytes = 2 << 20;

	start(4, KIND, 200 + _i);
	fill_randomly(copy, 4 << 20, &seed);
	must(ringway_queue_pwrite(rig.queue, copy, 4 << 20, 0));
	must(ringway_queue_deallocate(rig.queue, start_byte / rig.info.block_size,
				      bytes / rig.info.block_size, 1));
	ck_assert_int_eq(next_completion(rig.queue).error, 0);
	memset(copy + start_byte, 0, bytes);
	compare_all();
}
END_TEST

START_TEST(the_last_block_is_the_last)
{
	uint64_t last;

	start(4, KIND, 300 + _i);
	last = rig.info.blocks - 1;
	fill_randomly(rig.data, rig.info.block_size, &seed);
	must(ringway_queue_write(rig.queue, rig.buffer, 0, last, 1, 0, 0));
	ck_assert_int_eq(next_completion(rig.queue).error, 0);
	must(ringway_queue_pread(rig.queue, copy, rig.info.block_size, last * rig.info.block_size));
	ck_assert(!memcmp(rig.data, copy, rig.info.block_size));

	must_fail(ringway_queue_read(rig.queue, rig.buffer, 0, last, 2, 0), -ERANGE, "overrun");
	must_fail(ringway_queue_read(rig.queue, rig.buffer, 0, last + 1, 1, 0), -ERANGE, "overrun");
	must_fail(ringway_queue_read(rig.queue, rig.buffer, 0, UINT64_MAX, 2, 0), -ERANGE,
		  "overrun");
}
END_TEST

void add_tests(TCase *tests)
{
	add_loop_test(tests, random_requests_match_a_copy, KINDS * ARRAY_SIZE(depths));
	add_loop_test(tests, blocking_calls_take_any_bytes, KINDS * 2);
	add_loop_test(tests, deallocate_reaches_its_blocks_alone, KINDS);
	add_loop_test(tests, the_last_block_is_the_last, KINDS);
}
