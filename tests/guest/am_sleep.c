// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Sleeping, waking and epoll, and no system call for those who stay awake. */
#include <signal.h>
#include <sys/epoll.h>
#include <sys/time.h>
#include <unistd.h>

#include "ranks.h"
#include "rig.h"

#define MILLION 1000000

static struct ringway_endpoint *endpoint;
static unsigned int rank, count;
static char data[1 << 20];

static void start(unsigned int size)
{
	rank = fork_ranks(size);
	endpoint = join_named("sleep", rank, size);
	must(ringway_am_set_handler(endpoint, 0, count_message, &count));
}

static void finish(void)
{
	must(ringway_am_barrier(endpoint));
	end_ranks(rank);
}

static size_t length_of(unsigned int number)
{
	return number % 16 ? 8 : number / 16 % (RINGWAY_AM_MAX_SHORT + 1);
}

static void check_number(struct ringway_endpoint *self, unsigned int from, const void *payload,
			 size_t length, void *arg)
{
	if (length != length_of(count) || !is_pattern(payload, length, count))
		_exit(1);
	count++;
}

static void exchange_without_system_calls(unsigned int own)
{
	endpoint = join_named("million", own, 2);
	ringway_am_set_spin(endpoint, RINGWAY_FOREVER);
	must(ringway_am_set_handler(endpoint, 0, check_number, NULL));
	must(ringway_am_barrier(endpoint));

	forbid_system_calls();
	for (unsigned int number = 0; number < MILLION; number++)
		must(ringway_am_send(endpoint, !own, 0,
				     fill_pattern(data, length_of(number), number),
				     length_of(number)));
	while (count < MILLION)
		must(ringway_am_poll(endpoint));
	_exit(0);
}

START_TEST(a_million_messages_each_way_make_no_system_call)
{
	pid_t children[2];

	for (unsigned int own = 0; own < 2; own++) {
		children[own] = fork();
		if (!children[own])
			exchange_without_system_calls(own);
	}
	ck_assert_int_eq(wait_for(children[0]), 0);
	ck_assert_int_eq(wait_for(children[1]), 0);
}
END_TEST

static int wait_in_some_way(int way)
{
	if (way == 0)
		return ringway_am_wait(endpoint, RINGWAY_FOREVER);
	if (way == 1)
		return ringway_am_send(endpoint, 1, 0, data, sizeof(data));
	return ringway_am_barrier(endpoint);
}

START_TEST(a_rank_that_waits_goes_to_sleep_and_is_woken)
{
	start(2);
	if (!rank) {
		must(wait_in_some_way(_i));
	} else {
		/* By then rank 0 has stopped waiting for the group. */
		usleep(100000);
		wait_until_asleep(getppid());
		must(_i == 0 ? ringway_am_send(endpoint, 0, 0, NULL, 0) :
			       wait_in_some_way(_i == 1 ? 0 : 2));
	}
	finish();
	ck_assert_uint_eq(count, _i == 0);
}
END_TEST

static void ignore(int number)
{
}

START_TEST(a_wait_burns_no_core_and_outlasts_signals)
{
	const struct itimerval ticks = { { 0, 100000 }, { 0, 100000 } };
	unsigned int costly = 0;

	start(1);
	signal(SIGALRM, ignore);
	setitimer(ITIMER_REAL, &ticks, NULL);
	for (int i = 0; i < 3; i++) {
		double start_time = seconds_now(), start_cpu = cpu_seconds_now();

		must_fail(ringway_am_wait(endpoint, 500), -ETIMEDOUT, "500 ms");
		costly += cpu_seconds_now() - start_cpu >= 0.25;
		ck_assert_double_ge(seconds_now() - start_time, 0.5);
	}
	/* A guest charges a pause of its CPU to whatever was running, so the median counts. */
	ck_assert_uint_le(costly, 1);
}
END_TEST

