// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Long reductions. Along the trees a few ranks would do most of the work, so each
 * rank gets one slice of every array instead. It combines them in the trees' order,
 * which gives the same bits, and hands its slice of the result out.
 */
#include "collective.h"

/* Below this many values a slice is not worth its two messages. */
#define MIN_SLICE 512

/* Values in all the slices of a round. A rank may have to keep twice as many. */
#define MAX_ROUND (64 << 10)

#define MAX_SLICES (MAX_ROUND / MIN_SLICE)

_Static_assert(SCRATCH_PIECES == 4 && MAX_SLICES <= TOPS * (1 + FAN_OUT + FAN_OUT * FAN_OUT),
	       "the scratch memory holds the even tree's result, and three levels of the odd tree");

bool ringway_am_slices_pay(size_t count, unsigned int size)
{
	return size > 1 && size <= MAX_SLICES && count >= (size_t)size * MIN_SLICE;
}

static union value *scratch_piece(const struct endpoint *self, unsigned int index)
{
	return (union value *)self->scratch + index * REDUCE_PIECE;
}

static struct reduction slice_of(struct reduction whole, size_t index, size_t slices)
{
	size_t each = whole.count / slices, longer = whole.count % slices;

	return part_of(whole, index * each + MIN(index, longer), each + (index < longer));
}

/* Combines the subtree of @rank, in the scratch pieces from @level on, and points @folded at it. */
/* NOLINTNEXTLINE(misc-no-recursion): three deep at most */
static int fold(struct endpoint *self, const struct reduction *slice, unsigned int rank,
		unsigned int level, const union value **folded)
{
	struct children children = children_of(rank, self->fast.size);
	union value *place = scratch_piece(self, level);
	const union value *below;
	int err = 0;

	*folded = rank == self->fast.rank ? slice->values : place;
	if (rank != self->fast.rank)
		err = get(self, rank, place, slice->count * sizeof(*place));
	for (unsigned int child = children.first; child < children.end && !err; child += TOPS) {
		err = fold(self, slice, child, level + 1, &below);
		if (!err)
			combine(place, *folded, below, slice->count, slice->how);
		*folded = place;
	}
	return err;
}

/* Each rank starts with the next one, so that they do not all wait for the same. */
static int reduce_round(struct endpoint *self, const struct reduction *round)
{
	unsigned int rank = self->fast.rank, size = self->fast.size, other;
	const struct reduction own = slice_of(*round, rank, size);
	union value *result = own.result ?: scratch_piece(self, 0);
	const union value *even, *odd;
	struct reduction slice;
	int err = 0;

	for (other = (rank + 1) % size; other != rank && !err; other = (other + 1) % size) {
		slice = slice_of(*round, other, size);
		err = give(self, other, slice.values, slice.count * sizeof(*result));
	}
	if (!err)
		err = fold(self, &own, 0, 0, &even) ?: fold(self, &own, 1, 1, &odd);
	if (err)
		return err;
	combine(result, even, odd, own.count, own.how);

	for (other = (rank + 1) % size; other != rank && !err; other = (other + 1) % size)
		if (round->root == EVERY_RANK || round->root == other)
			err = give(self, other, result, own.count * sizeof(*result));
	for (other = 0; round->result && other < size && !err; other++) {
		slice = slice_of(*round, other, size);
		if (other != rank)
			err = get(self, other, slice.result, slice.count * sizeof(*result));
	}
	return err;
}

int ringway_am_reduce_in_slices(struct endpoint *self, struct reduction whole)
{
	size_t rounds = howmany(whole.count, MIN(self->fast.size * REDUCE_PIECE, MAX_ROUND));
	int err = 0;

	for (size_t index = 0; index < rounds && !err; index++) {
		struct reduction round = slice_of(whole, index, rounds);

		err = reduce_round(self, &round);
	}
	return err;
}
