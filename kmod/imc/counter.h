/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Extends a narrow hardware counter of cache lines to a 64-bit count of bytes. */
#ifndef RINGWAY_IMC_COUNTER_H
#define RINGWAY_IMC_COUNTER_H

#include <linux/bits.h>
#include <linux/types.h>

#define RINGWAY_BYTES_PER_COUNT 64

struct ringway_counter {
	u64 last;
	u64 bytes;
};

/* Correct as long as the counter, which has @bits bits, wrapped at most once since the last call. */
static inline void ringway_counter_advance(struct ringway_counter *counter, u64 value,
					   unsigned int bits)
{
	counter->bytes += ((value - counter->last) & GENMASK_ULL(bits - 1, 0)) *
			  RINGWAY_BYTES_PER_COUNT;
	counter->last = value;
}

#endif
