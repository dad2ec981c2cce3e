// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The provider's data, matching and bounds. */
#include <malloc.h>
#include <sys/param.h>

#include "fabric_ends.h"

#define GUARD 0x5a

static const size_t sizes[] = { 0,
				1,
				7,
				8,
				9,
				16,
				17,
				224,
				225,
				INJECT_BYTES,
				INJECT_BYTES + 1,
				FRAGMENT_BYTES,
				FRAGMENT_BYTES + 1,
				EAGER_BYTES,
				EAGER_BYTES + 1,
				MIB + 3 };
static char out[2 * MIB], in[2 * MIB];

static void transfer(size_t length, size_t capacity, bool is_expected, uint64_t flags)
{
	size_t fitting = MIN(length, capacity);
	struct fi_cq_err_entry entry;

	memset(in, GUARD, fitting + 1);
	if (is_expected)
		post(0, 1, in, capacity, 5);
	quietly(!send_flagged(1, 0, out, length, 5, flags | FI_REMOTE_CQ_DATA));
	if (!is_expected) {
		quietly(peek(0, 1, 5, NULL, 0).len == length);
		post(0, 1, in, capacity, 5);
	}
	entry = expect(0, 5, length > capacity ? FI_ETRUNC : 0);
	quietly(entry.flags == (FI_TAGGED | FI_RECV | FI_REMOTE_CQ_DATA));
	quietly(entry.len == fitting && entry.olen == length - fitting);
	quietly(entry.tag == 5 && entry.data == 77);
	quietly(!memcmp(in, out, fitting) && in[fitting] == GUARD);
	quietly(expect(1, 5, 0).flags == (FI_TAGGED | FI_SEND));
}

START_TEST(every_size_arrives_whole_or_truncated)
{
	open_ends(2);
	fill_pattern(out, MIB + 3, 1);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		size_t capacities[] = { sizes[i] + 9, sizes[i], sizes[i] / 3, 0 };

		for (size_t j = 0; j < 2 * ARRAY_SIZE(capacities); j++)
			transfer(sizes[i], capacities[j / 2], j % 2, _i ? FI_DELIVERY_COMPLETE : 0);
	}
	close_end(0);
	close_end(1);
}
END_TEST

START_TEST(every_call_sends_and_kinds_do_not_mix)
{
	uint64_t words[12], got;
	struct iovec to = { &got, 8 }, from[] = { { &words[4], 8 }, { &words[10], 8 } };
	struct iovec last = { &words[5], 8 };
	struct fid_ep *ep;

	open_ends(2);
	ep = ends[1].ep;
	fill_pattern(words, sizeof(words), 2);
	ok(fi_send(ep, &words[0], 8, NULL, 0, NULL));
	ok(fi_senddata(ep, &words[1], 8, NULL, 101, 0, NULL));
	ok(fi_inject(ep, &words[2], 8, 0));
	ok(fi_injectdata(ep, &words[3], 8, 103, 0));
	ok(fi_sendv(ep, &from[0], NULL, 1, 0, NULL));
	ok(fi_sendmsg(ep, &(struct fi_msg){ &last, NULL, 1, 0, NULL, 105 }, FI_REMOTE_CQ_DATA));
	ok(fi_tsend(ep, &words[6], 8, NULL, 0, 0, NULL));
	ok(fi_tsenddata(ep, &words[7], 8, NULL, 107, 0, 0, NULL));
	ok(fi_tinject(ep, &words[8], 8, 0, 0));
	ok(fi_tinjectdata(ep, &words[9], 8, 109, 0, 0));
	ok(fi_tsendv(ep, &from[1], NULL, 1, 0, 0, NULL));
	ok(fi_tinjectdata(ep, &words[11], 8, 111, 0, 0));

	ep = ends[0].ep;
	for (unsigned int n = 0; n < 12; n++) {
		unsigned int i = (n + 6) % 12;
		struct fi_cq_err_entry entry;

		if (i >= 6)
			ok(fi_trecvv(ep, &to, NULL, 1, 1, 0, 0, NULL));
		else if (i % 2)
			ok(fi_recvv(ep, &to, NULL, 1, FI_ADDR_UNSPEC, NULL));
		else
			ok(fi_recv(ep, &got, 8, NULL, 1, NULL));
		entry = expect(0, 0, 0);
		ck_assert_uint_eq(got, words[i]);
		ck_assert_uint_eq(entry.flags, FI_RECV | (i < 6 ? FI_MSG : FI_TAGGED) |
						       (i % 2 ? FI_REMOTE_CQ_DATA : 0));
		ck_assert_uint_eq(entry.data, i % 2 ? 100 + i : 0);
	}
	for (unsigned int i = 0; i < 7; i++)
		expect(1, 0, 0);
	expect_nothing(1);
}
END_TEST

