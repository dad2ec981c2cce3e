/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Contexts, registered buffers and errors.
 *
 * Calls that can fail return a negative errno, and print nothing. Objects may
 * be closed in any order: each keeps what it needs of its parent. They belong
 * to the process that made them, and a child of fork() must not use them.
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

struct ringway_context;
struct ringway_buffer;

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
 * Unregisters and frees @buffer, if it is not NULL. Fails with -EBUSY, and
 * changes nothing, while the module knows of a request in flight that uses it.
 */
int ringway_buffer_unregister(struct ringway_buffer *buffer);

void *ringway_buffer_data(const struct ringway_buffer *buffer);
size_t ringway_buffer_length(const struct ringway_buffer *buffer);

#ifdef __cplusplus
}
#endif

#endif
