// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Open drives, and their views of buffers. */
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "nvme/drive.h"
#include "nvme/pci.h"

int ringway_drive_query(struct ringway_drive *drive, struct ringway_drive_info *info)
{
	struct ringway_ioc_drive_query args = {};
	int err = ringway_ioctl(drive->fd, RINGWAY_DRIVE_QUERY, &args, "query the drive");

	if (!err)
		*info = args.info;
	return err;
}

int ringway_drive_check_size(const struct ringway_drive *drive, uint64_t offset, uint64_t length)
{
	uint64_t size = drive->info.blocks * drive->info.block_size;

	if (ringway_range_fits(offset, length, size))
		return 0;
	return ringway_fail(-ERANGE,
			    "%" PRIu64 " bytes at offset %" PRIu64 " overrun a drive of %" PRIu64,
			    length, offset, size);
}

int ringway_drive_check(struct ringway_drive *drive, uint64_t offset, uint64_t length,
			unsigned int flags)
{
	struct ringway_ioc_drive_check args = { .header.flags = flags };
	int err = ringway_drive_check_size(drive, offset, length);

	if (err || !length)
		return err;
	args.block = offset / drive->info.block_size;
	args.count = (offset + length - 1) / drive->info.block_size - args.block + 1;
	return ringway_ioctl(drive->fd, RINGWAY_DRIVE_CHECK, &args,
			     flags & RINGWAY_DRIVE_WRITE ? "write" : "read");
}

int ringway_drive_open(struct ringway_context *context, const char *pci, uint32_t nsid,
		       unsigned int flags, struct ringway_drive **result)
{
	struct ringway_ioc_drive_open args = { .header.flags = flags, .nsid = nsid };
	struct ringway_drive *drive;
	struct target target;
	int err, view;

	err = ringway_target_parse(&target, "open", pci);
	if (err)
		return err;
	drive = calloc(1, sizeof(*drive));
	if (!drive)
		return ringway_fail_memory();
	view = ringway_views_take();
	if (view < 0) {
		free(drive);
		return view;
	}

	drive->context = ringway_context_get(context);
	drive->references = 1;
	drive->view = view;
	drive->writable = flags & RINGWAY_DRIVE_WRITE;
	args.pci = target.address;
	drive->fd = ringway_ioctl(context->fd, RINGWAY_DRIVE_OPEN, &args, target.action);
	err = drive->fd < 0 ? drive->fd : ringway_drive_query(drive, &drive->info);
	if (err) {
		ringway_drive_close(drive);
		return err;
	}
	*result = drive;
	return 0;
}

void ringway_drive_close(struct ringway_drive *drive)
{
	if (!drive || !ringway_reference_drop(&drive->references))
		return;
	if (drive->fd >= 0)
		close(drive->fd);
	ringway_views_release(drive->context, drive->view);
	ringway_context_put(drive->context);
	free(drive);
}

static void publish_view(struct ringway_buffer *buffer, struct ringway_buffer_view *view,
			 __u64 *addresses)
{
	uint64_t whole = buffer->length - buffer->length % RINGWAY_NVME_PAGE_SIZE;

	/* Release: other threads read these without the lock, and then what they point to. */
	__atomic_store_n(&view->addresses, addresses, __ATOMIC_RELEASE);
	__atomic_store_n(&view->limit, buffer->skew ? 0 : whole, __ATOMIC_RELEASE);
}

int ringway_drive_map_slowly(struct ringway_drive *drive, struct ringway_buffer *buffer,
			     bool direct)
{
	struct ringway_buffer_view *view = &buffer->views[drive->view];
	struct ringway_ioc_drive_map args = { .buffer = buffer->id };
	__u64 *addresses = NULL;
	int err;

	if (direct) {
		args.address_count = buffer->page_count + ringway_list_count(buffer->page_count);
		addresses = calloc(args.address_count, sizeof(*addresses));
		if (!addresses)
			return ringway_fail_memory();
		args.addresses = (uintptr_t)addresses;
	}
	err = ringway_ioctl(drive->fd, RINGWAY_DRIVE_MAP, &args, "give the buffer to the drive");

	pthread_mutex_lock(&drive->context->lock);
	if (!err)
		__atomic_or_fetch(&buffer->mapped, 1ULL << drive->view, __ATOMIC_RELAXED);
	if (!err && direct && !view->addresses)
		publish_view(buffer, view, addresses);
	else
		free(addresses);
	pthread_mutex_unlock(&drive->context->lock);
	return err;
}
