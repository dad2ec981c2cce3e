// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Contexts, and the calls into the module that every object makes. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "internal.h"

int ringway_sized_ioctl(int fd, unsigned long command, void *args, size_t size, const char *action)
{
	struct ringway_ioc_header *header = args;
	char reason[RINGWAY_REASON_SIZE] = "";
	int ret;

	header->size = size;
	header->reason = (uintptr_t)reason;
	ret = ioctl(fd, command, args);
	header->reason = 0;

	if (ret >= 0)
		return ret;
	if (reason[0])
		return ringway_fail(-errno, "cannot %s: %s", action, reason);
	if (errno == ENOTTY)
		return ringway_fail(-ENOTTY, "cannot %s: the module is older than the library",
				    action);
	return ringway_fail_errno("cannot %s", action);
}

void *ringway_map(int fd, const struct ringway_region *region, int protection)
{
	void *memory = mmap(NULL, region->length, protection, MAP_SHARED, fd, region->offset);

	if (memory != MAP_FAILED)
		return memory;
	ringway_fail_errno("cannot map %llu bytes of the module's memory", region->length);
	return NULL;
}

static int fail_to_open(void)
{
	if (errno == ENOENT || errno == ENODEV)
		return ringway_fail(-errno, "%s is missing: is the ringway module loaded?",
				    RINGWAY_DEVICE);
	if (errno == EACCES)
		return ringway_fail(-errno, "no permission to open %s: join the group that owns it",
				    RINGWAY_DEVICE);
	return ringway_fail_errno("cannot open %s", RINGWAY_DEVICE);
}

int ringway_open(struct ringway_context **result)
{
	int fd = open(RINGWAY_DEVICE, O_RDWR | O_CLOEXEC);
	struct ringway_context *context;

	if (fd < 0)
		return fail_to_open();
	context = calloc(1, sizeof(*context));
	if (!context) {
		close(fd);
		return ringway_fail_memory();
	}

	context->fd = fd;
	context->owner = getpid();
	context->references = 1;
	pthread_mutex_init(&context->lock, NULL);
	*result = context;
	return 0;
}

struct ringway_context *ringway_context_get(struct ringway_context *context)
{
	ringway_reference_add(&context->references);
	return context;
}

void ringway_context_put(struct ringway_context *context)
{
	if (!ringway_reference_drop(&context->references))
		return;
	close(context->fd);
	pthread_mutex_destroy(&context->lock);
	free(context);
}

bool ringway_context_is_inherited(const struct ringway_context *context)
{
	return context->owner != getpid();
}

void ringway_close(struct ringway_context *context)
{
	if (context)
		ringway_context_put(context);
}

int ringway_query(struct ringway_context *context, struct ringway_version *version)
{
	struct ringway_ioc_query args = {};
	int err = ringway_ioctl(context->fd, RINGWAY_QUERY, &args, "query the module");

	if (err)
		return err;
	version->major = args.major;
	version->minor = args.minor;
	version->patch = args.patch;
	version->features = args.features;
	return 0;
}
