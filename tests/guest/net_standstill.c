// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Joins two hosts, says so, and has them talk once standard input ends. */
#include <err.h>
#include <stdio.h>
#include <unistd.h>

#include "hosts.h"

int main(void)
{
	struct ringway_endpoint *ends[2];

	join_pair(&(struct ringway_am_options){ .peer_timeout_ms = 5000 }, ends);
	dprintf(STDOUT_FILENO, "joined\n");
	while (getchar() != EOF)
		;
	if (ringway_am_send(ends[0], 1, 0, NULL, 0) ||
	    ringway_am_receive(ends[1], 0, 0, NULL, 0, NULL, 60000))
		errx(1, "%s", ringway_last_error());
	return 0;
}
