// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The handlers of the records in wire.h. They write nothing: progress() does that after them. */
#include "match.h"

static void reject(struct endpoint *self, struct peer *peer)
{
	give_up(self, peer, FI_EIO, "it broke the protocol");
}

/* Copies out the @bytes that a record must start with. Returns its peer, or NULL to drop it. */
static __always_inline struct peer *open_record(struct endpoint *self, unsigned int from,
						const void *payload, size_t length, void *head,
						size_t bytes)
{
	struct peer *peer = &self->peers[from];

	if (ringway_unlikely(peer->error))
		return NULL;
	if (ringway_unlikely(length < bytes)) {
		reject(self, peer);
		return NULL;
	}
	memcpy(head, payload, bytes);
	return peer;
}

static void owe_receipt(struct endpoint *self, struct peer *peer)
{
	peer->report.receipts++;
	peer->report_due = true;
	make_busy(self, peer);
}

static struct message *keep_new(struct endpoint *self, struct peer *peer,
				const struct announcement *announcement, bool is_offer)
{
	struct message *message = malloc(sizeof(*message) + (is_offer ? 0 : announcement->length));

	if (!message) {
		give_up(self, peer, FI_ENOMEM, "there is no memory to keep its message");
		return NULL;
	}
	message->peer = peer;
	message->announcement = *announcement;
	message->is_offer = is_offer;
	message->is_lost = false;
	keep(self, message);
	return message;
}

static void land(struct endpoint *self, struct peer *peer, const char *data, size_t length)
{
	struct landing *landing = &peer->landing;
	size_t fitting = MIN(length, landing->room);

	if (length > landing->left) {
		reject(self, peer);
		return;
	}
	self->took_long_record |= length > SHORT_BYTES;
	copy_data(landing->to, data, fitting);
	landing->to += fitting;
	landing->room -= fitting;
	landing->left -= length;
	if (landing->left)
		return;

	if (landing->wants_receipt)
		owe_receipt(self, peer);
	if (landing->op)
		complete(self->rx.cq, landing->op);
	*landing = (struct landing){};
}

/* Begins an eager message, with its first @length bytes. */
static void start(struct endpoint *self, struct peer *peer, const struct announcement *announcement,
		  const char *data, size_t length)
{
	struct landing landing = { .left = announcement->length };

	if (peer->landing.left || landing.left > EAGER_BYTES) {
		reject(self, peer);
		return;
	}
	landing.wants_receipt = announcement->envelope.flags & WANTS_RECEIPT;
	landing.op = take_receive(self, peer, &announcement->envelope);
	if (landing.op) {
		describe(landing.op, &announcement->envelope, landing.left);
		return_credit(self, peer, landing.left);
		landing.to = landing.op->buffer;
		landing.room = landing.op->length;
	} else {
		landing.message = keep_new(self, peer, announcement, false);
		if (!landing.message)
			return;
		landing.to = landing.message->data;
		landing.room = landing.left;
	}
	peer->landing = landing;
	land(self, peer, data, length);
}

static __attribute__((noinline)) void on_any_whole(struct ringway_endpoint *am, unsigned int from,
						   const void *payload, size_t length, void *self)
{
	struct announcement announcement = { .length = length - sizeof(struct envelope) };
	struct peer *peer = open_record(self, from, payload, length, &announcement.envelope,
					sizeof(struct envelope));

	if (peer)
		start(self, peer, &announcement, (const char *)payload + sizeof(struct envelope),
		      announcement.length);
}

/* The fast path: the first receive in the message's own bucket is for it, and has room. */
static void on_whole(struct ringway_endpoint *am, unsigned int from, const void *payload,
		     size_t length, void *arg)
{
	const struct envelope *envelope = payload;
	size_t bytes = length - sizeof(*envelope);
	struct endpoint *self = arg;
	struct peer *peer = &self->peers[from];
	struct op *op;

	if (length < sizeof(*envelope) || self->wildcards || envelope->flags & WANTS_RECEIPT)
		goto slow;
	/* A peer that has failed has no receives. */
	op = TAILQ_FIRST(&bucket_of(self, envelope->flags, EXACT, peer, envelope->tag)->posted);
	if (!op || op->peer != peer || !wants(op, peer, envelope->tag) || bytes > op->length ||
	    peer->report.credit >= REPORT_BYTES)
		goto slow;

	describe(dequeue(op), envelope, bytes);
	peer->report.credit += bytes + MESSAGE_CHARGE;
	complete(self->rx.cq, op);
	copy_data(op->buffer, (const char *)(envelope + 1), bytes);
	return;
slow:
	on_any_whole(am, from, payload, length, arg);
}

