// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What a guarded queue lets through, and the PRP entries that it makes, against plain models. */
#include <kunit/test.h>
#include <linux/prandom.h>

#include "nvme/extents.c"
#include "nvme/request.h"

#define PAGE	  RINGWAY_NVME_PAGE_SIZE
#define DATA_BASE (1ULL << 40)
#define LIST_BASE (1ULL << 44)

struct fake_buffer {
	struct ringway_page_table table;
	u64 *lists;
};

static u32 below(struct rnd_state *random, u32 limit)
{
	return prandom_u32_state(random) % limit;
}

/* Scattered, so that a page is never found by adding to its neighbour's address. */
static u64 page_address(u64 page)
{
	return DATA_BASE + (page * 7919 % 100003) * PAGE;
}

static void make_buffer(struct kunit *test, struct fake_buffer *buffer, u32 offset, u64 length)
{
	u32 i, pages = DIV_ROUND_UP(offset + length, PAGE), lists = ringway_list_count(pages);
	u64 *addresses = kunit_kcalloc(test, pages + lists, sizeof(u64), GFP_KERNEL);

	buffer->lists = kunit_kcalloc(test, lists + 1, PAGE, GFP_KERNEL);
	KUNIT_ASSERT_TRUE(test, addresses && buffer->lists);
	buffer->table = (struct ringway_page_table){ addresses, length, offset, pages };
	for (i = 0; i < pages + lists; i++)
		addresses[i] = i < pages ? page_address(i) : LIST_BASE + (i - pages) * PAGE;
	for (i = 0; i < lists; i++)
		ringway_fill_prp_list(&buffer->table, i, buffer->lists + i * PAGE / 8);
}

/* Follows a command's PRP entries as the specification tells a controller to. */
static bool walks_right(const struct fake_buffer *buffer, u64 offset, u64 bytes)
{
	u64 start = buffer->table.offset + offset, page = start / PAGE;
	u64 list, left = (start + bytes - 1) / PAGE - page;
	struct ringway_sqe command;

	if (ringway_point_at(&command, &buffer->table, offset, bytes) ||
	    command.prp1 != page_address(page) + start % PAGE)
		return false;
	if (left < 2)
		return command.prp2 == (left ? page_address(page + 1) : 0);

	for (list = command.prp2; left;) {
		u64 entry;

		if (list % 8 ||
		    list - LIST_BASE >= ringway_list_count(buffer->table.page_count) * PAGE)
			return false;
		entry = buffer->lists[(list - LIST_BASE) / 8];
		if (list % PAGE == PAGE - 8 && left > 1) {
			if (entry % PAGE)
				return false;
			list = entry;
			continue;
		}
		if (entry != page_address(++page))
			return false;
		list += 8;
		left--;
	}
	return true;
}

static void transfers_around_list_boundaries(struct kunit *test)
{
	static const u32 sizes[] = { 1, 2, 3, 510, 511, 512, 513, 1021, 1022, 1023, 1024, 1535 };
	static const u32 edges[] = { 0,	  1,   2,    3,	   508,	 509,  510,
				     511, 512, 1020, 1021, 1022, 1023, 1533 };
	struct fake_buffer buffer;
	size_t size, a, b;

	for (size = 0; size < ARRAY_SIZE(sizes); size++) {
		make_buffer(test, &buffer, 0, (u64)sizes[size] * PAGE);
		for (a = 0; a < ARRAY_SIZE(edges); a++)
			for (b = a; b < ARRAY_SIZE(edges) && edges[b] < sizes[size]; b++)
				KUNIT_ASSERT_TRUE_MSG(test,
						      walks_right(&buffer, edges[a] * PAGE,
								  (edges[b] - edges[a] + 1) * PAGE),
						      "pages %u to %u of %u", edges[a], edges[b],
						      sizes[size]);
	}
}

static void random_transfers(struct kunit *test)
{
	struct fake_buffer buffer;
	struct rnd_state random;
	int round, i;

	prandom_seed_state(&random, 1);
	for (round = 0; round < 20; round++) {
		u64 length = 4 + 4 * below(&random, (8 << 20) >> below(&random, 14));

		make_buffer(test, &buffer, 4 * below(&random, PAGE / 4), length);
		for (i = 0; i < 100; i++) {
			u64 offset = 4 * below(&random, length / 4);

			KUNIT_ASSERT_TRUE(test, walks_right(&buffer, offset,
							    1 + below(&random, length - offset)));
		}
	}
}

