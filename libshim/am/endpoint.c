// SPDX-License-Identifier: GPL-2.0 OR MIT
/* An endpoint's private state over its group's memory, and the checks that many calls make. */
#include <stdlib.h>

#include <ringway/address.h>

#include "am.h"

#define DEFAULT_RING_BYTES (512U << 10)
#define DEFAULT_RANK_BYTES (1536U << 10)
#define DEFAULT_HELD_BYTES (2U << 30)
#define DEFAULT_SPIN_US	   200

size_t ringway_am_default_ring_bytes(unsigned int size)
{
	size_t share = MIN(DEFAULT_RANK_BYTES / MAX(size, 1), DEFAULT_RING_BYTES);

	return MAX(share - share % RINGWAY_AM_MIN_RING_BYTES, RINGWAY_AM_MIN_RING_BYTES);
}

/* Between two seats. */
static struct ringway_am_channel *channel_between(const struct membership *group, unsigned int from,
						  unsigned int to)
{
	return (void *)(group->channels +
			RINGWAY_AM_CHANNEL_OFFSET(group->seats, group->ring_bytes, from, to));
}

/* The caller sets the peer's place and doorbell, and then gives it channels or a link. */
struct peer *ringway_am_blank_peer(struct endpoint *self, unsigned int rank)
{
	struct peer *peer = &self->peers[rank];

	*peer = (struct peer){ .rank = rank, .alias = self->fast.rank };
	peer->in.turn = RINGWAY_AM_FIRST_TURN;
	peer->out.route = &self->fast.routes[rank];
	*peer->out.route = (struct ringway_am_route){ .turn = RINGWAY_AM_FIRST_TURN };
	TAILQ_INIT(&peer->out.queue);
	TAILQ_INIT(&peer->in.kept);
	return peer;
}

static void start_rings(struct peer *peer)
{
	struct ringway_am_route *route = peer->out.route;

	peer->in.head = peer->in.channel->ring;
	peer->in.release_at = peer->in.head + peer->capacity / 4 / sizeof(*peer->in.head);
	peer->out.limit = peer->out.channel->ring;
	peer->out.window = peer->out.limit;
	route->tail = peer->out.limit;
	route->limit = peer->out.limit;
	route->watched = &peer->doorbell->watched[peer->alias];
}

/* This rank @is_higher of the pair, or lower, or sends to itself. */
void ringway_am_use_channels(struct peer *peer, struct ringway_am_channel *out,
			     struct ringway_am_channel *in, size_t ring_bytes, bool is_higher)
{
	struct ringway_am_channel *from_lower = is_higher ? in : out;

	peer->capacity = ring_bytes - sizeof(*out);
	peer->in.channel = in;
	peer->in.express = from_lower->express[!is_higher && in != out];
	peer->out.channel = out;
	peer->out.route->express = from_lower->express[is_higher];
	start_rings(peer);
}

/* A link carries no express messages, so its slots are always full one way and empty the other. */
void ringway_am_use_link(struct peer *peer, size_t ring_bytes)
{
	char *channels = (char *)peer->place.link + RINGWAY_AM_LINK_BYTES;

	ringway_am_size_link(peer);
	peer->doorbell = &peer->place.link->doorbell;
	peer->in.channel = (void *)(channels + ring_bytes);
	peer->in.express = peer->in.channel->express[0];
	peer->out.channel = (void *)channels;
	peer->out.route->express = peer->out.channel->express[0];
	peer->out.route->express[RINGWAY_AM_SLOT(RINGWAY_AM_FIRST_TURN)].header = 1;
	start_rings(peer);
}

static void peer_init(struct endpoint *self, unsigned int rank)
{
	const struct membership *group = &self->group;
	struct peer *peer = ringway_am_blank_peer(self, rank);
	unsigned int own = ringway_am_place(group, group->rank).seat, seat;

	peer->place = ringway_am_place(group, rank);
	if (peer->place.link) {
		ringway_am_use_link(peer, group->remote_ring_bytes);
		return;
	}
	seat = peer->place.seat;
	peer->doorbell = &group->control->doorbells[seat];
	ringway_am_use_channels(peer, channel_between(group, own, seat),
				channel_between(group, seat, own), group->ring_bytes, own > seat);
}

void ringway_am_judge_crowding(struct endpoint *self)
{
	self->crowded = self->group.seats > ringway_am_peek(&self->group.control->roster.cpus);
}

