// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Registered buffers. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "buffer.h"

#define HUGE_PAGE_SIZE (2UL << 20)

/*
 * For the whole process, so that a drive's view is empty in every other context's
 * buffers and the inline paths need no test against mixing them up.
 */
static bool views_taken[RINGWAY_MAX_DRIVES];

/* Completes @buffer, which the module has registered. @start counts from any page boundary. */
static struct ringway_buffer *add_to_context(struct ringway_context *context, struct buffer *buffer,
					     uint32_t id, uint64_t start, size_t length, void *data)
{
	size_t page_size = getpagesize();

	buffer->public.length = length;
	buffer->public.skew = start % page_size;
	buffer->public.page_count = (buffer->public.skew + length + page_size - 1) / page_size;
	buffer->public.id = id;
	buffer->context = ringway_context_get(context);
	buffer->data = data;

	pthread_mutex_lock(&context->lock);
	LIST_INSERT_HEAD(&context->buffers, buffer, node);
	pthread_mutex_unlock(&context->lock);
	return &buffer->public;
}

int ringway_buffer_register(struct ringway_context *context, void *data, size_t length,
			    struct ringway_buffer **result)
{
	struct ringway_ioc_register args = { .address = (uintptr_t)data, .length = length };
	struct buffer *buffer = calloc(1, sizeof(*buffer));
	int err;

	if (!buffer)
		return ringway_fail_memory();
	err = ringway_ioctl(context->fd, RINGWAY_BUFFER_REGISTER, &args, "register the buffer");
	if (err)
		free(buffer);
	else
		*result = add_to_context(context, buffer, args.id, args.address, length, data);
	return err;
}

int ringway_buffer_import(struct ringway_context *context, int fd, uint64_t offset, size_t length,
			  void *data, struct ringway_buffer **result)
{
	struct ringway_ioc_import args = { .offset = offset, .length = length, .fd = fd };
	struct buffer *buffer = calloc(1, sizeof(*buffer));
	int err;

	if (!buffer)
		return ringway_fail_memory();
	err = ringway_ioctl(context->fd, RINGWAY_BUFFER_IMPORT, &args, "import the dma-buf");
	if (err)
		free(buffer);
	else
		*result = add_to_context(context, buffer, args.id, offset, length, data);
	return err;
}

int ringway_buffer_alloc(struct ringway_context *context, size_t length,
			 struct ringway_buffer **result)
{
	void *data = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int err;

	if (data == MAP_FAILED)
		return ringway_fail_errno("cannot allocate a buffer of %zu bytes", length);

	/* A huge page that the buffer shared with a neighbour would count whole against memlock. */
	if (length < HUGE_PAGE_SIZE)
		madvise(data, length, MADV_NOHUGEPAGE);

	err = ringway_buffer_register(context, data, length, result);
	if (err)
		munmap(data, length);
	else
		to_buffer(*result)->owns_data = true;
	return err;
}

static int remove_from_context(struct buffer *buffer)
{
	struct ringway_ioc_unregister args = { .id = buffer->public.id };
	struct ringway_context *context = buffer->context;
	int err;

	if (__atomic_load_n(&buffer->borrowers, __ATOMIC_ACQUIRE))
		return ringway_fail(
			-EBUSY,
			"cannot unregister the buffer: a request, a shared queue or a ring uses it");
	err = ringway_ioctl(context->fd, RINGWAY_BUFFER_UNREGISTER, &args, "unregister the buffer");
	if (err)
		return err;

	pthread_mutex_lock(&context->lock);
	LIST_REMOVE(buffer, node);
	pthread_mutex_unlock(&context->lock);
	return 0;
}

int ringway_buffer_unregister(struct ringway_buffer *public)
{
	struct buffer *buffer = to_buffer(public);
	int err;

	if (!buffer)
		return 0;
	err = ringway_context_is_inherited(buffer->context) ? 0 : remove_from_context(buffer);
	if (err)
		return err;

	for (uint64_t drives = public->mapped; drives; drives &= drives - 1)
		free(public->views[__builtin_ctzll(drives)].addresses);
	if (buffer->owns_data)
		munmap(buffer->data, public->length);
	ringway_context_put(buffer->context);
	free(buffer);
	return 0;
}

void *ringway_buffer_data(const struct ringway_buffer *buffer)
{
	return to_buffer(buffer)->data;
}

size_t ringway_buffer_length(const struct ringway_buffer *buffer)
{
	return buffer->length;
}

int ringway_views_take(void)
{
	for (int index = 0; index < RINGWAY_MAX_DRIVES; index++)
		if (!__atomic_test_and_set(&views_taken[index], __ATOMIC_ACQUIRE))
			return index;
	return ringway_fail(-EMFILE, "a process has at most %d drives open; threads can share them",
			    RINGWAY_MAX_DRIVES);
}

void ringway_views_release(struct ringway_context *context, unsigned int index)
{
	struct buffer *buffer;

	/* Another thread may have held the lock at the fork. The view stays taken. */
	if (ringway_context_is_inherited(context))
		return;

	pthread_mutex_lock(&context->lock);
	LIST_FOREACH(buffer, &context->buffers, node) {
		free(buffer->public.views[index].addresses);
		buffer->public.views[index] = (struct ringway_buffer_view){};
		__atomic_and_fetch(&buffer->public.mapped, ~(1ULL << index), __ATOMIC_RELAXED);
	}
	pthread_mutex_unlock(&context->lock);
	__atomic_clear(&views_taken[index], __ATOMIC_RELEASE);
}