static void transfers_stay_inside_the_buffer(struct kunit *test)
{
	struct ringway_sqe command;
	struct fake_buffer buffer;

	make_buffer(test, &buffer, 16, 10000);
	KUNIT_EXPECT_EQ(test, ringway_point_at(&command, &buffer.table, 9488, 512), 0);
	KUNIT_EXPECT_EQ(test, ringway_point_at(&command, &buffer.table, 9492, 512), -EFAULT);
	KUNIT_EXPECT_EQ(test, ringway_point_at(&command, &buffer.table, 10000, 4), -EFAULT);
	KUNIT_EXPECT_EQ(test, ringway_point_at(&command, &buffer.table, -16ULL, 512), -EFAULT);
	KUNIT_EXPECT_EQ(test, ringway_point_at(&command, &buffer.table, 4, -4ULL), -EFAULT);
	KUNIT_EXPECT_EQ(test, ringway_point_at(&command, &buffer.table, 2, 512), -EINVAL);
}

/* Makes a random set of the blocks 0 to 63, and returns it as a bitmap too. */
static u64 random_set(struct rnd_state *random, struct ringway_extents *set)
{
	u64 bitmap = 0;
	unsigned int i;

	set->count = below(random, 6);
	for (i = 0; i < set->count; i++) {
		u32 first = below(random, 64), last = min(first + below(random, 24), 63U);

		set->items[i] = (struct ringway_extent){ first, last + 1 };
		bitmap |= GENMASK_ULL(last, first);
	}
	ringway_extents_merge(set);
	return bitmap;
}

static void inclusion_agrees_with_bitmaps(struct kunit *test)
{
	struct ringway_extent a_items[6], b_items[6];
	struct ringway_extents a = { a_items }, b = { b_items };
	struct rnd_state random;
	int round;

	prandom_seed_state(&random, 2);
	for (round = 0; round < 5000; round++) {
		u64 in_a = random_set(&random, &a), in_b = random_set(&random, &b);

		KUNIT_ASSERT_EQ(test, ringway_extents_include(&a, &b), !(in_b & ~in_a));
	}
}

static bool model_allows(const struct ringway_request *request, u64 readable, u64 writable)
{
	bool fua = request->opcode == RINGWAY_OP_WRITE || request->opcode == RINGWAY_OP_ZEROES;
	u32 limit = request->opcode == RINGWAY_OP_ZEROES     ? 12 :
		    request->opcode == RINGWAY_OP_DEALLOCATE ? 20 :
							       8;

	if (request->reserved || request->flags > fua)
		return false;
	if (request->opcode == RINGWAY_OP_FLUSH)
		return writable;
	if (request->opcode > RINGWAY_OP_READ && limit == 8)
		return false;
	if (!request->count || request->count > limit || request->block > 64 - request->count)
		return false;
	return !(GENMASK_ULL(request->block + request->count - 1, request->block) &
		 ~(request->opcode == RINGWAY_OP_READ ? readable : writable));
}

static void only_granted_requests_pass(struct kunit *test)
{
	struct ringway_extent readable_items[6], writable_items[6];
	struct ringway_rules rules = {
		.info = { .blocks = 64,
			  .max_transfer_blocks = 8,
			  .max_zeroes_blocks = 12,
			  .max_deallocate_blocks = 20 },
		.readable.items = readable_items,
		.writable.items = writable_items,
	};
	struct rnd_state random;
	int round, passed = 0;

	prandom_seed_state(&random, 3);
	for (round = 0; round < 30000; round++) {
		u64 readable = random_set(&random, &rules.readable);
		u64 writable = random_set(&random, &rules.writable);
		struct ringway_request request = {
			.opcode = below(&random, 8) ? below(&random, 10) : below(&random, 256),
			.flags = below(&random, 4) ? 0 : below(&random, 4),
			.count = below(&random, 26) - 2,
			.block = (u64)below(&random, 76) - 6,
			.reserved = !below(&random, 20),
		};
		bool allowed = model_allows(&request, readable, writable);

		KUNIT_ASSERT_EQ_MSG(test, !ringway_check_request(&rules, &request), allowed,
				    "round %d", round);
		passed += allowed;
	}
	KUNIT_EXPECT_GT(test, passed, 1000);
}

static void a_whole_page_of_ranges_can_be_fetched(struct kunit *test)
{
	struct ringway_sqe command = { .opcode = RINGWAY_OP_DEALLOCATE, .id = 3, .block = 70 };
	struct ringway_dsm_range ranges[4] = {};

	ringway_finish_dataless(&command, 9, ranges, 0x5000);
	KUNIT_EXPECT_TRUE(test, ranges[3].block == 70 && ranges[3].count == 9);
	KUNIT_EXPECT_EQ(test, command.prp1, 0x5030);
	KUNIT_EXPECT_EQ(test, command.prp2, 0x5000);
}

static struct kunit_case cases[] = { KUNIT_CASE(a_whole_page_of_ranges_can_be_fetched),
				     KUNIT_CASE(transfers_around_list_boundaries),
				     KUNIT_CASE(random_transfers),
				     KUNIT_CASE(transfers_stay_inside_the_buffer),
				     KUNIT_CASE(inclusion_agrees_with_bitmaps),
				     KUNIT_CASE(only_granted_requests_pass),
				     {} };

static struct kunit_suite suite = { .name = "ringway_request", .test_cases = cases };
kunit_test_suite(suite);
