// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Exports the memory of QEMU's ivshmem device as a GPU's driver exports its own:
 * from a BAR, so with no struct page; in scattered pieces; and only to an
 * importer that pins it and can do peer-to-peer DMA.
 */
#include <linux/dma-buf.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/slab.h>

#include "scattered.h"

#define MEMORY_BAR 2
#define RUN_BYTES  (SCATTERED_RUN * PAGE_SIZE)
#define STRIDE	   (RUN_BYTES + PAGE_SIZE)
#define AREA_BYTES (SCATTERED_MAX_BYTES / RUN_BYTES * STRIDE)

struct area {
	int index;
	enum scattered_mode mode;
	unsigned int pins; /* under the reservation lock */
};

static struct pci_dev *card;
static DEFINE_IDA(areas);
static atomic_t held;

/* Runs go backwards through the area, with a gap after each. */
static phys_addr_t run_address(const struct area *area, unsigned int run)
{
	return pci_resource_start(card, MEMORY_BAR) + (area->index + 1) * AREA_BYTES -
	       (run + 1) * STRIDE;
}

static size_t run_length(const struct dma_buf *dmabuf, unsigned int run)
{
	return min_t(size_t, RUN_BYTES, dmabuf->size - run * RUN_BYTES);
}

static int area_attach(struct dma_buf *dmabuf, struct dma_buf_attachment *attachment)
{
	return attachment->peer2peer ? 0 : -EOPNOTSUPP;
}

static int area_pin(struct dma_buf_attachment *attachment)
{
	struct area *area = attachment->dmabuf->priv;

	if (area->mode == SCATTERED_NO_PIN)
		return -ENOSPC;
	area->pins++;
	atomic_inc(&held);
	return 0;
}

static void area_unpin(struct dma_buf_attachment *attachment)
{
	struct area *area = attachment->dmabuf->priv;

	WARN_ON(!area->pins--);
	atomic_dec(&held);
}

static void area_unmap(struct dma_buf_attachment *attachment, struct sg_table *table,
		       enum dma_data_direction direction)
{
	struct scatterlist *segment;
	unsigned int run;

	for_each_sgtable_dma_sg(table, segment, run) {
		if (!sg_dma_len(segment))
			break;
		dma_unmap_resource(attachment->dev, sg_dma_address(segment), sg_dma_len(segment),
				   direction, DMA_ATTR_SKIP_CPU_SYNC);
		atomic_dec(&held);
	}
	sg_free_table(table);
	kfree(table);
}

static struct sg_table *area_map(struct dma_buf_attachment *attachment,
				 enum dma_data_direction direction)
{
	struct dma_buf *dmabuf = attachment->dmabuf;
	struct area *area = dmabuf->priv;
	unsigned int run, skew = area->mode == SCATTERED_MISALIGNED ? 512 : 0;
	struct scatterlist *segment;
	struct sg_table *table;

	if (area->mode == SCATTERED_NO_MAP)
		return ERR_PTR(-EOPNOTSUPP);
	table = kzalloc(sizeof(*table), GFP_KERNEL);
	if (!table || sg_alloc_table(table, DIV_ROUND_UP(dmabuf->size, RUN_BYTES), GFP_KERNEL)) {
		kfree(table);
		return ERR_PTR(-ENOMEM);
	}

	for_each_sgtable_dma_sg(table, segment, run) {
		sg_dma_address(segment) = dma_map_resource(attachment->dev,
							   run_address(area, run) + skew,
							   run_length(dmabuf, run), direction,
							   DMA_ATTR_SKIP_CPU_SYNC);
		if (dma_mapping_error(attachment->dev, sg_dma_address(segment))) {
			area_unmap(attachment, table, direction);
			return ERR_PTR(-ENOMEM);
		}
		sg_dma_len(segment) = run_length(dmabuf, run);
		atomic_inc(&held);
	}
	return table;
}

static int area_mmap(struct dma_buf *dmabuf, struct vm_area_struct *vma)
{
	unsigned int run;
	int err = 0;

	if (vma->vm_pgoff || vma->vm_end - vma->vm_start != dmabuf->size)
		return -EINVAL;
	for (run = 0; !err && run * RUN_BYTES < dmabuf->size; run++)
		err = remap_pfn_range(vma, vma->vm_start + run * RUN_BYTES,
				      PHYS_PFN(run_address(dmabuf->priv, run)),
				      run_length(dmabuf, run), vma->vm_page_prot);
	return err;
}

static void area_free(struct area *area)
{
	ida_free(&areas, area->index);
	kfree(area);
}

static void area_release(struct dma_buf *dmabuf)
{
	area_free(dmabuf->priv);
	atomic_dec(&held);
}

static const struct dma_buf_ops area_ops = {
	.attach = area_attach,
	.pin = area_pin,
	.unpin = area_unpin,
	.map_dma_buf = area_map,
	.unmap_dma_buf = area_unmap,
	.mmap = area_mmap,
	.release = area_release,
};

static int export_area(size_t size, enum scattered_mode mode)
{
	DEFINE_DMA_BUF_EXPORT_INFO(info);
	struct dma_buf *dmabuf;
	struct area *area;
	int fd;

	if (!size || size > SCATTERED_MAX_BYTES)
		return -EINVAL;
	area = kzalloc(sizeof(*area), GFP_KERNEL);
	if (!area)
		return -ENOMEM;
	area->mode = mode;
	area->index = ida_alloc_max(&areas, pci_resource_len(card, MEMORY_BAR) / AREA_BYTES - 1,
				    GFP_KERNEL);
	if (area->index < 0) {
		kfree(area);
		return -ENOSPC;
	}

	info.ops = &area_ops;
	info.size = size;
	info.flags = mode == SCATTERED_READ_ONLY ? O_RDONLY : O_RDWR;
	info.priv = area;
	dmabuf = dma_buf_export(&info);
	if (IS_ERR(dmabuf)) {
		area_free(area);
		return PTR_ERR(dmabuf);
	}
	atomic_inc(&held);
	fd = dma_buf_fd(dmabuf, O_CLOEXEC);
	if (fd < 0)
		dma_buf_put(dmabuf);
	return fd;
}

static long scattered_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	if (command == SCATTERED_EXPORT)
		return export_area(argument & PAGE_MASK, offset_in_page(argument));
	return command == SCATTERED_HELD ? atomic_read(&held) : -ENOTTY;
}

static const struct file_operations scattered_fops = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = scattered_ioctl,
};

static struct miscdevice scattered_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "scattered",
	.fops = &scattered_fops,
	.mode = 0666,
};

static int __init scattered_init(void)
{
	int err;

	card = pci_get_device(PCI_VENDOR_ID_REDHAT_QUMRANET, 0x1110, NULL);
	if (!card)
		return -ENODEV;
	err = pci_enable_device_mem(card) ?: misc_register(&scattered_device);
	if (err)
		pci_dev_put(card);
	return err;
}
module_init(scattered_init);

static void __exit scattered_exit(void)
{
	misc_deregister(&scattered_device);
	pci_disable_device(card);
	pci_dev_put(card);
}
module_exit(scattered_exit);

MODULE_DESCRIPTION("A dma-buf exporter for Ringway's tests");
MODULE_INFO(import_ns, "DMA_BUF");
MODULE_LICENSE("Dual MIT/GPL");
