/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The receiving half of a flow: what has come, and when to say so. */
#ifndef RINGWAY_NET_RECEIVER_H
#define RINGWAY_NET_RECEIVER_H

#include "net/ranges.h"

#define RINGWAY_NEVER U64_MAX

/* How far behind the newest a datagram may arrive. */
#define RINGWAY_NUMBER_WINDOW 64

/* The longest that data wait for a report. */
#define RINGWAY_REPORT_DELAY_NS (500 * NSEC_PER_USEC)

/**
 * struct ringway_report - what a receiver tells the sender
 * @largest: the highest number that has come
 * @seen: bit i is set if @largest - i has come
 * @received: the stream is whole up to this offset
 * @echo: the last datagram that deserved a report
 * @echo_delay: ns from its arrival to this report
 * @echo_clock: the receiver's wall clock at its arrival
 * @marks: how many datagrams have come with a congestion mark
 * @receive_rate: bytes a second that the rank gets from all its senders, or 0
 */
struct ringway_report {
	u64 largest;
	u64 seen;
	u64 received;
	u64 echo;
	u64 echo_delay;
	u64 echo_clock;
	u64 marks;
	u64 receive_rate;
};

/**
 * struct ringway_receiver - the state
 * @report: the next report, but for its times and its rate
 * @echo_time: when @report.echo arrived
 * @unreported: datagrams since the last report
 * @report_at: when the next is due; 0 is at once
 * @ahead: what has come beyond @report.received
 */
struct ringway_receiver {
	struct ringway_report report;
	u64 echo_time;
	unsigned int unreported;
	u64 report_at;
	struct ringway_ranges ahead;
};

enum ringway_arrival {
	RINGWAY_FRESH,
	RINGWAY_REPLAYED,
	RINGWAY_STALE
};

static inline enum ringway_arrival ringway_receiver_judge(const struct ringway_receiver *receiver,
							  u64 number)
{
	u64 behind = receiver->report.largest - number;

	if (likely(number > receiver->report.largest))
		return RINGWAY_FRESH;
	if (behind >= RINGWAY_NUMBER_WINDOW)
		return RINGWAY_STALE;
	return receiver->report.seen >> behind & 1 ? RINGWAY_REPLAYED : RINGWAY_FRESH;
}

/* Whether to report before the next datagram, which could push a number out of the window. */
static inline bool ringway_receiver_is_brimming(const struct ringway_receiver *receiver)
{
	return receiver->unreported >= RINGWAY_NUMBER_WINDOW * 3 / 4;
}

void ringway_receiver_init(struct ringway_receiver *receiver);
void ringway_receiver_note(struct ringway_receiver *receiver, u64 number);
void ringway_receiver_owe(struct ringway_receiver *receiver, u64 number, u64 now, bool asks,
			  bool marked);
bool ringway_receiver_add(struct ringway_receiver *receiver, u64 start, u64 end);
void ringway_receiver_report(struct ringway_receiver *receiver, u64 now, u64 clock_offset,
			     struct ringway_report *report);

#endif
