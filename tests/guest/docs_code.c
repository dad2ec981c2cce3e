// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The manual's fragments of C. Each test declares what its fragment takes for
 * granted, includes it from the page, and checks what it did.
 */
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>

#include <ringway/nvme_shared.h>

#include "boards.h"
#include "ranks.h"
#include "rig.h"

#define PAGE  4096
#define PAGES 32

static struct rig rig;

/* Page N of the drive gets pattern N. */
static void open_stamped_drive(void)
{
	char page[PAGE];

	rig_open(&rig, 0, PAGES, 0, PAGES * PAGE);
	for (int i = 0; i < PAGES; i++)
		must(ringway_queue_pwrite(rig.queue, fill_pattern(page, PAGE, i), PAGE, i * PAGE));
}

/* The first blocks of those pages, from the last to the first. */
static const uint64_t *blocks_backwards(void)
{
	static uint64_t blocks[PAGES];

	for (int i = 0; i < PAGES; i++)
		blocks[i] = (PAGES - 1 - i) * rig.page_blocks;
	return blocks;
}

static void check_read_backwards(void)
{
	for (int i = 0; i < PAGES; i++)
		ck_assert(is_pattern(rig.data + i * PAGE, PAGE, PAGES - 1 - i));
}

START_TEST(a_batch_of_reads)
{
	struct ringway_completion completions[PAGES];
	struct ringway_buffer *buffer;
	struct ringway_queue *queue;
	const uint64_t *blocks;
	int i, count;

	open_stamped_drive();
	queue = rig.queue;
	buffer = rig.buffer;
	blocks = blocks_backwards();
#include "storage/queues.c"
	for (i = 0; i < PAGES; i++)
		must(i < count ? completions[i].error : next_completion(queue).error);
	check_read_backwards();
}
END_TEST

static const struct ringway_shared_set *read_as_thread_3(struct ringway_drive *drive,
							 struct ringway_buffer *buffer)
{
	const uint64_t thread = 3, block = 5 * rig.page_blocks;
	const struct ringway_shared_set *set;
	struct ringway_shared *shared;
	int error;

#include "storage/shared-queues.c"
	must(error);
	return set;
}

START_TEST(a_shared_read)
{
	open_stamped_drive();
	read_as_thread_3(rig.drive, rig.buffer);
	ck_assert(is_pattern(rig.data + 3 * PAGE, PAGE, 5));
}
END_TEST

static struct {
	uint32_t x;
} blockIdx, blockDim = { 8 }, threadIdx;
#define __global__ static

#include "gpu/in-your-own-program.c"

START_TEST(the_cuda_kernel_as_c)
{
	const struct ringway_shared_set *set;
	int errors[PAGES];

	open_stamped_drive();
	set = read_as_thread_3(rig.drive, rig.buffer);
	for (blockIdx.x = 0; blockIdx.x < PAGES / blockDim.x; blockIdx.x++)
		for (threadIdx.x = 0; threadIdx.x < blockDim.x; threadIdx.x++)
			read_pages(set, blocks_backwards(), errors);
	for (int i = 0; i < PAGES; i++)
		must(errors[i]);
	check_read_backwards();
}
END_TEST

static struct ringway_context *open_context(void)
{
	struct ringway_context *context;

	must(ringway_open(&context));
	return context;
}

#define GREETING 7

static char greeting[8];

static void on_greeting(struct ringway_endpoint *endpoint, unsigned int from, const void *payload,
			size_t length, void *arg)
{
	memcpy(greeting, payload, length);
}

START_TEST(a_greeting)
{
	struct ringway_context *context = open_context();
	const unsigned int next = 0;

#include "messages/messages.c"
	ck_assert_str_eq(greeting, "hello");
}
END_TEST

static int count_ranks(void)
{
	struct ringway_rank_record *ranks;
	int count = must(ringway_am_list_ranks(&ranks));

	free(ranks);
	return count;
}

