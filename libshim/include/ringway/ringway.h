/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* All of libringway. */
#ifndef RINGWAY_RINGWAY_H
#define RINGWAY_RINGWAY_H

#include <ringway/core.h>

#endif
