// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The CPUs that have free-running counters. The facts are from Linux's arch/x86/events/intel/. */
#include <linux/kernel.h>
#include <linux/string.h>

#include "imc/layout.h"

static const struct ringway_imc_layout layouts[] = {
	{
		/* Sandy Bridge to Rocket Lake */
		.models = { 0x2a, 0x3a, 0x3c, 0x45, 0x46, 0x3d, 0x47, 0x4e, 0x5e, 0x8e, 0x9e, 0xa5,
			    0xa6, 0x7d, 0x7e, 0x9d, 0xa7 },
		.offsets = { 0x5050, 0x5054, 0x5040, 0x5044, 0x5048 },
		.bits = 32,
		.controllers = 1,
		.flags = RINGWAY_MEM_REQUESTS,
	},
	{
		/* Tiger Lake-U */
		.models = { 0x8c },
		.offsets = { 0x5058, 0x50a0 },
		.bits = 64,
		.controllers = 2,
	},
	{
		/* Tiger Lake-H, Alder Lake and Raptor Lake */
		.models = { 0x8d, 0x97, 0x9a, 0xb7, 0xba, 0xbf, 0xbe },
		.offsets = { 0xd858, 0xd8a0 },
		.bits = 64,
		.controllers = 2,
	},
	{
		/* Meteor, Arrow, Lunar and Panther Lake */
		.models = { 0xaa, 0xac, 0xc5, 0xc6, 0xb5, 0xbd, 0xcc },
		.offsets = { 0xd858, 0xd8a0 },
		.bits = 64,
		.controllers = 2,
		.flags = RINGWAY_MEM_APPROXIMATE,
	},
	{
		/* Ice Lake-SP and Ice Lake-D */
		.models = { 0x6a, 0x6c },
		.offsets = { 0x2290, 0x2298 },
		.bits = 48,
		.controllers = 4,
		.server = true,
	},
	{
		/* Snow Ridge */
		.models = { 0x86 },
		.offsets = { 0x2290, 0x2298 },
		.bits = 48,
		.controllers = 1,
		.server = true,
	},
};

const struct ringway_imc_layout *ringway_imc_find_layout(u8 model)
{
	size_t i;

	for (i = 0; model && i < ARRAY_SIZE(layouts); i++)
		if (memchr(layouts[i].models, model, sizeof(layouts[i].models)))
			return &layouts[i];
	return NULL;
}
