// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The parts of matching that the fast paths do not need. */
#include "match.h"

#define ALL_BUCKETS(self) (sizeof((self)->buckets) / sizeof(struct bucket))

static struct bucket *nth_bucket(struct endpoint *self, size_t index)
{
	return &self->buckets[index / BUCKETS / SHAPES][index / BUCKETS % SHAPES][index % BUCKETS];
}

void init_buckets(struct endpoint *self)
{
	for (size_t i = 0; i < ALL_BUCKETS(self); i++) {
		TAILQ_INIT(&nth_bucket(self, i)->posted);
		TAILQ_INIT(&nth_bucket(self, i)->kept);
	}
	TAILQ_INIT(&self->claimed);
}

void unpost(struct endpoint *self, struct op *op)
{
	dequeue(op);
	self->wildcards -= shape_of(op) != EXACT;
}

struct op *take_any_receive(struct endpoint *self, const struct peer *peer,
			    const struct envelope *envelope)
{
	struct op *oldest = NULL;

	for (enum shape shape = 0; shape < SHAPES; shape++) {
		struct bucket *bucket = bucket_of(self, envelope->flags, shape, peer,
						  envelope->tag);
		struct op *op = first_receive(bucket, peer, envelope->tag);

		if (op && (!oldest || op->order < oldest->order))
			oldest = op;
	}
	if (oldest)
		unpost(self, oldest);
	return oldest;
}

bool is_posted(const struct endpoint *self, const struct op *op)
{
	return (uintptr_t)op->queue - (uintptr_t)self->buckets < sizeof(self->buckets);
}

/* Fails the receives that want @peer alone, or with NULL all, and counts them. */
size_t fail_posted(struct endpoint *self, const struct peer *peer, int error)
{
	struct domain *domain = self->domain;
	size_t count = 0;

	for (size_t id = 0; id < domain->op_count; id++) {
		struct op *op = domain->ops[id];

		if (is_posted(self, op) && (!peer || op->peer == peer)) {
			unpost(self, op);
			fail_unmatched(self, op, error);
			count++;
		}
	}
	return count;
}

static struct message_queue *queue_of(struct endpoint *self, const struct message *message,
				      enum shape shape)
{
	const struct envelope *envelope = &message->announcement.envelope;

	return &bucket_of(self, envelope->flags, shape, message->peer, envelope->tag)->kept;
}

void keep(struct endpoint *self, struct message *message)
{
	for (enum shape shape = 0; shape < SHAPES; shape++) {
		struct message_queue *queue = queue_of(self, message, shape);

		TAILQ_INSERT_TAIL(queue, message, links[shape]);
	}
}

void unkeep(struct endpoint *self, struct message *message)
{
	for (enum shape shape = 0; shape < SHAPES; shape++)
		TAILQ_REMOVE(queue_of(self, message, shape), message, links[shape]);
}

struct message *find_kept(struct endpoint *self, const struct op *op)
{
	enum shape shape = shape_of(op);
	struct bucket *bucket = bucket_of(self, op->flags, shape, op->peer, op->entry.tag);
	struct message *message;

	TAILQ_FOREACH(message, &bucket->kept, links[shape])
	if (wants(op, message->peer, message->announcement.envelope.tag))
		break;
	return message;
}

static void free_queue(struct message_queue *queue, enum shape shape)
{
	struct message *message, *next;

	for (message = TAILQ_FIRST(queue); message; message = next) {
		next = TAILQ_NEXT(message, links[shape]);
		free(message);
	}
}

/* For an endpoint that closes. */
void free_kept(struct endpoint *self)
{
	const enum shape all = ANY_SOURCE | ANY_TAG;

	free_queue(&bucket_of(self, FI_MSG, all, NULL, 0)->kept, all);
	free_queue(&bucket_of(self, FI_TAGGED, all, NULL, 0)->kept, all);
	free_queue(&self->claimed, 0);
}
