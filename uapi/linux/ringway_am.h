/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * Ringway's ABI for active messages.
 *
 * A group is a fixed number of ranks. Each rank opens the group, joins it to
 * get an endpoint, maps the endpoint's two regions, and waits until the roster
 * shows that all have joined. The control region holds the roster and a
 * doorbell for each rank. The channel region holds a channel for each ordered
 * pair of ranks, and takes memory only where it is touched. Both start zeroed.
 *
 * Ranks trust each other. Of the shared memory, the module reads one word, a
 * doorbell's @asleep, and only to answer poll().
 *
 * Below, "acquire" and "release" are the C11 orders, and "then" without either
 * only has to stop the compiler. No sender needs a fence.
 *
 * To send, on the channel to the receiver:
 *   1. The record, and the header that follows it, must end before the end of
 *      the ring and, if that lies ahead, before @released (acquire). If the end
 *      of the ring is in the way and both fit before @released at offset 0,
 *      zero the header there and publish a RINGWAY_AM_WRAP header at the tail.
 *   2. Write the payload, and zero the header that follows the record.
 *   3. Publish the record's header (release).
 *   4. Then, unless the receiver's @watched[sender] is set: set its
 *      @bells[sender] (release) and its @rung (release); then, if its @asleep
 *      is set, call RINGWAY_AM_WAKE. Doing so needlessly is harmless.
 *
 * To receive, on a channel from a sender:
 *   1. Load the header of the next express slot (acquire), and after it the
 *      header at the head of the ring (acquire).
 *   2. If the ring's header has the current turn, its record is next. Otherwise
 *      the express slot is next, if its header is not zero.
 *   3. When done with an express slot, zero its header (release) and advance
 *      the turn. When done with a record, move the head past it.
 *   4. At a wrap, and at least once in each quarter of the ring, store the head
 *      in @released (release). Then, if @stalled and the sender's @asleep are
 *      set, call RINGWAY_AM_WAKE.
 * To find the channels worth a look, exchange @rung for zero, and after it each
 * bell that is set (both acquire).
 *
 * To sleep: clear @watched, set @asleep, and set @stalled wherever room is
 * awaited; call membarrier(MEMBARRIER_CMD_GLOBAL_EXPEDITED), for which every
 * rank must have registered; look again at @rung, at each channel that has ever
 * been watched, and at each awaited @released; and poll() the endpoint, which
 * is readable while @asleep is zero. membarrier() does not reach kernel threads,
 * so the module puts a full fence where a sender has "then".
 */
#ifndef _UAPI_LINUX_RINGWAY_AM_H
#define _UAPI_LINUX_RINGWAY_AM_H

#include <linux/ringway.h>

#define RINGWAY_AM_MAX_RANKS	  1024
#define RINGWAY_AM_NAME_SIZE	  64
#define RINGWAY_AM_MIN_RING_BYTES 4096
#define RINGWAY_AM_MAX_RING_BYTES (64U << 20)

/* The longest payloads of an express slot, of a short record and of a message. */
#define RINGWAY_AM_MAX_EXPRESS 8
#define RINGWAY_AM_MAX_SHORT   240
#define RINGWAY_AM_MAX_PAYLOAD (1U << 30)

/* Keeps apart what different CPUs write. Some CPUs fetch cache lines in pairs. */
#define RINGWAY_AM_LINE 128

/**
 * struct ringway_am_roster - who is in the group; only the module writes it
 * @joined: how many ranks have joined. Until all have, a rank that goes frees
 *          its place; after that the count stays.
 * @cpus: how many CPUs the ranks could run on, between them, when they joined
 * @departed: how many entries @departures has (acquire)
 * @peers: how many an endpoint of <linux/ringway_am_peers.h> has gained (acquire).
 *         Its local ones count in @cpus.
 * @reserved: zero
 * @departures: the ranks that have gone for good, in the order of their going
 * @present: for each rank, whether it counts in @joined
 *
 * When the last rank joins, and after each departure, the module sets every
 * doorbell's @rung and wakes every rank.
 */
