// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Turns a ring's requests into jobs. */
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "fpga/copy.h"
#include "fpga/job.h"

/* The boards get the first of many long jobs without waiting for the last to be read. */
#define BATCH_WORDS 16384

/**
 * struct batch - jobs that have been read, and are not yet in their lanes
 * @ring: theirs
 * @jobs: in order
 * @end: where the next one is linked
 * @count: how many
 * @words: in their requests
 * @now: the time of the submit
 * @request: the kernel's copy of the request at hand
 * @kind: the last request for which the next three were looked up
 * @lane: its lane, or NULL
 * @source: its request's buffer
 * @target: its reply's
 */
struct batch {
	struct ringway_jobs *ring;
	struct ringway_job *jobs;
	struct ringway_job **end;
	u32 count;
	u32 words;
	u64 now;
	struct ringway_job_request request;
	struct ringway_job_request kind;
	struct ringway_lane *lane;
	struct ringway_buffer *source;
	struct ringway_target *target;
};

static struct ringway_buffer *find_buffer(struct ringway_jobs *ring, u32 id)
{
	struct ringway_buffer *buffer = xa_load(&ring->context->buffers, id);

	if (!buffer)
		return ERR_PTR(-ENOENT);
	/* A dma-buf has no pages that the CPU could copy through. */
	return buffer->pages ? buffer : ERR_PTR(-EMEDIUMTYPE);
}

static bool fits(const struct ringway_buffer *buffer, u64 offset, u32 words)
{
	return offset <= buffer->length && words * 4ULL <= buffer->length - offset;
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

static noinline int look_up_kind(struct batch *batch)
{
	const struct ringway_job_request *request = &batch->request;
	struct ringway_buffer *reply = find_buffer(batch->ring, request->reply_buffer);
	struct ringway_lane *lane = find_lane(batch->ring, request);
	int err;

	batch->lane = NULL;
	batch->source = find_buffer(batch->ring, request->request_buffer);
	err = PTR_ERR_OR_ZERO(batch->source) ?: PTR_ERR_OR_ZERO(reply) ?: PTR_ERR_OR_ZERO(lane);
	if (err)
		return err;
	batch->target = ringway_target_find(batch->ring, reply);
	if (!batch->target)
		return -ENOMEM;
	batch->lane = lane;
	batch->kind = *request;
	return 0;
}

/* Most requests differ from the one before only in their tag and offsets. */
static bool is_same_kind(const struct ringway_job_request *a, const struct ringway_job_request *b)
{
	const u64 *these = (const void *)a, *those = (const void *)b;

	BUILD_BUG_ON(offsetof(typeof(*a), request_buffer) != 3 * 8 || sizeof(*a) != 7 * 8);
	return !((these[3] ^ those[3]) | (these[4] ^ those[4]) | (these[5] ^ those[5]) |
		 (these[6] ^ those[6]));
}

static int read_job(struct batch *batch, struct ringway_job *job)
{
	const struct ringway_job_request *request = &batch->request;
	size_t bytes = request->request_words * sizeof(u32);
	__be32 *words = job->small;

	if (unlikely(!batch->lane || !is_same_kind(request, &batch->kind))) {
		int err = look_up_kind(batch);

		if (err)
			return err;
	}
	if (!fits(batch->source, request->request_offset, request->request_words) ||
	    !fits(batch->target->buffer, request->reply_offset, request->reply_words))
		return -ERANGE;
	if (READ_ONCE(batch->ring->words) + batch->words + request->request_words >
	    RINGWAY_JOBS_MAX_WORDS)
		return -ENOBUFS;
	if (bytes > sizeof(job->small)) {
		words = kvmalloc(bytes, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
		if (!words)
			return -ENOMEM;
	}

	job->work.sum = ringway_request_read(words, batch->source, request->request_offset, bytes);
	job->work.module = &batch->lane->module;
	job->work.request = words;
	job->work.avoid_room = 0;
	if (request->timeout_ms)
		job->deadline.expires = batch->now + (u64)request->timeout_ms * NSEC_PER_MSEC;
	job->lane = batch->lane;
	job->target = batch->target;
	job->offset = request->reply_offset;
	job->tag = request->tag;
	job->board = 0;
	job->runs = 0;
	job->has_digest = false;
	return 0;
}

/* Queues the batch, and collects the jobs that have become free if it needs them. */
static void flush(struct batch *batch)
{
	struct ringway_jobs *ring = batch->ring;
	struct ringway_job *job, *next;

	*batch->end = NULL;
	ringway_fpga_lock();
	for (job = batch->jobs; job; job = next) {
		next = job->next;
		hlist_add_head(&job->tag_node, ringway_jobs_chain(ring, job->tag));
		job->target->jobs++;
		if (job->lane->has_deadline)
			ringway_deadline_add(job);
		ringway_lane_add(job->lane, job);
	}
	ring->unfinished += batch->count;
	WRITE_ONCE(ring->words, ring->words + batch->words);
	if (!ring->spare)
		swap(ring->spare, ring->unused);
	ringway_jobs_touch(ring);
	ringway_fpga_unlock();

	batch->end = &batch->jobs;
	batch->count = 0;
	batch->words = 0;
}

static noinline void refuse(struct batch *batch, int error)
{
	ringway_fpga_lock();
	*ringway_jobs_post(batch->ring) = (struct ringway_job_completion){
		.tag = batch->request.tag,
		.error = error,
		.request_words = batch->request.request_words,
	};
	ringway_fpga_unlock();
	cond_resched();
}

static void take_request(struct batch *batch)
{
	struct ringway_jobs *ring = batch->ring;
	struct ringway_job *job = ring->spare;
	int err;

	batch->request = ring->requests[ring->sq_head++ & (ring->layout.entries - 1)];
	/* The compiler may not go back to the ring for a word that has been checked. */
	barrier_data(&batch->request);

	err = read_job(batch, job);
	if (unlikely(err)) {
		refuse(batch, err);
		return;
	}
	ring->spare = job->next;
	*batch->end = job;
	batch->end = &job->next;
	batch->count++;
	batch->words += batch->request.request_words;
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
	struct batch batch = { ring, .end = &batch.jobs, .now = ktime_get_ns() };
	int err = mutex_lock_killable(&ring->context->lock);
	u32 count;

	if (err)
		return err;
	for (count = count_requests(ring); count; count--) {
		if (!ring->spare || batch.count == RINGWAY_JOB_BATCH ||
		    batch.words >= BATCH_WORDS) {
			flush(&batch);
			if (!ring->spare || fatal_signal_pending(current))
				break;
			cond_resched();
		}
		take_request(&batch);
	}
	flush(&batch);
	/* Release: the requests must have been read before the process may reuse their entries. */
	smp_store_release(&ring->status->sq_head, ring->sq_head);
	mutex_unlock(&ring->context->lock);
	return 0;
}
