// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The table of handlers, and the messages that have none: kept, or received into a buffer. */
#include "am.h"

static bool wants(const struct posted *posted, const struct ringway_am_envelope *envelope)
{
	if (!posted || posted->matched)
		return false;
	if (posted->from != RINGWAY_AM_ANY && posted->from != envelope->from)
		return false;
	if (posted->handler == RINGWAY_AM_ANY)
		return envelope->handler < RINGWAY_AM_HANDLERS;
	return posted->handler == envelope->handler;
}

/* Returns whether @peer's long payload may land straight in the buffer of the receive. */
bool ringway_am_claim_posted(struct endpoint *self, struct peer *peer,
			     const struct ringway_am_envelope *envelope)
{
	struct posted *posted = self->posted;

	if (!wants(posted, envelope) || posted->lander || envelope->length > posted->capacity)
		return false;
	posted->lander = peer;
	return true;
}

/* Moves an unfinished payload out of the buffer, to go on in the library's memory. */
static void evict_lander(struct posted *posted)
{
	struct inbound *in;

	if (!posted->lander)
		return;
	in = &posted->lander->in;
	in->landing = memcpy(in->assembly->storage, posted->buffer, in->landed);
	posted->lander = NULL;
}

/* Returns whether the payload fitted. */
static bool fill(struct posted *posted, const struct ringway_am_envelope *envelope,
		 const void *payload)
{
	posted->matched = true;
	posted->envelope = *envelope;
	if (envelope->length > posted->capacity)
		return false;
	if (payload != posted->buffer && envelope->length) {
		evict_lander(posted);
		memcpy(posted->buffer, payload, envelope->length);
	}
	return true;
}

/* Gives a whole message to the receive in progress, or keeps it for a later one. */
int ringway_am_keep(struct endpoint *self, struct peer *peer,
		    const struct ringway_am_envelope *envelope, const void *payload)
{
	struct message *message = peer->in.assembly;

	if (self->leaving ||
	    (wants(self->posted, envelope) && fill(self->posted, envelope, payload)))
		return 0;

	if (message && payload == message->storage) {
		peer->in.assembly = NULL;
	} else {
		int err = ringway_am_check_room(self, self->kept_bytes, envelope->length) ?:
				  ringway_am_hold(self, envelope->length, &message);

		if (err)
			return err;
		memcpy(message->storage, payload, envelope->length);
	}
	message->envelope = *envelope;
	self->kept_bytes += message->charge;
	TAILQ_INSERT_TAIL(&self->kept, message, age);
	TAILQ_INSERT_TAIL(&peer->in.kept, message, sibling);
	TAILQ_INSERT_TAIL(&self->handlers[envelope->handler].kept, message, link);
	return 0;
}

static void unkeep(struct endpoint *self, struct message *message)
{
	self->kept_bytes -= message->charge;
	TAILQ_REMOVE(&self->kept, message, age);
	TAILQ_REMOVE(&self->peers[message->envelope.from].in.kept, message, sibling);
	TAILQ_REMOVE(&self->handlers[message->envelope.handler].kept, message, link);
}

/* Both lists hold every match, oldest first, so the shorter way to it decides the cost. */
static struct message *find_kept(struct endpoint *self, const struct posted *posted)
{
	bool any = posted->handler == RINGWAY_AM_ANY, anyone = posted->from == RINGWAY_AM_ANY;
	struct message *by_handler, *by_sender;

	by_handler = TAILQ_FIRST(any ? &self->kept : &self->handlers[posted->handler].kept);
	by_sender = anyone ? by_handler : TAILQ_FIRST(&self->peers[posted->from].in.kept);
	while (by_handler && by_sender) {
		if (wants(posted, &by_handler->envelope))
			return by_handler;
		if (wants(posted, &by_sender->envelope))
			return by_sender;
		by_handler = any ? TAILQ_NEXT(by_handler, age) : TAILQ_NEXT(by_handler, link);
		by_sender = anyone ? by_handler : TAILQ_NEXT(by_sender, sibling);
	}
	return NULL;
}

