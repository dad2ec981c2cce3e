// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The data path of a guarded queue.
 *
 * Entry N of the process's ring becomes entry N of the controller's, and every
 * command gets one completion, so positions in all three rings compare. No more
 * is submitted than the completion ring has room for: a process that never
 * reads it cannot stall the controller.
 */
#include "core/trace.h"
#include "nvme/queue.h"

/* A slot is 0 while its id is free. Otherwise it has these bits, and the mapping in use if any. */
#define SLOT_BUSY    BIT(0)
#define SLOT_WATCHED BIT(1) /* among the oldest, whose progress the watchdog follows */

static u32 distance(const struct ringway_nvme_queue *queue, u32 from, u32 to)
{
	return to >= from ? to - from : to + queue->entries - from;
}

/* Frees the ids, and with them the buffers, of the commands that have completed. */
static __always_inline void harvest(struct ringway_nvme_queue *queue)
{
	const struct ringway_cqe *ring = queue->completions.memory;
	struct ringway_guard *guard = &queue->guard;
	unsigned long *slots = guard->slots;
	const u32 entries = queue->entries;

	while (guard->seen != guard->tail) {
		const struct ringway_cqe *end = ring +
						(guard->seen < guard->tail ? guard->tail : entries);
		const struct ringway_cqe *entry = ring + guard->seen;
		const u16 phase = guard->phase;

		do {
			u16 status = READ_ONCE(entry->status);
			u32 id;

			if (unlikely(status != phase)) {
				if ((status & 1) != phase)
					break;
				guard->tally.errors++;
			}
			/* The id must not be read before the phase bit. */
			dma_rmb();
			id = READ_ONCE(entry->id);
			if (likely(id < entries))
				slots[id] = 0;
		} while (++entry != end);

		guard->seen = entry - ring;
		if (likely(guard->seen != entries))
			return;
		guard->seen = 0;
		guard->phase ^= 1;
	}
}

/* Gives the controller back the completion entries that the process has read. */
void ringway_guard_release_completions(struct ringway_nvme_queue *queue)
{
	/* Acquire: the process must have read an entry before the controller overwrites it. */
	u32 head = smp_load_acquire(&queue->control->cq_head);
	struct ringway_guard *guard = &queue->guard;

	harvest(queue);
	if (head == guard->released || head >= queue->entries ||
	    distance(queue, guard->released, head) > distance(queue, guard->released, guard->seen))
		return;
	guard->released = head;
	writel(head, queue->cq_doorbell);
}

/* The process may be rewriting the entry. Only the copy is checked and used. */
static __always_inline void fetch(struct ringway_request *copy, const struct ringway_request *entry,
				  u8 opcode)
{
	copy->opcode = opcode;
	copy->flags = READ_ONCE(entry->flags);
	copy->id = READ_ONCE(entry->id);
	copy->count = READ_ONCE(entry->count);
	copy->block = READ_ONCE(entry->block);
	copy->offset = READ_ONCE(entry->offset);
	copy->reserved = READ_ONCE(entry->reserved);
}

static noinline bool find_mapping(struct ringway_nvme_queue *queue, u32 buffer_id)
{
	struct ringway_guard *guard = &queue->guard;

	guard->mapping = xa_load(&queue->drive->by_buffer, buffer_id);
	guard->buffer_id = guard->mapping ? buffer_id : U64_MAX;
	return guard->mapping;
}

/* @opcode is what was read from @entry. Where it is a constant, most of the tests fall away. */
static __always_inline int translate(struct ringway_nvme_queue *queue,
				     const struct ringway_request *entry, u8 opcode,
				     struct ringway_sqe *command)
{
	const bool has_data = opcode == RINGWAY_OP_READ || opcode == RINGWAY_OP_WRITE;
	struct ringway_guard *guard = &queue->guard;
	const struct ringway_rules *rules = &guard->rules;
	unsigned long *slot, used = SLOT_BUSY;
	struct ringway_request request;
	int err;

	if (has_data) {
		u32 buffer_id = READ_ONCE(entry->buffer);

		if (unlikely(buffer_id != guard->buffer_id) && !find_mapping(queue, buffer_id))
			return -EFAULT;
	}

	fetch(&request, entry, opcode);
	if (unlikely(request.id >= queue->entries))
		return -EINVAL;
	slot = &guard->slots[array_index_nospec((unsigned long)request.id, queue->entries)];
	if (unlikely(*slot))
		return -EINVAL;
	err = ringway_check_request(rules, &request);
	if (unlikely(err))
		return err;

	command->opcode = opcode;
	command->id = request.id;
	command->block = request.block;
	command->count_and_flags = (request.count - 1) | request.flags * RINGWAY_SQE_FUA;
	if (has_data) {
		err = ringway_point_at(command, &guard->mapping->table, request.offset,
				       (u64)request.count * rules->info.block_size);
		if (unlikely(err))
			return err;
		used += (unsigned long)guard->mapping;
	} else {
		ringway_finish_dataless(command, request.count, queue->ranges.memory,
					queue->ranges.address);
	}
	*slot = used;
	ringway_tally_command(&guard->tally, opcode, request.count);
	return 0;
}

