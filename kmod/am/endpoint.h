/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGWAY_AM_ENDPOINT_H
#define RINGWAY_AM_ENDPOINT_H

#include "core/ioctl.h"

int ringway_endpoint_create(void *group, void *data, struct ringway_call *call);

#endif
