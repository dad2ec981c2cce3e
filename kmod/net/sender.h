/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The sending half of a flow: what to send and when, and what is lost.
 *
 * The stream is laps of a ring. Every datagram has a new number, resends too, so
 * a report is never ambiguous. Data count as lost only once something later has
 * arrived: a time-out sends a ping, so a delayed receiver causes no resend.
 */
#ifndef RINGWAY_NET_SENDER_H
#define RINGWAY_NET_SENDER_H

#include "net/cc.h"
#include "net/receiver.h"

/* Offsets and lengths are multiples of this, so no record's header is ever split. */
#define RINGWAY_STREAM_UNIT 16

/* About what the headers of all layers add to a datagram's data. */
#define RINGWAY_WIRE_OVERHEAD 80

/* A datagram of data. Its length is 0 once it is acknowledged or lost. */
struct ringway_sent {
	u64 number;
	u64 offset;
	u64 time;
	u32 length;
};

/**
 * struct ringway_burst - datagrams to send together
 * @number: of the first; the others follow
 * @offset: where their data start in the stream
 * @length: of all their data, which lie in one lap
 * @segment: of each one's but the last's
 * @asks: the last asks for a report
 * @resend: their data have been sent before
 */
struct ringway_burst {
	u64 number;
	u64 offset;
	u32 length;
	u32 segment;
	bool asks;
	bool resend;
};

/**
 * struct ringway_sender - the state
 * @cc: congestion control
 * @lap: the ring's capacity
 * @log: the data in flight, in the order of their sending
 * @log_size: a power of two
 * @oldest: the log's first entry, counting on for ever
 * @newest: the one after its last
 * @tail: set by the owner: the end of the data
 * @gap: set by the owner: the unused end of the latest lap that has one
 * @max_burst: set by the owner: the most datagrams in a burst
 * @path_segment: the most data that the path is said to carry in a datagram
 * @segment: that, or less if large datagrams vanish
 * @small_segment: the bound while they do
 * @small_until: when to try large ones again, or 0
 * @barren: reports of loss since something as large got through
 * @lost_length: how large that is
 * @next: the first offset that was never sent
 * @acked: the receiver has everything before this
 * @lost: what is to be sent again
 * @number: the next datagram's
 * @largest: the highest number that the receiver has seen
 * @marks: the receiver's count of them
 * @in_flight: bytes on the wire
 * @send_at: when the pace allows more
 * @unasked: datagrams since one asked for a report
 * @unasked_bytes: and their size
 * @awaited: the last datagram that deserves a report
 * @awaited_since: when it left
 * @ping: the last ping's number, until it is answered
 * @ping_time: and when it left
 * @pings: how many there have been since a round trip was measured
 * @loss_at: when the oldest datagram that was overtaken is lost
 * @rtt: smoothed, or 0
 * @rtt_spread: its mean deviation
 * @last_rtt: the latest sample
 * @delivered: bytes of data that have been acknowledged
 * @resends: datagrams of data that had been sent before
 */
struct ringway_sender {
	struct ringway_cc cc;
	u32 lap;
	struct ringway_sent *log;
	u32 log_size;
	u32 oldest;
	u32 newest;

	u64 tail;
	struct ringway_range gap;
	u32 max_burst;

	u32 path_segment;
	u32 segment;
	u32 small_segment;
	u64 small_until;
	u32 barren;
	u32 lost_length;

	u64 next;
	u64 acked;
	u64 number;
	u64 largest;
	u64 marks;
	u64 in_flight;
	u64 send_at;
	u32 unasked;
	u64 unasked_bytes;

	u64 awaited;
	u64 awaited_since;
	u64 ping;
	u64 ping_time;
	u32 pings;
	u64 loss_at;
	u64 rtt;
	u64 rtt_spread;
	u64 last_rtt;
	u64 delivered;
	u64 resends;
	struct ringway_ranges lost;
};

/* What the owner knows when a report comes. @clock_offset is the wall clock less @now. */
struct ringway_moment {
	u64 now;
	u64 clock_offset;
	bool busy;
};

static inline bool ringway_sender_has_data(const struct ringway_sender *sender)
{
	return sender->next < sender->tail || sender->lost.count;
}

/* Whether only a report can let more data go. */
static inline bool ringway_sender_is_blocked(const struct ringway_sender *sender)
{
	return sender->in_flight >= sender->cc.window ||
	       sender->newest - sender->oldest == sender->log_size;
}

static inline bool ringway_sender_is_waiting(const struct ringway_sender *sender)
{
	return sender->awaited > sender->largest;
}

/* sender.c */
void ringway_sender_init(struct ringway_sender *sender, u32 lap, struct ringway_sent *log,
			 u32 log_size);
void ringway_sender_set_path(struct ringway_sender *sender, u32 segment, u64 now);
bool ringway_sender_next(struct ringway_sender *sender, u64 now, struct ringway_burst *burst);
u64 ringway_sender_ping(struct ringway_sender *sender, u64 now);
u64 ringway_sender_ping_at(const struct ringway_sender *sender);
u64 ringway_sender_deadline(const struct ringway_sender *sender);

/* feedback.c */
bool ringway_sender_believes(const struct ringway_sender *sender,
			     const struct ringway_report *report);
bool ringway_sender_hear(struct ringway_sender *sender, const struct ringway_report *report,
			 const struct ringway_moment *moment);
void ringway_sender_find_losses(struct ringway_sender *sender, u64 now);

#endif
