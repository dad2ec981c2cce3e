// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Each allocation fails in turn, while a process makes buffers, queues, job rings and meters. */
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "boards.h"
#include "crowd.h"
#include "failures.h"
#include "kernel.h"

#define PAGE	   4096
#define HUGE_PAGES (4 << 20)
#define USER	   3001

/* Enough for PRP lists that chain. */
#define LONG_BUFFER ((RINGWAY_LIST_SLOTS + 1) * PAGE)

static struct rig rig;
static unsigned int kind;
static struct crowd crowd;
static struct client *client;
static struct ringway_meter *meter;
static int source;
static void *memory;

static int open_context(void)
{
	return ringway_open(&rig.context);
}

static void with_context(void)
{
	must(open_context());
}

static void close_rig(void)
{
	rig_close(&rig);
	rig = (struct rig){};
}

static void sweep_in_context(int (*call)(void), void (*finish)(void))
{
	fail_each_allocation((struct sweep){ with_context, call, finish });
}

/* The machine's first context also mounts the module's file system. */
START_TEST(a_context)
{
	fail_each_allocation((struct sweep){ NULL, open_context, close_rig });
}
END_TEST

static int allocate_buffer(void)
{
	return ringway_buffer_alloc(rig.context, 4 * PAGE, &rig.buffer);
}

/* With this limit, a page that stayed charged would have the next try refused. */
START_TEST(a_buffer)
{
	must(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ 4 * PAGE, 4 * PAGE }));
	become_user(USER);
	sweep_in_context(allocate_buffer, close_rig);
}
END_TEST

static int register_huge_pages(void)
{
	return ringway_buffer_register(rig.context, memory, HUGE_PAGES, &rig.buffer);
}

START_TEST(a_buffer_of_huge_pages)
{
	long before = pinned_pages();

	write_setting("/proc/sys/vm/nr_hugepages", "2");
	memory = mmap(NULL, HUGE_PAGES, PROT_READ | PROT_WRITE,
		      MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB, -1, 0);
	sweep_in_context(register_huge_pages, close_rig);
	ck_assert_int_eq(pinned_pages(), before);
}
END_TEST

static int import_buffer(void)
{
	return ringway_buffer_import(rig.context, source, 0, 4 * PAGE, NULL, &rig.buffer);
}

START_TEST(an_import)
{
	source = export_memory(4 * PAGE);
	sweep_in_context(import_buffer, close_rig);
	close(source);
	ck_assert_int_eq(exported_things(), 0);
}
END_TEST

static int open_drive(void)
{
	return ringway_drive_open(rig.context, test_drive(), 0, RINGWAY_DRIVE_WRITE, &rig.drive);
}

START_TEST(a_drive)
{
	if (_i) {
		grant_blocks(USER, 0, 8, true);
		become_user(USER);
	}
	sweep_in_context(open_drive, close_rig);
}
END_TEST

static void with_drive(void)
{
	must(open_context() ?: open_drive() ?: allocate_buffer());
}

static int create_queue(void)
{
	return ringway_queue_create(rig.drive, 8, kind, &rig.queue);
}

static void read_and_close(void)
{
	ck_assert_int_eq(read_one(&rig), 0);
	close_rig();
}

static void check_all_queues_free(void)
{
	struct ringway_controller_record controller = test_controller();

	ck_assert_uint_eq(controller.free_queues, controller.queues);
}

START_TEST(a_queue)
{
	kind = KIND;
	fail_each_allocation((struct sweep){ with_drive, create_queue, read_and_close });
	check_all_queues_free();
}
END_TEST

static int create_shared(void)
{
	return ringway_shared_create(&crowd.config, &crowd.shared);
}

static void close_shared(void)
{
	ringway_shared_close(crowd.shared);
}

/* Its rings are in a buffer, and its doorbells are lent. */
START_TEST(a_shared_queue_for_a_peer)
{
	crowd_prepare(&crowd, 0, 8, CROWD_ON_PEER);
	fail_each_allocation((struct sweep){ NULL, create_shared, close_shared });
	check_all_queues_free();
}
END_TEST

static void with_unused_buffer(void)
{
	must(open_context() ?: open_drive() ?: create_queue());
	if (source)
		must(import_buffer());
	else
		must(ringway_buffer_register(rig.context, memory, LONG_BUFFER, &rig.buffer));
}

static int start_read(void)
{
	return ringway_queue_read(rig.queue, rig.buffer, 0, 0, 32, 0);
}

static void end_read(void)
{
	ck_assert_int_eq(next_completion(rig.queue).error, 0);
	close_rig();
}

START_TEST(the_first_use_of_a_buffer)
{
	kind = KIND;
	if (_i)
		source = export_memory(4 * PAGE);
	else
		memory = aligned_alloc(PAGE, LONG_BUFFER);
	fail_each_allocation((struct sweep){ with_unused_buffer, start_read, end_read });
	if (_i)
		close(source);
	ck_assert_int_eq(exported_things(), 0);
}
END_TEST

static void without_jobs(void)
{
	ringway_jobs_close(client->jobs);
}

static int create_jobs(void)
{
	return ringway_jobs_create(client->context, 1, &client->jobs);
}

static void with_new_jobs(void)
{
	without_jobs();
	must(create_jobs());
	memset(client->replies, UNTOUCHED, 4 * client->module.reply_words);
}

static int run_first_job(void)
{
	struct ringway_job_completion done;

	enqueue_job(client, 0);
	while (ringway_jobs_wait(client->jobs, &done, 1, -1) < 0)
		;
	ck_assert(done.error ? is_untouched(client, 0) : is_echoed(client, 0));
	return done.error;
}

START_TEST(a_job_ring_and_its_first_job)
{
	client = open_client("dummyBig", 1);
	fail_each_allocation((struct sweep){ without_jobs, create_jobs });
	start_board((struct ringway_board_settings){});
	fail_each_allocation((struct sweep){ with_new_jobs, run_first_job });
	remove_boards();
}
END_TEST

static int open_meter(void)
{
	return ringway_meter_open(rig.context, &meter);
}

static void close_meter(void)
{
	ringway_meter_close(meter);
	close_rig();
}

static int read_details(void)
{
	struct ringway_mem_page details;

	return ringway_meter_details(meter, 0, &details);
}

START_TEST(a_meter)
{
	sweep_in_context(open_meter, close_meter);
	must(open_context() ?: open_meter());
	fail_each_allocation((struct sweep){ NULL, read_details });
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, allow_failures, NULL);
	add_test(tests, a_context);
	add_test(tests, a_buffer);
	add_test(tests, a_buffer_of_huge_pages);
	add_test(tests, an_import);
	add_loop_test(tests, a_drive, 2);
	add_loop_test(tests, a_queue, KINDS);
	if (is_long_run())
		add_test(tests, a_shared_queue_for_a_peer);
	add_loop_test(tests, the_first_use_of_a_buffer, 2);
	add_test(tests, a_job_ring_and_its_first_job);
	add_test(tests, a_meter);
}
