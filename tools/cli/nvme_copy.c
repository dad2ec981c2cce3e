// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A copy between a drive and a stream, in chunks whose transfers overlap in time. */
#include <err.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "clock.h"
#include "nvme_copy.h"

#define QUEUE_DEPTH	 64
#define PROGRESS_SECONDS 0.25

static double now(void)
{
	return (double)time_on(CLOCK_MONOTONIC) / NS_PER_SECOND;
}

void copy_begin(struct copy *copy, const struct nvme_arguments *arguments, bool write)
{
	struct ringway_drive_info info;
	struct ringway_drive *drive;

	*copy = (struct copy){ .write = write };
	copy->start = arguments->offset;
	copy->position = copy->start;
	copy->next = copy->start;
	check(ringway_open(&copy->context));
	check(ringway_drive_open(copy->context, arguments->scope.pci, arguments->scope.nsid,
				 write ? RINGWAY_DRIVE_WRITE : 0, &drive));
	check(ringway_drive_query(drive, &info));
	check(ringway_queue_create(drive,
				   info.max_depth < QUEUE_DEPTH ? info.max_depth : QUEUE_DEPTH,
				   arguments->direct ? RINGWAY_QUEUE_DIRECT : 0, &copy->queue));

	copy->drive = drive;
	copy->block_size = info.block_size;
	copy->drive_end = info.blocks * info.block_size;
	if (copy->start > copy->drive_end)
		errx(EXIT_FAILURE, "offset %" PRIu64 " is past the end of the drive, at %" PRIu64,
		     copy->start, copy->drive_end);
	/* Not across the data itself. */
	copy->show_progress = isatty(STDERR_FILENO) &&
			      !isatty(write ? STDIN_FILENO : STDOUT_FILENO);
	copy->began = now();
}

int copy_check_rights(const struct copy *copy, uint64_t offset, uint64_t length)
{
	return ringway_drive_check(copy->drive, offset, length,
				   copy->write ? RINGWAY_DRIVE_WRITE : 0);
}

