// SPDX-License-Identifier: GPL-2.0 OR MIT
/* ringway nvme read and write: any range of bytes, between a drive and a standard stream. */
#include <err.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "nvme.h"

/* A multiple of every block size. */
#define CHUNK_SIZE (4UL << 20)

#define QUEUE_DEPTH	 64
#define PROGRESS_SECONDS 0.25

#define OFFSET_OPTION                                                                     \
	{                                                                                 \
		"offset", OPTION_OFFSET, "BYTES", 0, "Where to start, such as 4096 or 4k" \
	}
#define DIRECT_OPTION                                                  \
	{                                                              \
		"direct", OPTION_DIRECT, NULL, 0, "Use a direct queue" \
	}

struct copy {
	struct ringway_drive *drive;
	struct ringway_queue *queue;
	char *chunk;
	uint64_t start;
	uint64_t position;
	uint64_t drive_end;
	uint64_t total; /* 0 if it is not known */
	bool show_progress;
	double began;
	double shown;
};

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void begin(struct copy *copy, const struct nvme_arguments *arguments, bool write)
{
	struct ringway_context *context;
	struct ringway_drive_info info;
	struct ringway_drive *drive;

	*copy = (struct copy){ .start = arguments->offset, .position = arguments->offset };
	check(ringway_open(&context));
	check(ringway_drive_open(context, arguments->scope.pci, arguments->scope.nsid,
				 write ? RINGWAY_DRIVE_WRITE : 0, &drive));
	check(ringway_drive_query(drive, &info));
	check(ringway_queue_create(drive,
				   info.max_depth < QUEUE_DEPTH ? info.max_depth : QUEUE_DEPTH,
				   arguments->direct ? RINGWAY_QUEUE_DIRECT : 0, &copy->queue));
	ringway_close(context);

	copy->drive = drive;
	copy->drive_end = info.blocks * info.block_size;
	if (copy->start > copy->drive_end)
		errx(EXIT_FAILURE, "offset %" PRIu64 " is past the end of the drive, at %" PRIu64,
		     copy->start, copy->drive_end);
	copy->chunk = malloc(CHUNK_SIZE);
	if (!copy->chunk)
		errx(EXIT_FAILURE, "out of memory");
	/* Not across the data itself. */
	copy->show_progress = isatty(STDERR_FILENO) &&
			      !isatty(write ? STDIN_FILENO : STDOUT_FILENO);
	copy->began = now();
}

static void set_total(struct copy *copy, uint64_t total, bool write)
{
	if (total > copy->drive_end - copy->start)
		errx(EXIT_FAILURE,
		     "%" PRIu64 " bytes at offset %" PRIu64
		     " go past the end of the drive, at %" PRIu64,
		     total, copy->start, copy->drive_end);
	check(ringway_drive_check(copy->drive, copy->start, total,
				  write ? RINGWAY_DRIVE_WRITE : 0));
	copy->total = total;
}

static void print_progress(struct copy *copy, bool last)
{
	uint64_t done = copy->position - copy->start;
	char size[32], rate[32];

	if (!copy->show_progress || (!last && now() - copy->shown < PROGRESS_SECONDS))
		return;
	copy->shown = now();
	fprintf(stderr, "\r%s", format_size(size, sizeof(size), done));
	if (copy->total)
		fprintf(stderr, " of %s (%.0f%%)", format_size(size, sizeof(size), copy->total),
			100.0 * (double)done / (double)copy->total);
	fprintf(stderr, ", %s/s\033[K%s",
		format_size(rate, sizeof(rate),
			    (uint64_t)((double)done / (copy->shown - copy->began))),
		last ? "\n" : "");
}

/* Says how far a failed copy got, after making that much durable. */
static void give_up(struct copy *copy, bool write, const char *reason)
{
	uint64_t done = copy->position - copy->start;

	print_progress(copy, true);
	warnx("%s", reason);
	if (write && done && !ringway_queue_sync(copy->queue))
		warnx("the first %" PRIu64 " bytes were written", done);
	exit(EXIT_FAILURE);
}

static int end(struct copy *copy)
{
	print_progress(copy, true);
	ringway_queue_close(copy->queue);
	ringway_drive_close(copy->drive);
	free(copy->chunk);
	return EXIT_SUCCESS;
}

/* Chunks end on block boundaries, so that only the first and last blocks are covered in part. */
static size_t next_chunk_size(const struct copy *copy)
{
	return CHUNK_SIZE - copy->position % (CHUNK_SIZE / 4);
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

	begin(&copy, &arguments, false);
	set_total(&copy, arguments.has_length ? arguments.length : copy.drive_end - copy.start,
		  false);
	for (uint64_t left = copy.total; left;) {
		size_t size = left < next_chunk_size(&copy) ? left : next_chunk_size(&copy);

		if (ringway_queue_pread(copy.queue, copy.chunk, size, copy.position))
			give_up(&copy, false, ringway_last_error());
		if (fwrite(copy.chunk, size, 1, stdout) != 1)
			err(EXIT_FAILURE, "cannot write the output");
		copy.position += size;
		left -= size;
		print_progress(&copy, false);
	}
	return end(&copy);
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

int nvme_write_main(int argc, char **argv)
{
	static const struct argp_option options[] = { NS_OPTION, OFFSET_OPTION, DIRECT_OPTION, {} };
	struct nvme_arguments arguments = parse_nvme_arguments(
		argc, argv, options, "PCI",
		"Copy standard input to a claimed drive, and flush it. Other bytes stay as they are.");
	struct copy copy;
	size_t size;

	begin(&copy, &arguments, true);
	set_total(&copy, input_size(), true);
	while ((size = fread(copy.chunk, 1, next_chunk_size(&copy), stdin))) {
		if (size > copy.drive_end - copy.position)
			give_up(&copy, true, "the input goes past the end of the drive");
		if (ringway_queue_pwrite(copy.queue, copy.chunk, size, copy.position))
			give_up(&copy, true, ringway_last_error());
		copy.position += size;
		print_progress(&copy, false);
	}
	if (ferror(stdin))
		give_up(&copy, true, "cannot read the input");
	check(ringway_queue_sync(copy.queue));
	return end(&copy);
}
