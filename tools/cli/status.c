// SPDX-License-Identifier: GPL-2.0 OR MIT
/* ringway: status at a glance. */
#include <stdio.h>
#include <stdlib.h>

#include "cli.h"

int status_main(int argc, char **argv)
{
	struct ringway_context *context;
	struct ringway_version version;

	parse_json_option(argc, argv, "Show what works on this machine.");
	check(ringway_open(&context));
	check(ringway_query(context, &version));
	printf("module %u.%u.%u\n", version.major, version.minor, version.patch);
	ringway_close(context);
	return EXIT_SUCCESS;
}
