// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Reaps what the inline path leaves, and sleeps until there is something. */
#include <poll.h>
#include <time.h>

#include "clock.h"
#include "nvme/queue.h"

#define NAP_NS 50000

static void deliver(struct queue *queue, const struct ringway_completion *completion)
{
	queue->done[(queue->done_first + queue->done_count++) % queue->entries] = *completion;
}

static void finish_part(struct queue *queue, struct split *split, int error, uint32_t status)
{
	if (error && !split->completion.error) {
		split->completion.error = error;
		split->completion.status = status;
		if (queue->backlog.split == split)
			ringway_backlog_drop(queue);
	}
	if (--split->parts || queue->backlog.split == split)
		return;

	deliver(queue, &split->completion);
	split->next_free = queue->free_splits;
	queue->free_splits = split;
	queue->splits_live--;
}

/* Ends the command with @id. The caller puts the id back into the ring. */
void ringway_queue_finish(struct queue *queue, unsigned int id, int error, uint32_t status)
{
	struct ringway_completion whole = { ringway_queue_tags(&queue->hot)[id], error, status };
	struct slot slot = queue->slots[id];

	queue->slots[id] = (struct slot){};
	if (slot.watched) {
		queue->watched--;
		queue->stalled_ticks = 0;
	}
	if (slot.split)
		finish_part(queue, slot.split, error, status);
	else
		deliver(queue, &whole);
}

/* Whether @status comes of the module deleting the queue. It says so before it does. */
static bool is_aborted_by_stop(const struct queue *queue, uint32_t status)
{
	return (status & RINGWAY_STATUS_CODE_MASK) == RINGWAY_STATUS_QUEUE_DELETED &&
	       __atomic_load_n(&queue->status->stopping, __ATOMIC_RELAXED);
}

/* Finishes the commands that the controller has completed. @stop_error is 0 on a running queue. */
void ringway_queue_collect(struct queue *queue, int stop_error)
{
	struct ringway_queue_control *control = queue->hot.control;

	while (control->cq_head != control->sq_rung) {
		const struct ringway_cqe *entry = &queue->hot.completions[control->cq_head];
		/* Acquire: neither the id nor the data may be read before the phase bit. */
		uint32_t status = __atomic_load_n(&entry->status, __ATOMIC_ACQUIRE);
		uint32_t head = next_entry(queue, control->cq_head);

		if ((status & 1) != control->cq_phase)
			break;
		status = status >> 1 & RINGWAY_STATUS_CODE_MASK ? status >> 1 : 0;

		if (is_aborted_by_stop(queue, status)) {
			/* The module is about to say why. */
			if (!stop_error)
				break;
			ringway_queue_finish(queue, entry->id, stop_error, 0);
		} else {
			ringway_queue_finish(queue, entry->id, ringway_status_error(status),
					     status);
			control->tally.errors += status != 0;
		}

		*ringway_queue_id_at(&queue->hot, control->cq_head) = entry->id;
		control->cq_phase ^= !head;
		/* Release: the entry must have been read before the controller may reuse it. */
		__atomic_store_n(&control->cq_head, head, __ATOMIC_RELEASE);
	}
}

unsigned int ringway_queue_reap_slowly(struct ringway_queue *hot,
				       struct ringway_completion *completions, unsigned int max)
{
	struct queue *queue = to_queue(hot);
	unsigned int count = 0;

	ringway_queue_collect(queue, 0);
	ringway_queue_follow_word(queue);

	/* Again if the submit failed the request, because 0 must mean that nothing is left. */
	do {
		for (; count < max && queue->done_count; count++, queue->done_count--) {
			completions[count] = queue->done[queue->done_first];
			queue->done_first = next_entry(queue, queue->done_first);
		}
		if (ringway_backlog_enqueue(queue))
			ringway_queue_submit_slowly(hot);
	} while (count < max && queue->done_count);

	if (queue->polled_by_caller)
		ringway_queue_release_completions(queue);
	ringway_queue_tune(queue);
	return count;
}

int ringway_queue_fd(struct ringway_queue *hot)
{
	struct queue *queue = to_queue(hot);

	if (queue->home)
		return ringway_fail(-EOPNOTSUPP,
				    "a queue with its rings in a buffer has no interrupt");

	/* The caller may now sleep at any time, so the completion doorbell cannot be put off. */
	queue->polled_by_caller = true;
	ringway_queue_release_completions(queue);
	ringway_queue_tune(queue);
	return queue->fd;
}

/* Returns as poll() does. With no interrupt, anything may have come after a short sleep. */
static int sleep_on(const struct queue *queue, int timeout_ms)
{
	struct pollfd file = { .fd = queue->fd, .events = POLLIN };
	const struct timespec nap = { .tv_nsec = NAP_NS };

	return queue->home ? ppoll(&file, 1, &nap, NULL) ?: 1 : poll(&file, 1, timeout_ms);
}

int ringway_queue_wait(struct ringway_queue *hot, struct ringway_completion *completions,
		       unsigned int max, int timeout_ms)
{
	struct queue *queue = to_queue(hot);
	int64_t deadline = timeout_ms > 0 ? ringway_now_ns() / NS_PER_MS + timeout_ms : 0;

	ringway_queue_submit(hot);
	for (;;) {
		unsigned int count = ringway_queue_reap(hot, completions, max);
		int ready;

		if (count || !max || !timeout_ms || !is_outstanding(queue))
			return count;

		ringway_queue_release_completions(queue);
		ready = sleep_on(queue, timeout_ms);
		if (ready < 0)
			return ringway_fail_errno("cannot wait for the queue");
		if (timeout_ms > 0) {
			int64_t left = ready ? deadline - ringway_now_ns() / NS_PER_MS : 0;

			timeout_ms = left > 0 ? left : 0;
		}
	}
}
