/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The life of an op. Only its start can fail, so a handler can always complete one. */
#ifndef RINGWAY_FABRIC_OP_H
#define RINGWAY_FABRIC_OP_H

#include "provider.h"

static inline bool has_free_op(struct domain *domain)
{
	return domain->free_ops || add_ops(domain);
}

/* There must be a free one. It is in no queue and has no error. */
static inline struct op *start_op(struct domain *domain, const void *buffer, size_t length,
				  void *context, uint64_t flags)
{
	struct op *op = domain->free_ops;

	domain->free_ops = op->next;
	op->entry.op_context = context;
	op->flags = flags;
	op->buffer = (char *)buffer;
	op->length = length;
	return op;
}

static inline void free_op(struct domain *domain, struct op *op)
{
	op->next = domain->free_ops;
	domain->free_ops = op;
}

static inline void enqueue(struct op_queue *queue, struct op *op)
{
	TAILQ_INSERT_TAIL(queue, op, link);
	op->queue = queue;
}

static inline struct op *dequeue(struct op *op)
{
	TAILQ_REMOVE(op->queue, op, link);
	op->queue = NULL;
	return op;
}

static inline void complete(struct cq *cq, struct op *op)
{
	if (ringway_unlikely(!(op->flags & FI_COMPLETION) && !op->error)) {
		free_op(cq->domain, op);
		return;
	}
	op->next = NULL;
	*cq->end = op;
	cq->end = &op->next;
}

/* Ends a receive that has got nothing that can be relied on. */
static inline void fail_receive(struct endpoint *self, struct op *op, int error)
{
	op->entry.len = 0;
	op->overflow = 0;
	op->error = error;
	complete(self->rx.cq, op);
}

/* The same, for one that has found no message. */
static inline void fail_unmatched(struct endpoint *self, struct op *op, int error)
{
	op->entry.flags = (op->flags & (FI_MSG | FI_TAGGED)) | FI_RECV;
	op->entry.data = 0;
	fail_receive(self, op, error);
}

/* Fills in the completion of a receive that has found its message. */
static inline void describe(struct op *op, const struct envelope *envelope, size_t length)
{
	op->entry.flags = (envelope->flags & SHOWN_FLAGS) | FI_RECV;
	op->entry.len = length;
	op->entry.data = envelope->data;
	op->entry.tag = envelope->tag;
	if (ringway_likely(length <= op->length)) {
		op->length = length;
	} else if (!(op->flags & (FI_PEEK | FI_DISCARD))) {
		op->entry.len = op->length;
		op->overflow = length - op->length;
		op->error = FI_ETRUNC;
	}
}

/* Most short messages are a word or two, for which a call would cost more than the copy. */
static inline void copy_data(char *to, const char *from, size_t length)
{
	if (length >= 8 && length <= 16) {
		memcpy(to, from, 8);
		memcpy(to + length - 8, from + length - 8, 8);
	} else if (length) {
		memcpy(to, from, length);
	}
}

/* The most that a WHOLE has if it is to be one of the library's short messages. */
#define SHORT_BYTES (RINGWAY_AM_MAX_SHORT - sizeof(struct envelope))

static __always_inline int put_short(struct endpoint *self, const struct peer *peer,
				     struct envelope envelope, const char *data, size_t length)
{
	struct {
		struct envelope envelope;
		char data[SHORT_BYTES];
	} record;
	size_t bytes = sizeof(envelope) + length;

	record.envelope = envelope;
	copy_data(record.data, data, length);
	/* Knowing its bound, GCC would copy with a string instruction, which is slow to start. */
	__asm__("" : "+r"(bytes));
	return ringway_am_try_send(self->am, peer->rank, WHOLE, &record, bytes);
}

/* Gives -EMSGSIZE if the message needs more than one record. */
static __always_inline int put_whole(struct endpoint *self, const struct peer *peer,
				     struct envelope envelope, const char *data, size_t length)
{
	size_t bytes = sizeof(envelope) + length;
	struct envelope *record;
	int err;

	if (length <= SHORT_BYTES)
		return put_short(self, peer, envelope, data, length);
	if (length > FRAGMENT_BYTES)
		return -EMSGSIZE;
	err = ringway_am_try_reserve(self->am, peer->rank, &bytes, (void **)&record);
	if (err)
		return err;
	if (bytes < sizeof(envelope) + length)
		return ringway_am_cancel(self->am, peer->rank) ?: -EMSGSIZE;
	*record = envelope;
	memcpy(record + 1, data, bytes - sizeof(envelope));
	return ringway_am_commit(self->am, peer->rank, WHOLE, bytes);
}

/* An eager message of @length from @peer no longer takes up memory here. */
static inline void return_credit(struct endpoint *self, struct peer *peer, size_t length)
{
	peer->report.credit += length + MESSAGE_CHARGE;
	if (ringway_unlikely(peer->report.credit >= REPORT_BYTES)) {
		peer->report_due = true;
		make_busy(self, peer);
	}
}

#endif
