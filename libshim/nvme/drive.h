/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGWAY_NVME_DRIVE_H
#define RINGWAY_NVME_DRIVE_H

#include <sys/mman.h>

#include <ringway/nvme.h>

#include "buffer.h"

#pragma GCC visibility push(hidden)

struct ringway_drive {
	struct ringway_context *context;
	int fd;
	unsigned int references;
	unsigned int view; /* the index of its view in the context's buffers */
	bool writable;
	struct ringway_drive_info info;
};

int ringway_drive_check_size(const struct ringway_drive *drive, uint64_t offset, uint64_t length);
int ringway_drive_map_slowly(struct ringway_drive *drive, struct ringway_buffer *buffer,
			     bool direct);

static inline int ringway_drive_check_buffer(const struct ringway_drive *drive,
					     const struct ringway_buffer *buffer)
{
	if (to_buffer(buffer)->context != drive->context)
		return ringway_fail(-EINVAL, "the buffer belongs to another context");
	return 0;
}

/* Makes @buffer ready for the drive's queues of one kind, at its first use. */
static inline int ringway_drive_map(struct ringway_drive *drive, struct ringway_buffer *buffer,
				    bool direct)
{
	int err = ringway_drive_check_buffer(drive, buffer);

	if (err)
		return err;
	if (direct ? !!__atomic_load_n(&buffer->views[drive->view].addresses, __ATOMIC_ACQUIRE) :
		     __atomic_load_n(&buffer->mapped, __ATOMIC_RELAXED) >> drive->view & 1)
		return 0;
	return ringway_drive_map_slowly(drive, buffer, direct);
}

/* Undoes ringway_map(), unless @memory is NULL. */
static inline void ringway_unmap(const void *memory, const struct ringway_region *region)
{
	if (memory)
		munmap((void *)memory, region->length);
}

#pragma GCC visibility pop

#endif
