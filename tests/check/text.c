// SPDX-License-Identifier: GPL-2.0 OR MIT
/* PCI addresses, and the library's explanations. */
#include <pthread.h>
#include <stdio.h>

#include "harness.h"

START_TEST(every_spelling_of_an_address_agrees)
{
	static const char *const spellings[] = { "0000:0a:1f.7", "0A:1F.7", "a:1f.7", "0:a:1f.7",
						 " 0000:0a:1f.7\r\n" };
	char name[RINGWAY_PCI_NAME_SIZE];

	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		must(ringway_pci_name(spellings[i], name));
		ck_assert_str_eq(name, "0000:0a:1f.7");
	}
}
END_TEST

START_TEST(bad_addresses_are_refused)
{
	static const char *const texts[] = { "",	 "01:00",      "01:20.0",
					     "01:00.8",	 "100:00.0",   "-1:00.0",
					     "01:00.0x", "0x1:00.0",   "1:2:3:4.5",
					     "01: 00.0", "/dev/nvme0", "80000000:00:00.0" };
	char name[RINGWAY_PCI_NAME_SIZE];

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		must_fail(ringway_pci_name(texts[i], name), -EINVAL, "is not a PCI address");
}
END_TEST

START_TEST(full_addresses_stay_as_they_are)
{
	char text[RINGWAY_PCI_NAME_SIZE], name[RINGWAY_PCI_NAME_SIZE];
	uint64_t seed = 1;

	for (int i = 0; i < 1000; i++) {
		uint32_t bits = next_random(&seed);

		snprintf(text, sizeof(text), "%04x:%02x:%02x.%x", bits >> 15, bits >> 8 & 0xff,
			 bits >> 3 & 0x1f, bits & 7);
		must(ringway_pci_name(text, name));
		ck_assert_str_eq(name, text);
	}
}
END_TEST

static void *fail_elsewhere(void *unused)
{
	char name[RINGWAY_PCI_NAME_SIZE];

	must_fail(ringway_pci_name("second", name), -EINVAL, "second");
	return NULL;
}

START_TEST(each_thread_keeps_its_own_explanation)
{
	char name[RINGWAY_PCI_NAME_SIZE];
	pthread_t thread;

	must_fail(ringway_pci_name("first", name), -EINVAL, "first");
	ck_assert(!pthread_create(&thread, NULL, fail_elsewhere, NULL) &&
		  !pthread_join(thread, NULL));
	ck_assert_ptr_nonnull(strstr(ringway_last_error(), "first"));
}
END_TEST

START_TEST(completions_are_explained)
{
	struct ringway_completion media = { 0, -ENODATA, 0x4281 }, odd = { 0, -EIO, 0x7c0 };
	struct ringway_completion late = { 0, -ETIMEDOUT, 0 };

	ck_assert_str_eq(ringway_completion_text(&media), "media error: unrecovered read");
	ck_assert_str_eq(ringway_completion_text(&odd), "the drive reported an error");
	ck_assert_ptr_nonnull(strstr(ringway_completion_text(&late), "timed out"));
}
END_TEST

void add_tests(TCase *tests)
{
	add_test(tests, every_spelling_of_an_address_agrees);
	add_test(tests, bad_addresses_are_refused);
	add_test(tests, full_addresses_stay_as_they_are);
	add_test(tests, each_thread_keeps_its_own_explanation);
	add_test(tests, completions_are_explained);
}
