// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Turns a ring's requests into jobs. */
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "fpga/copy.h"
#include "fpga/job.h"

/* The boards get the first of many long jobs without waiting for the last to be read. */
#define BATCH_WORDS 16384

/**
 * struct batch - jobs of one kind that have been read, and are not yet in their lane
 * @ring: theirs
 * @jobs: in order
 * @count: how many
 * @now: the time of the submit
 * @kind: the kernel's copy of a request, for all but its tag and offsets
 * @error: why no request of that kind can start. If it is 0, the rest are set.
 * @lane: their lane
 * @source: their requests' buffer
 * @target: their replies'
 * @request_limit: the first offset at which a request would overrun its buffer
 * @reply_limit: the same for a reply
 * @max: how many jobs make a full batch
 */
struct batch {
	struct ringway_jobs *ring;
	struct list_head jobs;
	u32 count;
	u64 now;
	struct ringway_job_request kind;
	int error;
	struct ringway_lane *lane;
	struct ringway_buffer *source;
	struct ringway_target *target;
	u64 request_limit;
	u64 reply_limit;
	u32 max;
};

static struct ringway_buffer *find_buffer(struct ringway_jobs *ring, u32 id)
{
	struct ringway_buffer *buffer = xa_load(&ring->context->buffers, id);

	if (!buffer)
		return ERR_PTR(-ENOENT);
	/* A dma-buf has no pages that the CPU could copy through. */
	return buffer->pages ? buffer : ERR_PTR(-EMEDIUMTYPE);
}

static u64 offset_limit(const struct ringway_buffer *buffer, u32 words)
{
	return words * 4ULL <= buffer->length ? buffer->length - words * 4ULL + 1 : 0;
}

static struct ringway_lane *find_lane(struct ringway_jobs *ring,
				      const struct ringway_job_request *request)
{
	struct ringway_lane *lane;

	list_for_each_entry(lane, &ring->lanes, ring_node)
		if (lane->module.id == request->module && lane->board == request->board &&
		    lane->module.request_words == request->request_words &&
		    lane->module.reply_words == request->reply_words &&
		    lane->no_retry == request->flags && lane->has_deadline == !!request->timeout_ms)
			return lane;
	if (request->flags & ~RINGWAY_JOB_NO_RETRY)
		return ERR_PTR(-EINVAL);
	return ringway_lane_create(ring, request);
}

static int look_up_kind(struct batch *batch)
{
	const struct ringway_job_request *kind = &batch->kind;
	struct ringway_buffer *reply = find_buffer(batch->ring, kind->reply_buffer);
	int err;

	batch->max = clamp(BATCH_WORDS / (kind->request_words ?: 1), 1U, (u32)RINGWAY_JOB_BATCH);
	batch->lane = find_lane(batch->ring, kind);
	batch->source = find_buffer(batch->ring, kind->request_buffer);
	err = PTR_ERR_OR_ZERO(batch->source) ?: PTR_ERR_OR_ZERO(reply);
	if (err || IS_ERR(batch->lane))
		return err ?: PTR_ERR(batch->lane);
	batch->request_limit = offset_limit(batch->source, kind->request_words);
	batch->reply_limit = offset_limit(reply, kind->reply_words);
	batch->target = ringway_target_find(batch->ring, reply);
	return batch->target ? 0 : -ENOMEM;
}

/* Most requests differ from the one before only in their tag and offsets. */
static bool is_same_kind(const struct ringway_job_request *a, const struct ringway_job_request *b)
{
	const u64 *these = (const void *)a, *those = (const void *)b;

	BUILD_BUG_ON(offsetof(typeof(*a), request_buffer) != 3 * 8 || sizeof(*a) != 7 * 8);
	return !((these[3] ^ those[3]) | (these[4] ^ those[4]) | (these[5] ^ those[5]) |
		 (these[6] ^ those[6]));
}

/* Sets what @job takes from the ring, reading each word of @request once. */
static int read_job(struct batch *batch, const struct ringway_job_request *request,
		    struct ringway_job *job)
{
	const struct ringway_job_request *kind = &batch->kind;
	size_t bytes = kind->request_words * sizeof(u32);
	u64 offset = READ_ONCE(request->request_offset);
	__be32 *words = job->small;

