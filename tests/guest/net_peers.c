// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Peers on another host that are slow, silent, gone or out of reach. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"
#include "hosts.h"
#include "ranks.h"
#include "rig.h"

#define RING 32768

static struct ringway_endpoint *ends[2];
static unsigned int count;
static char data[1 << 20];

static void set_up(void)
{
	shell("tc -n host0 qdisc replace dev eth0 root netem");
}

static void cut(bool off)
{
	shell("tc -n host0 qdisc change dev eth0 root netem loss %d%%", off ? 100 : 0);
}

static void expect_number(struct ringway_endpoint *endpoint, unsigned int number)
{
	unsigned int got[60];

	must(ringway_am_receive(endpoint, 0, 0, got, sizeof(got), NULL, 60000));
	if (got[0] != number)
		ck_abort_msg("message %u came as number %u", got[0], number);
}

static int try_number(struct ringway_endpoint *endpoint, unsigned int number)
{
	unsigned int payload[60] = { number };

	return ringway_am_try_send(endpoint, 1, 0, payload, sizeof(payload));
}

static int list_flows(void)
{
	struct ringway_flow_record *flows;
	int listed = must(ringway_net_list_flows(&flows));

	free(flows);
	return listed;
}

static void expect_no_flows(void)
{
	for (int tries = 0; list_flows() && tries < 600; tries++)
		usleep(50000);
	ck_assert_int_eq(list_flows(), 0);
}

START_TEST(a_lone_message_is_sent_by_its_own_call)
{
	uint64_t before;

	join_pair(NULL, ends);
	before = net_total("sent_bytes");
	must(ringway_am_send(ends[0], 1, 0, data, 8));
	ck_assert_uint_eq(net_total("sent_bytes") - before, RINGWAY_AM_RECORD_BYTES(8));
}
END_TEST

/*
 * With a long round trip, what the first window cannot take has to wait and share
 * datagrams. It is so long that even the slowest guest fills that window in one.
 */
START_TEST(small_messages_share_datagrams)
{
	uint64_t before;

	shell("tc -n host0 qdisc change dev eth0 root netem delay 150ms");
	join_pair(NULL, ends);
	before = net_total("sent");
	for (unsigned int i = 0; i < 20000; i++)
		must(ringway_am_send(ends[0], 1, 0, &i, sizeof(i)));
	for (unsigned int i = 0; i < 20000; i++)
		expect_number(ends[1], i);
	ck_assert_uint_lt(net_total("sent") - before, 2000);
}
END_TEST

START_TEST(a_slow_rank_pushes_back_and_loses_nothing)
{
	struct ringway_am_options options = { .remote_ring_bytes = RING, .peer_timeout_ms = 2000 };
	struct epoll_event event = { EPOLLIN };
	int epoll = epoll_create1(0);
	unsigned int sent = 0;

	join_pair(&options, ends);
	while (!try_number(ends[0], sent))
		sent++;
	ck_assert(sent > 100 && sent < RING / 256);

	/* Longer than the time-out: its module answers for it. */
	ck_assert(!epoll_ctl(epoll, EPOLL_CTL_ADD, ringway_am_fd(ends[0]), &event));
	must(ringway_am_poll(ends[0]));
	ck_assert_int_eq(ringway_am_arm(ends[0]), 0);
	ck_assert_int_eq(epoll_wait(epoll, &event, 1, 2500), 0);
	ck_assert_int_eq(try_number(ends[0], sent), -EAGAIN);

	for (unsigned int i = 0; i < sent; i++)
		expect_number(ends[1], i);
	ck_assert_int_eq(epoll_wait(epoll, &event, 1, 60000), 1);
	/* The first news of room may be of one record's, and a wrap takes more. */
	must(ringway_am_send(ends[0], 1, 0, (unsigned int[60]){ sent }, sizeof(int[60])));
	expect_number(ends[1], sent);
}
END_TEST

/* Rank 0 is a child that runs @work; the caller is rank 1. */
static pid_t start_child(const struct ringway_am_options *options, void (*work)(void))
{
	pid_t child;

	prepare_job(2);
	child = fork();
	enter_host(!!child);
	ends[!!child] = join_job(!!child, options);
	if (!child) {
		work();
		_exit(EXIT_SUCCESS);
	}
	return child;
}

static void send_a_stream(void)
{
	for (unsigned int i = 0; i < 20000; i++)
		must(ringway_am_send(ends[0], 1, 0, data, 240));
}

