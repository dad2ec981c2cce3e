// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Buffers, mapped for a drive's controller. */
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "nvme/drive.h"
#include "nvme/queue.h"

static struct ringway_mapping *to_mapping(struct ringway_attachment *attachment)
{
	return container_of(attachment, struct ringway_mapping, attachment);
}

static u32 address_count(const struct ringway_page_table *table)
{
	return table->page_count + ringway_list_count(table->page_count);
}

/* The controller is locked, and no command that uses the mapping is in flight. */
static void mapping_unmap(struct ringway_mapping *mapping)
{
	u32 i;

	for (i = 0; i < ringway_list_count(mapping->table.page_count); i++)
		ringway_dma_unmap(&mapping->lists[i]);
	if (mapping->mapped)
		dma_unmap_sgtable(&mapping->drive->controller->pdev->dev, &mapping->pages,
				  DMA_BIDIRECTIONAL, RINGWAY_DMA_ATTRS);
	mapping->mapped = false;
	ringway_dmabuf_unmap(mapping->imported);
	mapping->imported = NULL;
}

/* The context is locked. Undoes as much as was done. */
static void mapping_free(struct ringway_mapping *mapping)
{
	struct ringway_nvme_drive *drive = mapping->drive;
	u32 i;

	mutex_lock(&drive->controller->lock);
	mapping_unmap(mapping);
	list_del(&mapping->node);
	mutex_unlock(&drive->controller->lock);

	for (i = 0; i < ringway_list_count(mapping->table.page_count); i++)
		ringway_dma_free(&mapping->lists[i]);
	sg_free_table(&mapping->pages);
	kvfree(mapping->table.addresses);
	list_del(&mapping->attachment.node);
	ringway_buffer_put(mapping->buffer);
	kvfree(mapping);
	drive->mapping_count--;
}

static bool mapping_pause(struct ringway_attachment *attachment)
{
	struct ringway_mapping *mapping = to_mapping(attachment);
	struct ringway_nvme_drive *drive = mapping->drive;
	struct ringway_nvme_queue *queue;
	bool busy = false;
	unsigned long id;

	/* A submit that found the mapping before this holds its queue's lock, and is seen below. */
	xa_store(&drive->by_buffer, mapping->buffer->id, NULL, GFP_KERNEL);

	mutex_lock(&drive->controller->lock);
	xa_for_each(&drive->controller->queues, id, queue)
		if (queue->drive == drive && !queue->direct)
			busy |= ringway_guard_uses(queue, mapping);
	mutex_unlock(&drive->controller->lock);
	return !busy;
}

static void mapping_resume(struct ringway_attachment *attachment)
{
	struct ringway_mapping *mapping = to_mapping(attachment);

	xa_store(&mapping->drive->by_buffer, mapping->buffer->id, mapping, GFP_KERNEL);
}

static bool has_direct_queues(struct ringway_nvme_drive *drive)
{
	bool any;

	mutex_lock(&drive->controller->lock);
	any = drive->direct_queues;
	mutex_unlock(&drive->controller->lock);
	return any;
}

static void mapping_detach(struct ringway_attachment *attachment)
{
	struct ringway_mapping *mapping = to_mapping(attachment);

	xa_erase(&mapping->drive->by_buffer, mapping->buffer->id);
	list_del_init(&attachment->node);
	if (!mapping->exported || !has_direct_queues(mapping->drive))
		mapping_free(mapping);
}

static const struct ringway_attachment_ops mapping_ops = {
	.pause = mapping_pause,
	.resume = mapping_resume,
	.detach = mapping_detach,
};

/* Frees @all mappings, or those that only a direct queue kept if the last such is gone. */
void ringway_mappings_collect(struct ringway_nvme_drive *drive, bool all)
{
	struct ringway_mapping *mapping, *next;

	/* The list changes only under both locks, so either is enough to walk it. */
	mutex_lock(&drive->context->lock);
	if (!has_direct_queues(drive))
		list_for_each_entry_safe(mapping, next, &drive->mappings, node)
			if (all || list_empty(&mapping->attachment.node))
				mapping_free(mapping);
	mutex_unlock(&drive->context->lock);
}

/* The controller is locked and disabled. Its next driver may bring another IOMMU domain. */
void ringway_drives_unmap(struct ringway_controller *controller)
{
	struct ringway_mapping *mapping;
	struct ringway_nvme_drive *drive;

	list_for_each_entry(drive, &controller->drives, node)
		list_for_each_entry(mapping, &drive->mappings, node)
			mapping_unmap(mapping);
}

/* Everything that needs no controller, so that its lock is not held over reclaim. */
static int mapping_alloc_tables(struct ringway_mapping *mapping)
{
	struct ringway_buffer *buffer = mapping->buffer;
	struct ringway_page_table *table = &mapping->table;
	int err = 0;
	u32 i;

	table->addresses = kvmalloc_array(address_count(table), sizeof(u64), GFP_KERNEL_ACCOUNT);
	if (!table->addresses)
		return -ENOMEM;
	for (i = 0; !err && i < ringway_list_count(table->page_count); i++)
		err = ringway_dma_alloc(&mapping->lists[i], PAGE_SIZE);
	if (!err)
		err = xa_reserve(&mapping->drive->by_buffer, buffer->id, GFP_KERNEL);
	if (err || buffer->dmabuf)
		return err;
	return ringway_buffer_make_table(buffer, &mapping->pages);
}

