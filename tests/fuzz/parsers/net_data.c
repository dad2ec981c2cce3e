// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A peer that has the key sends any data in any order, while the rank reads its ring. */
#include "net/mirror.h"

#include "input.h"

#define RING_BYTES     (2 * RINGWAY_AM_MIN_RING_BYTES)
#define CAPACITY       (RING_BYTES - sizeof(struct ringway_am_channel))
#define STREAM_BYTES   (4 * CAPACITY)
#define DATAGRAM_UNITS 128
#define NUMBERS	       1024

static u64 ring[RING_BYTES / 8], stream[STREAM_BYTES / 8];

static struct state {
	struct ringway_receiver receiver;
	struct ringway_mirror in;
	bool broken;
	bool taken[NUMBERS];

	/* The peer's stream, and whether anything else has reached the ring. */
	u64 written;
	u64 sent;
	u32 part_total;
	u32 part_next;
	bool tampered;

	/* The rank. Once it has scribbled, it is promised nothing. */
	u64 head;
	u32 expected_total;
	u32 expected_offset;
	bool scribbled;
} now;

static u64 header_of(enum ringway_am_kind kind, u32 length)
{
	return RINGWAY_AM_HEADER(RINGWAY_AM_FIRST_TURN, kind, 0, length);
}

static u64 next_lap(u64 offset)
{
	return (offset / CAPACITY + 1) * CAPACITY;
}

/* One wrong record ends the link, so most must be right. */
static u64 seldom_wrong(u64 usual, u64 unit)
{
	return take_below(4) == 3 ? take_near(usual, unit) : usual;
}

static u64 next_part(u32 *length)
{
	u32 offset = now.part_next;

	if (!offset)
		now.part_total = take_below(CAPACITY);
	*length = (u16)seldom_wrong(min(*length, now.part_total - offset), 1) % (CAPACITY / 4);
	now.part_next = offset + *length < now.part_total ? offset + *length : 0;
	*length += sizeof(struct ringway_am_part);
	return seldom_wrong(now.part_total, 1) | seldom_wrong(offset, 1) << 32;
}

static void write_record(void)
{
	enum ringway_am_kind kind = take_below(2);
	u32 length = kind == RINGWAY_AM_PART ? take_below(CAPACITY / 4) :
					       take_below(RINGWAY_AM_MAX_SHORT + 1);
	u64 first = kind == RINGWAY_AM_PART ? next_part(&length) : 0;
	u64 bytes = RINGWAY_AM_RECORD_BYTES(length), *record;

	if (now.written + bytes >= next_lap(now.written)) {
		if (next_lap(now.written) == STREAM_BYTES)
			return;
		stream[now.written / 8] = header_of(RINGWAY_AM_WRAP, 0);
		now.written = next_lap(now.written);
	}
	record = &stream[now.written / 8];
	record[0] = seldom_wrong(header_of(kind, length), 1ULL << 32);
	record[1] = first;
	for (u32 i = 2; i < bytes / 8; i++)
		record[i] = now.written + i;
	now.written += bytes;
}

static void check_ranges(void)
{
	const struct ringway_ranges *ahead = &now.receiver.ahead;
	u64 end = now.receiver.report.received;

	require(now.in.released <= now.in.end && now.in.end <= end);
	for (unsigned int i = 0; i < ahead->count; i++) {
		require(end < ahead->at[i].start && ahead->at[i].start < ahead->at[i].end);
		end = ahead->at[i].end;
	}
	require(end <= now.in.released + CAPACITY);
}

static void land(const struct ringway_landing *landing, u64 offset, u32 length)
{
	const u8 *data = (u8 *)stream + offset + landing->skip;
	u64 start = offset + length - landing->length;

	require(landing->body == (u8 *)now.in.channel->ring + start % CAPACITY);
	require(start % CAPACITY + landing->length <= CAPACITY);
	require(start > now.in.end && offset + length <= now.in.released + CAPACITY);
	require(landing->skip + (landing->header ? 8 : 0) + landing->length == length);
	if (landing->header) {
		memcpy(landing->header, data, 8);
		data += 8;
	}
	memcpy(landing->body, data, landing->length);
	now.tampered |= offset + length > now.written;
}

