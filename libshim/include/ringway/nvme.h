/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * NVMe drives and queues.
 *
 * Requests are enqueued one by one, submitted in a batch, and reaped in any
 * order. Each request that was enqueued gets exactly one completion, whatever
 * happens to the drive. A queue is for one thread at a time; threads may share
 * drives and buffers.
 */
#ifndef RINGWAY_NVME_H
#define RINGWAY_NVME_H

#include <linux/ringway_nvme.h>
#include <ringway/core.h>

#ifdef __cplusplus
extern "C" {
#endif

struct ringway_drive;
struct ringway_queue;

struct ringway_completion {
	uint64_t tag; /* as given with the request */
	int32_t error; /* 0, or a negative errno */
	uint32_t status; /* NVMe's status field if the drive reported the error, or else 0 */
};

/* A part of a vectored request: @count blocks, at @offset bytes into @buffer. */
struct ringway_segment {
	struct ringway_buffer *buffer;
	size_t offset;
	uint64_t count;
};

#define RINGWAY_MAX_SEGMENTS 1024

/*
 * Opens namespace @nsid, or with 0 the lowest, of the claimed controller at @pci
 * ("0000:01:00.0" or "01:00.0"). @flags is 0 or RINGWAY_DRIVE_WRITE.
 */
int ringway_drive_open(struct ringway_context *context, const char *pci, uint32_t nsid,
		       unsigned int flags, struct ringway_drive **drive);

/* Closes @drive, if it is not NULL. Its queues go on working. */
void ringway_drive_close(struct ringway_drive *drive);

/* Reports the drive's geometry and limits, and how many queues are free now. */
int ringway_drive_query(struct ringway_drive *drive, struct ringway_drive_info *info);

/*
 * Fails with -ERANGE or -EACCES unless the drive has @length bytes from @offset on,
 * and may read them or, with RINGWAY_DRIVE_WRITE in @flags, write them.
 */
int ringway_drive_check(struct ringway_drive *drive, uint64_t offset, uint64_t length,
			unsigned int flags);

/* Creates a queue for @depth commands at a time. @flags is 0 or RINGWAY_QUEUE_DIRECT. */
int ringway_queue_create(struct ringway_drive *drive, unsigned int depth, unsigned int flags,
			 struct ringway_queue **queue);

/*
 * Creates a direct queue whose rings are in @home: a page-aligned buffer of at least
 * ringway_queue_size() bytes, which the caller can reach at ringway_buffer_data()
 * and uses for nothing else until the close. Such a queue has no interrupt.
 */
int ringway_queue_create_in(struct ringway_drive *drive, unsigned int depth,
			    struct ringway_buffer *home, struct ringway_queue **queue);
size_t ringway_queue_size(unsigned int depth);

/* Closes @queue, if it is not NULL. Requests in flight may or may not take effect. */
void ringway_queue_close(struct ringway_queue *queue);

/*
 * These enqueue a request for @count blocks from @block on, of any size: one
 * above the drive's limit becomes several commands. It starts at the next
 * submit, at the latest. @flags is 0 or RINGWAY_FUA. The data's address must be
 * a multiple of 4.
 *
 * They return -EAGAIN if the queue is full: submit, reap, and try again. After
 * any failure nothing was enqueued.
 */
RINGWAY_INLINE int ringway_queue_read(struct ringway_queue *queue, struct ringway_buffer *buffer,
				      size_t offset, uint64_t block, uint32_t count, uint64_t tag);
RINGWAY_INLINE int ringway_queue_write(struct ringway_queue *queue, struct ringway_buffer *buffer,
				       size_t offset, uint64_t block, uint32_t count,
				       unsigned int flags, uint64_t tag);

/* The blocks follow each other on the drive. The caller may reuse @segments at once. */
int ringway_queue_readv(struct ringway_queue *queue, const struct ringway_segment *segments,
			unsigned int segment_count, uint64_t block, uint64_t tag);
int ringway_queue_writev(struct ringway_queue *queue, const struct ringway_segment *segments,
			 unsigned int segment_count, uint64_t block, unsigned int flags,
			 uint64_t tag);

/* -EOPNOTSUPP if the drive lacks the command. Deallocated blocks may read as anything. */
int ringway_queue_write_zeroes(struct ringway_queue *queue, uint64_t block, uint64_t count,
			       unsigned int flags, uint64_t tag);
int ringway_queue_deallocate(struct ringway_queue *queue, uint64_t block, uint64_t count,
			     uint64_t tag);

/* Makes durable every write that had completed before this call, on any queue. */
int ringway_queue_flush(struct ringway_queue *queue, uint64_t tag);

/*
 * Starts all that is enqueued, with one doorbell write. A request that cannot
 * start completes with an error. After a reset, this waits for the controller.
 */
RINGWAY_INLINE void ringway_queue_submit(struct ringway_queue *queue);

/* Stores up to @max completions, and returns how many. Does not wait for any. */
RINGWAY_INLINE unsigned int ringway_queue_reap(struct ringway_queue *queue,
					       struct ringway_completion *completions,
					       unsigned int max);

/*
 * Submits, then sleeps until it can reap. Returns how many it stored; 0 after
 * @timeout_ms (-1 for no limit), or if no request is outstanding; or -EINTR.
 */
int ringway_queue_wait(struct ringway_queue *queue, struct ringway_completion *completions,
		       unsigned int max, int timeout_ms);

/*
 * A descriptor for poll() and epoll, which the queue owns. When it is readable,
 * reap until there is nothing left; there may be nothing. -EOPNOTSUPP if
 * the rings are in a buffer.
 */
int ringway_queue_fd(struct ringway_queue *queue);

/* Reports the queue's counters and, with @reset, starts them again from zero. */
int ringway_queue_get_counters(struct ringway_queue *queue, struct ringway_queue_counters *counters,
			       bool reset);

/* Says in a few words why a request failed. The text is constant. */
const char *ringway_completion_text(const struct ringway_completion *completion);

/*
 * Blocking calls on any memory and any range of bytes, for a queue with no
 * request outstanding. They return 0 once all of it is done. A write reads and
 * rewrites the rest of a block that it covers in part, so it must not race with
 * another write to that block. It is durable after ringway_queue_sync().
 */
int ringway_queue_pread(struct ringway_queue *queue, void *data, size_t length, uint64_t offset);
int ringway_queue_pwrite(struct ringway_queue *queue, const void *data, size_t length,
			 uint64_t offset);
int ringway_queue_sync(struct ringway_queue *queue);

#include <ringway/nvme_inline.h>

#ifdef __cplusplus
}
#endif

#endif
