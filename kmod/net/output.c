// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Builds a link's datagrams. One that cannot be built or routed is lost, like any other. */
#include <net/inet_ecn.h>

#include "core/trace.h"
#include "net/door.h"

#define HEADER_BYTES sizeof(struct ringway_wire_header)

#define MAX_BURST_BYTES 64000U

/* Up to this, a copy is cheaper than a reference to the ring's pages. */
#define COPY_BYTES 512

/* Each datagram takes a fragment for its header, and one more for each page that it touches. */
static u32 datagrams_per_skb(u32 segment)
{
	u32 by_fragments = MAX_SKB_FRAGS * PAGE_SIZE / (2 * PAGE_SIZE + segment);

	return max(min_t(u32, by_fragments, MAX_BURST_BYTES / (segment + HEADER_BYTES)), 1U);
}

int ringway_link_find_route(struct ringway_link *link, u64 now)
{
	struct ringway_sender *sender = &link->sender;
	int room = ringway_path_check(&link->path);
	u32 segment;

	if (unlikely(room < 0))
		return room;
	link->routed = true;
	link->own_segment = clamp_t(int, room - (int)HEADER_BYTES, RINGWAY_WIRE_MIN_SEGMENT,
				    MAX_BURST_BYTES - HEADER_BYTES);
	segment = min(link->own_segment, link->peer_segment);
	if (likely(segment == sender->path_segment && !sender->small_until))
		return 0;
	ringway_sender_set_path(sender, segment, now);
	sender->max_burst = datagrams_per_skb(sender->segment);
	return 0;
}

static void fill_header(const struct ringway_link *link, struct ringway_wire_header *header,
			u8 flags, u32 length, u64 number, u64 offset)
{
	header->version = RINGWAY_WIRE_VERSION;
	header->flags = flags;
	header->length = cpu_to_le16(length);
	header->from = link->from;
	header->to = link->to;
	header->number = cpu_to_le64(number);
	header->offset = cpu_to_le64(offset);
}

/* The caller accounts for the length. */
static void add_fragment(struct skb_shared_info *info, struct page *page, u32 offset, u32 length)
{
	get_page(page);
	__skb_fill_page_desc_noacc(info, info->nr_frags++, page, offset, length);
}

/* @place counts from the start of the channel. */
static void refer_to_ring(const struct ringway_link *link, struct sk_buff *skb, u32 place,
			  u32 length)
{
	while (length) {
		u32 piece = min_t(u32, length, PAGE_SIZE - offset_in_page(place));

		add_fragment(skb_shinfo(skb), link->pages[place / PAGE_SIZE], offset_in_page(place),
			     piece);
		place += piece;
		length -= piece;
	}
}

/* The first header is in the skb's own data, and the others at @spare. */
static void fill_burst(const struct ringway_link *link, struct sk_buff *skb,
		       const struct ringway_burst *burst, struct ringway_wire_header *spare)
{
	struct ringway_wire_header *header = __skb_put(skb, HEADER_BYTES);
	u64 number = burst->number;
	u32 done, length, place;

	div_u64_rem(burst->offset, link->out.capacity, &place);
	place += sizeof(struct ringway_am_channel);
	for (done = 0; done < burst->length; done += length) {
		length = min(burst->length - done, burst->segment);
		if (done) {
			header = spare++;
			add_fragment(skb_shinfo(skb), virt_to_page(header), offset_in_page(header),
				     HEADER_BYTES);
			skb_len_add(skb, HEADER_BYTES);
		}
		fill_header(link, header,
			    burst->asks && done + length == burst->length ? RINGWAY_WIRE_ASKS : 0,
			    length, number++, burst->offset + done);
		header->tag = ringway_wire_tag(header, NULL, &link->send_key);

		if (burst->length <= min_t(u32, COPY_BYTES, burst->segment)) {
			__skb_put_data(skb, (void *)link->out.channel + place, length);
			return;
		}
		refer_to_ring(link, skb, place + done, length);
	}
	skb_len_add(skb, burst->length);
	/* The rank can write these pages, so whoever needs them stable must copy. */
	skb_shinfo(skb)->flags |= SKBFL_SHARED_FRAG;
}

void ringway_link_send_burst(struct ringway_link *link, const struct ringway_burst *burst)
{
	u32 count = DIV_ROUND_UP(burst->length, burst->segment);
	struct sk_buff *skb;
	void *spare = NULL;

	if (unlikely(!link->routed))
		return;
	skb = ringway_path_alloc(&link->path,
				 HEADER_BYTES + (burst->length <= COPY_BYTES ? burst->length : 0));
	if (unlikely(!skb))
		return;
	if (count > 1) {
		spare = napi_alloc_frag_align((count - 1) * HEADER_BYTES, HEADER_BYTES);
		if (unlikely(!spare)) {
			kfree_skb(skb);
			return;
		}
	}
	fill_burst(link, skb, burst, spare);
	if (spare)
		skb_free_frag(spare);

	trace_ringway_net_send(link->port->rank, link->rank, burst->offset, burst->length,
			       burst->resend);
	ringway_count(RINGWAY_SENT, count);
	ringway_count(RINGWAY_SENT_BYTES, burst->length);
	if (unlikely(burst->resend))
		ringway_count(RINGWAY_RESENT, count);
	atomic64_add(burst->length + count * RINGWAY_WIRE_OVERHEAD, &link->port->sent_bytes);
	ringway_path_send(&link->path, skb, burst->segment + HEADER_BYTES, INET_ECN_ECT_0);
}

static u8 report_flags(struct ringway_link *link, u64 number, bool asks)
{
	u8 flags = RINGWAY_WIRE_REPORT | (asks ? RINGWAY_WIRE_ASKS : 0);

	if (!link->leaving && READ_ONCE(link->port->owner.doorbell->congested))
		flags |= RINGWAY_WIRE_CONGESTED;
	if (link->settled && asks) {
		flags |= RINGWAY_WIRE_LEAVING;
		link->farewell = link->farewell ?: number;
	}
	return flags;
}

void ringway_link_send_report(struct ringway_link *link, u64 now, bool asks)
{
	u64 number = asks ? ringway_sender_ping(&link->sender, now) : link->sender.number++;
	u8 flags = report_flags(link, number, asks);
	struct ringway_peer_status status;
	struct ringway_datagram *datagram;
	struct ringway_report report;
	struct sk_buff *skb;

	ringway_receiver_report(&link->receiver, now, ringway_clock_offset(), &report);
	if (ringway_link_find_route(link, now))
		return;
	if (unlikely(link->state == RINGWAY_LINK_CONNECTING) && link->door) {
		ringway_door_greet(link);
		if (!link->introduced)
			return;
	}
	skb = ringway_path_alloc(&link->path, sizeof(*datagram));
	if (unlikely(!skb))
		return;

	report.receive_rate = ringway_gauge_read(&link->receive_gauge, &link->port->received_bytes,
						 now);
	status.released = ringway_mirror_released(&link->in);
	status.max_segment = link->own_segment;
	status.collectives = link->collectives;
	datagram = __skb_put(skb, sizeof(*datagram));
	fill_header(link, &datagram->header, flags, sizeof(datagram->report), number, 0);
	ringway_wire_pack(&datagram->report, &report, &status);
	datagram->header.tag = ringway_wire_tag(&datagram->header, &datagram->report,
						&link->send_key);
	ringway_count(RINGWAY_SENT, 1);
	ringway_path_send(&link->path, skb, sizeof(*datagram), INET_ECN_NOT_ECT);
}
