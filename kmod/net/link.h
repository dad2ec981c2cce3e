/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGWAY_NET_LINK_H
#define RINGWAY_NET_LINK_H

#include <linux/hrtimer.h>

#include "net/mirror.h"
#include "net/path.h"
#include "net/port.h"
#include "net/ticket.h"
#include "net/wire.h"

/* The rate of one of the port's counts of bytes, as one link has watched it. */
struct ringway_gauge {
	u64 bytes;
	u64 time;
	u64 rate;
};

/**
 * struct ringway_link - a rank's two flows with one peer
 * @port: the rank's, which frees the link
 * @rank: the peer's
 * @cookie: names its counters
 * @send_key: authenticates the datagrams that go
 * @receive_key: and those that come
 * @door: the port's, if that made it. Then it sends hellos until it is up.
 * @ticket: if so, the peer's
 * @ring_bytes: the memory of each channel
 * @shared: the region that the rank maps
 * @pages: the outbound channel's, which datagrams refer to and do not copy
 * @lock: protects the rest, with bottom halves off
 * @timer: runs the link at its next deadline, or sooner
 * @timer_at: when, or RINGWAY_NEVER
 * @state: the module's own copy
 * @introduced: @from, @to and the size of the rings are agreed
 * @from: the peer's number for this rank
 * @to: and for itself
 * @path: the way to the peer
 * @routed: @path works, as of this run
 * @own_segment: the most data that it carries in a datagram
 * @peer_segment: the same, by the peer's route
 * @proven_at: when the path last worked both ways, moved on by any standstill since
 * @timeout: how long after that the link ends
 * @polled: the module's own copy of the flag
 * @pushed_at: when the last push ended, or 0 if data have come since
 * @gather_until: messages wait for company until then; or 0
 * @gathered: how many records have come since the last such time
 * @peer_congested: what its last report said
 * @credited_at: when the peer last gave room, or data last left
 * @leaving: the rank has departed
 * @collectives: how many it had finished
 * @settled: it is leaving, and the peer has all its data or is gone
 * @farewell: the first ping that said so, or 0
 * @received_bytes: of data, in all
 * @send_gauge: the port's pace of sending
 * @receive_gauge: and of receiving
 * @out: the outbound channel
 * @in: the inbound one
 * @receiver: the inbound flow
 * @sender: the outbound flow
 */
struct ringway_link {
	struct ringway_port *port;
	u32 rank;
	u64 cookie;
	siphash_key_t send_key;
	siphash_key_t receive_key;
	struct ringway_door *door;
	struct ringway_ticket ticket;
	u32 ring_bytes;
	struct ringway_am_link *shared;
	struct page **pages;

	spinlock_t lock;
	struct hrtimer timer;
	u64 timer_at;
	enum ringway_link_state state;
	bool introduced;
	__le16 from;
	__le16 to;
	struct ringway_path path;
	bool routed;
	u32 own_segment;
	u32 peer_segment;
	u64 proven_at;
	u64 timeout;

	bool polled;
	u64 pushed_at;
	u64 gather_until;
	u32 gathered;
	bool peer_congested;
	u64 credited_at;

	bool leaving;
	u64 collectives;
	bool settled;
	u64 farewell;

	u64 received_bytes;
	struct ringway_gauge send_gauge;
	struct ringway_gauge receive_gauge;
	struct ringway_mirror out;
	struct ringway_mirror in;
	struct ringway_receiver receiver;
	struct ringway_sender sender;
};

/* What all flows use. */
extern const struct ringway_cc_algorithm *ringway_cc_chosen;

static inline bool ringway_link_has_ended(const struct ringway_link *link)
{
	return link->state > RINGWAY_LINK_UP;
}

/* link.c */
struct ringway_link *ringway_link_create(struct ringway_port *port,
					 const struct ringway_address *peer, u32 ring_bytes);
void ringway_link_introduce(struct ringway_link *link, u32 from, u32 to, u32 ring_bytes);
void ringway_link_destroy(struct ringway_link *link);
void ringway_link_leave(struct ringway_link *link, u64 patience);
void ringway_link_abort(struct ringway_link *link);
void ringway_link_set_state(struct ringway_link *link, enum ringway_link_state state);
void ringway_link_settle(struct ringway_link *link);
void ringway_link_ring(struct ringway_link *link, bool even_if_watched);
void ringway_link_wake_stalled(struct ringway_link *link);
u64 ringway_gauge_read(struct ringway_gauge *gauge, const atomic64_t *bytes, u64 now);

/* pump.c */
void ringway_link_push(struct ringway_link *link);
void ringway_link_run(struct ringway_link *link, u64 now);
enum hrtimer_restart ringway_link_expired(struct hrtimer *timer);

/* output.c */
int ringway_link_find_route(struct ringway_link *link, u64 now);
void ringway_link_send_burst(struct ringway_link *link, const struct ringway_burst *burst);
void ringway_link_send_report(struct ringway_link *link, u64 now, bool asks);

/* input.c */
void ringway_port_receive(struct ringway_udp *udp, struct sk_buff *skb);

static inline u64 ringway_clock_offset(void)
{
	return ktime_mono_to_real(0);
}

#endif