START_TEST(no_wake_up_is_lost_when_messages_race_with_sleep)
{
	uint64_t seed;

	start(2 + _i);
	ringway_am_set_spin(endpoint, 0);
	seed = rank;
	for (unsigned int lap = 0; lap < 1500; lap++) {
		while (count < lap + !!rank)
			must(ringway_am_wait(endpoint, RINGWAY_FOREVER));
		for (double until = seconds_now() + next_random(&seed) % 300 * 1e-6;
		     seconds_now() < until;)
			continue;
		must(ringway_am_send(endpoint, (rank + 1) % (2 + _i), 0, data,
				     lap % 64 ? lap % 16 : 600000));
	}
	finish();
}
END_TEST

static void echo_at_length(struct ringway_endpoint *self, unsigned int from, const void *payload,
			   size_t length, void *arg)
{
	must(ringway_am_send(self, from, 0, data, 20000));
}

START_TEST(sleepers_are_woken_when_congestion_ends)
{
	start(3);
	ringway_am_set_spin(endpoint, 0);
	must(ringway_am_set_handler(endpoint, 1, echo_at_length, NULL));
	for (unsigned int asked = 0; asked < 600; asked++) {
		must(ringway_am_send(endpoint, (rank + 1) % 3, 1, data, 2000));
		if (rank == 2 && asked % 200 == 199)
			usleep(100000);
	}
	while (count < 600)
		must(ringway_am_wait(endpoint, RINGWAY_FOREVER));
	finish();
}
END_TEST

static int watch_endpoint(bool edges)
{
	struct epoll_event event = { edges ? EPOLLIN | EPOLLET : EPOLLIN };
	int epoll = epoll_create1(0);

	ck_assert(!epoll_ctl(epoll, EPOLL_CTL_ADD, ringway_am_fd(endpoint), &event));
	return epoll;
}

static bool is_readable(int epoll, int timeout_ms)
{
	struct epoll_event event;
	int ready;

	do
		ready = epoll_wait(epoll, &event, 1, timeout_ms);
	while (ready < 0 && errno == EINTR);
	return ready == 1;
}

/* Arms, lets rank 1 take its next step, and sleeps until that is noticed. */
static void expect_event(int epoll, int go)
{
	while (must(ringway_am_arm(endpoint)))
		must(ringway_am_poll(endpoint));
	ck_assert(!is_readable(epoll, 10));
	ck_assert_int_eq(write(go, "", 1), 1);
	ck_assert(is_readable(epoll, -1));
}

static void cause_events(int go)
{
	ck_assert_int_eq(read(go, data, 1), 1);
	must(ringway_am_send(endpoint, 0, 0, NULL, 0));
	ck_assert_int_eq(read(go, data, 1), 1);
	/* One poll of a full ring releases a quarter of it. */
	must(ringway_am_poll(endpoint));
	ck_assert_int_eq(read(go, data, 1), 1);
	end_ranks(rank);
}

START_TEST(epoll_reports_a_message_room_and_a_departure)
{
	int epoll, go[2];

	ck_assert(!pipe(go));
	start(2);
	if (rank)
		cause_events(go[0]);
	epoll = watch_endpoint(_i);

	expect_event(epoll, go[1]);
	ck_assert_int_eq(ringway_am_poll(endpoint), 1);

	while (!ringway_am_try_send(endpoint, 1, 0, data, 240))
		continue;
	expect_event(epoll, go[1]);
	must(ringway_am_try_send(endpoint, 1, 0, data, 240));

	expect_event(epoll, go[1]);
	must_fail(ringway_am_poll(endpoint), -EPIPE, "rank 1");
	end_ranks(rank);
}
END_TEST

START_TEST(epoll_reports_room_that_came_during_another_wait)
{
	int epoll, go[2];
	char byte;

	ck_assert(!pipe(go));
	start(2);
	if (rank) {
		ck_assert_int_eq(read(go[0], &byte, 1), 1);
		while (ringway_am_poll(endpoint) > 0)
			continue;
		must(ringway_am_send(endpoint, 0, 1, NULL, 0));
		must(ringway_am_barrier(endpoint));
		end_ranks(rank);
	}
	epoll = watch_endpoint(0);
	while (!ringway_am_try_send(endpoint, 1, 0, data, 240))
		continue;
	ck_assert_int_eq(write(go[1], "", 1), 1);
	must(ringway_am_receive(endpoint, 1, 1, NULL, 0, NULL, RINGWAY_FOREVER));
	must_fail(ringway_am_receive(endpoint, 1, 1, NULL, 0, NULL, 200), -ETIMEDOUT, "timed out");
	ck_assert_int_eq(ringway_am_arm(endpoint), 1);
	ck_assert(is_readable(epoll, 0));
	must(ringway_am_barrier(endpoint));
	end_ranks(rank);
}
END_TEST

