/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Runs the search on a CPU's threads. */
#ifndef BFS_CPU_H
#define BFS_CPU_H

#include <pthread.h>

#define THREADS		 64
#define QUEUES_PER_DRIVE 2
#define DEPTH		 32

static const struct ringway_peer *const peer;

struct job {
	const struct search *search;
	uint32_t thread;
	pthread_t id;
};

static void *allocate(size_t length)
{
	void *memory = calloc(1, length);

	if (!memory)
		errx(1, "out of memory");
	return memory;
}

static void copy(void *to, const void *from, size_t length)
{
	memcpy(to, from, length);
}

static struct ringway_buffer *make_buffer(struct ringway_context *context, size_t length)
{
	struct ringway_buffer *buffer;

	check(ringway_buffer_alloc(context, length, &buffer));
	return buffer;
}

static void *run_job(void *argument)
{
	struct job *job = argument;

	search_level(job->search, job->thread);
	return NULL;
}

static void run_level(const struct search *search)
{
	struct job jobs[THREADS];
	uint32_t count = 0;

	for (; count < THREADS && count < search->end - search->first; count++) {
		jobs[count] = (struct job){ search, count };
		if (pthread_create(&jobs[count].id, NULL, run_job, &jobs[count]))
			errx(1, "cannot start a thread");
	}
	while (count--)
		pthread_join(jobs[count].id, NULL);
}

#endif
