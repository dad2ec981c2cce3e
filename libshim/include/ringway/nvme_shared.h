/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Shared queues: direct queues that any number of threads use at once, each
 * waiting for its own request. The threads are a CPU's, or a CUDA GPU's; the
 * inline calls compile for both. They leave no text for ringway_last_error().
 */
#ifndef RINGWAY_NVME_SHARED_H
#define RINGWAY_NVME_SHARED_H

#include <ringway/nvme.h>

#ifdef __CUDACC__
#include <cuda/atomic>
#define RINGWAY_SHARED_HELPER static __host__ __device__ __forceinline__
#define RINGWAY_SHARED_INLINE RINGWAY_SHARED_HELPER
#else
#define RINGWAY_SHARED_HELPER RINGWAY_HELPER
#define RINGWAY_SHARED_INLINE RINGWAY_INLINE
#endif

#define RINGWAY_SHARED_MAX_DEPTH 1022

struct ringway_shared; /* owns the queues; for the host alone */
struct ringway_shared_set; /* the queues, at the address where their threads see them */
struct ringway_shared_queue;

/* How to reach a GPU whose threads will use the queues. Each call returns 0 or a negative errno. */
struct ringway_peer {
	/* Lets it reach whole pages of host memory or, with @io, of a device's registers. */
	int (*map)(void *host, size_t length, bool io, void **address);
	/* Undoes that, and returns 0 only if it can no longer reach them. */
	int (*unmap)(void *host);
	/* Copies to or from its memory, and returns when that is done. */
	int (*copy)(void *to, const void *from, size_t length);
};

struct ringway_shared_config {
	struct ringway_drive *const *drives;
	unsigned int drive_count;
	unsigned int queues_per_drive;
	unsigned int depth; /* requests in flight on each queue; further threads wait in turn */

	/* Requests name these by their index. They stay registered until the close. */
	struct ringway_buffer *const *buffers;
	unsigned int buffer_count;

	/*
	 * NULL, or a page-aligned buffer of ringway_shared_size() bytes that is to
	 * hold the rings and all that the threads share, at ringway_buffer_data().
	 * It serves nothing else until the close.
	 */
	struct ringway_buffer *home;

	/* NULL for CPU threads. A peer needs a @home, and buffers, in its own memory. */
	const struct ringway_peer *peer;
};

struct ringway_shared_request {
	uint8_t opcode; /* RINGWAY_OP_READ, RINGWAY_OP_WRITE, or RINGWAY_OP_FLUSH with no more */
	uint8_t flags; /* RINGWAY_FUA, on a write */
	uint32_t buffer;
	uint64_t offset;
	uint64_t block;
	uint32_t count;
};

#ifdef __cplusplus
extern "C" {
#endif

/* How many bytes @config needs in its home. */
size_t ringway_shared_size(const struct ringway_shared_config *config);

/* Creates the queues, and a thread that sleeps but for time-outs and resets. */
int ringway_shared_create(const struct ringway_shared_config *config,
			  struct ringway_shared **shared);

/* Closes @shared, if it is not NULL. No thread may be using its queues. */
void ringway_shared_close(struct ringway_shared *shared);

/* What the threads use. It lasts until the close. */
const struct ringway_shared_set *ringway_shared_get_set(const struct ringway_shared *shared);

/* Spreads consecutive thread numbers over the queues of the drive with index @drive. */
RINGWAY_SHARED_INLINE struct ringway_shared_queue *ringway_shared_pick_on(
	const struct ringway_shared_set *set, uint32_t drive, uint32_t thread);

/* Spreads them over the drives as well, which must then hold the same data. */
RINGWAY_SHARED_INLINE struct ringway_shared_queue *ringway_shared_pick(
	const struct ringway_shared_set *set, uint32_t thread);

/*
 * Runs a request of any size. Returns 0 once it is done and its data is there,
 * or a negative errno, as in @completion, which may be NULL. A bad request gives
 * what ringway_queue_read() would: -EINVAL, -EFAULT, -ERANGE or -EBADF.
 */
RINGWAY_SHARED_INLINE int ringway_shared_run(struct ringway_shared_queue *queue,
					     const struct ringway_shared_request *request,
					     struct ringway_completion *completion);

/* The same, in short. */
RINGWAY_SHARED_INLINE int ringway_shared_read(struct ringway_shared_queue *queue, uint32_t buffer,
					      uint64_t offset, uint64_t block, uint32_t count);
RINGWAY_SHARED_INLINE int ringway_shared_write(struct ringway_shared_queue *queue, uint32_t buffer,
					       uint64_t offset, uint64_t block, uint32_t count);

/*
 * For a thread that wants several requests in flight. Makes one command ready,
 * and returns a handle that takes up a place in the queue until it is finished.
 * -EAGAIN: the queue is full. -E2BIG: above the drive's transfer limit. A thread
 * that holds handles must finish them before it waits for a place in any queue.
 */
RINGWAY_SHARED_INLINE int ringway_shared_start(struct ringway_shared_queue *queue,
					       const struct ringway_shared_request *request);

/* Gives the drive every thread's ready commands. Finishing does so too. */
RINGWAY_SHARED_INLINE void ringway_shared_submit(struct ringway_shared_queue *queue);

/* Waits for a started command, and returns as ringway_shared_run() does. */
RINGWAY_SHARED_INLINE int ringway_shared_finish(struct ringway_shared_queue *queue, int handle,
						struct ringway_completion *completion);

#ifdef __cplusplus
}
#endif

#include <ringway/nvme_shared_inline.h>

#endif
