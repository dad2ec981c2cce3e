// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Payloads that the sender builds in place: in the ring if they fit, else on the heap. */
#include "am.h"

int ringway_am_fail_reserved(const struct peer *peer)
{
	return ringway_fail(-EBUSY, "a reservation for rank %u is open", peer->rank);
}

/* Whether a record could go out now without jumping ahead, given room. */
static bool is_clear(const struct peer *peer)
{
	return TAILQ_EMPTY(&peer->out.queue) && !ringway_am_peek(&peer->doorbell->congested);
}

/* Returns NULL, and notes the stall, if there is no room for this one record. */
static void *reserve_in_ring(struct peer *peer, size_t length)
{
	size_t prefix = length > RINGWAY_AM_MAX_SHORT ? sizeof(struct ringway_am_part) : 0;

	if (!ringway_am_make_room(peer, prefix + length))
		return NULL;
	return (char *)(peer->out.route->tail + 1) + prefix;
}

static int hand_out(struct peer *peer, size_t length, void **payload)
{
	peer->out.reserved_length = length;
	peer->out.route->limit = peer->out.channel->ring;
	*payload = peer->out.reserved;
	return 0;
}

int ringway_am_reserve(struct ringway_endpoint *endpoint, unsigned int to, size_t length,
		       void **payload)
{
	struct endpoint *self = endpoint_of(endpoint);
	int err = ringway_am_check_send(self, to, length);
	struct peer *peer;

	if (err)
		return err;
	peer = &self->peers[to];
	if (peer->out.reserved)
		return ringway_am_fail_reserved(peer);

	if (length <= ringway_am_max_part(peer) && is_clear(peer))
		peer->out.reserved = reserve_in_ring(peer, length);
	if (!peer->out.reserved) {
		err = ringway_am_check_room(self, self->queued_bytes, length) ?:
			      ringway_am_hold(self, length, &peer->out.staged);
		if (err)
			return err;
		peer->out.reserved = peer->out.staged->storage;
		peer->out.before_staged = TAILQ_LAST(&peer->out.queue, message_list);
	}
	return hand_out(peer, length, payload);
}

int ringway_am_try_reserve(struct ringway_endpoint *endpoint, unsigned int to, size_t *length,
			   void **payload)
{
	struct endpoint *self = endpoint_of(endpoint);
	struct peer *peer;

	if (ringway_unlikely(to >= endpoint->size))
		return ringway_am_check_rank(self, to);
	peer = &self->peers[to];
	if (ringway_unlikely(peer->out.reserved))
		return ringway_am_fail_reserved(peer);
	if (ringway_unlikely(ringway_am_peek(&peer->doorbell->gone)))
		return ringway_am_blame(self, to);
	if (ringway_unlikely(!is_clear(peer))) {
		/* Each way to -EAGAIN notes a stall, or ringway_am_arm() would miss its end. */
		int err = ringway_am_admit(self, peer, false);

		if (err || !TAILQ_EMPTY(&peer->out.queue))
			return err ?: -EAGAIN;
	}

	*length = MIN(*length, ringway_am_max_part(peer));
	peer->out.reserved = reserve_in_ring(peer, *length);
	return peer->out.reserved ? hand_out(peer, *length, payload) : -EAGAIN;
}

void ringway_am_unreserve(struct endpoint *self, struct peer *peer)
{
	ringway_am_drop(self, peer->out.staged);
	peer->out.staged = NULL;
	peer->out.reserved = NULL;
	ringway_am_set_gate(peer);
}

static int commit_in_ring(struct endpoint *self, struct peer *peer, unsigned int handler,
			  size_t length)
{
	struct ringway_am_route *route = peer->out.route;

	ringway_am_unreserve(self, peer);
	if (ringway_am_peek(&peer->doorbell->gone))
		return ringway_am_blame(self, peer->rank);

	if (peer->out.reserved_length > RINGWAY_AM_MAX_SHORT)
		ringway_am_publish_part(peer, handler, length, 0, length);
	else
		ringway_am_publish(route, route->tail,
				   RINGWAY_AM_HEADER(route->turn, RINGWAY_AM_SHORT, handler,
						     length));
	return ringway_am_notify(&self->fast, peer->rank, route->watched);
}

static int commit_staged(struct endpoint *self, struct peer *peer, unsigned int handler,
			 size_t length)
{
	struct message *staged = peer->out.staged;
	int err;

	peer->out.staged = NULL;
	ringway_am_unreserve(self, peer);
	/* As in the ring, it goes ahead of what handlers have sent since it was reserved. */
	if (peer->out.before_staged != TAILQ_LAST(&peer->out.queue, message_list)) {
		staged->envelope = (struct ringway_am_envelope){ 0, handler, length };
		staged->done = 0;
		staged->sent = false;
		ringway_am_enqueue_after(self, peer, peer->out.before_staged, staged);
		return 0;
	}
	err = ringway_am_send_to(self, peer, handler, staged->storage, length, true);
	ringway_am_drop(self, staged);
	return err;
}

static int check_reserved(struct endpoint *self, unsigned int to)
{
	int err = ringway_am_check_rank(self, to);

	if (!err && !self->peers[to].out.reserved)
		return ringway_fail(-EINVAL, "nothing is reserved for rank %u", to);
	return err;
}

int ringway_am_commit(struct ringway_endpoint *endpoint, unsigned int to, unsigned int handler,
		      size_t length)
{
	struct endpoint *self = endpoint_of(endpoint);
	int err = check_reserved(self, to) ?: ringway_am_check_handler(handler);
	struct peer *peer;

	if (err)
		return err;
	peer = &self->peers[to];
	if (length > peer->out.reserved_length)
		return ringway_fail(-EINVAL, "cannot commit %zu bytes: %zu are reserved", length,
				    peer->out.reserved_length);
	if (peer->out.staged)
		return commit_staged(self, peer, handler, length);
	return commit_in_ring(self, peer, handler, length);
}

int ringway_am_cancel(struct ringway_endpoint *endpoint, unsigned int to)
{
	struct endpoint *self = endpoint_of(endpoint);
	int err = check_reserved(self, to);

	if (!err)
		ringway_am_unreserve(self, &self->peers[to]);
	return err;
}
