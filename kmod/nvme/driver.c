// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The PCI driver, which binds a controller only while an administrator claims it. */
#include <linux/module.h>

#include "nvme/driver.h"
#include "nvme/nvme.h"
#include "nvme/quirks.h"

#define KERNEL_DRIVER "nvme"

/* Serialises claims and releases, and protects the claim in progress. */
static DEFINE_MUTEX(claim_lock);

/* The only way to pass anything to probe(). Probes of other devices read just @pdev. */
static struct {
	struct pci_dev *pdev;
	bool writable;
	bool hand_back;
	struct netlink_ext_ack *extack;
} claim;

static int driver_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	struct ringway_controller *controller;

	/* Acquire: the rest of the claim is written first. */
	if (smp_load_acquire(&claim.pdev) != pdev)
		return -ENODEV;

	controller = ringway_controller_create(pdev, claim.writable, claim.hand_back, claim.extack);
	if (IS_ERR(controller))
		return PTR_ERR(controller);
	pci_set_drvdata(pdev, controller);
	return 0;
}

static void driver_remove(struct pci_dev *pdev)
{
	ringway_controller_remove(pci_get_drvdata(pdev));
}

static void shut_down_into(struct pci_dev *pdev, enum ringway_controller_state state)
{
	struct ringway_controller *controller = pci_get_drvdata(pdev);

	mutex_lock(&controller->lock);
	ringway_controller_shut_down(controller, state);
	mutex_unlock(&controller->lock);
}

static void driver_shutdown(struct pci_dev *pdev)
{
	shut_down_into(pdev, RINGWAY_CONTROLLER_FAILED);
}

static void driver_pause(struct pci_dev *pdev)
{
	shut_down_into(pdev, RINGWAY_CONTROLLER_SUSPENDED);
}

static void driver_continue(struct pci_dev *pdev)
{
	struct ringway_controller *controller = pci_get_drvdata(pdev);

	mutex_lock(&controller->lock);
	ringway_controller_resume(controller);
	mutex_unlock(&controller->lock);
}

static int driver_suspend(struct device *device)
{
	driver_pause(to_pci_dev(device));
	return 0;
}

static int driver_resume(struct device *device)
{
	driver_continue(to_pci_dev(device));
	return 0;
}

static DEFINE_SIMPLE_DEV_PM_OPS(driver_pm, driver_suspend, driver_resume);

static const struct pci_error_handlers driver_reset_handlers = {
	.reset_prepare = driver_pause,
	.reset_done = driver_continue,
};

/* Not a MODULE_DEVICE_TABLE: no drive's arrival should load this module. */
static const struct pci_device_id driver_ids[] = {
	{ PCI_DEVICE_CLASS(PCI_CLASS_STORAGE_EXPRESS, 0xffffff) }, {}
};

static struct pci_driver ringway_driver = {
	.name = KBUILD_MODNAME,
	.id_table = driver_ids,
	.probe = driver_probe,
	.remove = driver_remove,
	.shutdown = driver_shutdown,
	.err_handler = &driver_reset_handlers,
	.driver.pm = pm_sleep_ptr(&driver_pm),
};

/* Our own probe() declines, so the driver that had the controller gets it. */
static void hand_back(struct pci_dev *pdev)
{
	if (device_attach(&pdev->dev) != 1)
		pci_warn(pdev, "no driver took the controller back\n");
}

/* Sets @bound if the kernel's driver has the controller and may lose it. */
static int check_takeable(struct pci_dev *pdev, bool unused, bool *bound,
			  struct netlink_ext_ack *extack)
{
	bool foreign;

	if (pdev->class != PCI_CLASS_STORAGE_EXPRESS)
		return ringway_refuse(extack, -ENODEV, "it is not an NVMe controller");
	if (ringway_quirks(pdev->vendor, pdev->device) & RINGWAY_QUIRK_ODD_QUEUES)
		return ringway_refuse(extack, -EOPNOTSUPP,
				      "this model's queues do not follow the NVMe specification");
	if (pci_num_vf(pdev))
		return ringway_refuse(extack, -EBUSY, "it has virtual functions");

