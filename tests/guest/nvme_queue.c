// SPDX-License-Identifier: GPL-2.0 OR MIT
/* How queues behave: refusals, counters, waiting, and every order of letting go. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "rig.h"

#define BATCH 32
#define PAGE  4096

static struct rig rig;

static void read_batch(unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		must(ringway_queue_read(rig.queue, rig.buffer, i * PAGE, i * rig.page_blocks,
					rig.page_blocks, i));
	ringway_queue_submit(rig.queue);
}

static void spin_for(unsigned int count)
{
	struct ringway_completion completions[BATCH];

	while (count) {
		unsigned int got = ringway_queue_reap(rig.queue, completions, BATCH);

		for (count -= got; got--;)
			must(completions[got].error);
	}
}

START_TEST(bad_requests_are_refused_with_a_reason)
{
	struct ringway_segment empty;
	struct ringway_drive *read_only;
	struct ringway_queue *queue;
	struct rig other;

	rig_open(&rig, 0, 2, KIND, 2 * PAGE);
	rig_open(&other, 0, 2, KIND, PAGE);
	ck_assert(!read_one(&rig) && !read_one(&other));
	empty = (struct ringway_segment){ rig.buffer };

	must_fail(ringway_queue_read(rig.queue, rig.buffer, 0, 0, 0, 0), -EINVAL, "no blocks");
	must_fail(ringway_queue_read(rig.queue, rig.buffer, 2, 0, 1, 0), -EINVAL, "multiple of 4");
	must_fail(ringway_queue_read(rig.queue, rig.buffer, PAGE, 0, 9, 0), -EFAULT, "overrun");
	must_fail(ringway_queue_read(rig.queue, rig.buffer, -PAGE, 0, 1, 0), -EFAULT, "overrun");
	must_fail(ringway_queue_read(rig.queue, other.buffer, 0, 0, 1, 0), -EINVAL,
		  "another context");
	must_fail(ringway_queue_write(rig.queue, rig.buffer, 0, 0, 1, 2, 0), -EINVAL, "flags");
	must_fail(ringway_queue_readv(rig.queue, &empty, 1, 0, 0), -EINVAL, "no blocks");
	must_fail(ringway_queue_readv(rig.queue, &empty, 1025, 0, 0), -EINVAL, "1 to 1024");
	must_fail(ringway_queue_create(rig.drive, 0, KIND, &queue), -EINVAL, "1 to 2047");
	must_fail(ringway_queue_create(rig.drive, 2048, KIND, &queue), -EINVAL, "1 to 2047");
	must_fail(ringway_drive_open(rig.context, test_drive(), 9, 0, &read_only), -ENOENT,
		  "no namespace 9");

	must(ringway_drive_open(rig.context, test_drive(), 0, 0, &read_only));
	must(ringway_queue_create(read_only, 2, KIND, &queue));
	must(ringway_queue_read(queue, rig.buffer, 0, 0, 1, 0));
	must_fail(ringway_queue_write(queue, rig.buffer, 0, 0, 1, 0, 0), -EBADF, "without");
	must_fail(ringway_queue_pread(queue, rig.data, 1, 0), -EBUSY, "outstanding");
	ck_assert_int_eq(next_completion(queue).error, 0);
}
END_TEST

START_TEST(a_queue_holds_exactly_its_depth)
{
	unsigned int depth = _i / KINDS + 1;
	struct ringway_completion unused;

	rig_open(&rig, 0, depth, KIND, depth * PAGE);
	for (int lap = 0; lap < 10; lap++) {
		read_batch(depth);
		ck_assert_int_eq(ringway_queue_read(rig.queue, rig.buffer, 0, 0, 1, 0), -EAGAIN);
		spin_for(depth);
	}
	ck_assert_int_eq(ringway_queue_wait(rig.queue, &unused, 1, -1), 0);
}
END_TEST

START_TEST(a_batch_rings_once)
{
	struct ringway_queue_counters counters;

	rig_open(&rig, 0, 50, KIND, BATCH * PAGE);
	for (int i = 0; i < 10; i++) {
		read_batch(BATCH);
		spin_for(BATCH);
	}
	must(ringway_queue_get_counters(rig.queue, &counters, false));
	ck_assert(counters.doorbells == 10 && counters.reads == 10 * BATCH);
}
END_TEST

static struct ringway_queue_counters controller_counters(void)
{
	struct ringway_controller_record *records;

	ck_assert_int_eq(must(ringway_nvme_list_controllers(&records)), 1);
	return records[0].counters;
}

START_TEST(counters_count_and_reset)
{
	const struct ringway_queue_counters expected = { 3, 3 * PAGE, 1, 1024, 1, 0, 2 }, none = {};
	struct ringway_queue_counters counters;

	rig_open(&rig, 0, 8, KIND, 3 * PAGE);
	ck_assert_int_eq(read_one(&rig), 0);
	must(ringway_nvme_reset_counters(test_drive(), 0));
	read_batch(3);
	must(ringway_queue_write(rig.queue, rig.buffer, 0, 100, 2, 0, 0));
	must(ringway_queue_flush(rig.queue, 0));
	ringway_queue_submit(rig.queue);
	spin_for(5);

	must(ringway_queue_get_counters(rig.queue, &counters, true));
	ck_assert_mem_eq(&counters, &expected, sizeof(expected));
	must(ringway_queue_get_counters(rig.queue, &counters, false));
	ck_assert_mem_eq(&counters, &none, sizeof(none));

	/* Neither a queue's reset nor its end changes the controller's. */
	rig_close(&rig);
	counters = controller_counters();
	ck_assert_mem_eq(&counters, &expected, sizeof(expected));
}
END_TEST

