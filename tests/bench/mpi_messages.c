// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Usage: mpirun -n 2 mpi_messages 8|240|64k|stream-240...
 *
 * Prints the instructions that a message costs at both ends, in a guest with one
 * CPU on which rdtsc counts them. The ranks take strict turns, so that a message
 * is there when its receiver looks, and the cost of changing turns is taken off.
 */
#include <dlfcn.h>
#include <err.h>
#include <mpi.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <x86intrin.h>

#include <rdma/fabric.h>

#include "ranks.h"

#define ROUNDS	    21
#define WARM_ROUNDS 4
#define LONG_BYTES  (64 << 10)
#define WINDOW	    64

static uint64_t out[LONG_BYTES / 8] __attribute__((aligned(4096)));
static uint64_t in[LONG_BYTES / 8] __attribute__((aligned(4096)));
static uint64_t model[LONG_BYTES / 8];
static uint64_t sent, received, turns;
static MPI_Request long_send = MPI_REQUEST_NULL;
static bool thorough;
static int rank;

/* Open MPI 4.1 always asks for these two capabilities, and shm 1.17 declares neither. */
int fi_getinfo(uint32_t version, const char *node, const char *service, uint64_t flags,
	       const struct fi_info *hints, struct fi_info **info)
{
	typeof(fi_getinfo) *real = dlsym(dlopen("libfabric.so.1", RTLD_NOW), "fi_getinfo");

	if (hints && !strcmp(getenv("FI_PROVIDER") ?: "", "shm"))
		((struct fi_info *)hints)->caps &= ~(FI_LOCAL_COMM | FI_REMOTE_COMM);
	return real(version, node, service, flags, hints, info);
}

static __always_inline void end_turn(void)
{
	turns++;
	sched_yield();
}

static __always_inline void *stamp(size_t length)
{
	out[0] = sent;
	out[length / 8 - 1] = sent++;
	return out;
}

/* Counted rounds check a message's two ends, and the others every byte. */
static __always_inline void check(size_t length)
{
	if (in[0] != received || in[length / 8 - 1] != received ||
	    (thorough && length > 16 && memcmp(in + 1, model + 1, length - 16)))
		errx(EXIT_FAILURE, "message %ju is wrong", received);
	received++;
}

static __always_inline void send_short(size_t length)
{
	MPI_Send(stamp(length), length, MPI_BYTE, !rank, 0, MPI_COMM_WORLD);
}

static __always_inline void receive_short(size_t length)
{
	MPI_Recv(in, length, MPI_BYTE, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	check(length);
}

static void await(MPI_Request *request)
{
	int done;

	while (MPI_Test(request, &done, MPI_STATUS_IGNORE), !done)
		end_turn();
}

/* Each of these makes @count round trips, and returns how many messages that was. */
static __always_inline unsigned int bounce_short(size_t length, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		if (rank)
			receive_short(length);
		send_short(length);
		end_turn();
		if (!rank)
			receive_short(length);
	}
	return 2 * count;
}

static unsigned int bounce_8(unsigned int count)
{
	return bounce_short(8, count);
}

static unsigned int bounce_240(unsigned int count)
{
	return bounce_short(240, count);
}

static void receive_long(void)
{
	MPI_Request request;

	MPI_Irecv(in, LONG_BYTES, MPI_BYTE, !rank, 0, MPI_COMM_WORLD, &request);
	await(&request);
	check(LONG_BYTES);
}

/*
 * A blocking send could spin on a rendezvous. A send is tested only after the
 * answer, or that would come in before its receive and be copied once more.
 */
static unsigned int bounce_64k(unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		if (rank)
			receive_long();
		await(&long_send);
		MPI_Isend(stamp(LONG_BYTES), LONG_BYTES, MPI_BYTE, !rank, 0, MPI_COMM_WORLD,
			  &long_send);
		end_turn();
		if (!rank)
			receive_long();
	}
	return 2 * count;
}

static unsigned int stream_240(unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		for (unsigned int j = 0; j < WINDOW; j++)
			rank ? receive_short(240) : send_short(240);
		if (rank)
			send_short(8);
		end_turn();
		if (!rank)
			receive_short(8);
	}
	return WINDOW * count;
}

static unsigned int only_turns(unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		end_turn();
	return count;
}

static int compare_doubles(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

/* Each of rank 0's turns is followed by one of rank 1's, and @turn_cost is of the pair. */
static double measure(unsigned int (*work)(unsigned int count), unsigned int count,
		      double turn_cost)
{
	double rounds[WARM_ROUNDS + ROUNDS];

	for (unsigned int round = 0; round < WARM_ROUNDS + ROUNDS; round++) {
		uint64_t start = __rdtsc();
		unsigned int messages;

		thorough = round < WARM_ROUNDS;
		turns = 0;
		messages = work(count);
		rounds[round] = (__rdtsc() - start - turns * turn_cost) / messages;
	}
	qsort(rounds + WARM_ROUNDS, ROUNDS, sizeof(*rounds), compare_doubles);
	return rounds[WARM_ROUNDS + ROUNDS / 2];
}

static double run_case(const char *name, double turn_cost)
{
	memcpy(out, model, sizeof(out));
	if (!strcmp(name, "8"))
		return measure(bounce_8, 1000, turn_cost);
	if (!strcmp(name, "240"))
		return measure(bounce_240, 250, turn_cost);
	if (!strcmp(name, "64k"))
		return measure(bounce_64k, 64, turn_cost);
	if (!strcmp(name, "stream-240"))
		return measure(stream_240, 16, turn_cost);
	errx(2, "there is no case '%s'", name);
}

static void set_policy(pid_t process, int policy)
{
	struct sched_param priority = { sched_get_priority_min(policy) };

	if (sched_setscheduler(process, policy, &priority))
		err(EXIT_FAILURE, "cannot set the scheduling policy");
}

/*
 * Under SCHED_FIFO a yield always passes the CPU to the other rank. Rank 0 puts both
 * under it, once the other has had time to leave the barrier, and so goes first.
 */
static void start_taking_turns(void)
{
	pid_t own = getpid(), other;

	MPI_Sendrecv(&own, 1, MPI_INT, !rank, 0, &other, 1, MPI_INT, !rank, 0, MPI_COMM_WORLD,
		     MPI_STATUS_IGNORE);
	MPI_Barrier(MPI_COMM_WORLD);
	if (rank) {
		while (sched_getscheduler(0) != SCHED_FIFO)
			sched_yield();
		return;
	}
	usleep(50000);
	set_policy(own, SCHED_FIFO);
	set_policy(other, SCHED_FIFO);
}

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	fill_pattern(model, sizeof(model), 1);
	start_taking_turns();
	for (int i = 1; i < argc; i++) {
		double figure = run_case(argv[i], measure(only_turns, 1000, 0));

		await(&long_send);
		if (!rank)
			printf("%s %.0f\n", argv[i], figure);
	}
	set_policy(0, SCHED_OTHER);
	return MPI_Finalize();
}
