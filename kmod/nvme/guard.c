// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The data path of a guarded queue.
 *
 * Entry N of the process's ring becomes entry N of the controller's, and every
 * command gets one completion, so positions in all three rings compare. No more
 * is submitted than the completion ring has room for: a process that never
 * reads it cannot stall the controller.
 */
#include "nvme/queue.h"

static u32 next_entry(const struct ringway_nvme_queue *queue, u32 index)
{
	return index + 1 == queue->entries ? 0 : index + 1;
}

static u32 distance(const struct ringway_nvme_queue *queue, u32 from, u32 to)
{
	return to >= from ? to - from : to + queue->entries - from;
}

/* Frees the ids, and with them the buffers, of the commands that have completed. */
static __always_inline void harvest(struct ringway_nvme_queue *queue)
{
	const struct ringway_cqe *ring = queue->completions.memory;
	struct ringway_guard *guard = &queue->guard;
	u32 seen = guard->seen, phase = guard->phase;
	const u32 entries = queue->entries;

	while (seen != guard->tail) {
		u16 status = READ_ONCE(ring[seen].status), id;

		if (unlikely(status != phase)) {
			if ((status & 1) != phase)
				break;
			guard->counters.errors++;
		}
		/* The id must not be read before the phase bit. */
		dma_rmb();
		id = READ_ONCE(ring[seen].id);
		if (likely(id < entries))
			guard->slots[id].state = RINGWAY_SLOT_FREE;
		if (unlikely(++seen == entries)) {
			seen = 0;
			phase ^= 1;
		}
	}
	guard->seen = seen;
	guard->phase = phase;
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
static __always_inline void fetch(struct ringway_request *copy, const struct ringway_request *entry)
{
	copy->opcode = READ_ONCE(entry->opcode);
	copy->flags = READ_ONCE(entry->flags);
	copy->id = READ_ONCE(entry->id);
	copy->count = READ_ONCE(entry->count);
	copy->block = READ_ONCE(entry->block);
	copy->offset = READ_ONCE(entry->offset);
	copy->buffer = READ_ONCE(entry->buffer);
	copy->reserved = READ_ONCE(entry->reserved);
}

/* The mapping that the previous request used, since most batches use one buffer. */
struct last_buffer {
	const struct ringway_mapping *mapping;
	u64 id;
};

static __always_inline int add_data(struct ringway_nvme_queue *queue,
				    const struct ringway_request *request,
				    struct ringway_sqe *command, struct last_buffer *last)
{
	struct ringway_queue_counters *counters = &queue->guard.counters;
	u64 bytes = (u64)request->count * queue->drive->rules.info.block_size;
	int err;

	if (request->buffer != last->id) {
		last->mapping = xa_load(&queue->drive->by_buffer, request->buffer);
		if (unlikely(!last->mapping))
			return -EFAULT;
		last->id = request->buffer;
	}
	err = ringway_point_at(command, &last->mapping->table, request->offset, bytes);
	if (unlikely(err))
		return err;

	if (request->opcode == RINGWAY_OP_READ) {
		counters->reads++;
		counters->read_bytes += bytes;
	} else {
		counters->writes++;
		counters->written_bytes += bytes;
	}
	return 0;
}

static __always_inline int translate(struct ringway_nvme_queue *queue, u32 index,
				     struct last_buffer *last)
{
	struct ringway_sqe *command = (struct ringway_sqe *)queue->commands.memory + index;
	struct ringway_request request;
	struct ringway_slot *slot;
	int err;

	fetch(&request, &queue->guard.requests[index]);
	if (unlikely(request.id >= queue->entries))
		return -EINVAL;
	slot = &queue->guard.slots[array_index_nospec(request.id, queue->entries)];
	if (unlikely(slot->state != RINGWAY_SLOT_FREE))
		return -EINVAL;
	err = ringway_check_request(&queue->drive->rules, &request);
	if (unlikely(err))
		return err;

	command->opcode = request.opcode;
	command->id = request.id;
	command->block = request.block;
	command->count_and_flags = (request.count - 1) | request.flags * RINGWAY_SQE_FUA;
	if (likely(request.opcode == RINGWAY_OP_READ || request.opcode == RINGWAY_OP_WRITE)) {
		err = add_data(queue, &request, command, last);
		if (unlikely(err))
			return err;
		slot->mapping = last->mapping;
	} else {
		ringway_finish_dataless(command, request.count, queue->ranges.memory,
					queue->ranges.address);
		queue->guard.counters.others++;
		slot->mapping = NULL;
	}
	slot->state = RINGWAY_SLOT_BUSY;
	return 0;
}

static __always_inline int submit_locked(struct ringway_nvme_queue *queue)
{
	/* Acquire: the requests must not be read before the tail that covers them. */
	u32 end = smp_load_acquire(&queue->control->sq_tail);
	struct last_buffer last = { .id = U64_MAX };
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

	for (; tail != end; tail = next_entry(queue, tail)) {
		err = translate(queue, tail, &last);
		if (unlikely(err))
			break;
	}

	if (likely(tail != guard->tail)) {
		guard->tail = tail;
		guard->counters.doorbells++;
		/* writel() orders the commands before the doorbell. */
		writel(tail, queue->sq_doorbell);
		WRITE_ONCE(queue->status->sq_head, tail);
	}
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

/* Whether a command in flight uses @mapping. */
bool ringway_guard_uses(struct ringway_nvme_queue *queue, const struct ringway_mapping *mapping)
{
	const struct ringway_slot *slots = queue->guard.slots;
	bool used = false;
	u32 id;

	mutex_lock(&queue->lock);
	if (!ringway_guard_is_idle(queue))
		for (id = 0; id < queue->entries; id++)
			used |= slots[id].state != RINGWAY_SLOT_FREE &&
				slots[id].mapping == mapping;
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
		watched += guard->slots[id].state == RINGWAY_SLOT_WATCHED;
	if (watched && watched == guard->watched)
		return ++guard->stalled >= READ_ONCE(ringway_timeout_seconds);

	guard->stalled = 0;
	guard->watched = watched;
	for (id = 0; !watched && id < queue->entries; id++) {
		if (guard->slots[id].state == RINGWAY_SLOT_BUSY) {
			guard->slots[id].state = RINGWAY_SLOT_WATCHED;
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