START_TEST(epoll_reports_a_message_that_came_before_the_arming)
{
	int epoll;

	start(1);
	epoll = watch_endpoint(_i);
	must(ringway_am_poll(endpoint));
	ck_assert_int_eq(ringway_am_arm(endpoint), 0);
	ck_assert(!is_readable(epoll, 0));
	/* A sleep in the library leaves the rank awake, so that no sender wakes it. */
	must_fail(ringway_am_wait(endpoint, 100), -ETIMEDOUT, "");
	must(ringway_am_send(endpoint, 0, 0, NULL, 0));
	ck_assert_int_eq(ringway_am_arm(endpoint), 1);
	ck_assert(is_readable(epoll, 0));
}
END_TEST

static void start_read(struct ringway_endpoint *self, unsigned int from, const void *payload,
		       size_t length, void *arg)
{
	struct rig *rig = arg;

	must(ringway_queue_read(rig->queue, rig->buffer, 0, *(const uint64_t *)payload, 1, from));
	ringway_queue_submit(rig->queue);
}

/* Answers each message with the block that it names, and sleeps only in epoll. */
static void serve_blocks(unsigned int blocks, unsigned int kind)
{
	struct epoll_event event = { EPOLLIN };
	struct ringway_completion done;
	int epoll = watch_endpoint(false);
	struct rig rig;

	rig_open(&rig, 0, 1, kind, blocks * 512);
	fill_pattern(rig.data, blocks * 512, 5);
	must(ringway_queue_write(rig.queue, rig.buffer, 0, 0, blocks, 0, 0));
	must(next_completion(rig.queue).error);
	ck_assert(!epoll_ctl(epoll, EPOLL_CTL_ADD, ringway_queue_fd(rig.queue), &event));
	must(ringway_am_set_handler(endpoint, 1, start_read, &rig));

	while (blocks) {
		must(ringway_am_arm(endpoint));
		ck_assert(is_readable(epoll, -1));
		must(ringway_am_poll(endpoint));
		for (; ringway_queue_reap(rig.queue, &done, 1); blocks--)
			must(done.error ?: ringway_am_send(endpoint, done.tag, 1, rig.data, 512));
	}
}

START_TEST(one_epoll_serves_an_endpoint_and_an_nvme_queue)
{
	const unsigned int blocks = 100;

	start(2);
	if (!rank)
		serve_blocks(blocks, KIND);
	for (uint64_t block = 0; rank && block < blocks; block++) {
		must(ringway_am_send(endpoint, 0, 1, &block, sizeof(block)));
		must(ringway_am_receive(endpoint, 0, 1, data + block * 512, 512, NULL,
					RINGWAY_FOREVER));
	}
	ck_assert(!rank || is_pattern(data, blocks * 512, 5));
	finish();
}
END_TEST

void add_tests(TCase *tests)
{
	add_test(tests, a_million_messages_each_way_make_no_system_call);
	add_loop_test(tests, a_rank_that_waits_goes_to_sleep_and_is_woken, 3);
	add_test(tests, a_wait_burns_no_core_and_outlasts_signals);
	add_loop_test(tests, no_wake_up_is_lost_when_messages_race_with_sleep, 2);
	add_test(tests, sleepers_are_woken_when_congestion_ends);
	add_loop_test(tests, epoll_reports_a_message_room_and_a_departure, 2);
	add_test(tests, epoll_reports_room_that_came_during_another_wait);
	add_loop_test(tests, epoll_reports_a_message_that_came_before_the_arming, 2);
	add_loop_test(tests, one_epoll_serves_an_endpoint_and_an_nvme_queue, KINDS);
}
