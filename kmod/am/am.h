/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What the rest of the module sees of active messages. */
#ifndef RINGWAY_AM_AM_H
#define RINGWAY_AM_AM_H

#include <linux/ringway_am.h>

#include "core/ioctl.h"

int ringway_am_init(void);
void ringway_am_exit(void);

int ringway_am_open(void *context, void *data, struct ringway_call *call);

#endif
