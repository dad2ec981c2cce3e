/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGWAY_IMC_REGISTERS_H
#define RINGWAY_IMC_REGISTERS_H

#include "imc/layout.h"
#include "imc/source.h"

/**
 * struct ringway_imc_registers - the source for CPUs with free-running counters
 * @source: what the sampler sees
 * @layout: this CPU's
 * @bases: each controller's
 * @pages: its page of counters
 */
struct ringway_imc_registers {
	struct ringway_imc_source source;
	const struct ringway_imc_layout *layout;
	phys_addr_t bases[RINGWAY_MEM_MAX_CONTROLLERS];
	void __iomem *pages[RINGWAY_MEM_MAX_CONTROLLERS];
};

struct ringway_imc_registers *ringway_imc_registers_create(const struct ringway_imc_layout *layout);
const char *ringway_imc_registers_add(struct ringway_imc_registers *registers, phys_addr_t base,
				      unsigned int socket);

#endif
