/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Operations that all ranks call, in the same order and with the same sizes.
 * Handlers run meanwhile. If a rank departs before it has finished one, the
 * others get -EPIPE from it, or from the next if they needed nothing more.
 */
#ifndef RINGWAY_AM_COLLECTIVE_H
#define RINGWAY_AM_COLLECTIVE_H

#include <ringway/am_group.h>

#ifdef __cplusplus
extern "C" {
#endif

enum ringway_am_type {
	RINGWAY_AM_INT64,
	RINGWAY_AM_UINT64,
	RINGWAY_AM_DOUBLE,
};

/* Integer sums wrap. A NaN makes any result NaN. */
enum ringway_am_op {
	RINGWAY_AM_SUM,
	RINGWAY_AM_MIN,
	RINGWAY_AM_MAX,
};

/* Flushes, and returns when all ranks have called it. Other messages may still be on their way. */
int ringway_am_barrier(struct ringway_endpoint *endpoint);

/* Copies @root's @data to every other rank's. */
int ringway_am_broadcast(struct ringway_endpoint *endpoint, unsigned int root, void *data,
			 size_t length);

/*
 * Combines the ranks' arrays of @count values, element by element, into
 * @result, which may be @values. The order depends only on the number of ranks,
 * so every rank gets the same bits on every run.
 */
int ringway_am_allreduce(struct ringway_endpoint *endpoint, const void *values, void *result,
			 size_t count, enum ringway_am_type type, enum ringway_am_op op);

/* The same result, on @root alone. The others' @result may be NULL. */
int ringway_am_reduce(struct ringway_endpoint *endpoint, unsigned int root, const void *values,
		      void *result, size_t count, enum ringway_am_type type, enum ringway_am_op op);

#ifdef __cplusplus
}
#endif

#endif
