/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * Ringway's ABI for endpoints that gain peers at any time.
 *
 * The endpoint joins a group of one, listens if it wants remote peers, as rank 0
 * of RINGWAY_AM_MAX_RANKS, and then gets its ticket. The module numbers its peers
 * from 1, whichever side asked, and never uses a number again. For each it raises
 * the roster's @peers and sets the doorbell's @rung. The endpoint's @watched and
 * @bells, RINGWAY_AM_WAKE and RINGWAY_AM_PUSH go by these numbers.
 *
 * Channels work as in <linux/ringway_am.h> and <linux/ringway_net.h>. A peer's
 * departure is not in the roster: the module sets its doorbell's @gone (release),
 * and then rings its bell.
 */
#ifndef _UAPI_LINUX_RINGWAY_AM_PEERS_H
#define _UAPI_LINUX_RINGWAY_AM_PEERS_H

#include <linux/ringway_net.h>

#define RINGWAY_AM_TICKET_SIZE 64

/* Rings do not shrink below this. */
#define RINGWAY_AM_SMALL_RING_BYTES (32U << 10)

/**
 * struct ringway_ioc_am_invite - RINGWAY_AM_INVITE, on the endpoint of a group of one
 * @header: no flags
 * @full_rings: for this many local peers the endpoint offers the ring size of
 *              RINGWAY_AM_JOIN, and for the Nth after that @full_rings / N of it.
 *              A pair gets the smaller of its two offers.
 * @full_remote_rings: the same for remote peers and RINGWAY_AM_LISTEN
 * @ticket: out: names the endpoint, and holds its key
 *
 * Afterwards RINGWAY_AM_LISTEN and RINGWAY_AM_CONNECT are refused.
 *
 * EBUSY: it has a ticket already.
 */
struct ringway_ioc_am_invite {
	struct ringway_ioc_header header;
	__u32 full_rings;
	__u32 full_remote_rings;
	__u8 ticket[RINGWAY_AM_TICKET_SIZE];
};

#define RINGWAY_AM_INVITE RINGWAY_IOCTL(0x38)

/**
 * struct ringway_ioc_am_meet - RINGWAY_AM_MEET, on an endpoint that has a ticket
 * @header: no flags
 * @ticket: of the endpoint that is to be a peer, unless it is one already
 * @rank: out: its number, or 0 for the endpoint's own ticket
 * @reserved: zero
 *
 * Returns at once. One that cannot be reached gets a number all the same.
 *
 * EINVAL: that is no ticket. ENOSPC: all the numbers are used.
 */
struct ringway_ioc_am_meet {
	struct ringway_ioc_header header;
	__u8 ticket[RINGWAY_AM_TICKET_SIZE];
	__u32 rank;
	__u32 reserved;
};

#define RINGWAY_AM_MEET RINGWAY_IOCTL(0x39)

/**
 * struct ringway_ioc_am_get_peer - RINGWAY_AM_GET_PEER, on an endpoint that has a ticket
 * @header: no flags
 * @rank: from 0 to the roster's @peers. All that follows is output.
 * @error: 0, or why the peer could not be reached, and then it has no regions.
 *         ESRCH: it has gone. EPERM: it is another user's. ENOSPC: its numbers are
 *         used up. ENOTCONN: it is remote, and one of the two does not listen.
 *         Others are about the route.
 * @ticket: the peer's
 * @address: where it listens, if it does
 * @ring_bytes: the size of each of the two channels
 * @alias: if it is local: its number for this endpoint, in its @watched and @bells
 * @side: if it is local: which of the two channels is outbound. Side 0 counts as
 *        the lower rank of the pair.
 * @reserved: zero
 * @control: if it is local: its control region. Otherwise the length is zero.
 * @channels: if it is local: the two channels. If it is remote: the link's region.
 */
struct ringway_ioc_am_get_peer {
	struct ringway_ioc_header header;
	__u32 rank;
	__u32 error;
	__u8 ticket[RINGWAY_AM_TICKET_SIZE];
	struct ringway_address address;
	__u32 ring_bytes;
	__u32 alias;
	__u32 side;
	__u32 reserved;
	struct ringway_region control;
	struct ringway_region channels;
};

#define RINGWAY_AM_GET_PEER RINGWAY_IOCTL(0x3a)

#endif
