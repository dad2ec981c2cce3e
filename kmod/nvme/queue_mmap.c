// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What a process can map of a queue. */
#include <linux/mm.h>
#include <linux/sizes.h>

#include "core/compat.h"
#include "core/file.h"
#include "nvme/queue.h"

static size_t submission_ring_size(const struct ringway_nvme_queue *queue)
{
	return queue->direct ? queue->commands.size :
			       PAGE_ALIGN(queue->entries * sizeof(struct ringway_request));
}

/* Whether the structure that MSI-X register @reg points to overlaps @size bytes of BAR 0. */
static bool msix_overlaps(struct pci_dev *pdev, int reg, u32 length, u32 offset, u32 size)
{
	u32 place;

	pci_read_config_dword(pdev, pdev->msix_cap + reg, &place);
	return !(place & PCI_MSIX_TABLE_BIR) && place < offset + size && offset < place + length;
}

/* An MSI-X entry is a write to any address, so no process may map one. */
static bool shares_page_with_msix(struct pci_dev *pdev, u32 offset, u32 size)
{
	int vectors = pci_msix_vec_count(pdev);

	return vectors > 0 &&
	       (msix_overlaps(pdev, PCI_MSIX_TABLE, vectors * PCI_MSIX_ENTRY_SIZE, offset, size) ||
		msix_overlaps(pdev, PCI_MSIX_PBA, DIV_ROUND_UP(vectors, 64) * 8, offset, size));
}

/* Where in BAR 0 the queue's doorbell mapping starts. */
static u32 doorbell_base(const struct ringway_nvme_queue *queue)
{
	return ringway_doorbell_offset(queue->drive->controller->cap, queue->id, false) & PAGE_MASK;
}

/* Fills in the layout of a queue that has its id. */
int ringway_queue_lay_out(struct ringway_nvme_queue *queue, struct ringway_call *call)
{
	struct ringway_controller *controller = queue->drive->controller;
	struct ringway_ioc_queue_create *layout = &queue->layout;
	u32 base = doorbell_base(queue);

	layout->depth = queue->entries - 1;
	layout->id = queue->id;
	layout->timeout_seconds = READ_ONCE(ringway_timeout_seconds);
	layout->completion.length = PAGE_SIZE + queue->completions.size;
	layout->submission.offset = layout->completion.length;
	layout->submission.length = PAGE_SIZE + submission_ring_size(queue);
	if (!queue->direct)
		return 0;

	layout->ranges_offset = layout->submission.length;
	layout->ranges_address = queue->ranges.address;
	layout->submission.length += queue->ranges.size;
	layout->sq_doorbell = ringway_doorbell_offset(controller->cap, queue->id, false) - base;
	layout->cq_doorbell = ringway_doorbell_offset(controller->cap, queue->id, true) - base;
	layout->doorbells.offset = layout->submission.offset + layout->submission.length;
	layout->doorbells.length = PAGE_ALIGN(layout->cq_doorbell + sizeof(u32));
	if (shares_page_with_msix(controller->pdev, base, layout->doorbells.length))
		return ringway_fail(
			call, -EOPNOTSUPP,
			"this queue's doorbells share a page with the MSI-X table, so it cannot be direct");
	return 0;
}

/* A stopped queue's doorbells are a dummy page, so that ringing them is harmless and no SIGBUS. */
static vm_fault_t doorbell_fault(struct vm_fault *vmf)
{
	struct ringway_nvme_queue *queue = vmf->vma->vm_file->private_data;
	u64 offset = ((u64)vmf->pgoff << PAGE_SHIFT) - queue->layout.doorbells.offset;
	struct pci_dev *pdev = queue->drive->controller->pdev;
	pgprot_t protection = vmf->vma->vm_page_prot;
	phys_addr_t address;
	vm_fault_t result;

	if (offset >= queue->layout.doorbells.length)
		return VM_FAULT_SIGBUS;

	mutex_lock(&queue->lock);
	if (queue->running) {
		address = pci_resource_start(pdev, 0) + doorbell_base(queue) + offset;
		protection = pgprot_decrypted(protection);
	} else {
		address = virt_to_phys(queue->dummy_doorbells);
		protection = vm_get_page_prot(vmf->vma->vm_flags);
	}
	result = vmf_insert_pfn_prot(vmf->vma, vmf->address, PHYS_PFN(address), protection);
	mutex_unlock(&queue->lock);
	return result;
}

