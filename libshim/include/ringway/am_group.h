/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Joining and leaving a group of ranks, and what a launcher needs. */
#ifndef RINGWAY_AM_GROUP_H
#define RINGWAY_AM_GROUP_H

#include <ringway/core.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What a launcher tells each rank. */
#define RINGWAY_ENV_GROUP "RINGWAY_GROUP"
#define RINGWAY_ENV_RANK  "RINGWAY_RANK"
#define RINGWAY_ENV_SIZE  "RINGWAY_SIZE"
#define RINGWAY_ENV_TORUS "RINGWAY_TORUS"

/* What a user can tell each rank. The options of the same names come first. */
#define RINGWAY_ENV_INTERFACE	 "RINGWAY_INTERFACE"
#define RINGWAY_ENV_PORTS	 "RINGWAY_PORTS"
#define RINGWAY_ENV_PEER_TIMEOUT "RINGWAY_PEER_TIMEOUT_MS"

/* As a time-out, or as a time to spin. */
#define RINGWAY_FOREVER (-1)

struct ringway_endpoint;
struct ringway_group;

/*
 * Called by all ranks together, once or twice. Gives each rank's @bytes at @own
 * to every rank, in the order of the ranks at @all. They hold the job's key.
 * Returns 0 or a negative errno.
 */
typedef int (*ringway_am_allgather)(const void *own, void *all, size_t bytes, void *arg);

/**
 * struct ringway_am_options - how to join; zero is each field's default
 * @name: the group, among this user's on this machine. Without it or @allgather,
 *        the job that "ringway run" or a PMIx launcher started, or else a job
 *        of one rank.
 * @rank: with @name or @allgather, the place to take
 * @size: with either, the number of ranks
 * @ring_bytes: the size of each local pair's ring in each direction, a multiple
 *              of 4 KiB that all ranks agree on. The default is 512 KiB, and
 *              less if a rank's rings would otherwise pass 1.5 MiB.
 * @held_bytes: no more messages are queued once this much heap memory waits for
 *              room, and none kept once as much waits for ringway_am_receive();
 *              2 GiB by default
 * @timeout_ms: how long to wait for the others; a minute by default
 * @peer_timeout_ms: after how long a silent rank on another machine counts as
 *                   departed; 10 s by default
 * @allgather: how a launcher of your own lets the ranks find each other, on any
 *             number of machines
 * @allgather_arg: for that
 * @interface: what to reach other machines by: interfaces and subnets, with
 *             commas between them, such as "eth1" or "10.1.0.0/16,fd00::/64"
 * @ports: the UDP ports to choose from, such as "7000-7099"; by default any
 * @remote_ring_bytes: as @ring_bytes, for pairs on two machines. The default is
 *                     a share of 8 MiB, and at least 32 KiB.
 * @reserved: zero
 */
struct ringway_am_options {
	const char *name;
	unsigned int rank;
	unsigned int size;
	size_t ring_bytes;
	size_t held_bytes;
	int timeout_ms;
	int peer_timeout_ms;
	ringway_am_allgather allgather;
	void *allgather_arg;
	const char *interface;
	const char *ports;
	size_t remote_ring_bytes;
	unsigned int reserved[8];
};

/*
 * Becomes a rank, and waits until all the others have joined, in any order.
 * @options may be NULL. One thread at a time may use the endpoint; a process
 * may have any number. -ETIMEDOUT names the ranks that are missing, and
 * -EHOSTUNREACH the addresses of two that cannot reach each other.
 */
int ringway_am_join(struct ringway_context *context, const struct ringway_am_options *options,
		    struct ringway_endpoint **endpoint);

/*
 * Calls ringway_am_flush(), leaves the group and frees @endpoint, if it is not
 * NULL. The others see that as a departure, so programs end with a barrier.
 * It waits until other machines have what it sent. Not for handlers.
 */
void ringway_am_leave(struct ringway_endpoint *endpoint);

/*
 * Pins the calling thread to one of the CPUs that it may use now, and returns
 * that CPU. Successive values of @index get a core each, then share cores, and
 * then share CPUs.
 */
int ringway_pin_thread(unsigned int index);

/* Holds the group of this name open without joining it, as a launcher does. */
int ringway_group_open(struct ringway_context *context, const char *name, unsigned int size,
		       struct ringway_group **group);

/*
 * Says that @rank's process has ended, so that nobody waits for it to join.
 * Returns how many ranks departed before it, or the size if it is still there.
 */
int ringway_group_dismiss(struct ringway_group *group, unsigned int rank);

/* Closes @group, if it is not NULL. Its ranks carry on. */
void ringway_group_close(struct ringway_group *group);

#ifdef __cplusplus
}
#endif

#endif
