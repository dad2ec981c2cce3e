// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * convolve [WIDTH HEIGHT]: filters an image on all the boards, and checks it against the CPU.
 *
 * conv2D_5x5 takes 228 x 228 pixels and gives the 224 x 224 results whose window
 * lies inside them, so the image goes in tiles that overlap by four.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <ringway/ringway.h>

#define TAPS	 5
#define MARGIN	 (TAPS - 1)
#define TILE	 228
#define STEP	 (TILE - MARGIN)
#define DEPTH	 8
#define MAX_SIDE 16384

/* The reply overwrites the request. */
union tile {
	struct {
		float weights[TAPS][TAPS];
		float pixels[TILE][TILE];
	} request;
	float reply[TILE][TILE];
};

static const float weights[TAPS][TAPS] = {
	{ -1, -2, 0, 2, 1 }, { -4, -8, 0, 8, 4 }, { -6, -12, 1, 12, 6 },
	{ -4, -8, 0, 8, 4 }, { -1, -2, 0, 2, 3 },
};

static long width = 1024, height = 768;

/* Small whole numbers, so that every order of adding gives the same result. */
static float pixel(long y, long x)
{
	return y < height && x < width ? (float)((x * x + 3 * y * y + x * y) / 7 % 256) : 0;
}

static void fill(union tile *tile, long top, long left)
{
	memcpy(tile->request.weights, weights, sizeof(weights));
	for (int y = 0; y < TILE; y++)
		for (int x = 0; x < TILE; x++)
			tile->request.pixels[y][x] = pixel(top + y, left + x);
}

static void compare(const union tile *reply, long top, long left)
{
	static union tile input;

	fill(&input, top, left);
	for (int y = 0; y < STEP; y++) {
		for (int x = 0; x < STEP; x++) {
			float sum = 0;

			for (int i = 0; i < TAPS; i++)
				for (int j = 0; j < TAPS; j++)
					sum += weights[i][j] * input.request.pixels[y + i][x + j];
			if (sum != reply->reply[y + MARGIN][x + MARGIN])
				errx(1, "the result at row %ld, column %ld is wrong", top + y,
				     left + x);
		}
	}
}

static void check(int result)
{
	if (result < 0)
		errx(1, "%s", ringway_last_error());
}

/* Returns how many different boards it has been told of. */
static int note_board(uint32_t board)
{
	static uint32_t boards[RINGWAY_FPGA_MAX_BOARDS];
	static int count;

	for (int i = 0; i < count; i++)
		if (boards[i] == board)
			return count;
	if (count < RINGWAY_FPGA_MAX_BOARDS)
		boards[count++] = board;
	return count;
}

int main(int argc, char **argv)
{
	struct ringway_fpga_module module;
	struct ringway_job job = { &module };
	struct ringway_context *context;
	long across, count, next = 0, number[DEPTH];
	struct ringway_jobs *jobs;
	union tile *tiles;
	int boards = 0;

	if (argc == 3) {
		width = strtol(argv[1], NULL, 10);
		height = strtol(argv[2], NULL, 10);
	}
	if ((argc != 1 && argc != 3) || width < TAPS || height < TAPS || width > MAX_SIDE ||
	    height > MAX_SIDE)
		errx(2, "usage: convolve [WIDTH HEIGHT], each from %d to %d", TAPS, MAX_SIDE);
	across = (width - MARGIN + STEP - 1) / STEP;
	count = across * ((height - MARGIN + STEP - 1) / STEP);

	check(ringway_open(&context));
	check(ringway_fpga_find_module("conv2D_5x5", &module));
	check(ringway_jobs_create(context, DEPTH, &jobs));
	check(ringway_buffer_alloc(context, DEPTH * sizeof(*tiles), &job.request));
	job.reply = job.request;
	tiles = ringway_buffer_data(job.request);

	/* The first rounds only fill the places. Each later one empties one, and fills it again. */
	for (long round = 0; round < count + DEPTH; round++) {
		struct ringway_job_completion done = { .tag = round };

		if (round >= DEPTH) {
			check(ringway_jobs_wait(jobs, &done, 1, -1));
			if (done.error)
				errx(1, "a tile failed: %s", ringway_job_completion_text(&done));
			compare(&tiles[done.tag], number[done.tag] / across * STEP,
				number[done.tag] % across * STEP);
			boards = note_board(done.board);
		}
		if (next < count) {
			fill(&tiles[done.tag], next / across * STEP, next % across * STEP);
			number[done.tag] = next++;
			job.tag = done.tag;
			job.request_offset = done.tag * sizeof(*tiles);
			job.reply_offset = job.request_offset;
			check(ringway_jobs_enqueue(jobs, &job));
		}
	}
	printf("%ld x %ld pixels in %ld tiles on %d boards: the same as the CPU's\n", width, height,
	       count, boards);
	return 0;
}
