// SPDX-License-Identifier: GPL-2.0 OR MIT
/* How machines with several addresses choose one. */
#include <arpa/inet.h>

#include "../../libshim/am/join.h"
#include "harness.h"

/* @text is up to three IPv4 addresses, each in a /24. */
static struct offers offers_of(const char *text)
{
	struct offers offers = {};
	char *rest = strdupa(text), *word;

	while ((word = strsep(&rest, " ")))
		offers.at[offers.count++] =
			(struct offer){ { 0, 0, htonl(0xffff), inet_addr(word) }, 120 };
	return offers;
}

START_TEST(a_shared_subnet_comes_first_and_a_duplicate_address_never)
{
	static const char *const cases[][4] = {
		{ "10.0.1.1", "10.0.1.2", "10.0.1.1", "10.0.1.2" },
		{ "172.17.0.1 10.0.1.1", "172.17.0.1 10.0.1.2", "10.0.1.1", "10.0.1.2" },
		{ "10.0.5.1 10.0.1.1", "10.0.6.1 10.0.1.2", "10.0.1.1", "10.0.1.2" },
		{ "10.0.1.1 10.0.2.1", "10.0.2.2 10.0.1.2", "10.0.1.1", "10.0.1.2" },
		{ "172.17.0.1 10.0.1.1", "172.17.0.1 10.0.2.1", "10.0.1.1", "10.0.2.1" },
		{ "172.17.0.1", "172.17.0.1" },
	};
	struct offers offers[] = { offers_of(cases[_i][0]), offers_of(cases[_i][1]) };
	const struct offers *machines[] = { &offers[0], &offers[1] };
	struct offer choice;

	for (int own = 0; own < 2; own++) {
		int result = ringway_am_choose_offer(machines, 2, &offers[own], &choice);

		if (cases[_i][2])
			ck_assert(!result && choice.ip[3] == inet_addr(cases[_i][2 + own]));
		else
			must_fail(result, -EADDRNOTAVAIL, "an address of their own");
	}
}
END_TEST

START_TEST(interfaces_and_subnets_are_read_as_people_write_them)
{
	static const char *const good[] = { "lo", " nothing, lo\r\n", "127.0.0.0/8", "127.0.0.1" };
	static const char *const bad[] = { "l", "126.0.0.0/8", "127.0.0.1/33", "::/129", "," };

	for (size_t i = 0; i < ARRAY_SIZE(good); i++) {
		struct offers offers = {};

		must(ringway_am_find_offers(good[i], &offers));
		ck_assert(offers.at->ip[3] == htonl(INADDR_LOOPBACK) && offers.at->prefix == 104);
	}
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		must_fail(ringway_am_find_offers(bad[i], &(struct offers){}), -EADDRNOTAVAIL,
			  bad[i]);
}
END_TEST

void add_tests(TCase *tests)
{
	add_loop_test(tests, a_shared_subnet_comes_first_and_a_duplicate_address_never, 6);
	add_test(tests, interfaces_and_subnets_are_read_as_people_write_them);
}
