// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Receives: posting, taking a message that was kept, peeking, claiming and cancelling. */
#include "match.h"

void accept_offer(struct endpoint *self, struct peer *peer, struct op *op,
		  const struct announcement *offer)
{
	describe(op, &offer->envelope, offer->length);
	if (peer->error) {
		fail_receive(self, op, peer->error);
		return;
	}
	op->send_id = offer->send_id;
	op->flags |= offer->envelope.flags & WANTS_RECEIPT;
	enqueue(&peer->accepting, op);
	make_busy(self, peer);
}

int push_acceptances(struct endpoint *self, struct peer *peer)
{
	struct op *op;

	while ((op = TAILQ_FIRST(&peer->accepting))) {
		struct acceptance answer = { op->send_id, op->length };
		int err = ringway_am_try_send(self->am, peer->rank, ACCEPT, &answer,
					      sizeof(answer));

		if (err)
			return err;
		dequeue(op);
		if (op->length)
			enqueue(&peer->accepted, op);
		else
			complete(self->rx.cq, op);
	}
	return 0;
}

/* What has yet to come of the message goes straight to the receive. */
static void take_eager(struct endpoint *self, struct op *op, struct message *message)
{
	struct landing *landing = &message->peer->landing;
	size_t length = message->announcement.length, copied;

	describe(op, &message->announcement.envelope, length);
	if (message->is_lost) {
		fail_receive(self, op, message->peer->error);
		return;
	}
	return_credit(self, message->peer, length);
	if (landing->message != message) {
		copy_data(op->buffer, message->data, op->length);
		complete(self->rx.cq, op);
		return;
	}
	copied = MIN(op->length, length - landing->left);
	copy_data(op->buffer, message->data, copied);
	landing->to = op->buffer + copied;
	landing->room = op->length - copied;
	landing->message = NULL;
	landing->op = op;
}

/* Frees @message, which is in no queue. */
static void take(struct endpoint *self, struct op *op, struct message *message)
{
	struct peer *peer = message->peer;

	if (message->is_offer)
		accept_offer(self, peer, op, &message->announcement);
	else
		take_eager(self, op, message);
	free(message);
	if (peer->is_busy)
		push(self, peer);
}

/* A claim lives in the program's struct fi_context. */
static void **claim_in(void *context)
{
	return ((struct fi_context *)context)->internal;
}

static void peek(struct endpoint *self, struct op *op, struct message *message)
{
	if (op->flags & FI_CLAIM) {
		unkeep(self, message);
		TAILQ_INSERT_TAIL(&self->claimed, message, links[0]);
		*claim_in(op->entry.op_context) = message;
	}
	describe(op, &message->announcement.envelope, message->announcement.length);
	complete(self->rx.cq, op);
}

static void search(struct endpoint *self, struct op *op)
{
	struct message *message = find_kept(self, op);
	enum shape shape = shape_of(op);

	if (message && (op->flags & (FI_PEEK | FI_DISCARD)) == FI_PEEK) {
		peek(self, op, message);
	} else if (message) {
		unkeep(self, message);
		take(self, op, message);
	} else if (op->peer && op->peer->error) {
		fail_unmatched(self, op, op->peer->error);
	} else if (op->flags & FI_PEEK) {
		fail_unmatched(self, op, FI_ENOMSG);
	} else {
		enqueue(&bucket_of(self, op->flags, shape, op->peer, op->entry.tag)->posted, op);
		self->wildcards += shape != EXACT;
	}
}

static int check_claim(void *context, uint64_t flags)
{
	if (flags & FI_DISCARD && !(flags & FI_PEEK) == !(flags & FI_CLAIM))
		return refuse(-FI_EBADFLAGS, "FI_DISCARD goes with one of FI_PEEK and FI_CLAIM");
	if (!(flags & FI_CLAIM))
		return 0;
	if (!context)
		return refuse(-FI_EINVAL, "FI_CLAIM needs a struct fi_context");
	if (flags & FI_PEEK)
		*claim_in(context) = NULL;
	else if (!*claim_in(context))
		return refuse(-FI_EINVAL, "this context has claimed no message");
	return 0;
}

static int receive_locked(struct endpoint *self, void *buffer, size_t length, fi_addr_t from,
			  uint64_t tag, uint64_t ignore, void *context, uint64_t flags)
{
	bool is_claimed = (flags & (FI_PEEK | FI_CLAIM)) == FI_CLAIM;
	int err = check_open(self, &self->rx) ?: check_claim(context, flags);
	struct peer *peer = NULL;
	struct message *message;
	struct op *op;

	if (!err && !is_claimed && from != FI_ADDR_UNSPEC && self->caps & FI_DIRECTED_RECV)
		err = find_peer(self, from, &peer);
	if (!err && flags & FI_PEEK)
		err = progress(self);
	if (err)
		return err;
	if (!has_free_op(self->domain))
		return -FI_ENOMEM;

	op = start_op(self->domain, buffer, flags & (FI_PEEK | FI_DISCARD) ? 0 : length, context,
		      flags);
	if (!is_claimed) {
		aim(self, op, peer, tag, ignore);
		search(self, op);
		return 0;
	}
	message = *claim_in(context);
	*claim_in(context) = NULL;
	TAILQ_REMOVE(&self->claimed, message, links[0]);
	take(self, op, message);
	return 0;
}

/* @flags include FI_MSG or FI_TAGGED. */
ssize_t receive_message(struct endpoint *self, void *buffer, size_t length, fi_addr_t from,
			uint64_t tag, uint64_t ignore, void *context, uint64_t flags)
{
	int err;

	lock_domain(self->domain);
	err = receive_locked(self, buffer, length, from, tag, ignore, context, flags);
	unlock_domain(self->domain);
	return err;
}

/* Looks outwards from the last find, since receives that are cancelled together lie together. */
static struct op *find_posted(struct endpoint *self, void *context)
{
	size_t count = self->domain->op_count;

	for (size_t i = 0; i < count; i++) {
		size_t id = (self->cancel_hint + (i % 2 ? count - 1 - i / 2 : i / 2)) % count;
		struct op *op = self->domain->ops[id];

		if (op->entry.op_context == context && is_posted(self, op)) {
			self->cancel_hint = id;
			return op;
		}
	}
	return NULL;
}

/* Sends, and receives that have found their message, run to their end. */
ssize_t cancel_receive(fid_t fid, void *context)
{
	struct endpoint *self = object_of(endpoint, fid);
	struct op *op;

	lock_domain(self->domain);
	op = context ? find_posted(self, context) : NULL;
	if (op) {
		unpost(self, op);
		fail_unmatched(self, op, FI_ECANCELED);
	}
	unlock_domain(self->domain);
	return op ? 0 : -FI_ENOENT;
}
