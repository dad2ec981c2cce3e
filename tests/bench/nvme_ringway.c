// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The NVMe cases through libringway. DEVICE is a PCI address. DIRECT=1 asks for a
 * direct queue, and GRANTEE=UID for a user who has as many grants as there can be.
 */
#include <ringway/ringway.h>

#include "nvme_cases.h"

static struct ringway_queue *the_queue;
static struct ringway_buffer *the_buffer;
static struct ringway_completion completions[MAX_BATCH];
static unsigned int reaped;

static __attribute__((__noreturn__, __cold__)) void give_up(void)
{
	errx(1, "%s", ringway_last_error());
}

/* Every other stripe of the drive, so that no two grants merge. */
static void become_grantee(const char *device, uid_t user)
{
	struct ringway_grant grant = { .uid = user, .gid = RINGWAY_NO_ID };

	if (ringway_pci_name(device, grant.pci))
		give_up();
	grant.blocks = DRIVE_BYTES / SECTOR_SIZE / RINGWAY_MAX_GRANTS / 2;
	barred_bits = grant.blocks;
	for (int i = 0; i < RINGWAY_MAX_GRANTS; i++, grant.first_block += 2 * grant.blocks)
		if (ringway_nvme_grant(&grant))
			give_up();
	if (setuid(user))
		err(1, "setuid");
}

static char *set_up(const char *device, size_t bytes)
{
	struct ringway_context *context;
	struct ringway_drive *drive;

	if (getenv("GRANTEE"))
		become_grantee(device, atoi(getenv("GRANTEE")));
	if (ringway_open(&context) || ringway_drive_open(context, device, 0, 0, &drive) ||
	    ringway_buffer_alloc(context, bytes, &the_buffer) ||
	    ringway_queue_create(drive, DEPTH, getenv("DIRECT") ? RINGWAY_QUEUE_DIRECT : 0,
				 &the_queue))
		give_up();
	return ringway_buffer_data(the_buffer);
}

static __always_inline void submit_batch(const uint64_t *blocks, unsigned int batch, size_t size)
{
	struct ringway_buffer *buffer = the_buffer;
	struct ringway_queue *queue = the_queue;

	for (size_t i = 0; i < batch; i++)
		if (ringway_queue_read(queue, buffer, i * size, blocks[i], size / SECTOR_SIZE, i))
			give_up();
	ringway_queue_submit(queue);
}

static __always_inline bool reap_batch(unsigned int batch)
{
	reaped = ringway_queue_reap(the_queue, completions, batch);
	return reaped == batch;
}

static void finish_batch(unsigned int batch)
{
	uint64_t seen = 0;

	while (reaped < batch) {
		int count = ringway_queue_wait(the_queue, completions + reaped, batch - reaped, -1);

		if (count <= 0)
			errx(1, "a completion is missing");
		reaped += count;
	}
	for (unsigned int i = 0; i < batch; i++) {
		if (completions[i].error)
			errx(1, "%s", ringway_completion_text(&completions[i]));
		seen |= 1ULL << completions[i].tag;
	}
	if (seen != (1ULL << batch) - 1)
		errx(1, "the tags are wrong");
}
