// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Keeps a buffer registered while replies are due in it. */
#include <linux/slab.h>

#include "fpga/job.h"

static struct ringway_target *to_target(struct ringway_attachment *attachment)
{
	return container_of(attachment, struct ringway_target, attachment);
}

/* The context's lock keeps submits out, so there is nothing to pause or resume. */
static bool target_pause(struct ringway_attachment *attachment)
{
	bool idle;

	ringway_fpga_lock();
	idle = !to_target(attachment)->jobs;
	ringway_fpga_unlock();
	return idle;
}

static void target_resume(struct ringway_attachment *attachment)
{
}

static void target_detach(struct ringway_attachment *attachment)
{
	struct ringway_target *target = to_target(attachment);

	list_del(&attachment->node);
	list_del(&target->ring_node);
	kfree(target);
}

static const struct ringway_attachment_ops target_ops = {
	.pause = target_pause,
	.resume = target_resume,
	.detach = target_detach,
};

/* Makes one if there is none. Returns NULL if there is no memory. */
struct ringway_target *ringway_target_find(struct ringway_jobs *ring, struct ringway_buffer *buffer)
{
	struct ringway_attachment *attachment;
	struct ringway_target *target;

	list_for_each_entry(attachment, &buffer->attachments, node)
		if (attachment->ops == &target_ops && to_target(attachment)->ring == ring)
			return to_target(attachment);

	target = kzalloc(sizeof(*target), GFP_KERNEL_ACCOUNT);
	if (!target)
		return NULL;
	target->attachment.ops = &target_ops;
	target->ring = ring;
	target->buffer = buffer;
	list_add(&target->attachment.node, &buffer->attachments);
	list_add(&target->ring_node, &ring->targets);
	return target;
}

/* The ring has no unfinished job. */
void ringway_targets_free(struct ringway_jobs *ring)
{
	struct ringway_target *target, *next;

	list_for_each_entry_safe(target, next, &ring->targets, ring_node)
		target_detach(&target->attachment);
}
