/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Finds the oldest receive for a message, and the oldest message for a receive.
 *
 * Each shape of receive has a hash table, whose key is what that shape fixes: the
 * source, the tag's low half, both or neither. That half is where MPI libraries
 * put the program's tag, and they ignore all of it or none. A receive waits in one
 * bucket and a kept message in one of each shape, oldest first. So a search passes
 * only entries that share its bucket, in whatever order the program receives.
 */
#ifndef RINGWAY_FABRIC_MATCH_H
#define RINGWAY_FABRIC_MATCH_H

#include "op.h"

#define GOLDEN_RATIO 0x9e3779b1U

#pragma GCC visibility push(hidden)

void init_buckets(struct endpoint *self);
struct op *take_any_receive(struct endpoint *self, const struct peer *peer,
			    const struct envelope *envelope);
void unpost(struct endpoint *self, struct op *op);
bool is_posted(const struct endpoint *self, const struct op *op);
size_t fail_posted(struct endpoint *self, const struct peer *peer, int error);
void keep(struct endpoint *self, struct message *message);
struct message *find_kept(struct endpoint *self, const struct op *op);
void unkeep(struct endpoint *self, struct message *message);
void free_kept(struct endpoint *self);

#pragma GCC visibility pop

static inline enum shape shape_of(const struct op *op)
{
	return (op->peer ? 0 : ANY_SOURCE) | ((uint32_t)op->ignore ? ANY_TAG : 0);
}

static inline struct bucket *bucket_of(struct endpoint *self, uint64_t flags, enum shape shape,
				       const struct peer *peer, uint64_t tag)
{
	uint32_t hash = shape & ANY_TAG ? 0 : (uint32_t)tag * GOLDEN_RATIO >> (32 - BUCKET_BITS);

	if (!(shape & ANY_SOURCE))
		hash ^= peer->rank;
	return &self->buckets[!!(flags & FI_TAGGED)][shape][hash % BUCKETS];
}

static inline bool wants(const struct op *op, const struct peer *peer, uint64_t tag)
{
	return (op->peer == peer || !op->peer) && !((op->entry.tag ^ tag) & ~op->ignore);
}

static inline struct op *first_receive(struct bucket *bucket, const struct peer *peer, uint64_t tag)
{
	struct op *op;

	TAILQ_FOREACH(op, &bucket->posted, link)
	if (wants(op, peer, tag))
		break;
	return op;
}

/* Removes and returns the receive that a message is for, if there is one. */
static inline struct op *take_receive(struct endpoint *self, const struct peer *peer,
				      const struct envelope *envelope)
{
	struct op *op;

	if (self->wildcards)
		return take_any_receive(self, peer, envelope);
	op = first_receive(bucket_of(self, envelope->flags, EXACT, peer, envelope->tag), peer,
			   envelope->tag);
	return op ? dequeue(op) : NULL;
}

/* Says what a new receive wants. */
static inline void aim(struct endpoint *self, struct op *op, struct peer *peer, uint64_t tag,
		       uint64_t ignore)
{
	op->peer = peer;
	op->entry.tag = tag;
	op->ignore = ignore;
	op->order = self->posts++;
}

#endif
