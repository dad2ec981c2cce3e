// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Enabling, disabling and shutting down a controller through its registers. */
#include <linux/delay.h>
#include <linux/io-64-nonatomic-lo-hi.h>
#include <linux/iopoll.h>

#include "nvme/controller.h"
#include "nvme/quirks.h"

#define READY_UNIT_MS	500
#define SLOW_DISABLE_MS 2300
#define MIN_SHUTDOWN_MS 5000U
#define MAX_SHUTDOWN_MS 60000U
#define POLL_US		1000

/* What every register of a device that is gone reads as. */
#define ABSENT U32_MAX

static u32 read_status(struct ringway_controller *controller)
{
	return readl(controller->registers + NVME_REG_CSTS);
}

static void write_config(struct ringway_controller *controller, u32 config)
{
	controller->config = config;
	writel(config, controller->registers + NVME_REG_CC);
}

static int wait_for_status(struct ringway_controller *controller, u32 mask, u32 wanted, u32 ms)
{
	u32 status;
	int err = read_poll_timeout(read_status, status,
				    status == ABSENT || (status & mask) == wanted, POLL_US,
				    (u64)ms * USEC_PER_MSEC, false, controller);

	return status == ABSENT ? -ENODEV : err;
}

static u32 ready_timeout_ms(struct ringway_controller *controller)
{
	u32 units = NVME_CAP_TIMEOUT(controller->cap);

	if (controller->cap & NVME_CAP_CRMS_CRWMS)
		units = max(units, NVME_CRTO_CRWMT(readl(controller->registers + NVME_REG_CRTO)));
	return (units + 1) * READY_UNIT_MS;
}

/* Reads the capabilities, and refuses a controller that this driver cannot serve. */
int ringway_registers_check(struct ringway_controller *controller, struct netlink_ext_ack *extack)
{
	u64 cap = lo_hi_readq(controller->registers + NVME_REG_CAP);

	if (read_status(controller) == ABSENT)
		return ringway_refuse(extack, -ENODEV, "its registers cannot be read");
	if (NVME_CAP_MPSMIN(cap))
		return ringway_refuse(extack, -EOPNOTSUPP, "it needs pages larger than 4 KiB");
	if (!(NVME_CAP_CSS(cap) & (NVME_CAP_CSS_NVM | NVME_CAP_CSS_CSI)))
		return ringway_refuse(extack, -EOPNOTSUPP, "it lacks the NVM command set");
	if (!ringway_max_depth(cap) ||
	    !ringway_queue_count(cap, 0, pci_resource_len(controller->pdev, 0)))
		return ringway_refuse(extack, -EOPNOTSUPP, "it has no room for an I/O queue");

	controller->cap = cap;
	controller->config = readl(controller->registers + NVME_REG_CC);
	return 0;
}

static void stop_dma(struct ringway_controller *controller)
{
	pci_clear_master(controller->pdev);
	if (read_status(controller) != ABSENT)
		pci_wait_for_pending_transaction(controller->pdev);
}

/*
 * Resets the controller, which deletes all its queues. Whatever the result, it
 * does no DMA afterwards: it is a bus master again only after a reset that worked.
 */
int ringway_registers_disable(struct ringway_controller *controller)
{
	int err;

	write_config(controller, controller->config & ~(NVME_CC_ENABLE | NVME_CC_SHN_MASK));
	if (controller->quirks & RINGWAY_QUIRK_SLOW_DISABLE)
		msleep(SLOW_DISABLE_MS);
	err = wait_for_status(controller, NVME_CSTS_RDY, 0, ready_timeout_ms(controller));

	controller->ignored_reset = err == -ETIMEDOUT;
	stop_dma(controller);
	return err;
}

/* Resets the controller and starts it with an empty admin queue, or leaves it disabled. */
int ringway_registers_enable(struct ringway_controller *controller)
{
	void __iomem *registers = controller->registers;
	struct ringway_admin *admin = &controller->admin;
	u32 config = NVME_CC_IOSQES | NVME_CC_IOCQES;
	int err = ringway_registers_disable(controller);

	if (err)
		return err;
	pci_set_master(controller->pdev);

	ringway_admin_clear(admin);
	writel((RINGWAY_ADMIN_ENTRIES - 1) * 0x10001, registers + NVME_REG_AQA);
	lo_hi_writeq(admin->commands.address, registers + NVME_REG_ASQ);
	lo_hi_writeq(admin->completions.address, registers + NVME_REG_ACQ);

	/* With the NVM set alone, other namespaces would be hidden instead of refused by name. */
	if (NVME_CAP_CSS(controller->cap) & NVME_CAP_CSS_CSI)
		config |= NVME_CC_CSS_CSI;
	write_config(controller, config);

	/* CAP.TO may depend on CC. The rest was checked, and must not change under us. */
	controller->cap &= ~GENMASK_ULL(31, 24);
	controller->cap |= readl(registers + NVME_REG_CAP) & GENMASK(31, 24);

	write_config(controller, config | NVME_CC_ENABLE);
	err = wait_for_status(controller, NVME_CSTS_RDY, NVME_CSTS_RDY,
			      ready_timeout_ms(controller));
	if (err)
		ringway_registers_disable(controller);
	return err;
}

/*
 * Has a controller without I/O queues make its cache durable and prepare to lose
 * power. It is not reset afterwards, which would undo that.
 */
int ringway_registers_shut_down(struct ringway_controller *controller)
{
	u32 ms = clamp(controller->inventory.identity.shutdown_ms, MIN_SHUTDOWN_MS,
		       MAX_SHUTDOWN_MS);
	int err;

	write_config(controller, controller->config | NVME_CC_SHN_NORMAL);
	err = wait_for_status(controller, NVME_CSTS_SHST_MASK, NVME_CSTS_SHST_CMPLT, ms);
	if (err)
		pci_warn(controller->pdev, "the shutdown did not complete\n");
	else
		stop_dma(controller);
	return err;
}

/* For an enabled controller: 0 if it is well, or the error with which its queues stop. */
int ringway_registers_fault(struct ringway_controller *controller)
{
	u32 status = read_status(controller);

	if (status == ABSENT)
		return -ENODEV;
	if (status & NVME_CSTS_CFS)
		return -EIO;
	return status & NVME_CSTS_RDY ? 0 : -ECONNRESET;
}
