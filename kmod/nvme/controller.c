// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A controller's life, from its claim to its last reference. */
#include <linux/slab.h>

#include "nvme/controller.h"
#include "nvme/drive.h"
#include "nvme/grants.h"
#include "nvme/queue.h"
#include "nvme/quirks.h"

/* The claimed controllers, by address. */
static DEFINE_XARRAY(controllers);

static void controller_free(struct kref *ref)
{
	struct ringway_controller *controller = container_of(ref, struct ringway_controller, ref);

	ringway_grants_destroy(controller);
	xa_destroy(&controller->queues);
	kvfree(controller->inventory.namespaces);
	kfree(controller->vectors.items);
	mutex_destroy(&controller->lock);
	pci_dev_put(controller->pdev);
	kfree(controller);
}

void ringway_controller_put(struct ringway_controller *controller)
{
	kref_put(&controller->ref, controller_free);
}

static struct ringway_controller *find_between(unsigned long first, unsigned long last)
{
	struct ringway_controller *controller;

	xa_lock(&controllers);
	controller = xa_find(&controllers, &first, last, XA_PRESENT);
	if (controller)
		kref_get(&controller->ref);
	xa_unlock(&controllers);
	return controller;
}

/* Returns a reference, or NULL. */
struct ringway_controller *ringway_controller_find(u64 address)
{
	return find_between(address, address);
}

/* Returns a reference to the first controller at or above @address, or NULL. */
struct ringway_controller *ringway_controller_find_from(u64 address)
{
	return find_between(address, ULONG_MAX);
}

/* An @nsid of 0 means the lowest. Returns NULL if there is none. */
const struct ringway_namespace *ringway_namespace_find(struct ringway_controller *controller,
						       u32 nsid)
{
	const struct ringway_inventory *inventory = &controller->inventory;
	u32 i;

	for (i = 0; i < inventory->namespace_count; i++)
		if (!nsid || inventory->namespaces[i].info.nsid == nsid)
			return &inventory->namespaces[i];
	return NULL;
}

static int take_resources(struct ringway_controller *controller, struct netlink_ext_ack *extack)
{
	unsigned int dma_bits = controller->quirks & RINGWAY_QUIRK_48_BIT_DMA ? 48 : 64;
	struct pci_dev *pdev = controller->pdev;
	int err;

	if (pci_resource_len(pdev, 0) <= NVME_REG_DBS)
		return ringway_refuse(extack, -ENODEV, "it has no register BAR");
	err = pci_enable_device_mem(pdev);
	if (err)
		return ringway_refuse(extack, err, "the PCI function cannot be enabled");
	err = pci_request_mem_regions(pdev, KBUILD_MODNAME);
	if (err)
		goto disable;
	controller->registers = pci_ioremap_bar(pdev, 0);
	if (!controller->registers) {
		err = -ENOMEM;
		goto release;
	}

	err = ringway_registers_check(controller, extack);
	if (err)
		goto unmap;
	err = dma_set_mask_and_coherent(&pdev->dev, DMA_BIT_MASK(dma_bits));
	if (err)
		goto unmap;
	dma_set_max_seg_size(&pdev->dev, UINT_MAX);
	/* PRPs know no boundary, and the IOMMU layer would pad up to one with foreign memory. */
	dma_set_seg_boundary(&pdev->dev, ULONG_MAX);
	/* Set by the kernel's driver, for bounce buffers only. */
	dma_set_min_align_mask(&pdev->dev, 0);

	err = ringway_admin_alloc(&controller->admin, &pdev->dev);
	if (err == -EOPNOTSUPP)
		NL_SET_ERR_MSG(extack, "its DMA goes through bounce buffers (swiotlb)");
	if (err)
		goto free_admin;

	err = ringway_vectors_request(&controller->vectors, pdev,
				      !(controller->quirks & RINGWAY_QUIRK_NO_MSI));
	if (!err)
		return 0;
	NL_SET_ERR_MSG(extack, "it gets neither MSI-X nor MSI interrupts");
free_admin:
	ringway_admin_free(&controller->admin);
unmap:
	iounmap(controller->registers);
release:
	pci_release_mem_regions(pdev);
disable:
	pci_disable_device(pdev);
	return err;
}

static int start(struct ringway_controller *controller, struct netlink_ext_ack *extack)
{
	int err = ringway_registers_enable(controller);

	if (err)
		return ringway_refuse(extack, err, "it did not become ready");
	controller->state = RINGWAY_CONTROLLER_LIVE;
	err = ringway_inventory_take(controller, &controller->inventory);
	if (err)
		return ringway_refuse(extack, err, "it did not identify itself or give any queue");
	return xa_insert(&controllers, controller->address, controller, GFP_KERNEL);
}

/* Starts the controller of @pdev, whose device lock is held. Returns it, or an ERR_PTR(). */
struct ringway_controller *ringway_controller_create(struct pci_dev *pdev, bool writable,
						     bool hand_back, struct netlink_ext_ack *extack)
{
	struct ringway_controller *controller = kzalloc(sizeof(*controller), GFP_KERNEL);
	int err;

	if (!controller)
		return ERR_PTR(-ENOMEM);
	kref_init(&controller->ref);
	controller->pdev = pci_dev_get(pdev);
	controller->address = RINGWAY_PCI_ADDRESS(pci_domain_nr(pdev->bus), pdev->bus->number,
						  PCI_SLOT(pdev->devfn), PCI_FUNC(pdev->devfn));
	controller->cookie = ringway_next_cookie();
	controller->writable = writable;
	controller->hand_back = hand_back;
	controller->quirks = ringway_quirks(pdev->vendor, pdev->device);
	controller->state = RINGWAY_CONTROLLER_RESETTING;
	init_waitqueue_head(&controller->resumed);
	mutex_init(&controller->lock);
	xa_init_flags(&controller->queues, XA_FLAGS_ALLOC1);
	xa_init_flags(&controller->grants, XA_FLAGS_ALLOC);
	INIT_LIST_HEAD(&controller->loans);
	INIT_LIST_HEAD(&controller->drives);
	ringway_watchdog_init(controller);

	err = take_resources(controller, extack);
	if (err) {
		ringway_controller_put(controller);
		return ERR_PTR(err);
	}

	mutex_lock(&controller->lock);
	err = start(controller, extack);
	mutex_unlock(&controller->lock);
	if (err) {
		ringway_controller_remove(controller);
		return ERR_PTR(err);
	}
	return controller;
}

/*
 * Gives up the hardware; the device lock is held. Open drives and queues stay,
 * and fail with -ENODEV.
 */
void ringway_controller_remove(struct ringway_controller *controller)
{
	struct pci_dev *pdev = controller->pdev;

	xa_erase(&controllers, controller->address);

	mutex_lock(&controller->lock);
	ringway_controller_shut_down(controller, RINGWAY_CONTROLLER_FAILED);
	/* The next driver makes it a bus master, and it must not finish our commands then. */
	if (controller->ignored_reset)
		__pci_reset_function_locked(pdev);
	ringway_drives_unmap(controller);
	ringway_loans_write_off(controller);
	mutex_unlock(&controller->lock);

	cancel_delayed_work_sync(&controller->watchdog);
	ringway_vectors_release(&controller->vectors, pdev);
	ringway_admin_free(&controller->admin);
	iounmap(controller->registers);
	pci_release_mem_regions(pdev);
	pci_disable_device(pdev);
	ringway_controller_put(controller);
}
