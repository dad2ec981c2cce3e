// SPDX-License-Identifier: GPL-2.0 OR MIT
/* MPI's matching rules. Rank 0 receives, from each other rank in turn, and prints TAP lines. */
#include <err.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ranks.h"

#define LONG_BYTES (3 << 19)
#define GO	   1000

#define check(condition)                                                                        \
	do {                                                                                    \
		if (!(condition))                                                               \
			errx(EXIT_FAILURE, "rank %d, line %d: %s", rank, __LINE__, #condition); \
	} while (0)

static const int sizes[] = { LONG_BYTES, 0, 8, 70000, 240, 5000, 65536, 1 };
#define SIZES ((int)(sizeof(sizes) / sizeof(*sizes)))

static char out[LONG_BYTES + SIZES], in[LONG_BYTES];
static int rank, size, sender;
static MPI_Comm world;

/* Each message's data start at the byte that is its number. */
static void start_all(int tag, MPI_Request *requests)
{
	for (int i = 0; i < SIZES; i++)
		MPI_Isend(out + i, sizes[i], MPI_BYTE, 0, tag < 0 ? i : tag, world, &requests[i]);
}

static void check_message(int number, const MPI_Status *status, int tag)
{
	int count;

	MPI_Get_count(status, MPI_BYTE, &count);
	check(status->MPI_SOURCE == sender && status->MPI_TAG == tag && count == sizes[number]);
	check(!memcmp(in, out + number, count));
}

static void receive(int number, int source, int wanted_tag, int tag)
{
	MPI_Status status;

	check(!MPI_Recv(in, LONG_BYTES, MPI_BYTE, source, wanted_tag, world, &status));
	check_message(number, &status, tag);
}

/* Returns once the other side has had all that was sent before. */
static void meet(void)
{
	int other = rank ? 0 : sender;

	MPI_Sendrecv(NULL, 0, MPI_BYTE, other, GO, NULL, 0, MPI_BYTE, other, GO, world,
		     MPI_STATUS_IGNORE);
}

/* The sender's part of most tests. Rank 0 goes on when all are there, unexpected. */
static bool sends_all(int tag)
{
	MPI_Request requests[SIZES];

	if (rank)
		start_all(tag, requests);
	meet();
	if (rank)
		MPI_Waitall(SIZES, requests, MPI_STATUSES_IGNORE);
	return rank;
}

static void messages_do_not_overtake(void)
{
	if (sends_all(7))
		return;
	for (int i = 0; i < SIZES; i++)
		receive(i, i % 2 ? sender : MPI_ANY_SOURCE, i % 3 ? 7 : MPI_ANY_TAG, 7);
}

static void unexpected_messages_are_received_in_any_order(void)
{
	if (sends_all(-1))
		return;
	for (int i = SIZES; i--;)
		receive(i, sender, i, i);
}

static void the_oldest_receive_wins_whatever_its_wildcards(void)
{
	MPI_Request requests[8];
	int got[8];

	for (int i = 0; !rank && i < 8; i++)
		MPI_Irecv(&got[i], 1, MPI_INT, i & 1 ? sender : MPI_ANY_SOURCE,
			  i & 2 ? MPI_ANY_TAG : 3, world, &requests[i]);
	/* A message to rank 0 would match. */
	if (rank)
		MPI_Recv(NULL, 0, MPI_BYTE, 0, GO, world, MPI_STATUS_IGNORE);
	else
		MPI_Send(NULL, 0, MPI_BYTE, sender, GO, world);
	for (int i = 0; i < 8; i++)
		if (rank)
			MPI_Send(&i, 1, MPI_INT, 0, 3, world);
		else
			check(!MPI_Wait(&requests[i], MPI_STATUS_IGNORE) && got[i] == i);
}

static void a_probe_sees_the_next_message_and_leaves_it(void)
{
	MPI_Status status;
	int found, count;

	if (sends_all(-1))
		return;
	MPI_Iprobe(sender, SIZES, world, &found, &status);
	check(!found);
	for (int i = 0; i < SIZES; i++) {
		MPI_Probe(i % 2 ? sender : MPI_ANY_SOURCE, MPI_ANY_TAG, world, &status);
		MPI_Get_count(&status, MPI_BYTE, &count);
		check(status.MPI_SOURCE == sender && status.MPI_TAG == i && count == sizes[i]);
		receive(i, sender, i, i);
	}
}

static void a_matched_probe_takes_its_message_away(void)
{
	MPI_Message messages[SIZES];
	MPI_Status status;

	if (sends_all(7))
		return;
	for (int i = 0; i < SIZES - 1; i++)
		MPI_Mprobe(MPI_ANY_SOURCE, 7, world, &messages[i], &status);
	receive(SIZES - 1, sender, 7, 7);
	for (int i = SIZES - 1; i--;) {
		MPI_Mrecv(in, LONG_BYTES, MPI_BYTE, &messages[i], &status);
		check_message(i, &status, 7);
	}
}

static void a_cancelled_receive_takes_nothing(void)
{
	MPI_Request request;
	MPI_Status status;
	int cancelled;

	if (!rank) {
		MPI_Irecv(in, 8, MPI_BYTE, sender, 7, world, &request);
		MPI_Cancel(&request);
		MPI_Wait(&request, &status);
		MPI_Test_cancelled(&status, &cancelled);
		check(cancelled);
	}
	meet();
	messages_do_not_overtake();
}

static void truncation_is_an_error_and_writes_no_further(void)
{
	if (sends_all(7))
		return;
	for (int i = 0; i < SIZES; i++) {
		int room = sizes[i] / 2, class;

		in[room] = ~out[i + room];
		MPI_Error_class(MPI_Recv(in, room, MPI_BYTE, sender, 7, world, MPI_STATUS_IGNORE),
				&class);
		check(class == (sizes[i] ? MPI_ERR_TRUNCATE : MPI_SUCCESS));
		check(!memcmp(in, out + i, room) && in[room] != out[i + room]);
	}
}

static void a_synchronous_send_waits_for_its_receive(void)
{
	MPI_Request request;
	int done;

	for (int i = 0; i < SIZES; i++) {
		if (rank)
			MPI_Issend(out + i, sizes[i], MPI_BYTE, 0, 7, world, &request);
		meet();
		meet();
		if (rank)
			check(!MPI_Test(&request, &done, MPI_STATUS_IGNORE) && !done);
		meet();
		if (rank)
			MPI_Wait(&request, MPI_STATUS_IGNORE);
		else
			receive(i, i % 2 ? sender : MPI_ANY_SOURCE, 7, 7);
	}
}

static void communicators_keep_their_messages_apart(void)
{
	int got;

	if (rank)
		MPI_Send(&rank, 1, MPI_INT, 0, 7, MPI_COMM_WORLD);
	messages_do_not_overtake();
	if (rank)
		return;
	MPI_Recv(&got, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	check(got == sender);
}

static void a_rank_sends_to_itself(void)
{
	MPI_Request requests[SIZES];

	start_all(-1, requests);
	for (int i = SIZES; i--;)
		receive(i, 0, i, i);
	MPI_Waitall(SIZES, requests, MPI_STATUSES_IGNORE);
}

static void a_window_takes_puts_from_all(void)
{
	int *cells = (int *)in, value = 100 + rank;
	MPI_Win window;

	check(!MPI_Win_create(cells, size * sizeof(int), sizeof(int), MPI_INFO_NULL, world,
			      &window));
	MPI_Win_fence(0, window);
	MPI_Put(&value, 1, MPI_INT, 0, rank, 1, MPI_INT, window);
	MPI_Win_fence(0, window);
	for (int i = 0; !rank && i < size; i++)
		check(cells[i] == 100 + i);
	MPI_Win_free(&window);
	if (!rank)
		printf("ok - %s\n", __func__);
}

static void run(void (*test)(void), const char *name)
{
	if (!rank || rank == sender)
		test();
	MPI_Barrier(world);
	if (!rank)
		printf("ok - %s, from rank %d\n", name, sender);
	fflush(stdout);
}

#define RUN(test) run(test, #test)

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	MPI_Comm_dup(MPI_COMM_WORLD, &world);
	MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN);
	MPI_Comm_rank(world, &rank);
	MPI_Comm_size(world, &size);
	fill_pattern(out, sizeof(out), 1);

	RUN(a_rank_sends_to_itself);
	for (sender = 1; sender < size; sender++) {
		RUN(messages_do_not_overtake);
		RUN(unexpected_messages_are_received_in_any_order);
		RUN(the_oldest_receive_wins_whatever_its_wildcards);
		RUN(a_probe_sees_the_next_message_and_leaves_it);
		RUN(a_matched_probe_takes_its_message_away);
		RUN(a_cancelled_receive_takes_nothing);
		RUN(truncation_is_an_error_and_writes_no_further);
		RUN(a_synchronous_send_waits_for_its_receive);
		RUN(communicators_keep_their_messages_apart);
	}
	a_window_takes_puts_from_all();
	return MPI_Finalize();
}
