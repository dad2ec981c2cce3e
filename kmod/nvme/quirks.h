/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGWAY_NVME_QUIRKS_H
#define RINGWAY_NVME_QUIRKS_H

#include <linux/bits.h>
#include <linux/types.h>

enum ringway_quirk {
	RINGWAY_QUIRK_NO_ZEROES = BIT(0),
	RINGWAY_QUIRK_48_BIT_DMA = BIT(1),
	/* Wants PRP lists on 512-byte boundaries, so it gets transfers that need no list. */
	RINGWAY_QUIRK_NO_PRP_LISTS = BIT(2),
	/* Must be left alone for a while after CC.EN is cleared. */
	RINGWAY_QUIRK_SLOW_DISABLE = BIT(3),
	RINGWAY_QUIRK_NO_MSI = BIT(4),
	/* Takes a queue of the default priority for urgent. */
	RINGWAY_QUIRK_MEDIUM_PRIORITY = BIT(5),
	/* Queues of depth one, 128-byte entries, or ids shared between queues. */
	RINGWAY_QUIRK_ODD_QUEUES = BIT(6),
};

unsigned int ringway_quirks(u16 vendor, u16 device);

#endif
