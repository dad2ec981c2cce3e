/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGWAY_CORE_BUFFER_H
#define RINGWAY_CORE_BUFFER_H

#include <linux/scatterlist.h>

#include "core/context.h"
#include "core/subsystem.h"

/**
 * struct ringway_buffer - pinned process memory, or a part of a dma-buf
 * @context: its owner, whose lock protects @ref and @attachments
 * @ref: held by the registration, and by whoever needs the pages to stay
 * @id: its name in @context
 * @offset: where it starts in the first page
 * @length: in bytes
 * @page_count: how many pages it touches
 * @pages: those pages, pinned; or NULL for a dma-buf
 * @dmabuf: NULL for process memory
 * @dmabuf_start: the offset in @dmabuf of the first page
 * @attachments: its users
 */
struct ringway_buffer {
	struct ringway_context *context;
	struct kref ref;
	u32 id;
	u32 offset;
	u64 length;
	unsigned long page_count;
	struct page **pages;
	struct dma_buf *dmabuf;
	u64 dmabuf_start;
	struct list_head attachments;
};

/**
 * struct ringway_attachment - a subsystem's use of a buffer
 * @node: in the buffer's list
 * @ops: called, under the context's lock, when the buffer is unregistered
 */
struct ringway_attachment {
	struct list_head node;
	const struct ringway_attachment_ops *ops;
};

/**
 * struct ringway_attachment_ops - unregistering, in two phases
 * @pause: refuse new requests, and return whether none is in flight
 * @resume: undo @pause, because some attachment was busy
 * @detach: after @pause: leave the buffer's list for good
 */
struct ringway_attachment_ops {
	bool (*pause)(struct ringway_attachment *attachment);
	void (*resume)(struct ringway_attachment *attachment);
	void (*detach)(struct ringway_attachment *attachment);
};

struct ringway_buffer *ringway_buffer_find(struct ringway_context *context, u32 id,
					   struct ringway_call *call);
void ringway_buffer_put(struct ringway_buffer *buffer);
int ringway_buffer_make_table(const struct ringway_buffer *buffer, struct sg_table *table);
bool ringway_buffer_list_pages(const struct ringway_buffer *buffer, struct sg_table *table,
			       u64 *addresses);
void ringway_buffers_destroy(struct ringway_context *context);

extern const struct ringway_subsystem ringway_buffers;

#endif
