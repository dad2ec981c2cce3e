// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The suites of this directory run when their module is loaded. */
#include <linux/module.h>

MODULE_DESCRIPTION("KUnit tests of Ringway");
MODULE_LICENSE("Dual MIT/GPL");
