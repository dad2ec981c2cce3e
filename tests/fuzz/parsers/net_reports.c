// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A peer that has the key reports anything, while the rank writes anything in its ring. */
#include "net/mirror.h"
#include "net/wire.h"

#include "input.h"

#define MAX_RING_BYTES (8 * RINGWAY_AM_MIN_RING_BYTES)
#define CAPACITY       (now.out.capacity)
#define LOG_SIZE       512

static u64 ring[MAX_RING_BYTES / 8];
static struct ringway_sent sent_log[LOG_SIZE];

static struct state {
	u64 time;
	struct ringway_sender sender;
	struct ringway_mirror out;
	struct ringway_receiver peer;
	u32 tail;
	bool broken;
} now;

/* The sender's side of <linux/ringway_am.h>. */
static void write_record(void)
{
	u32 length = take_below(CAPACITY / 4), bytes = RINGWAY_AM_RECORD_BYTES(length);
	u32 released = now.out.channel->released % CAPACITY;
	u64 *words = now.out.channel->ring;

	if (now.tail + bytes >= (released > now.tail ? released : CAPACITY)) {
		if (released > now.tail || bytes >= released)
			return;
		words[0] = 0;
		words[now.tail / 8] = RINGWAY_AM_HEADER(1, RINGWAY_AM_WRAP, 0, 0);
		now.tail = 0;
	}
	words[(now.tail + bytes) / 8] = 0;
	words[now.tail / 8] = RINGWAY_AM_HEADER(1, RINGWAY_AM_PART, 0, length);
	now.tail += bytes;
}

static void scribble(void)
{
	u32 place = take_near(now.tail, RINGWAY_STREAM_UNIT) % CAPACITY;

	now.out.channel->ring[place / 8] = take_number(8);
}

/* output.c refers to the ring's pages by these figures alone. */
static void check_burst(const struct ringway_burst *burst)
{
	require(burst->length && burst->offset + burst->length <= now.out.end);
	require(burst->offset % CAPACITY + burst->length <= CAPACITY);
	require(burst->length <= now.sender.max_burst * burst->segment);
	require((burst->offset | burst->length | burst->segment) % RINGWAY_STREAM_UNIT == 0);
	require(burst->offset >= now.out.released);
}

/* The peer misses the datagrams whose bits are set in @losses. */
static void deliver(const struct ringway_burst *burst, u8 losses)
{
	u64 number = burst->number;

	for (u32 done = 0; done < burst->length; done += burst->segment, number++) {
		u64 end = burst->offset + min(done + burst->segment, burst->length);

		if (losses >> number % 8 & 1 ||
		    !ringway_receiver_add(&now.peer, burst->offset + done, end))
			continue;
		ringway_receiver_owe(&now.peer, number, now.time, false, false);
	}
	if (now.peer.report.received == now.sender.gap.start)
		ringway_receiver_add(&now.peer, now.sender.gap.start, now.sender.gap.end);
}

static void send(void)
{
	struct ringway_sender *sender = &now.sender;
	u8 losses = (const u8[]){ 0, 0, 0, 0, 0x10, 0x55, 0xff, 0xff }[take_below(8)];
	struct ringway_burst burst;

	now.broken = ringway_mirror_collect(&now.out, sender) < 0;
	if (now.broken)
		return;
	if (sender->loss_at <= now.time)
		ringway_sender_find_losses(sender, now.time);
	while (ringway_sender_next(sender, now.time, &burst)) {
		check_burst(&burst);
		deliver(&burst, losses);
	}
	if (ringway_sender_ping_at(sender) <= now.time || losses == 0xff)
		ringway_receiver_owe(&now.peer, ringway_sender_ping(sender, now.time), now.time,
				     true, false);
	require(ringway_sender_deadline(sender) >= now.time);
	/* Or the flow would stall for good. */
	require(!ringway_sender_has_data(sender) ||
		ringway_sender_deadline(sender) != RINGWAY_NEVER);
}

