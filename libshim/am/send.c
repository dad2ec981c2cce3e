// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Sends that the fast path turns down, and the queues of those that must wait.
 *
 * Handlers never wait, so a rank that polls always empties its rings, and no
 * cycle of ranks can block. What handlers cannot send is queued on the heap.
 * To bound that, a rank with many queued replies shows itself congested, and the others
 * hold back everything but their own handlers' sends.
 */
#include "am.h"

#define CONGESTED_BYTES (1U << 20)

static bool is_congested(const struct peer *peer)
{
	return ringway_am_peek(&peer->doorbell->congested) &&
	       !ringway_am_peek(&peer->doorbell->gone);
}

static bool has_queue(const struct peer *peer)
{
	return !TAILQ_EMPTY(&peer->out.queue);
}

/* Opens the fast path to @peer, unless a message sent there would jump ahead. */
void ringway_am_set_gate(struct peer *peer)
{
	struct outbound *out = &peer->out;
	bool closed = has_queue(peer) || out->reserved || is_congested(peer);

	out->route->limit = closed ? out->channel->ring : MIN(out->window, out->limit);
}

/* Queues @message behind @before, or first if that is NULL. */
void ringway_am_enqueue_after(struct endpoint *self, struct peer *peer, struct message *before,
			      struct message *message)
{
	if (!has_queue(peer))
		LIST_INSERT_HEAD(&self->queueing, peer, queueing);
	if (before)
		TAILQ_INSERT_AFTER(&peer->out.queue, before, message, link);
	else
		TAILQ_INSERT_HEAD(&peer->out.queue, message, link);
	ringway_am_set_gate(peer);

	self->fast.countdown = 0;
	self->queued_bytes += message->charge;
	message->is_reply = self->in_handler;
	if (message->is_reply)
		self->reply_bytes += message->charge;
	if (self->reply_bytes > CONGESTED_BYTES && !self->doorbell->congested)
		poke(&self->doorbell->congested, 1);
}

static void enqueue(struct endpoint *self, struct peer *peer, struct message *message)
{
	ringway_am_enqueue_after(self, peer, TAILQ_LAST(&peer->out.queue, message_list), message);
}

static void dequeue(struct endpoint *self, struct peer *peer, struct message *message)
{
	if (peer->out.before_staged == message)
		peer->out.before_staged = TAILQ_PREV(message, message_list, link);
	TAILQ_REMOVE(&peer->out.queue, message, link);
	if (!has_queue(peer))
		LIST_REMOVE(peer, queueing);
	self->queued_bytes -= message->charge;
	if (message->is_reply)
		self->reply_bytes -= message->charge;
	ringway_am_drop(self, message);
}

void ringway_am_drop_queue(struct endpoint *self, struct peer *peer)
{
	struct message *message, *next;

	for (message = TAILQ_FIRST(&peer->out.queue); message; message = next) {
		next = TAILQ_NEXT(message, link);
		dequeue(self, peer, message);
	}
}

static int push_queue(struct endpoint *self, struct peer *peer)
{
	struct message *message, *next;
	int err = 0;

	if (peer->out.reserved)
		return 0;
	for (message = TAILQ_FIRST(&peer->out.queue); message; message = next) {
		next = TAILQ_NEXT(message, link);
		err = ringway_am_push(self, peer, message);
		if (!message->sent)
			break;
		dequeue(self, peer, message);
	}
	ringway_am_set_gate(peer);
	return err == -EAGAIN ? 0 : err;
}

static int end_congestion(struct endpoint *self)
{
	int err = 0;

	poke(&self->doorbell->congested, 0);
	for (unsigned int rank = 0; rank < self->fast.size && !err; rank++)
		err = ringway_am_wake_stalled(self, &self->peers[rank]);
	return err;
}

/* Moves queued messages into their rings, as far as there is room. */
int ringway_am_send_queued(struct endpoint *self)
{
	struct peer *peer, *next;
	int err = 0;

	for (peer = LIST_FIRST(&self->queueing); peer && !err; peer = next) {
		next = LIST_NEXT(peer, queueing);
		err = push_queue(self, peer);
	}
	if (!err && self->reply_bytes <= CONGESTED_BYTES / 2 && self->doorbell->congested)
		err = end_congestion(self);
	return err;
}

static int queue_copy(struct endpoint *self, struct peer *peer, const struct message *message)
{
	struct message *copy;
	int err = ringway_am_check_room(self, self->queued_bytes, message->envelope.length) ?:
			  ringway_am_hold(self, message->envelope.length, &copy);

	if (err)
		return err;
	copy->envelope = message->envelope;
	copy->done = message->done;
	copy->sent = false;
	if (message->done < message->envelope.length)
		memcpy(copy->storage + message->done, message->payload + message->done,
		       message->envelope.length - message->done);
	enqueue(self, peer, copy);
	return 0;
}

