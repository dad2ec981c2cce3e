// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Buffers whose memory belongs to another driver, such as a GPU's. */
#include <linux/dma-resv.h>
#include <linux/module.h>

#include "core/dmabuf.h"

/* MODULE_IMPORT_NS(), in the one spelling that kernels before and after 6.13 both take. */
MODULE_INFO(import_ns, "DMA_BUF");

/* Backs @buffer with the dma-buf @fd. The buffer owns the reference, even if this fails. */
int ringway_dmabuf_get(struct ringway_buffer *buffer, int fd, u64 offset, struct ringway_call *call)
{
	struct dma_buf *dmabuf = dma_buf_get(fd);

	if (IS_ERR(dmabuf))
		return ringway_fail(call, -EBADF, "descriptor %d is not a dma-buf", fd);
	buffer->dmabuf = dmabuf;
	buffer->dmabuf_start = offset - buffer->offset;

	if (!(dmabuf->file->f_mode & FMODE_WRITE))
		return ringway_fail(call, -EACCES, "the dma-buf is read-only");
	if (offset > dmabuf->size || buffer->length > dmabuf->size - offset)
		return ringway_fail(call, -EFAULT,
				    "%llu bytes at offset %llu overrun a dma-buf of %zu",
				    buffer->length, offset, dmabuf->size);
	return 0;
}

static void refuse_move(struct dma_buf_attachment *attachment)
{
	dev_warn_ratelimited(attachment->dev, "%s asked to move a dma-buf that is pinned\n",
			     attachment->dmabuf->exp_name);
}

/* Only a dynamic importer may ask for device memory. It then pins, as DMA cannot be paused. */
static const struct dma_buf_attach_ops attach_ops = {
	.allow_peer2peer = true,
	.move_notify = refuse_move,
};

static struct sg_table *pin_and_map(struct dma_buf_attachment *attachment)
{
	struct sg_table *table;
	int err;

	dma_resv_lock(attachment->dmabuf->resv, NULL);
	err = dma_buf_pin(attachment);
	table = err ? ERR_PTR(err) : dma_buf_map_attachment(attachment, DMA_BIDIRECTIONAL);
	if (!err && IS_ERR(table))
		dma_buf_unpin(attachment);
	dma_resv_unlock(attachment->dmabuf->resv);
	return table;
}

/* Returns whether @table has all of the buffer, in whole pages. */
static bool list_pages(struct sg_table *table, const struct ringway_buffer *buffer, u64 *addresses)
{
	u64 skip = buffer->dmabuf_start;
	struct scatterlist *segment;
	unsigned long count = 0;
	unsigned int i;

	for_each_sgtable_dma_sg(table, segment, i) {
		if (!PAGE_ALIGNED(sg_dma_address(segment) | sg_dma_len(segment)))
			return false;
		for (; skip < sg_dma_len(segment); skip += PAGE_SIZE) {
			addresses[count] = sg_dma_address(segment) + skip;
			if (++count == buffer->page_count)
				return true;
		}
		skip -= sg_dma_len(segment);
	}
	return false;
}

/**
 * ringway_dmabuf_map() - have the exporter pin a buffer, and map it for a device
 * @map: zeroed; for ringway_dmabuf_unmap(), whatever the result
 * @buffer: of a dma-buf
 * @device: that will do the DMA, once ringway_dmabuf_settle() has returned 0
 * @addresses: gets the DMA address of each of the buffer's pages
 * @call: gets the reason for a failure
 *
 * Return: 0 or a negative errno.
 */
int ringway_dmabuf_map(struct ringway_dmabuf_map *map, const struct ringway_buffer *buffer,
		       struct device *device, u64 *addresses, struct ringway_call *call)
{
	struct dma_buf *dmabuf = buffer->dmabuf;
	struct dma_buf_attachment *attachment = dma_buf_dynamic_attach(dmabuf, device, &attach_ops,
								       NULL);
	struct sg_table *table = IS_ERR(attachment) ? ERR_CAST(attachment) :
						      pin_and_map(attachment);

	if (IS_ERR(table)) {
		if (!IS_ERR(attachment))
			dma_buf_detach(dmabuf, attachment);
		return ringway_fail(call, PTR_ERR(table),
				    "its exporter, %s, cannot map it for %s (error %ld)",
				    dmabuf->exp_name, dev_name(device), PTR_ERR(table));
	}

	map->attachment = attachment;
	map->table = table;
	if (!list_pages(table, buffer, addresses))
		return ringway_fail(call, -EINVAL, "its exporter, %s, does not give whole pages",
				    dmabuf->exp_name);
	return 0;
}

/* Waits for the exporter to finish moving or clearing the memory, which may take any time. */
int ringway_dmabuf_settle(const struct ringway_buffer *buffer)
{
	long left = dma_resv_wait_timeout(buffer->dmabuf->resv, DMA_RESV_USAGE_KERNEL, true,
					  MAX_SCHEDULE_TIMEOUT);

	return min(left, 0L);
}

/* Does nothing if @map is not mapped. */
void ringway_dmabuf_unmap(struct ringway_dmabuf_map *map)
{
	struct dma_buf_attachment *attachment = map->attachment;

	if (!attachment)
		return;
	dma_resv_lock(attachment->dmabuf->resv, NULL);
	dma_buf_unmap_attachment(attachment, map->table, DMA_BIDIRECTIONAL);
	dma_buf_unpin(attachment);
	dma_resv_unlock(attachment->dmabuf->resv);
	dma_buf_detach(attachment->dmabuf, attachment);
	map->attachment = NULL;
}
