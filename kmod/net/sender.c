// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Cuts the stream into bursts, within the window and the pace. */
#include "net/sender.h"

#define BURSTS_PER_SECOND (NSEC_PER_SEC / RINGWAY_CC_BURST_NS)

#define FIRST_PING_NS (10 * NSEC_PER_MSEC)
#define MAX_PING_NS   (250 * NSEC_PER_MSEC)

/* @sender is zeroed. The owner then sets the path and starts congestion control. */
void ringway_sender_init(struct ringway_sender *sender, u32 lap, struct ringway_sent *log,
			 u32 log_size)
{
	sender->lap = lap;
	sender->log = log;
	sender->log_size = log_size;
	sender->max_burst = 1;
	sender->number = 1;
	sender->loss_at = RINGWAY_NEVER;
}

/* @segment is the most data that the path should carry in a datagram. */
void ringway_sender_set_path(struct ringway_sender *sender, u32 segment, u64 now)
{
	sender->path_segment = segment;
	if (now < sender->small_until)
		segment = min(segment, sender->small_segment);
	else
		sender->small_until = 0;
	sender->segment = segment - segment % RINGWAY_STREAM_UNIT;
	sender->cc.datagram = sender->segment + RINGWAY_WIRE_OVERHEAD;
}

static u64 skip_gap(const struct ringway_sender *sender, u64 offset)
{
	return offset >= sender->gap.start && offset < sender->gap.end ? sender->gap.end : offset;
}

static u32 datagrams_allowed(const struct ringway_sender *sender)
{
	const struct ringway_cc *cc = &sender->cc;
	u64 bytes = min(cc->window - sender->in_flight - 1, div64_u64(cc->rate, BURSTS_PER_SECOND));
	u32 room = sender->log_size - (sender->newest - sender->oldest);

	return min_t(u64, div64_u64(bytes, cc->datagram) + 1, min(room, sender->max_burst));
}

/* Takes the start of @range for @burst. Returns where the rest of it starts. */
static u64 take(struct ringway_sender *sender, struct ringway_range range,
		struct ringway_burst *burst)
{
	u64 lap_end = (div64_u64(range.start, sender->lap) + 1) * sender->lap;

	range.end = min(range.end, range.start < sender->gap.start ? sender->gap.start : U64_MAX);
	burst->offset = range.start;
	burst->segment = sender->segment;
	burst->length = min(range.end, lap_end) - range.start;
	if (burst->length > sender->segment)
		burst->length = min(burst->length, datagrams_allowed(sender) * sender->segment);
	return skip_gap(sender, range.start + burst->length);
}

/* Returns how many datagrams @burst is. */
static u32 log_burst(struct ringway_sender *sender, struct ringway_burst *burst, u64 now)
{
	u32 done;

	burst->number = sender->number;
	for (done = 0; done < burst->length; done += burst->segment)
		sender->log[sender->newest++ & (sender->log_size - 1)] = (struct ringway_sent){
			.number = sender->number++,
			.offset = burst->offset + done,
			.time = now,
			.length = min(burst->length - done, burst->segment),
		};
	return sender->number - burst->number;
}

/* The sender knows when it will need a report, so it asks: twice in each window. */
static bool needs_report(const struct ringway_sender *sender)
{
	return sender->cc.wants_report || sender->unasked >= RINGWAY_NUMBER_WINDOW / 2 ||
	       sender->unasked_bytes >= min_t(u64, sender->cc.window / 2, sender->lap / 8);
}

static void account(struct ringway_sender *sender, struct ringway_burst *burst, u64 now,
		    bool resend)
{
	u32 count = log_burst(sender, burst, now);
	struct ringway_cc_sent sent = {
		.now = now,
		.number = sender->number - 1,
		.bytes = burst->length + count * RINGWAY_WIRE_OVERHEAD,
		.backlog = ringway_sender_has_data(sender),
	};

	sender->in_flight += sent.bytes;
	sender->unasked += count;
	sender->unasked_bytes += sent.bytes;
	sender->awaited = sent.number;
	sender->awaited_since = now;
	if (unlikely(resend))
		sender->resends += count;

	burst->resend = resend;
	burst->asks = resend || needs_report(sender);
	if (burst->asks) {
		sender->unasked = 0;
		sender->unasked_bytes = 0;
		sender->cc.wants_report = false;
	}

	sender->send_at = max(sender->send_at + RINGWAY_CC_BURST_NS, now) - RINGWAY_CC_BURST_NS +
			  div64_u64((u64)sent.bytes * NSEC_PER_SEC, sender->cc.rate);
	sent.in_flight = sender->in_flight;
	sent.asks = burst->asks;
	sender->cc.algorithm->sent(&sender->cc, &sent);
}

/* Returns whether there is a burst to send now. It then counts as sent. */
bool ringway_sender_next(struct ringway_sender *sender, u64 now, struct ringway_burst *burst)
{
	struct ringway_ranges *lost = &sender->lost;

	if (sender->send_at > now || ringway_sender_is_blocked(sender))
		return false;

	if (unlikely(lost->count)) {
		ringway_ranges_drop_below(lost, take(sender, lost->at[0], burst));
		account(sender, burst, now, true);
	} else if (sender->next < sender->tail) {
		sender->next = take(sender, (struct ringway_range){ sender->next, sender->tail },
				    burst);
		account(sender, burst, now, false);
	} else {
		return false;
	}
	return true;
}

/* Returns the number for a datagram without data that asks for a report. */
u64 ringway_sender_ping(struct ringway_sender *sender, u64 now)
{
	sender->pings += ringway_sender_is_waiting(sender);
	sender->ping = sender->number++;
	sender->ping_time = now;
	sender->awaited = sender->ping;
	sender->awaited_since = now;
	sender->unasked = 0;
	return sender->ping;
}

/* When an answer is overdue. */
u64 ringway_sender_ping_at(const struct ringway_sender *sender)
{
	u64 patience = FIRST_PING_NS;

	if (!ringway_sender_is_waiting(sender))
		return RINGWAY_NEVER;
	if (likely(sender->rtt))
		patience = sender->rtt + 4 * sender->rtt_spread + 2 * RINGWAY_CC_BURST_NS;
	if (sender->unasked)
		patience += RINGWAY_REPORT_DELAY_NS;
	if (unlikely(sender->pings))
		patience = clamp_t(u64, MAX_PING_NS, patience, patience << min(sender->pings, 16U));
	return sender->awaited_since + patience;
}

/* When to ping, to look for losses or to send, whichever is first. */
u64 ringway_sender_deadline(const struct ringway_sender *sender)
{
	u64 deadline = min(ringway_sender_ping_at(sender), sender->loss_at);

	if (ringway_sender_has_data(sender) && !ringway_sender_is_blocked(sender))
		return min(deadline, sender->send_at);
	return deadline;
}
