// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "net/ranges.h"

/* Makes room for @count ranges in the place of those from @first up to @last. */
static void splice(struct ringway_ranges *set, unsigned int first, unsigned int last,
		   unsigned int count)
{
	memmove(&set->at[first + count], &set->at[last], (set->count - last) * sizeof(set->at[0]));
	set->count += first + count - last;
}

/* How many ranges start at or before @offset. The newest data are the likeliest to be meant. */
static unsigned int count_up_to(const struct ringway_ranges *set, u64 offset)
{
	unsigned int count = set->count;

	while (count && set->at[count - 1].start > offset)
		count--;
	return count;
}

/* Returns false, and changes nothing, if that would take one range too many. */
bool ringway_ranges_add(struct ringway_ranges *set, u64 start, u64 end)
{
	unsigned int last = count_up_to(set, end), first = last;

	while (first && set->at[first - 1].end >= start)
		first--;
	if (first < last) {
		start = min(start, set->at[first].start);
		end = max(end, set->at[last - 1].end);
	} else if (set->count == RINGWAY_MAX_RANGES) {
		return false;
	}
	splice(set, first, last, 1);
	set->at[first] = (struct ringway_range){ start, end };
	return true;
}

/* The same, but a full set stretches a neighbour, and so gains more than was asked. */
void ringway_ranges_cover(struct ringway_ranges *set, u64 start, u64 end)
{
	unsigned int before;

	if (ringway_ranges_add(set, start, end))
		return;
	before = count_up_to(set, end);
	if (before)
		set->at[before - 1].end = end;
	else
		set->at[0].start = start;
}

void ringway_ranges_drop_below(struct ringway_ranges *set, u64 offset)
{
	unsigned int gone = 0;

	while (gone < set->count && set->at[gone].end <= offset)
		gone++;
	if (gone)
		splice(set, 0, gone, 0);
	if (set->count && set->at[0].start < offset)
		set->at[0].start = offset;
}
