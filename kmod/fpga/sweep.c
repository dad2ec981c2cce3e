// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Fails the jobs whose deadline has passed, and those that no board is left to run. */
#include <linux/workqueue.h>

#include "fpga/job.h"

#define PATIENCE ((u64)RINGWAY_JOB_PATIENCE_SECONDS * NSEC_PER_SEC)

static void sweep(struct work_struct *work);

static DECLARE_DELAYED_WORK(sweeper, sweep);
static struct timerqueue_head deadlines;
static u64 next_sweep = U64_MAX;

void ringway_sweep_by(u64 time)
{
	u64 now;

	if (time >= next_sweep)
		return;
	next_sweep = time;
	now = ktime_get_ns();
	mod_delayed_work(system_wq, &sweeper, time > now ? nsecs_to_jiffies(time - now) + 1 : 0);
}

/* The job's deadline is set. */
void ringway_deadline_add(struct ringway_job *job)
{
	timerqueue_init(&job->deadline);
	timerqueue_add(&deadlines, &job->deadline);
	ringway_sweep_by(job->deadline.expires);
}

void ringway_deadline_remove(struct ringway_job *job)
{
	timerqueue_del(&deadlines, &job->deadline);
}

/* Each of the next two fails a batch of jobs at most, and returns when there will be more. */

static u64 fail_overdue(u64 now)
{
	struct timerqueue_node *first;
	u32 budget = RINGWAY_JOB_BATCH;

	while ((first = timerqueue_getnext(&deadlines))) {
		if (first->expires > now || !budget--)
			return first->expires;
		ringway_job_abort(container_of(first, struct ringway_job, deadline), -ETIMEDOUT);
	}
	return U64_MAX;
}

static u64 hopeless_from(const struct ringway_lane *lane)
{
	const struct ringway_board *board;
	u64 mask = lane->boards, time = 0;

	ringway_for_each_board(board, mask) {
		if (board->link.up || lane->has_deadline)
			return U64_MAX;
		time = max(time, board->link.down_since + PATIENCE);
	}
	return time;
}

static u64 fail_stranded(u64 now)
{
	u32 budget = RINGWAY_JOB_BATCH;
	struct ringway_lane *lane;
	u64 next = U64_MAX;

	list_for_each_entry(lane, &ringway_lanes, node) {
		u64 time = lane->waiting ? hopeless_from(lane) : U64_MAX;

		if (time > now) {
			next = min(next, time);
			continue;
		}
		while (lane->waiting) {
			if (!budget--)
				return now;
			ringway_job_abort(list_first_entry(&lane->jobs, struct ringway_job, node),
					  lane->boards ? -EHOSTDOWN : lane->error);
		}
		/* The board may have been given the module by the time of the next job. */
		ringway_lane_refresh(lane);
	}
	return next;
}

static void sweep(struct work_struct *work)
{
	u64 now = ktime_get_ns();

	ringway_fpga_lock();
	next_sweep = U64_MAX;
	ringway_sweep_by(fail_overdue(now));
	ringway_sweep_by(fail_stranded(now));
	ringway_fpga_unlock();
}

/* Without the FPGA lock, once there is no board and no ring. */
void ringway_sweep_stop(void)
{
	cancel_delayed_work_sync(&sweeper);
}
