// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Time-outs, stops and restarts: when the library completes requests itself. */
#include <string.h>

#include "nvme/queue.h"

static void swap_entries(struct queue *queue, uint32_t a, uint32_t b)
{
	struct ringway_queue *hot = &queue->hot;
	char *first = hot->submissions + a * hot->stride;
	char *second = hot->submissions + b * hot->stride;
	struct ringway_sqe spare;

	memcpy(&spare, first, hot->stride);
	memmove(first, second, hot->stride);
	memcpy(second, &spare, hot->stride);
}

/* Fails the first enqueued request. NVMe promises no order, so the last takes its place. */
void ringway_queue_refuse_next(struct queue *queue, int error)
{
	struct ringway_queue_control *control = queue->hot.control;

	control->sq_tail = (control->sq_tail ?: queue->entries) - 1;
	swap_entries(queue, control->sq_rung, control->sq_tail);
	ringway_queue_finish(queue, *ringway_queue_id_at(&queue->hot, control->sq_tail), error, 0);
}

/* Marks as watched the ids in flight: those that no enqueued or unused entry holds. */
static void watch_all_in_flight(struct queue *queue)
{
	const struct ringway_queue_control *control = queue->hot.control;
	uint32_t index = control->sq_rung;

	for (uint32_t id = 0; id < queue->entries; id++)
		queue->slots[id].watched = true;
	do {
		queue->slots[*ringway_queue_id_at(&queue->hot, index)].watched = false;
		index = next_entry(queue, index);
	} while (index != control->cq_head);

	queue->watched = distance(queue, control->cq_head, control->sq_rung);
	queue->stalled_ticks = 0;
}

static void reverse_entries(struct queue *queue, uint32_t first, uint32_t end)
{
	while (first + 1 < end)
		swap_entries(queue, first++, --end);
}

/* Fails what was in flight, and moves what was only enqueued to the start of the ring. */
static void stop(struct queue *queue, int error)
{
	struct ringway_queue_control *control = queue->hot.control;
	uint32_t index;

	ringway_queue_collect(queue, error);
	watch_all_in_flight(queue);
	index = control->cq_head;
	for (uint32_t id = 0; id < queue->entries; id++) {
		if (!queue->slots[id].watched)
			continue;
		ringway_queue_finish(queue, id, error, 0);
		*ringway_queue_id_at(&queue->hot, index) = id;
		index = next_entry(queue, index);
	}

	reverse_entries(queue, 0, control->sq_rung);
	reverse_entries(queue, control->sq_rung, queue->entries);
	reverse_entries(queue, 0, queue->entries);
	control->sq_tail = distance(queue, control->sq_rung, control->sq_tail);
	control->sq_rung = 0;
	control->cq_head = 0;
	control->cq_phase = 1;
	queue->released = 0;
	queue->stopped = true;
}

/* A second has passed on a direct queue. The rule is the module's for guarded ones. */
static void tick(struct queue *queue)
{
	struct ringway_ioc_header header = {};

	ringway_queue_collect(queue, 0);
	if (!queue->watched)
		watch_all_in_flight(queue);
	else if (++queue->stalled_ticks >= queue->layout.timeout_seconds)
		ringway_ioctl(queue->fd, RINGWAY_QUEUE_TIME_OUT, &header, "reset the controller");
}

/* Acts on whatever the module has said since the last call. */
void ringway_queue_follow_word(struct queue *queue)
{
	while (!queue->stopped) {
		/* Acquire: the last completions of a stopped queue come before the word. */
		uint32_t word = __atomic_load_n(queue->hot.word, __ATOMIC_ACQUIRE);

		if (word == queue->word)
			return;
		queue->word = word;
		if (RINGWAY_QUEUE_ERROR(word))
			stop(queue, -(int)RINGWAY_QUEUE_ERROR(word));
		else
			tick(queue);
	}
}

int ringway_queue_restart(struct queue *queue)
{
	struct ringway_ioc_header header = {};
	int err;

	if (queue->home)
		memset((void *)queue->hot.completions, 0,
		       queue->entries * sizeof(struct ringway_cqe));
	err = ringway_ioctl(queue->fd, RINGWAY_QUEUE_RESTART, &header, "restart the queue");
	if (err == -ENODEV || err == -EACCES)
		queue->final_error = err;
	if (err)
		return err;
	queue->stopped = false;
	queue->word = 0;
	return 0;
}
