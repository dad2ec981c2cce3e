/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Jobs, and the rings that they come from.
 *
 * A job waits in a lane until a board whose wire is free takes it, so nothing
 * queues behind a board that dies, and one that returns finds work at once.
 *
 * Since any job can move to any board, one spinlock, the FPGA lock, covers all
 * jobs, lanes and links. It nests inside a context's lock, which serialises
 * submits. Loops over a process's jobs hold it for RINGWAY_JOB_BATCH at most.
 */
#ifndef RINGWAY_FPGA_JOB_H
#define RINGWAY_FPGA_JOB_H

#include <linux/timerqueue.h>

#include "core/buffer.h"
#include "fpga/board.h"

#define RINGWAY_JOB_BATCH 128

/**
 * struct ringway_share - a process's claim on the boards
 * @node: in the list of shares
 * @pid: the process
 * @rings: how many rings it has made
 * @served: for each slot, the board's virtual time up to which it has been served
 */
struct ringway_share {
	struct list_head node;
	struct pid *pid;
	u32 rings;
	u64 served[RINGWAY_FPGA_MAX_BOARDS];
};

/**
 * struct ringway_lane - the jobs of one ring that the same boards can run
 * @ring: its owner
 * @ring_node: in the ring's list, under the context's lock
 * @node: in the list of all lanes
 * @queue_node: in @queue while @jobs is not empty
 * @queue: the list of the board that its jobs name, or that of all boards
 * @module: what its jobs run
 * @board: the id that they name, or 0
 * @no_retry: whether they may be sent only once
 * @has_deadline: whether each has a deadline
 * @boards: a bit for the slot of each board that can run them
 * @error: why that is none
 * @refusals: for each slot, how often in a row the board has not known the module
 * @jobs: those that wait
 * @waiting: how many they are
 * @turn: when it was last served, in turns of all lanes
 */
struct ringway_lane {
	struct ringway_jobs *ring;
	struct list_head ring_node;
	struct list_head node;
	struct list_head queue_node;
	struct list_head *queue;
	struct ringway_fpga_module module;
	u32 board;
	bool no_retry;
	bool has_deadline;
	u64 boards;
	int error;
	u8 refusals[RINGWAY_FPGA_MAX_BOARDS];
	struct list_head jobs;
	u32 waiting;
	u64 turn;
};

/**
 * struct ringway_target - a buffer that a ring's replies go to
 * @attachment: to the buffer, which stays registered while this exists
 * @ring_node: in the ring's list, under the context's lock
 * @ring: its owner
 * @buffer: the buffer
 * @jobs: how many unfinished jobs will write to it
 */
struct ringway_target {
	struct ringway_attachment attachment;
	struct list_head ring_node;
	struct ringway_jobs *ring;
	struct ringway_buffer *buffer;
	u32 jobs;
};

/**
 * struct ringway_job - a request, from its submit to its completion
 * @work: what a link needs; its flight is set while it is on a board
 * @node: in a batch, and then in its lane while it waits
 * @next: in a list of its ring's while it is unused
 * @tag_node: in its ring's table, under the context's lock. It may stay there when finished.
 * @deadline: in the queue of deadlines, if its lane has them
 * @lane: its lane, or NULL while it is unused
 * @target: where the reply goes
 * @offset: and at which byte
 * @tag: the process's name for it
 * @digest: of a reply that a second run has yet to confirm
 * @board: the id of the board that it was last sent to, or 0
 * @runs: how often it was sent
 * @slot: that board's slot
 * @twice: whether that run needs another to agree
 * @has_digest: whether @digest is set
 * @small: the request, if it fits
 */
struct ringway_job {
	struct ringway_work work;
	union {
		struct list_head node;
		struct ringway_job *next;
	};
	struct hlist_node tag_node;
	struct timerqueue_node deadline;
	struct ringway_lane *lane;
	struct ringway_target *target;
	u64 offset;
	u64 tag;
	u64 digest;
	u32 board;
	u16 runs;
	u8 slot;
	bool twice;
	bool has_digest;
	__be32 small[RINGWAY_DUMMY_WORDS];
};

/**
 * struct ringway_jobs - a job ring
 * @context: whose buffers it uses
 * @share: its creator's
 * @layout: as the creator was told
 * @control: the submission region
 * @status: the completion region
 * @requests: in the first
 * @completions: in the second
 * @pool: a job for each entry
 * @waiters: poll() and epoll
 * @sq_head: the next request. This and the next five are under the context's lock.
 * @by_tag: the jobs, in as many chains
 * @indexed: whether @by_tag is kept, which it is from the first cancel by tag on
 * @spare: unused jobs that a submit can take without the FPGA lock
 * @lanes: its lanes
 * @targets: its targets
 * @unused: the other unused jobs. This and the rest are under the FPGA lock.
 * @cq_tail: the next completion
 * @unfinished: how many jobs wait or run
 * @running: how many run
 * @words: in their requests
 * @changed_node: in the list of rings whose status is out of date
 */
