/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Jobs on FPGA boards.
 *
 * Jobs are enqueued one by one, submitted in a batch, and reaped in any order.
 * Each job that was enqueued gets exactly one completion: a verified reply or an
 * error. A ring is for one thread at a time; threads may share buffers.
 */
#ifndef RINGWAY_FPGA_H
#define RINGWAY_FPGA_H

#include <linux/ringway_fpga.h>
#include <ringway/core.h>

#ifdef __cplusplus
extern "C" {
#endif

struct ringway_jobs;

/*
 * Requests and replies are 32-bit words in host order, at any byte offset, and may
 * overlap. The submit reads the request, which may change afterwards. The reply is
 * written only if the job succeeds.
 */
struct ringway_job {
	const struct ringway_fpga_module *module;
	struct ringway_buffer *request;
	size_t request_offset;
	struct ringway_buffer *reply;
	size_t reply_offset;
	uint64_t tag; /* comes back in the completion */
	uint32_t board; /* a board's id, or 0 for whichever will finish it soonest */
	uint32_t timeout_ms; /* the deadline, from the submit; 0 for none */
	unsigned int flags; /* 0 or RINGWAY_JOB_NO_RETRY */
};

struct ringway_jobs_pending {
	unsigned int waiting; /* for a submit or for a board */
	unsigned int running; /* on a board */
	unsigned int completed; /* and not yet reaped */
};

/* Finds a module, built in or on some board, by its name in any case or its id in hexadecimal. */
int ringway_fpga_find_module(const char *name, struct ringway_fpga_module *module);

/* Creates a ring for at least @depth jobs at a time. */
int ringway_jobs_create(struct ringway_context *context, unsigned int depth,
			struct ringway_jobs **jobs);

/* Cancels the jobs and closes @jobs, if it is not NULL. No reply is written afterwards. */
void ringway_jobs_close(struct ringway_jobs *jobs);

/*
 * Enqueues @job, which the caller may reuse at once. Returns -EAGAIN if the ring
 * is full: submit, reap, and try again. After any failure nothing was enqueued.
 */
int ringway_jobs_enqueue(struct ringway_jobs *jobs, const struct ringway_job *job);

/* Starts all that is enqueued, with one system call. A job that cannot start gets an error. */
void ringway_jobs_submit(struct ringway_jobs *jobs);

/* Stores up to @max completions, and returns how many. Makes no system call. */
unsigned int ringway_jobs_reap(struct ringway_jobs *jobs,
			       struct ringway_job_completion *completions, unsigned int max);

/*
 * Submits, then sleeps until it can reap. Returns how many it stored; 0 after
 * @timeout_ms (-1 for no limit), or if no job is outstanding; or -EINTR.
 */
int ringway_jobs_wait(struct ringway_jobs *jobs, struct ringway_job_completion *completions,
		      unsigned int max, int timeout_ms);

/*
 * The same, but sleeps on until @min jobs, or all that are outstanding, have
 * completed. That saves wake-ups. After @timeout_ms it stores what there is.
 */
int ringway_jobs_wait_many(struct ringway_jobs *jobs, struct ringway_job_completion *completions,
			   unsigned int min, unsigned int max, int timeout_ms);

/* A descriptor for poll() and epoll, which the ring owns. It is readable while a reap would give. */
int ringway_jobs_fd(struct ringway_jobs *jobs);

/*
 * These submit, and then complete with -ECANCELED each unfinished job that has
 * @tag, or all. They return how many. A job that a board has may still run there.
 */
int ringway_jobs_cancel(struct ringway_jobs *jobs, uint64_t tag);
int ringway_jobs_cancel_all(struct ringway_jobs *jobs);

/* Counts the jobs that have not been reaped. Makes no system call. */
void ringway_jobs_get_pending(struct ringway_jobs *jobs, struct ringway_jobs_pending *pending);

/* Says in a few words why a job failed. The text is constant. */
const char *ringway_job_completion_text(const struct ringway_job_completion *completion);

#ifdef __cplusplus
}
#endif

#endif