	job->tag = READ_ONCE(request->tag);
	job->offset = READ_ONCE(request->reply_offset);
	if (batch->error)
		return batch->error;
	if (offset >= batch->request_limit || job->offset >= batch->reply_limit)
		return -ERANGE;
	if (READ_ONCE(batch->ring->words) + (batch->count + 1) * kind->request_words >
	    RINGWAY_JOBS_MAX_WORDS)
		return -ENOBUFS;
	if (bytes > sizeof(job->small)) {
		words = kvmalloc(bytes, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
		if (!words)
			return -ENOMEM;
	}

	/* A constant length unrolls the copy. */
	if (bytes == sizeof(job->small))
		job->work.sum = ringway_request_read(words, batch->source, offset,
						     sizeof(job->small));
	else
		job->work.sum = ringway_request_read(words, batch->source, offset, bytes);
	job->work.module = &batch->lane->module;
	job->work.request = words;
	job->work.avoid_room = 0;
	job->lane = batch->lane;
	job->target = batch->target;
	job->board = 0;
	job->runs = 0;
	job->has_digest = false;
	return 0;
}

static void queue_jobs(struct batch *batch)
{
	struct ringway_jobs *ring = batch->ring;
	struct ringway_job *job;

	if (batch->lane->has_deadline) {
		list_for_each_entry(job, &batch->jobs, node) {
			job->deadline.expires = batch->now +
						(u64)batch->kind.timeout_ms * NSEC_PER_MSEC;
			ringway_deadline_add(job);
		}
	}
	list_splice_tail_init(&batch->jobs, &batch->lane->jobs);
	ringway_lane_grow(batch->lane, batch->count);
	batch->target->jobs += batch->count;
	ring->unfinished += batch->count;
	WRITE_ONCE(ring->words, ring->words + batch->count * batch->kind.request_words);
	ringway_jobs_touch(ring);
	batch->count = 0;
}

/* Queues the batch, and collects the jobs that have become free if it needs them. */
static void flush(struct batch *batch)
{
	struct ringway_jobs *ring = batch->ring;

	ringway_fpga_lock();
	if (batch->count)
		queue_jobs(batch);
	if (!ring->spare)
		swap(ring->spare, ring->unused);
	ringway_fpga_unlock();
}

static noinline void refuse(struct batch *batch, u64 tag, int error)
{
	ringway_fpga_lock();
	*ringway_jobs_post(batch->ring) = (struct ringway_job_completion){
		.tag = tag,
		.error = error,
		.request_words = batch->kind.request_words,
	};
	ringway_fpga_unlock();
}

static const struct ringway_job_request *next_request(const struct ringway_jobs *ring)
{
	return &ring->requests[ring->sq_head & (ring->layout.entries - 1)];
}

/* Takes from 1 to @count requests, while they are of one kind. The ring has a spare job. */
static void fill(struct batch *batch, u32 count)
{
	struct ringway_jobs *ring = batch->ring;
	const struct ringway_job_request *request = next_request(ring);

	batch->kind = *request;
	/* The compiler may not go back to the ring for a word that has been checked. */
	barrier_data(&batch->kind);
	batch->error = look_up_kind(batch);

	count = min(count, batch->max);
	do {
		struct ringway_job *job = ring->spare;
		int err = read_job(batch, request, job);

		if (unlikely(err)) {
			refuse(batch, job->tag, err);
		} else {
			ring->spare = job->next;
			list_add_tail(&job->node, &batch->jobs);
			batch->count++;
			if (unlikely(ring->indexed))
				ringway_job_index(ring, job);
		}
		ring->sq_head++;
		request = next_request(ring);
	} while (--count && ring->spare && is_same_kind(request, &batch->kind));
}

/* A process that lies about its positions only overwrites its own completions. */
static u32 count_requests(const struct ringway_jobs *ring)
{
	/* Acquire: the requests may not be read before the position that covers them. */
	u32 offered = smp_load_acquire(&ring->control->sq_tail) - ring->sq_head;
	/* Acquire: no completion may be overwritten before the process has read it. */
	u32 used = ring->sq_head - smp_load_acquire(&ring->control->cq_head);

	return used < ring->layout.entries ? min(offered, ring->layout.entries - used) : 0;
}

int ringway_jobs_submit(struct ringway_jobs *ring)
{
	struct batch batch = { ring, LIST_HEAD_INIT(batch.jobs), .now = ktime_get_ns() };
	int err = mutex_lock_killable(&ring->context->lock);
	u32 end;

	if (err)
		return err;
	end = ring->sq_head + count_requests(ring);
	if (!ring->spare)
		flush(&batch);
	while (ring->sq_head != end && ring->spare && !fatal_signal_pending(current)) {
		fill(&batch, end - ring->sq_head);
		flush(&batch);
		cond_resched();
	}
	/* Release: the requests must have been read before the process may reuse their entries. */
	smp_store_release(&ring->status->sq_head, ring->sq_head);
	mutex_unlock(&ring->context->lock);
	return 0;
}
