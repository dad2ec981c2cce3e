// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Extending the memory controller's counters, and the table of CPUs. */
#include <kunit/test.h>
#include <linux/prandom.h>

#include "imc/layout.c"

static bool advance(struct ringway_counters *counters, u64 value, unsigned int bits)
{
	return ringway_counters_advance(counters, (u64[]){ value, value }, 2, bits, NSEC_PER_SEC);
}

static void totals_are_exact_over_many_wraps(struct kunit *test)
{
	struct ringway_counters counters = {};
	struct rnd_state random;
	u64 lines = 0;
	int i;

	prandom_seed_state(&random, 5);
	KUNIT_ASSERT_FALSE(test, advance(&counters, U32_MAX, 32));
	for (i = 0; i < 10000; i++) {
		lines += i % 10 ? prandom_u32_state(&random) : i % 20 ? U32_MAX : 0;
		KUNIT_ASSERT_TRUE(test, advance(&counters, (u32)(U32_MAX + lines), 32));
		KUNIT_ASSERT_EQ(test, counters.bytes[RINGWAY_READS], lines * 64);
	}
	KUNIT_EXPECT_GT(test, lines >> 32, 4000);
}

static void a_wide_counter_wraps_but_never_goes_back(struct kunit *test)
{
	unsigned int bits;

	for (bits = 48; bits <= 64; bits += 16) {
		struct ringway_counters counters = {};

		advance(&counters, -10, bits);
		KUNIT_EXPECT_TRUE(test, advance(&counters, 990, bits));
		KUNIT_EXPECT_FALSE(test, advance(&counters, 989, bits));
		KUNIT_EXPECT_FALSE(test, advance(&counters, 0, bits));
		KUNIT_EXPECT_TRUE(test, advance(&counters, 1, bits));
		KUNIT_EXPECT_EQ(test, counters.bytes[RINGWAY_WRITES], 1001 * 64);
	}
}

static void narrow_counters_that_fall_together_have_wrapped_only_if_there_was_time(
	struct kunit *test)
{
	static const u64 after[RINGWAY_KINDS] = { 5, 5, 5, 5, 5 };
	struct ringway_counters counters = { .has_baseline = true };

	memset64(counters.last, U32_MAX - 1000, RINGWAY_KINDS);
	KUNIT_EXPECT_TRUE(test, ringway_counters_advance(&counters, after, RINGWAY_KINDS, 32,
							 NSEC_PER_MSEC));
	memset64(counters.last, U32_MAX / 2, RINGWAY_KINDS);
	KUNIT_EXPECT_FALSE(test, ringway_counters_advance(&counters, after, RINGWAY_KINDS, 32,
							  50 * NSEC_PER_MSEC));
	KUNIT_EXPECT_EQ(test, counters.bytes[RINGWAY_IO], 1006 * 64);
}

static void each_model_has_one_layout_in_one_page(struct kunit *test)
{
	unsigned int model, known = 0, listed = 0, i;

	for (model = 0; model <= U8_MAX; model++) {
		const struct ringway_imc_layout *layout = ringway_imc_find_layout(model);

		known += !!layout;
		for (i = 0; layout && i < RINGWAY_KINDS && layout->offsets[i]; i++) {
			KUNIT_EXPECT_EQ(test, layout->offsets[i] / PAGE_SIZE,
					layout->offsets[0] / PAGE_SIZE);
			KUNIT_EXPECT_EQ(test, layout->offsets[i] % (layout->bits > 32 ? 8 : 4), 0);
		}
	}
	for (i = 0; i < ARRAY_SIZE(layouts); i++)
		listed += strnlen(layouts[i].models, sizeof(layouts[i].models));
	KUNIT_EXPECT_EQ(test, known, listed);
	/* Skylake-SP and Sapphire Rapids */
	KUNIT_EXPECT_NULL(test, ringway_imc_find_layout(0x55));
	KUNIT_EXPECT_NULL(test, ringway_imc_find_layout(0x8f));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(totals_are_exact_over_many_wraps),
	KUNIT_CASE(a_wide_counter_wraps_but_never_goes_back),
	KUNIT_CASE(narrow_counters_that_fall_together_have_wrapped_only_if_there_was_time),
	KUNIT_CASE(each_model_has_one_layout_in_one_page),
	{}
};

static struct kunit_suite suite = { .name = "ringway_counter", .test_cases = cases };
kunit_test_suite(suite);
