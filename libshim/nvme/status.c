// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What NVMe's status codes, and the errors of a stopped queue, mean. */
#include <string.h>

#include "nvme/queue.h"

struct meaning {
	uint16_t code;
	int error;
	const char *text;
};

/* Media errors are ENODATA, as in Linux's block layer. */
static const struct meaning statuses[] = {
	{ 0x001, -EOPNOTSUPP, "the drive does not know the command" },
	{ 0x002, -EINVAL, "the drive found an invalid field in the command" },
	{ 0x004, -EIO, "the data transfer failed" },
	{ 0x006, -EIO, "the drive had an internal error" },
	{ 0x00b, -ENXIO, "the namespace is gone" },
	{ 0x020, -EROFS, "the namespace is write-protected" },
	{ 0x080, -ERANGE, "the blocks lie past the end of the namespace" },
	{ 0x081, -ENOSPC, "the namespace's capacity is used up" },
	{ 0x082, -EBUSY, "the namespace is not ready" },
	{ 0x083, -EBADE, "another host has reserved the namespace" },
	{ 0x182, -EROFS, "the blocks are read-only" },
	{ 0x280, -ENODATA, "media error: write fault" },
	{ 0x281, -ENODATA, "media error: unrecovered read" },
	{ 0x286, -ENODATA, "the drive denied access to the blocks" },
	{ 0x287, -ENODATA, "the blocks are deallocated or were never written" },
};

static const struct meaning other_status = { 0, -EIO, "the drive reported an error" };

static const struct meaning errors[] = {
	{ 0, -ETIMEDOUT, "a request timed out, and the controller was reset" },
	{ 0, -ECONNRESET, "the controller was reset" },
	{ 0, -EIO, "the controller had a fatal error, and was reset" },
	{ 0, -ENODEV, "the controller was released or removed, or failed" },
	{ 0, -EACCES, "no grant covers this, or it was revoked" },
	{ 0, -EFAULT, "the buffer is no longer registered" },
};

static const struct meaning *find_status(uint32_t status)
{
	for (size_t i = 0; i < ARRAY_SIZE(statuses); i++)
		if (statuses[i].code == (status & STATUS_CODE_MASK))
			return &statuses[i];
	return &other_status;
}

int ringway_status_error(uint32_t status)
{
	return status ? find_status(status)->error : 0;
}

const char *ringway_completion_text(const struct ringway_completion *completion)
{
	if (completion->status)
		return find_status(completion->status)->text;
	for (size_t i = 0; i < ARRAY_SIZE(errors); i++)
		if (errors[i].error == completion->error)
			return errors[i].text;
	return strerrordesc_np(-completion->error) ?: "unknown error";
}
