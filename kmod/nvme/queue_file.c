// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A queue's file: its creation, its ioctls, and waiting on it. */
#include <linux/module.h>
#include <linux/poll.h>

#include "core/file.h"
#include "nvme/queue.h"

static int queue_restart(void *object, void *args, struct ringway_call *call)
{
	struct ringway_nvme_queue *queue = object;
	struct ringway_controller *controller = queue->drive->controller;
	int err = ringway_controller_lock_awake(controller);

	if (err)
		return err;
	err = ringway_drive_revive(queue->drive, call);
	if (!err && queue->retired)
		err = ringway_fail(call, -ENODEV, "the queue was ended");
	if (!err && queue->exists)
		err = ringway_fail(call, -EALREADY, "the queue has not stopped");
	if (!err)
		err = ringway_queue_start(queue, call);
	mutex_unlock(&controller->lock);
	return err;
}

static int queue_time_out(void *object, void *args, struct ringway_call *call)
{
	struct ringway_nvme_queue *queue = object;
	struct ringway_controller *controller = queue->drive->controller;

	if (!queue->direct)
		return ringway_fail(call, -EPERM, "the module times a guarded queue itself");

	mutex_lock(&controller->lock);
	if (queue->exists)
		ringway_queue_time_out(queue);
	mutex_unlock(&controller->lock);
	return 0;
}

static int queue_end(void *object, void *args, struct ringway_call *call)
{
	ringway_queue_close(object);
	return 0;
}

static int queue_counters(void *object, void *data, struct ringway_call *call)
{
	struct ringway_ioc_queue_counters *args = data;
	struct ringway_nvme_queue *queue = object;
	struct ringway_controller *controller = queue->drive->controller;
	int err = mutex_lock_killable(&controller->lock);

	if (err)
		return err;
	ringway_queue_count_up(queue, &args->counters, args->header.flags & RINGWAY_COUNTERS_RESET);
	mutex_unlock(&controller->lock);
	return 0;
}

static const struct ringway_ioctl queue_ioctls[] = {
	RINGWAY_IOCTL_ROW(RINGWAY_QUEUE_RESTART, queue_restart, struct ringway_ioc_header, reason,
			  0),
	RINGWAY_IOCTL_ROW(RINGWAY_QUEUE_TIME_OUT, queue_time_out, struct ringway_ioc_header, reason,
			  0),
	RINGWAY_IOCTL_ROW(RINGWAY_QUEUE_COUNTERS, queue_counters, struct ringway_ioc_queue_counters,
			  counters.doorbells, RINGWAY_COUNTERS_RESET),
	RINGWAY_IOCTL_ROW(RINGWAY_QUEUE_END, queue_end, struct ringway_ioc_header, reason, 0),
	RINGWAY_IOCTL_ROW(RINGWAY_QUEUE_LEND, ringway_queue_lend, struct ringway_ioc_queue_lend,
			  doorbells, 0),
	RINGWAY_IOCTL_ROW(RINGWAY_QUEUE_RECLAIM, ringway_queue_reclaim, struct ringway_ioc_header,
			  reason, 0),
	{}
};

static long queue_ioctl(struct file *file, unsigned int command, unsigned long args)
{
	struct ringway_nvme_queue *queue = file->private_data;

	if (likely(command == RINGWAY_QUEUE_SUBMIT && !queue->direct))
		return ringway_guard_submit(queue);
	return ringway_dispatch(queue_ioctls, queue, command, args);
}

/* Asks for an interrupt, and returns whether a completion is there already. */
static bool arm_and_look(struct ringway_nvme_queue *queue)
{
	struct ringway_queue_control *control = queue->control;
	bool ready;

	/* Even if a completion is there: edge-triggered epoll does not call again. */
	mutex_lock(&queue->lock);
	if (queue->running) {
		/* Some controllers hold back an interrupt until the last was acknowledged. */
		if (!queue->direct)
			ringway_guard_release_completions(queue);
		ringway_vector_arm(queue->vector);
	}
	/* A stopped queue's ring is stale: the word says that there is something to do. */
	ready = queue->running && ringway_queue_has_completion(queue, READ_ONCE(control->cq_head),
							       READ_ONCE(control->cq_phase));
	mutex_unlock(&queue->lock);
	return ready;
}

