/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What an endpoint that gains peers is known by, on any machine. */
#ifndef RINGWAY_NET_TICKET_H
#define RINGWAY_NET_TICKET_H

#include <linux/ringway_am_peers.h>
#include <linux/siphash.h>

#define RINGWAY_TICKET_VERSION 1

/**
 * struct ringway_ticket - an endpoint's name and key
 * @version: of this layout
 * @reserved: zero
 * @port: where it listens, or 0
 * @id: among its machine's endpoints. A later one may get the same.
 * @machine: random for each network namespace
 * @ip: as in struct ringway_address
 * @key: random, so it also tells endpoints apart
 * @reserved2: zero
 * @check: the SipHash of all before it, which catches a damaged ticket
 */
struct ringway_ticket {
	u8 version;
	u8 reserved;
	__le16 port;
	__le32 id;
	__le64 machine;
	__be32 ip[4];
	__le64 key[2];
	__le64 reserved2;
	__le64 check;
} __aligned(8);

static_assert(sizeof(struct ringway_ticket) == RINGWAY_AM_TICKET_SIZE);

static inline siphash_key_t ringway_ticket_key(const struct ringway_ticket *ticket)
{
	return (siphash_key_t){ { le64_to_cpu(ticket->key[0]), le64_to_cpu(ticket->key[1]) } };
}

static inline __le64 ringway_ticket_check(const struct ringway_ticket *ticket)
{
	siphash_key_t key = ringway_ticket_key(ticket);

	return cpu_to_le64(siphash(ticket, offsetof(struct ringway_ticket, check), &key));
}

static inline bool ringway_ticket_is_valid(const struct ringway_ticket *ticket)
{
	return ticket->version == RINGWAY_TICKET_VERSION &&
	       ticket->check == ringway_ticket_check(ticket);
}

static inline bool ringway_tickets_match(const struct ringway_ticket *a,
					 const struct ringway_ticket *b)
{
	return !((a->key[0] ^ b->key[0]) | (a->key[1] ^ b->key[1]));
}

static inline struct ringway_address ringway_ticket_address(const struct ringway_ticket *ticket)
{
	struct ringway_address address = { .port = le16_to_cpu(ticket->port) };

	memcpy(address.ip, ticket->ip, sizeof(address.ip));
	return address;
}

/* The size of ring to offer the @nth peer, as struct ringway_ioc_am_invite says. */
static inline u32 ringway_ring_offer(u32 full_bytes, u32 full_rings, u32 nth)
{
	u64 share = div_u64((u64)full_bytes * full_rings, nth);

	return min_t(u64, full_bytes,
		     max_t(u64, round_down(share, RINGWAY_AM_MIN_RING_BYTES),
			   RINGWAY_AM_SMALL_RING_BYTES));
}

#endif
