/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGWAY_CORE_SUBSYSTEM_H
#define RINGWAY_CORE_SUBSYSTEM_H

#include "core/ioctl.h"
#include "core/netlink.h"

/**
 * struct ringway_subsystem - all that the rest of the module sees of a directory
 * @init: optional; nothing can call the subsystem before it has returned
 * @exit: optional; no file is open and no command is running
 * @feature: its bit in RINGWAY_QUERY
 * @absence: optional; returns why it does not work on this machine, or NULL
 * @ioctls: its ioctls on a context, or NULL
 * @commands: its netlink commands, which a zero row ends, or NULL
 */
struct ringway_subsystem {
	int (*init)(void);
	void (*exit)(void);
	u32 feature;
	const char *(*absence)(void);
	const struct ringway_ioctl *ioctls;
	const struct genl_ops *commands;
};

#endif
