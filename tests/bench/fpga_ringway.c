// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Ringway's side of the FPGA benchmark, on the boards that have been added. */
#include <ringway/ringway.h>

#include "fpga_cases.h"

#define DEPTH 2048
#define BATCH 1024

static struct ringway_fpga_module module;
static struct ringway_job job = { &module };
static struct ringway_jobs *jobs;

static void set_up(char **arguments)
{
	size_t bytes = 4UL * job_words * job_count;
	struct ringway_context *context;

	if (ringway_open(&context) || ringway_jobs_create(context, DEPTH, &jobs) ||
	    ringway_fpga_find_module(job_words == 4 ? "dummy" : "dummyBig", &module) ||
	    ringway_buffer_register(context, requests, bytes, &job.request) ||
	    ringway_buffer_register(context, replies, bytes, &job.reply))
		errx(1, "%s", ringway_last_error());
	all_must_be_right = true;
}

static void run_jobs(void)
{
	static struct ringway_job_completion completions[DEPTH];
	uint32_t done = 0;

	while (done < job_count) {
		int count;

		for (; job.tag < job_count && !ringway_jobs_enqueue(jobs, &job); job.tag++) {
			job.request_offset += 4 * job_words;
			job.reply_offset = job.request_offset;
		}
		count = ringway_jobs_wait_many(jobs, completions, BATCH, DEPTH, -1);
		if (count <= 0)
			errx(1, "%s", ringway_last_error());
		for (int i = 0; i < count; i++)
			if (completions[i].error)
				errx(1, "%s", ringway_job_completion_text(&completions[i]));
		done += count;
	}
}
