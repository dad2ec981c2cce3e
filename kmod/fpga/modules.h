/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGWAY_FPGA_MODULES_H
#define RINGWAY_FPGA_MODULES_H

#include "fpga/protocol.h"

/**
 * struct ringway_modules - what a board can do
 * @count: how many modules it has
 * @list: those
 */
struct ringway_modules {
	u32 count;
	struct ringway_fpga_module list[RINGWAY_FPGA_MAX_MODULES];
};

extern const struct ringway_modules ringway_known_modules;

const struct ringway_fpga_module *ringway_modules_find(const struct ringway_modules *modules,
						       u32 id);
const char *ringway_modules_check(const struct ringway_modules *modules);
bool ringway_modules_agree(const struct ringway_modules *some,
			   const struct ringway_modules *others);
u32 ringway_modules_longest_reply(const struct ringway_modules *modules);

#endif
