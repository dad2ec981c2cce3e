/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What the rest of the module sees of active messages. */
#ifndef RINGWAY_AM_AM_H
#define RINGWAY_AM_AM_H

#include <linux/ringway_am.h>

#include "core/subsystem.h"

extern const struct ringway_subsystem ringway_am;

#endif
