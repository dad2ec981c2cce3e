// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Sets of blocks. */
#include <linux/minmax.h>
#include <linux/sort.h>

#include "nvme/extents.h"

static int compare_starts(const void *left, const void *right)
{
	const struct ringway_extent *a = left, *b = right;

	return (a->first > b->first) - (a->first < b->first);
}

void ringway_extents_merge(struct ringway_extents *set)
{
	struct ringway_extent *items = set->items;
	unsigned int i, kept = 0;

	sort(items, set->count, sizeof(*items), compare_starts, NULL);
	for (i = 0; i < set->count; i++) {
		if (kept && items[i].first <= items[kept - 1].end)
			items[kept - 1].end = max(items[kept - 1].end, items[i].end);
		else
			items[kept++] = items[i];
	}
	set->count = kept;
}

bool ringway_extents_include(const struct ringway_extents *set,
			     const struct ringway_extents *subset)
{
	unsigned int i;

	for (i = 0; i < subset->count; i++) {
		const struct ringway_extent *extent = &subset->items[i];

		if (!ringway_extents_cover(set, extent->first, extent->end - extent->first))
			return false;
	}
	return true;
}

/* How many blocks in a row the merged @set has, from @first on. */
u64 ringway_extents_reach(const struct ringway_extents *set, u64 first)
{
	if (!ringway_extents_cover(set, first, 1))
		return 0;
	return ringway_extents_near(set, first)->end - first;
}
