// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The list of algorithms, for a command that has the manual's own. */
#undef RINGWAY_CC_FILES
#define RINGWAY_CC_FILES RINGWAY_CC_FILE(fixed)

#include "congestion/adding-an-algorithm.c"
#include "net/cc.c"
