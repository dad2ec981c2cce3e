/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGWAY_IMC_DISCOVERY_H
#define RINGWAY_IMC_DISCOVERY_H

#include <linux/ringway_mem.h>

#include "imc/counter.h"

/* Where a family of CPUs keeps its counters, as offsets from a controller's base. */
struct ringway_imc_layout {
	u32 reads;
	u32 writes;
	unsigned int bits;
};

struct ringway_imc_controller {
	void __iomem *page;
	struct ringway_counter reads;
	struct ringway_counter writes;
};

/**
 * struct ringway_imc - the machine's memory controllers
 * @layout: this CPU's
 * @count: length of @controllers; 0 if there are no counters
 * @controllers: those that were found
 * @absence: why there are none
 */
struct ringway_imc {
	const struct ringway_imc_layout *layout;
	unsigned int count;
	struct ringway_imc_controller controllers[RINGWAY_MEM_MAX_CONTROLLERS];
	char absence[RINGWAY_REASON_SIZE];
};

void ringway_imc_discover(struct ringway_imc *imc);
void ringway_imc_forget(struct ringway_imc *imc);
u64 ringway_imc_read(const struct ringway_imc_controller *controller, u32 offset);
bool ringway_imc_is_emulated(void);

#endif
