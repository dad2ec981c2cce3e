// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <err.h>
#include <stdio.h>

#include <ringway/ringway.h>

/* first_block PCI: copies the first block of a drive to standard output. */
int main(int argc, char **argv)
{
	struct ringway_context *context;
	struct ringway_drive_info info;
	struct ringway_completion done;
	struct ringway_buffer *buffer;
	struct ringway_drive *drive;
	struct ringway_queue *queue;

	if (argc != 2)
		errx(2, "usage: first_block PCI");
	if (ringway_open(&context) || ringway_drive_open(context, argv[1], 0, 0, &drive) ||
	    ringway_drive_query(drive, &info) || ringway_queue_create(drive, 1, 0, &queue) ||
	    ringway_buffer_alloc(context, info.block_size, &buffer) ||
	    ringway_queue_read(queue, buffer, 0, 0, 1, 0) ||
	    ringway_queue_wait(queue, &done, 1, -1) < 0)
		errx(1, "%s", ringway_last_error());
	if (done.error)
		errx(1, "%s", ringway_completion_text(&done));
	return fwrite(ringway_buffer_data(buffer), info.block_size, 1, stdout) != 1;
}
