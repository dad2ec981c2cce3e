// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <stdlib.h>

#include "harness.h"

/* Only a hang should reach this, even in an emulated guest with KASAN. */
#define TIMEOUT_SECONDS 600

void add_loop_test(TCase *tests, const TTest *test, int count)
{
	if (strstr(test->name, getenv("ONLY_TEST") ?: ""))
		tcase_add_loop_test(tests, test, 0, count);
}

void add_test(TCase *tests, const TTest *test)
{
	add_loop_test(tests, test, 1);
}

int main(void)
{
	Suite *suite = suite_create(program_invocation_short_name);
	TCase *tests = tcase_create(program_invocation_short_name);
	SRunner *runner = srunner_create(suite);
	int failed;

	tcase_set_timeout(tests, TIMEOUT_SECONDS);
	add_tests(tests);
	suite_add_tcase(suite, tests);
	srunner_run_all(runner, CK_ENV);
	failed = srunner_ntests_failed(runner);
	srunner_free(runner);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
