/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The writer's half of the snapshot page's ordering contract. */
#ifndef RINGWAY_IMC_PAGE_H
#define RINGWAY_IMC_PAGE_H

#include <linux/ringway_mem.h>

#include "core/portable.h"

/* Copies what is not constant. There is one writer at a time. */
static inline void ringway_mem_publish(struct ringway_mem_page *page,
				       const struct ringway_mem_page *figures)
{
	u32 sequence = page->sequence;

	WRITE_ONCE(page->sequence, sequence + 1);
	/* A reader that sees any of the new figures must see the odd number. */
	smp_wmb();
	page->gaps = figures->gaps;
	page->sample = figures->sample;
	memcpy(page->controllers, figures->controllers,
	       figures->controller_count * sizeof(page->controllers[0]));
	page->requests = figures->requests;
	/* Release: one that sees the even number must see all of them. */
	smp_store_release(&page->sequence, sequence + 2);
}

#endif
