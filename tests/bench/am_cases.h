/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The timed work, the same for Ringway and its peers. Each program includes this,
 * sets my_rank and rank_count, and defines the calls declared below, which inline into the loops.
 *
 * Every byte of a short message is compared on arrival. A long one lands in the
 * receiver's buffer and goes back from there, with a new stamp in each page;
 * the rest of it is compared after each batch of round trips.
 */
#ifndef RINGWAY_BENCH_AM_CASES_H
#define RINGWAY_BENCH_AM_CASES_H

#include <err.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define LONGEST_SHORT 240
#define LONGEST	      (1 << 20)
#define PAGE_WORDS    512
#define PATTERNS      64
#define BATCHES	      15

static int my_rank, rank_count;

/* Sends to the other rank. */
static __always_inline void transmit(const void *payload, size_t length);

/* Calls arrive() for each of the next @count short messages. */
static __always_inline void collect(size_t length, uint64_t count);

/* Waits for a long message to be in landing[]. */
static __always_inline void collect_long(size_t length);

static __always_inline int64_t sum_over_ranks(int64_t value);
static __always_inline void sum_arrays(const double *values, double *sums, size_t count);
static __always_inline void barrier(void);

static uint64_t patterns[PATTERNS][32] __attribute__((__aligned__(64)));
static uint64_t landing[LONGEST / 8] __attribute__((__aligned__(4096)));
static double terms[LONGEST / 8], totals[LONGEST / 8];
static uint64_t sent, arrived;

static uint64_t word_at(uint64_t index)
{
	return (index + 1) * 0x9e3779b97f4a7c15;
}

static __always_inline void expect(bool correct)
{
	if (__builtin_expect(!correct, 0))
		errx(EXIT_FAILURE, "rank %d got wrong data", my_rank);
}

static __always_inline void arrive(const void *payload, size_t length)
{
	expect(!memcmp(payload, patterns[arrived++ % PATTERNS], length));
}

static __always_inline void ping_pong(size_t length, uint64_t rounds)
{
	for (uint64_t i = 0; i < rounds; i++) {
		if (my_rank)
			collect(length, 1);
		transmit(patterns[sent++ % PATTERNS], length);
		if (!my_rank)
			collect(length, 1);
	}
}

static __always_inline void stream(size_t length, uint64_t count)
{
	uint64_t first = sent;

	if (my_rank) {
		collect(length, count);
		transmit(patterns[sent++ % PATTERNS], length);
		return;
	}
	for (uint64_t i = first; i < first + count; i++)
		transmit(patterns[i % PATTERNS], length);
	sent += count;
	collect(length, 1);
}

static __always_inline void long_ping_pong(size_t length, uint64_t rounds)
{
	for (uint64_t hop = 0; hop < 2 * rounds; hop++) {
		bool sending = hop % 2 == (uint64_t)my_rank;

		if (!sending)
			collect_long(length);
		for (size_t i = 0; i < length / 8; i += PAGE_WORDS) {
			expect(sending || landing[i] == hop);
			landing[i] = hop;
		}
		if (sending)
			transmit(landing, length);
	}
}

static __always_inline void allreduce(size_t length, uint64_t rounds)
{
	for (int64_t i = 0; i < (int64_t)rounds; i++)
		expect(sum_over_ranks(i + my_rank) == 2 * i + 1);
}

static __always_inline void long_allreduce(size_t length, uint64_t rounds)
{
	while (rounds--)
		sum_arrays(terms, totals, LONGEST / 8);
}

static __always_inline void barriers(size_t length, uint64_t rounds)
{
	while (rounds--)
		barrier();
}

static double nanoseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1e9 + now.tv_nsec;
}

static int by_value(const void *left, const void *right)
{
	return (*(double *)left > *(double *)right) - (*(double *)left < *(double *)right);
}

/* Returns the median time of one of @rounds, after a batch to warm up. */
static __always_inline double measure(void (*work)(size_t, uint64_t), size_t length,
				      uint64_t rounds)
{
	double times[1 + BATCHES];

	for (int batch = 0; batch <= BATCHES; batch++) {
		size_t words = length > LONGEST_SHORT ? length / 8 : 0;

		for (size_t i = 0; i < words; i++)
			landing[i] = my_rank ? 0 : word_at(i + batch);
		barrier();
		times[batch] = nanoseconds();
		work(length, rounds);
		times[batch] = (nanoseconds() - times[batch]) / rounds;
		for (size_t i = 0; i < words; i++)
			expect(i % PAGE_WORDS == 0 || landing[i] == word_at(i + batch));
	}
	qsort(times + 1, BATCHES, sizeof(*times), by_value);
	return times[1 + BATCHES / 2];
}

static double measure_long_allreduce(uint64_t rounds)
{
	double time;

	for (int i = 0; i < LONGEST / 8; i++)
		terms[i] = i + 2 * my_rank;
	time = measure(long_allreduce, 0, rounds);
	for (int i = 0; i < LONGEST / 8; i++)
		expect(totals[i] == rank_count * (i + rank_count - 1));
	return time;
}

static double run_case(const char *name)
{
	if (!strcmp(name, "latency-8"))
		return measure(ping_pong, 8, 10000) / 2;
	if (!strcmp(name, "latency-240"))
		return measure(ping_pong, 240, 10000) / 2;
	if (!strcmp(name, "latency-4k"))
		return measure(long_ping_pong, 4 << 10, 2000) / 2;
	if (!strcmp(name, "latency-64k"))
		return measure(long_ping_pong, 64 << 10, 300) / 2;
	if (!strcmp(name, "latency-1m"))
		return measure(long_ping_pong, 1 << 20, 30) / 2;
	if (!strcmp(name, "rate-8"))
		return 1e3 / measure(stream, 8, 200000);
	if (!strcmp(name, "rate-240"))
		return 1e3 / measure(stream, 240, 100000);
	if (!strcmp(name, "allreduce-8"))
		return measure(allreduce, 8, 10000);
	if (!strcmp(name, "allreduce-1m"))
		return measure_long_allreduce(20);
	if (!strcmp(name, "allreduce-1m-crowd"))
		return measure_long_allreduce(1);
	if (!strcmp(name, "barrier-oversubscribed"))
		return measure(barriers, 0, 50) / 1e3;
	errx(EXIT_FAILURE, "there is no case '%s'", name);
}

/* Rank 0 prints each case's name and figure. */
static void run_cases(char **names)
{
	for (size_t i = 0; i < sizeof(patterns) / 8; i++)
		patterns[i / 32][i % 32] = word_at(i);
	for (; *names; names++) {
		double figure = run_case(*names);

		if (!my_rank)
			printf("%s %.1f\n", *names, figure);
	}
}

#endif