/* By the receipt of an untagged message behind them. */
static void await_earlier_messages(unsigned int from)
{
	quietly(!fi_sendmsg(ends[from].ep, &(struct fi_msg){}, FI_DELIVERY_COMPLETE));
	expect(from, 0, 0);
}

/* The rules, by a search of everything in order. */
struct item {
	bool waits, is_receive;
	fi_addr_t source;
	uint64_t tag, ignore, number;
};

static struct item *oldest_partner(struct item *items, const struct item *new)
{
	for (struct item *old = items; old < new; old++) {
		const struct item *receive = old->is_receive ? old : new;

		if (old->waits && old->is_receive != new->is_receive &&
		    (old->source == new->source || receive->source == FI_ADDR_UNSPEC) &&
		    !((old->tag ^ new->tag) & ~receive->ignore))
			return old;
	}
	return NULL;
}

START_TEST(random_traffic_matches_as_a_plain_search_does)
{
	static const uint64_t ignores[] = { 0, 0, 0, 1ULL << 32, 1, UINT32_MAX, UINT64_MAX };
	static struct item items[1200];
	uint64_t seed = 3;

	open_ends(3);
	for (size_t i = 0; i < ARRAY_SIZE(items); i++) {
		struct item *item = &items[i], *partner;

		/* By turns, receives and messages pile up. */
		item->is_receive = next_random(&seed) % 4 < (i / 100 % 2 ? 3 : 1);
		item->source = 1 + next_random(&seed) % 2;
		item->tag = next_random(&seed) & (1ULL << 32 | 3);
		if (item->is_receive) {
			if (_i)
				item->ignore = ignores[next_random(&seed) % ARRAY_SIZE(ignores)];
			if (_i && next_random(&seed) % 4 == 0)
				item->source = FI_ADDR_UNSPEC;
			quietly(!fi_trecv(ends[0].ep, &item->number, 8, NULL, item->source,
					  item->tag, item->ignore, item));
		} else {
			item->number = i;
			quietly(!fi_tinject(ends[item->source].ep, &item->number, 8, 0, item->tag));
			await_earlier_messages(item->source);
		}
		partner = oldest_partner(items, item);
		item->waits = !partner;
		if (partner) {
			partner->waits = false;
			expect(0, item->is_receive ? item : partner, 0);
			quietly(item->number == partner->number);
		}
		expect_nothing(0);
	}
}
END_TEST

START_TEST(long_queues_match_in_reverse)
{
	enum {
		COUNT = 20000
	};
	static uint64_t words[COUNT], got[COUNT];

	open_ends(2);
	fill_pattern(words, sizeof(words), 4);
	for (unsigned int i = 0; _i && i < COUNT; i++)
		post(0, 1, &got[COUNT - 1 - i], 8, COUNT - 1 - i);
	for (unsigned int i = 0; i < COUNT; i++)
		send_to(1, 0, &words[i], 8, i);
	if (!_i)
		peek(0, 1, COUNT - 1, NULL, 0);
	for (unsigned int i = 0; !_i && i < COUNT; i++)
		post(0, 1, &got[COUNT - 1 - i], 8, COUNT - 1 - i);
	for (unsigned int i = 0; i < COUNT; i++)
		quietly(!completion(0).err && !completion(1).err);
	ck_assert_mem_eq(got, words, sizeof(got));
}
END_TEST

static size_t heap_bytes(void)
{
	return mallinfo2().uordblks + mallinfo2().hblkhd;
}

