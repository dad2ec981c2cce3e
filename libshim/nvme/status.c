// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What NVMe's status codes, and the errors of a stopped queue, mean. */
#include <string.h>

#include "nvme/queue.h"

struct meaning {
	int code;
	const char *text;
};

static const struct meaning statuses[] = {
	{ 0x001, "the drive does not know the command" },
	{ 0x002, "the drive found an invalid field in the command" },
	{ 0x004, "the data transfer failed" },
	{ 0x006, "the drive had an internal error" },
	{ 0x00b, "the namespace is gone" },
	{ 0x020, "the namespace is write-protected" },
	{ 0x080, "the blocks lie past the end of the namespace" },
	{ 0x081, "the namespace's capacity is used up" },
	{ 0x082, "the namespace is not ready" },
	{ 0x083, "another host has reserved the namespace" },
	{ 0x182, "the blocks are read-only" },
	{ 0x280, "media error: write fault" },
	{ 0x281, "media error: unrecovered read" },
	{ 0x286, "the drive denied access to the blocks" },
	{ 0x287, "the blocks are deallocated or were never written" },
};

static const struct meaning errors[] = {
	{ -ETIMEDOUT, "a request timed out, and the controller was reset" },
	{ -ECONNRESET, "the controller was reset" },
	{ -EIO, "the controller had a fatal error, and was reset" },
	{ -ENODEV, "the controller was released or removed, or failed" },
	{ -EACCES, "no grant covers this, or it was revoked" },
	{ -EFAULT, "the buffer is no longer registered" },
};

static const char *find(const struct meaning *meanings, size_t count, int code)
{
	for (size_t i = 0; i < count; i++)
		if (meanings[i].code == code)
			return meanings[i].text;
	return NULL;
}

const char *ringway_completion_text(const struct ringway_completion *completion)
{
	const char *text;

	if (completion->status) {
		text = find(statuses, ARRAY_SIZE(statuses),
			    completion->status & RINGWAY_STATUS_CODE_MASK);
		return text ?: "the drive reported an error";
	}
	text = find(errors, ARRAY_SIZE(errors), completion->error) ?:
		       strerrordesc_np(-completion->error);
	return text ?: "unknown error";
}
