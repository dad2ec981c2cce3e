// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A loop for each type and operation, which the compiler turns into vector code. */
#include "combine.h"

#define LANES 4

#ifdef __x86_64__
#define ALSO_FOR_AVX2 __attribute__((__target_clones__("avx2", "default")))
#else
#define ALSO_FOR_AVX2
#endif

struct arrays {
	union value *result;
	const union value *left;
	const union value *right;
	size_t count;
};

static __always_inline void combine_as(struct arrays arrays, struct operation how)
{
	size_t i;

	for (i = 0; i + LANES <= arrays.count; i += LANES) {
		/* Apart from the result, so that an overlap with it cannot stop the vector code. */
		uint64_t lanes[LANES];

		for (size_t lane = 0; lane < LANES; lane++)
			lanes[lane] = combine_two(arrays.left[i + lane], arrays.right[i + lane],
						  how)
					      .uint64;
#pragma GCC unroll 4
		for (size_t lane = 0; lane < LANES; lane++)
			arrays.result[i + lane].uint64 = lanes[lane];
	}
	for (; i < arrays.count; i++)
		arrays.result[i] = combine_two(arrays.left[i], arrays.right[i], how);
}

static __always_inline void combine_type(struct arrays arrays, enum ringway_am_type type,
					 enum ringway_am_op op)
{
	if (op == RINGWAY_AM_MIN)
		combine_as(arrays, (struct operation){ type, RINGWAY_AM_MIN });
	else if (op == RINGWAY_AM_MAX)
		combine_as(arrays, (struct operation){ type, RINGWAY_AM_MAX });
	else
		combine_as(arrays, (struct operation){ type, RINGWAY_AM_SUM });
}

/* Static, because gcc would export the symbols of its clones. */
static ALSO_FOR_AVX2 void combine_any(const struct arrays *arrays, struct operation how)
{
	if (how.type == RINGWAY_AM_DOUBLE)
		combine_type(*arrays, RINGWAY_AM_DOUBLE, how.op);
	else if (how.type == RINGWAY_AM_INT64)
		combine_type(*arrays, RINGWAY_AM_INT64, how.op);
	else
		combine_type(*arrays, RINGWAY_AM_UINT64, how.op);
}

void ringway_am_combine_many(union value *result, const union value *left, const union value *right,
			     size_t count, struct operation how)
{
	combine_any(&(struct arrays){ result, left, right, count }, how);
}