START_TEST(a_flood_stays_with_its_sender_and_holds_nothing_up)
{
	enum {
		COUNT = 200
	};
	size_t before;

	open_ends(2);
	fill_pattern(out, sizeof(out), 5);
	before = heap_bytes();
	for (unsigned int i = 0; i < COUNT; i++)
		send_to(1, 0, out + i, i % 50 == 49 ? MIB : EAGER_BYTES, i);
	while (fi_tinject(ends[1].ep, "last", 5, 0, COUNT) == -FI_EAGAIN)
		move_all();
	post(0, 1, in, 5, COUNT);
	expect(0, COUNT, 0);
	ck_assert_uint_lt(heap_bytes() - before, 2 * CREDIT_BYTES);

	for (unsigned int i = COUNT; i--;) {
		post(0, 1, in, MIB, i);
		quietly(!memcmp(in, out + i, expect(0, i, 0).len));
	}
	for (unsigned int i = 0; i < COUNT; i++)
		quietly(!completion(1).err);

	/* The credit may still be crossing the network, and this goes behind it. */
	ok(send_flagged(0, 1, out, 8, 0, FI_DELIVERY_COMPLETE));
	expect(0, 0, 0);
	/* The credit is back, so this needs no receive. */
	await_earlier_messages(1);
}
END_TEST

START_TEST(injects_stop_at_their_bound_and_go_on)
{
	const size_t bound = (CREDIT_BYTES + OVERDRAFT_BYTES) / (INJECT_BYTES + MESSAGE_CHARGE) + 1;

	open_ends(2);
	for (size_t i = 0; i < bound; i++)
		while (fi_tinject(ends[1].ep, out, INJECT_BYTES, 0, i == bound - 1))
			move_all();
	peek(0, 1, 1, NULL, 0);
	ck_assert_int_eq(fi_tinject(ends[1].ep, out, 8, 0, 0), -FI_EAGAIN);
	for (size_t i = 0; i <= REPORT_BYTES / INJECT_BYTES; i++)
		post(0, 1, in, INJECT_BYTES, 0);
	while (fi_tinject(ends[1].ep, out, 8, 0, 0))
		move_all();
}
END_TEST

/* On one machine the ring fills within a message, whose start is then kept. */
START_TEST(a_receive_takes_over_a_message_that_is_half_there)
{
	enum {
		COUNT = 12
	};
	size_t capacity = _i ? 1000 : EAGER_BYTES;

	open_ends(2);
	fill_pattern(out, COUNT * EAGER_BYTES, 6);
	for (unsigned int i = 0; i < COUNT; i++)
		send_to(1, 0, out + i * EAGER_BYTES, EAGER_BYTES, 0);
	for (unsigned int i = 0; i < 100; i++)
		move(0);
	for (unsigned int i = 0; i < COUNT; i++)
		post(0, 1, in + i * EAGER_BYTES, capacity, 0);
	for (unsigned int i = 0; i < COUNT; i++) {
		expect(0, 0, _i ? FI_ETRUNC : 0);
		ck_assert_mem_eq(in + i * EAGER_BYTES, out + i * EAGER_BYTES, capacity);
		ck_assert(!_i || !in[i * EAGER_BYTES + capacity]);
	}
}
END_TEST

START_TEST(a_claimed_message_is_the_claimers_alone)
{
	size_t length = _i ? MIB : 100;
	struct fi_context claims[2];

	open_ends(2);
	fill_pattern(out, length + 4, 7);
	for (unsigned int i = 0; i < 4; i++)
		send_to(1, 0, out + i, length, 9);
	ck_assert_uint_eq(peek(0, FI_ADDR_UNSPEC, 9, &claims[0], FI_CLAIM).len, length);
	peek(0, 1, 9, &claims[1], FI_CLAIM);
	ck_assert_uint_eq(peek(0, 1, 9, NULL, FI_DISCARD).len, length);
	post(0, 1, in, length, 9);
	expect(0, 9, 0);
	ck_assert_mem_eq(in, out + 3, length);

	ok(receive_flagged(0, 0, NULL, 0, 0, &claims[0], FI_CLAIM | FI_DISCARD));
	expect(0, &claims[0], 0);
	ok(receive_flagged(0, 0, in, length, 0, &claims[1], FI_CLAIM));
	ck_assert_uint_eq(expect(0, &claims[1], 0).tag, 9);
	ck_assert_mem_eq(in, out + 1, length);
	ck_assert_int_eq(receive_flagged(0, 0, in, length, 0, &claims[1], FI_CLAIM), -FI_EINVAL);

	ok(receive_flagged(0, 1, NULL, 0, 9, NULL, FI_PEEK));
	expect(0, 0, FI_ENOMSG);
	for (unsigned int i = 0; i < 4; i++)
		expect(1, 9, 0);
}
END_TEST

