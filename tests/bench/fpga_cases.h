/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The FPGA cases, for Ringway and its peer alike. The including file defines
 * set_up() and run_jobs().
 *
 *   PROGRAM rate WORDS JOBS [ARG...]   prints the right replies a second
 *   PROGRAM cost WORDS JOBS [ARG...]   prints the host's instructions for each job
 *
 * WORDS is 4 for dummy and 1024 for dummyBig. In the guest, time passes at one
 * instruction a nanosecond. The cost is all that an idle thread did not get, less
 * the run time of the processes in $BOARD_PIDS, which stand for the board.
 */
#ifndef RINGWAY_BENCH_FPGA_CASES_H
#define RINGWAY_BENCH_FPGA_CASES_H

#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static uint32_t job_words, job_count, *requests, *replies;

/* Otherwise a wrong or missing reply only does not count. */
static bool all_must_be_right;

/* Gets the ARGs. */
static void set_up(char **arguments);

/* Returns when each job has its reply, or has been given up. */
static void run_jobs(void);

static uint64_t idle_rounds;

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

#define IDLE_ROUND_INSTRUCTIONS 64

static void *idle(void *unused)
{
	if (sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){}))
		err(1, "SCHED_IDLE");
	__asm__ volatile("1: incq %0; .rept %c1; nop; .endr; jmp 1b"
			 : "+m"(idle_rounds)
			 : "i"(IDLE_ROUND_INSTRUCTIONS - 2));
	return NULL;
}

static uint64_t board_instructions(void)
{
	char *pids = getenv("BOARD_PIDS") ?: "";
	uint64_t total = 0, ns;
	char path[64];
	long pid;

	while ((pid = strtol(pids, &pids, 10))) {
		FILE *file;

		snprintf(path, sizeof(path), "/proc/%ld/schedstat", pid);
		file = fopen(path, "r");
		if (!file || fscanf(file, "%lu", &ns) != 1)
			errx(1, "cannot read %s", path);
		fclose(file);
		total += ns;
	}
	return total;
}

static uint64_t busy_instructions(void)
{
	return now_ns() - __atomic_load_n(&idle_rounds, __ATOMIC_RELAXED) * IDLE_ROUND_INSTRUCTIONS;
}

static uint32_t count_right_replies(void)
{
	uint32_t right = 0;

	for (size_t at = 0; at < (size_t)job_count * job_words; at += job_words)
		right += !memcmp(requests + at, replies + at, 4 * job_words);
	if (all_must_be_right && right < job_count)
		errx(1, "%u replies are wrong", job_count - right);
	return right;
}

static void measure_cost(void)
{
	uint64_t board, busy;

	board = board_instructions();
	busy = busy_instructions();
	run_jobs();
	busy = busy_instructions() - busy;
	board = board_instructions() - board;
	printf("%.0f\n", (double)(busy - board) / count_right_replies());
}

static void measure_rate(void)
{
	uint64_t time = now_ns();

	run_jobs();
	time = now_ns() - time;
	printf("%.0f\n", count_right_replies() / (time * 1e-9));
}

int main(int argc, char **argv)
{
	pthread_t thread;
	size_t words;

	if (argc < 4)
		errx(2, "usage: %s rate|cost WORDS JOBS [ARG...]", argv[0]);
	job_words = atoi(argv[2]);
	job_count = atoi(argv[3]);
	words = (size_t)job_words * job_count;
	requests = malloc(4 * words);
	replies = malloc(4 * words);
	if (!requests || !replies)
		errx(1, "out of memory");
	for (size_t i = 0; i < words; i++) {
		requests[i] = random();
		replies[i] = ~requests[i];
	}

	set_up(argv + 4);
	/* Rates need it too: while a guest is halted, its clock follows the host's, load and all. */
	pthread_create(&thread, NULL, idle, NULL);
	usleep(10000);
	if (!strcmp(argv[1], "cost"))
		measure_cost();
	else
		measure_rate();
	return 0;
}

#endif
