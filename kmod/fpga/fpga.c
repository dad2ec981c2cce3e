// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The FPGA subsystem's entry points. */
#include "fpga/fpga.h"
#include "fpga/admin.h"
#include "fpga/job.h"

static const struct ringway_ioctl ioctls[] = {
	RINGWAY_IOCTL_ROW(RINGWAY_JOBS_CREATE, ringway_jobs_open, struct ringway_ioc_jobs_create,
			  completion, 0),
	{}
};

static const struct genl_ops commands[] = {
	RINGWAY_COMMAND(RINGWAY_CMD_FPGA_ADD, ringway_fpga_do_add, ringway_fpga_add_policy),
	RINGWAY_COMMAND(RINGWAY_CMD_FPGA_REMOVE, ringway_fpga_do_remove,
			ringway_fpga_remove_policy),
	{ .cmd = RINGWAY_CMD_FPGA_GET_BOARDS, .dumpit = ringway_fpga_dump_boards },
	{}
};

static int fpga_init(void)
{
	ringway_scheduler_init();
	return 0;
}

static void fpga_exit(void)
{
	ringway_fpga_remove_all();
	ringway_sweep_stop();
}

const struct ringway_subsystem ringway_fpga = {
	.init = fpga_init,
	.exit = fpga_exit,
	.feature = RINGWAY_FEATURE_FPGA,
	.ioctls = ioctls,
	.commands = commands,
};
