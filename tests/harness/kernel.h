/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What a test in a guest can ask of its kernel, without starting a command. */
#ifndef RINGWAY_TESTS_KERNEL_H
#define RINGWAY_TESTS_KERNEL_H

#include "harness.h"

/* Whether ROUNDS asks for what takes too long for "make test" as well. */
bool is_long_run(void);

void write_setting(const char *path, const char *text);

/* Moves the process to a new memory cgroup, and returns the path of its memory.current. */
const char *enter_cgroup(size_t cap);

/* Lets the process have as many descriptors as any limit of the module's needs. */
void allow_many_files(void);

/* How many files and other things hold the module. */
long module_users(void);

/* These give 0 or a negative errno. */
int load_module(void);
int unload_module(void);

#endif
