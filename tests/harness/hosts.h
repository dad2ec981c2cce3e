/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Ranks in the network namespaces of tests/harness/networks.sh. */
#ifndef RINGWAY_TESTS_HOSTS_H
#define RINGWAY_TESTS_HOSTS_H

#include <ringway/ringway.h>

/* Moves the calling thread to the namespace "host@number". */
void enter_host(unsigned int number);

/* Makes the memory through which @size ranks, forked or started afterwards, find each other. */
void prepare_job(unsigned int size);

/* Joins that job from the caller's namespace. @options may be NULL. */
int try_join_job(unsigned int rank, const struct ringway_am_options *options,
		 struct ringway_endpoint **endpoint);

/* The same, but exits if it fails. */
struct ringway_endpoint *join_job(unsigned int rank, const struct ringway_am_options *options);

/* A job of rank 0 on host 0 and rank 1 on host 1, both for the calling thread. */
void join_pair(const struct ringway_am_options *options, struct ringway_endpoint *endpoints[2]);

/* One of the machine's counters of datagrams. */
uint64_t net_total(const char *name);

#endif