struct ringway_jobs {
	struct ringway_context *context;
	struct ringway_share *share;
	struct ringway_ioc_jobs_create layout;
	struct ringway_jobs_control *control;
	struct ringway_jobs_status *status;
	const struct ringway_job_request *requests;
	struct ringway_job_completion *completions;
	struct ringway_job *pool;
	wait_queue_head_t waiters;

	u32 sq_head;
	struct hlist_head *by_tag;
	bool indexed;
	struct ringway_job *spare;
	struct list_head lanes;
	struct list_head targets;

	struct ringway_job *unused;
	u32 cq_tail;
	u32 unfinished;
	u32 running;
	u32 words;
	struct list_head changed_node;
};

static inline bool ringway_jobs_are_ready(const struct ringway_jobs *ring, u32 cq_tail)
{
	u32 unreaped = cq_tail - READ_ONCE(ring->control->cq_head);

	return unreaped && unreaped >= READ_ONCE(ring->control->cq_wanted);
}

/* ring.c and submit.c */
int ringway_jobs_open(void *object, void *data, struct ringway_call *call);
int ringway_jobs_submit(struct ringway_jobs *ring);

/* cancel.c, under the context's lock or at the ring's release */
void ringway_job_index(struct ringway_jobs *ring, struct ringway_job *job);
u32 ringway_jobs_cancel_tag(struct ringway_jobs *ring, u64 tag);
u32 ringway_jobs_cancel_all(struct ringway_jobs *ring);

/* target.c, under the context's lock */
struct ringway_target *ringway_target_find(struct ringway_jobs *ring,
					   struct ringway_buffer *buffer);
void ringway_targets_free(struct ringway_jobs *ring);

/* job.c. From here on the caller holds the FPGA lock, unless the function says otherwise. */
extern spinlock_t ringway_fpga_spinlock;

static inline void ringway_fpga_lock(void) __acquires(&ringway_fpga_spinlock)
{
	spin_lock_bh(&ringway_fpga_spinlock);
}

void ringway_jobs_publish(void);

/* The processes learn here of all that changed. */
static inline void ringway_fpga_unlock(void) __releases(&ringway_fpga_spinlock)
{
	ringway_jobs_publish();
	spin_unlock_bh(&ringway_fpga_spinlock);
}

extern struct list_head ringway_changed_rings;

static inline void ringway_jobs_touch(struct ringway_jobs *ring)
{
	if (list_empty(&ring->changed_node))
		list_add(&ring->changed_node, &ringway_changed_rings);
}

/* Returns the next completion, for the caller to fill in. */
static inline struct ringway_job_completion *ringway_jobs_post(struct ringway_jobs *ring)
{
	ringway_jobs_touch(ring);
	return &ring->completions[ring->cq_tail++ & (ring->layout.entries - 1)];
}

void ringway_job_abort(struct ringway_job *job, int error);
void ringway_job_settle(struct ringway_link *link, struct ringway_work *work,
			enum ringway_outcome outcome);

/* lane.c */
extern struct list_head ringway_lanes;

struct ringway_lane *ringway_lane_create(struct ringway_jobs *ring,
					 const struct ringway_job_request *request);
void ringway_lanes_free(struct ringway_jobs *ring);
void ringway_lane_refresh(struct ringway_lane *lane);
void ringway_lanes_refresh(void);
void ringway_lane_note_refusal(struct ringway_lane *lane, u32 slot);

/* scheduler.c */
void ringway_scheduler_init(void);
struct list_head *ringway_queue_of(const struct ringway_board *board);
void ringway_lane_activate(struct ringway_lane *lane);
bool ringway_has_work(const struct ringway_board *board);
u32 ringway_count_waiting(const struct ringway_board *board);
u64 ringway_schedule(struct ringway_board *board);

/* After @count jobs have been put in the lane's list. */
static inline void ringway_lane_grow(struct ringway_lane *lane, u32 count)
{
	if (!lane->waiting)
		ringway_lane_activate(lane);
	lane->waiting += count;
}

/* After @count jobs, at least one, have been taken from it. */
static inline void ringway_lane_shrink(struct ringway_lane *lane, u32 count)
{
	lane->waiting -= count;
	if (!lane->waiting)
		list_del(&lane->queue_node);
}

/* The body sees each board whose slot has its bit in @mask, a u64 that the loop uses up. */
#define ringway_for_each_board(board, mask) \
	for (; (mask) && ((board) = ringway_boards[__ffs64(mask)]); (mask) &= (mask)-1)

/* sweep.c */
void ringway_deadline_add(struct ringway_job *job);
void ringway_deadline_remove(struct ringway_job *job);
void ringway_sweep_by(u64 time);
void ringway_sweep_stop(void);

#endif
