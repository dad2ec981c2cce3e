// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * $JOBS mixed jobs, $CONVOLUTIONS of them convolutions, on the boards that are
 * there. The commands $DIE and $RETURN stop and start the board whose id is $MORTAL.
 */
#include <stdio.h>
#include <stdlib.h>

#include "boards.h"

#define PLACES	   512
#define SIDE	   228
#define CONV_WORDS (25 + SIDE * SIDE)

static const struct ringway_fpga_module modules[] = RINGWAY_FPGA_KNOWN_MODULES;

/* Each has a request and a reply. Only the first is long enough for a convolution. */
static struct place {
	const struct ringway_fpga_module *module; /* NULL while it is free */
	uint32_t number;
	uint32_t *request;
	uint32_t *reply;
} places[PLACES];

static struct ringway_jobs *ring;
static struct ringway_buffer *buffer;
static uint32_t started, completed, convolutions, retried, mortal, on_mortal;
static uint64_t seed = 6;

static void fill_echo(struct place *place)
{
	static const uint32_t tricky[] = { 0xE1E4C312, RINGWAY_FPGA_DUMMY, 0xE3303001, 0 };
	uint64_t kind = next_random(&seed) % 8;

	place->module = &modules[next_random(&seed) % 16 == 0];
	for (uint32_t i = 0; i < place->module->request_words; i++)
		place->request[i] = kind < 2  ? 0 :
				    kind == 2 ? tricky[next_random(&seed) % 4] :
						next_random(&seed);
}

/* The filter adds the window's first pixel to twice its last. */
static void fill_convolution(struct place *place)
{
	float *words = (float *)place->request;

	place->module = &modules[2];
	for (int i = 0; i < CONV_WORDS; i++)
		words[i] = i < 25 ? 0 : next_random(&seed) % 256;
	words[0] = 1;
	words[24] = 2;
}

static bool is_right(const struct place *place)
{
	const float *image = (float *)place->request + 25, *result = (float *)place->reply;

	if (place->module != &modules[2])
		return !memcmp(place->request, place->reply, 4 * place->module->reply_words);
	for (int i = 0; i < SIDE * SIDE; i++) {
		bool margin = i / SIDE < 4 || i % SIDE < 4;

		if (result[i] != (margin ? 0 : image[i - 4 * SIDE - 4] + 2 * image[i]))
			return false;
	}
	return true;
}

static void start(struct place *place)
{
	const char *data = ringway_buffer_data(buffer);

	if (place == places && convolutions) {
		convolutions--;
		fill_convolution(place);
	} else {
		fill_echo(place);
	}
	memset(place->reply, UNTOUCHED, 4 * place->module->reply_words);
	place->number = started++;
	must(ringway_jobs_enqueue(ring, &(struct ringway_job){ place->module, buffer,
							       (char *)place->request - data,
							       buffer, (char *)place->reply - data,
							       (uint64_t)place->number * PLACES +
								       (place - places) }));
}

static void finish(const struct ringway_job_completion *done)
{
	struct place *place = &places[done->tag % PLACES];

	if (!place->module || place->number != done->tag / PLACES)
		ck_abort_msg("job %llu completed twice", done->tag / PLACES);
	if (done->error)
		ck_abort_msg("job %u: %s", place->number, ringway_job_completion_text(done));
	if (!is_right(place))
		ck_abort_msg("job %u, of %s, is wrong", place->number, place->module->name);
	place->module = NULL;
	completed++;
	retried += done->runs > 1;
	on_mortal += done->board == mortal;
}

static void reap(void)
{
	struct ringway_job_completion done[PLACES];
	int count = must(ringway_jobs_wait_many(ring, done, PLACES / 4, PLACES, 100));

	for (int i = 0; i < count; i++)
		finish(&done[i]);
}

/* Leaves the last of them in flight. */
static void start_until(uint32_t count)
{
	while (started < count) {
		reap();
		for (int i = 0; i < PLACES && started < count; i++)
			if (!places[i].module)
				start(&places[i]);
		ringway_jobs_submit(ring);
	}
}

/* On a busy machine the other boards may seem the faster for a while. */
static void run_until_the_mortal_has_a_job(void)
{
	for (double give_up = seconds_now() + 300; !on_mortal;) {
		ck_assert_msg(seconds_now() < give_up, "the board gets no job");
		start_until(started + PLACES);
	}
}

static void set_up(void)
{
	struct ringway_context *context;
	uint32_t *words;

	must(ringway_open(&context));
	must(ringway_jobs_create(context, PLACES, &ring));
	must(ringway_buffer_alloc(context, 8 * (CONV_WORDS + PLACES * 1024), &buffer));
	words = ringway_buffer_data(buffer);
	for (int i = 0; i < PLACES; i++) {
		size_t length = i ? 1024 : CONV_WORDS;

		places[i] = (struct place){ .request = words, .reply = words + length };
		words += 2 * length;
	}
}

START_TEST(no_result_is_wrong_missing_or_repeated)
{
	uint32_t jobs = atoi(getenv("JOBS"));
	struct ringway_jobs_pending pending;

	convolutions = atoi(getenv("CONVOLUTIONS"));
	mortal = atoi(getenv("MORTAL"));
	set_up();

	start_until(jobs / 3);
	run_until_the_mortal_has_a_job();
	ck_assert(!system(getenv("DIE")));
	start_until(jobs / 2);
	wait_until(!board_record(mortal).up);
	ck_assert(!system(getenv("RETURN")));
	wait_until(board_record(mortal).up);
	on_mortal = 0;
	start_until(jobs);
	run_until_the_mortal_has_a_job();
	while (completed < started)
		reap();

	usleep(100000);
	ringway_jobs_get_pending(ring, &pending);
	ck_assert(!pending.completed && !pending.waiting && !pending.running);
	ck_assert_uint_gt(retried, jobs / 200);
	printf("# %u jobs, %u of them run again, %u on the board after its return\n", completed,
	       retried, on_mortal);
	fflush(stdout);
}
END_TEST

void add_tests(TCase *tests)
{
	add_test(tests, no_result_is_wrong_missing_or_repeated);
}
