// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * ringway run --torus 2x2x2 -- halo
 *
 * Heat spreads from one cell of a periodic grid. Each rank owns a block of the
 * grid, and before each step copies its six faces into its neighbours' halos.
 * The output is the same for every shape of torus.
 */
#include <err.h>
#include <stdio.h>

#include <ringway/ringway.h>

#define AXES  RINGWAY_TORUS_AXES
#define GRID  24
#define SIDE  (GRID + 2)
#define CELLS (SIDE * SIDE * SIDE)
#define STEPS 40

static const int stride[AXES] = { 1, SIDE, CELLS / SIDE };

static struct ringway_endpoint *endpoint;
static struct ringway_torus torus;

/* Along each axis the block's cells are 1 to width, and its halo is 0 and width + 1. */
static int width[AXES];
static double heat[CELLS];

static int check(int result)
{
	if (result < 0)
		errx(1, "%s", ringway_last_error());
	return result;
}

static int face_cells(int axis)
{
	return width[(axis + 1) % AXES] * width[(axis + 2) % AXES];
}

/* Where cell @i is, of the layer at @depth along @axis. */
static int cell_at(int axis, int depth, int i)
{
	int across = (axis + 1) % AXES, up = (axis + 2) % AXES;

	return depth * stride[axis] + (1 + i % width[across]) * stride[across] +
	       (1 + i / width[across]) * stride[up];
}

/* The handler number says which way a face travels. */
static unsigned int handler_for(int axis, int way)
{
	return 2 * axis + (way > 0);
}

static unsigned int neighbour(int axis, int way)
{
	return check(ringway_torus_neighbour(&torus, ringway_am_rank(endpoint), axis, way));
}

/* Gathers the face straight into the neighbour's ring. */
static void send_face(int axis, int way)
{
	size_t length = face_cells(axis) * sizeof(double);
	unsigned int to = neighbour(axis, way);
	void *face;

	check(ringway_am_reserve(endpoint, to, length, &face));
	for (int i = 0; i < face_cells(axis); i++)
		((double *)face)[i] = heat[cell_at(axis, way > 0 ? width[axis] : 1, i)];
	check(ringway_am_commit(endpoint, to, handler_for(axis, way), length));
}

static void receive_face(int axis, int way)
{
	double face[GRID * GRID];

	check(ringway_am_receive(endpoint, neighbour(axis, -way), handler_for(axis, way), face,
				 sizeof(face), NULL, RINGWAY_FOREVER));
	for (int i = 0; i < face_cells(axis); i++)
		heat[cell_at(axis, way > 0 ? 0 : width[axis] + 1, i)] = face[i];
}

static void on_every_face(void (*action)(int axis, int way))
{
	for (int axis = 0; axis < AXES; axis++) {
		action(axis, -1);
		action(axis, 1);
	}
}

/* Takes one step, and returns the block's total and its highest value. */
static void diffuse(double *total, double *peak)
{
	static double next[CELLS];

	*total = 0;
	*peak = 0;
	for (int depth = 1; depth <= width[0]; depth++) {
		for (int i = 0; i < face_cells(0); i++) {
			int at = cell_at(0, depth, i);

			next[at] = heat[at] / 4;
			for (int axis = 0; axis < AXES; axis++)
				next[at] += (heat[at - stride[axis]] + heat[at + stride[axis]]) / 8;
			*total += next[at];
			*peak = next[at] > *peak ? next[at] : *peak;
		}
	}
	memcpy(heat, next, sizeof(heat));
}

static void take_block(void)
{
	int point[AXES];

	check(ringway_am_torus(endpoint, &torus));
	check(ringway_torus_point(&torus, ringway_am_rank(endpoint), point));
	for (int axis = 0; axis < AXES; axis++) {
		int blocks = torus.extent[axis];

		if (blocks > GRID)
			errx(1, "the grid has room for %d ranks along an axis, not %d", GRID,
			     blocks);
		width[axis] = (GRID + point[axis]) / blocks;
	}
	if (!ringway_am_rank(endpoint))
		heat[cell_at(0, 1, 0)] = 1000;
}

int main(void)
{
	struct ringway_context *context;
	double total, peak;

	check(ringway_open(&context));
	check(ringway_am_join(context, NULL, &endpoint));
	take_block();

	for (int step = 0; step < STEPS; step++) {
		on_every_face(send_face);
		on_every_face(receive_face);
		diffuse(&total, &peak);
	}

	check(ringway_am_allreduce(endpoint, &total, &total, 1, RINGWAY_AM_DOUBLE, RINGWAY_AM_SUM));
	check(ringway_am_allreduce(endpoint, &peak, &peak, 1, RINGWAY_AM_DOUBLE, RINGWAY_AM_MAX));
	if (!ringway_am_rank(endpoint))
		printf("after %d steps the heat is %.3f, and %.17g at its peak\n", STEPS, total,
		       peak);
	ringway_am_leave(endpoint);
	ringway_close(context);
	return 0;
}