struct ringway_am_roster {
	__u32 joined;
	__u32 cpus;
	__u32 departed;
	__u32 peers;
	__u8 reserved[1008];
	__u16 departures[RINGWAY_AM_MAX_RANKS];
	__u8 present[RINGWAY_AM_MAX_RANKS];
};

/**
 * struct ringway_am_doorbell - how to get a rank's attention
 * @asleep: set by the rank, and cleared by the module when it wakes the rank
 * @congested: set by the rank while many of its replies wait for room. Others
 *             should then send it nothing but replies.
 * @gone: set by the module, which also clears @watched, when the rank departs
 * @reserved: zero
 * @watched: for each sender, whether the rank polls its channel unprompted
 * @collectives: how many collective operations the rank has finished
 * @reserved2: zero
 * @rung: a bell may be set, or the roster may have changed
 * @bells: for each sender, whether its channel may hold something new
 * @reserved3: zero
 */
struct ringway_am_doorbell {
	__u8 asleep;
	__u8 congested;
	__u8 gone;
	__u8 reserved[RINGWAY_AM_LINE - 3];
	__u8 watched[RINGWAY_AM_MAX_RANKS];
	__aligned_u64 collectives;
	__u8 reserved2[RINGWAY_AM_LINE - 8];
	__u8 rung;
	__u8 bells[RINGWAY_AM_MAX_RANKS];
	__u8 reserved3[RINGWAY_AM_LINE - 1];
};

struct ringway_am_control {
	struct ringway_am_roster roster;
	struct ringway_am_doorbell doorbells[];
};

/*
 * A record is a 64-bit header and a body, padded to 16 bytes. It takes at most
 * a quarter of the ring. @length is that of the body.
 *
 * The turn orders records among express messages. On each channel it starts at
 * RINGWAY_AM_FIRST_TURN, and each express message advances it.
 */
#define RINGWAY_AM_HEADER(turn, kind, handler, length) \
	((__u64)(length) << 32 | (__u64)(handler) << 16 | (__u64)(kind) << 8 | (turn))
#define RINGWAY_AM_TURN(header)	   ((__u8)(header))
#define RINGWAY_AM_KIND(header)	   ((__u8)((header) >> 8))
#define RINGWAY_AM_HANDLER(header) ((__u8)((header) >> 16))
#define RINGWAY_AM_LENGTH(header)  ((__u32)((header) >> 32))

#define RINGWAY_AM_RECORD_BYTES(length) (((length) + 8 + 15) / 16 * 16)

/* Turns are odd, so that no header is zero. */
#define RINGWAY_AM_FIRST_TURN	   1
#define RINGWAY_AM_NEXT_TURN(turn) ((__u8)((turn) + 2))
#define RINGWAY_AM_SLOT(turn)	   ((turn) >> 1 & 1)

/**
 * enum ringway_am_kind - what a record is
 * @RINGWAY_AM_SHORT: the body is a whole payload of up to RINGWAY_AM_MAX_SHORT
 * @RINGWAY_AM_PART: the body is a struct ringway_am_part
 * @RINGWAY_AM_WRAP: no body; the next record is at offset 0
 */
enum ringway_am_kind {
	RINGWAY_AM_SHORT,
	RINGWAY_AM_PART,
	RINGWAY_AM_WRAP,
};

/**
 * struct ringway_am_part - a piece of a long payload
 * @total: the length of the whole payload
 * @offset: where @data belongs in it. Pieces come in order, and one at offset 0
 *          discards an unfinished payload.
 * @data: the rest of the body
 */
struct ringway_am_part {
	__u32 total;
	__u32 offset;
	__u8 data[];
};

/**
 * struct ringway_am_slot - an express message
 * @header: as a short record's, or zero if the slot is free
 * @payload: up to RINGWAY_AM_MAX_EXPRESS bytes
 *
 * Both directions of a pair share one cache line of slots, so that an answer
 * goes back in the line that brought the question. A sender that finds slot
 * RINGWAY_AM_SLOT(turn) free (acquire) may use it in place of steps 1 and 2,
 * and then advances its turn. It never has to.
 */
