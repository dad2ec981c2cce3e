// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Buffers whose memory belongs to another driver, such as a GPU's. */
#include <linux/dma-resv.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "core/dmabuf.h"

/* MODULE_IMPORT_NS(), in the one spelling that kernels before and after 6.13 both take. */
MODULE_INFO(import_ns, "DMA_BUF");

/**
 * struct ringway_dmabuf_map - a dma-buf, pinned and mapped for one device
 * @attachment: whose importer_priv this is
 * @table: the whole dma-buf. It has DMA addresses, and perhaps no pages.
 * @ref: one for each buffer that the device uses
 *
 * An exporter maps all of a dma-buf or nothing, and charges nobody for the tables
 * and the address space. So all the buffers in one dma-buf share one map.
 */
struct ringway_dmabuf_map {
	struct dma_buf_attachment *attachment;
	struct sg_table *table;
	struct kref ref;
};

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

static struct ringway_dmabuf_map *map_create(struct dma_buf *dmabuf, struct device *device)
{
	struct ringway_dmabuf_map *map = kzalloc(sizeof(*map), GFP_KERNEL_ACCOUNT);
	int err;

	if (!map)
		return ERR_PTR(-ENOMEM);
	kref_init(&map->ref);
	map->attachment = dma_buf_dynamic_attach(dmabuf, device, &attach_ops, map);
	err = PTR_ERR_OR_ZERO(map->attachment);
	if (err)
		goto free;
	map->table = pin_and_map(map->attachment);
	err = PTR_ERR_OR_ZERO(map->table);
	if (err)
		goto detach;
	return map;

detach:
	dma_buf_detach(dmabuf, map->attachment);
free:
	kfree(map);
	return ERR_PTR(err);
}

static void map_free(struct kref *ref)
{
	struct ringway_dmabuf_map *map = container_of(ref, struct ringway_dmabuf_map, ref);
	struct dma_buf_attachment *attachment = map->attachment;

	dma_resv_lock(attachment->dmabuf->resv, NULL);
	dma_buf_unmap_attachment(attachment, map->table, DMA_BIDIRECTIONAL);
	dma_buf_unpin(attachment);
	dma_resv_unlock(attachment->dmabuf->resv);
	dma_buf_detach(attachment->dmabuf, attachment);
	kfree(map);
}

/* Returns a new reference to the map that @device has already, or NULL. */
static struct ringway_dmabuf_map *map_find(struct dma_buf *dmabuf, struct device *device)
{
	struct ringway_dmabuf_map *map = NULL;
	struct dma_buf_attachment *attachment;

	dma_resv_lock(dmabuf->resv, NULL);
	list_for_each_entry(attachment, &dmabuf->attachments, node)
		if (attachment->dev == device && attachment->importer_ops == &attach_ops)
			map = attachment->importer_priv;
	dma_resv_unlock(dmabuf->resv);
	if (map)
		kref_get(&map->ref);
	return map;
}

/**
 * ringway_dmabuf_map() - have the exporter pin a buffer, and map it for a device
 * @map: points to NULL; for ringway_dmabuf_unmap(), whatever the result
 * @buffer: of a dma-buf
 * @device: that will do the DMA, once ringway_dmabuf_settle() has returned 0
 * @addresses: gets the DMA address of each of the buffer's pages
 * @call: gets the reason for a failure
 *
 * Context: the caller serialises this and ringway_dmabuf_unmap() for each device.
 * Return: 0 or a negative errno.
 */
int ringway_dmabuf_map(struct ringway_dmabuf_map **map, const struct ringway_buffer *buffer,
		       struct device *device, u64 *addresses, struct ringway_call *call)
{
	struct dma_buf *dmabuf = buffer->dmabuf;
	struct ringway_dmabuf_map *whole = map_find(dmabuf, device) ?: map_create(dmabuf, device);

	if (IS_ERR(whole))
		return ringway_fail(call, PTR_ERR(whole),
				    "its exporter, %s, cannot map it for %s (error %ld)",
				    dmabuf->exp_name, dev_name(device), PTR_ERR(whole));

	*map = whole;
	if (!ringway_buffer_list_pages(buffer, whole->table, addresses))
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

/* Does nothing if @map is NULL. */
void ringway_dmabuf_unmap(struct ringway_dmabuf_map *map)
{
	if (map)
		kref_put(&map->ref, map_free);
}
