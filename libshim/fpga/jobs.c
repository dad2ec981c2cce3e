// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Job rings. */
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include <ringway/fpga.h>

#include "buffer.h"

struct ringway_jobs {
	struct ringway_context *context;
	int fd;
	struct ringway_ioc_jobs_create layout;
	struct ringway_jobs_control *control;
	const struct ringway_jobs_status *status;
	struct ringway_job_request *requests;
	const struct ringway_job_completion *completions;
	uint32_t tail; /* after the last job that was enqueued */
	uint32_t head; /* how many have been reaped */
	uint64_t words; /* in the requests of those between */
};

static int map_rings(struct ringway_jobs *jobs)
{
	jobs->control = ringway_map(jobs->fd, &jobs->layout.submission, PROT_READ | PROT_WRITE);
	if (!jobs->control)
		return -errno;
	jobs->status = ringway_map(jobs->fd, &jobs->layout.completion, PROT_READ);
	if (!jobs->status)
		return -errno;
	jobs->requests = (void *)((char *)jobs->control + RINGWAY_JOBS_RING_OFFSET);
	jobs->completions = (const void *)((const char *)jobs->status + RINGWAY_JOBS_RING_OFFSET);
	return 0;
}

int ringway_jobs_create(struct ringway_context *context, unsigned int depth,
			struct ringway_jobs **result)
{
	struct ringway_ioc_jobs_create layout = { .depth = depth };
	int err, fd = ringway_ioctl(context->fd, RINGWAY_JOBS_CREATE, &layout, "create a job ring");
	struct ringway_jobs *jobs;

	if (fd < 0)
		return fd;
	jobs = calloc(1, sizeof(*jobs));
	if (!jobs) {
		close(fd);
		return ringway_fail_memory();
	}

	jobs->context = ringway_context_get(context);
	jobs->fd = fd;
	jobs->layout = layout;
	err = map_rings(jobs);
	if (err) {
		ringway_jobs_close(jobs);
		return err;
	}
	*result = jobs;
	return 0;
}

static int cancel(struct ringway_jobs *jobs, uint64_t tag, unsigned int flags)
{
	struct ringway_ioc_jobs_cancel args = { .header.flags = flags, .tag = tag };

	return ringway_ioctl(jobs->fd, RINGWAY_JOBS_CANCEL, &args, "cancel") ?: (int)args.cancelled;
}

void ringway_jobs_close(struct ringway_jobs *jobs)
{
	if (!jobs)
		return;
	if (!ringway_context_is_inherited(jobs->context)) {
		/* Closing is not enough while a child of fork() has the descriptor too. */
		cancel(jobs, 0, RINGWAY_JOBS_CANCEL_ALL);
		if (jobs->status)
			munmap((void *)jobs->status, jobs->layout.completion.length);
		if (jobs->control)
			munmap(jobs->control, jobs->layout.submission.length);
	}
	close(jobs->fd);
	ringway_context_put(jobs->context);
	free(jobs);
}

static bool holds(const struct ringway_jobs *jobs, const struct ringway_buffer *buffer,
		  size_t offset, uint32_t words)
{
	uint64_t end;

	return to_buffer(buffer)->context == jobs->context &&
	       !__builtin_add_overflow(offset, words * 4ULL, &end) && end <= buffer->length;
}

static __attribute__((__cold__, __noinline__)) int refuse(const struct ringway_jobs *jobs,
							  const struct ringway_buffer *buffer,
							  const char *part, size_t offset,
							  uint32_t words)
{
	if (to_buffer(buffer)->context != jobs->context)
		return ringway_fail(-EXDEV, "the %s's buffer belongs to another context", part);
	return ringway_fail(-ERANGE,
			    "a %s of %u words at offset %zu overruns a buffer of %zu bytes", part,
			    words, offset, ringway_buffer_length(buffer));
}

