/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGWAY_CLI_NVME_COPY_H
#define RINGWAY_CLI_NVME_COPY_H

#include "nvme.h"

/*
 * The size is a multiple of every block size. The drive has 1 MiB to work on while
 * the stream has one chunk, and the usual memlock limit allows six copies at once.
 */
#define CHUNK_SIZE  (256UL << 10)
#define CHUNK_COUNT 5

/* A queued request moves the @whole blocks at its start, and a blocking call the rest. */
struct chunk {
	uint64_t offset;
	size_t size;
	size_t whole;
	bool in_flight;
	struct ringway_completion completion;
};

/* Chunk n has place n modulo CHUNK_COUNT in @chunks and in @buffer. */
struct copy {
	struct ringway_context *context;
	struct ringway_drive *drive;
	struct ringway_queue *queue;
	struct ringway_buffer *buffer;
	bool write;
	size_t block_size;
	size_t chunk_size;
	struct chunk chunks[CHUNK_COUNT];
	uint64_t added;
	uint64_t started;
	uint64_t finished;
	uint64_t start;
	uint64_t position; /* where the finished chunks end */
	uint64_t next; /* where all of them end */
	uint64_t drive_end;
	uint64_t total; /* 0 if it is not known */
	bool show_progress;
	double began;
	double shown;
};

void copy_begin(struct copy *copy, const struct nvme_arguments *arguments, bool write);
int copy_check_rights(const struct copy *copy, uint64_t offset, uint64_t length);
void copy_set_total(struct copy *copy, uint64_t total);
void copy_give_up(struct copy *copy, const char *reason);
int copy_end(struct copy *copy);
char *copy_memory(const struct copy *copy, uint64_t number);
size_t copy_room(const struct copy *copy);
void copy_add_chunk(struct copy *copy, size_t size);
bool copy_advance(struct copy *copy);

#endif
