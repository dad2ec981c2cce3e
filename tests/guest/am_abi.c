// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The module's side of messages, through uapi/ alone: bad input, garbage, and who pays. */
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness.h"
#include "ranks.h"

#define CGROUP "/sys/fs/cgroup/rings"

struct rank {
	int fd;
	struct ringway_ioc_am_join args;
};

static int device;

static void set_up(void)
{
	device = open(RINGWAY_DEVICE, O_RDWR);
}

#define call(fd, command, args) \
	((args)->header.size = sizeof(*(args)), ioctl(fd, command, args) < 0 ? -errno : 0)

static int open_group(const char *name, unsigned int size)
{
	struct ringway_ioc_am_open args = { .header.size = sizeof(args), .size = size };

	snprintf(args.name, sizeof(args.name), "%s", name);
	return ioctl(device, RINGWAY_AM_OPEN, &args);
}

static struct rank join(int group, unsigned int number, unsigned int ring_bytes)
{
	struct rank rank = { .args = { { sizeof(rank.args) }, number, ring_bytes } };

	rank.fd = ioctl(group, RINGWAY_AM_JOIN, &rank.args);
	return rank;
}

static void *map(const struct rank *rank, struct ringway_region region, int flags)
{
	return mmap(NULL, region.length, PROT_READ | PROT_WRITE, flags, rank->fd, region.offset);
}

static bool is_readable(const struct rank *rank)
{
	return poll(&(struct pollfd){ rank->fd, POLLIN }, 1, 0) == 1;
}

START_TEST(bad_arguments_are_refused)
{
	struct ringway_ioc_am_open unended = { .size = 1 }, newer = { .size = 1, .reserved = 1 };
	struct ringway_ioc_am_dismiss dismiss = { .rank = 2 };
	struct ringway_ioc_am_wake wake = { .rank = 2 };
	int group = open_group("", 2);
	struct rank rank = join(group, 0, 4096);

	memset(unended.name, 'n', sizeof(unended.name));
	ck_assert_int_eq(call(device, RINGWAY_AM_OPEN, &unended), -EINVAL);
	ck_assert_int_eq(call(device, RINGWAY_AM_OPEN, &newer), -EINVAL);
	ck_assert_int_eq(call(group, RINGWAY_AM_DISMISS, &dismiss), -EINVAL);
	ck_assert_int_eq(call(rank.fd, RINGWAY_AM_WAKE, &wake), -EINVAL);
	ck_assert_int_eq(call(group, RINGWAY_AM_WAKE, &wake), -ENOTTY);
	ck_assert(join(group, 1, 0).fd < 0 && errno == EINVAL);
	ck_assert(join(group, 1, RINGWAY_AM_MAX_RING_BYTES + 4096).fd < 0 && errno == EINVAL);
	ck_assert(fcntl(group, F_GETFD) & fcntl(rank.fd, F_GETFD) & FD_CLOEXEC);
}
END_TEST

START_TEST(a_mapping_is_exactly_its_region_and_stays_in_its_process)
{
	struct rank rank = join(open_group("", 2), 0, 4096);
	struct ringway_region region = _i ? rank.args.control : rank.args.channels;
	struct ringway_region longer = { region.offset, region.length + 4096 };
	char *memory = map(&rank, region, MAP_SHARED);
	pid_t child;

	ck_assert_ptr_ne(memory, MAP_FAILED);
	ck_assert_ptr_eq(map(&rank, longer, MAP_SHARED), MAP_FAILED);
	ck_assert_ptr_eq(map(&rank, region, MAP_PRIVATE), MAP_FAILED);
	if (_i)
		ck_assert(mremap(memory, region.length, longer.length, MREMAP_MAYMOVE) ==
			  MAP_FAILED);
	ck_assert_int_eq(mprotect(memory, region.length, PROT_READ | PROT_EXEC), -1);

	close(rank.fd);
	memset(memory, 1, region.length);
	child = fork();
	if (!child)
		_exit(msync(memory, region.length, MS_ASYNC) < 0 && errno == ENOMEM);
	ck_assert_int_eq(wait_for(child), 1);
}
END_TEST

START_TEST(garbage_in_the_shared_pages_does_not_mislead_the_module)
{
	int group = open_group("", 3);
	struct rank first = join(group, 0, 4096), second, third;
	struct ringway_am_control *control = map(&first, first.args.control, MAP_SHARED);
	struct ringway_ioc_am_wake wake = {};

	fill_pattern(control, first.args.control.length, 1);
	second = join(group, 1, 4096);
	fill_pattern(control, first.args.control.length, 2);
	third = join(group, 2, 4096);
	ck_assert_uint_eq(control->roster.joined, 3);

	memset(control, 0xff, first.args.control.length);
	ck_assert(!is_readable(&first));
	ck_assert_int_eq(call(second.fd, RINGWAY_AM_WAKE, &wake), 0);
	ck_assert(is_readable(&first) && !is_readable(&second));
	close(third.fd);
	ck_assert(control->roster.departed == 1 && control->roster.departures[0] == 2);
	ck_assert(is_readable(&second));
}
END_TEST

static bool write_file(const char *path, const char *text)
{
	FILE *file = fopen(path, "w");

	return file && fputs(text, file) >= 0 && !fclose(file);
}

START_TEST(rings_are_charged_to_the_cgroup_as_they_are_touched_and_then_returned)
{
	const long touched = 32 << 20, slack = 1 << 20;
	long before, joined;
	struct rank rank;
	char *channels;
	int group;

	ck_assert(write_file("/sys/fs/cgroup/cgroup.subtree_control", "+memory"));
	ck_assert(!mkdir(CGROUP, 0755) && write_file(CGROUP "/cgroup.procs", "0"));
	before = number_in_file(CGROUP "/memory.current", "");

	group = open_group("", RINGWAY_AM_MAX_RANKS);
	rank = join(group, 0, 4096);
	channels = map(&rank, rank.args.channels, MAP_SHARED);
	joined = number_in_file(CGROUP "/memory.current", "");
	ck_assert_int_gt(joined - before, rank.args.control.length - slack);
	ck_assert_int_lt(joined - before, rank.args.control.length + slack);

	memset(channels, 1, touched);
	ck_assert_int_gt(number_in_file(CGROUP "/memory.current", "") - joined, touched - slack);
	munmap(channels, rank.args.channels.length);
	close(rank.fd);
	close(group);
	ck_assert_int_lt(number_in_file(CGROUP "/memory.current", "") - joined, slack);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, set_up, NULL);
	add_test(tests, bad_arguments_are_refused);
	add_loop_test(tests, a_mapping_is_exactly_its_region_and_stays_in_its_process, 2);
	add_test(tests, garbage_in_the_shared_pages_does_not_mislead_the_module);
	add_test(tests, rings_are_charged_to_the_cgroup_as_they_are_touched_and_then_returned);
}
