// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Submits on a guarded queue, and on a direct one whose status has changed. */
#include <sys/ioctl.h>

#include "nvme/queue.h"

/* Returns 0, or the error at sq_rung. */
static int submit_guarded(struct queue *queue)
{
	struct ringway_queue_control *control = queue->hot.control;

	if (ringway_likely(!ioctl(queue->fd, RINGWAY_QUEUE_SUBMIT))) {
		control->sq_rung = control->sq_tail;
		return 0;
	}
	control->sq_rung = queue->status->sq_head;
	return -errno;
}

static void submit_some(struct queue *queue)
{
	int err = queue->stopped ? ringway_queue_restart(queue) : 0;

	if (err) {
		while (queue->hot.control->sq_rung != queue->hot.control->sq_tail)
			ringway_queue_refuse_next(queue, err);
	} else if (queue->direct) {
		ringway_queue_ring(&queue->hot);
	} else {
		err = submit_guarded(queue);
		if (err && !RINGWAY_QUEUE_ERROR(__atomic_load_n(queue->hot.word, __ATOMIC_RELAXED)))
			ringway_queue_refuse_next(queue, err);
	}
}

/* Apart, so that the common case below saves no registers. */
static __attribute__((__noinline__)) void submit_all(struct queue *queue)
{
	const struct ringway_queue_control *control = queue->hot.control;

	for (;;) {
		/* A queue that stopped while it was idle must not fail what comes afterwards. */
		ringway_queue_follow_word(queue);
		if (control->sq_rung == control->sq_tail)
			break;
		submit_some(queue);
	}
	ringway_queue_tune(queue);
}

void ringway_queue_submit_slowly(struct ringway_queue *hot)
{
	struct queue *queue = to_queue(hot);

	if (hot->control->sq_rung == hot->control->sq_tail)
		return;
	/* After a failure, the same call fails again for submit_all(), which deals with it. */
	if (queue->direct || queue->stopped || submit_guarded(queue))
		submit_all(queue);
}
