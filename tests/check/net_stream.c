// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The module's stream logic between two rings, over a channel that does its worst. */
#include <stdlib.h>

#include "harness.h"
#include "ranks.h"

#include "net/mirror.h"

#define RING_BYTES 8192
#define IN_FLIGHT  64
#define LOG_SIZE   64
#define RECORDS	   20000

static uint64_t seed;

static uint64_t below(uint64_t bound)
{
	return next_random(&seed) % bound;
}

START_TEST(a_set_of_ranges_holds_what_was_added)
{
	struct ringway_ranges set = {};
	bool model[2000] = {}, refused = false;

	seed = _i;
	for (int round = 0; round < 1500; round++) {
		u64 start = below(1990), end = start + 1 + below(3), at = 0;

		if (ringway_ranges_add(&set, start, end))
			memset(model + start, true, end - start);
		else
			refused = true;
		if (!below(500)) {
			ringway_ranges_drop_below(&set, start);
			memset(model, false, start);
		}
		for (unsigned int i = 0; i < set.count; i++) {
			if (memchr(model + at, true, set.at[i].start - at) ||
			    memchr(model + set.at[i].start, false,
				   set.at[i].end - set.at[i].start) ||
			    model[set.at[i].end])
				ck_abort_msg("range %u is wrong in round %d", i, round);
			at = set.at[i].end;
		}
		ck_assert(!memchr(model + at, true, sizeof(model) - at));
	}
	ck_assert(refused);
}
END_TEST

START_TEST(a_full_set_covers_more_and_never_less)
{
	struct ringway_ranges set = {};

	for (u64 i = 1; i <= RINGWAY_MAX_RANGES; i++)
		ringway_ranges_cover(&set, 10 * i, 10 * i + 1);
	ringway_ranges_cover(&set, 2, 3);
	ringway_ranges_cover(&set, 25, 26);
	ck_assert(set.at[0].start == 2 && set.at[1].start == 20 && set.at[1].end == 26);
	ck_assert_uint_eq(set.count, RINGWAY_MAX_RANGES);
}
END_TEST

struct datagram {
	u64 number, offset, released;
	u32 length;
	bool asks, is_report;
	struct ringway_report report;
	char data[1024];
};

static struct ringway_sent sent_log[LOG_SIZE];
static struct ringway_sender sender;
static struct ringway_receiver receiver;
static struct ringway_mirror out, in;
static struct datagram flying[IN_FLIGHT];
static unsigned int flights, written, consumed;
static u32 tail, head;
static u64 now = NSEC_PER_SEC;

static void set_up(void)
{
	ringway_mirror_init(&out, calloc(1, RING_BYTES), RING_BYTES);
	ringway_mirror_init(&in, calloc(1, RING_BYTES), RING_BYTES);
	ringway_sender_init(&sender, out.capacity, sent_log, LOG_SIZE);
	ringway_sender_set_path(&sender, 512, now);
	sender.max_burst = 4;
	ringway_cc_start(&sender.cc, RINGWAY_CC_DEFAULT);
	ringway_receiver_init(&receiver);
}

/* The sender's side of <linux/ringway_am.h>. */
static void write_record(void)
{
	u32 length = written * 37 % (RINGWAY_AM_MAX_SHORT + 1),
	    bytes = RINGWAY_AM_RECORD_BYTES(length);
	u32 released = out.channel->released;
	__u64 *ring = out.channel->ring;

	if (tail + bytes >= (released > tail ? released : out.capacity)) {
		if (released > tail || bytes >= released)
			return;
		ring[0] = 0;
		ring[tail / 8] = RINGWAY_AM_HEADER(1, RINGWAY_AM_WRAP, 0, 0);
		tail = 0;
	}
	fill_pattern(ring + tail / 8 + 1, length, written++);
	ring[(tail + bytes) / 8] = 0;
	ring[tail / 8] = RINGWAY_AM_HEADER(1, RINGWAY_AM_SHORT, 0, length);
	tail += bytes;
}

static void read_record(void)
{
	const __u64 *record = in.channel->ring + head / 8;

	if (!*record)
		return;
	if (RINGWAY_AM_KIND(*record) == RINGWAY_AM_WRAP) {
		head = 0;
	} else {
		if (RINGWAY_AM_LENGTH(*record) != consumed * 37 % (RINGWAY_AM_MAX_SHORT + 1) ||
		    !is_pattern(record + 1, RINGWAY_AM_LENGTH(*record), consumed))
			ck_abort_msg("record %u is wrong", consumed);
		consumed++;
		head += RINGWAY_AM_RECORD_BYTES(RINGWAY_AM_LENGTH(*record));
	}
	in.channel->released = head;
}

static void launch(const struct datagram *datagram)
{
	for (int copies = (const int[]){ 0, 0, 2, 1, 1, 1, 1, 1, 1, 1 }[below(10)]; copies--;)
		if (flights < IN_FLIGHT)
			flying[flights++] = *datagram;
}

static void run_sender(void)
{
	struct ringway_burst burst;

	must(ringway_mirror_collect(&out, &sender));
	ringway_sender_find_losses(&sender, now);
	while (ringway_sender_next(&sender, now, &burst)) {
		for (u32 done = 0; done < burst.length; done += burst.segment) {
			struct datagram datagram = { burst.number++, burst.offset + done,
						     .length = MIN(burst.length - done,
								   burst.segment),
						     .asks = burst.asks };

			memcpy(datagram.data,
			       (char *)out.channel->ring + datagram.offset % out.capacity,
			       datagram.length);
			launch(&datagram);
		}
	}
	if (!below(20))
		launch(&(struct datagram){ ringway_sender_ping(&sender, now), .asks = true });
}

