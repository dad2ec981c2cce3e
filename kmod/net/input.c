// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Checks the datagrams that reach a port, and puts their data straight into the rank's rings. */
#include <net/inet_ecn.h>

#include "core/trace.h"
#include "net/door.h"

#define HEADER_BYTES sizeof(struct ringway_wire_header)

/**
 * struct arrival - one skb, which may be several datagrams
 * @port: where it came
 * @skb: it
 * @marked: it has ECN's congestion mark
 * @at: where the datagram in hand starts
 * @next: and the one after it
 * @datagram: its header, and its report if it is one
 * @sender: the link that it names
 * @link: the one whose lock is held
 * @now: the time since that lock was taken
 * @bytes: data for that link
 * @has_report: there has been one. Data alone give a link nothing to send but a report.
 */
struct arrival {
	struct ringway_port *port;
	struct sk_buff *skb;
	bool marked;
	u32 at;
	u32 next;
	struct ringway_datagram datagram;
	struct ringway_link *sender;
	struct ringway_link *link;
	u64 now;
	u32 bytes;
	bool has_report;
};

static void copy_out(const struct sk_buff *skb, u32 at, void *to, u32 length)
{
	if (at + length <= skb_headlen(skb))
		memcpy(to, skb->data + at, length);
	else
		skb_copy_bits(skb, at, to, length);
}

static void publish(struct ringway_link *link)
{
	int ret = ringway_mirror_publish(&link->in, &link->receiver);

	if (unlikely(ret < 0))
		ringway_link_set_state(link, RINGWAY_LINK_BROKEN);
	else if (ret)
		ringway_link_ring(link, false);
}

/* Each of these returns what to count the datagram as. */

static enum ringway_total take_data(struct arrival *arrival,
				    const struct ringway_wire_header *header, u32 at)
{
	struct ringway_link *link = arrival->link;
	struct ringway_receiver *receiver = &link->receiver;
	u32 length = le16_to_cpu(header->length);
	u64 offset = le64_to_cpu(header->offset);
	struct ringway_landing landing;

	if (unlikely(ringway_link_has_ended(link)))
		return RINGWAY_DROP_STALE;
	if (unlikely(!ringway_mirror_place(&link->in, receiver->report.received, offset, length,
					   &landing)))
		return RINGWAY_DROP_MALFORMED;
	if (unlikely(!ringway_receiver_add(receiver, offset, offset + length)))
		return RINGWAY_DROP_HOLES;

	at += landing.skip;
	if (landing.header) {
		copy_out(arrival->skb, at, landing.header, sizeof(u64));
		at += sizeof(u64);
	}
	if (likely(landing.length))
		copy_out(arrival->skb, at, landing.body, landing.length);
	arrival->bytes += length;
	ringway_receiver_owe(receiver, le64_to_cpu(header->number), arrival->now,
			     header->flags & RINGWAY_WIRE_ASKS, arrival->marked);
	if (unlikely(arrival->marked))
		ringway_count(RINGWAY_MARKED, 1);
	return RINGWAY_RECEIVED;
}

/* Only the latest word on the peer's state counts. */
static void take_status(struct ringway_link *link, const struct ringway_peer_status *status,
			u8 flags, u64 now)
{
	bool congested = flags & RINGWAY_WIRE_CONGESTED;

	link->peer_segment = clamp_t(u64, status->max_segment, RINGWAY_WIRE_MIN_SEGMENT, U32_MAX);
	if (ringway_mirror_release(&link->out, status->released) ||
	    congested != link->peer_congested) {
		link->credited_at = now;
		link->peer_congested = congested;
		WRITE_ONCE(link->shared->doorbell.congested, congested);
		ringway_link_wake_stalled(link);
	}
}

