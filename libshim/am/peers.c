// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The peers that an endpoint gains after its start. The module numbers them; this maps them. */
#include <sys/mman.h>

#include <ringway/address.h>
#include <ringway/am_peers.h>

#include "am.h"

#define READ_WRITE (PROT_READ | PROT_WRITE)

static int describe(const struct endpoint *self, unsigned int rank,
		    struct ringway_ioc_am_get_peer *peer)
{
	*peer = (struct ringway_ioc_am_get_peer){ .rank = rank };
	return ringway_ioctl(self->group.fd, RINGWAY_AM_GET_PEER, peer, "look a peer up");
}

static void unmap(const struct mapping *mapping)
{
	if (mapping->start)
		munmap(mapping->start, mapping->bytes);
}

static void *map(const struct endpoint *self, const struct ringway_region *region,
		 struct mapping *mapping)
{
	*mapping = (struct mapping){ ringway_map(self->group.fd, region, READ_WRITE),
				     region->length };
	return mapping->start;
}

static int map_local(struct endpoint *self, struct peer *peer,
		     const struct ringway_ioc_am_get_peer *found)
{
	struct ringway_am_control *control = map(self, &found->control, &peer->control);
	char *channels = control ? map(self, &found->channels, &peer->channels) : NULL;

	if (!channels) {
		unmap(&peer->control);
		return -ENOMEM;
	}
	peer->place.seat = peer->rank;
	peer->alias = found->alias;
	peer->doorbell = control->doorbells;
	ringway_am_use_channels(peer, (void *)(channels + (size_t)found->side * found->ring_bytes),
				(void *)(channels + (size_t)!found->side * found->ring_bytes),
				found->ring_bytes, found->side);
	self->group.seats++;
	return 0;
}

/* One that could not be reached gets a link that has ended, so that it departs like any other. */
static void *make_dead_link(struct endpoint *self, struct peer *peer)
{
	size_t bytes = RINGWAY_AM_LINK_BYTES + 2 * RINGWAY_AM_MIN_RING_BYTES;
	struct ringway_am_link *link = mmap(NULL, bytes, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
					    -1, 0);

	if (link == MAP_FAILED) {
		ringway_fail_errno("cannot map memory for a peer");
		return NULL;
	}
	peer->channels = (struct mapping){ link, bytes };
	link->doorbell.gone = 1;
	poke(&self->doorbell->bells[peer->rank], 1);
	poke(&self->doorbell->rung, 1);
	return link;
}

static int map_remote(struct endpoint *self, struct peer *peer,
		      const struct ringway_ioc_am_get_peer *found)
{
	peer->place = (struct place){ REMOTE, .address = found->address };
	peer->unreachable = found->error;
	peer->place.link = found->error ? make_dead_link(self, peer) :
					  map(self, &found->channels, &peer->channels);
	if (!peer->place.link)
		return -ENOMEM;
	ringway_am_use_link(peer, found->ring_bytes ?: RINGWAY_AM_MIN_RING_BYTES);
	return 0;
}

static int take_on(struct endpoint *self, unsigned int rank)
{
	struct ringway_ioc_am_get_peer found;
	int err = describe(self, rank, &found);
	struct peer *peer;

	if (err)
		return err;
	peer = ringway_am_blank_peer(self, rank);
	err = found.control.length ? map_local(self, peer, &found) : map_remote(self, peer, &found);
	if (err)
		return err;
	ringway_am_judge_crowding(self);
	self->fast.size++;
	return 0;
}

/* Takes on every peer up to number @last. */
int ringway_am_gain_peers(struct endpoint *self, unsigned int last)
{
	int err = 0;

	while (!err && self->fast.size <= last)
		err = take_on(self, self->fast.size);
	return err;
}

/* Frees the rings of a local peer that has been seen off. The program may still write there. */
void ringway_am_retire_peer(struct endpoint *self, struct peer *peer)
{
	if (!peer->control.start)
		return;
	peer->in.opened = false;
	/* Locked memory cannot be removed. */
	munlock(peer->channels.start, peer->channels.bytes);
	madvise(peer->channels.start, peer->channels.bytes, MADV_REMOVE);
	self->group.seats--;
	ringway_am_judge_crowding(self);
}

void ringway_am_unmap_peer(const struct peer *peer)
{
	unmap(&peer->control);
	unmap(&peer->channels);
}

int ringway_am_fail_unreachable(const struct peer *peer)
{
	char address[RINGWAY_ADDRESS_SIZE];

	switch (peer->unreachable) {
	case ESRCH:
		return ringway_fail(-EPIPE, "rank %u had already left, exited or been killed",
				    peer->rank);
	case EPERM:
		return ringway_fail(-EPIPE, "rank %u belongs to another user", peer->rank);
	case ENOSPC:
		return ringway_fail(-EPIPE, "rank %u has had all its %u peers", peer->rank,
				    RINGWAY_AM_MAX_RANKS - 1);
	case ENOTCONN:
		return ringway_fail(-EPIPE,
				    "rank %u is on another machine, and %s listen on the network",
				    peer->rank,
				    peer->place.address.port ? "this endpoint does not" :
							       "does not");
	default:
		return ringway_fail(-EPIPE, "cannot reach rank %u at %s: %s", peer->rank,
				    ringway_address_text(&peer->place.address, address),
				    strerror(peer->unreachable));
	}
}

static int check_open(const struct endpoint *self)
{
	if (self->group.gains_peers)
		return 0;
	return ringway_fail(-ENOTSUP, "only an endpoint from ringway_am_open() has tickets");
}

int ringway_am_ticket(const struct ringway_endpoint *endpoint, unsigned int rank,
		      struct ringway_am_ticket *ticket)
{
	const struct endpoint *self = endpoint_of(endpoint);
	struct ringway_ioc_am_get_peer found;
	int err = check_open(self) ?: ringway_am_check_rank(self, rank);

	if (!err)
		err = describe(self, rank, &found);
	if (!err)
		memcpy(ticket->bytes, found.ticket, sizeof(ticket->bytes));
	return err;
}

int ringway_am_connect(struct ringway_endpoint *endpoint, const struct ringway_am_ticket *ticket)
{
	struct endpoint *self = endpoint_of(endpoint);
	struct ringway_ioc_am_meet args = {};
	int err = check_open(self);

	memcpy(args.ticket, ticket->bytes, sizeof(args.ticket));
	if (!err)
		err = ringway_ioctl(self->group.fd, RINGWAY_AM_MEET, &args, "connect");
	if (!err)
		err = ringway_am_gain_peers(self, args.rank);
	return err ?: (int)args.rank;
}
