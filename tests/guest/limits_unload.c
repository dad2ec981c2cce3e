// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Each kind of file and each mapping keeps the module by itself. Unloading, and a load that fails. */
#include <sys/mman.h>
#include <unistd.h>

#include "failures.h"
#include "kernel.h"
#include "objects.h"

#define MAX_REGIONS 3

struct object {
	int fd;
	struct ringway_region regions[MAX_REGIONS];
};

static struct object context_alone(int context)
{
	return (struct object){ dup(context) };
}

static struct object drive(int context)
{
	return (struct object){ raw_drive(context, 0) };
}

static struct object queue(int context, unsigned int flags)
{
	struct ringway_ioc_queue_create layout;
	int parent = must(raw_drive(context, 0)), fd = raw_queue(parent, flags, 1, &layout);

	close(parent);
	return (struct object){ fd, { layout.submission, layout.completion, layout.doorbells } };
}

static struct object guarded_queue(int context)
{
	return queue(context, 0);
}

static struct object direct_queue(int context)
{
	return queue(context, RINGWAY_QUEUE_DIRECT);
}

static struct object group(int context)
{
	return (struct object){ raw_group(context, "", 1) };
}

static struct object endpoint(int context)
{
	struct ringway_ioc_am_listen port = loopback_port(2, 4096);
	struct ringway_ioc_am_join layout;
	int parent = must(group(context).fd);
	struct object object = { must(raw_join(parent, 0, 4096, &layout)) };

	close(parent);
	object.regions[0] = layout.control;
	must(raw_call(object.fd, RINGWAY_AM_LISTEN, &port));
	must(raw_link(object.fd, 1, &object.regions[1]));
	return object;
}

static struct object job_ring(int context)
{
	struct ringway_ioc_jobs_create layout;
	int fd = raw_jobs(context, 1, &layout);

	return (struct object){ fd, { layout.submission, layout.completion } };
}

static struct object meter(int context)
{
	struct ringway_ioc_mem_open layout = {};
	int fd = raw_call(context, RINGWAY_MEM_OPEN, &layout);

	return (struct object){ fd, { layout.page } };
}

static struct object (*const kinds[])(int context) = {
	context_alone, drive, guarded_queue, direct_queue, group, endpoint, job_ring, meter,
};

static struct object make_alone(struct object (*make)(int context))
{
	int context = must(raw_context());
	struct object object = make(context);

	must(object.fd);
	close(context);
	return object;
}

START_TEST(a_file_or_a_mapping_keeps_the_module)
{
	struct object object = make_alone(kinds[_i]);

	ck_assert_int_eq(unload_module(), -EWOULDBLOCK);
	close(object.fd);
	ck_assert_int_eq(module_users(), 0);

	for (int i = 0; i < MAX_REGIONS && object.regions[i].length; i++) {
		void *memory;

		object = make_alone(kinds[_i]);
		memory = raw_map(object.fd, object.regions[i]);
		ck_assert_ptr_nonnull(memory);
		close(object.fd);
		ck_assert_int_eq(unload_module(), -EWOULDBLOCK);
		munmap(memory, object.regions[i].length);
		ck_assert_int_eq(module_users(), 0);
	}
}
END_TEST

START_TEST(a_group_can_be_joined_after_the_last_context_has_closed)
{
	struct ringway_ioc_am_join layout;

	must(raw_join(make_alone(group).fd, 0, 4096, &layout));
}
END_TEST

/* They are plain shared memory. The port is still closing, and the drive is claimed. */
START_TEST(a_groups_rings_outlast_the_module)
{
	struct object rank = make_alone(endpoint);
	volatile char *ring = raw_map(rank.fd, (struct ringway_region){ 0, 4096 });

	close(rank.fd);
	must(unload_module());
	ck_assert(access(RINGWAY_DEVICE, F_OK) && access("/sys/bus/pci/drivers/ringway", F_OK));
	ck_assert_int_eq(++*ring, 1);
	must(load_module());
}
END_TEST

static void without_module(void)
{
	must(unload_module());
}

static void open_device(void)
{
	close(must(raw_context()));
}

/* The module's own start comes after the loader's many allocations. */
START_TEST(each_allocation_of_a_load_can_fail)
{
	allow_failures();
	fail_each_allocation(
		(struct sweep){ without_module, load_module, open_device, .last = 130 });
}
END_TEST

void add_tests(TCase *tests)
{
	add_loop_test(tests, a_file_or_a_mapping_keeps_the_module, ARRAY_SIZE(kinds));
	add_test(tests, a_group_can_be_joined_after_the_last_context_has_closed);
	add_test(tests, a_groups_rings_outlast_the_module);
	if (is_long_run() && !access("/proc/self/fail-nth", F_OK))
		add_test(tests, each_allocation_of_a_load_can_fail);
}
