/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The exit status that a shell gives for a program that it ran. */
#ifndef RINGWAY_CLI_CHILD_H
#define RINGWAY_CLI_CHILD_H

#include <errno.h>

#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND	127
#define EXIT_SIGNAL	128

static inline int status_of_failed_start(int error)
{
	return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

#endif