static void hear(struct ringway_link *link, const struct ringway_report *report, u64 now)
{
	u64 rate = ringway_gauge_read(&link->send_gauge, &link->port->sent_bytes, now);
	struct ringway_moment moment = {
		.now = now,
		.clock_offset = ringway_clock_offset(),
		.busy = rate > link->port->line_rate / 20 * 17,
	};
	u64 delivered = link->sender.delivered;

	if (!ringway_sender_hear(&link->sender, report, &moment))
		return;
	trace_ringway_net_report(link->port->rank, link->rank, link->sender.delivered,
				 link->sender.rtt, link->sender.cc.rate);
	/* Mere answers must not keep a departed rank's memory. */
	if (!link->leaving || link->sender.delivered != delivered)
		link->proven_at = now;
	link->path.confirmed = true;
	ringway_link_set_state(link, link->farewell && report->echo >= link->farewell ?
					     RINGWAY_LINK_CLOSED :
					     RINGWAY_LINK_UP);
}

static enum ringway_total take_report(struct arrival *arrival,
				      const struct ringway_datagram *datagram)
{
	u64 number = le64_to_cpu(datagram->header.number);
	struct ringway_link *link = arrival->link;
	u8 flags = datagram->header.flags;
	struct ringway_peer_status status;
	struct ringway_report report;

	arrival->has_report = true;
	/* A peer that has left may have missed the answer to its farewell. */
	if (ringway_link_has_ended(link) && !(flags & RINGWAY_WIRE_LEAVING))
		return RINGWAY_DROP_STALE;
	ringway_wire_unpack(&datagram->report, &report, &status);
	if (!ringway_sender_believes(&link->sender, &report) || status.released > report.received)
		return RINGWAY_DROP_MALFORMED;

	if (flags & RINGWAY_WIRE_ASKS)
		ringway_receiver_owe(&link->receiver, number, arrival->now, true, false);
	else
		ringway_receiver_note(&link->receiver, number);
	hear(link, &report, arrival->now);

	if (flags & RINGWAY_WIRE_LEAVING) {
		WRITE_ONCE(link->shared->doorbell.collectives, status.collectives);
		ringway_link_send_report(link, arrival->now, false);
		ringway_link_set_state(link, RINGWAY_LINK_LEFT);
	} else if (number == link->receiver.report.largest) {
		take_status(link, &status, flags, arrival->now);
	}
	/* The peer has only now connected, and so it has missed the pings so far. */
	if (unlikely(link->state == RINGWAY_LINK_CONNECTING))
		ringway_link_send_report(link, arrival->now, true);
	return RINGWAY_RECEIVED;
}

static void publish_data(struct arrival *arrival)
{
	if (!arrival->bytes)
		return;
	trace_ringway_net_receive(arrival->port->rank, arrival->link->rank, arrival->bytes);
	publish(arrival->link);
	arrival->link->pushed_at = 0;
	arrival->link->received_bytes += arrival->bytes;
	atomic64_add(arrival->bytes, &arrival->port->received_bytes);
	ringway_count(RINGWAY_RECEIVED_BYTES, arrival->bytes);
	arrival->bytes = 0;
}

/* Checks the datagram of @size bytes, and returns what to count it as so far. */
static enum ringway_total authenticate(struct arrival *arrival, u32 size)
{
	struct ringway_wire_header *header = &arrival->datagram.header;
	struct ringway_wire_report *report = NULL;

	if (unlikely(size < HEADER_BYTES))
		return RINGWAY_DROP_TRUNCATED;
	copy_out(arrival->skb, arrival->at, header, HEADER_BYTES);
	if (unlikely(header->version != RINGWAY_WIRE_VERSION))
		return RINGWAY_DROP_VERSION;
	if (unlikely(le16_to_cpu(header->length) != size - HEADER_BYTES))
		return RINGWAY_DROP_TRUNCATED;
	arrival->sender = ringway_port_link(arrival->port, le16_to_cpu(header->from));
	if (unlikely(!arrival->sender || le16_to_cpu(header->to) != arrival->port->rank)) {
		/* It is from rank 0, which on a port with a door is never a link's. */
		if (header->flags & RINGWAY_WIRE_HELLO)
			return ringway_door_knock(arrival->port, arrival->skb, arrival->at, size);
		return RINGWAY_DROP_UNKNOWN;
	}

