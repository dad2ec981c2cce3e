// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Forming groups: by name, in any order, from threads, and after failures. */
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "harness.h"
#include "ranks.h"

#define THREADS 40

static struct ringway_context *context;

static void set_up(void)
{
	must(ringway_open(&context));
}

static int try_to_join(struct ringway_am_options options)
{
	struct ringway_endpoint *endpoint;

	options.timeout_ms = 1;
	return ringway_am_join(context, &options, &endpoint);
}

/* Starts a process that joins, adds its rank to a sum and leaves. Returns once it is waiting. */
static pid_t start_waiter(const char *name, unsigned int rank, unsigned int size)
{
	pid_t child = fork();

	if (!child) {
		struct ringway_endpoint *endpoint = join_named(name, rank, size);

		sum_of_ranks(endpoint);
		ringway_am_leave(endpoint);
		_exit(0);
	}
	wait_until_asleep(child);
	return child;
}

static void complete(const char *name, unsigned int rank, unsigned int size)
{
	struct ringway_endpoint *endpoint = join_named(name, rank, size);

	ck_assert_uint_eq(sum_of_ranks(endpoint), size * (size - 1) / 2);
	ringway_am_leave(endpoint);
}

START_TEST(ranks_join_in_any_order)
{
	unsigned int first = _i % 3, second = (first + 1 + _i / 3) % 3;
	pid_t waiters[2];

	waiters[0] = start_waiter("order", first, 3);
	waiters[1] = start_waiter("order", second, 3);
	complete("order", 3 - first - second, 3);
	ck_assert(!wait_for(waiters[0]) && !wait_for(waiters[1]));
}
END_TEST

START_TEST(a_time_out_names_the_missing_ranks)
{
	start_waiter("late", 2, 9);
	start_waiter("late", 7, 9);
	must_fail(try_to_join((struct ringway_am_options){ "late", 0, 9 }), -ETIMEDOUT,
		  "group 'late' still lacks these ranks: 1, 3-6, 8");
}
END_TEST

START_TEST(disagreements_are_named_and_disturb_nobody)
{
	pid_t waiter = start_waiter("pair", 0, 2);

	must_fail(try_to_join((struct ringway_am_options){ "pair", 0, 2 }), -EBUSY, "0 is taken");
	must_fail(try_to_join((struct ringway_am_options){ "pair", 1, 3 }), -EEXIST,
		  "2 ranks, not 3");
	must_fail(try_to_join((struct ringway_am_options){ "pair", 2, 2 }), -EINVAL, "no rank 2");
	must_fail(try_to_join((struct ringway_am_options){ "pair", 1, 2, 8192 }), -EEXIST,
		  "524288 bytes, not 8192");
	complete("pair", 1, 2);
	ck_assert_int_eq(wait_for(waiter), 0);
}
END_TEST

START_TEST(bad_options_are_named)
{
	char name[RINGWAY_AM_NAME_SIZE + 1] = "";

	memset(name, 'n', RINGWAY_AM_NAME_SIZE);
	must_fail(try_to_join((struct ringway_am_options){ name, 0, 1 }), -ENAMETOOLONG,
		  "63 bytes");
	must(try_to_join((struct ringway_am_options){ name + 1, 0, 1 }));
	must_fail(try_to_join((struct ringway_am_options){ "g", 0, 0 }), -EINVAL, "1 to 1024");
	must_fail(try_to_join((struct ringway_am_options){ "g", 0, 1025 }), -EINVAL, "1 to 1024");
	must_fail(try_to_join((struct ringway_am_options){ "", 0, 2 }), -EINVAL, "needs a name");
	must_fail(try_to_join((struct ringway_am_options){ NULL, 0, 2 }), -EINVAL, "need the name");
	must_fail(try_to_join((struct ringway_am_options){ .ring_bytes = 5000 }), -EINVAL,
		  "multiple of 4096");
	must_fail(try_to_join((struct ringway_am_options){ .ring_bytes = 1UL << 32 }), -EINVAL,
		  "64 MiB");
	setenv(RINGWAY_ENV_GROUP, "job", 1);
	must_fail(try_to_join((struct ringway_am_options){}), -EINVAL, RINGWAY_ENV_RANK);
}
END_TEST