/* Translates entries from the tail up to @end, which does not wrap, and moves the tail on. */
static __always_inline int translate_run(struct ringway_nvme_queue *queue, u32 end)
{
	struct ringway_guard *guard = &queue->guard;
	struct ringway_sqe *command = (struct ringway_sqe *)queue->commands.memory + guard->tail;
	const struct ringway_request *entry = guard->requests + guard->tail;
	const struct ringway_request *stop = guard->requests + end;
	int err;

	do {
		u8 opcode = READ_ONCE(entry->opcode);

		if (likely(opcode == RINGWAY_OP_READ))
			err = translate(queue, entry, RINGWAY_OP_READ, command);
		else if (likely(opcode == RINGWAY_OP_WRITE))
			err = translate(queue, entry, RINGWAY_OP_WRITE, command);
		else
			err = translate(queue, entry, opcode, command);
		command++;
	} while (likely(!err) && ++entry != stop);

	end = entry - guard->requests;
	guard->tail = end == queue->entries ? 0 : end;
	return err;
}

static __always_inline int submit_locked(struct ringway_nvme_queue *queue)
{
	/* Acquire: the requests must not be read before the tail that covers them. */
	u32 end = smp_load_acquire(&queue->control->sq_tail);
	struct ringway_guard *guard = &queue->guard;
	u32 tail = guard->tail, wanted;
	int err = 0;

	if (unlikely(end >= queue->entries))
		return -EINVAL;

	/* The completion doorbell is rung only when its entries are needed. */
	wanted = distance(queue, tail, end);
	if (likely(distance(queue, guard->released, tail) + wanted < queue->entries)) {
		harvest(queue);
	} else {
		ringway_guard_release_completions(queue);
		if (distance(queue, guard->released, tail) + wanted >= queue->entries)
			return -EINVAL;
	}

	while (guard->tail != end && !err)
		err = translate_run(queue, guard->tail < end ? end : queue->entries);

	if (likely(guard->tail != tail)) {
		guard->tally.doorbells++;
		/* writel() orders the commands before the doorbell. */
		writel(guard->tail, queue->sq_doorbell);
		WRITE_ONCE(queue->status->sq_head, guard->tail);
	}
	/* The test keeps the arguments from being worked out while nobody traces. */
	if (trace_ringway_nvme_submit_enabled())
		trace_ringway_nvme_submit(queue->drive->controller->address, queue->id,
					  distance(queue, tail, guard->tail), err);
	return err;
}

/* The stop is reported under the controller's lock, once the controller has let go. */
static noinline long await_stop(struct ringway_nvme_queue *queue)
{
	struct ringway_controller *controller = queue->drive->controller;
	int err = mutex_lock_killable(&controller->lock);

	if (err)
		return err;
	err = RINGWAY_QUEUE_ERROR(queue->status->word) ?: ECONNRESET;
	mutex_unlock(&controller->lock);
	return -err;
}

long ringway_guard_submit(struct ringway_nvme_queue *queue)
{
	int err;

	mutex_lock(&queue->lock);
	if (unlikely(!queue->running)) {
		mutex_unlock(&queue->lock);
		return await_stop(queue);
	}
	err = submit_locked(queue);
	mutex_unlock(&queue->lock);

	/* No interrupt follows a refusal, and the process may learn of it through epoll. */
	if (unlikely(err))
		wake_up_all(&queue->vector->waiters);
	return err;
}

bool ringway_guard_is_idle(struct ringway_nvme_queue *queue)
{
	harvest(queue);
	return queue->guard.seen == queue->guard.tail;
}

/* Whether a command in flight uses @mapping. The next request looks its buffer up afresh. */
bool ringway_guard_uses(struct ringway_nvme_queue *queue, const struct ringway_mapping *mapping)
{
	const unsigned long *slots = queue->guard.slots;
	bool used = false;
	u32 id;

	mutex_lock(&queue->lock);
	queue->guard.buffer_id = U64_MAX;
	if (!ringway_guard_is_idle(queue))
		for (id = 0; id < queue->entries; id++)
			used |= (slots[id] & ~(SLOT_BUSY | SLOT_WATCHED)) == (unsigned long)mapping;
	mutex_unlock(&queue->lock);
	return used;
}

/*
 * Returns whether the oldest requests have made no progress for the time-out.
 * Their age alone would not do: any user could then force a reset on everyone,
 * by queueing more work than the drive does in that time.
 */
bool ringway_guard_tick(struct ringway_nvme_queue *queue)
{
	struct ringway_guard *guard = &queue->guard;
	u32 id, watched = 0;

	if (ringway_guard_is_idle(queue)) {
		guard->watched = 0;
		return false;
	}

	for (id = 0; id < queue->entries; id++)
		watched += !!(guard->slots[id] & SLOT_WATCHED);
	if (watched && watched == guard->watched)
		return ++guard->stalled >= READ_ONCE(ringway_timeout_seconds);

	guard->stalled = 0;
	guard->watched = watched;
	for (id = 0; !watched && id < queue->entries; id++) {
		if (guard->slots[id]) {
			guard->slots[id] |= SLOT_WATCHED;
			guard->watched++;
		}
	}
	return false;
}

/* The controller has let go of the queue, so no id or buffer is in use any more. */
void ringway_guard_clear(struct ringway_nvme_queue *queue)
{
	struct ringway_guard *guard = &queue->guard;

	harvest(queue);
	memset(guard->slots, 0, queue->entries * sizeof(*guard->slots));
	guard->tail = 0;
	guard->seen = 0;
	guard->phase = 1;
	guard->released = 0;
	guard->watched = 0;
}
