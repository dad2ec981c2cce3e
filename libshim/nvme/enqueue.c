// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Enqueues what the inline path leaves: checks a request, and splits it if it must. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "nvme/queue.h"

static bool has_data(unsigned int opcode)
{
	return opcode == RINGWAY_OP_READ || opcode == RINGWAY_OP_WRITE;
}

static unsigned int put_direct(struct queue *queue, const struct remainder *request,
			       const struct ringway_segment *segment, uint32_t count)
{
	struct ringway_queue_control *control = queue->hot.control;
	struct ringway_sqe *commands = (void *)queue->hot.submissions;
	const struct ringway_buffer *buffer = segment->buffer;
	unsigned int id;

	if (buffer)
		return ringway_queue_put_transfer(&queue->hot, control->sq_tail, request->opcode,
						  request->flags, buffer,
						  buffer->views[queue->drive->view].addresses,
						  segment->offset, request->block, count);

	id = ringway_queue_put_command(&queue->hot, control->sq_tail, request->opcode,
				       request->flags, request->block, count, 0, 0);
	ringway_finish_dataless(&commands[control->sq_tail], count,
				(void *)((char *)control + queue->layout.ranges_offset),
				queue->layout.ranges_address);
	return id;
}

/* Enqueues a command for the first @count blocks of @segment, and returns its id. */
static unsigned int put(struct queue *queue, const struct remainder *request,
			const struct ringway_segment *segment, uint32_t count)
{
	struct ringway_queue_control *control = queue->hot.control;
	unsigned int id;

	if (queue->direct)
		id = put_direct(queue, request, segment, count);
	else
		id = ringway_queue_put_request(control, control->sq_tail, request->opcode,
					       request->flags,
					       segment->buffer ? segment->buffer->id : 0,
					       segment->offset, request->block, count);
	control->sq_tail = next_entry(queue, control->sq_tail);
	return id;
}

static bool make_room(struct queue *queue)
{
	if (ringway_queue_room(queue))
		return true;
	ringway_queue_release_completions(queue);
	return ringway_queue_room(queue);
}

static void borrow_buffers(const struct remainder *request, bool borrow)
{
	for (unsigned int i = 0; i < request->segment_count && has_data(request->opcode); i++)
		ringway_buffer_borrow(request->segments[i].buffer, borrow);
}

/* Forgets what is left of the backlog. Its commands so far stay. */
void ringway_backlog_drop(struct queue *queue)
{
	struct remainder *backlog = &queue->backlog;

	if (!backlog->split)
		return;
	borrow_buffers(backlog, false);
	free(backlog->segments);
	backlog->split = NULL;
}

/* Enqueues as much of the backlog as fits. Returns whether that was anything. */
bool ringway_backlog_enqueue(struct queue *queue)
{
	struct remainder *backlog = &queue->backlog;
	bool any = false;

	while (backlog->split && make_room(queue)) {
		struct ringway_segment *segment = &backlog->segments[backlog->next];
		uint32_t count = segment->count < backlog->max_blocks ? segment->count :
									backlog->max_blocks;

		queue->slots[put(queue, backlog, segment, count)].split = backlog->split;
		backlog->split->parts++;
		backlog->block += count;
		segment->offset += count * queue->hot.block_size;
		segment->count -= count;
		if (!segment->count && ++backlog->next == backlog->segment_count)
			ringway_backlog_drop(queue);
		any = true;
	}
	return any;
}

static int split_up(struct queue *queue, const struct remainder *request, uint64_t tag)
{
	size_t size = request->segment_count * sizeof(*request->segments);
	struct ringway_segment *segments = malloc(size);
	struct split *split = queue->free_splits;

	if (!segments)
		return ringway_fail_memory();
	/* Every other live split has a command, and there is room for one more, so one is left. */
	if (split)
		queue->free_splits = split->next_free;
	else
		split = &queue->splits[queue->splits_made++];
	*split = (struct split){ .completion.tag = tag };
	queue->splits_live++;

	queue->backlog = *request;
	queue->backlog.segments = memcpy(segments, request->segments, size);
	queue->backlog.split = split;
	borrow_buffers(request, true);
	ringway_backlog_enqueue(queue);
	return 0;
}

static int check_memory(struct queue *queue, const struct ringway_segment *segment)
{
	struct ringway_buffer *buffer = segment->buffer;
	uint64_t bytes = segment->count * queue->hot.block_size;

	if (!ringway_range_fits(segment->offset, bytes, buffer->length))
		return ringway_fail(-EFAULT,
				    "%" PRIu64 " bytes at offset %zu overrun a buffer of %" PRIu64,
				    bytes, segment->offset, buffer->length);
	if ((buffer->skew + segment->offset) % 4)
		return ringway_fail(-EINVAL, "the data's address is not a multiple of 4");
	return ringway_home_refuse_data(buffer) ?:
		       ringway_drive_map(queue->drive, buffer, queue->direct);
}

