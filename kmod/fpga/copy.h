/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGWAY_FPGA_COPY_H
#define RINGWAY_FPGA_COPY_H

#include <linux/highmem.h>

#include "core/buffer.h"

/* Copies between @memory and a range of @buffer that has been checked, from any context. */
static __always_inline void ringway_buffer_copy(const struct ringway_buffer *buffer, u64 offset,
						void *memory, size_t length, bool to_buffer)
{
	u64 at = buffer->offset + offset;

	while (length) {
		size_t part = min_t(size_t, length, PAGE_SIZE - offset_in_page(at));
		struct page *page = buffer->pages[at >> PAGE_SHIFT];

		if (to_buffer)
			memcpy_to_page(page, offset_in_page(at), memory, part);
		else
			memcpy_from_page(memory, page, offset_in_page(at), part);
		at += part;
		memory += part;
		length -= part;
	}
}

#endif
