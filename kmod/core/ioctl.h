/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGWAY_CORE_IOCTL_H
#define RINGWAY_CORE_IOCTL_H

#include <linux/build_bug.h>
#include <linux/fs.h>
#include <linux/ringway.h>

#define RINGWAY_MAX_ARGS_SIZE 256

/**
 * struct ringway_call - what an ioctl handler hands back besides its arguments
 * @file: a new object, whose descriptor becomes the ioctl's result. It is
 *        installed once nothing can fail any more, and put if something does.
 * @fd: reserved for @file
 * @reason: why the call failed
 */
struct ringway_call {
	struct file *file;
	int fd;
	char reason[RINGWAY_REASON_SIZE];
};

/**
 * struct ringway_ioctl - one row of a file's dispatch table, which a zero row ends
 * @command: the ioctl number
 * @size: size of the argument struct
 * @min_size: its size when it was first released
 * @flags: the header flags that the handler knows
 * @handler: gets the file's private data and a kernel copy of the argument,
 *           which is copied back if it returns 0
 */
struct ringway_ioctl {
	unsigned int command;
	u16 size;
	u16 min_size;
	u32 flags;
	int (*handler)(void *object, void *args, struct ringway_call *call);
};

#define RINGWAY_IOCTL_ROW(_command, _handler, _type, _last, _flags)                               \
	{                                                                                         \
		.command = (_command), .handler = (_handler), .flags = (_flags),                  \
		.size = sizeof(_type) + BUILD_BUG_ON_ZERO(sizeof(_type) > RINGWAY_MAX_ARGS_SIZE), \
		.min_size = offsetofend(_type, _last),                                            \
	}

long ringway_dispatch(const struct ringway_ioctl *table, void *object, unsigned int command,
		      unsigned long user_args);

__printf(3, 4) int ringway_fail(struct ringway_call *call, int error, const char *format, ...);

#endif
