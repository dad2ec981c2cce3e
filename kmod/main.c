// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Joins the subsystems to the core, and sets the order of start-up. */
#include <linux/module.h>
#include <linux/stringify.h>

#include "am/am.h"
#include "core/buffer.h"
#include "core/context.h"
#include "fpga/fpga.h"
#include "imc/imc.h"
#include "net/net.h"
#include "nvme/nvme.h"

static const struct ringway_subsystem *const subsystems[] = {
	&ringway_buffers, &ringway_net, &ringway_am, &ringway_fpga, &ringway_imc, &ringway_nvme,
};

/* The subsystems' tables, end to end. */
static struct ringway_ioctl ioctls[16] __ro_after_init;
static struct genl_ops commands[__RINGWAY_CMD_COUNT] __ro_after_init;

static int ringway_query(void *context, void *data, struct ringway_call *call)
{
	struct ringway_ioc_query *args = data;
	size_t i;

	args->major = RINGWAY_VERSION_MAJOR;
	args->minor = RINGWAY_VERSION_MINOR;
	args->patch = RINGWAY_VERSION_PATCH;
	args->features = 0;
	for (i = 0; i < ARRAY_SIZE(subsystems); i++)
		if (!subsystems[i]->absence || !subsystems[i]->absence())
			args->features |= subsystems[i]->feature;
	return 0;
}

static int __init register_commands(void)
{
	const struct genl_ops *row;
	size_t i, count = 0;

	for (i = 0; i < ARRAY_SIZE(subsystems); i++)
		for (row = subsystems[i]->commands; row && row->cmd; row++)
			commands[count++] = *row;
	return ringway_netlink_register(commands, count);
}

static int __init register_device(void)
{
	const struct ringway_ioctl *row;
	size_t i, count = 0;

	ioctls[count++] = (struct ringway_ioctl)RINGWAY_IOCTL_ROW(RINGWAY_QUERY, ringway_query,
								  struct ringway_ioc_query,
								  features, 0);
	for (i = 0; i < ARRAY_SIZE(subsystems); i++) {
		for (row = subsystems[i]->ioctls; row && row->handler; row++) {
			if (WARN_ON(count == ARRAY_SIZE(ioctls) - 1))
				return -E2BIG;
			ioctls[count++] = *row;
		}
	}
	return ringway_device_register(ioctls);
}

static void stop_subsystems(size_t count)
{
	while (count--)
		if (subsystems[count]->exit)
			subsystems[count]->exit();
}

static int __init ringway_init(void)
{
	size_t started;
	int err;

	for (started = 0; started < ARRAY_SIZE(subsystems); started++) {
		err = subsystems[started]->init ? subsystems[started]->init() : 0;
		if (err)
			goto stop;
	}
	err = register_commands();
	if (err)
		goto stop;
	/* Last, because an open file could not be taken back. */
	err = register_device();
	if (err)
		goto unregister_commands;
	return 0;

unregister_commands:
	ringway_netlink_unregister();
stop:
	stop_subsystems(started);
	return err;
}
module_init(ringway_init);

static void __exit ringway_exit(void)
{
	ringway_device_unregister();
	ringway_netlink_unregister();
	stop_subsystems(ARRAY_SIZE(subsystems));
}
module_exit(ringway_exit);

MODULE_DESCRIPTION("NVMe queues, message rings, FPGA jobs and DRAM counters for processes");
MODULE_LICENSE("Dual MIT/GPL");
MODULE_VERSION(__stringify(RINGWAY_VERSION_MAJOR.RINGWAY_VERSION_MINOR.RINGWAY_VERSION_PATCH));
