// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Collective operations, as ordinary messages along trees. */
#include <stdlib.h>

#include "collective.h"

/* Data goes in pieces, so that a tree's levels work at the same time. */
#define BROADCAST_PIECE (256U << 10)

static int begin(struct endpoint *self)
{
	int err = ringway_am_check_may_wait(self);

	if (!err && self->group.gains_peers)
		return ringway_fail(-ENOTSUP,
				    "collectives need a group, whose ranks agree on numbers");
	if (!err)
		self->collective = self->doorbell->collectives + 1;
	return err;
}

/* Blames the first rank to go without finishing. Later ones may only have followed it. */
static int blame_first(struct endpoint *self, uint64_t collective)
{
	const struct ringway_am_roster *roster = &self->group.control->roster;
	/* The entries must not be read before their count. */
	unsigned int departed = __atomic_load_n(&roster->departed, __ATOMIC_ACQUIRE);

	for (unsigned int i = 0; i < self->departures_seen; i++)
		if (self->peers[self->departures[i]].doorbell->collectives < collective)
			return ringway_am_blame(self, self->departures[i]);
	for (unsigned int i = self->roster_seen; i < departed; i++) {
		unsigned int rank = ringway_am_rank_in_seat(&self->group, roster->departures[i]);

		if (self->peers[rank].doorbell->collectives < collective)
			return ringway_am_blame(self, rank);
	}
	return -EPIPE;
}

static int end(struct endpoint *self, int err)
{
	uint64_t collective = self->collective;

	self->collective = 0;
	if (!err)
		poke(&self->doorbell->collectives, collective);
	return err == -EPIPE ? blame_first(self, collective) : err;
}

/* A piece on its way up a tree. What this rank has @so_far is its own values, or is in @place. */
struct climb {
	struct reduction piece;
	const union value *so_far;
	union value *place;
	union value *other;
};

/* The lower rank's values go on the left, so that both tops compute the same bits. */
static int combine_from(struct endpoint *self, struct climb *climb, unsigned int from)
{
	union value *other = climb->other;
	const union value *left = from < self->fast.rank ? other : climb->so_far;
	const union value *right = from < self->fast.rank ? climb->so_far : other;
	int err = get(self, from, other, climb->piece.count * sizeof(*other));

	if (!err)
		combine(climb->place, left, right, climb->piece.count, climb->piece.how);
	climb->so_far = climb->place;
	return err;
}

/* The top of the root's own tree gets the other top's result, and passes the whole on. */
static int pass_to_root(struct endpoint *self, struct climb *climb, unsigned int above)
{
	unsigned int rank = self->fast.rank, root = climb->piece.root, top = root % TOPS;
	size_t length = climb->piece.count * sizeof(union value);
	int err = rank == top ? combine_from(self, climb, above) :
				give(self, above, climb->so_far, length);

	if (err || root == top)
		return err;
	if (rank == top)
		return give(self, root, climb->place, length);
	return rank == root ? get(self, top, climb->place, length) : 0;
}

/* @scratch has room for the piece twice. */
static int reduce_piece(struct endpoint *self, struct reduction piece, union value *scratch)
{
	struct climb climb = { piece, piece.values, piece.result ?: scratch + piece.count,
			       scratch };
	unsigned int rank = self->fast.rank, top = rank % TOPS, position = rank / TOPS, child;
	unsigned int above = position ? top + TOPS * parent(position) : !top;
	struct children children = children_of(rank, self->fast.size);
	size_t length = piece.count * sizeof(union value);
	int err = 0;

	if (self->fast.size == 1) {
		memmove(climb.place, climb.so_far, length);
		return 0;
	}
	for (child = children.first; child < children.end && !err; child += TOPS)
		err = combine_from(self, &climb, child);
	if (err || piece.root != EVERY_RANK)
		return err ?: pass_to_root(self, &climb, above);

	err = give(self, above, climb.so_far, length);
	if (!err)
		err = rank < TOPS ? combine_from(self, &climb, above) :
				    get(self, above, climb.place, length);
	for (child = children.first; child < children.end && !err; child += TOPS)
		err = give(self, child, climb.place, length);
	return err;
}

