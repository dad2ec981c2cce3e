/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A channel's ring as a stream: offset N is byte N % capacity of lap N / capacity.
 * The process can write the rings at any time, so no bound comes from them.
 */
#ifndef RINGWAY_NET_MIRROR_H
#define RINGWAY_NET_MIRROR_H

#include <linux/ringway_am.h>

#include "net/sender.h"

/**
 * struct ringway_mirror - one direction
 * @channel: the shared memory
 * @capacity: the bytes of its ring
 * @lap: where the lap of @end starts
 * @end: the end of the whole records: collected from the rank, or shown to it
 * @released: the receiving rank is done up to here
 * @held: inbound: the header at @end, once it has come. The ring keeps a zero
 *        there, which hides all that lies beyond.
 * @part_total: inbound: the length of the long payload in progress
 * @part_next: inbound: where its next part belongs, or 0 if there is none
 */
struct ringway_mirror {
	struct ringway_am_channel *channel;
	u32 capacity;
	u64 lap;
	u64 end;
	u64 released;
	u64 held;
	u32 part_total;
	u32 part_next;
};

/**
 * struct ringway_landing - where a datagram's data go
 * @skip: how many at its start the receiver has already
 * @header: if not NULL, the next 8 go here
 * @body: and the rest here
 * @length: how many those are
 */
struct ringway_landing {
	u32 skip;
	void *header;
	void *body;
	u32 length;
};

void ringway_mirror_init(struct ringway_mirror *mirror, void *channel, u32 ring_bytes);
int ringway_mirror_collect(struct ringway_mirror *out, struct ringway_sender *sender);
bool ringway_mirror_release(struct ringway_mirror *out, u64 released);
bool ringway_mirror_place(struct ringway_mirror *in, u64 received, u64 offset, u32 length,
			  struct ringway_landing *landing);
int ringway_mirror_publish(struct ringway_mirror *in, struct ringway_receiver *receiver);
u64 ringway_mirror_released(struct ringway_mirror *in);

/* Whether the rank has written a record that is not yet collected. */
static inline bool ringway_mirror_has_news(const struct ringway_mirror *out)
{
	return READ_ONCE(out->channel->ring[(out->end - out->lap) / sizeof(u64)]);
}

#endif
