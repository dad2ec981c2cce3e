/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Between jobs and ranges of registered buffers that have been checked. Nothing sleeps. */
#ifndef RINGWAY_FPGA_COPY_H
#define RINGWAY_FPGA_COPY_H

#include <linux/highmem.h>

#include "core/buffer.h"
#include "fpga/protocol.h"

/* Reads a request into network order, and returns its sum. */
static __always_inline u32 ringway_request_read(__be32 *words, const struct ringway_buffer *buffer,
						u64 offset, size_t length)
{
	u64 at = buffer->offset + offset;
	size_t done, part;

	if (likely(length && offset_in_page(at) + length <= PAGE_SIZE)) {
		void *page = kmap_local_page(buffer->pages[at >> PAGE_SHIFT]);
		u32 sum = ringway_request_encode(words, page + offset_in_page(at), length / 4);

		kunmap_local(page);
		return sum;
	}
	for (done = 0; done < length; done += part, at += part) {
		part = min_t(size_t, length - done, PAGE_SIZE - offset_in_page(at));
		memcpy_from_page((char *)words + done, buffer->pages[at >> PAGE_SHIFT],
				 offset_in_page(at), part);
	}
	return ringway_request_encode(words, words, length / 4);
}

static __always_inline void ringway_reply_write(const struct ringway_buffer *buffer, u64 offset,
						const void *reply, size_t length)
{
	u64 at = buffer->offset + offset;
	size_t part;

	/* With a constant length, this is a few moves. */
	if (likely(length && offset_in_page(at) + length <= PAGE_SIZE)) {
		memcpy_to_page(buffer->pages[at >> PAGE_SHIFT], offset_in_page(at), reply, length);
		return;
	}
	for (; length; length -= part, at += part, reply += part) {
		part = min_t(size_t, length, PAGE_SIZE - offset_in_page(at));
		memcpy_to_page(buffer->pages[at >> PAGE_SHIFT], offset_in_page(at), reply, part);
	}
}

#endif
