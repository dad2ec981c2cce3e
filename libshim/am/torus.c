// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Coordinates on a torus. */
#include <ctype.h>
#include <stdlib.h>

#include <ringway/am_torus.h>

#include "am.h"

#define BLANKS " \t\r\n"

static int fail_to_parse(const char *text)
{
	return ringway_fail(-EINVAL, "'%s' is not a torus: write one to three extents, as in 4x2x2",
			    text);
}

int ringway_torus_parse(const char *text, struct ringway_torus *result)
{
	struct ringway_torus torus = { { 1, 1, 1 } };
	const char *at = text;

	for (int axis = 0; axis < RINGWAY_TORUS_AXES; axis++) {
		unsigned long extent;
		char *end;

		at += strspn(at, BLANKS);
		extent = strtoul(at, &end, 10);
		if (!isdigit((unsigned char)*at) || !extent)
			break;
		torus.extent[axis] = MIN(extent, RINGWAY_AM_MAX_RANKS + 1);
		if (ringway_torus_size(&torus) > RINGWAY_AM_MAX_RANKS)
			return ringway_fail(-ERANGE, "a torus of '%s' has more than %u ranks", text,
					    RINGWAY_AM_MAX_RANKS);

		at = end + strspn(end, BLANKS);
		if (!*at) {
			*result = torus;
			return 0;
		}
		if (tolower((unsigned char)*at++) != 'x')
			break;
	}
	return fail_to_parse(text);
}

int ringway_am_torus(const struct ringway_endpoint *endpoint, struct ringway_torus *torus)
{
	const char *text = getenv(RINGWAY_ENV_TORUS);
	int err;

	*torus = (struct ringway_torus){ { endpoint->size, 1, 1 } };
	if (!text)
		return 0;
	err = ringway_torus_parse(text, torus);
	if (!err && ringway_torus_size(torus) != endpoint->size)
		return ringway_fail(-EINVAL, "the job's torus of %s does not fit a group of %u",
				    text, endpoint->size);
	return err;
}

unsigned int ringway_torus_size(const struct ringway_torus *torus)
{
	return torus->extent[0] * torus->extent[1] * torus->extent[2];
}

int ringway_torus_point(const struct ringway_torus *torus, unsigned int rank,
			int point[RINGWAY_TORUS_AXES])
{
	if (rank >= ringway_torus_size(torus))
		return ringway_fail(-EINVAL, "there is no rank %d on a torus of %u", (int)rank,
				    ringway_torus_size(torus));
	for (int axis = 0; axis < RINGWAY_TORUS_AXES; axis++) {
		point[axis] = rank % torus->extent[axis];
		rank /= torus->extent[axis];
	}
	return 0;
}

unsigned int ringway_torus_rank(const struct ringway_torus *torus,
				const int point[RINGWAY_TORUS_AXES])
{
	unsigned int rank = 0;

	for (int axis = RINGWAY_TORUS_AXES; axis--;) {
		int extent = torus->extent[axis];

		rank = rank * extent + (point[axis] % extent + extent) % extent;
	}
	return rank;
}

int ringway_torus_neighbour(const struct ringway_torus *torus, unsigned int rank, unsigned int axis,
			    int steps)
{
	int point[RINGWAY_TORUS_AXES];
	int err = ringway_torus_point(torus, rank, point);

	if (err)
		return err;
	if (axis >= RINGWAY_TORUS_AXES)
		return ringway_fail(-EINVAL, "a torus has axes 0, 1 and 2, not %d", (int)axis);
	point[axis] += steps % (int)torus->extent[axis];
	return ringway_torus_rank(torus, point);
}
