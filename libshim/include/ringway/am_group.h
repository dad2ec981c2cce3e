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

/* As a time-out, or as a time to spin. */
#define RINGWAY_FOREVER (-1)

struct ringway_endpoint;
struct ringway_group;

/**
 * struct ringway_am_options - how to join; zero is each field's default
 * @name: the group, among this user's. NULL means the job that "ringway run"
 *        started, or a job of one rank if it started none.
 * @rank: with @name, the place to take
 * @size: with @name, the number of ranks
 * @ring_bytes: the size of each pair's ring in each direction, a multiple of
 *              4 KiB that all ranks agree on. The default is 512 KiB, and less
 *              if a rank's rings would otherwise pass 1.5 MiB.
 * @held_bytes: the most heap memory for messages that wait for room, for their
 *              remaining parts or for ringway_am_receive(); 2 GiB by default
 * @timeout_ms: how long to wait for the others; a minute by default
 * @reserved: zero
 */
struct ringway_am_options {
	const char *name;
	unsigned int rank;
	unsigned int size;
	size_t ring_bytes;
	size_t held_bytes;
	int timeout_ms;
	unsigned int reserved[7];
};

/*
 * Becomes a rank, and waits until all the others have joined, in any order.
 * @options may be NULL. One thread at a time may use the endpoint; a process
 * may have any number. -ETIMEDOUT names the ranks that are missing.
 */
int ringway_am_join(struct ringway_context *context, const struct ringway_am_options *options,
		    struct ringway_endpoint **endpoint);

/*
 * Calls ringway_am_flush(), leaves the group and frees @endpoint, if it is not
 * NULL. The others see that as a departure, so programs end with a barrier.
 * Not for handlers.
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
