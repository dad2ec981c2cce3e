/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGWAY_FPGA_SEQUENCE_H
#define RINGWAY_FPGA_SEQUENCE_H

#include "fpga/protocol.h"

#define RINGWAY_SEQUENCE_WINDOW 32

/**
 * struct ringway_sequence - puts a board's datagrams in order by their IP identification
 * @deliver: set by the owner. Gets each datagram in turn, with @gap unless it
 *           directly follows the one before.
 * @counters: set by the owner
 * @trusted: whether @next is known. The owner clears it if the board may have restarted.
 * @next: the number that is due
 * @held_count: how many datagrams wait for an earlier one
 * @held: those, by number
 * @held.since: when it came
 * @held.length: in bytes
 * @held.present: whether this place is in use
 * @held.data: the datagram
 */
struct ringway_sequence {
	void (*deliver)(struct ringway_sequence *sequence, const u8 *data, u32 length, bool gap);
	struct ringway_fpga_counters *counters;
	bool trusted;
	u16 next;
	u32 held_count;
	struct ringway_held {
		u64 since;
		u16 length;
		bool present;
		u8 data[RINGWAY_REPLY_DATAGRAM_BYTES];
	} held[RINGWAY_SEQUENCE_WINDOW];
};

void ringway_sequence_add(struct ringway_sequence *sequence, u16 number, const u8 *data, u32 length,
			  u64 now);
u64 ringway_sequence_waiting_since(const struct ringway_sequence *sequence);
void ringway_sequence_skip(struct ringway_sequence *sequence);

#endif
