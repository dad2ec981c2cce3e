// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Controllers that depart from the specification in a way that matters here. */
#include <linux/kernel.h>

#include "nvme/quirks.h"

/* The facts are from the id table of Linux's drivers/nvme/host/pci.c. */
static const struct {
	u16 vendor;
	u16 devices[6];
	unsigned int quirks;
} known[] = {
	{ 0x106b, { 0x2001, 0x2005 }, RINGWAY_QUIRK_ODD_QUEUES },
	{ 0x1217, { 0x8760 }, RINGWAY_QUIRK_NO_PRP_LISTS },
	{ 0x1344, { 0x6004 }, RINGWAY_QUIRK_NO_PRP_LISTS },
	{ 0x144d, { 0xa809, 0xa80b, 0xa822 }, RINGWAY_QUIRK_NO_ZEROES },
	{ 0x144d, { 0xa821, 0xa822 }, RINGWAY_QUIRK_SLOW_DISABLE },
	{ 0x15b7, { 0x2001 }, RINGWAY_QUIRK_NO_ZEROES },
	{ 0x15b7, { 0x5008, 0x5009 }, RINGWAY_QUIRK_NO_MSI },
	{ 0x1987, { 0x5019, 0x5021 }, RINGWAY_QUIRK_NO_ZEROES },
	{ 0x1bb1, { 0x0100 }, RINGWAY_QUIRK_SLOW_DISABLE },
	{ 0x1c58, { 0x0003, 0x0023 }, RINGWAY_QUIRK_SLOW_DISABLE },
	{ 0x1c5c, { 0x1504, 0x1d59 }, RINGWAY_QUIRK_NO_ZEROES },
	{ 0x1c5f, { 0x0540 }, RINGWAY_QUIRK_SLOW_DISABLE },
	{ 0x1cc4, { 0x6302, 0x6303 }, RINGWAY_QUIRK_NO_ZEROES },
	{ 0x1d0f, { 0x0061, 0x0065, 0x8061, 0xcd00, 0xcd01, 0xcd02 }, RINGWAY_QUIRK_48_BIT_DMA },
	{ 0x1d97, { 0x2263 }, RINGWAY_QUIRK_NO_ZEROES },
	{ 0x1e0f, { 0x0032 }, RINGWAY_QUIRK_NO_PRP_LISTS },
	{ 0x2646, { 0x5016, 0x5018, 0x501a, 0x501b, 0x501e, 0x502f }, RINGWAY_QUIRK_NO_ZEROES },
	{ 0x8086, { 0x5845, 0xf1a5 }, RINGWAY_QUIRK_NO_ZEROES },
	{ 0x8086, { 0xf1a5 }, RINGWAY_QUIRK_MEDIUM_PRIORITY },
};

unsigned int ringway_quirks(u16 vendor, u16 device)
{
	unsigned int quirks = 0;
	size_t row, i;

	for (row = 0; row < ARRAY_SIZE(known); row++)
		for (i = 0; i < ARRAY_SIZE(known[row].devices) && known[row].devices[i]; i++)
			if (known[row].vendor == vendor && known[row].devices[i] == device)
				quirks |= known[row].quirks;
	return quirks;
}