START_TEST(a_cancelled_receive_takes_no_message)
{
	open_ends(2);
	for (unsigned int i = 1; i <= 600; i++)
		ok(fi_trecv(ends[0].ep, in, 8, NULL, i % 2 ? 1 : FI_ADDR_UNSPEC, 0, 0,
			    context_of(i)));
	for (unsigned int i = 1; i < 600; i++) {
		quietly(!fi_cancel(&ends[0].ep->fid, context_of(i * 7 % 600)));
		expect(0, i * 7 % 600, FI_ECANCELED);
	}
	send_to(1, 0, out, 8, 0);
	expect(0, 600, 0);
	ck_assert_int_eq(fi_cancel(&ends[0].ep->fid, context_of(600)), -FI_ENOENT);
	expect_nothing(0);
}
END_TEST

START_TEST(a_peer_can_be_inserted_after_its_message_has_come)
{
	for (unsigned int i = 0; i < 3; i++)
		open_end(i, usual_hints(), 0);
	for (unsigned int i = 1; i < 3; i++) {
		ok(send_flagged(i, insert(i, ends[0].name), &i, sizeof(i), 0,
				FI_DELIVERY_COMPLETE));
		expect(i, 0, 0);
	}
	/* Both get the same address, one after the other. */
	for (unsigned int i = 2, got; i; i--) {
		fi_addr_t address = insert(0, ends[i].name);

		ck_assert_uint_eq(address, 0);
		post(0, address, &got, sizeof(got), 0);
		expect(0, 0, 0);
		ck_assert_uint_eq(got, i);
		ok(fi_av_remove(ends[0].av, &address, 1, 0));
		ck_assert_int_eq(fi_tinject(ends[0].ep, out, 8, address, 0), -FI_EINVAL);
	}
}
END_TEST

START_TEST(a_receipt_waits_for_the_receiver)
{
	open_ends(2);
	ok(send_flagged(1, 0, out, 8, 1, FI_TRANSMIT_COMPLETE | (_i ? FI_INJECT : 0)));
	send_to(1, 0, out, 8, 2);
	while (!has_completion(1, &(struct fi_cq_err_entry){}))
		;
	expect_nothing(1);
	expect(1, 1, 0);
}
END_TEST

START_TEST(a_sender_that_never_reads_gets_its_credit_back)
{
	open_ends(2);
	for (unsigned int i = 0; i < CREDIT_BYTES / MESSAGE_CHARGE; i++) {
		post(0, 1, in, 8, 1);
		quietly(!fi_tinject(ends[1].ep, out, 8, 0, 1));
		quietly(has_completion(0, &(struct fi_cq_err_entry){}));
	}
	send_to(1, 0, out, 1024, 2);
	ck_assert(has_completion(1, &(struct fi_cq_err_entry){}));
}
END_TEST

START_TEST(one_read_takes_all_the_fragments_that_have_come)
{
	open_ends(2);
	send_to(1, 0, out, 8 * FRAGMENT_BYTES, 1);
	peek(0, 1, 1, NULL, 0);
	post(0, 1, in, MIB, 1);
	while (!has_completion(1, &(struct fi_cq_err_entry){}))
		;
	ck_assert(has_completion(0, &(struct fi_cq_err_entry){}));
}
END_TEST

void add_tests(TCase *tests)
{
	start_libfabric();
	add_loop_test(tests, every_size_arrives_whole_or_truncated, 2);
	add_test(tests, every_call_sends_and_kinds_do_not_mix);
	add_loop_test(tests, random_traffic_matches_as_a_plain_search_does, 2);
	add_loop_test(tests, long_queues_match_in_reverse, 2);
	add_test(tests, a_flood_stays_with_its_sender_and_holds_nothing_up);
	add_test(tests, injects_stop_at_their_bound_and_go_on);
	add_loop_test(tests, a_receive_takes_over_a_message_that_is_half_there, 2);
	add_loop_test(tests, a_claimed_message_is_the_claimers_alone, 2);
	add_test(tests, a_cancelled_receive_takes_no_message);
	add_test(tests, a_peer_can_be_inserted_after_its_message_has_come);
	add_loop_test(tests, a_receipt_waits_for_the_receiver, 2);
	/* These count on a record being there as soon as it is written. */
	if (getenv("ACROSS"))
		return;
	add_test(tests, a_sender_that_never_reads_gets_its_credit_back);
	add_test(tests, one_read_takes_all_the_fragments_that_have_come);
}
