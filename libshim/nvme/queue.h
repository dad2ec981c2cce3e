/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * All that a queue has beyond its inline paths. Going round the submission ring:
 *
 *	cq_head .. sq_rung	in flight; these entries' ids are stale
 *	sq_rung .. sq_tail	enqueued
 *	sq_tail .. cq_head	unused, each holding a free id
 */
#ifndef RINGWAY_NVME_QUEUE_H
#define RINGWAY_NVME_QUEUE_H

#include "nvme/drive.h"
#include "nvme/home.h"

#pragma GCC visibility push(hidden)

/* A request that needs several commands. */
struct split {
	struct ringway_completion completion; /* with the first error */
	unsigned int parts; /* commands that are enqueued or in flight */
	struct split *next_free;
};

/* What is left to enqueue of a request. */
struct remainder {
	unsigned int opcode;
	unsigned int flags;
	uint32_t max_blocks; /* of one command */
	uint64_t block;
	struct ringway_segment *segments;
	unsigned int segment_count;
	unsigned int next;
	struct split *split;
};

struct slot {
	struct split *split; /* NULL for a whole request */
	bool watched; /* among the oldest in flight, whose progress the time-out follows */
};

struct queue {
	struct ringway_drive *drive;
	int fd;
	bool direct;
	uint32_t entries;
	struct ringway_ioc_queue_create layout;
	const struct ringway_queue_status *status;
	char *doorbells;
	struct ringway_buffer *home; /* of the rings, if they are not the module's */

	uint32_t word; /* the last status word that was dealt with */
	bool stopped;
	int final_error; /* the queue will never run again */
	uint32_t released; /* direct: the last value of the completion doorbell */
	bool polled_by_caller; /* its descriptor was given out */

	struct slot *slots; /* by id */
	unsigned int watched;
	unsigned int stalled_ticks;

	struct split *splits;
	struct split *free_splits;
	unsigned int splits_made;
	unsigned int splits_live;
	struct remainder backlog; /* if it has a split, nothing else is enqueued */

	/* Completions that wait to be reaped: a ring of @entries. */
	struct ringway_completion *done;
	uint32_t done_first;
	uint32_t done_count;

	struct ringway_buffer *bounce; /* of the blocking calls */

	struct ringway_queue hot; /* last, as its tags follow it */
};

static inline struct queue *to_queue(struct ringway_queue *hot)
{
	return (struct queue *)((char *)hot - offsetof(struct queue, hot));
}

static inline uint32_t next_entry(const struct queue *queue, uint32_t index)
{
	return index == queue->hot.last ? 0 : index + 1;
}

static inline uint32_t distance(const struct queue *queue, uint32_t from, uint32_t to)
{
	return to >= from ? to - from : to + queue->entries - from;
}

/* Whether any request has yet to be reaped. */
static inline bool is_outstanding(const struct queue *queue)
{
	const struct ringway_queue_control *control = queue->hot.control;

	return control->sq_tail != control->cq_head || queue->done_count || queue->splits_live;
}

/* queue.c */
uint32_t ringway_queue_room(const struct queue *queue);
void ringway_queue_release_completions(struct queue *queue);
void ringway_queue_tune(struct queue *queue);

/* enqueue.c */
bool ringway_backlog_enqueue(struct queue *queue);
void ringway_backlog_drop(struct queue *queue);

/* reap.c */
void ringway_queue_finish(struct queue *queue, unsigned int id, int error, uint32_t status);
void ringway_queue_collect(struct queue *queue, int stop_error);

/* recover.c */
void ringway_queue_follow_word(struct queue *queue);
int ringway_queue_restart(struct queue *queue);
void ringway_queue_refuse_next(struct queue *queue, int error);

#pragma GCC visibility pop

#endif
