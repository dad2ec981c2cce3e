/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The NVMe cases, for Ringway and its peer alike. The including file defines
 * set_up(), submit_batch() and reap_batch().
 *
 *   PROGRAM DEVICE BATCH KIB   prints the instructions for each read
 *   PROGRAM DEVICE first-io    prints the milliseconds from process start to a completed read
 *
 * In the guest rdtsc counts instructions, and time passes at one a nanosecond.
 * Each 4 KiB of the drive is filled with its own offset, in 8 bytes.
 */
#ifndef RINGWAY_BENCH_NVME_CASES_H
#define RINGWAY_BENCH_NVME_CASES_H

#include <err.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <x86intrin.h>

#define DRIVE_BYTES (256 << 20)
#define SECTOR_SIZE 512
#define MAX_BATCH   32
#define DEPTH	    255
#define ROUNDS	    101
#define WARM_ROUNDS 20
#define STARTS	    21

/* No read starts at a block that has any of these bits. */
static uint64_t barred_bits;

/* Returns @bytes of memory, ready for reads. */
static char *set_up(const char *device, size_t bytes);

/* Enqueues and submits read i from @blocks[i] to byte i * @size, for i below @batch. */
static __always_inline void submit_batch(const uint64_t *blocks, unsigned int batch, size_t size);

/* Reaps once. Returns whether that gave the whole batch. */
static __always_inline bool reap_batch(unsigned int batch);

/* Reaps what is left of the batch, and exits unless each read completed once and well. */
static void finish_batch(unsigned int batch);

#ifdef OWN_CASE
/* Runs a case that only the including file has. Returns whether it knows @name. */
static bool OWN_CASE(const char *device, const char *name);
#endif

static __always_inline uint64_t count_now(void)
{
	uint64_t count;

	/* No work may move across the measurement. */
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	count = __rdtsc();
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	return count;
}

static int compare_doubles(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

static double median(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), compare_doubles);
	return values[count / 2];
}

static void check_data(const char *memory, const uint64_t *blocks, unsigned int batch, size_t size)
{
	for (size_t at = 0; at < batch * size; at += 8)
		if (*(const uint64_t *)(memory + at) !=
		    blocks[at / size] * SECTOR_SIZE + at % size / 4096 * 4096)
			errx(1, "wrong data from block %lu", blocks[at / size]);
}

/* The clock's own instructions are included. Gives 0 if the drive was not done in time. */
static __always_inline uint64_t time_round(const uint64_t *blocks, unsigned int batch, size_t size,
					   useconds_t pause)
{
	uint64_t start, spent;
	bool whole;

	start = count_now();
	submit_batch(blocks, batch, size);
	spent = count_now() - start;
	usleep(pause);
	start = count_now();
	whole = reap_batch(batch);
	spent += count_now() - start;
	return whole ? spent : 0;
}

/* Programs know their batch and page sizes when they are compiled, and so do these. */
static __attribute__((__noinline__)) uint64_t time_1(const uint64_t *blocks, useconds_t pause)
{
	return time_round(blocks, 1, 4096, pause);
}

static __attribute__((__noinline__)) uint64_t time_32(const uint64_t *blocks, useconds_t pause)
{
	return time_round(blocks, 32, 4096, pause);
}

static __attribute__((__noinline__)) uint64_t time_any(const uint64_t *blocks, unsigned int batch,
						       size_t size, useconds_t pause)
{
	return time_round(blocks, batch, size, pause);
}

/* Two readings of the clock with nothing between them. */
static __attribute__((__noinline__)) uint64_t clock_cost(void)
{
	uint64_t start = count_now();

	return count_now() - start;
}

static double count_instructions(const char *device, unsigned int batch, size_t size)
{
	char *memory = set_up(device, batch * size);
	uint64_t blocks[MAX_BATCH], spent;
	useconds_t pause = 4000 + batch * size / 256;
	double counts[ROUNDS];

	srandom(1);
	for (int round = -WARM_ROUNDS; round < ROUNDS;) {
		for (unsigned int i = 0; i < batch; i++)
			blocks[i] = random() % (DRIVE_BYTES / size) * (size / SECTOR_SIZE) &
				    ~barred_bits;
		if (size == 4096 && batch == 1)
			spent = time_1(blocks, pause);
		else if (size == 4096 && batch == 32)
			spent = time_32(blocks, pause);
		else
			spent = time_any(blocks, batch, size, pause);
		finish_batch(batch);
		check_data(memory, blocks, batch, size);

		if (!spent)
			pause += 2000;
		else if (round++ >= 0)
			counts[round - 1] = (double)(spent - 2 * clock_cost()) / batch;
	}
	return median(counts, ROUNDS);
}

static double now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

/* The child: reads once, and writes the time to its standard output. */
static int read_once(const char *device)
{
	const uint64_t block = 4096;
	char *memory = set_up(device, 4096);
	double done;

	submit_batch(&block, 1, 4096);
	reap_batch(1);
	finish_batch(1);
	done = now_ms();
	check_data(memory, &block, 1, 4096);
	return write(STDOUT_FILENO, &done, sizeof(done)) != sizeof(done);
}

static double time_first_io(char *program, char *device)
{
	char *const arguments[] = { program, device, "once", NULL };
	posix_spawn_file_actions_t actions;
	double times[STARTS], done;
	int ends[2], status;

	if (pipe(ends))
		err(1, "pipe");
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	for (int i = 0; i < STARTS; i++) {
		double start = now_ms();

		if (posix_spawn(NULL, program, &actions, NULL, arguments, environ) ||
		    wait(&status) < 0 || status ||
		    read(ends[0], &done, sizeof(done)) != sizeof(done))
			errx(1, "the first read failed");
		times[i] = done - start;
	}
	return median(times, STARTS);
}

int main(int argc, char **argv)
{
	if (argc == 3 && !strcmp(argv[2], "once"))
		return read_once(argv[1]);
#ifdef OWN_CASE
	if (argc == 3 && OWN_CASE(argv[1], argv[2]))
		return 0;
#endif
	if (argc == 3 && !strcmp(argv[2], "first-io"))
		printf("%.2f\n", time_first_io(argv[0], argv[1]));
	else if (argc == 4 && atoi(argv[2]) > 0 && atoi(argv[2]) <= MAX_BATCH)
		printf("%.1f\n",
		       count_instructions(argv[1], atoi(argv[2]), atoi(argv[3]) * 1024UL));
	else
		errx(2, "usage: %s DEVICE first-io | DEVICE BATCH KIB", argv[0]);
	return 0;
}

#endif
