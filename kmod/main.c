// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Joins the subsystems to the core: ioctls, netlink commands, and the order of start-up. */
#include <linux/module.h>
#include <linux/stringify.h>

#include "am/am.h"
#include "core/buffer.h"
#include "core/context.h"
#include "imc/imc.h"
#include "nvme/nvme.h"

static int ringway_query(void *context, void *data, struct ringway_call *call)
{
	struct ringway_ioc_query *args = data;

	args->major = RINGWAY_VERSION_MAJOR;
	args->minor = RINGWAY_VERSION_MINOR;
	args->patch = RINGWAY_VERSION_PATCH;
	args->features = RINGWAY_FEATURE_NVME | RINGWAY_FEATURE_MESSAGES;
	if (!ringway_imc_absence())
		args->features |= RINGWAY_FEATURE_MEM;
	return 0;
}

static const struct ringway_ioctl context_ioctls[] = {
	RINGWAY_IOCTL_ROW(RINGWAY_QUERY, ringway_query, struct ringway_ioc_query, features, 0),
	RINGWAY_IOCTL_ROW(RINGWAY_BUFFER_REGISTER, ringway_buffer_register,
			  struct ringway_ioc_register, reserved, 0),
	RINGWAY_IOCTL_ROW(RINGWAY_BUFFER_UNREGISTER, ringway_buffer_unregister,
			  struct ringway_ioc_unregister, reserved, 0),
	RINGWAY_IOCTL_ROW(RINGWAY_AM_OPEN, ringway_am_open, struct ringway_ioc_am_open, reserved,
			  0),
	RINGWAY_IOCTL_ROW(RINGWAY_DRIVE_OPEN, ringway_drive_open, struct ringway_ioc_drive_open,
			  reserved, RINGWAY_DRIVE_WRITE),
	RINGWAY_IOCTL_ROW(RINGWAY_MEM_OPEN, ringway_mem_open, struct ringway_ioc_mem_open, page, 0),
	{}
};

#define COMMAND(_cmd, _doit, _policy)                                \
	{                                                            \
		.cmd = (_cmd), .doit = (_doit), .policy = (_policy), \
		.maxattr = ARRAY_SIZE(_policy) - 1                   \
	}

static const struct genl_ops netlink_ops[] = {
	COMMAND(RINGWAY_CMD_NVME_CLAIM, ringway_nvme_do_claim, ringway_nvme_claim_policy),
	COMMAND(RINGWAY_CMD_NVME_RELEASE, ringway_nvme_do_release, ringway_nvme_pci_policy),
	COMMAND(RINGWAY_CMD_NVME_GRANT, ringway_nvme_do_grant, ringway_nvme_grant_policy),
	COMMAND(RINGWAY_CMD_NVME_REVOKE, ringway_nvme_do_revoke, ringway_nvme_revoke_policy),
	COMMAND(RINGWAY_CMD_NVME_RESET_COUNTERS, ringway_nvme_do_reset_counters,
		ringway_nvme_queue_policy),
	COMMAND(RINGWAY_CMD_NVME_GET_HEALTH, ringway_nvme_do_get_health, ringway_nvme_pci_policy),
	{ .cmd = RINGWAY_CMD_NVME_GET_CONTROLLERS, .dumpit = ringway_nvme_dump_controllers },
	{ .cmd = RINGWAY_CMD_NVME_GET_NAMESPACES, .dumpit = ringway_nvme_dump_namespaces },
	{ .cmd = RINGWAY_CMD_NVME_GET_GRANTS, .dumpit = ringway_nvme_dump_grants },
	{ .cmd = RINGWAY_CMD_NVME_GET_QUEUES, .dumpit = ringway_nvme_dump_queues },
};

static int __init ringway_init(void)
{
	int err = ringway_am_init();

	if (err)
		return err;
	err = ringway_imc_init();
	if (err)
		goto exit_am;
	err = ringway_nvme_init();
	if (err)
		goto exit_imc;
	err = ringway_netlink_register(netlink_ops, ARRAY_SIZE(netlink_ops));
	if (err)
		goto exit_nvme;
	/* Last, because an open file could not be taken back. */
	err = ringway_device_register(context_ioctls);
	if (err)
		goto unregister_netlink;
	return 0;

unregister_netlink:
	ringway_netlink_unregister();
exit_nvme:
	ringway_nvme_exit();
exit_imc:
	ringway_imc_exit();
exit_am:
	ringway_am_exit();
	return err;
}
module_init(ringway_init);

static void __exit ringway_exit(void)
{
	ringway_device_unregister();
	ringway_netlink_unregister();
	ringway_nvme_exit();
	ringway_imc_exit();
	ringway_am_exit();
}
module_exit(ringway_exit);

MODULE_DESCRIPTION("NVMe queues, message rings and DRAM counters for processes");
MODULE_LICENSE("Dual MIT/GPL");
MODULE_VERSION(__stringify(RINGWAY_VERSION_MAJOR.RINGWAY_VERSION_MINOR.RINGWAY_VERSION_PATCH));
