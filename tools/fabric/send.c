// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Sends. None waits: what has no room stays in the program's buffer until progress finds some. */
#include "op.h"

/* Bounds a program that sends without ever asking for a completion. */
#define MAX_QUEUED_SENDS (1 << 20)

/*
 * Turns the result of a write into the provider's. A departure fails nothing yet:
 * a poll does that, once it has delivered the last of what the peer had sent.
 */
int check_put(struct endpoint *self, struct peer *peer, int err)
{
	if (err == -EPIPE)
		return -FI_EHOSTUNREACH;
	if (err && err != -EAGAIN)
		give_up(self, peer, -err, ringway_last_error());
	return err;
}

void finish_send(struct endpoint *self, struct op *op)
{
	op->entry.flags = (op->flags & (FI_MSG | FI_TAGGED)) | FI_SEND;
	op->entry.len = 0;
	op->overflow = 0;
	self->queued_sends--;
	complete(self->tx.cq, op);
}

/* Writes @head_bytes of @head, and as much of the send's data as one record holds. */
static int put_fragment(struct endpoint *self, struct peer *peer, struct op *op,
			const struct announcement *head, size_t head_bytes)
{
	size_t bytes = head_bytes + MIN(op->length - op->sent, FRAGMENT_BYTES);
	enum record_type type = op->step;
	char *record;
	int err = ringway_am_try_reserve(self->am, peer->rank, &bytes, (void **)&record);

	if (err)
		return err;
	if (head_bytes)
		memcpy(record, head, head_bytes);
	memcpy(record + head_bytes, op->buffer + op->sent, bytes - head_bytes);
	op->sent += bytes - head_bytes;
	op->step = MORE;
	return ringway_am_commit(self->am, peer->rank, type, bytes);
}

/* Until it completes, a send's entry holds its envelope. */
static int put_send(struct endpoint *self, struct peer *peer, struct op *op)
{
	struct announcement head = { { op->entry.tag, op->entry.data, op->entry.flags },
				     op->length,
				     op->id };
	int err = 0;

	if (op->step == OFFER)
		return ringway_am_try_send(self->am, peer->rank, OFFER, &head, sizeof(head));
	if (op->step == WHOLE) {
		err = put_whole(self, peer, head.envelope, op->buffer, op->length);
		if (err != -EMSGSIZE)
			return err;
		op->step = START;
	}
	do
		err = put_fragment(self, peer, op, &head, op->step == START ? sizeof(head) : 0);
	while (!err && op->sent < op->length);
	return err;
}

static void after_put(struct endpoint *self, struct peer *peer, struct op *op)
{
	if (op->step == OFFER)
		enqueue(&peer->offered, op);
	else if (op->entry.flags & WANTS_RECEIPT)
		enqueue(&peer->unconfirmed, op);
	else
		finish_send(self, op);
}

int push_sends(struct endpoint *self, struct peer *peer)
{
	struct op *op;

	while ((op = TAILQ_FIRST(&peer->sending))) {
		int err = put_send(self, peer, op);

		if (err)
			return err;
		after_put(self, peer, dequeue(op));
	}
	return 0;
}

/* All or nothing, and behind the earlier sends. */
static int inject(struct endpoint *self, struct peer *peer, const struct envelope *envelope,
		  const void *buffer, size_t length)
{
	int err;

	if (length > INJECT_BYTES)
		return refuse(-FI_EMSGSIZE, "at most %d bytes can be injected, not %zu",
			      INJECT_BYTES, length);
	if (peer->error)
		return -peer->error;
	if (peer->credit < -OVERDRAFT_BYTES) {
		FI_WARN_ONCE(
			&provider, FI_LOG_EP_DATA,
			"sends to peer %u wait until it receives some of the %d MiB that it keeps\n",
			peer->rank, (CREDIT_BYTES + OVERDRAFT_BYTES) >> 20);
		return -FI_EAGAIN;
	}
	err = push_sends(self, peer) ?: put_whole(self, peer, *envelope, buffer, length);
	if (!err)
		peer->credit -= length + MESSAGE_CHARGE;
	return check_put(self, peer, err);
}

static void start_send(struct endpoint *self, struct peer *peer, struct op *op)
{
	if (peer->error) {
		op->error = peer->error;
		finish_send(self, op);
		return;
	}
	if (op->length <= EAGER_BYTES && peer->credit > 0)
		peer->credit -= op->length + MESSAGE_CHARGE;
	else
		op->step = OFFER;
	enqueue(&peer->sending, op);
	push(self, peer);
}

static int send_locked(struct endpoint *self, const void *buffer, size_t length, fi_addr_t to,
		       const struct envelope *envelope, void *context, uint64_t flags)
{
	struct peer *peer;
	struct op *op;
	int err = check_open(self, &self->tx) ?: find_peer(self, to, &peer);

	/* A program that only sends has not polled for the credit that has come back. */
	if (!err && peer->credit <= 0)
		err = progress(self);
	if (err)
		return err;
	if (!has_free_op(self->domain))
		return -FI_ENOMEM;
	if (flags & FI_INJECT)
		err = inject(self, peer, envelope, buffer, length);
	else if (self->queued_sends >= MAX_QUEUED_SENDS)
		err = -FI_EAGAIN;
	if (err || (flags & (FI_INJECT | FI_COMPLETION | RECEIPT_FLAGS)) == FI_INJECT)
		return err;

	op = start_op(self->domain, buffer, length, context, flags);
	op->entry.tag = envelope->tag;
	op->entry.data = envelope->data;
	op->entry.flags = envelope->flags;
	op->sent = 0;
	op->step = WHOLE;
	self->queued_sends++;
	if (flags & FI_INJECT)
		after_put(self, peer, op);
	else
		start_send(self, peer, op);
	return 0;
}

/* @flags include FI_MSG or FI_TAGGED. */
ssize_t send_message(struct endpoint *self, const void *buffer, size_t length, fi_addr_t to,
		     uint64_t tag, uint64_t data, void *context, uint64_t flags)
{
	struct envelope envelope = { tag, flags & FI_REMOTE_CQ_DATA ? data : 0,
				     flags & SHOWN_FLAGS };
	int err;

	if (flags & RECEIPT_FLAGS)
		envelope.flags |= WANTS_RECEIPT;
	lock_domain(self->domain);
	err = send_locked(self, buffer, length, to, &envelope, context, flags);
	if (err == -FI_EAGAIN)
		err = progress(self) ?: err;
	unlock_domain(self->domain);
	return err;
}
