/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Has the debug kernel fail each allocation of a call in turn, of slab or of pages. */
#ifndef RINGWAY_TESTS_FAILURES_H
#define RINGWAY_TESTS_FAILURES_H

#include "harness.h"

/*
 * An assertion that passes appends its place to a file of Check's. In a sweep that file's next
 * page can be the allocation that fails, and half a record ends the whole program.
 */
#define _mark_point(...) ((void)0)

/**
 * struct sweep - a call to put through that
 * @prepare: NULL, or makes afresh what the call needs
 * @call: gives a negative errno if it fails. It is then repeated, and must succeed.
 * @finish: NULL, or checks the result and undoes both
 * @last: if not 0, only so many of each allocator's last allocations fail
 */
struct sweep {
	void (*prepare)(void);
	int (*call)(void);
	void (*finish)(void);
	int last;
};

/* For root, once in each test. */
void allow_failures(void);

/* Fails the test if a descriptor, a pin or a hold on the module is left. kmemleak finds the rest. */
void fail_each_allocation(struct sweep sweep);

/*
 * The same for the slab allocations of the kernel's unbound workers, which carry out @sweep's call.
 * It must succeed each time.
 */
void fail_each_allocation_of_workers(struct sweep sweep);

#endif
