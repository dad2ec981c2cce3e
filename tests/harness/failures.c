// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "failures.h"
#include "kernel.h"

/* kvmalloc(), vmalloc() and xarrays try again in another way, so the next one must fail too. */
#define IN_A_ROW 2

#define MAX_WORKERS 256

/* Each has a sweep of its own, so that a slab that needs a new page does not shift the count. */
enum allocator {
	SLAB,
	PAGES,
	ALLOCATORS
};

#define SLAB_SETTING(name)  "/sys/kernel/debug/failslab/" name
#define PAGES_SETTING(name) "/sys/kernel/debug/fail_page_alloc/" name

static int countdown, budgets[ALLOCATORS], slab_ignored, lowest_order;

static void set_number(int fd, int number)
{
	char text[16];

	must(write(fd, text, snprintf(text, sizeof(text), "%d", number)));
}

static int open_setting(const char *path)
{
	return must(open(path, O_RDWR | O_CLOEXEC));
}

/* Nothing of a thread's fails while its countdown runs. After that, all do within the budget. */
void allow_failures(void)
{
	static const char *const settings[][2] = {
		{ SLAB_SETTING("verbose"), "0" },
		{ SLAB_SETTING("task-filter"), "1" },
		{ SLAB_SETTING("probability"), "100" },
		{ PAGES_SETTING("verbose"), "0" },
		{ PAGES_SETTING("task-filter"), "1" },
		{ PAGES_SETTING("probability"), "100" },
		{ PAGES_SETTING("ignore-gfp-wait"), "0" },
		{ PAGES_SETTING("ignore-gfp-highmem"), "0" },
	};

	budgets[SLAB] = open_setting(SLAB_SETTING("times"));
	budgets[PAGES] = open_setting(PAGES_SETTING("times"));
	slab_ignored = open_setting(SLAB_SETTING("ignore-gfp-wait"));
	lowest_order = open_setting(PAGES_SETTING("min-order"));
	countdown = open_setting("/proc/thread-self/fail-nth");
	set_number(budgets[SLAB], 0);
	set_number(budgets[PAGES], 0);
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		write_setting(settings[i][0], settings[i][1]);
	write_setting("/proc/thread-self/make-it-fail", "1");
}

/* Returns by how many allocations the call fell short of the @nth. */
static int run_once(const struct sweep *sweep, enum allocator allocator, int nth, int *failures)
{
	char left[16] = "";
	int result;

	if (sweep->prepare)
		sweep->prepare();
	set_number(countdown, INT_MAX);
	set_number(budgets[allocator], IN_A_ROW);
	set_number(countdown, nth);
	result = sweep->call();
	must(pread(countdown, left, sizeof(left) - 1, 0));
	set_number(countdown, INT_MAX);
	set_number(budgets[allocator], 0);

	if (result < 0) {
		ck_assert_msg(!atoi(left), "it gave %d by itself: %s", result,
			      ringway_last_error());
		++*failures;
		result = sweep->call();
		ck_assert_msg(result >= 0, "after allocation %d failed, the next try gave %d: %s",
			      nth, result, ringway_last_error());
	}
	if (sweep->finish)
		sweep->finish();
	return atoi(left);
}

static void sweep_allocator(const struct sweep *sweep, enum allocator allocator, int *failures)
{
	int nth = 1;

	set_number(slab_ignored, allocator != SLAB);
	set_number(lowest_order, allocator == PAGES ? 0 : 64);
	if (sweep->last)
		nth = INT_MAX - run_once(sweep, allocator, INT_MAX, failures) - sweep->last;
	if (nth < 1)
		nth = 1;
	while (!run_once(sweep, allocator, nth, failures))
		nth++;
}

static long open_descriptors(void)
{
	struct stat status;

	must(stat("/proc/self/fd", &status));
	return status.st_size;
}

void fail_each_allocation(struct sweep sweep)
{
	long descriptors, pinned, users;
	int failures = 0;

	/* The first call fills caches, and faults the program in. */
	run_once(&sweep, SLAB, INT_MAX, &failures);
	descriptors = open_descriptors();
	pinned = number_in_file("/proc/self/status", "VmPin:");
	users = module_users();

	sweep_allocator(&sweep, SLAB, &failures);
	sweep_allocator(&sweep, PAGES, &failures);
	ck_assert_int_gt(failures, 0);
	ck_assert_int_eq(open_descriptors(), descriptors);
	ck_assert_int_eq(number_in_file("/proc/self/status", "VmPin:"), pinned);
	ck_assert_int_eq(module_users(), users);
}

static bool is_unbound_worker(const char *process)
{
	char *path, name[16] = "";
	int fd;

	must(asprintf(&path, "%s/comm", process));
	fd = open(path, O_RDONLY);
	free(path);
	if (fd < 0)
		return false;
	if (read(fd, name, sizeof(name) - 1) < 0)
		name[0] = '\0';
	close(fd);
	return strstr(name, "kworker/u") == name;
}

/* Opens their countdowns, and returns how many. */
static int find_workers(int countdowns[MAX_WORKERS])
{
	int count = 0;
	glob_t found;

	ck_assert(!glob("/proc/[0-9]*", GLOB_ONLYDIR, NULL, &found));
	for (size_t i = 0; i < found.gl_pathc && count < MAX_WORKERS; i++) {
		char *path;

		if (!is_unbound_worker(found.gl_pathv[i]))
			continue;
		must(asprintf(&path, "%s/fail-nth", found.gl_pathv[i]));
		countdowns[count] = open(path, O_RDWR);
		count += countdowns[count] >= 0;
		free(path);
	}
	globfree(&found);
	return count;
}

/* Returns whether any worker came to its @nth allocation. One may exit at any time. */
static bool run_once_in_workers(const struct sweep *sweep, int nth)
{
	int countdowns[MAX_WORKERS], count;
	bool failed = false;

	sweep->prepare();
	count = find_workers(countdowns);
	for (int i = 0; i < count; i++)
		dprintf(countdowns[i], "%d", nth);
	must(sweep->call());
	for (int i = 0; i < count; i++) {
		char left[16] = "";

		failed |= pread(countdowns[i], left, sizeof(left) - 1, 0) > 0 && !atoi(left);
		dprintf(countdowns[i], "0");
		close(countdowns[i]);
	}
	sweep->finish();
	return failed;
}

void fail_each_allocation_of_workers(struct sweep sweep)
{
	long users = module_users();
	int nth = 1;

	set_number(slab_ignored, false);
	set_number(lowest_order, 64);
	while (run_once_in_workers(&sweep, nth))
		nth++;
	ck_assert_int_gt(nth, 1);
	ck_assert_int_eq(module_users(), users);
}