	device_lock(&pdev->dev);
	*bound = pdev->dev.driver;
	foreign = *bound && strcmp(pdev->dev.driver->name, KERNEL_DRIVER);
	device_unlock(&pdev->dev);

	if (foreign)
		return ringway_refuse(
			extack, -EBUSY,
			"a driver other than nvme has it, and may be using it; unbind it first");
	if (*bound && !unused)
		return ringway_refuse(extack, -EBUSY,
				      "the nvme driver has it, and may be using it");
	return 0;
}

static int take(struct pci_dev *pdev, bool writable, bool unused, struct netlink_ext_ack *extack)
{
	int err = check_takeable(pdev, unused, &claim.hand_back, extack);

	if (err)
		return err;
	if (claim.hand_back)
		device_release_driver(&pdev->dev);

	claim.writable = writable;
	claim.extack = extack;
	/* Pairs with driver_probe(). */
	smp_store_release(&claim.pdev, pdev);
	err = device_driver_attach(&ringway_driver.driver, &pdev->dev);
	/* Under the device lock, so that no probe of this device is still reading the claim. */
	device_lock(&pdev->dev);
	WRITE_ONCE(claim.pdev, NULL);
	device_unlock(&pdev->dev);

	if (err == -ENODEV && !extack->_msg)
		NL_SET_ERR_MSG(extack, "its driver_override in sysfs names another driver");
	if (err && claim.hand_back)
		hand_back(pdev);
	return err;
}

static int claim_again(struct ringway_controller *controller, bool writable,
		       struct netlink_ext_ack *extack)
{
	if (READ_ONCE(controller->state) == RINGWAY_CONTROLLER_FAILED)
		return ringway_refuse(extack, -EBUSY,
				      "it is claimed and has failed; release it first");
	if (controller->writable && !writable)
		return ringway_refuse(extack, -EBUSY,
				      "it is claimed for writing; release it first");
	if (!controller->writable && writable)
		return ringway_refuse(extack, -EBUSY, "it is claimed read-only; release it first");
	return 0;
}

static struct pci_dev *find_pci_function(u64 address)
{
	if (address >> 16 > INT_MAX)
		return NULL;
	return pci_get_domain_bus_and_slot(address >> 16, address >> 8 & 0xff, address & 0xff);
}

/* @unused is the caller's word that nothing uses the controller through the kernel's driver. */
int ringway_claim(u64 address, bool writable, bool unused, struct netlink_ext_ack *extack)
{
	struct pci_dev *pdev = find_pci_function(address);
	struct ringway_controller *controller;
	int err;

	if (!pdev)
		return ringway_refuse(extack, -ENODEV, "there is no such PCI device");

	mutex_lock(&claim_lock);
	controller = ringway_controller_find(address);
	if (controller) {
		err = claim_again(controller, writable, extack);
		ringway_controller_put(controller);
	} else {
		err = take(pdev, writable, unused, extack);
	}
	mutex_unlock(&claim_lock);
	pci_dev_put(pdev);
	return err;
}

void ringway_release(struct ringway_controller *controller)
{
	struct ringway_controller *claimed;

	mutex_lock(&claim_lock);
	/* Another release may have come first, and the device belong to another driver by now. */
	claimed = ringway_controller_find(controller->address);
	if (claimed == controller) {
		device_release_driver(&controller->pdev->dev);
		if (controller->hand_back)
			hand_back(controller->pdev);
	}
	if (claimed)
		ringway_controller_put(claimed);
	mutex_unlock(&claim_lock);
}

int ringway_nvme_init(void)
{
	/* Rings, PRP entries and doorbell mappings all take host pages for NVMe pages. */
	BUILD_BUG_ON(PAGE_SIZE != RINGWAY_NVME_PAGE_SIZE);
	/* The structs of uapi/ are both the controller's and the host's. */
	BUILD_BUG_ON(IS_ENABLED(CONFIG_CPU_BIG_ENDIAN));
	return pci_register_driver(&ringway_driver);
}

void ringway_nvme_exit(void)
{
	struct ringway_controller *controller;

	while ((controller = ringway_controller_find_from(0))) {
		ringway_release(controller);
		ringway_controller_put(controller);
	}
	pci_unregister_driver(&ringway_driver);
}
