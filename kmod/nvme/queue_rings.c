// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Rings in a registered buffer, which the module gives to the controller and never touches. */
#include "nvme/queue.h"

/* Most controllers take only a ring that is in one piece (CAP.CQR). */
static int place(struct ringway_dma *ring, const struct ringway_page_table *table, u64 offset,
		 u32 size, struct ringway_call *call)
{
	const u64 *pages;
	u32 i;

	if (offset > table->length || size > table->length - offset)
		return ringway_fail(call, -EFAULT,
				    "a ring of %u bytes at offset %llu overruns a buffer of %llu",
				    size, offset, table->length);
	if (!PAGE_ALIGNED(table->offset + offset))
		return ringway_fail(call, -EINVAL, "a ring must start on a page boundary");

	pages = table->addresses + PHYS_PFN(table->offset + offset);
	for (i = 1; i < PFN_UP(size); i++)
		if (pages[i] != pages[0] + PFN_PHYS(i))
			return ringway_fail(
				call, -EINVAL,
				"a ring of %u bytes must be in one piece for the controller, and the buffer breaks after %llu; use a smaller depth",
				size, PFN_PHYS(i));
	ring->address = pages[0];
	return 0;
}

/* The context is locked. */
int ringway_queue_place_rings(struct ringway_nvme_queue *queue, struct ringway_call *call)
{
	const struct ringway_ioc_queue_create *layout = &queue->layout;
	struct ringway_mapping *mapping = ringway_mapping_get(queue->drive, layout->ring_buffer,
							      call);
	u32 sq_size = queue->entries * sizeof(struct ringway_sqe);
	u32 cq_size = queue->entries * sizeof(struct ringway_cqe);
	int err;

	if (IS_ERR(mapping))
		return PTR_ERR(mapping);
	err = place(&queue->commands, &mapping->table, layout->sq_offset, sq_size, call);
	if (!err)
		err = place(&queue->completions, &mapping->table, layout->cq_offset, cq_size, call);
	if (err)
		return err;
	if (layout->sq_offset < layout->cq_offset + cq_size &&
	    layout->cq_offset < layout->sq_offset + sq_size)
		return ringway_fail(call, -EINVAL, "the rings overlap");

	mapping->exported = true;
	return 0;
}
