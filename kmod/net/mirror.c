// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "net/mirror.h"

/* Enough for a few bursts. It bounds the time that one call takes. */
#define COLLECT_AHEAD (256U << 10)

void ringway_mirror_init(struct ringway_mirror *mirror, void *channel, u32 ring_bytes)
{
	mirror->channel = channel;
	mirror->capacity = ring_bytes - sizeof(*mirror->channel);
}

static __u64 *word_at(const struct ringway_mirror *mirror, u32 place)
{
	return &mirror->channel->ring[place / sizeof(u64)];
}

static u64 record_bytes(u64 header)
{
	return RINGWAY_AM_RECORD_BYTES((u64)RINGWAY_AM_LENGTH(header));
}

/* The place in this lap that the header after a record must stay below. */
static u32 limit(const struct ringway_mirror *mirror)
{
	return mirror->capacity -
	       (mirror->lap > mirror->released ? mirror->lap - mirror->released : 0);
}

/* A lap may end only when the start of the next is free. */
static bool wrap(struct ringway_mirror *mirror)
{
	if (mirror->released <= mirror->lap)
		return false;
	mirror->lap += mirror->capacity;
	return true;
}

/* Moves @sender's tail past the rank's new records. Returns how many, or -EPROTO. */
int ringway_mirror_collect(struct ringway_mirror *out, struct ringway_sender *sender)
{
	u32 place = out->end - out->lap, bound = limit(out);
	u64 enough = sender->next + COLLECT_AHEAD, header;
	int count = 0;

	/* The body must not be sent before its header is seen. */
	while (out->lap + place < enough && (header = smp_load_acquire(word_at(out, place)))) {
		if (unlikely(RINGWAY_AM_KIND(header) == RINGWAY_AM_WRAP)) {
			u64 marker = out->lap + place;

			if (!wrap(out))
				return -EPROTO;
			sender->gap = (struct ringway_range){ marker + RINGWAY_STREAM_UNIT,
							      out->lap };
			out->end = out->lap;
			place = 0;
			bound = limit(out);
			continue;
		}
		if (unlikely(place + record_bytes(header) >= bound))
			return -EPROTO;
		place += record_bytes(header);
		count++;
	}
	out->end = out->lap + place;
	sender->tail = out->end;
	return count;
}

/* Gives the rank the room up to @released, which has been collected. Returns whether it is new. */
bool ringway_mirror_release(struct ringway_mirror *out, u64 released)
{
	if (released <= out->released)
		return false;
	out->released = released;
	WRITE_ONCE(out->channel->released, released >= out->lap ?
						   released - out->lap :
						   released + out->capacity - out->lap);
	return true;
}

/* Returns false if the data are outside the room that the sender was given. */
bool ringway_mirror_place(struct ringway_mirror *in, u64 received, u64 offset, u32 length,
			  struct ringway_landing *landing)
{
	u64 room_end = in->released + in->capacity, place;

	*landing = (struct ringway_landing){};
	if (unlikely((offset | length) % RINGWAY_STREAM_UNIT || !length || offset > room_end ||
		     length > room_end - offset))
		return false;
	if (unlikely(offset < received)) {
		if (offset + length <= received)
			return true;
		landing->skip = received - offset;
	}

	place = offset + landing->skip - in->lap;
	if (place >= in->capacity)
		place -= in->capacity;
	landing->length = length - landing->skip;
	if (unlikely(place + landing->length > in->capacity))
		return false;
	landing->body = word_at(in, place);
	if (offset + landing->skip == in->end) {
		landing->header = &in->held;
		landing->body = word_at(in, place) + 1;
		landing->length -= sizeof(in->held);
	}
	return true;
}

/* The library copies a part to where it says, and only headers are authenticated. */
static bool take_part(struct ringway_mirror *in, u32 place, u32 length)
{
	const struct ringway_am_part *part = (void *)(word_at(in, place) + 1);
	u32 total = READ_ONCE(part->total), offset = READ_ONCE(part->offset);

	if (length < sizeof(*part) || total > RINGWAY_AM_MAX_PAYLOAD)
		return false;
	if (offset && (offset != in->part_next || total != in->part_total))
		return false;
	length -= sizeof(*part);
	if (length > total - offset)
		return false;
	in->part_total = total;
	in->part_next = offset + length < total ? offset + length : 0;
	return true;
}

static bool take_record(struct ringway_mirror *in, u32 place, u64 header)
{
	if ((u16)header == RINGWAY_AM_HEADER(RINGWAY_AM_FIRST_TURN, RINGWAY_AM_SHORT, 0, 0))
		return RINGWAY_AM_LENGTH(header) <= RINGWAY_AM_MAX_SHORT;
	return (u16)header == RINGWAY_AM_HEADER(RINGWAY_AM_FIRST_TURN, RINGWAY_AM_PART, 0, 0) &&
	       take_part(in, place, RINGWAY_AM_LENGTH(header));
}

/* Shows the rank each record that is now whole. Returns whether there was one, or -EPROTO. */
int ringway_mirror_publish(struct ringway_mirror *in, struct ringway_receiver *receiver)
{
	u32 place = in->end - in->lap, bound = limit(in);
	u64 received = receiver->report.received;
	u64 first = in->held, header = first;
	__u64 *hidden = word_at(in, place);

	while (in->lap + place < received) {
		if (unlikely(header ==
			     RINGWAY_AM_HEADER(RINGWAY_AM_FIRST_TURN, RINGWAY_AM_WRAP, 0, 0))) {
			if (!wrap(in))
				return -EPROTO;
			/* The rest of the lap is never sent. */
			ringway_receiver_add(receiver, received, in->lap);
			received = receiver->report.received;
			place = 0;
			bound = limit(in);
		} else {
			u64 next = place + record_bytes(header);

			if (unlikely(next >= bound))
				return -EPROTO;
			if (in->lap + next > received)
				break;
			if (unlikely(!take_record(in, place, header)))
				return -EPROTO;
			place = next;
		}
		header = READ_ONCE(*word_at(in, place));
	}
	if (in->lap + place == in->end)
		return 0;

	in->end = in->lap + place;
	in->held = header;
	WRITE_ONCE(*word_at(in, place), 0);
	/* The first header must overtake neither the records nor the zero after them. */
	smp_store_release(hidden, first);
	return 1;
}

/* How far the rank has released. A value that cannot be right leaves it as it was. */
u64 ringway_mirror_released(struct ringway_mirror *in)
{
	/* New data must not overtake the rank's reading of the old. */
	u32 place = smp_load_acquire(&in->channel->released);
	u64 released = in->lap + place;

	if (released > in->end)
		released -= in->capacity;
	if (place < in->capacity && released > in->released && released <= in->end)
		in->released = released;
	return in->released;
}
