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

/* Whether the merged @set has all of @count blocks from @first on. Safe for any values. */
static inline bool ringway_extents_cover(const struct ringway_extents *set, u64 first, u64 count)
{
	const struct ringway_extent *extent = set->items;
	unsigned int left = set->count;

	if (unlikely(!left))
		return false;
	for (; unlikely(first >= extent->end); extent++)
		if (!--left)
			return false;
	return first >= extent->first && count <= extent->end - first;
}

#endif