static const struct vm_operations_struct doorbell_ops = {
	.fault = doorbell_fault,
};

static bool maps_doorbells(struct vm_area_struct *vma, struct ringway_nvme_queue *queue,
			   unsigned long address)
{
	return vma && vma->vm_ops == &doorbell_ops && vma->vm_file->private_data == queue &&
	       vma->vm_start == address && vma->vm_end - address == queue->layout.doorbells.length;
}

/* Faults the caller's mapping in without touching it: what a doorbell reads as is undefined. */
int ringway_queue_populate_doorbells(struct ringway_nvme_queue *queue, unsigned long address)
{
	struct mm_struct *mm = current->mm;
	int err = mmap_read_lock_killable(mm);
	unsigned long done;

	if (err)
		return err;
	if (!maps_doorbells(vma_lookup(mm, address), queue, address))
		err = -EFAULT;
	for (done = 0; !err && done < queue->layout.doorbells.length; done += PAGE_SIZE)
		err = fixup_user_fault(mm, address + done, FAULT_FLAG_WRITE, NULL);
	mmap_read_unlock(mm);
	return err;
}

/* The queue is locked, and @running has just changed. */
void ringway_queue_zap_doorbells(struct ringway_nvme_queue *queue)
{
	const struct ringway_region *region = &queue->layout.doorbells;

	if (queue->inode)
		unmap_mapping_range(queue->inode->i_mapping, region->offset, region->length, 1);
}

static int map_doorbells(struct ringway_nvme_queue *queue, struct file *file,
			 struct vm_area_struct *vma)
{
	vm_flags_set(vma, VM_IO | VM_PFNMAP);
	vma->vm_page_prot = pgprot_noncached(vma->vm_page_prot);
	vma->vm_ops = &doorbell_ops;

	/* The file holds the inode until after its release(), which frees the queue. */
	mutex_lock(&queue->lock);
	queue->inode = file_inode(file);
	mutex_unlock(&queue->lock);
	return 0;
}

static int map_submission(struct ringway_nvme_queue *queue, struct vm_area_struct *vma)
{
	void *ring = queue->direct ? queue->commands.memory : queue->guard.requests;
	int err = ringway_vma_insert(vma, 0, queue->control, PAGE_SIZE);

	if (!err)
		err = ringway_vma_insert(vma, PAGE_SIZE, ring, submission_ring_size(queue));
	if (err || !queue->direct)
		return err;
	return ringway_vma_insert(vma, queue->layout.ranges_offset, queue->ranges.memory,
				  queue->ranges.size);
}

static int map_completion(struct ringway_nvme_queue *queue, struct vm_area_struct *vma)
{
	int err = ringway_vma_insert(vma, 0, queue->status, PAGE_SIZE);

	if (err)
		return err;
	return ringway_vma_insert(vma, PAGE_SIZE, queue->completions.memory,
				  queue->completions.size);
}

int ringway_queue_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct ringway_nvme_queue *queue = file->private_data;
	const struct ringway_ioc_queue_create *layout = &queue->layout;

	if (ringway_vma_is(vma, &layout->doorbells))
		return ringway_vma_prepare(vma, &layout->doorbells, true) ?:
			       map_doorbells(queue, file, vma);
	if (ringway_vma_is(vma, &layout->submission))
		return ringway_vma_prepare(vma, &layout->submission, true) ?:
			       map_submission(queue, vma);
	return ringway_vma_prepare(vma, &layout->completion, false) ?: map_completion(queue, vma);
}
