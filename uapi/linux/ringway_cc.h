/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/* Limits of the descriptions of congestion control that netlink carries. */
#ifndef _UAPI_LINUX_RINGWAY_CC_H
#define _UAPI_LINUX_RINGWAY_CC_H

#define RINGWAY_CC_MAX_COUNTERS 4

/* With the zero byte. */
#define RINGWAY_CC_NAME_SIZE	    32
#define RINGWAY_CC_DESCRIPTION_SIZE 128

#endif