START_TEST(receiving_makes_no_system_call)
{
	struct ringway_am_options options = { .remote_ring_bytes = 8 * RING };
	pid_t receiver = fork();

	if (!receiver) {
		start_child(&options, send_a_stream);
		must(ringway_am_set_handler(ends[1], 0, count_message, &count));
		forbid_system_calls();
		while (count < 20000)
			ringway_am_poll(ends[1]);
		_exit(EXIT_SUCCESS);
	}
	ck_assert_int_eq(wait_for(receiver), 0);
}
END_TEST

static enum {
	LEAVES,
	EXITS,
	IS_KILLED
} manner;

static void send_and_go(void)
{
	for (unsigned int i = 0; i < 100; i++)
		must(try_number(ends[0], i));
	if (manner == LEAVES)
		ringway_am_leave(ends[0]);
	if (manner == IS_KILLED) {
		/* Only its start fits in the ring. */
		must(ringway_am_try_send(ends[0], 1, 0, data, sizeof(data)));
		raise(SIGKILL);
	}
}

START_TEST(what_a_rank_sent_before_it_went_is_delivered)
{
	struct ringway_am_options options = { .remote_ring_bytes = 4 * RING };

	manner = _i;
	shell("tc -n host0 qdisc change dev eth0 root netem delay 30ms loss 20%%");
	wait_for(start_child(&options, send_and_go));
	for (unsigned int i = 0; i < 100; i++)
		expect_number(ends[1], i);
	must_fail(ringway_am_receive(ends[1], 0, 0, data, sizeof(data), NULL, 60000), -EPIPE,
		  "rank 0 has left");
	must_fail(ringway_am_send(ends[1], 0, 0, data, 8), -EPIPE, "rank 0 has left");
	must_fail(ringway_am_barrier(ends[1]), -EPIPE, "rank 0 has left");
	ringway_am_leave(ends[1]);
	expect_no_flows();
}
END_TEST

static void broadcast_and_go(void)
{
	must(ringway_am_broadcast(ends[0], 0, strcpy(data, "news"), 5));
}

START_TEST(a_rank_that_has_done_its_part_may_go)
{
	wait_for(start_child(NULL, broadcast_and_go));
	while (ringway_am_wait(ends[1], 60000) != -EPIPE)
		;
	must(ringway_am_broadcast(ends[1], 0, data, 5));
	ck_assert_str_eq(data, "news");
}
END_TEST

START_TEST(a_pause_heals)
{
	/* The pause also lasts for as long as tc takes to start. */
	join_pair(&(struct ringway_am_options){ .peer_timeout_ms = 60000 }, ends);
	cut(true);
	for (unsigned int i = 0; i < 1000; i++)
		must(try_number(ends[0], i));
	must_fail(ringway_am_wait(ends[1], 2000), -ETIMEDOUT, "timed out");
	cut(false);
	for (unsigned int i = 0; i < 1000; i++)
		expect_number(ends[1], i);
}
END_TEST

/* Only one direction is cut, and neither rank sends. */
START_TEST(a_cut_off_peer_is_an_error_at_both_ends)
{
	struct ringway_am_options options = { .peer_timeout_ms = 2000 };
	double start;

	join_pair(&options, ends);
	cut(true);
	start = seconds_now();
	must_fail(ringway_am_wait(ends[0], 60000), -EPIPE, "rank 1 at 10.0.1.2:");
	must_fail(ringway_am_barrier(ends[1]), -EPIPE, "has not answered for 2000 ms");
	ck_assert_double_lt(seconds_now() - start, 9);
	ck_assert_int_eq(ringway_am_departed(ends[1]), 0);
}
END_TEST

static void fail_together(const struct ringway_am_options *options, int error, const char *words,
			  const char *more)
{
	unsigned int rank;

	prepare_job(2);
	rank = fork_ranks(2);
	enter_host(rank);
	must_fail(try_join_job(rank, &options[rank], &ends[0]), error, words);
	must_fail(error, error, more);
	end_ranks(rank);
}

START_TEST(an_unreachable_peer_fails_the_start_and_both_addresses_are_named)
{
	struct ringway_am_options options = { .peer_timeout_ms = 500, .ports = "7000" };

	cut(true);
	fail_together((struct ringway_am_options[]){ options, options }, -EHOSTUNREACH,
		      "rank 0 at 10.0.1.1:7000", "rank 1 at 10.0.1.2:7000");
	expect_no_flows();
}
END_TEST