void copy_set_total(struct copy *copy, uint64_t total)
{
	if (total > copy->drive_end - copy->start)
		errx(EXIT_FAILURE,
		     "%" PRIu64 " bytes at offset %" PRIu64
		     " go past the end of the drive, at %" PRIu64,
		     total, copy->start, copy->drive_end);
	check(copy_check_rights(copy, copy->start, total));
	copy->total = total;
	/* A short copy would spend most of its time on pinning memory that it does not use. */
	copy->chunk_size = MIN(roundup(total, copy->block_size), CHUNK_SIZE) ?: CHUNK_SIZE;
	check(ringway_buffer_alloc(copy->context, CHUNK_COUNT * copy->chunk_size, &copy->buffer));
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

/* Waits for some chunks. Returns false if none was in flight. */
static bool reap(struct copy *copy)
{
	struct ringway_completion completions[CHUNK_COUNT];
	int count;

	do
		count = ringway_queue_wait(copy->queue, completions, CHUNK_COUNT, -1);
	while (count == -EINTR);
	for (int i = 0; i < check(count); i++) {
		copy->chunks[completions[i].tag].completion = completions[i];
		copy->chunks[completions[i].tag].in_flight = false;
	}
	return count;
}

static void drain(struct copy *copy)
{
	while (reap(copy))
		;
}

/* Chunks behind a failed one may have been under way, so more than its start can have changed. */
static void report_partial_write(struct copy *copy)
{
	uint64_t written = copy->position - copy->start, unsure = 0;

	for (uint64_t number = copy->finished; number < copy->started; number++) {
		const struct chunk *chunk = &copy->chunks[number % CHUNK_COUNT];

		if (unsure || chunk->completion.error || chunk->whole < chunk->size)
			unsure += chunk->size;
		else
			written += chunk->size;
	}
	if (written && ringway_queue_sync(copy->queue))
		warnx("the first %" PRIu64 " bytes may have changed", written + unsure);
	else if (unsure)
		warnx("the first %" PRIu64 " bytes were written, and the next %" PRIu64
		      " may have changed",
		      written, unsure);
	else if (written)
		warnx("the first %" PRIu64 " bytes were written", written);
	else
		warnx("nothing was written");
}

/* Says how far a failed copy got, after making that much durable. */
void copy_give_up(struct copy *copy, const char *reason)
{
	print_progress(copy, true);
	warnx("%s", reason);
	drain(copy);
	if (copy->write)
		report_partial_write(copy);
	exit(EXIT_FAILURE);
}

int copy_end(struct copy *copy)
{
	print_progress(copy, true);
	ringway_queue_close(copy->queue);
	ringway_buffer_unregister(copy->buffer);
	ringway_drive_close(copy->drive);
	ringway_close(copy->context);
	return EXIT_SUCCESS;
}

char *copy_memory(const struct copy *copy, uint64_t number)
{
	return (char *)ringway_buffer_data(copy->buffer) + number % CHUNK_COUNT * copy->chunk_size;
}

/* The most that one more chunk can hold now. A first block that is covered in part goes alone. */
size_t copy_room(const struct copy *copy)
{
	size_t skip = copy->next % copy->block_size;

	if (copy->added - copy->finished == CHUNK_COUNT)
		return 0;
	return skip ? copy->block_size - skip : copy->chunk_size;
}

void copy_add_chunk(struct copy *copy, size_t size)
{
	copy->chunks[copy->added++ % CHUNK_COUNT] =
		(struct chunk){ copy->next, size, size - size % copy->block_size };
	copy->next += size;
}

static int enqueue(struct copy *copy, size_t place)
{
	const struct chunk *chunk = &copy->chunks[place];
	uint64_t block = chunk->offset / copy->block_size;
	uint32_t count = chunk->whole / copy->block_size;
	size_t offset = place * copy->chunk_size;

	if (copy->write)
		return ringway_queue_write(copy->queue, copy->buffer, offset, block, count, 0,
					   place);
	return ringway_queue_read(copy->queue, copy->buffer, offset, block, count, place);
}

static void start_chunks(struct copy *copy)
{
	for (; copy->started < copy->added; copy->started++) {
		size_t place = copy->started % CHUNK_COUNT;
		int err;

		if (!copy->chunks[place].whole)
			continue;
		while ((err = enqueue(copy, place)) == -EAGAIN)
			reap(copy);
		if (err)
			copy_give_up(copy, ringway_last_error());
		copy->chunks[place].in_flight = true;
	}
	ringway_queue_submit(copy->queue);
}

static void fail_chunk(struct copy *copy, const struct chunk *chunk)
{
	uint64_t block = chunk->offset / copy->block_size;
	char reason[256], status[32] = "";

	if (chunk->completion.status)
		snprintf(status, sizeof(status), " (NVMe status %#x)", chunk->completion.status);
	snprintf(reason, sizeof(reason), "cannot %s: %s%s, in blocks %" PRIu64 " to %" PRIu64,
		 copy->write ? "write" : "read", ringway_completion_text(&chunk->completion),
		 status, block, block + chunk->whole / copy->block_size - 1);
	copy_give_up(copy, reason);
}

static void move_rest(struct copy *copy, const struct chunk *chunk, char *memory)
{
	size_t size = chunk->size - chunk->whole;
	uint64_t offset = chunk->offset + chunk->whole;

	drain(copy);
	if (copy->write ? ringway_queue_pwrite(copy->queue, memory + chunk->whole, size, offset) :
			  ringway_queue_pread(copy->queue, memory + chunk->whole, size, offset))
		copy_give_up(copy, ringway_last_error());
}

/* Starts the new chunks, and finishes the oldest. Returns false if there was none. */
bool copy_advance(struct copy *copy)
{
	const struct chunk *chunk = &copy->chunks[copy->finished % CHUNK_COUNT];
	char *memory = copy_memory(copy, copy->finished);

	if (copy->finished == copy->added)
		return false;
	start_chunks(copy);
	while (chunk->in_flight)
		reap(copy);
	if (chunk->completion.error)
		fail_chunk(copy, chunk);
	if (chunk->whole < chunk->size)
		move_rest(copy, chunk, memory);
	if (!copy->write && fwrite(memory, chunk->size, 1, stdout) != 1)
		err(EXIT_FAILURE, "cannot write the output");
	copy->position += chunk->size;
	copy->finished++;
	print_progress(copy, false);
	return true;
}