static void on_start(struct ringway_endpoint *am, unsigned int from, const void *payload,
		     size_t length, void *self)
{
	struct announcement head;
	struct peer *peer = open_record(self, from, payload, length, &head, sizeof(head));

	if (peer)
		start(self, peer, &head, (const char *)payload + sizeof(head),
		      length - sizeof(head));
}

static void on_more(struct ringway_endpoint *am, unsigned int from, const void *payload,
		    size_t length, void *arg)
{
	struct endpoint *self = arg;
	struct peer *peer = &self->peers[from];
	struct op *op = TAILQ_FIRST(&peer->accepted);

	if (peer->error)
		return;
	if (!peer->landing.left && op)
		peer->landing = (struct landing){ .to = op->buffer,
						  .room = op->length,
						  .left = op->length,
						  .wants_receipt = op->flags & WANTS_RECEIPT,
						  .op = dequeue(op) };
	land(self, peer, payload, length);
}

static void on_offer(struct ringway_endpoint *am, unsigned int from, const void *payload,
		     size_t length, void *self)
{
	struct announcement offer;
	struct peer *peer = open_record(self, from, payload, length, &offer, sizeof(offer));
	struct op *op;

	if (!peer)
		return;
	op = take_receive(self, peer, &offer.envelope);
	if (op)
		accept_offer(self, peer, op, &offer);
	else
		keep_new(self, peer, &offer, true);
}

static void on_accept(struct ringway_endpoint *am, unsigned int from, const void *payload,
		      size_t length, void *arg)
{
	struct endpoint *self = arg;
	struct acceptance answer;
	struct peer *peer = open_record(self, from, payload, length, &answer, sizeof(answer));
	struct op *op;

	if (!peer)
		return;
	op = answer.send_id < self->domain->op_count ? self->domain->ops[answer.send_id] : NULL;
	if (!op || op->queue != &peer->offered || answer.length > op->length) {
		reject(self, peer);
		return;
	}
	dequeue(op);
	if (!answer.length) {
		finish_send(self, op);
		return;
	}
	op->length = answer.length;
	op->step = MORE;
	enqueue(&peer->sending, op);
	make_busy(self, peer);
}

static void on_report(struct ringway_endpoint *am, unsigned int from, const void *payload,
		      size_t length, void *self)
{
	struct report report;
	struct peer *peer = open_record(self, from, payload, length, &report, sizeof(report));

	if (!peer)
		return;
	for (; report.receipts && !TAILQ_EMPTY(&peer->unconfirmed); report.receipts--)
		finish_send(self, dequeue(TAILQ_FIRST(&peer->unconfirmed)));
	if (report.receipts || report.credit > (uint64_t)(CREDIT_BYTES - peer->credit))
		reject(self, peer);
	else if (report.gave_up)
		give_up(self, peer, FI_EREMOTEIO, "it has given this endpoint up");
	else
		peer->credit += report.credit;
}

static void on_unknown(struct ringway_endpoint *am, unsigned int from, const void *payload,
		       size_t length, void *arg)
{
	struct endpoint *self = arg;

	reject(self, &self->peers[from]);
}

void set_handlers(struct endpoint *self)
{
	static const ringway_am_handler handlers[] = {
		[WHOLE] = on_whole, [START] = on_start,	  [MORE] = on_more,
		[OFFER] = on_offer, [ACCEPT] = on_accept, [REPORT] = on_report,
	};

	for (unsigned int type = 0; type < RINGWAY_AM_HANDLERS; type++)
		ringway_am_set_handler(self->am, type,
				       type < count_of(handlers) ? handlers[type] : on_unknown,
				       self);
}
