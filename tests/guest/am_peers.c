// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Endpoints that gain peers. With TWO_HOSTS set, the two sides are on the hosts of networks.sh. */
#include <netinet/in.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <linux/ringway_am_peers.h>

#include "harness.h"
#include "hosts.h"
#include "ranks.h"

#define PATIENCE_MS 100000
#define LONG_BYTES  100000

static bool two_hosts;
static char sent[LONG_BYTES], got[LONG_BYTES];

static int try_open(struct ringway_am_options options, unsigned int flags,
		    struct ringway_endpoint **endpoint)
{
	struct ringway_context *context;
	int err;

	must(ringway_open(&context));
	options.peer_timeout_ms = options.peer_timeout_ms ?: PATIENCE_MS;
	err = ringway_am_open(context, &options, flags, endpoint);
	ringway_close(context);
	return err;
}

static struct ringway_endpoint *open_with(unsigned int side, struct ringway_am_options options)
{
	struct ringway_endpoint *endpoint;

	if (two_hosts)
		enter_host(side);
	must(try_open(options, RINGWAY_AM_OPEN_REMOTE, &endpoint));
	return endpoint;
}

static struct ringway_endpoint *open_on(unsigned int side)
{
	return open_with(side, (struct ringway_am_options){});
}

static struct ringway_am_ticket ticket_of(const struct ringway_endpoint *endpoint,
					  unsigned int rank)
{
	struct ringway_am_ticket ticket;

	must(ringway_am_ticket(endpoint, rank, &ticket));
	return ticket;
}

static unsigned int connect_to(struct ringway_endpoint *from, const struct ringway_endpoint *to)
{
	struct ringway_am_ticket ticket = ticket_of(to, 0);

	return must(ringway_am_connect(from, &ticket));
}

static void say(struct ringway_endpoint *endpoint, unsigned int to, size_t length)
{
	must(ringway_am_send(endpoint, to, 0, fill_pattern(sent, length, length), length));
}

/* Returns who sent it. */
static unsigned int hear(struct ringway_endpoint *endpoint, size_t length)
{
	struct ringway_am_envelope envelope;

	must(ringway_am_receive(endpoint, RINGWAY_AM_ANY, 0, got, sizeof(got), &envelope,
				PATIENCE_MS));
	ck_assert_uint_eq(envelope.length, length);
	ck_assert(is_pattern(got, length, length));
	return envelope.from;
}

static void expect_departure(struct ringway_endpoint *endpoint, int rank, const char *words)
{
	must_fail(ringway_am_wait(endpoint, PATIENCE_MS), -EPIPE, words);
	ck_assert_int_eq(ringway_am_departed(endpoint), rank);
	must_fail(ringway_am_send(endpoint, rank, 0, NULL, 0), -EPIPE, words);
}

START_TEST(one_side_connects_and_both_can_send)
{
	struct ringway_endpoint *a = open_on(0), *b = open_on(1), *other = open_on(0);
	struct ringway_am_ticket own = ticket_of(a, 0), told;

	/* So that the two have different numbers for each other. */
	ck_assert_uint_eq(connect_to(a, other), 1);
	ck_assert_uint_eq(connect_to(a, b), 2);
	for (size_t length = 0; length <= LONG_BYTES; length = length * 3 + 1) {
		say(a, 2, length);
		ck_assert_uint_eq(hear(b, length), 1);
		say(b, 1, length);
		ck_assert_uint_eq(hear(a, length), 2);
	}
	told = ticket_of(b, 1);
	ck_assert_mem_eq(&told, &own, sizeof(own));
	ck_assert_uint_eq(connect_to(b, a), 1);
	ck_assert_uint_eq(ringway_am_size(b), 2);

	ck_assert_uint_eq(connect_to(a, a), 0);
	say(a, 0, 8);
	ck_assert_uint_eq(hear(a, 8), 0);
}
END_TEST

