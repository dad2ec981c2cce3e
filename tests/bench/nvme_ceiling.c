// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * nvme_ceiling PCI: the most 4 KiB reads a second that the emulated drive gives at depth 32.
 * A direct queue in a bare loop costs the guest next to nothing, so the time is the emulator's.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <ringway/ringway.h>

#define IN_FLIGHT 32
#define READS	  300000
#define PAGE	  4096
#define PAGES	  65536

static struct ringway_queue *queue;
static struct ringway_buffer *buffer;

static void start_read(uint64_t place)
{
	uint64_t offset = random() % PAGES * PAGE;

	if (ringway_queue_read(queue, buffer, place * PAGE, offset / 512, PAGE / 512,
			       offset | place))
		errx(1, "%s", ringway_last_error());
}

int main(int argc, char **argv)
{
	struct ringway_completion done[IN_FLIGHT];
	struct ringway_context *context;
	struct ringway_drive *drive;
	struct timespec start, end;
	const uint64_t *data;

	if (argc != 2 || ringway_open(&context) ||
	    ringway_drive_open(context, argv[1], 0, 0, &drive) ||
	    ringway_buffer_alloc(context, IN_FLIGHT * PAGE, &buffer) ||
	    ringway_queue_create(drive, 255, RINGWAY_QUEUE_DIRECT, &queue))
		errx(1, "%s", ringway_last_error());
	data = ringway_buffer_data(buffer);

	clock_gettime(CLOCK_MONOTONIC, &start);
	for (int place = 0; place < IN_FLIGHT; place++)
		start_read(place);
	for (int finished = 0; finished < READS;) {
		ringway_queue_submit(queue);
		for (unsigned int i = ringway_queue_reap(queue, done, IN_FLIGHT); i--; finished++) {
			uint64_t place = done[i].tag % PAGE;

			if (done[i].error || data[place * PAGE / 8] != done[i].tag - place)
				errx(1, "a read went wrong");
			start_read(place);
		}
	}
	clock_gettime(CLOCK_MONOTONIC, &end);
	printf("%.0f\n", READS / (end.tv_sec - start.tv_sec + (end.tv_nsec - start.tv_nsec) / 1e9));
	return 0;
}
