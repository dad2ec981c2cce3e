// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A job ring's file: its creation, its ioctls, and waiting on it. */
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "core/file.h"
#include "fpga/job.h"

static DEFINE_MUTEX(shares_lock);
static LIST_HEAD(shares);

static struct ringway_share *share_find_or_add(struct pid *pid)
{
	struct ringway_share *share;

	list_for_each_entry(share, &shares, node)
		if (share->pid == pid)
			return share;
	share = kzalloc(sizeof(*share), GFP_KERNEL_ACCOUNT);
	if (share) {
		share->pid = get_pid(pid);
		list_add(&share->node, &shares);
	}
	return share;
}

/* All of a process's rings have one share, so more rings earn it nothing. */
static int share_join(struct ringway_jobs *ring, struct ringway_call *call)
{
	struct ringway_share *share;
	int err = 0;

	mutex_lock(&shares_lock);
	share = share_find_or_add(task_tgid(current));
	if (!share) {
		err = -ENOMEM;
	} else if (share->rings == RINGWAY_JOBS_MAX_RINGS) {
		err = ringway_fail(call, -EMFILE, "a process has at most %u job rings",
				   RINGWAY_JOBS_MAX_RINGS);
	} else {
		share->rings++;
		ring->share = share;
	}
	mutex_unlock(&shares_lock);
	return err;
}

static void share_leave(struct ringway_share *share)
{
	mutex_lock(&shares_lock);
	if (!--share->rings) {
		list_del(&share->node);
		put_pid(share->pid);
		kfree(share);
	}
	mutex_unlock(&shares_lock);
}

static int ring_cancel(void *object, void *data, struct ringway_call *call)
{
	struct ringway_ioc_jobs_cancel *args = data;
	struct ringway_jobs *ring = object;
	int err;

	if (args->reserved)
		return -EINVAL;
	err = mutex_lock_killable(&ring->context->lock);
	if (err)
		return err;
	if (args->header.flags & RINGWAY_JOBS_CANCEL_ALL)
		args->cancelled = ringway_jobs_cancel_all(ring);
	else
		args->cancelled = ringway_jobs_cancel_tag(ring, args->tag);
	mutex_unlock(&ring->context->lock);
	return 0;
}

static const struct ringway_ioctl ring_ioctls[] = {
	RINGWAY_IOCTL_ROW(RINGWAY_JOBS_CANCEL, ring_cancel, struct ringway_ioc_jobs_cancel,
			  reserved, RINGWAY_JOBS_CANCEL_ALL),
	{}
};

static long ring_ioctl(struct file *file, unsigned int command, unsigned long args)
{
	if (likely(command == RINGWAY_JOBS_SUBMIT))
		return ringway_jobs_submit(file->private_data);
	return ringway_dispatch(ring_ioctls, file->private_data, command, args);
}

static __poll_t ring_poll(struct file *file, poll_table *wait)
{
	struct ringway_jobs *ring = file->private_data;

	poll_wait(file, &ring->waiters, wait);
	/* Pairs with wq_has_sleeper() in ringway_jobs_publish(). */
	smp_mb();
	if (ringway_jobs_are_ready(ring, READ_ONCE(ring->status->cq_tail)))
		return EPOLLIN | EPOLLRDNORM;
	return 0;
}

static int ring_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct ringway_jobs *ring = file->private_data;
	bool submission = ringway_vma_is(vma, &ring->layout.submission);
	const struct ringway_region *region = submission ? &ring->layout.submission :
							   &ring->layout.completion;
	void *memory = submission ? (void *)ring->control : ring->status;

	return ringway_vma_prepare(vma, region, submission) ?:
		       ringway_vma_insert(vma, 0, memory, region->length);
}

/* It has no unfinished job. Undoes as much as was done. */
static void ring_free(struct ringway_jobs *ring)
{
	ringway_lanes_free(ring);
	mutex_lock(&ring->context->lock);
	ringway_targets_free(ring);
	mutex_unlock(&ring->context->lock);
	if (ring->share)
		share_leave(ring->share);
	kvfree(ring->by_tag);
	kvfree(ring->pool);
	vfree(ring->status);
	vfree(ring->control);
	ringway_context_put(ring->context);
	kfree(ring);
}

static int ring_release(struct inode *inode, struct file *file)
{
	ringway_jobs_cancel_all(file->private_data);
	ring_free(file->private_data);
	return 0;
}

static const struct file_operations ring_fops = {
	.owner = THIS_MODULE,
	.release = ring_release,
	.unlocked_ioctl = ring_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.poll = ring_poll,
	.mmap = ring_mmap,
};

static int ring_allocate(struct ringway_jobs *ring, struct ringway_call *call)
{
	const gfp_t gfp = GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_NOWARN;
	struct ringway_ioc_jobs_create *layout = &ring->layout;
	u32 i, entries = roundup_pow_of_two(layout->depth);

	layout->entries = entries;
	layout->submission.offset = 0;
	layout->submission.length = PAGE_ALIGN(RINGWAY_JOBS_RING_OFFSET +
					       entries * sizeof(*ring->requests));
	layout->completion.offset = layout->submission.length;
	layout->completion.length = PAGE_ALIGN(RINGWAY_JOBS_RING_OFFSET +
					       entries * sizeof(*ring->completions));

	ring->control = __vmalloc(layout->submission.length, gfp);
	ring->status = __vmalloc(layout->completion.length, gfp);
	ring->pool = kvmalloc_array(entries, sizeof(*ring->pool), gfp);
	ring->by_tag = kvmalloc_array(entries, sizeof(*ring->by_tag), gfp);
	if (!ring->control || !ring->status || !ring->pool || !ring->by_tag)
		return ringway_fail(call, -ENOMEM, "no memory for rings of depth %u",
				    layout->depth);

	ring->requests = (void *)ring->control + RINGWAY_JOBS_RING_OFFSET;
	ring->completions = (void *)ring->status + RINGWAY_JOBS_RING_OFFSET;
	ring->spare = ring->pool;
	for (i = 1; i < entries; i++)
		ring->pool[i - 1].next = &ring->pool[i];
	return 0;
}

int ringway_jobs_open(void *object, void *data, struct ringway_call *call)
{
	struct ringway_ioc_jobs_create *args = data;
	struct ringway_jobs *ring;
	int err;

	if (!args->depth || args->depth > RINGWAY_JOBS_MAX_DEPTH)
		return ringway_fail(call, -EINVAL, "the depth is %u, and a job ring takes 1 to %u",
				    args->depth, RINGWAY_JOBS_MAX_DEPTH);
	ring = kzalloc(sizeof(*ring), GFP_KERNEL_ACCOUNT);
	if (!ring)
		return -ENOMEM;
	ring->context = ringway_context_get(object);
	ring->layout = *args;
	init_waitqueue_head(&ring->waiters);
	INIT_LIST_HEAD(&ring->lanes);
	INIT_LIST_HEAD(&ring->targets);
	INIT_LIST_HEAD(&ring->changed_node);

	err = share_join(ring, call) ?: ring_allocate(ring, call);
	if (!err)
		err = ringway_file_create(call, "[ringway-jobs]", &ring_fops, ring);
	if (err) {
		ring_free(ring);
		return err;
	}
	*args = ring->layout;
	return 0;
}
