// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What an endpoint's file does for its peers. */
#include "am/peers.h"
#include "core/file.h"

static int adopt(struct ringway_endpoint *endpoint, struct ringway_peers *peers,
		 struct ringway_call *call)
{
	const struct ringway_port *port = peers->door ? peers->door->port : NULL;

	if (endpoint->group->roster->size != 1 ||
	    (port &&
	     (port->rank || READ_ONCE(port->link_count) || port->size != RINGWAY_AM_MAX_RANKS)))
		return ringway_fail(call, -EINVAL, "a rank of a job cannot gain peers");

	guard(mutex)(&endpoint->lock);
	if (endpoint->departed)
		return ringway_fail(call, -EPIPE, "this rank has departed");
	if (endpoint->peers)
		return ringway_fail(call, -EBUSY, "this endpoint has a ticket already");
	/* Whoever finds them must find them whole. */
	smp_store_release(&endpoint->peers, peers);
	if (peers->door)
		ringway_door_open(peers->door);
	return 0;
}

int ringway_peers_invite(void *endpoint, void *data, struct ringway_call *call)
{
	struct ringway_ioc_am_invite *args = data;
	struct ringway_peers *peers = ringway_peers_create(endpoint, args);
	int err;

	if (IS_ERR(peers))
		return PTR_ERR(peers);
	err = adopt(endpoint, peers, call);
	if (err)
		ringway_peers_destroy(peers);
	else
		memcpy(args->ticket, &peers->at[0]->ticket, sizeof(args->ticket));
	return err;
}

static int fail_without_ticket(struct ringway_call *call)
{
	return ringway_fail(call, -ENOTCONN, "this endpoint has no ticket");
}

static int fail_without_peer(struct ringway_call *call, u32 rank)
{
	return ringway_fail(call, -EINVAL, "there is no peer %u", rank);
}

int ringway_peers_connect(void *endpoint, void *data, struct ringway_call *call)
{
	struct ringway_peers *peers = ringway_endpoint_peers(endpoint);
	struct ringway_ioc_am_meet *args = data;
	struct ringway_ticket ticket;
	int rank;

	if (args->reserved)
		return -EINVAL;
	if (!peers)
		return fail_without_ticket(call);
	memcpy(&ticket, args->ticket, sizeof(ticket));
	if (!ringway_ticket_is_valid(&ticket))
		return ringway_fail(call, -EINVAL, "that is no ticket of this version of Ringway");

	rank = ringway_peers_meet(peers, &ticket);
	if (rank == -ENOSPC)
		return ringway_fail(call, rank, "an endpoint has at most %u peers in its life",
				    RINGWAY_AM_MAX_RANKS - 1);
	if (rank == -EPIPE)
		return ringway_fail(call, rank, "this rank has departed");
	args->rank = rank;
	return min(rank, 0);
}

/* Each peer has two regions. Their offsets only name them, so they are a page apart. */
static u64 first_page(const struct ringway_endpoint *endpoint)
{
	return (endpoint->control.offset + endpoint->control.length) >> PAGE_SHIFT;
}

static void find_regions(const struct ringway_peers *peers, const struct ringway_peer *peer,
			 u64 rank, struct ringway_region *control, struct ringway_region *channels)
{
	*control = (struct ringway_region){ (first_page(peers->endpoint) + 2 * rank) * PAGE_SIZE };
	*channels = (struct ringway_region){ control->offset + PAGE_SIZE };
	if (peer->group) {
		control->length = ringway_roster_control_bytes(peer->group->roster);
		channels->length = PAGE_ALIGN(2 * peer->ring_bytes);
	} else if (peer->link) {
		channels->length = ringway_link_bytes(peer->link->ring_bytes);
	}
}

int ringway_peers_describe(void *endpoint, void *data, struct ringway_call *call)
{
	struct ringway_peers *peers = ringway_endpoint_peers(endpoint);
	struct ringway_ioc_am_get_peer *args = data;
	const struct ringway_peer *peer;

	if (args->reserved)
		return -EINVAL;
	if (!peers)
		return fail_without_ticket(call);
	peer = ringway_peers_at(peers, args->rank);
	if (!peer)
		return fail_without_peer(call, args->rank);

	args->error = -peer->error;
	memcpy(args->ticket, &peer->ticket, sizeof(args->ticket));
	args->address = ringway_ticket_address(&peer->ticket);
	args->ring_bytes = peer->link ? peer->link->ring_bytes : peer->ring_bytes;
	args->alias = peer->alias;
	args->side = peer->side;
	find_regions(peers, peer, args->rank, &args->control, &args->channels);
	return 0;
}

int ringway_peers_map(struct ringway_peers *peers, struct vm_area_struct *vma)
{
	u64 rank = (vma->vm_pgoff - first_page(peers->endpoint)) / 2;
	const struct ringway_peer *peer = ringway_peers_at(peers, rank);
	struct ringway_region control, channels;

	if (!peer)
		return -EINVAL;
	find_regions(peers, peer, rank, &control, &channels);
	if (ringway_vma_is(vma, &control))
		return ringway_map_control(peer->group, &control, vma);
	if (peer->link)
		return ringway_vma_prepare(vma, &channels, true) ?:
			       ringway_port_map(peer->link->port, rank, vma);
	return ringway_map_channels(peer->channels, &channels, vma);
}

int ringway_peers_wake(struct ringway_peers *peers, u32 rank, struct ringway_call *call)
{
	const struct ringway_peer *peer = ringway_peers_at(peers, rank);

	if (!peer || !peer->group)
		return fail_without_peer(call, rank);
	ringway_roster_wake(peer->group->roster, 0);
	return 0;
}