static void hear_report(void)
{
	struct ringway_moment moment = { .now = now.time, .busy = take_below(2) };
	struct ringway_peer_status status = { now.peer.report.received, now.sender.path_segment };
	struct ringway_wire_report wire, again;
	struct ringway_report report;
	u64 *words = (u64 *)&wire;

	ringway_receiver_report(&now.peer, now.time, 0, &report);
	ringway_wire_pack(&wire, &report, &status);
	for (unsigned int lies = take_below(4); lies; lies--) {
		u64 *word = &words[take_below(sizeof(wire) / 8)];

		*word = take_near(*word, take_below(2) ? RINGWAY_STREAM_UNIT : 1);
	}
	ringway_wire_unpack(&wire, &report, &status);
	ringway_wire_pack(&again, &report, &status);
	require(!memcmp(&wire, &again, sizeof(wire)));

	if (!ringway_sender_believes(&now.sender, &report) || status.released > report.received)
		return;
	ringway_sender_hear(&now.sender, &report, &moment);
	ringway_sender_set_path(&now.sender,
				clamp_t(u64, status.max_segment, RINGWAY_WIRE_MIN_SEGMENT, 9000),
				now.time);
	if (ringway_mirror_release(&now.out, status.released))
		require(now.out.channel->released == status.released % CAPACITY);
}

static void check_sender(void)
{
	const struct ringway_sender *sender = &now.sender;
	u64 in_flight = 0, end = sender->acked;

	require(sender->cc.rate && sender->cc.window);
	require(now.out.released <= sender->acked && sender->acked <= sender->next);
	require(sender->next <= sender->tail && sender->tail < now.out.released + CAPACITY);
	require(sender->newest - sender->oldest <= LOG_SIZE);
	for (u32 i = sender->oldest; i != sender->newest; i++)
		if (sent_log[i % LOG_SIZE].length)
			in_flight += sent_log[i % LOG_SIZE].length + RINGWAY_WIRE_OVERHEAD;
	require(in_flight == sender->in_flight);
	for (unsigned int i = 0; i < sender->lost.count; i++) {
		require(end <= sender->lost.at[i].start);
		end = sender->lost.at[i].end;
		require(sender->lost.at[i].start < end);
	}
	require(end <= sender->next);
}

/* An administrator may set each parameter to either end of its range. */
static void start_algorithm(void)
{
	const struct ringway_cc_algorithm *algorithm = ringway_cc_at(take_below(8));

	algorithm = algorithm ?: RINGWAY_CC_DEFAULT;
	for (struct ringway_cc_parameter *at = algorithm->parameters; at->name; at++)
		at->value = max(at->min, at->max >> take_below(32));
	ringway_cc_start(&now.sender.cc, algorithm);
}

bool try_input(void)
{
	u32 ring_bytes = MAX_RING_BYTES >> take_below(4);
	void *channel = (u8 *)ring + MAX_RING_BYTES - ring_bytes;

	memset(&now, 0, sizeof(now));
	memset(channel, 0, ring_bytes);
	now.time = NSEC_PER_SEC;
	ringway_mirror_init(&now.out, channel, ring_bytes);
	ringway_receiver_init(&now.peer);
	ringway_sender_init(&now.sender, CAPACITY, sent_log, LOG_SIZE);
	ringway_sender_set_path(&now.sender, RINGWAY_WIRE_MIN_SEGMENT << take_below(6), now.time);
	now.sender.max_burst = 1 + take_below(8);
	now.sender.cc.line_rate = 125000ULL << take_below(32);
	start_algorithm();

	while (input_left() && !now.broken) {
		unsigned int step = take_below(128);

		if (step < 30)
			write_record();
		else if (step < 65)
			send();
		else if (step < 100)
			hear_report();
		else if (step < 126)
			now.time += 1ULL << take_below(40);
		else if (step < 127)
			start_algorithm();
		else
			scribble();
		check_sender();
	}
	return now.sender.resends && now.sender.acked > CAPACITY;
}
