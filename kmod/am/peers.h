/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGWAY_AM_PEERS_H
#define RINGWAY_AM_PEERS_H

#include "am/endpoint.h"
#include "net/door.h"

/**
 * struct ringway_peer - another endpoint, as one sees it; fixed once it has a number
 * @ticket: its own
 * @error: why it could not be reached, or 0
 * @link: if it is remote. The port frees it.
 * @group: if it is local, a reference to its group of one, for its doorbell
 * @channels: and one to the pair's sparse shared memory
 * @ring_bytes: of each of the two channels there
 * @side: which of them is outbound
 * @alias: its number for this endpoint
 */
struct ringway_peer {
	struct ringway_ticket ticket;
	int error;
	struct ringway_link *link;
	struct ringway_group *group;
	struct file *channels;
	u32 ring_bytes;
	u32 side;
	u32 alias;
};

/**
 * struct ringway_peers - what an endpoint with a ticket has besides
 * @endpoint: which frees it
 * @door: its port's, if it listens
 * @full_rings: as in struct ringway_ioc_am_invite
 * @id: among the endpoints that can be met, or 0 once it cannot
 * @locals: how many of its peers are local
 * @cpus: where it and they could run when they joined
 * @count: the entries of @at (release)
 * @at: by number. The first is the endpoint itself, and has only a ticket.
 *
 * One lock in peers.c protects all changes, so that a pair is made in one step.
 */
struct ringway_peers {
	struct ringway_endpoint *endpoint;
	struct ringway_door *door;
	u32 full_rings;
	u32 id;
	u32 locals;
	struct cpumask cpus;
	u32 count;
	struct ringway_peer *at[RINGWAY_AM_MAX_RANKS];
};

static inline struct ringway_peers *ringway_endpoint_peers(struct ringway_endpoint *endpoint)
{
	/* They must not be used before they are whole. */
	return smp_load_acquire(&endpoint->peers);
}

static inline u32 ringway_peers_count(const struct ringway_peers *peers)
{
	/* An entry must not be used before it is whole. */
	return smp_load_acquire(&peers->count);
}

/* Returns NULL if there is none, for any @rank. */
static inline struct ringway_peer *ringway_peers_at(const struct ringway_peers *peers, u64 rank)
{
	if (rank >= ringway_peers_count(peers))
		return NULL;
	return peers->at[array_index_nospec((u32)rank, RINGWAY_AM_MAX_RANKS)];
}

/* peers.c */
struct ringway_peers *ringway_peers_create(struct ringway_endpoint *endpoint,
					   const struct ringway_ioc_am_invite *args);
int ringway_peers_meet(struct ringway_peers *peers, const struct ringway_ticket *ticket);
void ringway_peers_leave(struct ringway_peers *peers);
void ringway_peers_destroy(struct ringway_peers *peers);

/* peers_file.c */
int ringway_peers_invite(void *endpoint, void *data, struct ringway_call *call);
int ringway_peers_connect(void *endpoint, void *data, struct ringway_call *call);
int ringway_peers_describe(void *endpoint, void *data, struct ringway_call *call);
int ringway_peers_map(struct ringway_peers *peers, struct vm_area_struct *vma);
int ringway_peers_wake(struct ringway_peers *peers, u32 rank, struct ringway_call *call);

#endif
