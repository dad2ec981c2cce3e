/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGWAY_IMC_LAYOUT_H
#define RINGWAY_IMC_LAYOUT_H

#include <linux/ringway_mem.h>

#include "imc/counter.h"

/**
 * struct ringway_imc_layout - where some CPUs keep their free-running counters
 * @models: of Intel's family 6
 * @offsets: from a controller's base, by kind, and all in one page
 * @bits: the counters' width
 * @controllers: the most that a socket has
 * @server: each socket has a device with the bases; otherwise the host bridge has
 * @flags: RINGWAY_MEM_APPROXIMATE, RINGWAY_MEM_REQUESTS
 */
struct ringway_imc_layout {
	u8 models[20];
	u16 offsets[RINGWAY_KINDS];
	u8 bits;
	u8 controllers;
	bool server;
	u32 flags;
};

const struct ringway_imc_layout *ringway_imc_find_layout(u8 model);

#endif