START_TEST(epoll_reports_completions)
{
	struct epoll_event event = { .events = EPOLLIN | (_i / KINDS ? EPOLLET : 0) };
	struct ringway_completion completion;
	int epoll = epoll_create1(0);

	rig_open(&rig, 0, 3, KIND, 3 * PAGE);
	ck_assert(fcntl(ringway_queue_fd(rig.queue), F_GETFD) & FD_CLOEXEC);
	ck_assert(!epoll_ctl(epoll, EPOLL_CTL_ADD, ringway_queue_fd(rig.queue), &event));
	for (int round = 0; round < 200; round++) {
		read_batch(1 + round % 3);
		for (int left = 1 + round % 3; left;) {
			ck_assert_int_eq(epoll_wait(epoll, &event, 1, 20000), 1);
			while (ringway_queue_reap(rig.queue, &completion, 1))
				left--;
		}
	}
	ringway_queue_reap(rig.queue, &completion, 1);
	ck_assert_int_eq(epoll_wait(epoll, &event, 1, 50), 0);
}
END_TEST

/* Has a read end as "aborted: SQ deleted", by giving the library a forged copy of the ring. */
static const struct ringway_cqe *forge_abort(void)
{
	const struct ringway_cqe *ring = rig.queue->completions;
	static struct ringway_cqe forged[4];

	must(ringway_queue_read(rig.queue, rig.buffer, 0, 0, 1, 7));
	ringway_queue_submit(rig.queue);
	while (!__atomic_load_n(&ring->status, __ATOMIC_ACQUIRE))
		usleep(1000);
	forged[0] = *ring;
	forged[0].status |= RINGWAY_STATUS_QUEUE_DELETED << 1;
	rig.queue->completions = forged;
	return ring;
}

START_TEST(a_false_abort_fails_its_request_alone)
{
	struct ringway_completion completion;
	const struct ringway_cqe *ring;

	rig_open(&rig, 0, 3, KIND, PAGE);
	ring = forge_abort();
	ck_assert_int_eq(ringway_queue_wait(rig.queue, &completion, 1, 1000), 1);
	ck_assert(completion.tag == 7 && completion.error == -EIO);
	ck_assert_int_eq(completion.status, RINGWAY_STATUS_QUEUE_DELETED);
	rig.queue->completions = ring;
	must(read_one(&rig));
}
END_TEST

START_TEST(a_true_abort_has_the_reason_for_the_stop)
{
	struct ringway_ioc_header header = { .size = sizeof(header) };
	struct ringway_completion completion;

	rig_open(&rig, 0, 3, 0, PAGE);
	forge_abort();
	must(ioctl(ringway_queue_fd(rig.queue), RINGWAY_QUEUE_END, &header));
	completion = next_completion(rig.queue);
	ck_assert(completion.tag == 7 && completion.error == -ENODEV && !completion.status);
}
END_TEST