static __poll_t queue_poll(struct file *file, poll_table *wait)
{
	struct ringway_nvme_queue *queue = file->private_data;

	poll_wait(file, ringway_queue_waiters(queue), wait);
	if ((!queue->polled && arm_and_look(queue)) ||
	    READ_ONCE(queue->status->word) != READ_ONCE(queue->control->seen_word))
		return EPOLLIN | EPOLLRDNORM;
	return 0;
}

static int queue_release(struct inode *inode, struct file *file)
{
	ringway_queue_free(file->private_data);
	return 0;
}

static const struct file_operations queue_fops = {
	.owner = THIS_MODULE,
	.release = queue_release,
	.unlocked_ioctl = queue_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.poll = queue_poll,
	.mmap = ringway_queue_mmap,
};

static int add_and_start(struct ringway_nvme_queue *queue, struct ringway_call *call)
{
	struct ringway_controller *controller = queue->drive->controller;
	int err = ringway_controller_lock_awake(controller);

	if (err)
		return err;
	err = ringway_drive_revive(queue->drive, call);
	if (!err)
		err = ringway_queue_add(queue, call);
	if (!err)
		err = ringway_queue_lay_out(queue, call);
	if (!err)
		err = ringway_queue_start(queue, call);
	mutex_unlock(&controller->lock);
	return err;
}

/* The context's lock keeps the buffer until the queue counts as direct, and keeps it itself. */
static int start_in_buffer(struct ringway_nvme_queue *queue, struct ringway_call *call)
{
	struct ringway_context *context = queue->drive->context;
	int err;

	mutex_lock(&context->lock);
	err = ringway_queue_place_rings(queue, call) ?: add_and_start(queue, call);
	mutex_unlock(&context->lock);
	return err;
}

static int check_args(struct ringway_nvme_drive *drive, const struct ringway_ioc_queue_create *args,
		      struct ringway_call *call)
{
	bool direct = args->header.flags & RINGWAY_QUEUE_DIRECT;
	bool polled = args->header.flags & RINGWAY_QUEUE_POLLED;
	u32 max_depth = drive->rules.info.max_depth;

	if (args->reserved)
		return -EINVAL;
	if (!args->depth || args->depth > max_depth)
		return ringway_fail(call, -EINVAL, "the depth is %u, and this drive takes 1 to %u",
				    args->depth, max_depth);
	if (polled && !direct)
		return ringway_fail(call, -EINVAL, "only a direct queue can be polled");
	if (args->ring_buffer && !polled)
		return ringway_fail(call, -EINVAL,
				    "only a polled direct queue can have its rings in a buffer");
	return direct ? ringway_drive_allow_direct(drive, call) : 0;
}

int ringway_queue_open(void *object, void *data, struct ringway_call *call)
{
	struct ringway_ioc_queue_create *args = data;
	struct ringway_nvme_drive *drive = object;
	struct ringway_nvme_queue *queue;
	int err = check_args(drive, args, call);

	if (err)
		return err;
	queue = ringway_queue_alloc(drive, args);
	if (!queue)
		return ringway_fail(call, -ENOMEM, "no memory for rings of depth %u", args->depth);

	err = args->ring_buffer ? start_in_buffer(queue, call) : add_and_start(queue, call);
	if (!err)
		err = ringway_file_create(call, "[ringway-queue]", &queue_fops, queue);
	if (err) {
		ringway_queue_free(queue);
		return err;
	}
	*args = queue->layout;
	return 0;
}
