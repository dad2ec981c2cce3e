/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGWAY_NVME_EXTENTS_H
#define RINGWAY_NVME_EXTENTS_H

#include <linux/compiler.h>
#include <linux/types.h>

/* The blocks from @first up to, but not including, @end. */
struct ringway_extent {
	u64 first;
	u64 end;
};

/* A set of blocks. Once merged, the extents are sorted and do not touch. */
struct ringway_extents {
	struct ringway_extent *items;
	unsigned int count;
};

void ringway_extents_merge(struct ringway_extents *set);
bool ringway_extents_include(const struct ringway_extents *set,
			     const struct ringway_extents *subset);
u64 ringway_extents_reach(const struct ringway_extents *set, u64 first);

/* The first extent that ends after @block, or else the last. @set is merged, and not empty. */
static __always_inline const struct ringway_extent *ringway_extents_near(
	const struct ringway_extents *set, u64 block)
{
	const struct ringway_extent *extent = set->items;
	unsigned int left, half;

	for (left = set->count; left > 1; left -= half) {
		half = left / 2;
		if (block >= extent[half - 1].end)
			extent += half;
	}
	return extent;
}

/* Whether the merged @set has all of @count blocks from @first on. Safe for any values. */
static __always_inline bool ringway_extents_cover(const struct ringway_extents *set, u64 first,
						  u64 count)
{
	const struct ringway_extent *extent = set->items;

	if (unlikely(!set->count))
		return false;
	if (unlikely(first >= extent->end)) {
		extent = ringway_extents_near(set, first);
		if (first >= extent->end)
			return false;
	}
	return first >= extent->first && count <= extent->end - first;
}

#endif
