// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Contexts, the rules of every ioctl, and registered buffers. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "rig.h"

#define KIB 1024UL
#define MIB (1024 * KIB)

static struct ringway_context *context;
static struct ringway_buffer *buffer;

static char *map_memory(size_t length, int protection, int flags, int fd)
{
	char *memory = mmap(NULL, length, protection, flags | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0);

	ck_assert_ptr_ne(memory, MAP_FAILED);
	return memory;
}

static char *map_anonymous(size_t length)
{
	return map_memory(length, PROT_READ | PROT_WRITE, MAP_PRIVATE, -1);
}

static void become_limited_user(uid_t uid, rlim_t memlock)
{
	ck_assert(!setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ memlock, memlock }));
	become_user(uid);
	must(ringway_open(&context));
}

START_TEST(arguments_may_grow_but_not_shrink)
{
	struct {
		struct ringway_ioc_query query;
		uint64_t newer;
	} args = { .query.header.size = sizeof(args) };
	char reason[RINGWAY_REASON_SIZE];
	int fd = open(RINGWAY_DEVICE, O_RDWR);

	ck_assert_int_eq(ioctl(fd, RINGWAY_QUERY, &args), 0);
	ck_assert_int_eq(args.query.minor, RINGWAY_VERSION_MINOR);
	ck_assert(args.query.features & RINGWAY_FEATURE_NVME);

	args.query.header.reason = (uintptr_t)reason;
	args.newer = 1;
	ck_assert(ioctl(fd, RINGWAY_QUERY, &args) && errno == E2BIG && strstr(reason, "newer"));
	args.query.header.size = sizeof(args.query) - 4;
	ck_assert(ioctl(fd, RINGWAY_QUERY, &args) && errno == EINVAL && strstr(reason, "size"));
	args.query.header = (struct ringway_ioc_header){ sizeof(args.query), 1 };
	ck_assert(ioctl(fd, RINGWAY_QUERY, &args) && errno == EOPNOTSUPP);
	ck_assert(ioctl(fd, RINGWAY_QUERY, NULL) && errno == EFAULT);
	ck_assert(ioctl(fd, RINGWAY_IOCTL(0xff), &args) && errno == ENOTTY);
}
END_TEST

START_TEST(memory_without_writeback_can_be_pinned)
{
	static char data[3 * 4096] = "in the data segment";
	int shared = memfd_create("buffer", 0);
	char stack[3 * 4096];
	long before = pinned_pages();
	char *kinds[6] = { data, stack, malloc(sizeof(data)) };

	shell("echo 1 >/proc/sys/vm/nr_hugepages");
	ck_assert(!ftruncate(shared, sizeof(data)));
	kinds[3] = map_memory(sizeof(data), PROT_READ | PROT_WRITE, MAP_SHARED, shared);
	kinds[4] = map_memory(sizeof(data), PROT_READ | PROT_WRITE, MAP_SHARED, -1);
	kinds[5] = map_memory(2 * MIB, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_HUGETLB, -1);

	must(ringway_open(&context));
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		must(ringway_buffer_register(context, kinds[i] + 5, 8192, &buffer));
		ck_assert_int_eq(pinned_pages() - before, 3);
		must(ringway_buffer_unregister(buffer));
		ck_assert_int_eq(pinned_pages(), before);
	}
}
END_TEST

START_TEST(other_memory_is_refused)
{
	char *gap = map_anonymous(3 * 4096), *file;
	int fd = open("/mnt/file", O_RDWR | O_CREAT, 0600);
	long before = pinned_pages();

	ck_assert(!ftruncate(fd, 4096) && !munmap(gap + 8192, 4096));
	must(ringway_open(&context));
	must_fail(ringway_buffer_register(context, gap, 3 * 4096, &buffer), -EFAULT, "anonymous");
	file = map_memory(4096, PROT_READ | PROT_WRITE, MAP_SHARED, fd);
	must_fail(ringway_buffer_register(context, file, 4096, &buffer), -EFAULT, "anonymous");
	must_fail(ringway_buffer_register(context, map_memory(4096, PROT_READ, MAP_PRIVATE, -1), 1,
					  &buffer),
		  -EFAULT, "writable");
	must_fail(ringway_buffer_register(context, (void *)-4096L, 8192, &buffer), -EFAULT,
		  "outside");
	must_fail(ringway_buffer_register(context, gap, 0, &buffer), -EINVAL, "1 byte to 256 GiB");
	must_fail(ringway_buffer_register(context, gap, RINGWAY_MAX_BUFFER_BYTES + 1, &buffer),
		  -EINVAL, "256 GiB");
	ck_assert_int_eq(pinned_pages(), before);
}
END_TEST

