// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Each allocation fails in turn, while a process becomes a rank and gains peers. */
#include <sys/mman.h>
#include <unistd.h>

#include <ringway/am_peers.h>

#include "failures.h"
#include "hosts.h"
#include "kernel.h"
#include "objects.h"

#define PAGE 4096

static struct ringway_context *context;
static struct ringway_endpoint *ends[2];
static struct ringway_am_ticket ticket;
static struct ringway_region link_region;
static void *link_memory;
static bool two_hosts;
static int device, group, rank;

static void set_up(void)
{
	allow_failures();
	must(ringway_open(&context));
	device = must(raw_context());
}

static int join_by_name(void)
{
	return ringway_am_join(context, &(struct ringway_am_options){ "failing", 0, 1 }, ends);
}

static void send_and_leave(void)
{
	must(ringway_am_send(ends[0], 0, 0, NULL, 0));
	must(ringway_am_receive(ends[0], 0, 0, NULL, 0, NULL, RINGWAY_FOREVER));
	ringway_am_leave(ends[0]);
}

START_TEST(a_group_and_its_mappings)
{
	fail_each_allocation((struct sweep){ NULL, join_by_name, send_and_leave });
}
END_TEST

static void with_group(void)
{
	group = must(raw_group(device, "", 1));
}

static int take_seat(void)
{
	struct ringway_ioc_am_join layout;

	rank = raw_join(group, 0, PAGE, &layout);
	return rank;
}

static void with_rank(void)
{
	with_group();
	must(take_seat());
}

static int open_port(void)
{
	struct ringway_ioc_am_listen args = loopback_port(2, PAGE);

	return raw_call(rank, RINGWAY_AM_LISTEN, &args);
}

static void with_port(void)
{
	with_rank();
	must(open_port());
}

static int open_link(void)
{
	return raw_link(rank, 1, &link_region);
}

static void with_link(void)
{
	with_port();
	must(open_link());
}

static int map_link(void)
{
	link_memory = raw_map(rank, link_region);
	return link_memory ? 0 : -errno;
}

static void close_rank(void)
{
	close(rank);
	close(group);
}

static void unmap_link(void)
{
	must(munmap(link_memory, link_region.length));
	close_rank();
}

static const struct sweep rank_steps[] = {
	{ with_group, take_seat, close_rank },
	{ with_rank, open_port, close_rank },
	{ with_port, open_link, close_rank },
	{ with_link, map_link, unmap_link },
};

START_TEST(an_endpoint_a_port_and_a_link)
{
	fail_each_allocation(rank_steps[_i]);
}
END_TEST

static int open_end(int side)
{
	const struct ringway_am_options options = { .ring_bytes = PAGE,
						    .peer_timeout_ms = 600000,
						    .interface = two_hosts ? "eth0" : "lo",
						    .remote_ring_bytes = PAGE };

	if (two_hosts)
		enter_host(side);
	return ringway_am_open(context, &options, RINGWAY_AM_OPEN_REMOTE, &ends[side]);
}

static int open_alone(void)
{
	return open_end(0);
}

START_TEST(an_endpoint_with_a_ticket)
{
	fail_each_allocation((struct sweep){ NULL, open_alone, send_and_leave });
}
END_TEST

static void with_two_ends(void)
{
	must(open_end(1) ?: open_end(0) ?: ringway_am_ticket(ends[1], 0, &ticket));
}

static int connect_ends(void)
{
	return ringway_am_connect(ends[0], &ticket);
}

static int greet(void)
{
	return ringway_am_send(ends[0], 1, 0, NULL, 0);
}

static void with_greeting(void)
{
	with_two_ends();
	must(connect_ends());
	must(greet());
}

static int hear(void)
{
	return ringway_am_receive(ends[1], RINGWAY_AM_ANY, 0, NULL, 0, NULL, 120000);
}

static void leave_as_a_pair(void)
{
	ck_assert(ringway_am_size(ends[0]) == 2 && ringway_am_size(ends[1]) == 2);
	ringway_am_leave(ends[0]);
	ringway_am_leave(ends[1]);
}

static void greet_and_leave(void)
{
	must(greet() ?: hear());
	leave_as_a_pair();
}

START_TEST(both_sides_of_a_new_pair)
{
	two_hosts = _i;
	fail_each_allocation((struct sweep){ with_two_ends, connect_ends, greet_and_leave });
	fail_each_allocation((struct sweep){ with_greeting, hear, leave_as_a_pair });
}
END_TEST

static int connect_and_hear(void)
{
	must(connect_ends());
	return greet() ?: hear();
}

/* A worker admits the peer, at a later hello if it lacked memory for one. */
START_TEST(the_side_that_is_asked_across_machines)
{
	two_hosts = true;
	fail_each_allocation_of_workers(
		(struct sweep){ with_two_ends, connect_and_hear, leave_as_a_pair });
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, set_up, NULL);
	add_test(tests, a_group_and_its_mappings);
	add_loop_test(tests, an_endpoint_a_port_and_a_link, ARRAY_SIZE(rank_steps));
	if (is_long_run()) {
		add_test(tests, an_endpoint_with_a_ticket);
		add_test(tests, the_side_that_is_asked_across_machines);
	}
	add_loop_test(tests, both_sides_of_a_new_pair, is_long_run() ? 2 : 1);
}
