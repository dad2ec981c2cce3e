// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Joins the subsystems to the core: the context's ioctls, and the order of start-up. */
#include <linux/module.h>
#include <linux/stringify.h>

#include "am/am.h"
#include "core/buffer.h"
#include "core/context.h"

static int ringway_query(void *context, void *data, struct ringway_call *call)
{
	struct ringway_ioc_query *args = data;

	args->major = RINGWAY_VERSION_MAJOR;
	args->minor = RINGWAY_VERSION_MINOR;
	args->patch = RINGWAY_VERSION_PATCH;
	args->features = RINGWAY_FEATURE_MESSAGES;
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
	{}
};

static int __init ringway_init(void)
{
	int err = ringway_am_init();

	if (err)
		return err;
	err = ringway_device_register(context_ioctls);
	if (err)
		ringway_am_exit();
	return err;
}
module_init(ringway_init);

static void __exit ringway_exit(void)
{
	ringway_device_unregister();
	ringway_am_exit();
}
module_exit(ringway_exit);

MODULE_DESCRIPTION("NVMe queues, message rings and DRAM counters for processes");
MODULE_LICENSE("Dual MIT/GPL");
MODULE_VERSION(__stringify(RINGWAY_VERSION_MAJOR.RINGWAY_VERSION_MINOR.RINGWAY_VERSION_PATCH));
