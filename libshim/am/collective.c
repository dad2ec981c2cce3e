// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Collective operations, as ordinary messages along trees.
 *
 * Reductions use one tree of the even ranks and one of the odd, whose tops, ranks
 * 0 and 1, exchange their results.
 * The trees are wide because a rank then runs about once in each
 * operation, which is what counts when ranks share CPUs.
 */
#include <math.h>
#include <stdlib.h>

#include <ringway/am_collective.h>

#include "am.h"

#define FAN_OUT 8
#define TOPS	2

/* Arrays go in pieces, so that a tree's levels work at the same time. */
#define REDUCE_PIECE	4096
#define BROADCAST_PIECE (256U << 10)

#define EVERY_RANK RINGWAY_AM_ANY

union value {
	int64_t int64;
	uint64_t uint64;
	double real;
};

/* One piece of a reduction. @own and @other have room for @count values each. */
struct reduction {
	unsigned int root;
	enum ringway_am_type type;
	enum ringway_am_op op;
	size_t count;
	union value *own;
	union value *other;
};

static unsigned int parent(unsigned int position)
{
	return (position - 1) / FAN_OUT;
}

static unsigned int first_child(unsigned int position)
{
	return 1 + position * FAN_OUT;
}

static int give(struct endpoint *self, unsigned int to, const void *data, size_t length)
{
	struct ringway_am_route *route = &self->fast.routes[to];

	if (length <= RINGWAY_AM_MAX_EXPRESS &&
	    ringway_am_put_fast(route, COLLECTIVE_HANDLER, data, length))
		return ringway_am_notify(&self->fast, to, route->watched);
	return ringway_am_send_to(self, &self->peers[to], COLLECTIVE_HANDLER, data, length, true);
}

static int get(struct endpoint *self, unsigned int from, void *data, size_t length)
{
	struct posted posted;
	__u64 word;
	int err;

	if (length <= sizeof(word) &&
	    ringway_am_catch_word(self, &self->peers[from], COLLECTIVE_HANDLER, length, &word)) {
		memcpy(data, &word, length);
		return 0;
	}

	posted = (struct posted){ from, COLLECTIVE_HANDLER, data, length };
	err = ringway_am_take(self, &posted, RINGWAY_FOREVER);
	if (err || posted.envelope.length == length)
		return err;
	return ringway_fail(
		-EPROTO, "rank %u is in another collective: it sent %zu bytes where %zu were due",
		from, posted.envelope.length, length);
}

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

static bool is_less(union value left, union value right, enum ringway_am_type type)
{
	if (type == RINGWAY_AM_DOUBLE)
		return left.real < right.real;
	return type == RINGWAY_AM_INT64 ? left.int64 < right.int64 : left.uint64 < right.uint64;
}

static union value combine_two(union value left, union value right, enum ringway_am_type type,
			       enum ringway_am_op op)
{
	if (type == RINGWAY_AM_DOUBLE && isnan(right.real))
		return right;
	if (op == RINGWAY_AM_MIN)
		return is_less(right, left, type) ? right : left;
	if (op == RINGWAY_AM_MAX)
		return is_less(left, right, type) ? right : left;
	if (type == RINGWAY_AM_DOUBLE)
		return (union value){ .real = left.real + right.real };
	return (union value){ .uint64 = left.uint64 + right.uint64 };
}

/* The lower rank's values go on the left, so that both tops compute the same bits. */
static int combine_from(struct endpoint *self, const struct reduction *piece, unsigned int from)
{
	const union value *left = from < self->fast.rank ? piece->other : piece->own;
	const union value *right = from < self->fast.rank ? piece->own : piece->other;
	int err = get(self, from, piece->other, piece->count * sizeof(*left));

	for (size_t i = 0; i < piece->count && !err; i++)
		piece->own[i] = combine_two(left[i], right[i], piece->type, piece->op);
	return err;
}

