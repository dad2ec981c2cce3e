/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Shared queues on the drive under test, and threads that read from them. */
#ifndef RINGWAY_TESTS_CROWD_H
#define RINGWAY_TESTS_CROWD_H

#include <pthread.h>

#include <ringway/nvme_shared.h>

#include "exporters.h"

#define CROWD_MAX_THREADS 256
#define CROWD_BLOCKS	  4096 /* of 512 bytes; what crowd_stamp() writes and the threads read */
#define CROWD_BYTES	  (CROWD_BLOCKS * 512)

/* A loop test's _i picks one. */
enum crowd_place {
	CROWD_IN_PROCESS,
	CROWD_IN_DMABUF, /* the rings and the data */
	CROWD_ON_PEER, /* the same, with the CPU standing in for a GPU */
	CROWD_PLACES,
};

struct crowd {
	struct ringway_context *context;
	struct ringway_drive *drives[2];
	struct ringway_buffer *buffer;
	struct ringway_shared_config config;
	struct ringway_shared *shared;
	const struct ringway_shared_set *set;
	struct ringway_shared_queue *queue; /* the first */
	uint64_t *data;

	pthread_t threads[CROWD_MAX_THREADS];
	pthread_barrier_t gate;
	unsigned int thread_count, started;
	long reads_each;
	int tolerated; /* an error that is counted, and not fatal */
	long good, failed;
	bool stop;
};

/* Makes the stand-in for a GPU refuse to let go of what it has mapped. */
extern bool crowd_peer_is_stuck;

/* Fills @crowd->config for one queue on namespace @nsid; crowd_create() then makes it. */
void crowd_prepare(struct crowd *crowd, uint32_t nsid, unsigned int depth, enum crowd_place place);
void crowd_create(struct crowd *crowd);
void crowd_open(struct crowd *crowd, uint32_t nsid, unsigned int depth, enum crowd_place place);

/* Writes to each drive blocks in which every word says where it is. */
void crowd_stamp(struct crowd *crowd);

/* Starts threads that each make @reads checked reads, or fewer if @crowd->stop is set. */
void crowd_start(struct crowd *crowd, unsigned int threads, long reads);
void crowd_join(struct crowd *crowd);

/* Waits until @count more reads have succeeded. */
void crowd_await(struct crowd *crowd, long count);

#endif
