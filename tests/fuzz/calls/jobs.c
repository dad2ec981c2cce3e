// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The ioctls of <linux/ringway_fpga.h>. */
#include "fuzz.h"

#define TAGS 8

void set_up_jobs(void)
{
	expect("a job that the board answered", ANYONE);
}

static void prepare_create(struct object *context, void *data)
{
	((struct ringway_ioc_jobs_create *)data)->depth = 1 + below(16);
}

static void finish_create(struct object *context, const void *data, int fd)
{
	const struct ringway_ioc_jobs_create *args = data;

	adopt(JOBS,
	      (struct object){ fd, context, .size = args->entries % RINGWAY_JOBS_MAX_DEPTH ?: 1,
			       .regions = { args->submission, args->completion } });
}

static struct ringway_job_request any_job(const struct object *ring)
{
	static const struct ringway_fpga_module modules[] = RINGWAY_FPGA_KNOWN_MODULES;
	const struct ringway_fpga_module *module = &modules[one_in(8)];
	struct ringway_job_request request = {
		.tag = below(TAGS),
		.request_offset = below(BUFFER_BYTES),
		.reply_offset = below(BUFFER_BYTES),
		.request_buffer = ring->parent->buffer,
		.reply_buffer = ring->parent->buffer - one_in(4),
		.module = module->id,
		.request_words = module->request_words,
		.reply_words = module->reply_words,
		.timeout_ms = one_in(4) ? below(50) : 0,
		.flags = one_in(4) * RINGWAY_JOB_NO_RETRY,
	};

	mutate(&request, sizeof(request));
	return request;
}

static void prepare_submit(struct object *ring, void *data)
{
	struct ringway_jobs_control *control = window(ring, 0);
	const struct ringway_jobs_status *status = window(ring, 1);
	struct ringway_job_request *requests = window(ring, 0) + RINGWAY_JOBS_RING_OFFSET;
	const struct ringway_job_completion *last = window(ring, 1) + RINGWAY_JOBS_RING_OFFSET;
	uint32_t entries = ring->size, tail = status->sq_head;

	control->cq_head = status->cq_tail;
	last += (control->cq_head - 1) % entries;
	tally("a job that the board answered", last->runs && !last->error);
	for (int count = 1 + below(3); count; count--)
		requests[tail++ % entries] = any_job(ring);
	control->sq_tail = tail;
}

static void prepare_cancel(struct object *ring, void *data)
{
	struct ringway_ioc_jobs_cancel *args = data;

	args->header.flags = one_in(4) * RINGWAY_JOBS_CANCEL_ALL;
	args->tag = below(TAGS);
}

const struct call job_calls[] = {
	CALL(RINGWAY_JOBS_CREATE, CONTEXT, 4, sizeof(struct ringway_ioc_jobs_create),
	     prepare_create, finish_create),
	CALL(RINGWAY_JOBS_SUBMIT, JOBS, 24, 0, prepare_submit),
	CALL(RINGWAY_JOBS_CANCEL, JOBS, 6, sizeof(struct ringway_ioc_jobs_cancel), prepare_cancel),
	{}
};