START_TEST(another_user_or_namespace_gets_another_group)
{
	pid_t waiter = start_waiter("mine", 0, 2), stranger = fork();

	if (!stranger) {
		struct ringway_group *group;

		if (_i)
			ck_assert(!unshare(CLONE_NEWNET));
		else
			become_user(1000);
		must_fail(try_to_join((struct ringway_am_options){ "mine", 1, 2 }), -ETIMEDOUT,
			  "ranks: 0");
		must(ringway_group_open(context, "mine", 2, &group));
		must(ringway_group_dismiss(group, 1));
		_exit(0);
	}
	ck_assert_int_eq(wait_for(stranger), 0);
	complete("mine", 1, 2);
	ck_assert_int_eq(wait_for(waiter), 0);
}
END_TEST

START_TEST(a_rank_killed_while_waiting_can_start_again)
{
	pid_t patient = start_waiter("again", 0, 3), killed = start_waiter("again", 1, 3), again;

	kill(killed, SIGKILL);
	wait_for(killed);
	again = start_waiter("again", 1, 3);
	complete("again", 2, 3);
	ck_assert(!wait_for(patient) && !wait_for(again));
}
END_TEST

START_TEST(neither_a_killed_group_nor_a_running_one_blocks_its_name)
{
	pid_t killed = start_waiter("name", 0, 5);

	kill(killed, SIGKILL);
	wait_for(killed);
	join_named("name", 0, 1);
	start_waiter("name", 0, 2);
	complete("name", 1, 2);
}
END_TEST

START_TEST(a_program_without_a_launcher_is_a_job_of_one_rank)
{
	struct ringway_am_options options = { .ring_bytes = 4096 << _i * 14 };
	struct ringway_endpoint *endpoint;
	struct ringway_version version;
	size_t fitted = 0;

	must(ringway_query(context, &version));
	ck_assert(version.features & RINGWAY_FEATURE_MESSAGES);
	must(ringway_am_join(context, &options, &endpoint));
	ck_assert(ringway_am_rank(endpoint) == 0 && ringway_am_size(endpoint) == 1);

	while (!ringway_am_try_send(endpoint, 0, 0, &(char[240]){}, 240))
		fitted += 256;
	ck_assert(fitted < options.ring_bytes && fitted >= options.ring_bytes - 512);
	ringway_am_leave(endpoint);
}
END_TEST

static void *run_thread(void *number)
{
	struct ringway_am_options options = { "threads", (uintptr_t)number, THREADS };
	struct ringway_endpoint *endpoint;
	char payload[1000];

	must(ringway_pin_thread(options.rank));
	must(ringway_am_join(context, &options, &endpoint));
	for (unsigned int to = 0; to < THREADS; to++)
		must(ringway_am_send(endpoint, to, 0, fill_pattern(payload, 1000, options.rank),
				     1000));
	for (unsigned int from = 0; from < THREADS; from++) {
		must(ringway_am_receive(endpoint, from, 0, payload, 1000, NULL, RINGWAY_FOREVER));
		if (!is_pattern(payload, 1000, from))
			ck_abort_msg("wrong payload from rank %u", from);
	}
	must(ringway_am_barrier(endpoint));
	ringway_am_leave(endpoint);
	return (void *)(intptr_t)sched_getcpu();
}

START_TEST(each_thread_can_be_a_rank_and_pin_itself)
{
	pthread_t threads[THREADS];
	void *cpu;

	for (uintptr_t rank = 0; rank < THREADS; rank++)
		ck_assert(!pthread_create(&threads[rank], NULL, run_thread, (void *)rank));
	for (int rank = 0; rank < THREADS; rank++) {
		pthread_join(threads[rank], &cpu);
		ck_assert_int_eq((intptr_t)cpu, rank % get_nprocs());
	}
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, set_up, NULL);
	add_loop_test(tests, ranks_join_in_any_order, 6);
	add_test(tests, a_time_out_names_the_missing_ranks);
	add_test(tests, disagreements_are_named_and_disturb_nobody);
	add_test(tests, bad_options_are_named);
	add_loop_test(tests, another_user_or_namespace_gets_another_group, 2);
	add_test(tests, a_rank_killed_while_waiting_can_start_again);
	add_test(tests, neither_a_killed_group_nor_a_running_one_blocks_its_name);
	add_loop_test(tests, a_program_without_a_launcher_is_a_job_of_one_rank, 2);
	add_test(tests, each_thread_can_be_a_rank_and_pin_itself);
}
