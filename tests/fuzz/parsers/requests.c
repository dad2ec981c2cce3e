// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Any request on a guarded queue, against any grants: it passes if and only if it may. */
#include <linux/kernel.h>

#include "nvme/request.h"

#include "input.h"

#define BLOCKS	   64
#define GRANTS	   6
#define MAX_PAGES  (4 * RINGWAY_LIST_SLOTS)
#define MAX_LISTS  10
#define PAGE_BYTES RINGWAY_NVME_PAGE_SIZE

/* Where the controller sees things. No two pages are neighbours. */
#define DATA_ADDRESS(page)  (((u64)(page) + 1) * 2 * PAGE_BYTES)
#define LIST_ADDRESS(index) DATA_ADDRESS(MAX_PAGES + (index))

static u64 addresses[MAX_PAGES + MAX_LISTS];

/* Returns a bit for each block that it grants. */
static u64 take_grants(struct ringway_extents *set)
{
	u64 granted = 0;

	set->count = take_below(GRANTS + 1);
	for (unsigned int i = 0; i < set->count; i++) {
		u32 first = take_below(BLOCKS), last = first + take_below(BLOCKS - first);

		set->items[i] = (struct ringway_extent){ first, last + 1 };
		granted |= GENMASK_ULL(last, first);
	}
	ringway_extents_merge(set);
	return granted;
}

static bool is_allowed(const struct ringway_request *request, const struct ringway_drive_info *info,
		       u64 readable, u64 writable)
{
	const u32 limits[U8_MAX + 1] = {
		[RINGWAY_OP_READ] = info->max_transfer_blocks,
		[RINGWAY_OP_WRITE] = info->max_transfer_blocks,
		[RINGWAY_OP_ZEROES] = info->max_zeroes_blocks,
		[RINGWAY_OP_DEALLOCATE] = info->max_deallocate_blocks,
	};
	u64 granted = request->opcode == RINGWAY_OP_READ ? readable : writable;

	if (request->reserved || request->flags > RINGWAY_FUA)
		return false;
	if (request->flags && request->opcode != RINGWAY_OP_WRITE &&
	    request->opcode != RINGWAY_OP_ZEROES)
		return false;
	if (request->opcode == RINGWAY_OP_FLUSH)
		return writable;
	if (!request->count || request->count > limits[request->opcode])
		return false;
	for (u64 block = request->block; block - request->block < request->count; block++)
		if (block >= BLOCKS || !(granted >> block & 1))
			return false;
	return true;
}

static bool try_blocks(void)
{
	struct ringway_extent readable_items[GRANTS], writable_items[GRANTS];
	struct ringway_rules rules = { .readable = { readable_items },
				       .writable = { writable_items } };
	u64 readable = take_grants(&rules.readable), writable = take_grants(&rules.writable);
	struct ringway_request request = {};
	bool passed;

	require(ringway_extents_include(&rules.readable, &rules.writable) ==
		!(writable & ~readable));
	rules.info.blocks = BLOCKS;
	rules.info.max_transfer_blocks = 1 + take_below(BLOCKS);
	rules.info.max_zeroes_blocks = take_below(BLOCKS);
	rules.info.max_deallocate_blocks = take_near(take_below(BLOCKS), 1);
	request.opcode = take_near(take_below(10), 1);
	request.flags = take_near(0, 1);
	request.count = take_near(take_below(8), 1);
	request.block = take_near(take_below(BLOCKS), 1);
	request.reserved = take_near(0, 1);

	passed = !ringway_check_request(&rules, &request);
	require(passed == is_allowed(&request, &rules.info, readable, writable));
	return passed;
}

/* Follows a list as a controller does. It must name the pages from @page to @last. */
static void walk_list(const struct ringway_page_table *table, u64 pointer, u32 page, u32 last)
{
	u64 list[RINGWAY_LIST_SLOTS + 1];

	while (page <= last) {
		u32 index = (pointer - LIST_ADDRESS(0)) / (2 * PAGE_BYTES);
		u64 slot = (pointer - LIST_ADDRESS(index)) / 8;

		require(index < ringway_list_count(table->page_count) && slot < ARRAY_SIZE(list));
		list[RINGWAY_LIST_SLOTS] = 0;
		ringway_fill_prp_list(table, index, list);
		for (; page <= last && (slot < RINGWAY_LIST_SLOTS || page == last); page++)
			require(list[slot++] == DATA_ADDRESS(page));
		pointer = list[RINGWAY_LIST_SLOTS];
		require(pointer % PAGE_BYTES == 0);
	}
}

static bool try_buffer(void)
{
	struct ringway_page_table table = { addresses,
					    1 + take_below((MAX_PAGES - 1) * PAGE_BYTES) };
	u64 offset = take_near(take_below(table.length) & ~3, 1);
	u64 bytes = take_near(take_below(table.length), PAGE_BYTES) ?: 1, start;
	struct ringway_sqe command;
	u32 first, last;
	bool passed;

	table.offset = take_near(0, 4) % PAGE_BYTES;
	table.page_count = DIV_ROUND_UP(table.offset + table.length, PAGE_BYTES);
	for (u32 i = 0; i < table.page_count; i++)
		addresses[i] = DATA_ADDRESS(i);
	for (u32 i = 0; i < MAX_LISTS; i++)
		addresses[table.page_count + i] = LIST_ADDRESS(i);

	start = table.offset + offset;
	passed = !ringway_point_at(&command, &table, offset, bytes);
	require(passed == ((__uint128_t)offset + bytes <= table.length && start % 4 == 0));
	if (!passed)
		return false;
	first = start / PAGE_BYTES;
	last = (start + bytes - 1) / PAGE_BYTES;
	require(command.prp1 == DATA_ADDRESS(first) + start % PAGE_BYTES);
	if (last > first + 1)
		walk_list(&table, command.prp2, first + 1, last);
	else
		require(command.prp2 == (last == first ? 0 : DATA_ADDRESS(last)));
	return last - first > RINGWAY_LIST_SLOTS;
}

bool try_input(void)
{
	return try_blocks() && try_buffer();
}
