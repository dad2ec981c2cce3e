/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What the Check programs share. Each defines add_tests(); main() is here. */
#ifndef RINGWAY_TESTS_HARNESS_H
#define RINGWAY_TESTS_HARNESS_H

#include <check.h>
#include <signal.h>
#include <string.h>
#include <sys/types.h>

#include <ringway/ringway.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

/* Each test runs in a process of its own. ONLY_TEST=WORD runs those with WORD in their name. */
void add_tests(TCase *tests);
void add_test(TCase *tests, const TTest *test);

/* The same, run once for each _i from 0 to @count - 1. */
void add_loop_test(TCase *tests, const TTest *test, int count);

/* A library call must succeed. Gives its result. */
#define must(call) must_succeed(call, #call, __FILE__, __LINE__)
long must_succeed(long result, const char *text, const char *file, int line);

/* A library call must fail with @error, and its explanation must contain @words. */
#define must_fail(call, error, words) must_fail_with(call, error, words, #call, __FILE__, __LINE__)
void must_fail_with(long result, int error, const char *words, const char *text, const char *file,
		    int line);

/* The next of a repeatable series of random numbers. */
uint64_t next_random(uint64_t *seed);

double seconds_now(void);
double cpu_seconds_now(void);

/* Becomes @uid in group @uid, without capabilities. */
void become_user(uid_t uid);

/* From now on, any system call but exit_group() kills the process with SIGSYS. */
void forbid_system_calls(void);

/* Waits for @child, and returns its exit status or 128 plus its signal. */
int wait_for(pid_t child);

/* The number after @key on a line of a file such as /proc/self/status. */
long number_in_file(const char *path, const char *key);

#endif