static long irqs_so_far(void)
{
	FILE *sums = popen("awk '/ringway/ { sum += $2 + $3 } END { print sum }' /proc/interrupts",
			   "r");
	char text[32];

	ck_assert(sums && fgets(text, sizeof(text), sums) && !pclose(sums));
	return atol(text);
}

START_TEST(a_polled_queue_takes_no_interrupts)
{
	long before;

	rig_open(&rig, 0, BATCH, KIND, BATCH * PAGE);
	before = irqs_so_far();
	ck_assert_int_gt(before, 0);
	for (int i = 0; i < 200; i++) {
		read_batch(1);
		spin_for(1);
	}
	/* A vector that is on takes one, and is masked at the next. */
	ck_assert_int_le(irqs_so_far() - before, 2);
}
END_TEST

START_TEST(running_out_of_queues_says_so)
{
	struct ringway_drive_info info;
	struct ringway_queue *queue;
	char words[64];

	ck_assert(!setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 4096, 4096 }));
	rig_open(&rig, 0, 1, KIND, PAGE);
	for (unsigned int left = rig.info.free_queues - 1; left; left--) {
		ck_assert_int_eq(read_one(&rig), 0);
		must(ringway_queue_create(rig.drive, 1, KIND, &rig.queue));
	}
	ck_assert_int_eq(read_one(&rig), 0);
	must(ringway_drive_query(rig.drive, &info));
	ck_assert_int_eq(info.free_queues, 0);
	snprintf(words, sizeof(words), "all %s hardware queues", getenv("QUEUES") ?: "64");
	must_fail(ringway_queue_create(rig.drive, 1, KIND, &queue), -ENOSPC, words);

	ringway_queue_close(rig.queue);
	must(ringway_queue_create(rig.drive, 1, KIND, &rig.queue));
	ck_assert_int_eq(read_one(&rig), 0);
}
END_TEST

