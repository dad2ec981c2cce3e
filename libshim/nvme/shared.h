/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The host's side of a set of shared queues. */
#ifndef RINGWAY_NVME_SHARED_HOST_H
#define RINGWAY_NVME_SHARED_HOST_H

#include <poll.h>

#include <ringway/nvme_shared.h>

#include "nvme/drive.h"
#include "nvme/home.h"

#pragma GCC visibility push(hidden)

/* One of the queues, as the module gave it. */
struct member {
	int fd;
	struct ringway_ioc_queue_create layout;
	struct ringway_queue_control *control;
	const struct ringway_queue_status *status;
	char *doorbells;
	char *thread_doorbells; /* where the threads see them, once they do */
	unsigned int failed_restarts;
};

/* Where things are in the memory that the threads share, in bytes. The rings come first. */
struct plan {
	size_t sq_span;
	size_t cq_span;
	size_t completions;
	size_t scratch; /* a block for the fences to read into */
	size_t set;
	size_t queues;
	size_t slots;
	size_t buffers;
	size_t addresses;
	size_t size;
};

struct ringway_shared {
	struct ringway_shared_config config; /* with arrays of its own */
	struct ringway_peer peer;
	struct plan plan;
	char *base; /* of that memory, as the threads see it */
	bool published;

	struct ringway_shared_mailbox *mailboxes;
	struct ringway_shared_mailbox *thread_mailboxes;
	size_t mailbox_bytes;

	pthread_t keeper;
	bool keeper_runs;
	struct pollfd *keeper_files;

	unsigned int count; /* of the members so far */
	struct member members[];
};

/* shared_image.c */
struct plan ringway_shared_plan(const struct ringway_shared_config *config);
int ringway_shared_clear(struct ringway_shared *shared);
int ringway_shared_publish(struct ringway_shared *shared);
void ringway_shared_fetch_tallies(struct ringway_shared *shared);

/* shared_keeper.c */
int ringway_keeper_start(struct ringway_shared *shared);
void ringway_keeper_stop(struct ringway_shared *shared, bool inherited);

#pragma GCC visibility pop

#endif
