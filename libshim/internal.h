/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What the library's files share. */
#ifndef RINGWAY_INTERNAL_H
#define RINGWAY_INTERNAL_H

#include <pthread.h>
#include <sys/queue.h>
#include <sys/types.h>

#include <ringway/core.h>

#pragma GCC visibility push(hidden)

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

struct ringway_context {
	int fd;
	pid_t owner;
	unsigned int references;

	/* Protects what follows, and changes to the buffers' views. */
	pthread_mutex_t lock;
	LIST_HEAD(, buffer) buffers;
};

/* A child of fork() has the descriptors but not the mappings, and must leave both alone. */
bool ringway_context_is_inherited(const struct ringway_context *context);

/* For objects that threads share. The second returns whether it dropped the last reference. */
static inline void ringway_reference_add(unsigned int *references)
{
	__atomic_add_fetch(references, 1, __ATOMIC_RELAXED);
}

static inline bool ringway_reference_drop(unsigned int *references)
{
	return !__atomic_sub_fetch(references, 1, __ATOMIC_ACQ_REL);
}

struct ringway_context *ringway_context_get(struct ringway_context *context);
void ringway_context_put(struct ringway_context *context);

/* Sets the text of ringway_last_error(). The arguments may include the old text. */
void ringway_explain(const char *format, ...) __attribute__((__format__(printf, 1, 2)));

/* The same, with ": " and the description of errno appended. Returns -errno. */
int ringway_fail_errno(const char *format, ...) __attribute__((__format__(printf, 1, 2)));

/* Explains and gives @error. A macro, so that checkers see the value. */
#define ringway_fail(error, ...) (ringway_explain(__VA_ARGS__), (error))

#define ringway_fail_memory() ringway_fail(-ENOMEM, "out of memory")

/*
 * Makes an ioctl on the struct that @args points to, whose header it completes.
 * A failure is explained as "cannot @action: " and the module's reason.
 */
#define ringway_ioctl(fd, command, args, action) \
	ringway_sized_ioctl(fd, command, args, sizeof(*(args)), action)
int ringway_sized_ioctl(int fd, unsigned long command, void *args, size_t size, const char *action);

/* Maps @region of @fd. Returns NULL, explained and with errno set, if it fails. */
void *ringway_map(int fd, const struct ringway_region *region, int protection);

#pragma GCC visibility pop

#endif
