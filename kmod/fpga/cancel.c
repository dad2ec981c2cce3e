// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Cancelling. The process chooses its tags, and so how long a chain is. The search
 * therefore runs without the FPGA lock, which every board and user depends on.
 */
#include <linux/hash.h>
#include <linux/sched.h>

#include "fpga/job.h"

static struct hlist_head *chain_of(struct ringway_jobs *ring, u64 tag)
{
	u64 hash = hash_64(tag, 32);

	return &ring->by_tag[hash * ring->layout.entries >> 32];
}

void ringway_job_index(struct ringway_jobs *ring, struct ringway_job *job)
{
	hlist_del_init(&job->tag_node);
	hlist_add_head(&job->tag_node, chain_of(ring, job->tag));
}

/* A job may finish at any time, but only a submit starts one, and the caller keeps those out. */
static bool is_finished(const struct ringway_job *job)
{
	return !READ_ONCE(job->lane);
}

static bool cancel(struct ringway_job *job)
{
	bool unfinished;

	if (is_finished(job))
		return false;
	ringway_fpga_lock();
	unfinished = job->lane;
	if (unfinished)
		ringway_job_abort(job, -ECANCELED);
	ringway_fpga_unlock();
	return unfinished;
}

/* Whoever finished a job may still be at work on the ring, and may not have published it. */
static void wait_for_finishers(void)
{
	ringway_fpga_lock();
	ringway_fpga_unlock();
}

/* Returns how many jobs it cancelled, as does the next. */
u32 ringway_jobs_cancel_tag(struct ringway_jobs *ring, u64 tag)
{
	struct ringway_job *job;
	struct hlist_node *next;
	u32 i, count = 0;

	for (i = 0; !ring->indexed && i < ring->layout.entries; i++) {
		if (!is_finished(&ring->pool[i]))
			ringway_job_index(ring, &ring->pool[i]);
		cond_resched();
	}
	ring->indexed = true;

	hlist_for_each_entry_safe(job, next, chain_of(ring, tag), tag_node) {
		if (job->tag == tag)
			count += cancel(job);
		if (is_finished(job))
			hlist_del_init(&job->tag_node);
		cond_resched();
	}
	wait_for_finishers();
	return count;
}

u32 ringway_jobs_cancel_all(struct ringway_jobs *ring)
{
	u32 i, count = 0;

	for (i = 0; i < ring->layout.entries; i++) {
		count += cancel(&ring->pool[i]);
		cond_resched();
	}
	wait_for_finishers();
	return count;
}
