// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Endpoints that gain peers: their tickets, and how they meet and part. */
#include <linux/file.h>
#include <linux/random.h>
#include <linux/shmem_fs.h>

#include "am/peers.h"

/* Nothing is allocated under it, because a process that is dying for lack of memory takes it. */
static DEFINE_MUTEX(peers_lock);

/* Those that can be met. One that is in here lasts while the lock is held. */
static DEFINE_XARRAY_ALLOC1(inviting);

static __le64 machine_of(const struct net *net)
{
	static siphash_key_t secret;

	get_random_once(&secret, sizeof(secret));
	return cpu_to_le64(siphash_1u64(net->net_cookie, &secret));
}

static struct ringway_peer *peer_alloc(const struct ringway_ticket *ticket)
{
	struct ringway_peer *peer = kzalloc(sizeof(*peer), GFP_KERNEL_ACCOUNT);

	if (peer)
		peer->ticket = *ticket;
	return peer;
}

static void peer_free(struct ringway_peer *peer)
{
	if (!peer)
		return;
	if (peer->group)
		ringway_group_put(peer->group);
	if (peer->channels)
		fput(peer->channels);
	kfree_sensitive(peer);
}

static int find(const struct ringway_peers *peers, const struct ringway_ticket *ticket)
{
	u32 count = ringway_peers_count(peers);

	for (u32 rank = 0; rank < count; rank++)
		if (ringway_tickets_match(&peers->at[rank]->ticket, ticket))
			return rank;
	return -ENOENT;
}

static void append(struct ringway_peers *peers, struct ringway_peer *peer)
{
	struct ringway_roster *roster = peers->endpoint->group->roster;
	u32 rank = peers->count;

	peers->at[rank] = peer;
	/* Whoever finds the entry must find it whole. */
	smp_store_release(&peers->count, rank + 1);
	/* A rank that sees the count must be able to ask for the entry. */
	smp_store_release(&roster->control->roster.peers, rank);
	ringway_roster_alert(roster, 0);
}

static u32 next_offer(const struct ringway_peers *peers)
{
	return ringway_ring_offer(peers->endpoint->group->roster->ring_bytes, peers->full_rings,
				  peers->locals + 1);
}

/* Makes @peer stand for @other, among @peers. */
static void bind_to(struct ringway_peers *peers, struct ringway_peer *peer,
		    const struct ringway_peers *other)
{
	peer->group = ringway_group_get(other->endpoint->group);
	peer->alias = other->count;
	peers->locals++;
	cpumask_or(&peers->cpus, &peers->cpus, &peer->group->roster->cpus);
	WRITE_ONCE(peers->endpoint->group->roster->control->roster.cpus,
		   cpumask_weight(&peers->cpus));
}

/* If it succeeds, the endpoint that @peer names has taken @mirror. */
static int pair_up(struct ringway_peers *peers, struct ringway_peer *peer,
		   struct ringway_peer *mirror)
{
	struct ringway_peers *other = xa_load(&inviting, le32_to_cpu(peer->ticket.id));
	const struct ringway_group_key *own = &peers->endpoint->group->key, *theirs;

	if (!other || !ringway_tickets_match(&other->at[0]->ticket, &peer->ticket))
		return -ESRCH;
	theirs = &other->endpoint->group->key;
	if (!uid_eq(own->user, theirs->user) || !net_eq(own->net, theirs->net))
		return -EPERM;
	if (other->count == RINGWAY_AM_MAX_RANKS)
		return -ENOSPC;

	peer->ring_bytes = min(next_offer(peers), next_offer(other));
	mirror->ring_bytes = peer->ring_bytes;
	mirror->side = 1;
	peer->channels = get_file(mirror->channels);
	bind_to(peers, peer, other);
	bind_to(other, mirror, peers);
	append(other, mirror);
	return 0;
}

/* Returns the peer's number. Sets those of the two entries that it keeps to NULL. */
static int enrol(struct ringway_peers *peers, struct ringway_peer **entry,
		 struct ringway_peer **mirror)
{
	struct ringway_peer *peer = *entry;
	int rank, err;

	guard(mutex)(&peers_lock);
	rank = find(peers, &peer->ticket);
	if (rank >= 0)
		return rank;
	if (!peers->id)
		return -EPIPE;
	rank = peers->count;
	if (rank == RINGWAY_AM_MAX_RANKS)
		return -ENOSPC;

	if (peer->link) {
		err = ringway_port_add_link(peer->link, rank);
		if (err)
			return err;
	} else if (mirror) {
		peer->error = pair_up(peers, peer, *mirror);
		if (!peer->error)
			*mirror = NULL;
	}
	append(peers, no_free_ptr(*entry));
	return rank;
}

static int meet_local(struct ringway_peers *peers, struct ringway_peer **entry)
{
	struct ringway_peer *mirror = peer_alloc(&peers->at[0]->ticket);
	struct file *channels;
	int rank;

	if (!mirror)
		return -ENOMEM;
	channels = shmem_file_setup("ringway-channels", 2 * RINGWAY_AM_MAX_RING_BYTES,
				    VM_NORESERVE);
	if (IS_ERR(channels)) {
		rank = PTR_ERR(channels);
	} else {
		mirror->channels = channels;
		rank = enrol(peers, entry, &mirror);
	}
	peer_free(mirror);
	return rank;
}

