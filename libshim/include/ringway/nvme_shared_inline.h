/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The inline calls of <ringway/nvme_shared.h>.
 *
 * A thread takes a ticket, waits its turn, takes any free slot, writes its command
 * there and marks it ready. Until the slot is done, it tries to be the server.
 */
#ifndef RINGWAY_NVME_SHARED_INLINE_H
#define RINGWAY_NVME_SHARED_INLINE_H

#include <ringway/nvme_shared_state_inline.h>

#include <ringway/nvme_shared_server_inline.h>

RINGWAY_SHARED_INLINE struct ringway_shared_queue *ringway_shared_pick_on(
	const struct ringway_shared_set *set, uint32_t drive, uint32_t thread)
{
	return &set->queues[drive * set->queues_per_drive + thread % set->queues_per_drive];
}

RINGWAY_SHARED_INLINE struct ringway_shared_queue *ringway_shared_pick(
	const struct ringway_shared_set *set, uint32_t thread)
{
	return ringway_shared_pick_on(set, thread % set->drive_count, thread / set->drive_count);
}

RINGWAY_SHARED_HELPER int ringway_shared_check(const struct ringway_shared_queue *queue,
					       const struct ringway_shared_request *request)
{
	const struct ringway_shared_buffer *buffer;

	if (request->opcode > RINGWAY_OP_READ ||
	    request->flags & ~(request->opcode == RINGWAY_OP_WRITE ? RINGWAY_FUA : 0))
		return -EINVAL;
	if (request->opcode != RINGWAY_OP_READ && !queue->writable)
		return -EBADF;
	if (request->opcode == RINGWAY_OP_FLUSH)
		return 0;

	if (!ringway_range_fits(request->block, request->count, queue->blocks))
		return -ERANGE;
	if (request->buffer >= queue->buffer_count)
		return -EFAULT;
	buffer = &queue->buffers[request->buffer];
	if (!ringway_range_fits(request->offset, (uint64_t)request->count * queue->block_size,
				buffer->length))
		return -EFAULT;
	return !request->count || (buffer->skew + request->offset) % 4 ? -EINVAL : 0;
}

/* Where a command's data is. */
struct ringway_shared_prps {
	uint64_t first, second;
};

RINGWAY_SHARED_HELPER struct ringway_shared_prps ringway_shared_point(
	const struct ringway_shared_buffer *buffer, uint64_t offset, uint64_t bytes)
{
	uint64_t start = buffer->skew + offset;
	uint32_t first = (uint32_t)(start / RINGWAY_NVME_PAGE_SIZE);
	uint32_t last = (uint32_t)((start + bytes - 1) / RINGWAY_NVME_PAGE_SIZE);
	struct ringway_shared_prps prps = {
		buffer->addresses[first] + start % RINGWAY_NVME_PAGE_SIZE,
		ringway_second_prp(buffer->addresses, buffer->page_count, first, last),
	};

	return prps;
}

/* Checks that @request is sound and fits in one command, and finds its data. */
RINGWAY_SHARED_HELPER int ringway_shared_aim(const struct ringway_shared_queue *queue,
					     const struct ringway_shared_request *request,
					     struct ringway_shared_prps *prps)
{
	int err;

	prps->second = 0;
	/* A read into the start of a whole page needs fewer tests. */
	if (ringway_likely(request->opcode == RINGWAY_OP_READ && !request->flags) &&
	    ringway_likely(request->buffer < queue->buffer_count) &&
	    ringway_likely(request->offset < queue->buffers[request->buffer].limit) &&
	    ringway_likely(request->offset % RINGWAY_NVME_PAGE_SIZE == 0) &&
	    ringway_likely(request->count - 1 < queue->page_blocks) &&
	    ringway_likely(request->block < queue->page_starts)) {
		prps->first = queue->buffers[request->buffer]
				      .addresses[request->offset / RINGWAY_NVME_PAGE_SIZE];
		return 0;
	}

	prps->first = 0;
	err = ringway_shared_check(queue, request);
	if (err || request->opcode == RINGWAY_OP_FLUSH)
		return err;
	if (request->count > queue->max_transfer_blocks)
		return -E2BIG;
	*prps = ringway_shared_point(&queue->buffers[request->buffer], request->offset,
				     (uint64_t)request->count * queue->block_size);
	return 0;
}

/* Makes a command ready, for a thread whose turn it is. Some slot is then free. */
RINGWAY_SHARED_HELPER int ringway_shared_place(struct ringway_shared_queue *queue, uint32_t ticket,
					       const struct ringway_shared_request *request,
					       struct ringway_shared_prps prps)
{
	bool flush = request->opcode == RINGWAY_OP_FLUSH;
	uint32_t id = ticket % queue->depth;
	struct ringway_shared_slot *slot;

	for (;; id = id + 1 == queue->depth ? 0 : id + 1) {
		uint32_t state = RINGWAY_SHARED_FREE;

		slot = &queue->slots[id];
		/* Acquire: the last owner is done with it. */
		if (ringway_likely(ringway_replace(&slot->state, &state, RINGWAY_SHARED_TAKEN,
						   RINGWAY_ACQUIRE)))
			break;
	}

	slot->command.opcode = request->opcode;
	slot->command.prp1 = prps.first;
	slot->command.prp2 = prps.second;
	slot->command.block = flush ? 0 : request->block;
	slot->command.count_and_flags = flush ? 0 :
						(request->count - 1) |
							request->flags * RINGWAY_SQE_FUA;
	ringway_shared_mark_ready(queue, slot);
	return (uint16_t)id;
}

