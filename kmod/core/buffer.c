// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A context's registered buffers. */
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "core/buffer.h"
#include "core/dmabuf.h"

static void buffer_free(struct kref *ref)
{
	struct ringway_buffer *buffer = container_of(ref, struct ringway_buffer, ref);

	if (buffer->pages)
		ringway_unpin(&buffer->context->account, buffer->pages, buffer->page_count);
	if (buffer->dmabuf)
		dma_buf_put(buffer->dmabuf);
	kfree(buffer);
}

void ringway_buffer_put(struct ringway_buffer *buffer)
{
	lockdep_assert_held(&buffer->context->lock);
	kref_put(&buffer->ref, buffer_free);
}

/* Takes no reference: the result lasts while the context's lock is held. */
struct ringway_buffer *ringway_buffer_find(struct ringway_context *context, u32 id,
					   struct ringway_call *call)
{
	struct ringway_buffer *buffer = xa_load(&context->buffers, id);

	lockdep_assert_held(&context->lock);
	return buffer ?: ERR_PTR(ringway_fail(call, -ENOENT, "no buffer has id %u", id));
}

static unsigned long segment_pages(const struct ringway_buffer *buffer, unsigned long first)
{
	return ringway_pages_in_a_row(buffer->pages + first,
				      min_t(unsigned long, buffer->page_count - first,
					    UINT_MAX >> PAGE_SHIFT));
}

/*
 * Describes pinned pages, for sg_free_table(). sg_alloc_table_from_pages() would look
 * at each struct page twice, which costs more than all the rest of a huge page's mapping.
 */
int ringway_buffer_make_table(const struct ringway_buffer *buffer, struct sg_table *table)
{
	struct scatterlist *segment;
	unsigned long first, pages;
	unsigned int count = 0;
	int err;

	for (first = 0; first < buffer->page_count; first += segment_pages(buffer, first))
		count++;
	err = sg_alloc_table(table, count, GFP_KERNEL_ACCOUNT);
	if (err)
		return err;

	segment = table->sgl;
	for (first = 0; first < buffer->page_count; first += pages, segment = sg_next(segment)) {
		pages = segment_pages(buffer, first);
		sg_set_page(segment, buffer->pages[first], pages << PAGE_SHIFT, 0);
	}
	return 0;
}

/* Gives each page's DMA address. Returns whether @table has all of the buffer, in whole pages. */
bool ringway_buffer_list_pages(const struct ringway_buffer *buffer, struct sg_table *table,
			       u64 *addresses)
{
	const u64 *end = addresses + buffer->page_count;
	u64 skip = buffer->dmabuf_start;
	struct scatterlist *segment;
	unsigned int i;

	for_each_sgtable_dma_sg(table, segment, i) {
		u64 start = sg_dma_address(segment), length = sg_dma_len(segment);

		if (!PAGE_ALIGNED(start | length))
			return false;
		for (; skip < length; skip += PAGE_SIZE) {
			*addresses = start + skip;
			if (++addresses == end)
				return true;
		}
		skip -= length;
	}
	return false;
}

/* Returns a buffer that has no memory yet, or an ERR_PTR(). */
static struct ringway_buffer *buffer_alloc(struct ringway_context *context, u64 start, u64 length,
					   struct ringway_call *call)
{
	struct ringway_buffer *buffer;

	if (!length || length > RINGWAY_MAX_BUFFER_BYTES)
		return ERR_PTR(ringway_fail(call, -EINVAL, "a buffer holds 1 byte to %llu GiB",
					    RINGWAY_MAX_BUFFER_BYTES >> 30));
	buffer = kzalloc(sizeof(*buffer), GFP_KERNEL_ACCOUNT);
	if (!buffer)
		return ERR_PTR(-ENOMEM);

	buffer->context = context;
	buffer->offset = offset_in_page(start);
	buffer->length = length;
	buffer->page_count = DIV_ROUND_UP(buffer->offset + length, PAGE_SIZE);
	kref_init(&buffer->ref);
	INIT_LIST_HEAD(&buffer->attachments);
	return buffer;
}