/* @ring_bytes is what the peer has offered in a hello, or 0 if this side is asking. */
static int meet_remote(struct ringway_peers *peers, struct ringway_peer **entry, u32 ring_bytes)
{
	struct ringway_link *link = ERR_PTR(-ENOTCONN);
	int rank;

	if (peers->door && (*entry)->ticket.port)
		link = ringway_door_make_link(peers->door, &(*entry)->ticket,
					      ring_bytes ?: RINGWAY_AM_MAX_RING_BYTES);
	if (link == ERR_PTR(-ENOMEM) || link == ERR_PTR(-ENOBUFS))
		return -ENOMEM;
	/* Its next hello may find a route. */
	if (IS_ERR(link) && ring_bytes)
		return PTR_ERR(link);
	if (IS_ERR(link)) {
		(*entry)->error = PTR_ERR(link);
		return enrol(peers, entry, NULL);
	}

	(*entry)->link = link;
	rank = enrol(peers, entry, NULL);
	if (*entry)
		ringway_link_destroy(link);
	else
		ringway_link_push(link);
	return rank;
}

static int meet(struct ringway_peers *peers, const struct ringway_ticket *ticket, u32 ring_bytes)
{
	int rank = find(peers, ticket);
	struct ringway_peer *peer;

	if (rank >= 0)
		return rank;
	if (ringway_peers_count(peers) == RINGWAY_AM_MAX_RANKS)
		return -ENOSPC;
	peer = peer_alloc(ticket);
	if (!peer)
		return -ENOMEM;
	if (ticket->machine == peers->at[0]->ticket.machine)
		rank = meet_local(peers, &peer);
	else
		rank = meet_remote(peers, &peer, ring_bytes);
	peer_free(peer);
	return rank;
}

/* Return: the number for the valid @ticket, -EPIPE after a departure, -ENOSPC or -ENOMEM. */
int ringway_peers_meet(struct ringway_peers *peers, const struct ringway_ticket *ticket)
{
	return meet(peers, ticket, 0);
}

static void admit(void *endpoint, const struct ringway_ticket *ticket, u32 ring_bytes)
{
	meet(ringway_endpoint_peers(endpoint), ticket, ring_bytes);
}

static int issue_ticket(struct ringway_peers *peers, const struct ringway_port *port)
{
	struct ringway_ticket ticket = {
		.version = RINGWAY_TICKET_VERSION,
		.machine = machine_of(peers->endpoint->group->key.net),
	};
	int err = get_random_bytes_wait(ticket.key, sizeof(ticket.key));
	u32 id;

	if (err)
		return err;
	if (port) {
		ticket.port = cpu_to_le16(port->udp.address.port);
		memcpy(ticket.ip, port->udp.address.ip, sizeof(ticket.ip));
	}
	peers->at[0] = peer_alloc(&ticket);
	if (!peers->at[0])
		return -ENOMEM;
	peers->count = 1;
	err = xa_alloc(&inviting, &id, peers, xa_limit_31b, GFP_KERNEL);
	if (err)
		return err;
	peers->id = id;
	peers->at[0]->ticket.id = cpu_to_le32(id);
	peers->at[0]->ticket.check = ringway_ticket_check(&peers->at[0]->ticket);
	return 0;
}

/* The caller gives the result to @endpoint and opens its door, or destroys it. */
struct ringway_peers *ringway_peers_create(struct ringway_endpoint *endpoint,
					   const struct ringway_ioc_am_invite *args)
{
	struct ringway_peers *peers = kvzalloc(sizeof(*peers), GFP_KERNEL_ACCOUNT);
	struct ringway_port *port = ringway_endpoint_port(endpoint);
	int err;

	if (!peers)
		return ERR_PTR(-ENOMEM);
	peers->endpoint = endpoint;
	peers->full_rings = args->full_rings;
	cpumask_copy(&peers->cpus, &endpoint->group->roster->cpus);
	err = issue_ticket(peers, port);
	if (!err && port) {
		peers->door = ringway_door_create(port);
		err = peers->door ? 0 : -ENOMEM;
	}
	if (err) {
		ringway_peers_destroy(peers);
		return ERR_PTR(err);
	}

	if (port) {
		peers->door->ticket = peers->at[0]->ticket;
		peers->door->full_rings = args->full_remote_rings;
		peers->door->admit = admit;
	}
	return peers;
}

/* After the roster shows the departure. Allocates nothing, and may be repeated. */
void ringway_peers_leave(struct ringway_peers *peers)
{
	scoped_guard(mutex, &peers_lock)
	{
		if (!peers->id)
			return;
		xa_erase(&inviting, peers->id);
		peers->id = 0;
	}
	for (u32 rank = 1; rank < peers->count; rank++) {
		const struct ringway_peer *peer = peers->at[rank];

		if (peer->group)
			ringway_roster_ring(peer->group->roster, 0, peer->alias);
	}
}

/* The endpoint has left its port, unless it never got @peers. */
void ringway_peers_destroy(struct ringway_peers *peers)
{
	ringway_peers_leave(peers);
	if (peers->endpoint->peers != peers)
		ringway_door_destroy(peers->door);
	else if (peers->door)
		ringway_door_flush(peers->door);
	for (u32 rank = 0; rank < peers->count; rank++) {
		peer_free(peers->at[rank]);
		cond_resched();
	}
	kvfree(peers);
}
