/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * What the collective operations share.
 *
 * Reductions follow one tree of the even ranks and one of the odd, whose tops are
 * ranks 0 and 1. A rank's values come first, then each child's subtree in turn, and
 * the even tree before the odd one. The trees are wide because a rank then runs
 * about once in each operation, which is what counts when ranks share CPUs.
 */
#ifndef RINGWAY_LIBSHIM_AM_COLLECTIVE_H
#define RINGWAY_LIBSHIM_AM_COLLECTIVE_H

#include "am.h"
#include "combine.h"

#pragma GCC visibility push(hidden)

#define FAN_OUT 8
#define TOPS	2

/* The endpoint's scratch memory has room for this many pieces of this many values. */
#define SCRATCH_PIECES 4
#define REDUCE_PIECE   4096

#define EVERY_RANK RINGWAY_AM_ANY

/* A reduction, or a piece of one. @result is NULL on a rank that does not get it. */
struct reduction {
	unsigned int root;
	struct operation how;
	size_t count;
	const union value *values;
	union value *result;
};

static inline struct reduction part_of(struct reduction whole, size_t first, size_t count)
{
	return (struct reduction){ whole.root, whole.how, count, whole.values + first,
				   whole.result ? whole.result + first : NULL };
}

static inline unsigned int parent(unsigned int position)
{
	return (position - 1) / FAN_OUT;
}

static inline unsigned int first_child(unsigned int position)
{
	return 1 + position * FAN_OUT;
}

/* In a reduction, the children of @rank are every second rank from @first up to @end. */
struct children {
	unsigned int first;
	unsigned int end;
};

static inline struct children children_of(unsigned int rank, unsigned int size)
{
	unsigned int first = rank % TOPS + TOPS * first_child(rank / TOPS);

	return (struct children){ first, MIN(first + TOPS * FAN_OUT, size) };
}

static inline int give(struct endpoint *self, unsigned int to, const void *data, size_t length)
{
	struct ringway_am_route *route = &self->fast.routes[to];

	if (length <= RINGWAY_AM_MAX_EXPRESS &&
	    ringway_am_put_fast(route, COLLECTIVE_HANDLER, data, length))
		return ringway_am_notify(&self->fast, to, route->watched);
	return ringway_am_send_to(self, &self->peers[to], COLLECTIVE_HANDLER, data, length, true);
}

static inline int get(struct endpoint *self, unsigned int from, void *data, size_t length)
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

/* slices.c */
bool ringway_am_slices_pay(size_t count, unsigned int size);
int ringway_am_reduce_in_slices(struct endpoint *self, struct reduction whole);

#pragma GCC visibility pop

#endif
