// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "rig.h"

const char *test_drive(void)
{
	return getenv("DRIVE") ?: "0000:00:18.0";
}

void rig_open(struct rig *rig, uint32_t nsid, unsigned int depth, unsigned int kind, size_t bytes)
{
	must(ringway_open(&rig->context));
	must(ringway_drive_open(rig->context, test_drive(),
				nsid ?: strtoul(getenv("NSID") ?: "0", NULL, 10),
				RINGWAY_DRIVE_WRITE, &rig->drive));
	must(ringway_drive_query(rig->drive, &rig->info));
	must(ringway_queue_create(rig->drive, depth ?: rig->info.max_depth, kind, &rig->queue));
	must(ringway_buffer_alloc(rig->context, bytes, &rig->buffer));
	rig->data = ringway_buffer_data(rig->buffer);
	rig->page_blocks = 4096 / rig->info.block_size;
}

void rig_close(struct rig *rig)
{
	ringway_queue_close(rig->queue);
	must(ringway_buffer_unregister(rig->buffer));
	ringway_drive_close(rig->drive);
	ringway_close(rig->context);
}

struct ringway_completion next_completion(struct ringway_queue *queue)
{
	struct ringway_completion completion;

	if (must(ringway_queue_wait(queue, &completion, 1, -1)) != 1)
		ck_abort_msg("a completion is missing");
	return completion;
}

int read_one(struct rig *rig)
{
	must(ringway_queue_read(rig->queue, rig->buffer, 0, 0, 1, 0));
	return next_completion(rig->queue).error;
}

struct ringway_controller_record test_controller(void)
{
	struct ringway_controller_record *records, found = {};
	char name[RINGWAY_PCI_NAME_SIZE];

	must(ringway_pci_name(test_drive(), name));
	for (int i = must(ringway_nvme_list_controllers(&records)); i--;)
		if (!strcmp(records[i].pci, name))
			found = records[i];
	free(records);
	must(found.queues ? 0 : -ENODEV);
	return found;
}

void fill_randomly(void *data, size_t length, uint64_t *seed)
{
	for (size_t at = 0; at < length; at += 8) {
		uint64_t word = next_random(seed);

		memcpy((char *)data + at, &word, length - at < 8 ? length - at : 8);
	}
}

long pinned_pages(void)
{
	shell("echo 1 >/proc/sys/vm/stat_refresh");
	return number_in_file("/proc/vmstat", "nr_foll_pin_acquired") -
	       number_in_file("/proc/vmstat", "nr_foll_pin_released");
}

void shell(const char *format, ...)
{
	char command[512];
	va_list args;

	va_start(args, format);
	vsnprintf(command, sizeof(command), format, args);
	va_end(args);
	ck_assert_msg(!system(command), "failed: %s", command);
}

static struct ringway_grant grant_for(uint32_t uid)
{
	struct ringway_grant grant = { .uid = uid, .gid = RINGWAY_NO_ID };

	must(ringway_pci_name(test_drive(), grant.pci));
	return grant;
}

void grant_blocks(uint32_t uid, uint64_t first, uint64_t blocks, bool write)
{
	struct ringway_grant grant = grant_for(uid);

	grant.first_block = first;
	grant.blocks = blocks;
	grant.write = write;
	must(ringway_nvme_grant(&grant));
}

void revoke_all(uint32_t uid)
{
	struct ringway_grant grant = grant_for(uid);

	must(ringway_nvme_revoke(&grant));
}