static void receive(u64 number, u64 offset, u16 length)
{
	struct ringway_receiver *receiver = &now.receiver;
	u64 received = receiver->report.received;
	struct ringway_landing landing;

	if (ringway_receiver_judge(receiver, number) != RINGWAY_FRESH ||
	    !ringway_mirror_place(&now.in, received, offset, length, &landing) ||
	    offset + length > STREAM_BYTES ||
	    !ringway_receiver_add(receiver, offset, offset + length))
		return;
	if (landing.length)
		land(&landing, offset, length);
	now.sent = max(offset + length, receiver->report.received);

	ringway_receiver_owe(receiver, number, 1, false, false);
	require(ringway_receiver_judge(receiver, number) == RINGWAY_REPLAYED);
	require(receiver->report.received >= received);
	if (number < NUMBERS) {
		require(!now.taken[number]);
		now.taken[number] = true;
	}
}

static void send_data(void)
{
	u64 number = take_near(now.receiver.report.largest + 1, 1);
	u64 offset = take_near(now.sent, RINGWAY_STREAM_UNIT);
	u64 end = min(now.written, next_lap(offset));
	u32 length = (1 + take_below(DATAGRAM_UNITS)) * RINGWAY_STREAM_UNIT;

	receive(number, offset, take_near(min_t(u64, length, end - offset), RINGWAY_STREAM_UNIT));
}

/* More holes than the receiver can keep track of. The peer then fills them. */
static void send_crumbs(void)
{
	u64 start = now.sent;

	for (u32 i = take_below(2 * RINGWAY_MAX_RANGES); i; i--)
		receive(now.receiver.report.largest + 1, start + 2 * i * RINGWAY_STREAM_UNIT,
			RINGWAY_STREAM_UNIT);
	now.sent = start;
}

/* The library relies on all of this. */
static void check_record(const u64 *record)
{
	const struct ringway_am_part *part = (const void *)(record + 1);
	u32 length = RINGWAY_AM_LENGTH(*record);

	require(RINGWAY_AM_TURN(*record) == RINGWAY_AM_FIRST_TURN);
	require(now.head % CAPACITY + RINGWAY_AM_RECORD_BYTES((u64)length) < CAPACITY);
	require(now.tampered || !memcmp(record, &stream[now.head / 8], 8 + length));
	if (RINGWAY_AM_KIND(*record) == RINGWAY_AM_SHORT) {
		require(length <= RINGWAY_AM_MAX_SHORT);
		return;
	}
	require(RINGWAY_AM_KIND(*record) == RINGWAY_AM_PART && length >= sizeof(*part));
	require(!part->offset ||
		(part->offset == now.expected_offset && part->total == now.expected_total));
	require((u64)part->offset + length - sizeof(*part) <= part->total);
	require(part->total <= RINGWAY_AM_MAX_PAYLOAD);
	now.expected_total = part->total;
	now.expected_offset = part->offset + length - sizeof(*part);
}

static void read_records(void)
{
	const u64 *record;

	if (now.scribbled)
		return;
	while (*(record = &now.in.channel->ring[now.head % CAPACITY / 8])) {
		require(now.head < now.in.end);
		if (*record == header_of(RINGWAY_AM_WRAP, 0)) {
			now.head = next_lap(now.head);
			continue;
		}
		check_record(record);
		now.head += RINGWAY_AM_RECORD_BYTES(RINGWAY_AM_LENGTH(*record));
	}
	require(now.head == now.in.end);
	now.in.channel->released = now.head % CAPACITY;
	require(ringway_mirror_released(&now.in) == now.head);
}

static void scribble(void)
{
	ring[take_below(ARRAY_SIZE(ring))] = take_number(8);
	now.in.channel->released = take_near(now.in.end % CAPACITY, 1);
	now.scribbled = true;
	ringway_mirror_released(&now.in);
}

bool try_input(void)
{
	memset(&now, 0, sizeof(now));
	memset(ring, 0, sizeof(ring));
	memset(stream, 0, sizeof(stream));
	ringway_mirror_init(&now.in, ring, RING_BYTES);
	ringway_receiver_init(&now.receiver);

	while (input_left() && !now.broken) {
		unsigned int step = take_below(64);

		if (step < 20) {
			write_record();
		} else if (step < 50) {
			send_data();
			if (step < 45)
				now.broken = ringway_mirror_publish(&now.in, &now.receiver) < 0;
		} else if (step < 62) {
			read_records();
		} else if (step < 63) {
			send_crumbs();
		} else {
			scribble();
		}
		if (!now.broken)
			check_ranges();
	}
	/* The rank still gets what was whole before the link broke. */
	read_records();
	return now.head > CAPACITY;
}