START_TEST(a_group_by_name)
{
	unsigned int rank = fork_ranks(4);
	struct ringway_endpoint *endpoint;

	if (rank == 2) {
		struct ringway_context *context = open_context();

		/* It comes last, so that a slow machine cannot use up its time-out. */
		wait_until(count_ranks() == 3);
#include "messages/groups-by-name.c"
	} else {
		endpoint = join_named("solver", rank, 4);
	}
	ck_assert_uint_eq(sum_of_ranks(endpoint), 6);
	end_ranks(rank);
}
END_TEST

static struct ringway_endpoint *other;

static void swap_tickets(const struct ringway_am_ticket *own, struct ringway_am_ticket *theirs)
{
	must(ringway_am_open(open_context(), NULL, RINGWAY_AM_OPEN_REMOTE, &other));
	must(ringway_am_set_handler(other, GREETING, on_greeting, NULL));
	must(ringway_am_ticket(other, 0, theirs));
}

START_TEST(a_peer_by_ticket)
{
	struct ringway_context *context = open_context();

	setenv(RINGWAY_ENV_INTERFACE, "lo", true);
#include "messages/peers-at-any-time.c"
	wait_until(must(ringway_am_poll(endpoint)) + must(ringway_am_poll(other)));
	ck_assert_str_eq(greeting, "hello");
}
END_TEST

static void retry_sends(void)
{
	if (greeting[0])
		pthread_exit(NULL);
}

static void *sleep_in_epoll(void *endpoint)
{
	struct epoll_event events[] = { { EPOLLIN } };
	int epoll = must(epoll_create1(0)), count = ARRAY_SIZE(events);

	must(ringway_am_set_handler(endpoint, GREETING, on_greeting, NULL));
	must(epoll_ctl(epoll, EPOLL_CTL_ADD, ringway_am_fd(endpoint), events));
#include "messages/receiving.c"
	return NULL;
}

START_TEST(an_epoll_loop)
{
	unsigned int rank = fork_ranks(2);
	struct ringway_endpoint *endpoint = join_named("epoll", rank, 2);
	pthread_t thread;

	if (rank) {
		wait_until_asleep(getppid());
		must(ringway_am_send(endpoint, 0, GREETING, "wake", 5));
	} else {
		pthread_create(&thread, NULL, sleep_in_epoll, endpoint);
		pthread_join(thread, NULL);
		ck_assert_str_eq(greeting, "wake");
	}
	must(ringway_am_barrier(endpoint));
	end_ranks(rank);
}
END_TEST

static void run_jobs(struct ringway_context *context, struct ringway_buffer *in,
		     struct ringway_buffer *out)
{
	struct ringway_jobs *jobs;
	int count;

#include "fpga/jobs.c"
	must(count);
	count += must(ringway_jobs_wait_many(jobs, done + count, PAGES - count, PAGES - count, -1));
	ck_assert_int_eq(count, PAGES);
	while (count--)
		must(done[count].error);
}

START_TEST(a_batch_of_jobs)
{
	struct ringway_context *context = open_context();
	struct ringway_buffer *in, *out;

	must(ringway_buffer_alloc(context, PAGES * PAGE, &in));
	must(ringway_buffer_alloc(context, PAGES * PAGE, &out));
	fill_pattern(ringway_buffer_data(in), PAGES * PAGE, 1);
	run_jobs(context, in, out);
	ck_assert(is_pattern(ringway_buffer_data(out), PAGES * PAGE, 1));
}
END_TEST

static void work(void)
{
	shell("fake-imc add 1000 10");
}

START_TEST(a_measured_region)
{
	struct ringway_context *context = open_context();

#include "memory/from-a-program.c"
	ck_assert_uint_eq(span.read_bytes, 64000);
	ck_assert_uint_eq(span.write_bytes, 640);
}
END_TEST

void add_tests(TCase *tests)
{
	add_test(tests, a_batch_of_reads);
	add_test(tests, a_shared_read);
	add_test(tests, the_cuda_kernel_as_c);
	add_test(tests, a_greeting);
	add_test(tests, a_group_by_name);
	add_test(tests, a_peer_by_ticket);
	add_test(tests, an_epoll_loop);
	add_test(tests, a_batch_of_jobs);
	add_test(tests, a_measured_region);
}