	if (header->flags & RINGWAY_WIRE_REPORT) {
		if (unlikely(size != sizeof(arrival->datagram)))
			return RINGWAY_DROP_TRUNCATED;
		report = &arrival->datagram.report;
		copy_out(arrival->skb, arrival->at + HEADER_BYTES, report, sizeof(*report));
	}
	if (unlikely(header->tag !=
		     ringway_wire_tag(header, report, &arrival->sender->receive_key)))
		return RINGWAY_DROP_KEY;
	return RINGWAY_RECEIVED;
}

/* Moves on to the next datagram that has a link's key. Returns that link, or NULL at the end. */
static struct ringway_link *next_authentic(struct arrival *arrival)
{
	const struct sk_buff *skb = arrival->skb;

	while (arrival->next < skb->len) {
		u32 size = min(skb_shinfo(skb)->gso_size ?: U32_MAX, skb->len - arrival->next);
		enum ringway_total verdict;

		arrival->at = arrival->next;
		arrival->next += size;
		verdict = authenticate(arrival, size);
		if (likely(verdict == RINGWAY_RECEIVED))
			return arrival->sender;
		ringway_count(verdict, 1);
	}
	return NULL;
}

static enum ringway_total take(struct arrival *arrival)
{
	const struct ringway_wire_header *header = &arrival->datagram.header;
	struct ringway_link *link = arrival->link;
	enum ringway_arrival verdict;

	if (unlikely(!link->introduced))
		return RINGWAY_DROP_UNKNOWN;
	verdict = ringway_receiver_judge(&link->receiver, le64_to_cpu(header->number));
	if (unlikely(verdict != RINGWAY_FRESH))
		return verdict == RINGWAY_STALE ? RINGWAY_DROP_STALE : RINGWAY_DROP_REPLAYED;

	/* A report, coming or going, must not get ahead of the data before it. */
	if (header->flags & RINGWAY_WIRE_REPORT) {
		publish_data(arrival);
		return take_report(arrival, &arrival->datagram);
	}
	if (unlikely(ringway_receiver_is_brimming(&link->receiver))) {
		publish_data(arrival);
		ringway_link_send_report(link, arrival->now, false);
	}
	return take_data(arrival, header, arrival->at + HEADER_BYTES);
}

/* Takes datagrams for as long as they are @link's. Returns the next one's link, or NULL. */
static struct ringway_link *take_run(struct arrival *arrival, struct ringway_link *link)
{
	struct ringway_link *next;

	spin_lock(&link->lock);
	arrival->link = link;
	arrival->now = ktime_get_ns();
	do {
		ringway_count(take(arrival), 1);
		next = next_authentic(arrival);
	} while (next == link);

	publish_data(arrival);
	if (arrival->has_report || link->receiver.report_at < link->timer_at)
		ringway_link_run(link, arrival->now);
	spin_unlock(&link->lock);
	return next;
}

static bool is_marked(const struct sk_buff *skb)
{
	return INET_ECN_is_ce(skb->protocol == htons(ETH_P_IP) ? ip_hdr(skb)->tos :
								 ipv6_get_dsfield(ipv6_hdr(skb)));
}

void ringway_port_receive(struct ringway_udp *udp, struct sk_buff *skb)
{
	struct arrival arrival = { container_of(udp, struct ringway_port, udp), skb,
				   is_marked(skb) };
	struct ringway_link *link = next_authentic(&arrival);

	if (unlikely(!skb->len))
		ringway_count(RINGWAY_DROP_TRUNCATED, 1);
	while (link)
		link = take_run(&arrival, link);
	napi_consume_skb(skb, 1);
}
