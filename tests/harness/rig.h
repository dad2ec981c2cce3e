/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* A drive, a queue and a buffer, for the NVMe tests in a guest. */
#ifndef RINGWAY_TESTS_RIG_H
#define RINGWAY_TESTS_RIG_H

#include "harness.h"

/* A loop test's _i picks the kind of queue. */
#define KINDS 2
#define KIND  (_i % KINDS ? RINGWAY_QUEUE_DIRECT : 0)

struct rig {
	struct ringway_context *context;
	struct ringway_drive *drive;
	struct ringway_drive_info info;
	struct ringway_queue *queue;
	struct ringway_buffer *buffer;
	unsigned char *data;
	uint32_t page_blocks;
};

/* The drive under test: $DRIVE, by default 0000:00:18.0. */
const char *test_drive(void);

/* Opens namespace @nsid of it, or with 0 $NSID or the lowest, for writing. */
void rig_open(struct rig *rig, uint32_t nsid, unsigned int depth, unsigned int kind, size_t bytes);
void rig_close(struct rig *rig);

/* Waits for the next completion, which must come. */
struct ringway_completion next_completion(struct ringway_queue *queue);

/* Reads the first block into the buffer, and returns the completion's error. */
int read_one(struct rig *rig);

/* What the module says of the drive under test now. */
struct ringway_controller_record test_controller(void);

void fill_randomly(void *data, size_t length, uint64_t *seed);

/* How many pages are pinned, on the whole machine. */
long pinned_pages(void);

/* Runs a shell command, which must succeed. */
void shell(const char *format, ...) __attribute__((__format__(printf, 1, 2)));

/* Gives the user with @uid some blocks of the drive under test; with @blocks 0, all. */
void grant_blocks(uint32_t uid, uint64_t first, uint64_t blocks, bool write);
void revoke_all(uint32_t uid);

#endif
