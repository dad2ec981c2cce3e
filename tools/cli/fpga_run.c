// SPDX-License-Identifier: GPL-2.0 OR MIT
/* ringway fpga run: jobs from standard input, and their replies in order. */
#include <err.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "fpga.h"
#include "quantity.h"

/* Together well under the usual memlock limit. */
#define INPUT_BYTES (256UL << 10)
#define REPLY_BYTES (4UL << 20)
#define MAX_DEPTH   16384UL

#define MAX_TIMEOUT 86400.0

enum {
	OPTION_BOARD = 256,
	OPTION_TIMEOUT,
	OPTION_NO_RETRY,
};

/* Job n has place n modulo @depth in the reply buffer and in @places. */
struct run {
	const char *module_name;
	const char *board_name;
	struct ringway_fpga_module module;
	struct ringway_job job;
	struct ringway_jobs *ring;
	size_t request_size;
	size_t reply_size;
	size_t depth;
	size_t input_size; /* the bytes read that are in no job yet */
	bool input_ended;
	uint64_t started;
	uint64_t written;
	struct place {
		bool done;
		struct ringway_job_completion completion;
	} * places;
};

static uint32_t parse_timeout(struct argp_state *state, const char *text)
{
	double seconds = 0;
	const char *fault = seconds_from_text(text, &seconds);

	if (fault)
		argp_error(state, "--timeout: '%s' %s", text, fault);
	if (seconds < 0.001 || seconds > MAX_TIMEOUT)
		argp_error(state, "--timeout: %s is not between 1 ms and a day", text);
	return (uint32_t)(seconds * 1000);
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct run *run = state->input;

	if (key == OPTION_BOARD)
		run->board_name = text;
	else if (key == OPTION_TIMEOUT)
		run->job.timeout_ms = parse_timeout(state, text);
	else if (key == OPTION_NO_RETRY)
		run->job.flags = RINGWAY_JOB_NO_RETRY;
	else if (key == ARGP_KEY_ARG && !run->module_name)
		run->module_name = text;
	else if (key == ARGP_KEY_NO_ARGS)
		argp_error(state, "give a module's name or id");
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static void set_up(struct run *run)
{
	struct ringway_context *context;

	check(ringway_fpga_find_module(run->module_name, &run->module));
	if (!run->module.request_words)
		errx(EXIT_FAILURE, "the module's requests are empty, so no input can hold them");
	run->job.module = &run->module;
	run->job.board = run->board_name ? find_board(run->board_name) : 0;
	run->request_size = run->module.request_words * sizeof(uint32_t);
	run->reply_size = run->module.reply_words * sizeof(uint32_t);
	run->depth = MIN(REPLY_BYTES / MAX(run->request_size, run->reply_size), MAX_DEPTH);
	run->places = calloc(run->depth, sizeof(*run->places));
	if (!run->places)
		errx(EXIT_FAILURE, "out of memory");

	check(ringway_open(&context));
	check(ringway_jobs_create(context, run->depth, &run->ring));
	check(ringway_buffer_alloc(context, MAX(INPUT_BYTES, run->request_size),
				   &run->job.request));
	check(ringway_buffer_alloc(context, run->depth * run->reply_size ?: 1, &run->job.reply));
	ringway_close(context);
}

static size_t free_places(const struct run *run)
{
	return run->depth - (run->started - run->written);
}

/* Reads no more than there are places for, and starts the whole jobs among it. */
static void read_jobs(struct run *run)
{
	struct ringway_job *job = &run->job;
	size_t room = MIN(ringway_buffer_length(job->request),
			  free_places(run) * run->request_size);
	char *input = ringway_buffer_data(job->request);
	ssize_t length = read(STDIN_FILENO, input + run->input_size, room - run->input_size);

	if (length < 0 && errno != EINTR && errno != EAGAIN)
		err(EXIT_FAILURE, "cannot read the input");
	run->input_ended = !length;
	run->input_size += MAX(length, 0);

	for (job->request_offset = 0; run->input_size >= run->request_size; run->started++) {
		job->tag = run->started % run->depth;
		job->reply_offset = job->tag * run->reply_size;
		check(ringway_jobs_enqueue(run->ring, job));
		job->request_offset += run->request_size;
		run->input_size -= run->request_size;
	}
	ringway_jobs_submit(run->ring);
	memmove(input, input + job->request_offset, run->input_size);
}

static void write_replies(struct run *run)
{
	const char *replies = ringway_buffer_data(run->job.reply);
	struct ringway_job_completion completion;

	while (ringway_jobs_reap(run->ring, &completion, 1))
		run->places[completion.tag] = (struct place){ true, completion };

	for (; run->places[run->written % run->depth].done; run->written++) {
		struct place *place = &run->places[run->written % run->depth];

		if (place->completion.error) {
			fflush(stdout);
			errx(EXIT_FAILURE, "job %" PRIu64 " failed: %s", run->written + 1,
			     ringway_job_completion_text(&place->completion));
		}
		fwrite(replies + place->completion.tag * run->reply_size, 1, run->reply_size,
		       stdout);
		place->done = false;
	}
	if (fflush(stdout) || ferror(stdout))
		err(EXIT_FAILURE, "cannot write the output");
}

int fpga_run_main(int argc, char **argv)
{
	static const struct argp_option options[] = {
		{ "board", OPTION_BOARD, "BOARD", 0, "Only this board, by id, name or address" },
		{ "timeout", OPTION_TIMEOUT, "SECONDS", 0, "Each job's deadline" },
		{ "no-retry", OPTION_NO_RETRY, NULL, 0, "Send no job twice" },
		{},
	};
	const struct argp argp = {
		options, parse_option, "MODULE",
		"Run the jobs on standard input, which are raw 32-bit words in host order, and write the replies in order. Stops at the first job that fails."
	};
	struct run run = {};

	argp_parse(&argp, argc, argv, 0, NULL, &run);
	set_up(&run);
	while (!run.input_ended || run.written < run.started) {
		struct pollfd files[] = {
			{ ringway_jobs_fd(run.ring), POLLIN },
			{ !run.input_ended && free_places(&run) ? STDIN_FILENO : -1, POLLIN },
		};

		if (poll(files, ARRAY_SIZE(files), -1) < 0 && errno != EINTR)
			err(EXIT_FAILURE, "cannot wait");
		if (files[1].revents)
			read_jobs(&run);
		write_replies(&run);
	}

	ringway_jobs_close(run.ring);
	ringway_buffer_unregister(run.job.request);
	ringway_buffer_unregister(run.job.reply);
	free(run.places);
	if (run.input_size)
		errx(EXIT_FAILURE, "the input ends %zu bytes into job %" PRIu64 ", which needs %zu",
		     run.input_size, run.started + 1, run.request_size);
	return EXIT_SUCCESS;
}
