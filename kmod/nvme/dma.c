// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Memory for rings and PRP lists.
 *
 * dma_alloc_coherent() does not fit: a process keeps its rings mapped after the
 * controller has gone to another driver, so the pages must outlive their DMA
 * mapping. They are also charged to the caller's memory cgroup.
 */
#include <linux/iommu.h>

#include "nvme/dma.h"

/* An IOMMU bounces only partial pages, but dma_need_sync() may say yes for any. */
static bool is_translated(struct device *device)
{
	struct iommu_domain *domain = iommu_get_domain_for_dev(device);

	return domain && (domain->type & __IOMMU_DOMAIN_DMA_API);
}

/* Whether the device sees a copy of the page that is mapped at @address. */
bool ringway_dma_bounces(struct device *device, dma_addr_t address)
{
	return !is_translated(device) && dma_need_sync(device, address);
}

/* The same for any page of @table. A segment is bounced whole, or not at all. */
bool ringway_dma_table_bounces(struct device *device, struct sg_table *table)
{
	struct scatterlist *segment;
	unsigned int i;

	if (is_translated(device))
		return false;
	for_each_sgtable_dma_sg(table, segment, i)
		if (dma_need_sync(device, sg_dma_address(segment)))
			return true;
	return false;
}

int ringway_dma_alloc(struct ringway_dma *dma, size_t size)
{
	dma->size = PAGE_ALIGN(size);
	dma->memory = alloc_pages_exact(dma->size, GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_NOWARN);
	return dma->memory ? 0 : -ENOMEM;
}

int ringway_dma_map(struct ringway_dma *dma, struct device *device)
{
	dma->address = dma_map_single_attrs(device, dma->memory, dma->size, DMA_BIDIRECTIONAL,
					    RINGWAY_DMA_ATTRS);
	if (dma_mapping_error(device, dma->address))
		return -ENOMEM;

	dma->device = device;
	if (!ringway_dma_bounces(device, dma->address))
		return 0;
	ringway_dma_unmap(dma);
	return -EOPNOTSUPP;
}

/* Does nothing if @dma is not mapped. */
void ringway_dma_unmap(struct ringway_dma *dma)
{
	if (dma->device)
		dma_unmap_single_attrs(dma->device, dma->address, dma->size, DMA_BIDIRECTIONAL,
				       RINGWAY_DMA_ATTRS);
	dma->device = NULL;
}

/* Undoes as much as was done. */
void ringway_dma_free(struct ringway_dma *dma)
{
	ringway_dma_unmap(dma);
	if (dma->memory)
		free_pages_exact(dma->memory, dma->size);
	dma->memory = NULL;
}