static int map_pages(struct ringway_mapping *mapping, struct device *device)
{
	int err = dma_map_sgtable(device, &mapping->pages, DMA_BIDIRECTIONAL, RINGWAY_DMA_ATTRS);

	if (err)
		return err;
	mapping->mapped = true;
	if (!ringway_buffer_list_pages(mapping->buffer, &mapping->pages, mapping->table.addresses))
		return -EINVAL;
	return ringway_dma_table_bounces(device, &mapping->pages) ? -EOPNOTSUPP : 0;
}

static int map_dmabuf(struct ringway_mapping *mapping, struct device *device,
		      struct ringway_call *call)
{
	struct ringway_page_table *table = &mapping->table;
	int err = ringway_dmabuf_map(&mapping->imported, mapping->buffer, device, table->addresses,
				     call);
	u32 i;

	for (i = 0; !err && i < table->page_count; i++)
		if (ringway_dma_bounces(device, table->addresses[i]))
			return -EOPNOTSUPP;
	return err;
}

static int mapping_map(struct ringway_mapping *mapping, struct ringway_call *call)
{
	struct device *device = &mapping->drive->controller->pdev->dev;
	struct ringway_page_table *table = &mapping->table;
	int err = mapping->buffer->dmabuf ? map_dmabuf(mapping, device, call) :
					    map_pages(mapping, device);
	u32 i;

	if (err)
		return err;

	/* From the last, because each list holds the address of a later one. */
	for (i = ringway_list_count(table->page_count); i--;) {
		ringway_fill_prp_list(table, i, mapping->lists[i].memory);
		err = ringway_dma_map(&mapping->lists[i], device);
		if (err)
			return err;
		table->addresses[table->page_count + i] = mapping->lists[i].address;
	}
	return 0;
}

static int mapping_set_up(struct ringway_mapping *mapping, struct ringway_call *call)
{
	struct ringway_nvme_drive *drive = mapping->drive;
	struct ringway_controller *controller = drive->controller;
	int err = mapping_alloc_tables(mapping) ?: ringway_controller_lock_awake(controller);

	if (err)
		return err;
	list_add(&mapping->node, &drive->mappings);
	err = ringway_drive_revive(drive, call) ?: mapping_map(mapping, call);
	mutex_unlock(&controller->lock);

	if (!err && mapping->buffer->dmabuf)
		return ringway_dmabuf_settle(mapping->buffer);
	if (err == -EOPNOTSUPP && !call->reason[0])
		return ringway_fail(
			call, err,
			"the controller reaches this memory only through bounce buffers (swiotlb)");
	return err;
}

static struct ringway_mapping *mapping_create(struct ringway_nvme_drive *drive,
					      struct ringway_buffer *buffer,
					      struct ringway_call *call)
{
	struct ringway_mapping *mapping;
	int err;

	if (drive->mapping_count == RINGWAY_MAX_BUFFERS)
		return ERR_PTR(ringway_fail(
			call, -ENOSPC,
			"a drive maps at most %u buffers, and keeps those of a direct queue until it closes",
			RINGWAY_MAX_BUFFERS));
	mapping = kvzalloc(struct_size(mapping, lists, ringway_list_count(buffer->page_count)),
			   GFP_KERNEL_ACCOUNT);
	if (!mapping)
		return ERR_PTR(-ENOMEM);

	mapping->table.length = buffer->length;
	mapping->table.offset = buffer->offset;
	mapping->table.page_count = buffer->page_count;
	mapping->drive = drive;
	drive->mapping_count++;
	mapping->buffer = buffer;
	kref_get(&buffer->ref);
	mapping->attachment.ops = &mapping_ops;
	list_add(&mapping->attachment.node, &buffer->attachments);
	INIT_LIST_HEAD(&mapping->node);

	err = mapping_set_up(mapping, call);
	if (err) {
		xa_erase(&drive->by_buffer, buffer->id);
		mapping_free(mapping);
		return ERR_PTR(err);
	}
	mapping_resume(&mapping->attachment);
	return mapping;
}

/* Maps buffer @id if the drive has not yet. The context is locked, and keeps the result alive. */
struct ringway_mapping *ringway_mapping_get(struct ringway_nvme_drive *drive, u32 id,
					    struct ringway_call *call)
{
	struct ringway_buffer *buffer = ringway_buffer_find(drive->context, id, call);

	if (IS_ERR(buffer))
		return ERR_CAST(buffer);
	return xa_load(&drive->by_buffer, id) ?: mapping_create(drive, buffer, call);
}

static int map_and_export(struct ringway_nvme_drive *drive,
			  const struct ringway_ioc_drive_map *args, struct ringway_call *call)
{
	struct ringway_mapping *mapping = ringway_mapping_get(drive, args->buffer, call);

	if (IS_ERR(mapping))
		return PTR_ERR(mapping);
	if (!args->address_count)
		return 0;

	if (args->address_count != address_count(&mapping->table))
		return ringway_fail(call, -EINVAL, "the buffer has %u addresses",
				    address_count(&mapping->table));
	mapping->exported = true;
	if (copy_to_user(u64_to_user_ptr(args->addresses), mapping->table.addresses,
			 args->address_count * sizeof(u64)))
		return -EFAULT;
	return 0;
}

int ringway_drive_map(void *object, void *data, struct ringway_call *call)
{
	struct ringway_ioc_drive_map *args = data;
	struct ringway_nvme_drive *drive = object;
	int err = args->address_count ? ringway_drive_allow_direct(drive, call) : 0;

	if (err)
		return err;
	mutex_lock(&drive->context->lock);
	err = map_and_export(drive, args, call);
	mutex_unlock(&drive->context->lock);
	return err;
}