static void take_kept(struct endpoint *self, struct posted *posted)
{
	struct message *message = find_kept(self, posted);

	if (message && fill(posted, &message->envelope, message->storage)) {
		unkeep(self, message);
		ringway_am_drop(self, message);
	}
}

/* Fails if what @posted wants cannot come any more. */
static int check_hope(struct endpoint *self, const struct posted *posted, int timeout_ms)
{
	if (posted->from == RINGWAY_AM_ANY)
		return ringway_am_check_anyone(self, timeout_ms);
	return self->peers[posted->from].departed ? ringway_am_blame(self, posted->from) : 0;
}

/* Waits until @posted is matched, though the payload may not fit. */
int ringway_am_take(struct endpoint *self, struct posted *posted, int timeout_ms)
{
	struct patience patience = { timeout_ms };
	int err = 0;

	take_kept(self, posted);
	self->posted = posted;
	while (!posted->matched && !err)
		err = check_hope(self, posted, timeout_ms) ?: ringway_am_await(self, &patience);
	evict_lander(posted);
	self->posted = NULL;
	return posted->matched ? 0 : err;
}

static int check_receive(struct endpoint *self, unsigned int from, unsigned int handler)
{
	int err = ringway_am_check_may_wait(self);

	if (!err && from != RINGWAY_AM_ANY)
		err = ringway_am_check_rank(self, from);
	if (err || handler == RINGWAY_AM_ANY)
		return err;
	err = ringway_am_check_handler(handler);
	if (!err && self->handlers[handler].function)
		return ringway_fail(-EINVAL, "handler %u has a function, which gets its messages",
				    handler);
	return err;
}

int ringway_am_receive(struct ringway_endpoint *endpoint, unsigned int from, unsigned int handler,
		       void *buffer, size_t capacity, struct ringway_am_envelope *envelope,
		       int timeout_ms)
{
	struct posted posted = { from, handler, buffer, capacity };
	struct endpoint *self = endpoint_of(endpoint);
	int err = check_receive(self, from, handler) ?: ringway_am_take(self, &posted, timeout_ms);

	if (err)
		return err;
	if (envelope)
		*envelope = posted.envelope;
	if (posted.envelope.length > capacity)
		return ringway_fail(-EMSGSIZE,
				    "rank %u has sent %zu bytes, and the buffer holds %zu",
				    posted.envelope.from, posted.envelope.length, capacity);
	return 0;
}

static void handle_kept(struct endpoint *self, struct handler *handler)
{
	struct message *message;

	self->in_handler = true;
	while (handler->function && (message = TAILQ_FIRST(&handler->kept))) {
		unkeep(self, message);
		handler->function(&self->fast, message->envelope.from, message->storage,
				  message->envelope.length, handler->arg);
		ringway_am_drop(self, message);
	}
	self->in_handler = false;
}

void ringway_am_install_deferred(struct endpoint *self)
{
	while (self->has_deferred) {
		self->has_deferred = false;
		for (unsigned int number = 0; number < RINGWAY_AM_HANDLERS; number++) {
			struct handler *handler = &self->handlers[number];

			if (!handler->deferred)
				continue;
			handler->function = handler->deferred;
			handler->deferred = NULL;
			handle_kept(self, handler);
		}
	}
}

int ringway_am_set_handler(struct ringway_endpoint *endpoint, unsigned int handler,
			   ringway_am_handler function, void *arg)
{
	struct endpoint *self = endpoint_of(endpoint);
	int err = ringway_am_check_handler(handler);

	if (err)
		return err;
	self->handlers[handler].arg = arg;
	if (self->in_handler && !self->handlers[handler].function &&
	    !TAILQ_EMPTY(&self->handlers[handler].kept)) {
		self->handlers[handler].deferred = function;
		self->has_deferred = true;
		return 0;
	}
	self->handlers[handler].function = function;
	if (!self->in_handler) {
		handle_kept(self, &self->handlers[handler]);
		ringway_am_install_deferred(self);
	}
	return 0;
}

int ringway_am_set_placer(struct ringway_endpoint *endpoint, unsigned int handler,
			  ringway_am_placer function)
{
	int err = ringway_am_check_handler(handler);

	if (!err)
		endpoint_of(endpoint)->handlers[handler].placer = function;
	return err;
}