START_TEST(pins_are_charged_to_the_user_across_contexts)
{
	struct ringway_context *other;
	struct ringway_buffer *second;

	become_limited_user(2001, MIB);
	must(ringway_open(&other));
	must(ringway_buffer_alloc(context, 768 * KIB, &buffer));
	ck_assert_int_eq(number_in_file("/proc/self/status", "VmPin:"), 768);
	must_fail(ringway_buffer_alloc(other, 260 * KIB, &second), -ENOMEM,
		  "1028 KiB pinned, over the memlock limit of 1024 KiB");
	must(ringway_buffer_alloc(other, 256 * KIB, &second));

	must(ringway_buffer_unregister(buffer));
	must(ringway_buffer_alloc(other, 768 * KIB, &buffer));
}
END_TEST

START_TEST(a_huge_page_is_charged_whole_and_once)
{
	struct ringway_buffer *second;
	char *huge;

	shell("echo 1 >/proc/sys/vm/nr_hugepages");
	huge = map_memory(2 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_HUGETLB, -1);
	become_limited_user(2002, 3 * MIB);
	must(ringway_buffer_register(context, huge, 1, &buffer));
	must(ringway_buffer_register(context, huge + MIB, 1, &second));
	ck_assert_int_eq(number_in_file("/proc/self/status", "VmPin:"), 2048);
	must(ringway_buffer_unregister(buffer));
	ck_assert_int_eq(number_in_file("/proc/self/status", "VmPin:"), 2048);
	must(ringway_buffer_unregister(second));
	ck_assert_int_eq(number_in_file("/proc/self/status", "VmPin:"), 0);
}
END_TEST

/* Its halves change places, so that neighbours in the buffer share a folio but not a run. */
START_TEST(a_huge_page_in_pieces_is_charged_once_and_released)
{
	char *memory = map_anonymous(6 * MIB), *huge = memory + -(uintptr_t)memory % (2 * MIB);
	long before = pinned_pages();

	madvise(huge, 2 * MIB, MADV_HUGEPAGE);
	memset(huge, 1, 2 * MIB);
	ck_assert_ptr_eq(mremap(huge, MIB, MIB, MREMAP_MAYMOVE | MREMAP_FIXED, huge + 2 * MIB),
			 huge + 2 * MIB);
	must(ringway_open(&context));
	must(ringway_buffer_register(context, huge + MIB, 2 * MIB, &buffer));
	ck_assert_int_eq(number_in_file("/proc/self/status", "VmPin:"), 2048);
	ck_assert_int_eq(pinned_pages() - before, 512);
	must(ringway_buffer_unregister(buffer));
	ck_assert_int_eq(number_in_file("/proc/self/status", "VmPin:"), 0);
	ck_assert_int_eq(pinned_pages(), before);
}
END_TEST

START_TEST(huge_pages_over_the_limit_are_released)
{
	char *huge;

	shell("echo 2 >/proc/sys/vm/nr_hugepages");
	huge = map_memory(4 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_HUGETLB, -1);
	become_limited_user(2003, 3 * MIB);
	must_fail(ringway_buffer_register(context, huge + MIB, 2 * MIB, &buffer), -ENOMEM,
		  "4096 KiB pinned");
	ck_assert_int_eq(number_in_file("/proc/self/status", "VmPin:"), 0);
	munmap(huge, 4 * MIB);
	ck_assert_int_eq(number_in_file("/proc/meminfo", "HugePages_Free:"), 2);
}
END_TEST

START_TEST(the_number_of_buffers_is_limited)
{
	char *memory = map_anonymous(4096);

	must(ringway_open(&context));
	for (int i = 0; i < RINGWAY_MAX_BUFFERS; i++)
		must(ringway_buffer_register(context, memory, 1, &buffer));
	must_fail(ringway_buffer_register(context, memory, 1, &buffer), -ENOSPC, "16384");
	must(ringway_buffer_unregister(buffer));
	must(ringway_buffer_register(context, memory, 1, &buffer));
}
END_TEST

void add_tests(TCase *tests)
{
	add_test(tests, arguments_may_grow_but_not_shrink);
	add_test(tests, memory_without_writeback_can_be_pinned);
	add_test(tests, other_memory_is_refused);
	add_test(tests, pins_are_charged_to_the_user_across_contexts);
	add_test(tests, a_huge_page_is_charged_whole_and_once);
	add_test(tests, a_huge_page_in_pieces_is_charged_once_and_released);
	add_test(tests, huge_pages_over_the_limit_are_released);
	add_test(tests, the_number_of_buffers_is_limited);
}
