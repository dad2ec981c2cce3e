/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Processes and payloads for the tests and benchmarks of messages. */
#ifndef RINGWAY_TESTS_RANKS_H
#define RINGWAY_TESTS_RANKS_H

#include <sys/types.h>

#include <ringway/ringway.h>

/* Becomes @size processes that fail together, and returns which one this is. The caller is 0. */
unsigned int fork_ranks(unsigned int size);

/* Returns only in rank 0, when all the others have succeeded. */
void end_ranks(unsigned int rank);

/* Joins group @name through the module, or exits. */
struct ringway_endpoint *join_named(const char *name, unsigned int rank, unsigned int size);

/* Adds up the numbers of all ranks with an allreduce, or exits. */
uint64_t sum_of_ranks(struct ringway_endpoint *endpoint);

/* Returns once @process has an endpoint and is asleep. */
void wait_until_asleep(pid_t process);

/* Payloads in which every byte depends on @seed and on its place. */
void *fill_pattern(void *data, size_t length, uint64_t seed);
bool is_pattern(const void *data, size_t length, uint64_t seed);

/* A handler that adds one to the unsigned int at @count. */
void count_message(struct ringway_endpoint *endpoint, unsigned int from, const void *payload,
		   size_t length, void *count);

#endif