/* Leaves the result in @piece->own on every rank, or on rank 0 if there is a root. */
static int reduce_piece(struct endpoint *self, const struct reduction *piece)
{
	unsigned int rank = self->fast.rank, size = self->fast.size, child;
	unsigned int top = rank % TOPS, position = rank / TOPS;
	unsigned int first = top + TOPS * first_child(position);
	unsigned int last = MIN(first + TOPS * FAN_OUT, size);
	unsigned int above = position ? top + TOPS * parent(position) : !top;
	size_t length = piece->count * sizeof(union value);
	bool all = piece->root == EVERY_RANK;
	int err = 0;

	for (child = first; child < last && !err; child += TOPS)
		err = combine_from(self, piece, child);
	if (err || size == 1)
		return err;

	if (!all)
		return rank ? give(self, above, piece->own, length) : combine_from(self, piece, 1);
	err = give(self, above, piece->own, length);
	if (!err)
		err = rank < TOPS ? combine_from(self, piece, above) :
				    get(self, above, piece->own, length);
	for (child = first; child < last && !err; child += TOPS)
		err = give(self, child, piece->own, length);
	return err;
}

static int pass_to_root(struct endpoint *self, const struct reduction *piece)
{
	size_t length = piece->count * sizeof(union value);

	if (piece->root == EVERY_RANK || !piece->root)
		return 0;
	if (!self->fast.rank)
		return give(self, piece->root, piece->own, length);
	return self->fast.rank == piece->root ? get(self, 0, piece->own, length) : 0;
}

static int reduce_pieces(struct endpoint *self, struct reduction *piece, const union value *values,
			 union value *result, size_t count)
{
	bool wanted = piece->root == EVERY_RANK || piece->root == self->fast.rank;
	int err = 0;

	for (size_t done = 0; done < count && !err; done += piece->count) {
		piece->count = MIN(count - done, REDUCE_PIECE);
		memcpy(piece->own, values + done, piece->count * sizeof(*values));
		err = reduce_piece(self, piece) ?: pass_to_root(self, piece);
		if (!err && wanted)
			memcpy(result + done, piece->own, piece->count * sizeof(*values));
	}
	return err;
}

static int reduce(struct endpoint *self, struct reduction *piece, const void *values, void *result,
		  size_t count)
{
	if ((unsigned int)piece->type > RINGWAY_AM_DOUBLE ||
	    (unsigned int)piece->op > RINGWAY_AM_MAX)
		return ringway_fail(-EINVAL, "there is no reduction %d over type %d", piece->op,
				    piece->type);
	if (!self->scratch)
		self->scratch = malloc(2 * REDUCE_PIECE * sizeof(union value));
	if (!self->scratch)
		return ringway_fail_memory();
	piece->own = self->scratch;
	piece->other = piece->own + REDUCE_PIECE;
	return begin(self) ?: end(self, reduce_pieces(self, piece, values, result, count));
}

/* Solvers wait for this in every iteration, so it gets a copy of the code with no loops or calls. */
static __attribute__((__flatten__)) int allreduce_one(struct endpoint *self, const void *value,
						      void *result, enum ringway_am_type type,
						      enum ringway_am_op op)
{
	struct reduction piece = { EVERY_RANK, type, op };

	return reduce(self, &piece, value, result, 1);
}

int ringway_am_allreduce(struct ringway_endpoint *endpoint, const void *values, void *result,
			 size_t count, enum ringway_am_type type, enum ringway_am_op op)
{
	struct reduction piece = { EVERY_RANK, type, op };

	if (count == 1)
		return allreduce_one(endpoint_of(endpoint), values, result, type, op);
	return reduce(endpoint_of(endpoint), &piece, values, result, count);
}

int ringway_am_reduce(struct ringway_endpoint *endpoint, unsigned int root, const void *values,
		      void *result, size_t count, enum ringway_am_type type, enum ringway_am_op op)
{
	struct endpoint *self = endpoint_of(endpoint);
	struct reduction piece = { root, type, op };

	return ringway_am_check_rank(self, root) ?: reduce(self, &piece, values, result, count);
}

int ringway_am_barrier(struct ringway_endpoint *endpoint)
{
	struct endpoint *self = endpoint_of(endpoint);
	union value none;
	struct reduction nothing = { .root = EVERY_RANK, .own = &none, .other = &none };
	int err = 0;

	/* Programs end with this, and what is still queued would end with them. */
	if (ringway_unlikely(!LIST_EMPTY(&self->queueing)))
		err = ringway_am_flush(endpoint, RINGWAY_FOREVER);
	if (err && err != -EBUSY)
		return err;
	return begin(self) ?: end(self, reduce_piece(self, &nothing));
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