START_TEST(a_buffer_at_a_reused_address_gets_new_pages)
{
	char *place = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	long before;

	rig_open(&rig, 0, 4, KIND, PAGE);
	must(ringway_queue_pwrite(rig.queue, "marker", 7, 0));
	before = pinned_pages();
	for (int i = 0; i < 3; i++) {
		ck_assert(mmap(place, PAGE, PROT_READ | PROT_WRITE,
			       MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == place);
		must(ringway_buffer_register(rig.context, place, PAGE, &rig.buffer));
		ck_assert_int_eq(read_one(&rig), 0);
		ck_assert_str_eq(place, "marker");
		must(ringway_buffer_unregister(rig.buffer));
	}
	/* The module cannot tell when a direct queue has finished with them. */
	ck_assert_int_eq(pinned_pages() - before, KIND ? 3 : 0);
	ringway_queue_close(rig.queue);
	/* The page through which the marker was written goes too. */
	ck_assert_int_eq(pinned_pages(), before - 1);
}
END_TEST

START_TEST(a_buffer_that_goes_before_the_submit_fails_its_request_alone)
{
	struct ringway_buffer *doomed;
	int errors[3] = { 1, 1, 1 };

	rig_open(&rig, 0, 3, 0, PAGE);
	for (int lap = 0; lap < 5; lap++) {
		must(ringway_buffer_alloc(rig.context, PAGE, &doomed));
		for (int tag = 0; tag < 3; tag++)
			must(ringway_queue_read(rig.queue, tag == 1 ? doomed : rig.buffer, 0, 0, 1,
						tag));
		must(ringway_buffer_unregister(doomed));
		for (int i = 0; i < 3; i++) {
			struct ringway_completion completion = next_completion(rig.queue);

			errors[completion.tag] = completion.error;
		}
		ck_assert(!errors[0] && errors[1] == -EFAULT && !errors[2]);
	}
}
END_TEST

static void let_go(int part)
{
	if (part == 0)
		ringway_queue_close(rig.queue);
	else if (part == 1)
		ringway_drive_close(rig.drive);
	else if (part == 2)
		ringway_close(rig.context);
	else
		must(ringway_buffer_unregister(rig.buffer));
}

START_TEST(handles_close_in_any_order)
{
	long before = pinned_pages();

	for (int order = 0; order < 24; order++) {
		int parts[] = { 0, 1, 2, 3 };

		rig_open(&rig, 0, 4, KIND, PAGE);
		ck_assert_int_eq(read_one(&rig), 0);
		for (int left = 4, code = order; left; code /= left--) {
			let_go(parts[code % left]);
			parts[code % left] = parts[left - 1];
		}
	}
	ck_assert_int_eq(pinned_pages(), before);
}
END_TEST

START_TEST(a_child_disturbs_nothing)
{
	struct ringway_drive_info info;
	pid_t child;

	rig_open(&rig, 0, BATCH, KIND, BATCH * PAGE);
	must(ringway_queue_pwrite(rig.queue, "before", 7, 0));
	read_batch(BATCH);
	child = fork();
	if (!child) {
		rig_close(&rig);
		_exit(0);
	}
	ck_assert_int_eq(wait_for(child), 0);
	spin_for(BATCH);

	/* The parent keeps the pages that the drive knows, whoever writes first. */
	child = fork();
	if (!child)
		pause();
	memset(rig.data, 0, PAGE);
	ck_assert_int_eq(read_one(&rig), 0);
	ck_assert_str_eq((char *)rig.data, "before");

	/* Nor does the child's copy of the descriptor keep the queue. */
	ringway_queue_close(rig.queue);
	must(ringway_drive_query(rig.drive, &info));
	ck_assert_int_eq(info.free_queues, rig.info.free_queues);
	kill(child, SIGKILL);
	wait_for(child);
}
END_TEST

static void *read_in_thread(void *argument)
{
	uintptr_t index = (uintptr_t)argument;
	struct ringway_queue *queue;

	must(ringway_queue_create(rig.drive, 2, index % 2 ? RINGWAY_QUEUE_DIRECT : 0, &queue));
	for (int i = 0; i < 30; i++) {
		struct ringway_buffer *own;

		must(ringway_buffer_alloc(rig.context, PAGE, &own));
		must(ringway_queue_read(queue, own, 0, 0, 1, 0));
		must(ringway_queue_read(queue, rig.buffer, index * PAGE, 0, 1, 0));
		must(next_completion(queue).error);
		must(next_completion(queue).error);
		must(-abs(strcmp(ringway_buffer_data(own), "shared")));
		must(ringway_buffer_unregister(own));
	}
	ringway_queue_close(queue);
	return NULL;
}

START_TEST(threads_share_a_drive_and_a_buffer)
{
	pthread_t threads[4];

	rig_open(&rig, 0, 1, 0, ARRAY_SIZE(threads) * PAGE);
	must(ringway_queue_pwrite(rig.queue, "shared", 7, 0));
	for (uintptr_t i = 0; i < ARRAY_SIZE(threads); i++)
		ck_assert(!pthread_create(&threads[i], NULL, read_in_thread, (void *)i));
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++) {
		pthread_join(threads[i], NULL);
		ck_assert_str_eq((char *)rig.data + i * PAGE, "shared");
	}
}
END_TEST

void add_tests(TCase *tests)
{
	add_loop_test(tests, bad_requests_are_refused_with_a_reason, KINDS);
	add_loop_test(tests, a_queue_holds_exactly_its_depth, KINDS * 3);
	add_loop_test(tests, a_batch_rings_once, KINDS);
	add_loop_test(tests, counters_count_and_reset, KINDS);
	add_loop_test(tests, epoll_reports_completions, KINDS * 2);
	add_loop_test(tests, a_false_abort_fails_its_request_alone, KINDS);
	add_test(tests, a_true_abort_has_the_reason_for_the_stop);
	add_loop_test(tests, a_polled_queue_takes_no_interrupts, KINDS);
	add_loop_test(tests, running_out_of_queues_says_so, KINDS);
	add_loop_test(tests, a_buffer_at_a_reused_address_gets_new_pages, KINDS);
	add_test(tests, a_buffer_that_goes_before_the_submit_fails_its_request_alone);
	add_loop_test(tests, handles_close_in_any_order, KINDS);
	add_loop_test(tests, a_child_disturbs_nothing, KINDS);
	add_test(tests, threads_share_a_drive_and_a_buffer);
}
