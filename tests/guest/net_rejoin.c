// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Joins its launcher's job three times, and prints the sum of the ranks each time. */
#include <err.h>
#include <stdio.h>

#include "ranks.h"

int main(void)
{
	struct ringway_endpoint *endpoint;
	struct ringway_context *context;

	for (int i = 0; i < 3; i++) {
		if (ringway_open(&context) || ringway_am_join(context, NULL, &endpoint))
			errx(1, "%s", ringway_last_error());
		printf("%ju\n", sum_of_ranks(endpoint));
		ringway_am_leave(endpoint);
		ringway_close(context);
	}
	return 0;
}
