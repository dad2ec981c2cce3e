/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The network cases, for Ringway and TCP alike. The including file defines the
 * calls below, and main() takes the names of cases. docs/performance.md has the method.
 *
 * In the guest rdtsc counts instructions, and time passes at one a nanosecond.
 */
#ifndef RINGWAY_BENCH_NET_CASES_H
#define RINGWAY_BENCH_NET_CASES_H

#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
#include <x86intrin.h>

#include "hosts.h"
#include "ranks.h"

#define ROUNDS	    21
#define WARM_ROUNDS 4
#define SHORT_BYTES 240
#define LONG_BYTES  (1 << 20)

#define SENDERS	       16
#define PROBER	       (SENDERS + 1)
#define BULK_BYTES     (16 << 10)
#define PROBE_BYTES    64
#define STAGGER_US     200000
#define SETTLE_US      2000000
#define MEASURE_US     8000000
#define PROBE_PAUSE_US 2000

/* A pair of ends on hosts 0 and 1, which one thread drives. Neither call waits. */
static void open_pair(void);
static __always_inline bool try_send(int end, const void *payload, size_t length);

/* Gives each whole message of @length that has come to arrived(). */
static __always_inline void try_receive(int end, size_t length);

/* Process 0 is on host 1, and each other is connected to it from host 0. These calls wait. */
static void prepare_star(void);
static void join_star(unsigned int rank);
static void send_to_hub(const void *payload, size_t length);
static void await_echo(void *payload);

/* Gives bulk data to bulk_arrived(), and sends probes back. */
static void serve_once(void);

static uint64_t sent, received, bulk_bytes[PROBER];
static uint64_t message[LONG_BYTES / 8], model[LONG_BYTES / 8];
static bool thorough;

/* Timed rounds check a message's two ends, and the others every byte. */
static __always_inline void arrived(const void *payload, size_t length)
{
	const uint64_t *words = payload;

	if (words[0] != received || words[length / 8 - 1] != ~received ||
	    (thorough && memcmp(words + 1, model + 1, length - 16)))
		errx(EXIT_FAILURE, "message %ju is wrong", received);
	received++;
}

static __always_inline bool send_next(int end, size_t length)
{
	bool done;

	message[0] = sent;
	message[length / 8 - 1] = ~sent;
	done = try_send(end, message, length);
	sent += done;
	return done;
}

static __always_inline void ping_pong(size_t length, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		while (!send_next(i % 2, length))
			;
		while (received < sent)
			try_receive(!(i % 2), length);
	}
}

/* The receiver gets a turn after every 256 messages or MiB, or when the sender is held up. */
static __always_inline void stream(size_t length, unsigned int count)
{
	unsigned int batch = length == SHORT_BYTES ? 256 : 1;
	uint64_t end = sent + count;

	while (received < end) {
		for (unsigned int i = 0; i < batch && sent < end && send_next(0, length); i++)
			;
		try_receive(1, length);
	}
}

static int compare_doubles(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

static double quantile(double *values, size_t count, double fraction)
{
	qsort(values, count, sizeof(*values), compare_doubles);
	return values[(size_t)(count * fraction)];
}

/* A round is long enough to include its share of timers and acknowledgements. */
static __always_inline void count_case(const char *name, bool streams, size_t length,
				       unsigned int count)
{
	double rounds[WARM_ROUNDS + ROUNDS];

	open_pair();
	for (unsigned int round = 0; round < WARM_ROUNDS + ROUNDS; round++) {
		uint64_t start;

		thorough = round < WARM_ROUNDS;
		if (thorough)
			memcpy(message, fill_pattern(model, length, round), length);
		start = __rdtsc();
		if (streams)
			stream(length, count);
		else
			ping_pong(length, count);
		rounds[round] = (double)(__rdtsc() - start) / count;
	}
	printf("%s %.0f\n", name, quantile(rounds + WARM_ROUNDS, ROUNDS, 0.5));
}

static void bulk_arrived(unsigned int from, const void *data, size_t length)
{
	if (memcmp(data, (char *)model + bulk_bytes[from] % BULK_BYTES, length))
		errx(EXIT_FAILURE, "sender %u's data are wrong", from);
	bulk_bytes[from] += length;
}

static double now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

static void be_hub(double start)
{
	double sum = 0, squares = 0;
	uint64_t before[PROBER];

	while (now_us() < start)
		serve_once();
	memcpy(before, bulk_bytes, sizeof(before));
	while (now_us() < start + MEASURE_US)
		serve_once();
	for (unsigned int rank = 1; rank <= SENDERS; rank++) {
		double bytes = bulk_bytes[rank] - before[rank];

		sum += bytes;
		squares += bytes * bytes;
	}
	printf("incast-goodput %.2f\nincast-fairness %.4f\n", sum * 8 / MEASURE_US,
	       sum * sum / squares / SENDERS);
	fflush(stdout);
	for (;;)
		serve_once();
}

static void be_prober(double start)
{
	static double trips[MEASURE_US / PROBE_PAUSE_US];
	char probe[PROBE_BYTES], echo[PROBE_BYTES];
	unsigned int count = 0;
	double left;

	for (uint64_t i = 0; (left = now_us()) < start + MEASURE_US; i++) {
		send_to_hub(fill_pattern(probe, sizeof(probe), i), sizeof(probe));
		await_echo(echo);
		if (left >= start)
			trips[count++] = now_us() - left;
		if (memcmp(probe, echo, sizeof(probe)))
			errx(EXIT_FAILURE, "an echo is wrong");
		usleep(PROBE_PAUSE_US);
	}
	printf("incast-p99 %.2f\n", quantile(trips, count, 0.99) / 1000);
	fflush(stdout);
	usleep(100000);
	kill(0, SIGUSR1);
}

static void finish(int number)
{
	_exit(EXIT_SUCCESS);
}

static void incast(void)
{
	unsigned int rank;
	double start;

	setpgid(0, 0);
	signal(SIGUSR1, finish);
	fill_pattern(model, BULK_BYTES, 1);
	prepare_star();
	rank = fork_ranks(PROBER + 1);
	join_star(rank);
	start = now_us() + SENDERS * STAGGER_US + SETTLE_US;
	if (!rank)
		be_hub(start);
	if (rank == PROBER)
		be_prober(start);
	usleep(rank * STAGGER_US);
	for (;;)
		send_to_hub(model, BULK_BYTES);
}

int main(int argc, char **argv)
{
	const char *name = argc == 2 ? argv[1] : "";

	if (!strcmp(name, "latency-240"))
		count_case(name, false, SHORT_BYTES, 1000);
	else if (!strcmp(name, "stream-240"))
		count_case(name, true, SHORT_BYTES, 8192);
	else if (!strcmp(name, "stream-1m"))
		count_case(name, true, LONG_BYTES, 16);
	else if (!strcmp(name, "incast"))
		incast();
	else
		errx(2, "usage: %s latency-240|stream-240|stream-1m|incast", argv[0]);
	return 0;
}

#endif
