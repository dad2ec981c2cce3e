// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Access counters. A queue's own only ever grow, so that the data path needs no
 * lock against a reset: resetting moves a baseline. The sums wrap, as they may.
 */
#include "nvme/queue.h"

#define COUNTER_COUNT (sizeof(struct ringway_queue_counters) / sizeof(u64))

static void subtract(struct ringway_queue_counters *sum, const struct ringway_queue_counters *term)
{
	const u64 *from = (const u64 *)term;
	u64 *to = (u64 *)sum;
	size_t i;

	for (i = 0; i < COUNTER_COUNT; i++)
		to[i] -= from[i];
}

static void add_tally(struct ringway_queue_counters *sum, const struct ringway_queue_tally *tally,
		      u32 block_size)
{
	sum->reads += READ_ONCE(tally->reads);
	sum->read_bytes += READ_ONCE(tally->read_blocks) * block_size;
	sum->writes += READ_ONCE(tally->writes);
	sum->written_bytes += READ_ONCE(tally->written_blocks) * block_size;
	sum->others += READ_ONCE(tally->others);
	sum->errors += READ_ONCE(tally->errors);
	sum->doorbells += READ_ONCE(tally->doorbells);
}

static void add_lifetime(struct ringway_queue_counters *sum, struct ringway_nvme_queue *queue)
{
	u32 block_size = queue->drive->rules.info.block_size;

	if (queue->direct) {
		add_tally(sum, &queue->control->tally, block_size);
		return;
	}
	mutex_lock(&queue->lock);
	/* Counts the errors that have come since the last submit. */
	ringway_guard_is_idle(queue);
	add_tally(sum, &queue->guard.tally, block_size);
	mutex_unlock(&queue->lock);
}

/* Gives the counters since their last reset. */
void ringway_queue_count_up(struct ringway_nvme_queue *queue, struct ringway_queue_counters *sum,
			    bool reset)
{
	struct ringway_queue_counters lifetime = {};

	add_lifetime(&lifetime, queue);
	*sum = lifetime;
	subtract(sum, &queue->baseline);
	if (reset) {
		queue->baseline = lifetime;
		queue->cookie = ringway_next_cookie();
	}
}

/* For a queue that is leaving the controller. */
void ringway_queue_fold_counters(struct ringway_nvme_queue *queue)
{
	add_lifetime(&queue->drive->controller->counted, queue);
}

void ringway_controller_count_up(struct ringway_controller *controller,
				 struct ringway_queue_counters *sum)
{
	struct ringway_nvme_queue *queue;
	unsigned long id;

	*sum = controller->counted;
	xa_for_each(&controller->queues, id, queue)
		add_lifetime(sum, queue);
}

/* Resets the controller's counters, and those of its queues. */
void ringway_controller_reset_counters(struct ringway_controller *controller)
{
	struct ringway_queue_counters unused;
	struct ringway_nvme_queue *queue;
	unsigned long id;

	memset(&controller->counted, 0, sizeof(controller->counted));
	controller->cookie = ringway_next_cookie();
	xa_for_each(&controller->queues, id, queue) {
		ringway_queue_count_up(queue, &unused, true);
		subtract(&controller->counted, &queue->baseline);
	}
}
