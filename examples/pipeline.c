// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * ringway run -n 2 -- pipeline PCI PAGES
 *
 * Each rank reads its own PAGES pages of a drive. A board takes each page from
 * the buffer that the drive filled, and its reply goes to the next rank. One
 * epoll loop waits for all three. The board's dummyBig only echoes, so the words
 * that the ranks receive must add up to those that they read.
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>

#include <ringway/ringway.h>

#define PAGE  4096 /* a request of dummyBig, and its reply */
#define SLOTS 8

#define RESULT_HANDLER 0

/* Slot N has page N of the buffer for its request, and page SLOTS + N for its reply. */
static enum {
	FREE,
	BUSY,
	ANSWERED,
} slots[SLOTS];

static struct ringway_endpoint *endpoint;
static struct ringway_buffer *buffer;
static struct ringway_queue *queue;
static struct ringway_jobs *jobs;
static struct ringway_fpga_module module;

static uint64_t pages, started, sent, received;
static uint64_t read_sum, received_sum;

static int check(int result)
{
	if (result < 0)
		errx(1, "%s", ringway_last_error());
	return result;
}

static const void *page_at(size_t index)
{
	return (const char *)ringway_buffer_data(buffer) + index * PAGE;
}

static uint64_t add_up(const uint32_t *words, size_t length)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < length / sizeof(*words); i++)
		sum += words[i];
	return sum;
}

static void start_reads(uint32_t blocks_per_page)
{
	for (size_t slot = 0; slot < SLOTS && started < pages; slot++) {
		uint64_t page = ringway_am_rank(endpoint) * pages + started;

		if (slots[slot] != FREE)
			continue;
		check(ringway_queue_read(queue, buffer, slot * PAGE, page * blocks_per_page,
					 blocks_per_page, slot));
		slots[slot] = BUSY;
		started++;
	}
	ringway_queue_submit(queue);
}

static void pass_reads_to_boards(void)
{
	struct ringway_job job = { .module = &module, .request = buffer, .reply = buffer };
	struct ringway_completion done;

	while (ringway_queue_reap(queue, &done, 1)) {
		if (done.error)
			errx(1, "cannot read: %s", ringway_completion_text(&done));
		read_sum += add_up(page_at(done.tag), PAGE);
		job.tag = done.tag;
		job.request_offset = done.tag * PAGE;
		job.reply_offset = (SLOTS + done.tag) * PAGE;
		check(ringway_jobs_enqueue(jobs, &job));
	}
	ringway_jobs_submit(jobs);
}

static void pass_replies_to_next_rank(void)
{
	unsigned int next = (ringway_am_rank(endpoint) + 1) % ringway_am_size(endpoint);
	struct ringway_job_completion done;

	while (ringway_jobs_reap(jobs, &done, 1)) {
		if (done.error)
			errx(1, "a job failed: %s", ringway_job_completion_text(&done));
		slots[done.tag] = ANSWERED;
	}
	for (size_t slot = 0; slot < SLOTS; slot++) {
		int result;

		if (slots[slot] != ANSWERED)
			continue;
		result = ringway_am_try_send(endpoint, next, RESULT_HANDLER, page_at(SLOTS + slot),
					     PAGE);
		/* The ring is full. The endpoint's descriptor will say when it has room. */
		if (result == -EAGAIN)
			return;
		check(result);
		slots[slot] = FREE;
		sent++;
	}
}

static void on_result(struct ringway_endpoint *self, unsigned int from, const void *payload,
		      size_t length, void *arg)
{
	received_sum += add_up(payload, length);
	received++;
}

static void watch(int epoll, int fd)
{
	struct epoll_event event = { .events = EPOLLIN };

	if (epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event))
		err(1, "epoll_ctl");
}

static void run_pipeline(uint32_t blocks_per_page)
{
	int epoll = epoll_create1(EPOLL_CLOEXEC);
	struct epoll_event event;

	if (epoll < 0)
		err(1, "epoll_create1");
	watch(epoll, check(ringway_queue_fd(queue)));
	watch(epoll, ringway_jobs_fd(jobs));
	watch(epoll, ringway_am_fd(endpoint));

	/* Looking at a ring takes no system call, so it does not matter which one woke us. */
	for (;;) {
		check(ringway_am_poll(endpoint));
		pass_reads_to_boards();
		pass_replies_to_next_rank();
		start_reads(blocks_per_page);
		if (sent == pages && received == pages)
			return;
		check(ringway_am_arm(endpoint));
		if (epoll_wait(epoll, &event, 1, -1) < 0 && errno != EINTR)
			err(1, "epoll_wait");
	}
}

static void report(struct ringway_meter *meter, struct ringway_mem_span *span)
{
	if (received_sum != read_sum)
		errx(1, "the words add up to %" PRIu64 " as read, but to %" PRIu64 " as received",
		     read_sum, received_sum);
	printf("%" PRIu64 " pages, whose words add up to %" PRIu64 "\n",
	       pages * ringway_am_size(endpoint), received_sum);
	if (!meter)
		return;
	if (ringway_meter_end(meter, span))
		warnx("%s", ringway_last_error());
	else
		printf("DRAM%s: %" PRIu64 " bytes read, %" PRIu64 " written\n",
		       ringway_meter_is_simulated(meter) ? " (simulated)" : "", span->read_bytes,
		       span->write_bytes);
}

static void sum_over_ranks(uint64_t *sum)
{
	check(ringway_am_allreduce(endpoint, sum, sum, 1, RINGWAY_AM_UINT64, RINGWAY_AM_SUM));
}

int main(int argc, char **argv)
{
	struct ringway_meter *meter = NULL;
	struct ringway_context *context;
	struct ringway_drive_info info;
	struct ringway_mem_span span;
	struct ringway_drive *drive;
	char *end;

	pages = argc == 3 ? strtoull(argv[2], &end, 10) : 0;
	if (!pages || pages > UINT32_MAX || *end)
		errx(2, "usage: pipeline PCI PAGES");

	check(ringway_open(&context));
	check(ringway_am_join(context, NULL, &endpoint));
	check(ringway_am_set_handler(endpoint, RESULT_HANDLER, on_result, NULL));
	check(ringway_buffer_alloc(context, 2 * SLOTS * PAGE, &buffer));
	check(ringway_drive_open(context, argv[1], 0, 0, &drive));
	check(ringway_drive_query(drive, &info));
	if (info.block_size > PAGE)
		errx(1, "the drive's blocks are larger than %d bytes", PAGE);
	check(ringway_queue_create(drive, SLOTS, 0, &queue));
	check(ringway_fpga_find_module("dummyBig", &module));
	check(ringway_jobs_create(context, SLOTS, &jobs));

	/* The meter sees the whole machine, so one rank is enough. Not every CPU has one. */
	if (!ringway_am_rank(endpoint) && ringway_meter_open(context, &meter))
		warnx("%s", ringway_last_error());
	if (meter)
		check(ringway_meter_begin(meter, &span));
	check(ringway_am_barrier(endpoint));

	run_pipeline(PAGE / info.block_size);

	sum_over_ranks(&read_sum);
	sum_over_ranks(&received_sum);
	if (!ringway_am_rank(endpoint))
		report(meter, &span);
	check(ringway_am_barrier(endpoint));
	ringway_am_leave(endpoint);
	return 0;
}