static bool store(u64 offset, const char *data, u32 length)
{
	struct ringway_landing landing;

	if (!ringway_mirror_place(&in, receiver.report.received, offset, length, &landing) ||
	    !ringway_receiver_add(&receiver, offset, offset + length))
		return false;
	data += landing.skip;
	if (landing.header)
		memcpy(landing.header, data, 8);
	if (!landing.length)
		return true;
	if ((char *)landing.body < (char *)in.channel->ring ||
	    (char *)landing.body + landing.length > (char *)in.channel + RING_BYTES)
		ck_abort_msg("data would land outside the ring");
	memcpy(landing.body, data + (landing.header ? 8 : 0), landing.length);
	return true;
}

static void land(const struct datagram *datagram)
{
	struct datagram answer = { .is_report = true };

	if (datagram->is_report) {
		if (!ringway_sender_believes(&sender, &datagram->report))
			ck_abort_msg("a true report is not believed");
		ringway_sender_hear(&sender, &datagram->report, &(struct ringway_moment){ now });
		ringway_mirror_release(&out, datagram->released);
		return;
	}
	if (ringway_receiver_judge(&receiver, datagram->number) != RINGWAY_FRESH)
		return;
	if (datagram->length && !store(datagram->offset, datagram->data, datagram->length))
		ck_abort_msg("true data are refused");
	ringway_receiver_owe(&receiver, datagram->number, now, datagram->asks, false);
	must(ringway_mirror_publish(&in, &receiver));
	if (receiver.report_at > now)
		return;
	ringway_receiver_report(&receiver, now, 0, &answer.report);
	answer.released = ringway_mirror_released(&in);
	launch(&answer);
}

START_TEST(records_arrive_once_and_in_order_whatever_the_channel_does)
{
	seed = _i;
	for (unsigned long step = 0; consumed < RECORDS; step++) {
		if (step > 100UL * RECORDS)
			ck_abort_msg("stuck after %u records", consumed);
		now += below(20000);
		for (uint64_t i = below(4); i--;)
			write_record();
		for (uint64_t i = below(4); i--;)
			read_record();
		if (!below(1000))
			ringway_sender_set_path(&sender, 96 + below(900), now);
		run_sender();
		for (uint64_t i = below(4); i-- && flights;) {
			struct datagram *chosen = &flying[below(flights)], datagram = *chosen;

			*chosen = flying[--flights];
			land(&datagram);
		}
	}
	ck_assert_uint_gt(sender.resends, 1000);
}
END_TEST

START_TEST(a_bad_record_after_a_wrap_leaves_the_position_in_the_ring)
{
	while (tail < 4000)
		write_record();
	must(ringway_mirror_collect(&out, &sender));
	ringway_mirror_release(&out, tail);
	out.channel->ring[tail / 8] = RINGWAY_AM_HEADER(1, RINGWAY_AM_WRAP, 0, 0);
	out.channel->ring[0] = ~0ULL << 32 | 1;
	ck_assert_int_eq(ringway_mirror_collect(&out, &sender), -EPROTO);
	ck_assert_uint_lt(out.end - out.lap, out.capacity);
}
END_TEST

/* Whatever a peer with the key sends, the rank sees only records that it can safely read. */
START_TEST(random_data_stay_in_the_ring_and_show_only_sound_records)
{
	unsigned int shown = 0;

	seed = _i;
	for (int round = 0; round < 20000; round++) {
		__u64 words[64];
		u64 offset = receiver.report.received + 16 * below(5) * below(2) - 16 * !below(9);

		for (size_t i = 0; i < ARRAY_SIZE(words); i++)
			words[i] = below(300) ? RINGWAY_AM_HEADER(1, 0, 0, below(243)) :
				   below(2)   ? RINGWAY_AM_HEADER(1, below(4), 0, 0) :
						next_random(&seed);
		store(below(100) ? offset : next_random(&seed), (char *)words, 16 * below(33));
		if (ringway_mirror_publish(&in, &receiver) < 0 || !below(200)) {
			free(in.channel);
			in = (struct ringway_mirror){};
			receiver = (struct ringway_receiver){};
			ringway_mirror_init(&in, calloc(1, RING_BYTES), RING_BYTES);
			head = 0;
		}
		for (__u64 header; (header = in.channel->ring[head / 8]); shown++) {
			head += RINGWAY_AM_RECORD_BYTES(RINGWAY_AM_LENGTH(header));
			if (RINGWAY_AM_KIND(header) == RINGWAY_AM_WRAP)
				head = 0;
			if (RINGWAY_AM_LENGTH(header) > RINGWAY_AM_MAX_SHORT || head >= in.capacity)
				ck_abort_msg("an unsound record is shown");
		}
		in.channel->released = below(50) ? head : next_random(&seed);
		if (in.channel->released == head)
			ringway_mirror_released(&in);
	}
	ck_assert_uint_gt(shown, 1000);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, set_up, NULL);
	add_loop_test(tests, a_set_of_ranges_holds_what_was_added, 2);
	add_test(tests, a_full_set_covers_more_and_never_less);
	add_loop_test(tests, records_arrive_once_and_in_order_whatever_the_channel_does, 8);
	add_test(tests, a_bad_record_after_a_wrap_leaves_the_position_in_the_ring);
	add_loop_test(tests, random_data_stay_in_the_ring_and_show_only_sound_records, 4);
}
