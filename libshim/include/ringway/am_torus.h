/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Ranks as the points of a three-dimensional torus. x varies fastest. */
#ifndef RINGWAY_AM_TORUS_H
#define RINGWAY_AM_TORUS_H

#include <ringway/am_group.h>

#ifdef __cplusplus
extern "C" {
#endif

#define RINGWAY_TORUS_AXES 3

/* No extent is zero. */
struct ringway_torus {
	unsigned int extent[RINGWAY_TORUS_AXES];
};

/* Reads "XxYxZ". Extents that are left out are 1. */
int ringway_torus_parse(const char *text, struct ringway_torus *torus);

/* The shape that "ringway run --torus" gave the job, or else a circle of all ranks. */
int ringway_am_torus(const struct ringway_endpoint *endpoint, struct ringway_torus *torus);

/* How many ranks it has. */
unsigned int ringway_torus_size(const struct ringway_torus *torus);

/* Finds @rank's x, y and z. */
int ringway_torus_point(const struct ringway_torus *torus, unsigned int rank,
			int point[RINGWAY_TORUS_AXES]);

/* The rank at @point, whose coordinates wrap round in both directions. */
unsigned int ringway_torus_rank(const struct ringway_torus *torus,
				const int point[RINGWAY_TORUS_AXES]);

/* Returns the rank that is @steps from @rank along @axis, which is 0 for x. */
int ringway_torus_neighbour(const struct ringway_torus *torus, unsigned int rank, unsigned int axis,
			    int steps);

#ifdef __cplusplus
}
#endif

#endif