static int reduce_whole(struct endpoint *self, struct reduction whole)
{
	int err = 0;

	if (whole.count > 1 && ringway_am_slices_pay(whole.count, self->fast.size))
		return ringway_am_reduce_in_slices(self, whole);
	for (size_t done = 0; done < whole.count && !err; done += REDUCE_PIECE)
		err = reduce_piece(self,
				   part_of(whole, done, MIN(whole.count - done, REDUCE_PIECE)),
				   self->scratch);
	return err;
}

static int reduce(struct endpoint *self, struct reduction whole)
{
	if ((unsigned int)whole.how.type > RINGWAY_AM_DOUBLE ||
	    (unsigned int)whole.how.op > RINGWAY_AM_MAX)
		return ringway_fail(-EINVAL, "there is no reduction %d over type %d", whole.how.op,
				    whole.how.type);
	if (!self->scratch)
		self->scratch = malloc(SCRATCH_PIECES * REDUCE_PIECE * sizeof(union value));
	if (!self->scratch)
		return ringway_fail_memory();
	return begin(self) ?: end(self, reduce_whole(self, whole));
}

/* Solvers wait for this in every iteration, so it gets a copy of the code with no loops or calls. */
static __attribute__((__flatten__)) int allreduce_one(struct endpoint *self, const void *value,
						      void *result, struct operation how)
{
	return reduce(self, (struct reduction){ EVERY_RANK, how, 1, value, result });
}

int ringway_am_allreduce(struct ringway_endpoint *endpoint, const void *values, void *result,
			 size_t count, enum ringway_am_type type, enum ringway_am_op op)
{
	struct reduction whole = { EVERY_RANK, { type, op }, count, values, result };

	if (count == 1)
		return allreduce_one(endpoint_of(endpoint), values, result, whole.how);
	return reduce(endpoint_of(endpoint), whole);
}

int ringway_am_reduce(struct ringway_endpoint *endpoint, unsigned int root, const void *values,
		      void *result, size_t count, enum ringway_am_type type, enum ringway_am_op op)
{
	struct reduction whole = {
		root, { type, op }, count, values, root == endpoint->rank ? result : NULL
	};
	struct endpoint *self = endpoint_of(endpoint);

	return ringway_am_check_rank(self, root) ?: reduce(self, whole);
}

int ringway_am_barrier(struct ringway_endpoint *endpoint)
{
	struct endpoint *self = endpoint_of(endpoint);
	union value none = {};
	struct reduction nothing = { .root = EVERY_RANK, .values = &none, .result = &none };
	int err = 0;

	/* Programs end with this, and what is still queued would end with them. */
	if (ringway_unlikely(!LIST_EMPTY(&self->queueing)))
		err = ringway_am_flush(endpoint, RINGWAY_FOREVER);
	if (err && err != -EBUSY)
		return err;
	return begin(self) ?: end(self, reduce_piece(self, nothing, &none));
}

/* One tree, whose positions count from @root. */
static int broadcast(struct endpoint *self, unsigned int root, char *data, size_t length)
{
	unsigned int size = self->fast.size, position = (self->fast.rank + size - root) % size;
	unsigned int first = first_child(position), last = MIN(first + FAN_OUT, size);
	int err = 0;

	for (size_t done = 0, piece; done < length && !err; done += piece) {
		piece = MIN(length - done, BROADCAST_PIECE);
		if (position)
			err = get(self, (parent(position) + root) % size, data + done, piece);
		for (unsigned int child = first; child < last && !err; child++)
			err = give(self, (child + root) % size, data + done, piece);
	}
	return err;
}

int ringway_am_broadcast(struct ringway_endpoint *endpoint, unsigned int root, void *data,
			 size_t length)
{
	struct endpoint *self = endpoint_of(endpoint);
	int err = ringway_am_check_rank(self, root) ?: begin(self);

	return err ?: end(self, broadcast(self, root, data, length));
}
