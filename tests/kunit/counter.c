// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Extending the memory controller's counters. */
#include <kunit/test.h>
#include <linux/prandom.h>

#include "imc/counter.h"

static void totals_are_exact_over_many_wraps(struct kunit *test)
{
	struct ringway_counter counter = { .last = U32_MAX };
	struct rnd_state random;
	u64 lines = 0;
	int i;

	prandom_seed_state(&random, 5);
	for (i = 0; i < 10000; i++) {
		lines += i % 10 ? prandom_u32_state(&random) : i % 20 ? U32_MAX : 0;
		ringway_counter_advance(&counter, (u32)(U32_MAX + lines), 32);
		KUNIT_ASSERT_EQ(test, counter.bytes, lines * 64);
	}
	KUNIT_EXPECT_GT(test, lines >> 32, 4000);
}

static struct kunit_case cases[] = { KUNIT_CASE(totals_are_exact_over_many_wraps), {} };

static struct kunit_suite suite = { .name = "ringway_counter", .test_cases = cases };
kunit_test_suite(suite);
