/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Contexts, registered buffers and errors.
 *
 * Calls that can fail return a negative errno, and print nothing. Objects may
 * be closed in any order: each keeps what it needs of its parent. They belong
 * to the process that made them, and a child of fork() may only close them.
 */
#ifndef RINGWAY_CORE_H
#define RINGWAY_CORE_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <linux/ringway.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A fast path. The library exports a twin of each, for other languages. */
#ifndef RINGWAY_INLINE
#define RINGWAY_INLINE static __always_inline
#endif

/* A part of a fast path. Programs do not call these. */
#define RINGWAY_HELPER static __always_inline

#define ringway_likely(condition)   __builtin_expect(!!(condition), 1)
#define ringway_unlikely(condition) __builtin_expect(!!(condition), 0)

/* How many drives a process may have open. */
#define RINGWAY_MAX_DRIVES 64

struct ringway_context;

/* A buffer as the direct queues of one drive see it. */
struct ringway_buffer_view {
	uint64_t limit; /* the bytes in its whole pages, if it is mapped and page-aligned; else 0 */
	__u64 *addresses;
};

/* Opaque. The fields are here for the inline calls alone. */
struct ringway_buffer {
	uint64_t length;
	uint64_t skew; /* where it starts in its first page */
	uint64_t mapped; /* a bit for each drive that has it mapped */
	uint32_t id;
	uint32_t page_count;
	struct ringway_buffer_view views[RINGWAY_MAX_DRIVES + 1]; /* the last stays empty */
};

struct ringway_version {
	unsigned int major;
	unsigned int minor;
	unsigned int patch;
	unsigned int features; /* RINGWAY_FEATURE_* */
};

/*
 * Explains, in a sentence, this thread's last failed call. The text lasts until
 * its next one. -EAGAIN from a fast path is no failure and leaves no text.
 */
const char *ringway_last_error(void);

/* Opens a context, which any number of threads may share. */
int ringway_open(struct ringway_context **context);

/* Closes @context, if it is not NULL. Its buffers stay until they are unregistered. */
void ringway_close(struct ringway_context *context);

/* Reports the module's version, and which subsystems work on this machine. */
int ringway_query(struct ringway_context *context, struct ringway_version *version);

/*
 * Pins @length bytes of the caller's memory, so that devices can reach them:
 * heap, stack, or an anonymous, shmem or hugetlb mapping. The caller still owns
 * the memory, and frees it after ringway_buffer_unregister().
 */
int ringway_buffer_register(struct ringway_context *context, void *data, size_t length,
			    struct ringway_buffer **buffer);

/* Allocates and registers @length zeroed, page-aligned bytes, which the buffer owns. */
int ringway_buffer_alloc(struct ringway_context *context, size_t length,
			 struct ringway_buffer **buffer);

/*
 * Registers @length bytes of the dma-buf @fd, from @offset on. The caller may
 * close @fd afterwards. @data is what ringway_buffer_data() is to return: the
 * address at which the caller's threads, or its GPU's, see these bytes, or NULL.
 */
int ringway_buffer_import(struct ringway_context *context, int fd, uint64_t offset, size_t length,
			  void *data, struct ringway_buffer **buffer);

/*
 * Unregisters and frees @buffer, if it is not NULL. Fails with -EBUSY, and
 * changes nothing, while a request on a guarded queue, a job, a shared queue or
 * a queue's rings use it. A buffer that a direct queue has used stays pinned until
 * the drive's last direct queue closes.
 */
int ringway_buffer_unregister(struct ringway_buffer *buffer);

/* The address of @buffer's first byte, and how many it has. */
void *ringway_buffer_data(const struct ringway_buffer *buffer);
size_t ringway_buffer_length(const struct ringway_buffer *buffer);

#ifdef __cplusplus
}
#endif

#endif