struct ringway_am_slot {
	__aligned_u64 header;
	__aligned_u64 payload;
};

/**
 * struct ringway_am_channel - what one rank sends to another
 * @express: used only in the channel from the lower rank of a pair: [0] holds
 *           that rank's slots, and [1] the higher rank's
 * @reserved: zero
 * @released: the offset in @ring up to which the receiver is done
 * @stalled: set by the sender while it sleeps for room, or for the end of the
 *           receiver's congestion
 * @reserved2: zero
 * @ring: records, up to the end of the channel's ring_bytes
 */
struct ringway_am_channel {
	struct ringway_am_slot express[2][2];
	__u8 reserved[RINGWAY_AM_LINE - 64];
	__u32 released;
	__u8 stalled;
	__u8 reserved2[RINGWAY_AM_LINE - 5];
	__aligned_u64 ring[];
};

/* Where a channel is in the channel region. */
#define RINGWAY_AM_CHANNEL_OFFSET(size, ring_bytes, from, to) \
	(((__u64)(to) * (size) + (from)) * (ring_bytes))

/**
 * struct ringway_ioc_am_open - RINGWAY_AM_OPEN, on a context; returns a group
 * @header: no flags
 * @name: ends with a zero byte. Each effective user has names of its own in
 *        each network namespace. An empty name always gives a new group, which
 *        others reach only through its descriptor.
 * @size: the number of ranks, 1 to RINGWAY_AM_MAX_RANKS
 * @reserved: zero
 *
 * Finds the group of this name, or creates it. A group gives its name up when
 * all its ranks have joined, or when no file refers to it any more.
 *
 * EEXIST: the group has another size.
 */
struct ringway_ioc_am_open {
	struct ringway_ioc_header header;
	char name[RINGWAY_AM_NAME_SIZE];
	__u32 size;
	__u32 reserved;
};

#define RINGWAY_AM_OPEN RINGWAY_IOCTL(0x30)

/**
 * struct ringway_ioc_am_join - RINGWAY_AM_JOIN, on a group; returns an endpoint
 * @header: no flags
 * @rank: the place to take
 * @ring_bytes: the size of each channel: a multiple of RINGWAY_AM_MIN_RING_BYTES
 *              up to RINGWAY_AM_MAX_RING_BYTES, and the same for all ranks
 * @control: out: a struct ringway_am_control
 * @channels: out: the channels
 *
 * The rank goes when the endpoint is closed and its control region unmapped, or
 * when the calling process exits or calls execve(), whoever else has the file.
 *
 * EBUSY: the place is taken. EEXIST: other ranks chose another ring size.
 */
struct ringway_ioc_am_join {
	struct ringway_ioc_header header;
	__u32 rank;
	__u32 ring_bytes;
	struct ringway_region control;
	struct ringway_region channels;
};

#define RINGWAY_AM_JOIN RINGWAY_IOCTL(0x31)

/**
 * struct ringway_ioc_am_dismiss - RINGWAY_AM_DISMISS, on a group
 * @header: no flags
 * @rank: a rank whose process has ended. If its place is free, it departs
 *        without having joined, so that the others stop waiting for it.
 * @order: out: how many ranks departed before it; the group's size if it is
 *         still there
 */
struct ringway_ioc_am_dismiss {
	struct ringway_ioc_header header;
	__u32 rank;
	__u32 order;
};

#define RINGWAY_AM_DISMISS RINGWAY_IOCTL(0x32)

/**
 * struct ringway_ioc_am_wake - RINGWAY_AM_WAKE, on an endpoint
 * @header: no flags
 * @rank: the rank to wake, whose @asleep is cleared
 * @reserved: zero
 */
struct ringway_ioc_am_wake {
	struct ringway_ioc_header header;
	__u32 rank;
	__u32 reserved;
};

#define RINGWAY_AM_WAKE RINGWAY_IOCTL(0x33)

#endif
