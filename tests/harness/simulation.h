/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The module's senders, receivers and congestion control, on a simulated bottleneck. */
#ifndef RINGWAY_TESTS_SIMULATION_H
#define RINGWAY_TESTS_SIMULATION_H

#include <stdio.h>

/**
 * struct network - senders with endless data, and one queue that they share
 * @algorithm: its name
 * @senders: how many
 * @bits_per_second: the bottleneck's speed, which is also the line rate
 * @rtt: seconds, without queueing or serialisation
 * @mtu: bytes
 * @seconds: the length of the run. The figures are of its second half.
 * @stagger: seconds between one sender's first datagram and the next one's
 * @buffer: the queue's limit in bytes; 0 for none
 * @mark_above: bytes of queue from which datagrams are marked; 0 for never
 * @jitter: each round trip gains up to this many seconds, in order
 * @loss: the fraction of datagrams lost at random, each way
 * @black_hole: datagrams above this many bytes vanish; 0 for none
 * @slow_hops: further hops of the bottleneck's speed
 * @trace: gets lines of seconds, queue in microseconds, and each of the first
 *         four senders' Gbit/s; or NULL
 */
struct network {
	const char *algorithm;
	unsigned int senders;
	double bits_per_second;
	double rtt;
	unsigned int mtu;
	double seconds;
	double stagger;
	double buffer;
	double mark_above;
	double jitter;
	double loss;
	unsigned int black_hole;
	unsigned int slow_hops;
	FILE *trace;
};

/**
 * struct outcome - of the second half of a run
 * @use: data delivered in order, as a fraction of what the link can carry
 * @fairness: Jain's index of that
 * @mean_queue: seconds
 * @max_queue: seconds
 */
struct outcome {
	double use;
	double fairness;
	double mean_queue;
	double max_queue;
};

struct outcome simulate(const struct network *network, unsigned long seed);

#endif
