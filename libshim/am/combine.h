/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The arithmetic of reductions. */
#ifndef RINGWAY_LIBSHIM_AM_COMBINE_H
#define RINGWAY_LIBSHIM_AM_COMBINE_H

#include <math.h>

#include <ringway/am_collective.h>

#pragma GCC visibility push(hidden)

/* As the caller's arrays hold it. */
union __attribute__((__packed__, __may_alias__)) value {
	int64_t int64;
	uint64_t uint64;
	double real;
};

struct operation {
	enum ringway_am_type type;
	enum ringway_am_op op;
};

static __always_inline bool is_less(union value left, union value right, enum ringway_am_type type)
{
	if (type == RINGWAY_AM_DOUBLE)
		return left.real < right.real;
	return type == RINGWAY_AM_INT64 ? left.int64 < right.int64 : left.uint64 < right.uint64;
}

/* No branch depends on the values, so that a loop of these becomes vector code. */
static __always_inline union value combine_two(union value left, union value right,
					       struct operation how)
{
	bool right_wins = how.type == RINGWAY_AM_DOUBLE && isnan(right.real);
	uint64_t mask;

	if (how.op == RINGWAY_AM_MIN)
		right_wins |= is_less(right, left, how.type);
	else if (how.op == RINGWAY_AM_MAX)
		right_wins |= is_less(left, right, how.type);
	else if (how.type == RINGWAY_AM_DOUBLE)
		left.real += right.real;
	else
		left.uint64 += right.uint64;
	mask = -(uint64_t)right_wins;
	return (union value){ .uint64 = (left.uint64 & ~mask) | (right.uint64 & mask) };
}

void ringway_am_combine_many(union value *result, const union value *left, const union value *right,
			     size_t count, struct operation how);

/* Element by element. @result may be @left or @right. */
static inline void combine(union value *result, const union value *left, const union value *right,
			   size_t count, struct operation how)
{
	if (count == 1)
		*result = combine_two(*left, *right, how);
	else if (count)
		ringway_am_combine_many(result, left, right, count, how);
}

#pragma GCC visibility pop

#endif