static int buffer_add(struct ringway_buffer *buffer, u32 *id, struct ringway_call *call)
{
	struct ringway_context *context = buffer->context;
	int err = xa_alloc_cyclic(&context->buffers, &buffer->id, buffer,
				  XA_LIMIT(1, RINGWAY_MAX_BUFFERS), &context->next_buffer_id,
				  GFP_KERNEL);

	if (err == -EBUSY)
		return ringway_fail(call, -ENOSPC, "a context holds at most %u buffers",
				    RINGWAY_MAX_BUFFERS);
	*id = buffer->id;
	return min(err, 0);
}

static int buffer_pin(struct ringway_buffer *buffer, u64 address, struct ringway_call *call)
{
	struct page **pages;

	if (!access_ok(u64_to_user_ptr(address), buffer->length))
		return ringway_fail(call, -EFAULT, "the buffer lies outside the address space");
	pages = ringway_pin(&buffer->context->account, address & PAGE_MASK, buffer->page_count,
			    call);
	if (IS_ERR(pages))
		return PTR_ERR(pages);
	buffer->pages = pages;
	return 0;
}

static int buffer_register(void *object, void *data, struct ringway_call *call)
{
	struct ringway_context *context = object;
	struct ringway_ioc_register *args = data;
	struct ringway_buffer *buffer;
	int err;

	if (args->reserved)
		return -EINVAL;
	buffer = buffer_alloc(context, args->address, args->length, call);
	if (IS_ERR(buffer))
		return PTR_ERR(buffer);

	mutex_lock(&context->lock);
	err = buffer_pin(buffer, args->address, call) ?: buffer_add(buffer, &args->id, call);
	if (err)
		ringway_buffer_put(buffer);
	mutex_unlock(&context->lock);
	return err;
}

static int buffer_import(void *object, void *data, struct ringway_call *call)
{
	struct ringway_context *context = object;
	struct ringway_ioc_import *args = data;
	struct ringway_buffer *buffer = buffer_alloc(context, args->offset, args->length, call);
	int err;

	if (IS_ERR(buffer))
		return PTR_ERR(buffer);

	mutex_lock(&context->lock);
	err = ringway_dmabuf_get(buffer, args->fd, args->offset, call);
	if (!err)
		err = buffer_add(buffer, &args->id, call);
	if (err)
		ringway_buffer_put(buffer);
	mutex_unlock(&context->lock);
	return err;
}

static int buffer_remove(struct ringway_buffer *buffer, struct ringway_call *call)
{
	struct ringway_attachment *attachment, *next;
	bool idle = true;

	list_for_each_entry(attachment, &buffer->attachments, node)
		idle &= attachment->ops->pause(attachment);

	list_for_each_entry_safe(attachment, next, &buffer->attachments, node) {
		if (idle)
			attachment->ops->detach(attachment);
		else
			attachment->ops->resume(attachment);
	}
	if (!idle)
		return ringway_fail(call, -EBUSY, "a request that uses the buffer is in flight");

	xa_erase(&buffer->context->buffers, buffer->id);
	ringway_buffer_put(buffer);
	return 0;
}

static int buffer_unregister(void *object, void *data, struct ringway_call *call)
{
	struct ringway_ioc_unregister *args = data;
	struct ringway_context *context = object;
	struct ringway_buffer *buffer;
	int err;

	if (args->reserved)
		return -EINVAL;

	mutex_lock(&context->lock);
	buffer = ringway_buffer_find(context, args->id, call);
	err = IS_ERR(buffer) ? PTR_ERR(buffer) : buffer_remove(buffer, call);
	mutex_unlock(&context->lock);
	return err;
}

/* Whatever attaches to a buffer holds the context, so nothing is attached any more. */
void ringway_buffers_destroy(struct ringway_context *context)
{
	struct ringway_buffer *buffer;
	unsigned long id;

	xa_for_each(&context->buffers, id, buffer)
		kref_put(&buffer->ref, buffer_free);
	xa_destroy(&context->buffers);
}

static const struct ringway_ioctl ioctls[] = {
	RINGWAY_IOCTL_ROW(RINGWAY_BUFFER_REGISTER, buffer_register, struct ringway_ioc_register,
			  reserved, 0),
	RINGWAY_IOCTL_ROW(RINGWAY_BUFFER_UNREGISTER, buffer_unregister,
			  struct ringway_ioc_unregister, reserved, 0),
	RINGWAY_IOCTL_ROW(RINGWAY_BUFFER_IMPORT, buffer_import, struct ringway_ioc_import, id, 0),
	{}
};

const struct ringway_subsystem ringway_buffers = { .ioctls = ioctls };
