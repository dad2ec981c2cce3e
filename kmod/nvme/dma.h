/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGWAY_NVME_DMA_H
#define RINGWAY_NVME_DMA_H

#include <linux/dma-mapping.h>

/* Nothing is ever synchronised: mappings that would need it are refused. */
#define RINGWAY_DMA_ATTRS (DMA_ATTR_SKIP_CPU_SYNC | DMA_ATTR_NO_WARN)

/**
 * struct ringway_dma - contiguous, zeroed pages that a controller shares with the host
 * @memory: NULL until allocated
 * @size: whole pages
 * @address: the controller's address for them
 * @device: what they are mapped for, or NULL
 */
struct ringway_dma {
	void *memory;
	size_t size;
	dma_addr_t address;
	struct device *device;
};

bool ringway_dma_bounces(struct device *device, dma_addr_t address);
bool ringway_dma_table_bounces(struct device *device, struct sg_table *table);
int ringway_dma_alloc(struct ringway_dma *dma, size_t size);
int ringway_dma_map(struct ringway_dma *dma, struct device *device);
void ringway_dma_unmap(struct ringway_dma *dma);
void ringway_dma_free(struct ringway_dma *dma);

#endif