START_TEST(one_ranks_bad_options_are_named_to_all)
{
	static const struct {
		struct ringway_am_options options[2];
		int error;
		const char *words;
	} cases[] = {
		{ { {}, { .interface = "eth7" } }, -EADDRNOTAVAIL, "rank 1: no interface" },
		{ { {}, { .ports = "9-8" } }, -EINVAL, "rank 1: '9-8' is not a range" },
		{ { { .peer_timeout_ms = 5 } }, -EINVAL, "not 5 ms" },
		{ { { .remote_ring_bytes = RING } }, -EEXIST, "remote rings of 32768 bytes" },
		{ { { .interface = "fd00::/16" }, { .interface = "10.0.0.0/8" } },
		  -EADDRNOTAVAIL,
		  "all IPv4 or all IPv6" },
	};

	fail_together(cases[_i].options, cases[_i].error, cases[_i].words, "");
}
END_TEST

START_TEST(ports_come_from_the_range_and_with_the_callers_rights)
{
	struct ringway_am_options options = { .ports = _i ? "80" : " 7100 - 7100 " };
	unsigned int rank;

	prepare_job(3);
	rank = fork_ranks(3);
	enter_host(rank % 2);
	become_user(1000);
	must_fail(try_join_job(rank, &options, &ends[0]), _i ? -EACCES : -EADDRINUSE,
		  _i ? "Permission denied" : "every UDP port of 7100-7100 is in use");
	end_ranks(rank);
}
END_TEST

START_TEST(a_job_restarts_on_its_one_port_though_its_farewells_were_lost)
{
	for (int round = 0; round < 4; round++) {
		join_pair(&(struct ringway_am_options){ .ports = "7200" }, ends);
		if (round == 2)
			cut(true);
		ringway_am_leave(ends[0]);
		ringway_am_leave(ends[1]);
		if (round == 2)
			cut(false);
	}
	expect_no_flows();
}
END_TEST

START_TEST(nothing_listens_in_a_job_on_one_machine)
{
	unsigned int rank;

	prepare_job(2);
	rank = fork_ranks(2);
	enter_host(0);
	ends[0] = join_job(rank, NULL);
	ck_assert_uint_eq(sum_of_ranks(ends[0]), 1);
	shell("! grep -q '^ *[0-9]*:' /proc/net/udp /proc/net/udp6");
	must(ringway_am_barrier(ends[0]));
	end_ranks(rank);
}
END_TEST

START_TEST(flows_and_ranks_are_listed_to_their_owner_alone)
{
	struct ringway_rank_record *ranks;

	expect_no_flows();
	join_pair(NULL, ends);
	ck_assert_int_eq(list_flows(), 2);
	ck_assert_int_eq(ringway_am_list_ranks(&ranks), 2);
	ck_assert(ranks[0].rank + ranks[1].rank == 1 && ranks->size == 2);
	become_user(1000);
	ck_assert_int_eq(list_flows(), 0);
	ck_assert_int_eq(ringway_am_list_ranks(&ranks), 0);
	must_fail(ringway_cc_choose("rtt"), -EPERM, "root");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, set_up, NULL);
	add_test(tests, nothing_listens_in_a_job_on_one_machine);
	add_test(tests, a_lone_message_is_sent_by_its_own_call);
	add_test(tests, small_messages_share_datagrams);
	add_test(tests, a_slow_rank_pushes_back_and_loses_nothing);
	add_test(tests, receiving_makes_no_system_call);
	add_loop_test(tests, what_a_rank_sent_before_it_went_is_delivered, 3);
	add_test(tests, a_rank_that_has_done_its_part_may_go);
	add_test(tests, a_pause_heals);
	add_test(tests, a_cut_off_peer_is_an_error_at_both_ends);
	add_test(tests, an_unreachable_peer_fails_the_start_and_both_addresses_are_named);
	add_loop_test(tests, one_ranks_bad_options_are_named_to_all, 5);
	add_loop_test(tests, ports_come_from_the_range_and_with_the_callers_rights, 2);
	add_test(tests, a_job_restarts_on_its_one_port_though_its_farewells_were_lost);
	add_test(tests, flows_and_ranks_are_listed_to_their_owner_alone);
}