/* The message takes its place in the queue, so that handlers' sends go behind it. */
static int queue_and_wait(struct endpoint *self, struct peer *peer, struct message *message)
{
	struct patience patience = { RINGWAY_FOREVER };
	int err = 0;

	enqueue(self, peer, message);
	while (!message->sent && !peer->departed && !err)
		err = ringway_am_await(self, &patience);

	/* Sending it and a departure both take it off the queue. */
	if (message->sent)
		return 0;
	if (peer->departed)
		return ringway_am_blame(self, peer->rank);
	dequeue(self, peer, message);
	return err;
}

static bool stalls_on_congestion(struct peer *peer)
{
	if (!is_congested(peer))
		return false;
	ringway_am_stall(peer, ringway_am_peek(&peer->out.channel->released), true);
	return true;
}

static int wait_out_congestion(struct endpoint *self, struct peer *peer)
{
	struct patience patience = { RINGWAY_FOREVER };
	int err = 0;

	while (!err && stalls_on_congestion(peer))
		err = ringway_am_await(self, &patience);
	return err;
}

/* Whether a send may go on, in the rank's own code. */
int ringway_am_admit(struct endpoint *self, struct peer *peer, bool wait)
{
	if (peer->out.reserved)
		return ringway_am_fail_reserved(peer);
	if (wait)
		return wait_out_congestion(self, peer);
	if (stalls_on_congestion(peer))
		return -EAGAIN;
	return has_queue(peer) ? push_queue(self, peer) : 0;
}

/* Takes any handler number, and arguments that have been checked. */
int ringway_am_send_to(struct endpoint *self, struct peer *peer, unsigned int handler,
		       const void *payload, size_t length, bool wait)
{
	struct message message = { .envelope = { 0, handler, length }, .payload = payload };
	int err = self->in_handler ? 0 : ringway_am_admit(self, peer, wait);

	if (err)
		return err;
	if (ringway_am_peek(&peer->doorbell->gone))
		return ringway_am_blame(self, peer->rank);

	if (has_queue(peer) || peer->out.reserved)
		err = -EAGAIN;
	else
		err = ringway_am_push(self, peer, &message);
	ringway_am_set_gate(peer);

	if (err != -EAGAIN || (!wait && !message.done))
		return err;
	if (wait && !self->in_handler)
		return queue_and_wait(self, peer, &message);
	return queue_copy(self, peer, &message);
}

int ringway_am_check_send(struct endpoint *self, unsigned int to, size_t length)
{
	if (length > RINGWAY_AM_MAX_PAYLOAD)
		return ringway_fail(-EMSGSIZE, "a payload has at most 1 GiB, not %zu bytes",
				    length);
	return ringway_am_check_rank(self, to);
}

/* The fast path of a link. It is not inline, because it ends with a fence. */
static bool put_remote(struct peer *peer, unsigned int handler, const void *payload, size_t length)
{
	return peer->place.link && !ringway_am_peek(&peer->doorbell->gone) &&
	       ringway_am_put(peer->out.route, peer->out.route->limit, handler, payload, length);
}

int ringway_am_send_slow(struct ringway_endpoint *endpoint, unsigned int to, unsigned int handler,
			 const void *payload, size_t length, bool wait)
{
	struct endpoint *self = endpoint_of(endpoint);
	int err;

	if (to < endpoint->size && handler < RINGWAY_AM_HANDLERS &&
	    length <= RINGWAY_AM_MAX_SHORT &&
	    put_remote(&self->peers[to], handler, payload, length))
		return ringway_am_notify_remote(self, &self->peers[to]);
	err = ringway_am_check_send(self, to, length) ?: ringway_am_check_handler(handler);
	return err ?: ringway_am_send_to(self, &self->peers[to], handler, payload, length, wait);
}

int ringway_am_flush(struct ringway_endpoint *endpoint, int timeout_ms)
{
	struct endpoint *self = endpoint_of(endpoint);
	struct patience patience = { timeout_ms };
	int err = ringway_am_check_may_wait(self) ?: ringway_am_push_gathered(self);
	struct peer *peer;

	if (err)
		return err;
	while (!err && (peer = LIST_FIRST(&self->queueing))) {
		if (peer->out.reserved)
			return ringway_am_fail_reserved(peer);
		err = ringway_am_await(self, &patience);
	}
	return LIST_EMPTY(&self->queueing) ? 0 : err;
}
