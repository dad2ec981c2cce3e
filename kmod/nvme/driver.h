/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGWAY_NVME_DRIVER_H
#define RINGWAY_NVME_DRIVER_H

#include "nvme/controller.h"

int ringway_claim(u64 address, bool writable, bool unused, struct netlink_ext_ack *extack);
void ringway_release(struct ringway_controller *controller);

#endif
