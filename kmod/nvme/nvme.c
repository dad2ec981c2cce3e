// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The NVMe subsystem's entry points. */
#include "nvme/nvme.h"

static const struct ringway_ioctl ioctls[] = {
	RINGWAY_IOCTL_ROW(RINGWAY_DRIVE_OPEN, ringway_drive_open, struct ringway_ioc_drive_open,
			  reserved, RINGWAY_DRIVE_WRITE),
	{}
};

static const struct genl_ops commands[] = {
	RINGWAY_COMMAND(RINGWAY_CMD_NVME_CLAIM, ringway_nvme_do_claim, ringway_nvme_claim_policy),
	RINGWAY_COMMAND(RINGWAY_CMD_NVME_RELEASE, ringway_nvme_do_release, ringway_nvme_pci_policy),
	RINGWAY_COMMAND(RINGWAY_CMD_NVME_GRANT, ringway_nvme_do_grant, ringway_nvme_grant_policy),
	RINGWAY_COMMAND(RINGWAY_CMD_NVME_REVOKE, ringway_nvme_do_revoke,
			ringway_nvme_revoke_policy),
	RINGWAY_COMMAND(RINGWAY_CMD_NVME_RESET_COUNTERS, ringway_nvme_do_reset_counters,
			ringway_nvme_queue_policy),
	RINGWAY_COMMAND(RINGWAY_CMD_NVME_GET_HEALTH, ringway_nvme_do_get_health,
			ringway_nvme_pci_policy),
	{ .cmd = RINGWAY_CMD_NVME_GET_CONTROLLERS, .dumpit = ringway_nvme_dump },
	{ .cmd = RINGWAY_CMD_NVME_GET_NAMESPACES, .dumpit = ringway_nvme_dump },
	{ .cmd = RINGWAY_CMD_NVME_GET_GRANTS, .dumpit = ringway_nvme_dump },
	{ .cmd = RINGWAY_CMD_NVME_GET_QUEUES, .dumpit = ringway_nvme_dump },
	{}
};

const struct ringway_subsystem ringway_nvme = {
	.init = ringway_nvme_init,
	.exit = ringway_nvme_exit,
	.feature = RINGWAY_FEATURE_NVME,
	.ioctls = ioctls,
	.commands = commands,
};
