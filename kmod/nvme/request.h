/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Checks a guarded queue's request and turns it into a command. This is the
 * whole of what keeps a process within its blocks and buffers. It is inline
 * because it runs once for every request.
 */
#ifndef RINGWAY_NVME_REQUEST_H
#define RINGWAY_NVME_REQUEST_H

#include <linux/errno.h>
#include <linux/minmax.h>
#include <linux/nospec.h>
#include <linux/ringway_nvme.h>
#include <linux/string.h>

#include "nvme/extents.h"

/* What the queues of an open drive may do. */
struct ringway_rules {
	struct ringway_drive_info info;
	struct ringway_extents readable;
	struct ringway_extents writable;
};

/**
 * struct ringway_page_table - a buffer as a controller sees it
 * @addresses: DMA addresses of the pages, then of the PRP lists
 * @length: of the buffer, in bytes
 * @offset: where it starts in the first page
 * @page_count: how many pages it touches
 */
struct ringway_page_table {
	u64 *addresses;
	u64 length;
	u32 offset;
	u32 page_count;
};

/* Fills in list page @index of @table, which is zeroed. Those that it chains to have addresses. */
static inline void ringway_fill_prp_list(const struct ringway_page_table *table, u32 index,
					 u64 *list)
{
	/* The first slot of the shifted chain has no page. */
	u32 skip = index == 1, first = index / 2 * RINGWAY_LIST_SLOTS + skip - index % 2;
	u32 count = min(table->page_count - first, RINGWAY_LIST_SLOTS - skip);

	memcpy(list + skip, table->addresses + first, count * sizeof(*list));
	if (index + 2 < ringway_list_count(table->page_count))
		list[RINGWAY_LIST_SLOTS] = table->addresses[table->page_count + index + 2];
}

static __always_inline int ringway_check_blocks(const struct ringway_rules *rules,
						const struct ringway_extents *allowed,
						const struct ringway_request *request, u32 limit)
{
	if (unlikely(request->count - 1 >= limit))
		return limit ? -EINVAL : -EOPNOTSUPP;
	if (likely(ringway_extents_cover(allowed, request->block, request->count)))
		return 0;
	if (request->block >= rules->info.blocks ||
	    request->count > rules->info.blocks - request->block)
		return -ERANGE;
	return -EACCES;
}

/* Checks everything about @request but its id and its buffer. */
static __always_inline int ringway_check_request(const struct ringway_rules *rules,
						 const struct ringway_request *request)
{
	bool takes_fua = request->opcode == RINGWAY_OP_WRITE ||
			 request->opcode == RINGWAY_OP_ZEROES;
	const struct ringway_drive_info *info = &rules->info;

	if (unlikely(request->reserved | (request->flags & ~(takes_fua ? RINGWAY_FUA : 0))))
		return -EINVAL;

	switch (request->opcode) {
	case RINGWAY_OP_READ:
		return ringway_check_blocks(rules, &rules->readable, request,
					    info->max_transfer_blocks);
	case RINGWAY_OP_WRITE:
		return ringway_check_blocks(rules, &rules->writable, request,
					    info->max_transfer_blocks);
	case RINGWAY_OP_ZEROES:
		return ringway_check_blocks(rules, &rules->writable, request,
					    info->max_zeroes_blocks);
	case RINGWAY_OP_DEALLOCATE:
		return ringway_check_blocks(rules, &rules->writable, request,
					    info->max_deallocate_blocks);
	case RINGWAY_OP_FLUSH:
		return rules->writable.count ? 0 : -EACCES;
	default:
		return -EINVAL;
	}
}

/* Points @command at @bytes of a buffer, from @offset on. @bytes is not 0. */
static __always_inline int ringway_point_at(struct ringway_sqe *command,
					    const struct ringway_page_table *table, u64 offset,
					    u64 bytes)
{
	u64 start = offset + table->offset;
	unsigned long first, last;

	if (unlikely(offset >= table->length || bytes > table->length - offset))
		return -EFAULT;
	if (unlikely(start % 4))
		return -EINVAL;

	first = array_index_nospec(start >> RINGWAY_NVME_PAGE_SHIFT, table->page_count);
	command->prp1 = table->addresses[first] + start % RINGWAY_NVME_PAGE_SIZE;
	command->prp2 = 0;

	last = (start + bytes - 1) >> RINGWAY_NVME_PAGE_SHIFT;
	if (last != first)
		command->prp2 = ringway_second_prp(table->addresses, table->page_count, first,
						   array_index_nospec(last, table->page_count));
	return 0;
}

#endif