START_TEST(both_connect_at_once_with_rings_of_their_own_choice)
{
	struct ringway_am_ticket *tickets = mmap(NULL, 2 * sizeof(*tickets), PROT_READ | PROT_WRITE,
						 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	unsigned int side = fork_ranks(2);
	struct ringway_endpoint *start = join_named("start", side, 2), *own;
	size_t bytes = side ? 8192 : 65536;

	own = open_with(side, (struct ringway_am_options){ .ring_bytes = bytes,
							   .remote_ring_bytes = bytes });
	tickets[side] = ticket_of(own, 0);
	must(ringway_am_barrier(start));
	ck_assert_int_eq(ringway_am_connect(own, &tickets[!side]), 1);
	for (size_t length = 1; length <= LONG_BYTES; length *= 7)
		say(own, 1, length);
	for (size_t length = 1; length <= LONG_BYTES; length *= 7)
		ck_assert_uint_eq(hear(own, length), 1);
	ck_assert_uint_eq(ringway_am_size(own), 2);
	ringway_am_leave(own);
	end_ranks(side);
}
END_TEST

START_TEST(a_new_peer_wakes_a_sleeper)
{
	struct ringway_endpoint *sleeper = open_on(1), *caller;
	struct pollfd readable = { ringway_am_fd(sleeper), POLLIN };
	struct ringway_am_ticket ticket = ticket_of(sleeper, 0);

	must(ringway_am_poll(sleeper));
	ck_assert_int_eq(ringway_am_arm(sleeper), 0);
	ck_assert_int_eq(poll(&readable, 1, 0), 0);
	connect_to(open_on(0), sleeper);
	ck_assert_int_eq(poll(&readable, 1, PATIENCE_MS), 1);
	ck_assert_int_eq(ringway_am_poll(sleeper), 0);
	ck_assert_uint_eq(ringway_am_size(sleeper), 2);

	if (fork_ranks(2)) {
		caller = open_on(0);
		wait_until_asleep(getppid());
		say(caller, must(ringway_am_connect(caller, &ticket)), 8);
		hear(caller, 9);
		end_ranks(1);
	}
	ck_assert_uint_eq(hear(sleeper, 8), 2);
	say(sleeper, 2, 9);
	end_ranks(0);
}
END_TEST

START_TEST(what_a_peer_sent_before_it_went_is_delivered)
{
	struct ringway_endpoint *receiver = open_on(1), *sender;
	struct ringway_am_ticket ticket = ticket_of(receiver, 0);
	pid_t child = fork();

	if (!child) {
		sender = open_on(0);
		say(sender, must(ringway_am_connect(sender, &ticket)), 8);
		say(sender, 1, _i ? 500 : LONG_BYTES);
		if (_i == 0)
			ringway_am_leave(sender);
		if (_i == 1)
			raise(SIGKILL);
		_exit(0);
	}
	ck_assert_int_eq(wait_for(child), _i == 1 ? 128 + SIGKILL : 0);
	hear(receiver, 8);
	hear(receiver, _i ? 500 : LONG_BYTES);
	expect_departure(receiver, 1, "has left");

	ticket = ticket_of(receiver, 1);
	ck_assert_int_eq(ringway_am_connect(receiver, &ticket), 1);
	must_fail(ringway_am_wait(receiver, 1), -ETIMEDOUT, "timed out");
}
END_TEST

START_TEST(a_stale_ticket_does_not_reach_a_later_endpoint)
{
	struct ringway_am_options one_port = { .ports = "7321" };
	struct ringway_endpoint *caller, *later = open_with(1, one_port);
	struct ringway_am_ticket stale = ticket_of(later, 0);

	ringway_am_leave(later);
	later = open_with(1, one_port);
	caller = open_with(0, (struct ringway_am_options){ .peer_timeout_ms = 200 });
	ck_assert_int_eq(ringway_am_connect(caller, &stale), 1);
	expect_departure(caller, 1, two_hosts ? "has not answered" : "had already left");
	ck_assert_int_eq(ringway_am_poll(later), 0);
	ck_assert_uint_eq(ringway_am_size(later), 1);
}
END_TEST

START_TEST(another_user_cannot_join_even_with_the_ticket)
{
	struct ringway_endpoint *target = open_on(0), *stranger;
	struct ringway_am_ticket ticket = ticket_of(target, 0);
	struct ringway_context *context;

	must(ringway_open(&context));
	become_user(1000);
	must(ringway_am_open(context, NULL, RINGWAY_AM_OPEN_REMOTE, &stranger));
	ck_assert_int_eq(ringway_am_connect(stranger, &ticket), 1);
	expect_departure(stranger, 1, "another user");
	ck_assert_int_eq(ringway_am_poll(target), 0);
	ck_assert_uint_eq(ringway_am_size(target), 1);
}
END_TEST

START_TEST(wrong_calls_are_refused)
{
	struct ringway_endpoint *a = open_on(0), *rank = join_named("job", 0, 1), *none;
	struct ringway_ioc_am_invite invite = { { sizeof(invite) } };
	struct ringway_ioc_am_listen listen = { { sizeof(listen) },
						.size = 2,
						.ring_bytes = 4096,
						.timeout_ms = 1000,
						.line_megabits = 1 };
	struct ringway_ioc_am_wake wake = { { sizeof(wake) }, .rank = 1 };
	struct ringway_am_ticket ticket = ticket_of(open_on(0), 0);

	for (size_t at = 0; at < sizeof(ticket.bytes); at++) {
		ticket.bytes[at] ^= 1;
		must_fail(ringway_am_connect(a, &ticket), -EINVAL, "no ticket");
		ticket.bytes[at] ^= 1;
	}
	must_fail(ringway_am_connect(rank, &ticket), -ENOTSUP, "ringway_am_open");
	must_fail(ringway_am_ticket(a, 1, &ticket), -EINVAL, "no rank 1");
	must_fail(ringway_am_barrier(a), -ENOTSUP, "need a group");
	must_fail(try_open((struct ringway_am_options){}, 2, &none), -EINVAL, "flags");
	must_fail(try_open((struct ringway_am_options){ .size = 2 }, 0, &none), -EINVAL, "alone");
	must_fail(try_open((struct ringway_am_options){ .interface = "none0" },
			   RINGWAY_AM_OPEN_REMOTE, &none),
		  -EADDRNOTAVAIL, "none0");
	ck_assert(ioctl(ringway_am_fd(a), RINGWAY_AM_INVITE, &invite) < 0 && errno == EBUSY);
	ck_assert(ioctl(ringway_am_fd(a), RINGWAY_AM_LISTEN, &listen) < 0 && errno == EINVAL);
	ck_assert(ioctl(ringway_am_fd(a), RINGWAY_AM_WAKE, &wake) < 0 && errno == EINVAL);
}
END_TEST

/* The listing's row for the one endpoint of this process that has @size ranks. */
static uint64_t listed_ring_bytes(unsigned int size)
{
	struct ringway_rank_record *ranks;
	int count = must(ringway_am_list_ranks(&ranks));

	while (count--)
		if (ranks[count].pid == (uint32_t)getpid() && ranks[count].size == size)
			return ranks[count].ring_bytes;
	ck_abort_msg("no endpoint of %u ranks is listed", size);
}

START_TEST(rings_take_memory_only_while_a_pair_talks_and_later_ones_are_smaller)
{
	struct ringway_endpoint *hub = open_on(0), *spokes[16];
	size_t length;
	void *space;

	for (unsigned int i = 0; i < 16; i++) {
		spokes[i] = open_on(0);
		ck_assert_uint_eq(connect_to(spokes[i], hub), 1);
	}
	must(mlockall(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT));
	must(ringway_am_poll(hub));
	ck_assert_uint_eq(listed_ring_bytes(17), 0);

	for (unsigned int rank = 8; rank <= 16; rank += 8) {
		length = SIZE_MAX;
		must(ringway_am_try_reserve(hub, rank, &length, &space));
		ck_assert_uint_eq(length, (1U << 20) / rank - 80);
		must(ringway_am_cancel(hub, rank));
	}
	say(spokes[7], 1, LONG_BYTES);
	ck_assert_uint_eq(hear(hub, LONG_BYTES), 8);
	ck_assert_uint_gt(listed_ring_bytes(17), LONG_BYTES);
	for (int rank = 8; rank <= 16; rank += 8) {
		ringway_am_leave(spokes[rank - 1]);
		expect_departure(hub, rank, "has left");
	}
	ck_assert_uint_eq(listed_ring_bytes(17), 0);
}
END_TEST

START_TEST(a_full_endpoint_refuses_one_more_and_serves_the_rest)
{
	struct ringway_endpoint *hub = open_on(0), *spoke = NULL, *late = open_on(0);
	struct ringway_am_ticket ticket = ticket_of(late, 0);

	for (unsigned int rank = 1; rank < RINGWAY_AM_MAX_RANKS; rank++) {
		ringway_am_leave(spoke);
		must(try_open((struct ringway_am_options){}, 0, &spoke));
		connect_to(spoke, hub);
	}
	must_fail(ringway_am_connect(hub, &ticket), -ENOSPC, "at most 1023 peers");
	expect_departure(late, connect_to(late, hub), "all its 1023 peers");
	for (int rank = 1; rank < RINGWAY_AM_MAX_RANKS - 1; rank++)
		expect_departure(hub, rank, "has left");
	say(spoke, 1, 8);
	ck_assert_uint_eq(hear(hub, 8), RINGWAY_AM_MAX_RANKS - 1);
}
END_TEST

START_TEST(a_reservation_in_the_ring_never_waits)
{
	struct ringway_am_options small = { .ring_bytes = 4096, .remote_ring_bytes = 4096 };
	struct ringway_endpoint *a = open_with(0, small), *b = open_on(1);
	size_t length = LONG_BYTES;
	unsigned int count = 0;
	void *space;
	int err;

	connect_to(a, b);
	while (!(err = ringway_am_try_reserve(a, 1, &length, &space))) {
		must_fail(ringway_am_try_reserve(a, 1, &length, &space), -EBUSY, "is open");
		fill_pattern(space, length, length);
		must(ringway_am_commit(a, 1, 0, length));
		count++;
	}
	ck_assert_int_eq(err, -EAGAIN);
	ck_assert(count >= 3 && length >= 900);
	while (count--)
		hear(b, length);
	ringway_am_leave(b);
	expect_departure(a, 1, "has left");
	must_fail(ringway_am_try_reserve(a, 1, &length, &space), -EPIPE, "has left");
}
END_TEST

static void answer(struct ringway_endpoint *endpoint, unsigned int from, const void *payload,
		   size_t length, void *arg)
{
	say(endpoint, 1, 9);
}

START_TEST(a_reservation_goes_behind_what_a_handler_queued_and_needs_no_poll)
{
	struct ringway_endpoint *a = open_on(0), *b = open_on(1);
	size_t length = 8;
	void *space;

	must(ringway_am_set_handler(a, 0, answer, NULL));
	must(ringway_am_try_reserve(a, connect_to(a, b), &length, &space));
	say(a, 0, 0);
	must(ringway_am_wait(a, PATIENCE_MS));
	for (int i = 0; i < 2; i++) {
		fill_pattern(space, length, length);
		must(ringway_am_commit(a, 1, 0, length));
		must(ringway_am_try_reserve(a, 1, &length, &space));
	}
	hear(b, 8);
	hear(b, 9);
	hear(b, 8);
}
END_TEST

START_TEST(an_endpoint_that_was_not_asked_to_listen_is_out_of_reach)
{
	struct ringway_endpoint *loud = open_on(0), *quiet;

	enter_host(1);
	must(try_open((struct ringway_am_options){ .ports = "7322" }, 0, &quiet));
	must(bind(socket(AF_INET, SOCK_DGRAM, 0),
		  (void *)&(struct sockaddr_in){ AF_INET, htons(7322) },
		  sizeof(struct sockaddr_in)));
	expect_departure(loud, connect_to(loud, quiet), "and does not listen");
	expect_departure(quiet, connect_to(quiet, loud), "this endpoint does not listen");
}
END_TEST

#define IP_AND_UDP_BYTES 28
#define HELLO_BYTES	 120
#define HELLO_FLAG	 0x10

static void send_again(const unsigned char *packet, const char *counter)
{
	struct sockaddr_in to = { AF_INET };
	int fd = socket(AF_INET, SOCK_DGRAM, 0);
	uint64_t before = net_total(counter);

	memcpy(&to.sin_addr, packet + 16, sizeof(to.sin_addr));
	memcpy(&to.sin_port, packet + 22, sizeof(to.sin_port));
	must(sendto(fd, packet + IP_AND_UDP_BYTES, HELLO_BYTES, 0, (void *)&to, sizeof(to)));
	while (net_total(counter) == before)
		usleep(1000);
	close(fd);
}

START_TEST(a_hello_that_is_repeated_or_changed_makes_no_peer)
{
	struct ringway_endpoint *a = open_on(0), *b = open_on(1), *last;
	int tap = socket(AF_INET, SOCK_RAW, IPPROTO_UDP);
	struct ringway_am_ticket ticket = ticket_of(a, 0);
	unsigned char packet[2000], *hello = packet + IP_AND_UDP_BYTES;

	say(a, connect_to(a, b), 8);
	hear(b, 8);
	/* The first 32 bytes of a ticket name the endpoint, and the key follows. */
	while (must(recv(tap, packet, sizeof(packet), 0)) != IP_AND_UDP_BYTES + HELLO_BYTES ||
	       hello[1] != HELLO_FLAG || memcmp(hello + 32, ticket.bytes, 32) != 0)
		;
	ck_assert(!memmem(hello, HELLO_BYTES, ticket.bytes + 32, 8));

	send_again(packet, "dropped_malformed");
	enter_host(0);
	send_again(packet, "hellos");
	ringway_am_leave(a);
	expect_departure(b, 1, "has left");
	send_again(packet, "hellos");
	for (size_t at = 8; at < HELLO_BYTES; at += 8) {
		/* In place of the offset, the tag covers the body. */
		if (at == 16)
			continue;
		hello[at] ^= 1;
		send_again(packet, "dropped_wrong_key");
		hello[at] ^= 1;
	}

	last = open_on(0);
	say(last, connect_to(last, b), 9);
	ck_assert_uint_eq(hear(b, 9), 2);
}
END_TEST

void add_tests(TCase *tests)
{
	two_hosts = getenv("TWO_HOSTS");
	add_test(tests, one_side_connects_and_both_can_send);
	add_test(tests, both_connect_at_once_with_rings_of_their_own_choice);
	add_test(tests, a_new_peer_wakes_a_sleeper);
	add_loop_test(tests, what_a_peer_sent_before_it_went_is_delivered, 3);
	add_test(tests, a_stale_ticket_does_not_reach_a_later_endpoint);
	add_test(tests, a_reservation_in_the_ring_never_waits);
	if (two_hosts) {
		add_test(tests, an_endpoint_that_was_not_asked_to_listen_is_out_of_reach);
		add_test(tests, a_hello_that_is_repeated_or_changed_makes_no_peer);
		return;
	}
	add_test(tests, a_reservation_goes_behind_what_a_handler_queued_and_needs_no_poll);
	add_test(tests, another_user_cannot_join_even_with_the_ticket);
	add_test(tests, wrong_calls_are_refused);
	add_test(tests, rings_take_memory_only_while_a_pair_talks_and_later_ones_are_smaller);
	if (getenv("THOUSAND_PEERS"))
		add_test(tests, a_full_endpoint_refuses_one_more_and_serves_the_rest);
}
