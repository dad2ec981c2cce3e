// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The checksum is a plain sum, so only the numbers show that a reply is whole and in order. */
#include "fpga/sequence.h"

/* A datagram from further back than this means that the board has started again. */
#define STALE_SPAN 1024

static struct ringway_held *place_of(struct ringway_sequence *sequence, u16 number)
{
	return &sequence->held[number % RINGWAY_SEQUENCE_WINDOW];
}

static void deliver_held(struct ringway_sequence *sequence, bool gap)
{
	while (sequence->held_count) {
		struct ringway_held *held = place_of(sequence, sequence->next);

		if (!held->present)
			break;
		held->present = false;
		sequence->held_count--;
		sequence->next++;
		sequence->deliver(sequence, held->data, held->length, gap);
		gap = false;
	}
}

/* Gives up on the first gap. Some datagram must be held. */
void ringway_sequence_skip(struct ringway_sequence *sequence)
{
	while (!place_of(sequence, sequence->next)->present)
		sequence->next++;
	sequence->counters->gaps++;
	deliver_held(sequence, true);
}

/* When the datagram that has been held longest came. Some datagram must be held. */
u64 ringway_sequence_waiting_since(const struct ringway_sequence *sequence)
{
	u64 since = U64_MAX;
	u32 i;

	for (i = 0; i < RINGWAY_SEQUENCE_WINDOW; i++)
		if (sequence->held[i].present)
			since = min(since, sequence->held[i].since);
	return since;
}

static void hold(struct ringway_sequence *sequence, struct ringway_held *held, const u8 *data,
		 u32 length, u64 now)
{
	if (held->present) {
		sequence->counters->stale_datagrams++;
		return;
	}
	sequence->counters->early_datagrams++;
	sequence->held_count++;
	held->present = true;
	held->since = now;
	held->length = length;
	memcpy(held->data, data, length);
}

static bool is_in_window(const struct ringway_sequence *sequence, u16 number)
{
	return sequence->trusted && (u16)(number - sequence->next) < RINGWAY_SEQUENCE_WINDOW;
}

/* @length is at most RINGWAY_REPLY_DATAGRAM_BYTES. */
void ringway_sequence_add(struct ringway_sequence *sequence, u16 number, const u8 *data, u32 length,
			  u64 now)
{
	bool gap;

	if (sequence->trusted && (u16)(sequence->next - 1 - number) < STALE_SPAN) {
		sequence->counters->stale_datagrams++;
		return;
	}
	while (sequence->held_count && !is_in_window(sequence, number))
		ringway_sequence_skip(sequence);

	gap = number != sequence->next;
	if (gap && is_in_window(sequence, number)) {
		hold(sequence, place_of(sequence, number), data, length, now);
		return;
	}
	sequence->counters->gaps += gap && sequence->trusted;
	sequence->trusted = true;
	sequence->next = number + 1;
	sequence->deliver(sequence, data, length, gap);
	deliver_held(sequence, false);
}
