// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The end of a run, and the end of a job. */
#include <linux/once.h>
#include <linux/poll.h>
#include <linux/random.h>
#include <linux/siphash.h>

#include "core/trace.h"
#include "fpga/copy.h"
#include "fpga/job.h"

/* Every datagram of a run must arrive, so a long job gets more runs. */
#define BASE_RUNS	  32
#define RUNS_PER_DATAGRAM 4

DEFINE_SPINLOCK(ringway_fpga_spinlock);
LIST_HEAD(ringway_changed_rings);

void ringway_jobs_publish(void)
{
	while (!list_empty(&ringway_changed_rings)) {
		struct ringway_jobs *ring = list_first_entry(&ringway_changed_rings,
							     struct ringway_jobs, changed_node);
		struct ringway_jobs_status *status = ring->status;

		list_del_init(&ring->changed_node);
		WRITE_ONCE(status->waiting, ring->unfinished - ring->running);
		WRITE_ONCE(status->running, ring->running);
		if (status->cq_tail == ring->cq_tail)
			continue;
		/* Release: the replies and completions must be there before the process looks. */
		smp_store_release(&status->cq_tail, ring->cq_tail);
		/* Its barrier pairs with that in poll(): one side sees what the other wrote. */
		if (wq_has_sleeper(&ring->waiters) && ringway_jobs_are_ready(ring, ring->cq_tail))
			wake_up_poll(&ring->waiters, EPOLLIN | EPOLLRDNORM);
	}
}

/* @job is in no lane and on no board. */
static __always_inline void complete_job(struct ringway_job *job, int error)
{
	struct ringway_lane *lane = job->lane;
	struct ringway_jobs *ring = lane->ring;
	u32 words = lane->module.request_words;

	trace_ringway_fpga_complete(job->tag, job->board, job->runs, error);
	*ringway_jobs_post(ring) = (struct ringway_job_completion){ job->tag, error, job->board,
								    job->runs, words };
	if (lane->has_deadline)
		ringway_deadline_remove(job);
	if (job->work.request != job->small)
		kvfree(job->work.request);
	WRITE_ONCE(job->lane, NULL);
	job->target->jobs--;
	WRITE_ONCE(ring->words, ring->words - words);
	ring->unfinished--;
	job->next = ring->unused;
	ring->unused = job;
}

/* Completes an unfinished job with @error, wherever it is. */
void ringway_job_abort(struct ringway_job *job, int error)
{
	struct ringway_board *board = ringway_boards[job->slot];

	if (!job->work.flight) {
		list_del(&job->node);
		ringway_lane_shrink(job->lane, 1);
	} else {
		job->lane->ring->running--;
		/* The frame goes out whole, or the board would take the next job for its rest. */
		if (ringway_link_withdraw(&board->link, &job->work)) {
			kvfree(board->orphan);
			board->orphan = job->work.request;
			job->work.request = job->small;
		}
	}
	complete_job(job, error);
}

static noinline void run_again(struct ringway_job *job, int error)
{
	struct ringway_lane *lane = job->lane;
	u32 datagrams = ringway_module_cost(&lane->module) / RINGWAY_REQUEST_DATAGRAM_WORDS;

	if (lane->no_retry || job->runs >= BASE_RUNS + RUNS_PER_DATAGRAM * datagrams) {
		complete_job(job, error);
		return;
	}
	trace_ringway_fpga_retry(job->tag, job->board, job->runs, error);
	list_add(&job->node, &lane->jobs);
	ringway_lane_grow(lane, 1);
	ringway_jobs_touch(lane->ring);
}

/* Returns whether the run before gave the same reply, and remembers this one. */
static noinline bool is_confirmed(struct ringway_job *job, struct ringway_link *link, size_t bytes)
{
	static siphash_aligned_key_t key;
	u64 digest;

	get_random_once(&key, sizeof(key));
	digest = siphash(link->parser.stage, bytes, &key);
	if (job->has_digest && job->digest == digest)
		return true;
	link->counters.disagreements += job->has_digest;
	job->has_digest = true;
	job->digest = digest;
	job->work.avoid_room = job->work.room;
	return false;
}

void ringway_job_settle(struct ringway_link *link, struct ringway_work *work,
			enum ringway_outcome outcome)
{
	struct ringway_job *job = container_of(work, struct ringway_job, work);
	struct ringway_lane *lane = job->lane;
	size_t bytes = lane->module.reply_words * sizeof(u32);

	lane->ring->running--;
	if (unlikely(outcome != RINGWAY_RUN_VERIFIED)) {
		if (outcome == RINGWAY_RUN_REFUSED)
			ringway_lane_note_refusal(lane, job->slot);
		run_again(job, outcome == RINGWAY_RUN_REFUSED ? -ENOEXEC : -EIO);
		return;
	}

	lane->refusals[job->slot] = 0;
	if (job->twice && !is_confirmed(job, link, bytes)) {
		run_again(job, -EIO);
		return;
	}
	if (bytes == sizeof(job->small))
		ringway_reply_write(job->target->buffer, job->offset, link->parser.stage,
				    sizeof(job->small));
	else
		ringway_reply_write(job->target->buffer, job->offset, link->parser.stage, bytes);
	link->counters.jobs++;
	complete_job(job, 0);
}
