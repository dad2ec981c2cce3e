/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGWAY_NVME_QUEUE_H
#define RINGWAY_NVME_QUEUE_H

#include "nvme/drive.h"

/**
 * struct ringway_guard - what a guarded queue has and a direct one lacks
 * @requests: the process's ring
 * @slots: the module's own record of each command id; see guard.c
 * @rules: a copy of the drive's, which owns the extents
 * @mapping: the one that the last request used
 * @buffer_id: its buffer, or U64_MAX if @mapping is not to be used
 * @tail: the next entry, both of @requests and of the controller's ring
 * @seen: the next completion that the module will read
 * @phase: the phase bit with which it will be new
 * @released: the controller's idea of the completion head. The process is at or
 *            beyond it, and @seen at or beyond the process.
 * @watched: how many of the oldest commands were in flight at the last tick
 * @stalled: for how many ticks that number has not fallen
 * @tally: since the queue was created
 */
struct ringway_guard {
	struct ringway_request *requests;
	unsigned long *slots;
	struct ringway_rules rules;
	const struct ringway_mapping *mapping;
	u64 buffer_id;
	u32 tail;
	u32 seen;
	u32 phase;
	u32 released;
	u32 watched;
	u32 stalled;
	struct ringway_queue_tally tally;
};

/**
 * struct ringway_nvme_queue - a queue pair
 * @lock: protects @running and @guard, and serialises doorbell faults with zaps
 * @running: the doorbells may be rung. Changes under the controller's lock too.
 * @direct: the process rings them
 * @polled: RINGWAY_QUEUE_POLLED: the module never reads its completion ring
 * @entries: of each ring
 * @drive: of which it holds a reference
 * @control: a page that the process writes; each word is read once
 * @status: a page that the process only reads
 * @sq_doorbell: valid while @running
 * @cq_doorbell: likewise
 * @commands: the controller's submission ring; only an address if a buffer holds it
 * @completions: the controller's completion ring, which the process only reads
 * @ranges: one struct ringway_dsm_range for each command id
 * @guard: unused on a direct queue
 * @layout: the regions of the file
 * @inode: of the file, once a direct queue's doorbells have been mapped
 * @dummy_doorbells: the page that stands in for them while not @running
 * @vector: its interrupt
 * @stop_waiters: who polls a @polled queue, and has no use for @vector
 * @pid: of the creator
 * @id: the controller's number for it. This and the rest are under the controller's lock.
 * @exists: the controller has the queue
 * @retired: it has given up its DMA mappings for good, and its id unless @loan has that
 * @loan: while another device may hold its doorbells
 * @baseline: the counters at their last reset
 * @cookie: names the counters since then
 */
struct ringway_nvme_queue {
	struct mutex lock;
	bool running;
	bool direct;
	bool polled;
	u32 entries;
	struct ringway_nvme_drive *drive;
	struct ringway_queue_control *control;
	struct ringway_queue_status *status;
	u32 __iomem *sq_doorbell;
	u32 __iomem *cq_doorbell;
	struct ringway_dma commands;
	struct ringway_dma completions;
	struct ringway_dma ranges;
	struct ringway_guard guard;
	struct ringway_ioc_queue_create layout;
	struct inode *inode;
	void *dummy_doorbells;
	struct ringway_vector *vector;
	wait_queue_head_t stop_waiters;
	struct pid *pid;

	u32 id;
	bool exists;
	bool retired;
	struct ringway_loan *loan;
	struct ringway_queue_counters baseline;
	u64 cookie;
};

/* queue.c; the controller is locked for all but the first three */
struct ringway_nvme_queue *ringway_queue_alloc(struct ringway_nvme_drive *drive,
					       const struct ringway_ioc_queue_create *args);
void ringway_queue_close(struct ringway_nvme_queue *queue);
void ringway_queue_free(struct ringway_nvme_queue *queue);
int ringway_queue_add(struct ringway_nvme_queue *queue, struct ringway_call *call);
int ringway_queue_start(struct ringway_nvme_queue *queue, struct ringway_call *call);
void ringway_queue_bar(struct ringway_nvme_queue *queue);
bool ringway_queue_is_idle(struct ringway_nvme_queue *queue);
void ringway_queue_delete(struct ringway_nvme_queue *queue);
void ringway_queue_report_stop(struct ringway_nvme_queue *queue, int error);
void ringway_queue_retire(struct ringway_nvme_queue *queue, int error);
void ringway_queue_end(struct ringway_nvme_queue *queue, int error);
void ringway_queue_id_free(struct ringway_controller *controller, u32 id);
bool ringway_queue_tick(struct ringway_nvme_queue *queue);
void ringway_queue_time_out(struct ringway_nvme_queue *queue);

/* Whether the controller has written completion @index with @phase. Safe for any values. */
static inline bool ringway_queue_has_completion(struct ringway_nvme_queue *queue, u32 index,
						u32 phase)
{
	const struct ringway_cqe *ring = queue->completions.memory;

	return (READ_ONCE(ring[index % queue->entries].status) & 1) == (phase & 1);
}

static inline wait_queue_head_t *ringway_queue_waiters(struct ringway_nvme_queue *queue)
{
	return queue->polled ? &queue->stop_waiters : &queue->vector->waiters;
}

/* queue_file.c */
int ringway_queue_open(void *drive, void *args, struct ringway_call *call);

/* queue_rings.c */
int ringway_queue_place_rings(struct ringway_nvme_queue *queue, struct ringway_call *call);

/* loans.c; the controller is locked for all but the first two */
int ringway_queue_lend(void *queue, void *args, struct ringway_call *call);
int ringway_queue_reclaim(void *queue, void *args, struct ringway_call *call);
void ringway_loan_orphan(struct ringway_nvme_queue *queue);
void ringway_loans_collect(struct ringway_controller *controller);
void ringway_loans_write_off(struct ringway_controller *controller);

/* queue_mmap.c */
int ringway_queue_lay_out(struct ringway_nvme_queue *queue, struct ringway_call *call);
int ringway_queue_mmap(struct file *file, struct vm_area_struct *vma);
int ringway_queue_populate_doorbells(struct ringway_nvme_queue *queue, unsigned long address);
void ringway_queue_zap_doorbells(struct ringway_nvme_queue *queue);

/* guard.c; the queue is locked for all but the first two */
long ringway_guard_submit(struct ringway_nvme_queue *queue);
bool ringway_guard_uses(struct ringway_nvme_queue *queue, const struct ringway_mapping *mapping);
bool ringway_guard_is_idle(struct ringway_nvme_queue *queue);
void ringway_guard_release_completions(struct ringway_nvme_queue *queue);
bool ringway_guard_tick(struct ringway_nvme_queue *queue);
void ringway_guard_clear(struct ringway_nvme_queue *queue);

/* counters.c; the controller is locked */
void ringway_queue_count_up(struct ringway_nvme_queue *queue, struct ringway_queue_counters *sum,
			    bool reset);
void ringway_queue_fold_counters(struct ringway_nvme_queue *queue);
void ringway_controller_count_up(struct ringway_controller *controller,
				 struct ringway_queue_counters *sum);
void ringway_controller_reset_counters(struct ringway_controller *controller);

#endif
