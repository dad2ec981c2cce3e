// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Numbers and sizes as people type them. */
#include <inttypes.h>
#include <stdio.h>

#include "harness.h"
#include "quantity.h"

START_TEST(every_spelling_of_a_size_agrees)
{
	static const char *const spellings[] = { "4096", "4096B", "04096", "0x1000",	"4k",
						 "4K",	 "4KiB",  "4kib",  " 4 KiB\r\n" };
	uint64_t value;

	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		ck_assert_pstr_eq(bytes_from_text(spellings[i], &value), NULL);
		ck_assert_uint_eq(value, 4096);
	}
}
END_TEST

START_TEST(bad_sizes_are_named)
{
	static const char *const cases[][2] = {
		{ "", "not a whole" },	   { "-1", "not a whole" },
		{ "1.5k", "not a whole" }, { "4x", "not a whole" },
		{ "4kk", "not a whole" },  { "4KB", "ambiguous" },
		{ "16384P", "too large" }, { "18446744073709551616", "too large" },
	};
	uint64_t value;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		ck_assert_msg(strstr(bytes_from_text(cases[i][0], &value) ?: "", cases[i][1]), "%s",
			      cases[i][0]);
	ck_assert_ptr_nonnull(number_from_text("4k", &value));
}
END_TEST

START_TEST(random_sizes_are_exact_or_too_large)
{
	uint64_t seed = 1, value;
	char text[32];

	for (int i = 0; i < 2000; i++) {
		uint64_t number = next_random(&seed) >> next_random(&seed) % 64;
		unsigned int unit = next_random(&seed) % 6;
		bool fits = !unit || !(number >> (64 - 10 * unit));
		const char *fault;

		snprintf(text, sizeof(text), "%" PRIu64 "%c", number, "bKmGtP"[unit]);
		fault = bytes_from_text(text, &value);
		ck_assert_msg(fits ? !fault && value == number << 10 * unit : !!fault, "%s", text);
	}
}
END_TEST

START_TEST(every_spelling_of_a_rate_agrees_and_bytes_are_refused)
{
	static const char *const spellings[] = {
		"100000000",  "100M", "100m",	    "100Mbit",
		"100 Mbit/s", "0.1G", "100000kbps", "100Mbps\r\n"
	};
	uint64_t value;

	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		ck_assert_pstr_eq(bit_rate_from_text(spellings[i], &value), NULL);
		ck_assert_uint_eq(value, 100000000);
	}
	ck_assert(strstr(bit_rate_from_text("100MB/s", &value), "ambiguous"));
	ck_assert(strstr(bit_rate_from_text("100MBps", &value), "ambiguous"));
	ck_assert(strstr(bit_rate_from_text("100Mibit", &value), "not in"));
	ck_assert(strstr(bit_rate_from_text("-1", &value), "not a rate"));
	ck_assert(strstr(bit_rate_from_text("1e30", &value), "too large"));
}
END_TEST

void add_tests(TCase *tests)
{
	add_test(tests, every_spelling_of_a_rate_agrees_and_bytes_are_refused);
	add_test(tests, every_spelling_of_a_size_agrees);
	add_test(tests, bad_sizes_are_named);
	add_test(tests, random_sizes_are_exact_or_too_large);
}
