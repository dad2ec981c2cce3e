/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Calls to the module's generic netlink family. */
#ifndef RINGWAY_NETLINK_H
#define RINGWAY_NETLINK_H

#include <linux/ringway_netlink.h>
#include <netlink/attr.h>

#include "internal.h"

#pragma GCC visibility push(hidden)

/* An attribute to send. A list of them ends with a zero row. */
struct argument {
	int attribute;
	bool present;
	size_t size; /* 0 for a flag, 4 or 8 for @value, or that of @bytes */
	uint64_t value;
	const void *bytes;
};

/* Gets a reply's attributes, by type. A negative errno ends the call. */
typedef int (*reply_handler)(struct nlattr **attributes, void *data);

/*
 * Sends @command, or without @arguments asks for its dump. A failure is explained
 * as "cannot @action: " and the module's reason.
 */
int ringway_netlink_call(int command, const struct argument *arguments, reply_handler handler,
			 void *data, const char *action);

#pragma GCC visibility pop

#endif
