// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Datagrams that must be dropped, and rings and arguments that must hurt nobody else. */
#include <arpa/inet.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "harness.h"
#include "hosts.h"
#include "plain.h"
#include "ranks.h"

#define IP_AND_UDP_BYTES 28
#define HEADER_BYTES	 32
#define PAYLOAD_BYTES	 100
#define DATAGRAM_BYTES	 (HEADER_BYTES + RINGWAY_AM_RECORD_BYTES(PAYLOAD_BYTES))

static struct ringway_endpoint *ends[2];
static char payload[PAYLOAD_BYTES] = "the one message";

static void pass_one_message(void)
{
	char got[PAYLOAD_BYTES];

	must(ringway_am_send(ends[0], 1, 0, payload, sizeof(payload)));
	must(ringway_am_receive(ends[1], 0, 0, got, sizeof(got), NULL, 60000));
	ck_assert_mem_eq(got, payload, sizeof(got));
}

static void capture_one_message(unsigned char *datagram)
{
	unsigned char packet[2000];
	int tap;

	enter_host(1);
	tap = socket(AF_INET, SOCK_RAW, IPPROTO_UDP);
	enter_host(0);
	pass_one_message();
	while (must(recv(tap, packet, sizeof(packet), 0)) != IP_AND_UDP_BYTES + DATAGRAM_BYTES)
		;
	memcpy(datagram, packet + IP_AND_UDP_BYTES, DATAGRAM_BYTES);
	close(tap);
}

static void expect_drop(const void *datagram, size_t length, const char *counter)
{
	struct sockaddr_in to = { AF_INET,
				  htons(endpoint_of(ends[0])->peers[1].place.address.port),
				  { inet_addr("10.0.1.2") } };
	int fd = socket(AF_INET, SOCK_DGRAM, 0);
	uint64_t before = net_total(counter);

	must(sendto(fd, datagram, length, 0, (void *)&to, sizeof(to)));
	for (int tries = 0; net_total(counter) == before && tries < 1000; tries++)
		usleep(10000);
	ck_assert_msg(net_total(counter) > before, "%s did not rise", counter);
	close(fd);
}

static void expect_drop_with(const unsigned char *datagram, size_t place, const char *counter)
{
	unsigned char changed[DATAGRAM_BYTES];

	memcpy(changed, datagram, sizeof(changed));
	changed[place] ^= 0x40;
	expect_drop(changed, sizeof(changed), counter);
}

START_TEST(bad_datagrams_are_counted_and_dropped)
{
	unsigned char datagram[DATAGRAM_BYTES];

	join_pair(NULL, ends);
	capture_one_message(datagram);
	expect_drop(datagram, sizeof(datagram), "dropped_replayed");
	expect_drop(datagram, 0, "dropped_truncated");
	expect_drop(datagram, HEADER_BYTES - 1, "dropped_truncated");
	expect_drop(datagram, sizeof(datagram) - 16, "dropped_truncated");
	expect_drop_with(datagram, 0, "dropped_version");
	expect_drop_with(datagram, 1, "dropped_wrong_key");
	expect_drop_with(datagram, 4, "dropped_unknown");
	expect_drop_with(datagram, 6, "dropped_unknown");
	for (size_t place = 8; place < HEADER_BYTES; place += 7)
		expect_drop_with(datagram, place, "dropped_wrong_key");

	for (int i = 0; i < 70; i++)
		pass_one_message();
	expect_drop(datagram, sizeof(datagram), "dropped_stale");
	must_fail(ringway_am_wait(ends[1], 50), -ETIMEDOUT, "timed out");

	/* A later job has another key. */
	join_pair(NULL, ends);
	expect_drop(datagram, sizeof(datagram), "dropped_wrong_key");
	pass_one_message();
}
END_TEST

START_TEST(a_corrupt_ring_ends_the_link_and_reaches_no_handler)
{
	static const __u64 records[][2] = {
		{ RINGWAY_AM_HEADER(1, RINGWAY_AM_SHORT, 0, ~0U) },
		{ RINGWAY_AM_HEADER(1, RINGWAY_AM_WRAP, 0, 0) },
		{ RINGWAY_AM_HEADER(1, RINGWAY_AM_SHORT, 0, 241) },
		{ RINGWAY_AM_HEADER(1, 9, 0, 8) },
		{ RINGWAY_AM_HEADER(1, RINGWAY_AM_PART, 0, 64), 1000 | 500ULL << 32 },
		{ RINGWAY_AM_HEADER(1, RINGWAY_AM_PART, 0, 64), 8 },
	};
	/* The sender's module has only to stay within the ring. The receiver's checks the rest. */
	unsigned int noticer = _i >= 2;

	join_pair(&(struct ringway_am_options){ .peer_timeout_ms = 3000 }, ends);
	memcpy(ends[0]->routes[1].tail, records[_i], sizeof(records[_i]));
	ck_assert(!ioctl(ringway_am_fd(ends[0]), RINGWAY_AM_PUSH, 1));
	must_fail(ringway_am_wait(ends[noticer], 60000), -EPIPE, "is corrupt");
}
END_TEST

