// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Calls and commands that sleep, through Ringway and through the kernel's driver.
 * Each prints CPU time, which in the guest is instructions.
 *
 *   nvme_calls DEVICE buffer-huge|buffer-small   for each page of a large buffer's life
 *   nvme_calls DEVICE first-pread                for the first blocking read of 4 KiB
 *   nvme_calls run COMMAND...                    millions for COMMAND, on standard error
 *
 * DEVICE is a claimed drive's PCI address, or the peer's block device.
 */
#include <err.h>
#include <fcntl.h>
#include <liburing.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <ringway/ringway.h>

#define PAGE	     4096
#define HUGE_PAGE    (2UL << 20)
#define BUFFER_BYTES (512UL << 20)
#define READ_OFFSET  (5 * PAGE)

static struct ringway_context *context;
static struct ringway_queue *queue;
static struct io_uring ring;
static int block_device = -1;

static void check(int result)
{
	if (result < 0)
		errx(1, "%s", block_device < 0 ? ringway_last_error() : strerror(-result));
}

static double cpu_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
	return now.tv_sec * 1e9 + now.tv_nsec;
}

static void set_up(const char *device)
{
	struct ringway_drive *drive;

	if (device[0] == '/') {
		block_device = open(device, O_RDONLY | O_DIRECT);
		if (block_device < 0)
			err(1, "%s", device);
		check(io_uring_queue_init(1, &ring, 0));
		return;
	}
	check(ringway_open(&context));
	check(ringway_drive_open(context, device, 0, 0, &drive));
	check(ringway_queue_create(drive, 1, 0, &queue));
}

/* Its pages are there already, so that neither side pays for clearing them. */
static char *make_memory(size_t size, int advice)
{
	char *memory = aligned_alloc(HUGE_PAGE, size);

	if (!memory || madvise(memory, size, advice) || madvise(memory, size, MADV_POPULATE_WRITE))
		err(1, "cannot get memory");
	return memory;
}

/* Each 4 KiB of the drive is filled with its own offset. */
static void check_page(const char *memory)
{
	for (size_t at = 0; at < PAGE; at += 8)
		if (*(const uint64_t *)(memory + at) != READ_OFFSET)
			errx(1, "wrong data");
}

static void live_in_ringway(char *memory, size_t offset)
{
	struct ringway_completion completion;
	struct ringway_buffer *buffer;

	check(ringway_buffer_register(context, memory, BUFFER_BYTES, &buffer));
	check(ringway_queue_read(queue, buffer, offset, READ_OFFSET / 512, PAGE / 512, 0));
	check(ringway_queue_wait(queue, &completion, 1, -1));
	check(ringway_buffer_unregister(buffer));
}

static void live_in_uring(char *memory, size_t offset)
{
	check(io_uring_register_buffers(&ring, &(struct iovec){ memory, BUFFER_BYTES }, 1));
	io_uring_prep_read_fixed(io_uring_get_sqe(&ring), block_device, memory + offset, PAGE,
				 READ_OFFSET, 0);
	check(io_uring_submit_and_wait(&ring, 1));
	check(io_uring_unregister_buffers(&ring));
}

/* Registers a buffer, reads into its last page, and unregisters it. */
static double buffer_life(int advice)
{
	char *memory = make_memory(BUFFER_BYTES, advice);
	double spent = -cpu_ns();

	(queue ? live_in_ringway : live_in_uring)(memory, BUFFER_BYTES - PAGE);
	spent += cpu_ns();
	check_page(memory + BUFFER_BYTES - PAGE);
	return spent * PAGE / BUFFER_BYTES;
}

static double first_pread(void)
{
	char *memory = make_memory(HUGE_PAGE, MADV_NOHUGEPAGE);
	double spent = -cpu_ns();

	if (queue)
		check(ringway_queue_pread(queue, memory, PAGE, READ_OFFSET));
	else if (pread(block_device, memory, PAGE, READ_OFFSET) != PAGE)
		err(1, "pread");
	spent += cpu_ns();
	check_page(memory);
	return spent;
}

static double run(char **command)
{
	struct rusage usage;
	int status;

	if (posix_spawnp(NULL, command[0], NULL, NULL, command, environ) ||
	    wait4(-1, &status, 0, &usage) < 0 || status)
		errx(1, "%s failed", command[0]);
	return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1e3 +
	       (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e3;
}

static double run_case(const char *name)
{
	/* The clock's first reading faults its code in. */
	cpu_ns();
	if (!strcmp(name, "buffer-huge"))
		return buffer_life(MADV_HUGEPAGE);
	if (!strcmp(name, "buffer-small"))
		return buffer_life(MADV_NOHUGEPAGE);
	if (!strcmp(name, "first-pread"))
		return first_pread();
	errx(2, "there is no case '%s'", name);
}

int main(int argc, char **argv)
{
	if (argc < 3)
		errx(2, "usage: nvme_calls DEVICE CASE | run COMMAND...");
	if (!strcmp(argv[1], "run")) {
		fprintf(stderr, "%.2f\n", run(argv + 2));
		return 0;
	}
	set_up(argv[1]);
	printf("%.1f\n", run_case(argv[2]));
	return 0;
}