static void endpoint_init(struct endpoint *self, const struct membership *group)
{
	self->group = *group;
	self->group.held_bytes = group->held_bytes ?: DEFAULT_HELD_BYTES;
	self->doorbell = &group->control->doorbells[ringway_am_place(group, group->rank).seat];
	self->fast.rank = group->rank;
	self->fast.size = group->size;
	self->fast.rung = &self->doorbell->rung;
	ringway_am_judge_crowding(self);
	self->spin_us = DEFAULT_SPIN_US;
	self->blamed = -1;
	self->last_collective = UINT64_MAX;

	TAILQ_INIT(&self->kept);
	TAILQ_INIT(&self->spares);
	for (unsigned int i = 0; i < HANDLER_NUMBERS; i++)
		TAILQ_INIT(&self->handlers[i].kept);
	for (unsigned int rank = 0; rank < group->size; rank++)
		peer_init(self, rank);
}

static void endpoint_free(struct endpoint *self)
{
	free(self->scratch);
	free(self->departures);
	free(self->fast.routes);
	free(self->peers);
	free(self);
}

/* Makes an endpoint of a complete @group, whose memory and file stay the caller's. */
int ringway_am_attach(const struct membership *group, struct ringway_endpoint **endpoint)
{
	const size_t route_size = sizeof(struct ringway_am_route);
	const unsigned int most = ringway_am_most_ranks(group);
	struct endpoint *self = calloc(1, sizeof(*self));

	if (!self)
		return ringway_fail_memory();
	self->peers = calloc(most, sizeof(*self->peers));
	self->fast.routes = aligned_alloc(route_size, most * route_size);
	self->departures = calloc(most, sizeof(*self->departures));
	if (!self->peers || !self->fast.routes || !self->departures) {
		endpoint_free(self);
		return ringway_fail_memory();
	}

	endpoint_init(self, group);
	*endpoint = &self->fast;
	return 0;
}

/* Sends what is queued, as far as the receivers live to take it, and frees the endpoint. */
void ringway_am_detach(struct endpoint *self)
{
	struct message *message, *next;
	struct peer *peer;

	for (peer = self->peers; peer < self->peers + self->fast.size; peer++)
		ringway_am_unreserve(self, peer);
	/* Messages that nobody will receive must not stop the ones that are still to go. */
	self->leaving = true;
	ringway_am_flush(&self->fast, RINGWAY_FOREVER);

	for (peer = self->peers; peer < self->peers + self->fast.size; peer++) {
		ringway_am_drop_queue(self, peer);
		ringway_am_drop_assembly(self, peer);
		ringway_am_unmap_peer(peer);
	}
	for (message = TAILQ_FIRST(&self->kept); message; message = next) {
		next = TAILQ_NEXT(message, age);
		ringway_am_drop(self, message);
	}
	ringway_am_free_spares(self);
	endpoint_free(self);
}

int ringway_am_check_rank(const struct endpoint *self, unsigned int rank)
{
	if (rank < self->fast.size)
		return 0;
	return ringway_fail(-EINVAL, "there is no rank %d in a group of %u", (int)rank,
			    self->fast.size);
}

int ringway_am_check_handler(unsigned int handler)
{
	if (handler < RINGWAY_AM_HANDLERS)
		return 0;
	return ringway_fail(-EINVAL, "handler numbers are 0 to %u, not %d", RINGWAY_AM_HANDLERS - 1,
			    (int)handler);
}

int ringway_am_check_may_wait(const struct endpoint *self)
{
	return self->in_handler ? ringway_fail(-EDEADLK, "a handler must not poll or wait") : 0;
}

int ringway_am_blame(struct endpoint *self, unsigned int rank)
{
	const struct place *place = &self->peers[rank].place;
	unsigned int state = place->link ? ringway_am_peek(&place->link->state) : RINGWAY_LINK_LEFT;
	char address[RINGWAY_ADDRESS_SIZE];

	self->blamed = rank;
	if (self->peers[rank].unreachable)
		return ringway_am_fail_unreachable(&self->peers[rank]);
	if (state == RINGWAY_LINK_SILENT)
		return ringway_fail(-EPIPE, "rank %u at %s has not answered for %u ms", rank,
				    ringway_address_text(&place->address, address),
				    self->group.peer_timeout_ms);
	if (state == RINGWAY_LINK_BROKEN)
		return ringway_fail(-EPIPE, "a ring shared with rank %u at %s is corrupt", rank,
				    ringway_address_text(&place->address, address));
	return ringway_fail(-EPIPE, "rank %u has left the group, exited or been killed", rank);
}

unsigned int ringway_am_rank_in_seat(const struct membership *group, unsigned int seat)
{
	unsigned int rank = seat;

	while (rank < group->size - 1 && ringway_am_place(group, rank).seat != seat)
		rank++;
	return rank;
}

int ringway_am_departed(const struct ringway_endpoint *endpoint)
{
	return endpoint_of(endpoint)->blamed;
}

int ringway_am_fd(const struct ringway_endpoint *endpoint)
{
	return endpoint_of(endpoint)->group.fd;
}
