// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * ringway run -n 4 -- wordcount PCI BYTES
 *
 * Counts the lines, words and bytes at the start of a drive, as "LC_ALL=C wc"
 * does. Each rank reads its share through its own queue pair, and sends its
 * counts to rank 0 in an active message.
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <ringway/ringway.h>

/* One chunk is read while the other is counted. Both are a multiple of every block size. */
#define CHUNK_SIZE (256 << 10)
#define CHUNKS	   2

#define COUNTS_HANDLER 0

/* For wc, a control character neither starts a word nor ends one. */
enum kind {
	NEITHER,
	BLANK,
	LETTER,
};

struct counts {
	uint64_t lines;
	uint64_t words;
	uint64_t bytes;
	enum kind first; /* the first and last that are not NEITHER, for words across shares */
	enum kind last;
};

struct gathered {
	struct counts *shares; /* by rank */
	unsigned int arrived;
};

static int check(int result)
{
	if (result < 0)
		errx(1, "%s", ringway_last_error());
	return result;
}

static enum kind kind_of(unsigned char byte)
{
	if (byte > ' ' && byte <= '~')
		return LETTER;
	return byte == ' ' || (byte >= '\t' && byte <= '\r') ? BLANK : NEITHER;
}

static void count_text(struct counts *counts, const unsigned char *text, size_t length)
{
	struct counts sum = *counts;

	for (size_t i = 0; i < length && !sum.first; i++)
		sum.first = kind_of(text[i]);
	for (size_t i = 0; i < length; i++) {
		enum kind kind = kind_of(text[i]);

		sum.lines += text[i] == '\n';
		sum.words += kind == LETTER && sum.last != LETTER;
		sum.last = kind ?: sum.last;
	}
	sum.bytes += length;
	*counts = sum;
}

static void append(struct counts *sum, const struct counts *next)
{
	sum->lines += next->lines;
	sum->words += next->words - (sum->last == LETTER && next->first == LETTER);
	sum->bytes += next->bytes;
	sum->last = next->last ?: sum->last;
}

static size_t chunk_length(uint64_t start, uint64_t end)
{
	return end - start < CHUNK_SIZE ? end - start : CHUNK_SIZE;
}

/* Counts the bytes from @start, a block boundary, to @end. */
static void count_share(struct ringway_context *context, struct ringway_drive *drive,
			const struct ringway_drive_info *info, uint64_t start, uint64_t end,
			struct counts *counts)
{
	struct ringway_buffer *buffer;
	struct ringway_queue *queue;
	size_t ready = 0, half = 0;

	check(ringway_buffer_alloc(context, CHUNKS * CHUNK_SIZE, &buffer));
	check(ringway_queue_create(drive, info->max_depth < 8 ? info->max_depth : 8, 0, &queue));

	while (start < end || ready) {
		const unsigned char *data = ringway_buffer_data(buffer);
		size_t length = chunk_length(start, end);
		struct ringway_completion completion;

		if (length) {
			check(ringway_queue_read(queue, buffer, half * CHUNK_SIZE,
						 start / info->block_size,
						 (length - 1) / info->block_size + 1, 0));
			ringway_queue_submit(queue);
		}
		half = !half;
		count_text(counts, data + half * CHUNK_SIZE, ready);

		if (check(ringway_queue_wait(queue, &completion, 1, -1)) && completion.error)
			errx(1, "cannot read: %s", ringway_completion_text(&completion));
		start += length;
		ready = length;
	}

	ringway_queue_close(queue);
	check(ringway_buffer_unregister(buffer));
}

static void on_counts(struct ringway_endpoint *endpoint, unsigned int from, const void *payload,
		      size_t length, void *arg)
{
	struct gathered *gathered = arg;

	memcpy(&gathered->shares[from], payload, sizeof(struct counts));
	gathered->arrived++;
}

static void gather_and_print(struct ringway_endpoint *endpoint)
{
	unsigned int size = ringway_am_size(endpoint);
	struct gathered gathered = { calloc(size, sizeof(struct counts)) };
	struct counts sum = {};

	if (!gathered.shares)
		err(1, "calloc");
	check(ringway_am_set_handler(endpoint, COUNTS_HANDLER, on_counts, &gathered));
	while (gathered.arrived < size)
		check(ringway_am_wait(endpoint, RINGWAY_FOREVER));

	for (unsigned int rank = 0; rank < size; rank++)
		append(&sum, &gathered.shares[rank]);
	printf("%" PRIu64 " %" PRIu64 " %" PRIu64 "\n", sum.lines, sum.words, sum.bytes);
	free(gathered.shares);
}

static void print_traffic(struct ringway_meter *meter, struct ringway_mem_span *span)
{
	if (ringway_meter_end(meter, span))
		printf("DRAM traffic: %s\n", ringway_last_error());
	else
		printf("DRAM traffic%s: %.1f MB read, %.1f MB written\n",
		       ringway_meter_is_simulated(meter) ? " (simulated)" : "",
		       (double)span->read_bytes / 1e6, (double)span->write_bytes / 1e6);
}

int main(int argc, char **argv)
{
	struct ringway_meter *meter = NULL;
	struct ringway_endpoint *endpoint;
	struct ringway_mem_span span;
	struct ringway_context *context;
	struct ringway_drive_info info;
	struct ringway_drive *drive;
	uint64_t bytes, share, start;
	struct counts counts = {};
	unsigned int rank;
	char *end;

	bytes = argc == 3 ? strtoull(argv[2], &end, 10) : 0;
	if (argc != 3 || *end || end == argv[2])
		errx(2, "usage: wordcount PCI BYTES");

	check(ringway_open(&context));
	check(ringway_am_join(context, NULL, &endpoint));
	check(ringway_drive_open(context, argv[1], 0, 0, &drive));
	check(ringway_drive_query(drive, &info));
	if (bytes > info.blocks * info.block_size)
		errx(1, "the drive is smaller than %s bytes", argv[2]);

	rank = ringway_am_rank(endpoint);
	if (!rank && ringway_meter_open(context, &meter))
		warnx("%s", ringway_last_error());
	if (meter)
		check(ringway_meter_begin(meter, &span));

	share = (bytes / info.block_size / ringway_am_size(endpoint) + 1) * info.block_size;
	start = rank * share < bytes ? rank * share : bytes;
	count_share(context, drive, &info, start, bytes - start < share ? bytes : start + share,
		    &counts);
	check(ringway_am_send(endpoint, 0, COUNTS_HANDLER, &counts, sizeof(counts)));

	if (!rank)
		gather_and_print(endpoint);
	if (meter)
		print_traffic(meter, &span);

	check(ringway_am_barrier(endpoint));
	ringway_meter_close(meter);
	ringway_drive_close(drive);
	ringway_am_leave(endpoint);
	ringway_close(context);
	return 0;
}
