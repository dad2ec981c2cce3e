/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* A bounded set of stretches of a byte stream. */
#ifndef RINGWAY_NET_RANGES_H
#define RINGWAY_NET_RANGES_H

#include "core/portable.h"

#define RINGWAY_MAX_RANGES 128

struct ringway_range {
	u64 start;
	u64 end;
};

/* Sorted. No range is empty, and no two touch. */
struct ringway_ranges {
	unsigned int count;
	struct ringway_range at[RINGWAY_MAX_RANGES];
};

bool ringway_ranges_add(struct ringway_ranges *set, u64 start, u64 end);
void ringway_ranges_cover(struct ringway_ranges *set, u64 start, u64 end);
void ringway_ranges_drop_below(struct ringway_ranges *set, u64 offset);

#endif
