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
 * @count: how many
 * @words: in their requests
 * @now: the time of the submit
 * @source: the last request's buffer, or NULL
 * @target: the last reply's, or NULL
 */
struct batch {
	struct ringway_jobs *ring;
	struct list_head jobs;
	u32 count;
	u32 words;
	u64 now;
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

static int find_buffers(struct batch *batch, const struct ringway_job_request *request)
{
	struct ringway_buffer *buffer;

	if (unlikely(!batch->source || batch->source->id != request->request_buffer)) {
		buffer = find_buffer(batch->ring, request->request_buffer);
		if (IS_ERR(buffer))
			return PTR_ERR(buffer);
		batch->source = buffer;
	}
	if (unlikely(!batch->target || batch->target->buffer->id != request->reply_buffer)) {
		buffer = find_buffer(batch->ring, request->reply_buffer);
		if (IS_ERR(buffer))
			return PTR_ERR(buffer);
		batch->target = ringway_target_find(batch->ring, buffer);
		if (!batch->target)
			return -ENOMEM;
	}
	if (!fits(batch->source, request->request_offset, request->request_words) ||
	    !fits(batch->target->buffer, request->reply_offset, request->reply_words))
		return -ERANGE;
	return 0;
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

/* Fills in @job from the kernel's own copy of a request. */
static int read_job(struct batch *batch, struct ringway_job *job,
		    const struct ringway_job_request *request)
{
	struct ringway_lane *lane = find_lane(batch->ring, request);
	size_t bytes = request->request_words * sizeof(u32);
	void *words = job->small;
	int err;

	err = IS_ERR(lane) ? PTR_ERR(lane) : find_buffers(batch, request);
	if (err)
		return err;
	if (READ_ONCE(batch->ring->words) + batch->words + request->request_words >
	    RINGWAY_JOBS_MAX_WORDS)
		return -ENOBUFS;
	if (bytes > sizeof(job->small)) {
		words = kvmalloc(bytes, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
		if (!words)
			return -ENOMEM;
	}
	ringway_buffer_copy(batch->source, request->request_offset, words, bytes, false);

	job->work = (struct ringway_work){
		.module = &lane->module,
		.request = words,
		.sum = ringway_request_encode(words, request->request_words),
	};
	if (request->timeout_ms)
		job->deadline.expires = batch->now + (u64)request->timeout_ms * NSEC_PER_MSEC;
	job->lane = lane;
	job->target = batch->target;
	job->offset = request->reply_offset;
	job->tag = request->tag;
	job->board = 0;
	job->runs = 0;
	job->has_digest = false;
	return 0;
}

/* Queues the batch, and collects the jobs that have become free. */
static void flush(struct batch *batch)
{
	struct ringway_jobs *ring = batch->ring;
	struct ringway_job *job, *next;

	ringway_fpga_lock();
	list_for_each_entry_safe(job, next, &batch->jobs, node) {
		hlist_add_head(&job->tag_node, ringway_jobs_chain(ring, job->tag));
		job->target->jobs++;
		if (job->lane->has_deadline)
			ringway_deadline_add(job);
		ringway_lane_add(job->lane, job);
	}
	ring->unfinished += batch->count;
	WRITE_ONCE(ring->words, ring->words + batch->words);
	list_splice_init(&ring->unused, &ring->spare);
	ringway_jobs_touch(ring);
	ringway_fpga_unlock();

	INIT_LIST_HEAD(&batch->jobs);
	batch->count = 0;
	batch->words = 0;
}

static void refuse(struct ringway_jobs *ring, u64 tag, u32 words, int error)
{
	const struct ringway_job_completion completion = { tag, error, .request_words = words };

	ringway_fpga_lock();
	ringway_jobs_post(ring, &completion);
	ringway_fpga_unlock();
}

static void take_request(struct batch *batch)
{
	struct ringway_jobs *ring = batch->ring;
	struct ringway_job *job = list_first_entry(&ring->spare, struct ringway_job, node);
	struct ringway_job_request request;
	int err;

	request = ring->requests[ring->sq_head++ & (ring->layout.entries - 1)];
	/* The compiler may not go back to the ring for a word that has been checked. */
	barrier_data(&request);

	err = read_job(batch, job, &request);
	if (unlikely(err)) {
		refuse(ring, request.tag, request.request_words, err);
		cond_resched();
		return;
	}
	list_move_tail(&job->node, &batch->jobs);
	batch->count++;
	batch->words += request.request_words;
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
	u32 count;

	if (err)
		return err;
	for (count = count_requests(ring); count; count--) {
		if (list_empty(&ring->spare) || batch.count == RINGWAY_JOB_BATCH ||
		    batch.words >= BATCH_WORDS) {
			flush(&batch);
			if (list_empty(&ring->spare) || fatal_signal_pending(current))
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
