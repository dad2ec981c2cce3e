// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A rank that joins its job and is killed, for the tests of ringway run. */
#include <signal.h>

#include <ringway/ringway.h>

int main(void)
{
	struct ringway_endpoint *endpoint;
	struct ringway_context *context;

	if (!ringway_open(&context) && !ringway_am_join(context, NULL, &endpoint))
		raise(SIGKILL);
	return 1;
}