static int check_segments(struct queue *queue, const struct remainder *request)
{
	uint64_t block = request->block;

	for (unsigned int i = 0; i < request->segment_count; i++) {
		const struct ringway_segment *segment = &request->segments[i];
		int err;

		if (!segment->count)
			return ringway_fail(-EINVAL, "a request or segment has no blocks");
		if (!ringway_range_fits(block, segment->count, queue->hot.blocks))
			return ringway_fail(-ERANGE,
					    "%" PRIu64 " blocks from block %" PRIu64
					    " overrun a drive of %" PRIu64,
					    segment->count, block, queue->hot.blocks);
		err = has_data(request->opcode) ? check_memory(queue, segment) : 0;
		if (err)
			return err;
		block += segment->count;
	}
	return 0;
}

static int enqueue(struct ringway_queue *hot, const struct remainder *request, uint64_t tag)
{
	const struct ringway_segment *first = request->segments;
	struct queue *queue = to_queue(hot);
	int err;

	if (queue->final_error) {
		struct ringway_completion failure = { .error = queue->final_error };

		return ringway_fail(failure.error, "%s", ringway_completion_text(&failure));
	}
	if (request->opcode != RINGWAY_OP_READ && !queue->drive->writable)
		return ringway_fail(-EBADF, "the drive was opened without RINGWAY_DRIVE_WRITE");
	if (request->flags & ~RINGWAY_FUA)
		return ringway_fail(-EINVAL, "unknown flags %#x", request->flags & ~RINGWAY_FUA);
	if (!request->max_blocks)
		return ringway_fail(-EOPNOTSUPP, "the drive cannot %s",
				    request->opcode == RINGWAY_OP_ZEROES ? "write zeroes" :
									   "deallocate");
	err = check_segments(queue, request);
	if (err)
		return err;

	if (queue->backlog.split || !make_room(queue))
		err = -EAGAIN;
	else if (request->segment_count > 1 || first->count > request->max_blocks)
		err = split_up(queue, request, tag);
	else
		ringway_queue_tags(hot)[put(queue, request, first, first->count)] = tag;
	ringway_queue_tune(queue);
	return err;
}

static int enqueue_transfer(struct ringway_queue *hot, unsigned int opcode, unsigned int flags,
			    const struct ringway_segment *segments, unsigned int segment_count,
			    uint64_t block, uint64_t tag)
{
	struct remainder request = {
		.opcode = opcode,
		.flags = flags,
		.max_blocks = hot->max_transfer_blocks,
		.block = block,
		.segments = (struct ringway_segment *)segments,
		.segment_count = segment_count,
	};

	if (!segment_count || segment_count > RINGWAY_MAX_SEGMENTS)
		return ringway_fail(-EINVAL, "a request has 1 to %d segments, not %u",
				    RINGWAY_MAX_SEGMENTS, segment_count);
	return enqueue(hot, &request, tag);
}

int ringway_queue_transfer_slowly(struct ringway_queue *hot, struct ringway_buffer *buffer,
				  size_t offset, uint64_t block, uint32_t count, uint64_t tag,
				  unsigned int opcode, unsigned int flags)
{
	struct ringway_segment segment = { buffer, offset, count };

	return enqueue_transfer(hot, opcode, flags, &segment, 1, block, tag);
}

int ringway_queue_readv(struct ringway_queue *hot, const struct ringway_segment *segments,
			unsigned int segment_count, uint64_t block, uint64_t tag)
{
	return enqueue_transfer(hot, RINGWAY_OP_READ, 0, segments, segment_count, block, tag);
}

int ringway_queue_writev(struct ringway_queue *hot, const struct ringway_segment *segments,
			 unsigned int segment_count, uint64_t block, unsigned int flags,
			 uint64_t tag)
{
	return enqueue_transfer(hot, RINGWAY_OP_WRITE, flags, segments, segment_count, block, tag);
}

static int enqueue_dataless(struct ringway_queue *hot, unsigned int opcode, unsigned int flags,
			    uint32_t max_blocks, uint64_t block, uint64_t count, uint64_t tag)
{
	struct ringway_segment segment = { .count = count };
	struct remainder request = { opcode, flags, max_blocks, block, &segment, 1 };

	return enqueue(hot, &request, tag);
}

int ringway_queue_write_zeroes(struct ringway_queue *hot, uint64_t block, uint64_t count,
			       unsigned int flags, uint64_t tag)
{
	return enqueue_dataless(hot, RINGWAY_OP_ZEROES, flags,
				to_queue(hot)->drive->info.max_zeroes_blocks, block, count, tag);
}

int ringway_queue_deallocate(struct ringway_queue *hot, uint64_t block, uint64_t count,
			     uint64_t tag)
{
	return enqueue_dataless(hot, RINGWAY_OP_DEALLOCATE, 0,
				to_queue(hot)->drive->info.max_deallocate_blocks, block, count,
				tag);
}

int ringway_queue_flush(struct ringway_queue *hot, uint64_t tag)
{
	/* A flush ignores its blocks; naming one gets it through the same checks. */
	return enqueue_dataless(hot, RINGWAY_OP_FLUSH, 0, 1, 0, 1, tag);
}
