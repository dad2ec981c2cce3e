/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGWAY_NET_DOOR_H
#define RINGWAY_NET_DOOR_H

#include <linux/kfifo.h>

#include "net/link.h"
#include "net/totals.h"

/* More than this wait for their senders to try again. */
#define RINGWAY_DOOR_BACKLOG 64

/**
 * struct ringway_hello - the body of a datagram that asks for a link, or answers that
 * @ticket: the sender's. On the wire its key is masked.
 * @nonce: random, for the mask
 * @ring_bytes: the most that the sender's rings can hold
 * @alias: its number for the receiver, which that is to send from
 */
struct ringway_hello {
	struct ringway_ticket ticket;
	__le64 nonce;
	__le64 ring_bytes;
	__le64 alias;
};

/**
 * struct ringway_door - lets whoever has a port's ticket make a link to it
 * @port: which frees the door
 * @ticket: set by the owner
 * @full_rings: set by the owner, as in struct ringway_ioc_am_invite
 * @admit: set by the owner: gets the port's owner.data, and makes a peer of
 *         @ticket, with rings of at most @ring_bytes. It may sleep.
 * @memcg: pays for what @admit allocates
 * @work: answers @hellos
 * @lock: serialises additions to @hellos
 * @hellos: those that had the key
 */
struct ringway_door {
	struct ringway_port *port;
	struct ringway_ticket ticket;
	u32 full_rings;
	void (*admit)(void *data, const struct ringway_ticket *ticket, u32 ring_bytes);
	struct mem_cgroup *memcg;
	struct work_struct work;
	spinlock_t lock;
	DECLARE_KFIFO(hellos, struct ringway_hello, RINGWAY_DOOR_BACKLOG);
};

struct ringway_door *ringway_door_create(struct ringway_port *port);
void ringway_door_destroy(struct ringway_door *door);
struct ringway_link *ringway_door_make_link(struct ringway_door *door,
					    const struct ringway_ticket *ticket, u32 ring_bytes);
void ringway_door_greet(struct ringway_link *link);
enum ringway_total ringway_door_knock(struct ringway_port *port, const struct sk_buff *skb, u32 at,
				      u32 size);

static inline void ringway_door_open(struct ringway_door *door)
{
	/* Whoever finds the door must find it whole. */
	smp_store_release(&door->port->door, door);
}

/* After ringway_port_leave(), waits until no call of @door->admit is running. */
static inline void ringway_door_flush(struct ringway_door *door)
{
	flush_work(&door->work);
}

#endif
