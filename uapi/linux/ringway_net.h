/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * Ringway's ABI for messages across machines.
 *
 * The ranks of one machine form a group as in <linux/ringway_am.h>. An endpoint
 * then listens on a UDP port, and connects a link to each rank elsewhere. Here
 * ranks have their numbers in the whole job, and so do a doorbell's @watched and
 * @bells.
 *
 * A link has a channel each way, and the module copies each record to the same
 * place in the peer's. It passes @released back, so whatever fits in the ring
 * also has room at the far end. Express slots are not used, and the turn stays
 * RINGWAY_AM_FIRST_TURN.
 *
 * Receiving is as on one machine, but no wake-up is ever owed to the sender. To
 * send, replace step 4: after a full fence, call RINGWAY_AM_PUSH unless the
 * link's @polled is set. Calling it needlessly sends gathered messages at once.
 */
#ifndef _UAPI_LINUX_RINGWAY_NET_H
#define _UAPI_LINUX_RINGWAY_NET_H

#include <linux/ringway_address.h>
#include <linux/ringway_am.h>

#define RINGWAY_NET_KEY_SIZE	   16
#define RINGWAY_NET_MIN_TIMEOUT_MS 100
#define RINGWAY_NET_MAX_TIMEOUT_MS 86400000

/**
 * enum ringway_link_state - which only ever rises
 * @RINGWAY_LINK_CONNECTING: the peer has not answered yet
 * @RINGWAY_LINK_UP: it has
 * @RINGWAY_LINK_LEFT: it has departed, and all that it sent is in the ring
 * @RINGWAY_LINK_SILENT: it has not answered for the port's time-out
 * @RINGWAY_LINK_BROKEN: one side wrote something that is not a record
 * @RINGWAY_LINK_CLOSED: this rank has departed, and the peer knows
 */
enum ringway_link_state {
	RINGWAY_LINK_CONNECTING,
	RINGWAY_LINK_UP,
	RINGWAY_LINK_LEFT,
	RINGWAY_LINK_SILENT,
	RINGWAY_LINK_BROKEN,
	RINGWAY_LINK_CLOSED,
};

/**
 * struct ringway_am_link - the start of a link's region; only the module writes it
 * @state: an enum ringway_link_state (acquire). Each change rings the peer's bell.
 * @polled: the module will look at the outbound ring unprompted
 * @reserved: zero
 * @ring_bytes: how much of each channel is in use. On a link that RINGWAY_AM_CONNECT
 *              did not make, it is 0 until the peer has answered, and a sender
 *              must keep within RINGWAY_AM_MIN_RING_BYTES until then.
 * @reserved2: zero
 * @doorbell: stands in for the peer's. Its @congested, @collectives and @gone
 *            follow the real one, and the rest stays zero.
 *
 * The outbound channel is at RINGWAY_AM_LINK_BYTES, and the inbound one follows.
 */
struct ringway_am_link {
	__u32 state;
	__u8 polled;
	__u8 reserved[3];
	__u32 ring_bytes;
	__u8 reserved2[RINGWAY_AM_LINE - 12];
	struct ringway_am_doorbell doorbell;
};

#define RINGWAY_AM_LINK_BYTES 4096

/**
 * struct ringway_ioc_am_listen - RINGWAY_AM_LISTEN, on an endpoint
 * @header: no flags
 * @address: a local one, and the lowest port to try, or 0 for any; out: the port
 * @last_port: the highest port to try
 * @rank: this rank's number in the job
 * @size: the job's number of ranks, up to RINGWAY_AM_MAX_RANKS
 * @ring_bytes: the size of each link's channels, with the limits of RINGWAY_AM_JOIN
 * @timeout_ms: after how long a silent peer counts as departed
 * @line_megabits: the speed of the interface, for congestion control
 *
 * Binds a socket in the caller's network namespace, with the caller's rights.
 * When the rank departs, the module still delivers what it had sent, and then
 * closes the socket.
 *
 * EBUSY: it listens already. EADDRINUSE: every port of the range is taken.
 */
struct ringway_ioc_am_listen {
	struct ringway_ioc_header header;
	struct ringway_address address;
	__u32 last_port;
	__u32 rank;
	__u32 size;
	__u32 ring_bytes;
	__u32 timeout_ms;
	__u32 line_megabits;
};

#define RINGWAY_AM_LISTEN RINGWAY_IOCTL(0x34)

/**
 * struct ringway_ioc_am_connect - RINGWAY_AM_CONNECT, on an endpoint that listens
 * @header: no flags
 * @address: where the peer listens, with the same @ring_bytes
 * @key: random, known to both ranks, and never used for this pair of numbers before
 * @rank: the peer's number in the job
 * @reserved: zero
 * @link: out: its region of the endpoint's file
 *
 * Returns at once. The peer has to connect too, within the time-out.
 *
 * EBUSY: that rank has a link. ENETUNREACH and the like: there is no route.
 */
struct ringway_ioc_am_connect {
	struct ringway_ioc_header header;
	struct ringway_address address;
	__u8 key[RINGWAY_NET_KEY_SIZE];
	__u32 rank;
	__u32 reserved;
	struct ringway_region link;
};

#define RINGWAY_AM_CONNECT RINGWAY_IOCTL(0x35)

/* On an endpoint. Its argument is no pointer, but the rank whose link has new records. */
#define RINGWAY_AM_PUSH RINGWAY_IOCTL(0x36)

/*
 * On an endpoint, with a bare struct ringway_ioc_header. The rank departs from
 * its links, and waits until each peer has what it had sent, or is gone.
 */
#define RINGWAY_AM_HANG_UP RINGWAY_IOCTL(0x37)

#endif
