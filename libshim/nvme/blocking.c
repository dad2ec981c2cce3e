// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Blocking reads and writes of any bytes, through a bounce buffer whose pieces overlap in time. */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "nvme/queue.h"

/* A multiple of every block size. All together are an eighth of the usual memlock limit. */
#define PIECE_SIZE  (128UL << 10)
#define PIECE_COUNT 8

/* The buffer grows in few steps, because a direct queue keeps the earlier ones pinned. */
#define FIRST_BOUNCE_SIZE 4096
#define BOUNCE_GROWTH	  16

/* A run of whole blocks in the bounce buffer, and the caller's part of it. */
struct piece {
	uint64_t block;
	uint32_t count;
	size_t skip; /* bytes before the caller's */
	size_t length;
	char *data;
};

struct job {
	struct queue *queue;
	bool write;
	char *data; /* this, @offset and @length are what no piece has taken yet */
	uint64_t offset;
	size_t length;
	struct piece pieces[PIECE_COUNT];
	unsigned int busy; /* a bit for each piece in flight */
	int error;
};

static char *piece_memory(const struct job *job, unsigned int index)
{
	return (char *)ringway_buffer_data(job->queue->bounce) + index * PIECE_SIZE;
}

static int wait_for_one(struct queue *queue, struct ringway_completion *completion)
{
	int count;

	do
		count = ringway_queue_wait(&queue->hot, completion, 1, -1);
	while (count == -EINTR || count == -ENOMEM);
	return count < 0 ? count : completion->error;
}

static int explain(const char *action, const struct ringway_completion *completion)
{
	ringway_explain("cannot %s: %s", action, ringway_completion_text(completion));
	if (completion->status)
		ringway_explain("%s (NVMe status %#x)", ringway_last_error(), completion->status);
	return completion->error;
}

/* Waits for a piece. Returns false if there is no use in waiting for more. */
static bool finish_piece(struct job *job, bool copy_out)
{
	struct ringway_completion completion = { .tag = PIECE_COUNT };
	int err = wait_for_one(job->queue, &completion);
	const struct piece *piece;

	if (completion.tag >= PIECE_COUNT) {
		job->error = err;
		return false;
	}
	piece = &job->pieces[completion.tag];
	job->busy &= ~(1U << completion.tag);

	if (!err && copy_out)
		memcpy(piece->data, piece_memory(job, completion.tag) + piece->skip, piece->length);
	if (err && !job->error) {
		job->error = explain(job->write ? "write" : "read", &completion);
		ringway_explain("%s, in blocks %" PRIu64 " to %" PRIu64, ringway_last_error(),
				piece->block, piece->block + piece->count - 1);
	}
	return true;
}

static void finish_all(struct job *job, bool copy_out)
{
	while (job->busy && finish_piece(job, copy_out))
		;
}

/* When the job has failed, this does nothing. */
static void start_piece(struct job *job, unsigned int index, bool write)
{
	const struct piece *piece = &job->pieces[index];
	struct queue *queue = job->queue;

	while (!job->error) {
		int err = ringway_queue_transfer_slowly(&queue->hot, queue->bounce,
							index * PIECE_SIZE, piece->block,
							piece->count, index,
							write ? RINGWAY_OP_WRITE : RINGWAY_OP_READ,
							0);

		if (!err) {
			job->busy |= 1U << index;
			ringway_queue_submit(&queue->hot);
			return;
		}
		if (err != -EAGAIN)
			job->error = err;
		else
			finish_piece(job, !job->write);
	}
}

/* Takes the next piece off the job. In a write, a block that is covered in part is a piece alone. */
static struct piece next_piece(struct job *job)
{
	size_t block_size = job->queue->hot.block_size, skip = job->offset % block_size;
	size_t length = job->write && skip ? block_size - skip : PIECE_SIZE - skip;
	struct piece piece = { .block = job->offset / block_size, .skip = skip, .data = job->data };

	if (length > job->length)
		length = job->length;
	if (job->write && length > block_size)
		length -= length % block_size;

	piece.length = length;
	piece.count = (skip + length + block_size - 1) / block_size;
	job->data += length;
	job->offset += length;
	job->length -= length;
	return piece;
}

static void run_piece(struct job *job, unsigned int index)
{
	const struct piece *piece = &job->pieces[index];

	job->pieces[index] = next_piece(job);
	if (job->write && piece->length < job->queue->hot.block_size) {
		start_piece(job, index, false);
		finish_all(job, false);
	}
	if (job->write)
		memcpy(piece_memory(job, index) + piece->skip, piece->data, piece->length);
	start_piece(job, index, job->write);
}

static int check_idle(const struct queue *queue)
{
	if (is_outstanding(queue))
		return ringway_fail(-EBUSY,
				    "a blocking call needs a queue with nothing outstanding");
	return 0;
}

/* The module checks command by command, too late for the pieces before the end of a grant. */
static int check_range(const struct job *job)
{
	struct ringway_drive *drive = job->queue->drive;

	if (job->write && drive->writable && !job->queue->direct)
		return ringway_drive_check(drive, job->offset, job->length, RINGWAY_DRIVE_WRITE);
	return ringway_drive_check_size(drive, job->offset, job->length);
}

/* Pinning a large buffer costs as much as a hundred small reads, so only a large job gets one. */
static int grow_bounce(const struct job *job)
{
	struct queue *queue = job->queue;
	size_t block_size = queue->hot.block_size, size = FIRST_BOUNCE_SIZE;
	uint64_t span = roundup(job->offset % block_size + job->length, block_size);
	struct ringway_buffer *larger;
	int err;

	while (size < MIN(span, PIECE_COUNT * PIECE_SIZE))
		size *= BOUNCE_GROWTH;
	if (queue->bounce && queue->bounce->length >= size)
		return 0;
	err = ringway_buffer_alloc(queue->drive->context, size, &larger);
	if (err)
		return err;
	ringway_buffer_unregister(queue->bounce);
	queue->bounce = larger;
	return 0;
}

static int run(struct job *job)
{
	struct queue *queue = job->queue;
	int err = check_idle(queue) ?: check_range(job) ?: grow_bounce(job);

	if (err)
		return err;
	while (job->length && !job->error) {
		unsigned int index = __builtin_ctz(~job->busy);

		if (index * PIECE_SIZE < queue->bounce->length)
			run_piece(job, index);
		else
			finish_piece(job, !job->write);
	}
	finish_all(job, !job->write);
	return job->error;
}

int ringway_queue_pread(struct ringway_queue *hot, void *data, size_t length, uint64_t offset)
{
	struct job job = { to_queue(hot), false, data, offset, length };

	return run(&job);
}

int ringway_queue_pwrite(struct ringway_queue *hot, const void *data, size_t length,
			 uint64_t offset)
{
	struct job job = { to_queue(hot), true, (void *)data, offset, length };

	return run(&job);
}

int ringway_queue_sync(struct ringway_queue *hot)
{
	struct ringway_completion completion = {};
	int err = check_idle(to_queue(hot)) ?: ringway_queue_flush(hot, 0);

	if (err)
		return err;
	err = wait_for_one(to_queue(hot), &completion);
	return completion.error ? explain("flush", &completion) : err;
}
