// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The names of the module's states, which a newer module may have more of. */
#include "cli.h"

const char *controller_state_name(unsigned int state)
{
	static const char *const names[] = { "live", "resetting", "suspended", "failed" };

	return state < ARRAY_SIZE(names) ? names[state] : "unknown";
}

const char *link_state_name(unsigned int state)
{
	static const char *const names[] = { "connecting", "up",     "left",
					     "silent",	   "broken", "closed" };

	return state < ARRAY_SIZE(names) ? names[state] : "unknown";
}
