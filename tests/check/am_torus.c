// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Coordinates on a torus, and its shape as people type it. */
#include <limits.h>

#include "harness.h"

START_TEST(every_spelling_of_a_shape_agrees)
{
	static const char *const spellings[] = { "4x2x1", "4X2x1", "4x2", " 04 x 2 X 1\r\n" };
	struct ringway_torus torus;

	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		must(ringway_torus_parse(spellings[i], &torus));
		ck_assert(torus.extent[0] == 4 && torus.extent[1] == 2 && torus.extent[2] == 1);
	}
}
END_TEST

START_TEST(bad_shapes_are_named)
{
	static const char *const shapes[] = { "",    "x2",   "2x",     "2x0x2", "2x2x2x2",
					      "2,2", "2x-2", "2x2x2x", "1.5",	"0x10" };
	struct ringway_torus torus;

	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++)
		must_fail(ringway_torus_parse(shapes[i], &torus), -EINVAL, "is not a torus");
	must_fail(ringway_torus_parse("16x16x5", &torus), -ERANGE, "more than 1024");
	must_fail(ringway_torus_parse("4294967298", &torus), -ERANGE, "more than 1024");
}
END_TEST

START_TEST(x_varies_fastest_and_edges_wrap)
{
	const struct ringway_torus torus = { { 4, 3, 2 } };
	int point[3];

	must(ringway_torus_point(&torus, 21, point));
	ck_assert(point[0] == 1 && point[1] == 2 && point[2] == 1);
	ck_assert_uint_eq(ringway_torus_rank(&torus, (int[]){ -1, 3, -3 }), 15);
	ck_assert_int_eq(ringway_torus_neighbour(&torus, 21, 1, 1), 13);
	ck_assert_int_eq(ringway_torus_neighbour(&torus, 21, 0, INT_MAX), 20);
	must_fail(ringway_torus_point(&torus, 24, point), -EINVAL, "no rank 24");
	must_fail(ringway_torus_neighbour(&torus, 0, 3, 1), -EINVAL, "axes 0, 1 and 2");
}
END_TEST

START_TEST(random_points_and_steps_lead_back)
{
	uint64_t seed = 1;

	for (int i = 0; i < 2000; i++) {
		struct ringway_torus torus;
		unsigned int rank, there, axis = i % 3;
		int point[3], steps = next_random(&seed) % 41 - 20;

		for (int each = 0; each < 3; each++)
			torus.extent[each] = 1 + next_random(&seed) % 10;
		rank = next_random(&seed) % ringway_torus_size(&torus);
		must(ringway_torus_point(&torus, rank, point));
		ck_assert_uint_eq(ringway_torus_rank(&torus, point), rank);
		there = must(ringway_torus_neighbour(&torus, rank, axis, steps));
		ck_assert((there == rank) == !(steps % (int)torus.extent[axis]));
		ck_assert_int_eq(ringway_torus_neighbour(&torus, there, axis, -steps), rank);
	}
}
END_TEST

void add_tests(TCase *tests)
{
	add_test(tests, every_spelling_of_a_shape_agrees);
	add_test(tests, bad_shapes_are_named);
	add_test(tests, x_varies_fastest_and_edges_wrap);
	add_test(tests, random_points_and_steps_lead_back);
}