int ringway_jobs_enqueue(struct ringway_jobs *jobs, const struct ringway_job *job)
{
	uint32_t request_words = job->module->request_words, reply_words = job->module->reply_words;

	if (!holds(jobs, job->request, job->request_offset, request_words))
		return refuse(jobs, job->request, "request", job->request_offset, request_words);
	if (!holds(jobs, job->reply, job->reply_offset, reply_words))
		return refuse(jobs, job->reply, "reply", job->reply_offset, reply_words);
	if (jobs->tail - jobs->head == jobs->layout.entries ||
	    (jobs->words + request_words > RINGWAY_JOBS_MAX_WORDS && jobs->words))
		return -EAGAIN;

	jobs->words += request_words;
	jobs->requests[jobs->tail++ & (jobs->layout.entries - 1)] = (struct ringway_job_request){
		.tag = job->tag,
		.request_offset = job->request_offset,
		.reply_offset = job->reply_offset,
		.request_buffer = job->request->id,
		.reply_buffer = job->reply->id,
		.module = job->module->id,
		.request_words = request_words,
		.reply_words = reply_words,
		.board = job->board,
		.timeout_ms = job->timeout_ms,
		.flags = job->flags,
	};
	return 0;
}

void ringway_jobs_submit(struct ringway_jobs *jobs)
{
	if (jobs->control->sq_tail == jobs->tail)
		return;
	/* Release: the requests must be written before the position that covers them. */
	__atomic_store_n(&jobs->control->sq_tail, jobs->tail, __ATOMIC_RELEASE);
	/* There is room for them all, so only a fatal signal stops this. */
	ioctl(jobs->fd, RINGWAY_JOBS_SUBMIT, 0);
}

static uint32_t count_completed(const struct ringway_jobs *jobs)
{
	/* Acquire: neither a completion nor its reply may be read before the position. */
	return __atomic_load_n(&jobs->status->cq_tail, __ATOMIC_ACQUIRE) - jobs->head;
}

unsigned int ringway_jobs_reap(struct ringway_jobs *jobs,
			       struct ringway_job_completion *completions, unsigned int max)
{
	uint32_t completed = count_completed(jobs), count = MIN(completed, max);
	uint32_t head = jobs->head, mask = jobs->layout.entries - 1;
	const struct ringway_job_completion *ring = jobs->completions;
	uint64_t words = 0;

	for (uint32_t i = 0; i < count; i++) {
		completions[i] = ring[head++ & mask];
		words += completions[i].request_words;
	}
	jobs->words -= words;
	jobs->head = head;
	/* Release: the entries must have been read before the module may reuse them. */
	__atomic_store_n(&jobs->control->cq_head, head, __ATOMIC_RELEASE);
	return count;
}

int ringway_jobs_wait_many(struct ringway_jobs *jobs, struct ringway_job_completion *completions,
			   unsigned int min, unsigned int max, int timeout_ms)
{
	uint32_t wanted = MIN(MIN(min, max), jobs->tail - jobs->head);
	struct pollfd file = { .fd = jobs->fd, .events = POLLIN };

	ringway_jobs_submit(jobs);
	if (count_completed(jobs) < wanted && timeout_ms) {
		int ready;

		__atomic_store_n(&jobs->control->cq_wanted, wanted, __ATOMIC_RELAXED);
		ready = poll(&file, 1, timeout_ms);
		__atomic_store_n(&jobs->control->cq_wanted, 0, __ATOMIC_RELAXED);
		if (ready < 0)
			return ringway_fail_errno("cannot wait for jobs");
	}
	return ringway_jobs_reap(jobs, completions, max);
}

int ringway_jobs_wait(struct ringway_jobs *jobs, struct ringway_job_completion *completions,
		      unsigned int max, int timeout_ms)
{
	return ringway_jobs_wait_many(jobs, completions, 1, max, timeout_ms);
}

int ringway_jobs_fd(struct ringway_jobs *jobs)
{
	return jobs->fd;
}

int ringway_jobs_cancel(struct ringway_jobs *jobs, uint64_t tag)
{
	ringway_jobs_submit(jobs);
	return cancel(jobs, tag, 0);
}

int ringway_jobs_cancel_all(struct ringway_jobs *jobs)
{
	ringway_jobs_submit(jobs);
	return cancel(jobs, 0, RINGWAY_JOBS_CANCEL_ALL);
}

void ringway_jobs_get_pending(struct ringway_jobs *jobs, struct ringway_jobs_pending *pending)
{
	uint32_t running = __atomic_load_n(&jobs->status->running, __ATOMIC_RELAXED);
	uint32_t unfinished;

	/* The module moves on between the two reads, and the counts must still add up. */
	pending->completed = count_completed(jobs);
	unfinished = jobs->tail - jobs->head - pending->completed;
	pending->running = MIN(running, unfinished);
	pending->waiting = unfinished - pending->running;
}
