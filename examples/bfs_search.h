/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* One level of the search, as each thread of a CPU or a GPU runs it. */
#ifndef BFS_SEARCH_H
#define BFS_SEARCH_H

#include <ringway/nvme_shared.h>

#include "bfs_graph.h"

#ifdef __CUDA_ARCH__
#define fetch_add(at, value) atomicAdd(at, value)
#define exchange(at, value)  atomicExch(at, value)
#else
#define fetch_add(at, value) __atomic_fetch_add(at, value, __ATOMIC_RELAXED)
#define exchange(at, value)  __atomic_exchange_n(at, value, __ATOMIC_RELAXED)
#endif

struct progress {
	uint32_t found; /* how many vertices are in the search's order */
	int error;
};

/* The pointers are the threads'. */
struct search {
	const struct ringway_shared_set *set;
	struct graph_header graph;
	const char *windows; /* buffer 0, where each thread has one piece of the drive */
	uint32_t window_size;
	uint32_t block_size;
	uint64_t blocks;
	uint32_t threads;
	uint32_t *seen; /* by vertex */
	uint32_t *order; /* the vertices, as they were found */
	struct progress *progress;
	uint32_t first, end; /* this level's part of @order */
};

struct reader {
	const struct search *search;
	uint32_t thread;
	uint64_t window; /* which one it has */
	int error;
};

/* Returns the drive's byte at @offset, and those up to the next multiple of 8, in memory. */
static inline RINGWAY_ANYWHERE const void *fetch(struct reader *reader, uint64_t offset)
{
	const struct search *search = reader->search;
	uint64_t place = (uint64_t)reader->thread * search->window_size;
	uint64_t window = offset / search->window_size;

	if (window != reader->window && !reader->error) {
		uint32_t count = search->window_size / search->block_size;
		uint64_t block = window * count;

		if (count > search->blocks - block)
			count = (uint32_t)(search->blocks - block);
		reader->window = window;
		reader->error = ringway_shared_read(ringway_shared_pick(search->set,
									reader->thread),
						    0, place, block, count);
	}
	return search->windows + place + offset % search->window_size;
}

static inline RINGWAY_ANYWHERE void visit(struct reader *reader, uint64_t vertex)
{
	const struct search *search = reader->search;
	uint64_t rows = sizeof(search->graph), targets = rows + (search->graph.vertices + 1) * 8;
	uint64_t edge = *(const uint64_t *)fetch(reader, rows + vertex * 8);
	uint64_t end = *(const uint64_t *)fetch(reader, rows + vertex * 8 + 8);

	if (!reader->error && (edge > end || end > search->graph.edges))
		reader->error = -EBADMSG;
	for (; edge < end && !reader->error; edge++) {
		uint32_t target = *(const uint32_t *)fetch(reader, targets + edge * 4);

		if (!reader->error && target >= search->graph.vertices)
			reader->error = -EBADMSG;
		if (!reader->error && !exchange(&search->seen[target], 1U))
			search->order[fetch_add(&search->progress->found, 1U)] = target;
	}
}

static inline RINGWAY_ANYWHERE void search_level(const struct search *search, uint32_t thread)
{
	struct reader reader = { search, thread, UINT64_MAX, 0 };

	for (uint64_t i = (uint64_t)search->first + thread; i < search->end && !reader.error;
	     i += search->threads)
		visit(&reader, search->order[i]);
	if (reader.error)
		exchange(&search->progress->error, reader.error);
}

#endif
