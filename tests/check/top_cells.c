// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The cells of "ringway top", from readings that a guest could not time. */
#include "top_cells.h"
#include "harness.h"

static json_object *reading(uint64_t cookie, uint64_t reads)
{
	json_object *row = json_object_new_object();

	set_number(row, "cookie", cookie);
	set_number(row, "reads", reads);
	return row;
}

static const char *rate_between(json_object *before, json_object *now)
{
	static char text[CELL_SIZE];

	format_cell(text, &(struct line){ now, before, .seconds = 2 }, "reads", CELL_RATE);
	return text;
}

START_TEST(a_rate_needs_two_readings_of_the_same_counters)
{
	ck_assert_str_eq(rate_between(reading(7, 100), reading(7, 3100)), "1.50k");
	ck_assert_str_eq(rate_between(reading(7, 100), reading(8, 3100)), "-");
	ck_assert_str_eq(rate_between(reading(7, 100), reading(7, 99)), "-");
	ck_assert_str_eq(rate_between(NULL, reading(7, 100)), "-");
}
END_TEST

START_TEST(only_text_that_is_cut_ends_in_a_plus)
{
	char text[] = "solver";

	cut_text(text, 6);
	ck_assert_str_eq(text, "solver");
	cut_text(text, 5);
	ck_assert_str_eq(text, "solv+");
	cut_text(text, 1);
	ck_assert_str_eq(text, "+");
}
END_TEST

void add_tests(TCase *tests)
{
	add_test(tests, a_rate_needs_two_readings_of_the_same_counters);
	add_test(tests, only_text_that_is_cut_ends_in_a_plus);
}