RINGWAY_SHARED_INLINE int ringway_shared_start(struct ringway_shared_queue *queue,
					       const struct ringway_shared_request *request)
{
	struct ringway_shared_prps prps;
	int err = ringway_shared_aim(queue, request, &prps);
	uint32_t ticket;

	if (ringway_unlikely(err))
		return err;
	ticket = ringway_load(&queue->entered, RINGWAY_RELAXED);
	do {
		if (ringway_unlikely(ringway_shared_ahead(queue, ticket)))
			return -EAGAIN;
	} while (ringway_unlikely(
		!ringway_replace(&queue->entered, &ticket, ticket + 1, RINGWAY_RELAXED)));
	return ringway_shared_place(queue, ticket, request, prps);
}

/* Pauses, and says whether the lock is worth trying: a look costs the others less than a try. */
RINGWAY_SHARED_HELPER bool ringway_shared_pause_for_lock(struct ringway_shared_queue *queue,
							 uint32_t round)
{
	ringway_shared_pause(queue, round);
	return !ringway_load(&queue->serving, RINGWAY_RELAXED);
}

RINGWAY_SHARED_RARE void ringway_shared_submit_slowly(struct ringway_shared_queue *queue)
{
	for (uint32_t round = 0;; round++)
		if (ringway_shared_pause_for_lock(queue, round) &&
		    ringway_shared_serve(queue, false))
			return;
}

RINGWAY_SHARED_INLINE void ringway_shared_submit(struct ringway_shared_queue *queue)
{
	if (ringway_unlikely(!ringway_shared_serve(queue, false)))
		ringway_shared_submit_slowly(queue);
}

/* @outcome is 0, an NVMe status or a negative errno. */
RINGWAY_SHARED_HELPER int ringway_shared_report(int32_t outcome,
						struct ringway_completion *completion)
{
	uint32_t status = outcome > 0 ? (uint32_t)outcome : 0;
	int error = status ? ringway_status_error(status) : outcome;

	if (completion) {
		completion->tag = 0;
		completion->error = error;
		completion->status = status;
	}
	return error;
}

/* Waits until @slot has ended, and returns its outcome. */
RINGWAY_SHARED_RARE int32_t ringway_shared_await(struct ringway_shared_queue *queue,
						 struct ringway_shared_slot *slot)
{
	for (uint32_t round = 0;; round++) {
		/* Acquire: neither the failure nor the data may be read before this. */
		uint32_t state = ringway_load(&slot->state, RINGWAY_ACQUIRE);

		if (state >= RINGWAY_SHARED_DONE)
			return state == RINGWAY_SHARED_DONE ? 0 : slot->failure;
		if (ringway_shared_pause_for_lock(queue, round))
			ringway_shared_serve(queue, true);
	}
}

RINGWAY_SHARED_INLINE int ringway_shared_finish(struct ringway_shared_queue *queue, int handle,
						struct ringway_completion *completion)
{
	struct ringway_shared_slot *slot = &queue->slots[handle];
	int32_t outcome = 0;

	if (ringway_likely(ringway_shared_state_of(slot) < RINGWAY_SHARED_DONE))
		ringway_shared_serve(queue, true);
	/* Acquire: the data must not be read before this. */
	if (ringway_unlikely(ringway_load(&slot->state, RINGWAY_ACQUIRE) != RINGWAY_SHARED_DONE))
		outcome = ringway_shared_await(queue, slot);
	ringway_store(&slot->state, RINGWAY_SHARED_FREE, RINGWAY_RELEASE);
	ringway_shared_leave(queue);
	return ringway_shared_report(outcome, completion);
}

RINGWAY_SHARED_INLINE int ringway_shared_run(struct ringway_shared_queue *queue,
					     const struct ringway_shared_request *request,
					     struct ringway_completion *completion)
{
	struct ringway_shared_request part = *request;
	uint32_t left = request->count;

	for (;;) {
		struct ringway_shared_prps prps;
		int handle, err = ringway_shared_aim(queue, &part, &prps);

		/* All that is left has been checked by now. */
		if (ringway_unlikely(err == -E2BIG)) {
			part.count = queue->max_transfer_blocks;
			continue;
		}
		if (ringway_unlikely(err))
			return ringway_shared_report(err, completion);

		handle = ringway_shared_place(queue, ringway_shared_enter(queue), &part, prps);
		err = ringway_shared_finish(queue, handle, completion);
		left -= part.count;
		if (ringway_likely(err || !left))
			return err;
		part.offset += (uint64_t)part.count * queue->block_size;
		part.block += part.count;
		part.count = left;
	}
}

RINGWAY_SHARED_INLINE int ringway_shared_read(struct ringway_shared_queue *queue, uint32_t buffer,
					      uint64_t offset, uint64_t block, uint32_t count)
{
	struct ringway_shared_request request = {
		RINGWAY_OP_READ, 0, buffer, offset, block, count
	};

	return ringway_shared_run(queue, &request, NULL);
}

RINGWAY_SHARED_INLINE int ringway_shared_write(struct ringway_shared_queue *queue, uint32_t buffer,
					       uint64_t offset, uint64_t block, uint32_t count)
{
	struct ringway_shared_request request = {
		RINGWAY_OP_WRITE, 0, buffer, offset, block, count
	};

	return ringway_shared_run(queue, &request, NULL);
}

#endif
