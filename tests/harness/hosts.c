// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "hosts.h"

#define CARD_BYTES 1024

static struct board {
	pthread_barrier_t barrier;
	unsigned int size;
	char cards[];
} * board;

void enter_host(unsigned int number)
{
	char path[32];
	int fd;

	snprintf(path, sizeof(path), "/run/netns/host%u", number);
	fd = open(path, O_RDONLY);
	if (fd < 0 || setns(fd, CLONE_NEWNET))
		err(EXIT_FAILURE, "%s", path);
	close(fd);
}

void prepare_job(unsigned int size)
{
	pthread_barrierattr_t shared;

	board = mmap(NULL, sizeof(*board) + size * CARD_BYTES, PROT_READ | PROT_WRITE,
		     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (board == MAP_FAILED)
		err(EXIT_FAILURE, "mmap");
	pthread_barrierattr_init(&shared);
	pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
	pthread_barrier_init(&board->barrier, &shared, size);
	board->size = size;
}

static int allgather(const void *own, void *all, size_t bytes, void *rank)
{
	if (bytes > CARD_BYTES)
		return -EMSGSIZE;
	memcpy(board->cards + (uintptr_t)rank * bytes, own, bytes);
	pthread_barrier_wait(&board->barrier);
	memcpy(all, board->cards, board->size * bytes);
	pthread_barrier_wait(&board->barrier);
	return 0;
}

int try_join_job(unsigned int rank, const struct ringway_am_options *given,
		 struct ringway_endpoint **endpoint)
{
	struct ringway_am_options options = given ? *given : (struct ringway_am_options){};
	struct ringway_context *context = NULL;
	int error;

	options.rank = rank;
	options.size = board->size;
	options.allgather = options.allgather ?: allgather;
	options.allgather_arg = (void *)(uintptr_t)rank;
	error = ringway_open(&context) ?: ringway_am_join(context, &options, endpoint);
	ringway_close(context);
	return error;
}

struct ringway_endpoint *join_job(unsigned int rank, const struct ringway_am_options *options)
{
	struct ringway_endpoint *endpoint;

	if (try_join_job(rank, options, &endpoint))
		errx(EXIT_FAILURE, "rank %u: %s", rank, ringway_last_error());
	return endpoint;
}

static void *join_as_second(void *options)
{
	enter_host(1);
	return join_job(1, options);
}

void join_pair(const struct ringway_am_options *options, struct ringway_endpoint *endpoints[2])
{
	pthread_t thread;

	prepare_job(2);
	enter_host(0);
	pthread_create(&thread, NULL, join_as_second, (void *)options);
	endpoints[0] = join_job(0, options);
	pthread_join(thread, (void **)&endpoints[1]);
}

uint64_t net_total(const char *name)
{
	struct ringway_cc_record *totals;
	int count = ringway_net_list_totals(&totals);

	while (count-- > 0) {
		uint64_t value = totals[count].value;

		if (!strcmp(totals[count].name, name)) {
			free(totals);
			return value;
		}
	}
	errx(EXIT_FAILURE, "there is no total '%s'", name);
}
