/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGWAY_CORE_DMABUF_H
#define RINGWAY_CORE_DMABUF_H

#include <linux/dma-buf.h>

#include "core/buffer.h"

struct ringway_dmabuf_map;

int ringway_dmabuf_get(struct ringway_buffer *buffer, int fd, u64 offset,
		       struct ringway_call *call);
int ringway_dmabuf_map(struct ringway_dmabuf_map **map, const struct ringway_buffer *buffer,
		       struct device *device, u64 *addresses, struct ringway_call *call);
int ringway_dmabuf_settle(const struct ringway_buffer *buffer);
void ringway_dmabuf_unmap(struct ringway_dmabuf_map *map);

#endif
