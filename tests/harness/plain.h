/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Endpoints over plain shared memory, for machines without the module. They never sleep. */
#ifndef RINGWAY_TESTS_PLAIN_H
#define RINGWAY_TESTS_PLAIN_H

#include "../../libshim/am/am.h"

/* Maps a complete group's memory, which fork() shares. @ring_bytes may be 0 for the default. */
struct membership plain_group(unsigned int size, size_t ring_bytes);

struct ringway_endpoint *plain_endpoint(struct membership group, unsigned int rank);

#endif