START_TEST(scribbling_over_a_link_hurts_only_its_job)
{
	struct ringway_am_options options = { .remote_ring_bytes = 8192, .peer_timeout_ms = 3000 };
	const size_t words = (RINGWAY_AM_LINK_BYTES + 2 * 8192) / 8;
	uint64_t seed = _i;

	join_pair(&options, ends);
	for (int round = 0; round < 200; round++) {
		unsigned int rank = round % 2;
		__u64 *link = (void *)endpoint_of(ends[rank])->peers[!rank].place.link;

		for (int i = 0; i < 64; i++)
			link[next_random(&seed) % words] =
				RINGWAY_AM_HEADER(1, next_random(&seed) % 16 / 7, 0,
						  next_random(&seed) % 250);
		ck_assert(!ioctl(ringway_am_fd(ends[rank]), RINGWAY_AM_PUSH, !rank));
	}
	join_pair(NULL, ends);
	pass_one_message();
}
END_TEST

/* A timer that spun would keep one of the two CPUs, and this test from ending, for a day. */
START_TEST(a_link_that_never_comes_up_neither_spins_nor_lingers)
{
	struct ringway_endpoint *alone = join_named("early", 0, 1);
	struct ringway_ioc_am_listen listen = { { sizeof(listen) },
						.size = 2,
						.ring_bytes = 4096,
						.timeout_ms = RINGWAY_NET_MAX_TIMEOUT_MS,
						.line_megabits = 1 };
	struct ringway_ioc_am_connect connect = { { sizeof(connect) }, .rank = 1 };
	int fd = ringway_am_fd(alone), count;
	struct ringway_flow_record *flows;
	struct ringway_am_channel *out;
	char *link;

	listen.address = (struct ringway_address){ { 0, 0, htonl(0xffff),
						     htonl(INADDR_LOOPBACK) } };
	connect.address = listen.address;
	connect.address.port = 9;
	ck_assert(!ioctl(fd, RINGWAY_AM_LISTEN, &listen) &&
		  !ioctl(fd, RINGWAY_AM_CONNECT, &connect));
	link = mmap(NULL, connect.link.length, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
		    connect.link.offset);
	out = (void *)(link + RINGWAY_AM_LINK_BYTES);
	out->ring[0] = RINGWAY_AM_HEADER(1, RINGWAY_AM_SHORT, 0, 0);
	for (int i = 0; i < 1000; i++)
		ioctl(fd, RINGWAY_AM_PUSH, 1);
	usleep(100000);

	munmap(link, connect.link.length);
	ringway_am_leave(alone);
	for (count = must(ringway_net_list_flows(&flows)); count--;)
		ck_assert_uint_ne(flows[count].peer_address.port, 9);
}
END_TEST

#define refused(fd, command, args, error)                          \
	do {                                                       \
		(args).header.size = sizeof(args);                 \
		ck_assert_int_eq(ioctl(fd, command, &(args)), -1); \
		ck_assert_int_eq(errno, error);                    \
	} while (0)

START_TEST(bad_arguments_are_refused)
{
	struct ringway_ioc_am_listen listen = { .size = 2, .ring_bytes = 4096 };
	struct ringway_ioc_am_connect connect = { .rank = 1 };
	int fd;

	join_pair(NULL, ends);
	fd = ringway_am_fd(ends[0]);
	listen.address = endpoint_of(ends[0])->peers[0].place.address;
	listen.address.port = 0;
	listen.timeout_ms = 1000;
	listen.line_megabits = 1;
	refused(fd, RINGWAY_AM_LISTEN, listen, EBUSY);
	listen.size = RINGWAY_AM_MAX_RANKS + 1;
	refused(fd, RINGWAY_AM_LISTEN, listen, EINVAL);

	connect.address = endpoint_of(ends[0])->peers[1].place.address;
	refused(fd, RINGWAY_AM_CONNECT, connect, EBUSY);
	connect.address.ip[3] = inet_addr("10.0.1.255");
	refused(fd, RINGWAY_AM_CONNECT, connect, EACCES);
	connect.rank = 2;
	refused(fd, RINGWAY_AM_CONNECT, connect, EINVAL);

	ck_assert(ioctl(fd, RINGWAY_AM_PUSH, 0) < 0 && errno == ENOTCONN);
	ck_assert(ioctl(fd, RINGWAY_AM_PUSH, -1L) < 0 && errno == ENOTCONN);
	ck_assert(mmap(NULL, 4096, PROT_READ, MAP_SHARED, fd, 1ULL << 40) == MAP_FAILED);
	pass_one_message();
}
END_TEST

void add_tests(TCase *tests)
{
	add_test(tests, bad_datagrams_are_counted_and_dropped);
	add_loop_test(tests, a_corrupt_ring_ends_the_link_and_reaches_no_handler, 6);
	add_loop_test(tests, scribbling_over_a_link_hurts_only_its_job, 4);
	add_test(tests, a_link_that_never_comes_up_neither_spins_nor_lingers);
	add_test(tests, bad_arguments_are_refused);
}
