// SPDX-License-Identifier: GPL-2.0 OR MIT
/* ringway nvme read and write: any range of bytes, between a drive and a standard stream. */
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "nvme_copy.h"

#define OFFSET_OPTION                                                                     \
	{                                                                                 \
		"offset", OPTION_OFFSET, "BYTES", 0, "Where to start, such as 4096 or 4k" \
	}
#define DIRECT_OPTION                                                  \
	{                                                              \
		"direct", OPTION_DIRECT, NULL, 0, "Use a direct queue" \
	}

int nvme_read_main(int argc, char **argv)
{
	static const struct argp_option options[] = {
		NS_OPTION,
		OFFSET_OPTION,
		{ "length", OPTION_LENGTH, "BYTES", 0, "How much; by default up to the end" },
		DIRECT_OPTION,
		{},
	};
	struct nvme_arguments arguments =
		parse_nvme_arguments(argc, argv, options, "PCI",
				     "Copy bytes from a claimed drive to standard output.");
	struct copy copy;
	size_t size;

	copy_begin(&copy, &arguments, false);
	copy_set_total(&copy,
		       arguments.has_length ? arguments.length : copy.drive_end - copy.start);
	do {
		while ((size = MIN(copy_room(&copy), copy.start + copy.total - copy.next)))
			copy_add_chunk(&copy, size);
	} while (copy_advance(&copy));
	return copy_end(&copy);
}

/* 0 if that cannot be known, as for a pipe. */
static uint64_t input_size(void)
{
	off_t at = lseek(STDIN_FILENO, 0, SEEK_CUR), size;
	struct stat status;

	if (at < 0 || fstat(STDIN_FILENO, &status) ||
	    !(S_ISREG(status.st_mode) || S_ISBLK(status.st_mode)))
		return 0;
	size = lseek(STDIN_FILENO, 0, SEEK_END);
	lseek(STDIN_FILENO, at, SEEK_SET);
	return size > at ? size - at : 0;
}

/* Fills every free chunk before any starts, so that a short pipe that does not fit changes nothing. */
static void read_input(struct copy *copy)
{
	while (copy_room(copy) && !feof(stdin)) {
		size_t size = fread(copy_memory(copy, copy->added), 1, copy_room(copy), stdin);
		char reason[128];

		if (ferror(stdin)) {
			snprintf(reason, sizeof(reason), "cannot read the input: %m");
			copy_give_up(copy, reason);
		}
		if (size > copy->drive_end - copy->next)
			copy_give_up(copy, "the input goes past the end of the drive");
		if (copy_check_rights(copy, copy->next, size))
			copy_give_up(copy, ringway_last_error());
		if (size)
			copy_add_chunk(copy, size);
	}
}

int nvme_write_main(int argc, char **argv)
{
	static const struct argp_option options[] = { NS_OPTION, OFFSET_OPTION, DIRECT_OPTION, {} };
	struct nvme_arguments arguments = parse_nvme_arguments(
		argc, argv, options, "PCI",
		"Copy standard input to a claimed drive, and flush it. Other bytes stay as they are.");
	struct copy copy;

	copy_begin(&copy, &arguments, true);
	copy_set_total(&copy, input_size());
	do
		read_input(&copy);
	while (copy_advance(&copy));
	check(ringway_queue_sync(copy.queue));
	return copy_end(&copy);
}
