/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A controller on a host thread, which is also its shared queue's keeper, and the
 * work that threads give it. This compiles as C and as CUDA. Its DMA addresses are
 * host pointers, and it completes commands in random order.
 */
#ifndef RINGWAY_TESTS_SOFT_DRIVE_H
#define RINGWAY_TESTS_SOFT_DRIVE_H

#include <err.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include <ringway/nvme_shared.h>

#define SOFT_BLOCK   512
#define SOFT_WORDS   (SOFT_BLOCK / 8)
#define SOFT_ENTRIES (RINGWAY_SHARED_MAX_DEPTH + 2)

/* Reads of every so-manyth block fail. The last block's never completes. */
#define SOFT_FLAW_EVERY 61
#define SOFT_LOST_BLOCK ((1ULL << 40) - 1)

/* All of it is in memory that the threads can reach. */
struct soft_drive {
	struct ringway_sqe commands[SOFT_ENTRIES];
	struct ringway_cqe completions[SOFT_ENTRIES];
	struct ringway_shared_mailbox mailbox;
	uint64_t scratch[SOFT_WORDS];
	uint32_t sq_doorbell, cq_doorbell;

	uint32_t entries;
	uint32_t reset_every; /* commands; 0 for never */
	bool posts_data; /* data arrives only when the next command is fetched */
	bool off;

	/* The rest is the controller's own. */
	struct ringway_sqe held[SOFT_ENTRIES], posted[SOFT_ENTRIES];
	uint32_t held_count, posted_count, head, tail, phase, word, seed;
	bool busy[SOFT_ENTRIES];
	bool has_lost;
	uint64_t fetched, resets;
};

/* What one thread saw. */
struct soft_tally {
	uint32_t good, flawed, reset, wrong;
};

RINGWAY_SHARED_HELPER uint64_t soft_word(uint64_t block, uint32_t index)
{
	return block * SOFT_WORDS + index + 1;
}

RINGWAY_SHARED_HELPER bool soft_holds(const uint64_t *data, uint64_t block)
{
	for (uint32_t i = 0; i < SOFT_WORDS; i++)
		if (data[i] != soft_word(block, i))
			return false;
	return true;
}

/* One thread's reads, into its own block of buffer 0, which is at @data. */
RINGWAY_SHARED_HELPER struct soft_tally soft_work(struct ringway_shared_queue *queue,
						  const uint64_t *data, uint32_t thread,
						  uint32_t rounds)
{
	struct soft_tally tally = { 0, 0, 0, 0 };

	for (uint32_t round = 0; round < rounds; round++) {
		uint64_t block = (uint64_t)thread * rounds + round + 1;
		bool flawed = block % SOFT_FLAW_EVERY == 0;
		int error = ringway_shared_read(queue, 0, (uint64_t)thread * SOFT_BLOCK, block, 1);

		if (error == -ECONNRESET)
			tally.reset++;
		else if (flawed && error == -ENODATA)
			tally.flawed++;
		else if (!flawed && !error && soft_holds(data + (size_t)thread * SOFT_WORDS, block))
			tally.good++;
		else
			tally.wrong++;
	}
	return tally;
}

static inline void soft_transfer(const struct ringway_sqe *command)
{
	uint64_t *data = (uint64_t *)(uintptr_t)command->prp1;

	for (uint32_t i = 0; i < SOFT_WORDS; i++)
		data[i] = soft_word(command->block, i);
}

static inline void soft_flush_posted(struct soft_drive *drive)
{
	while (drive->posted_count)
		soft_transfer(&drive->posted[--drive->posted_count]);
}

static inline void soft_announce(struct soft_drive *drive, uint32_t error)
{
	drive->word = (drive->word / RINGWAY_SHARED_TICK + 1) * RINGWAY_SHARED_TICK | error;
	__atomic_store_n(&drive->mailbox.word, drive->word, __ATOMIC_RELEASE);
}

static inline bool soft_is_off(struct soft_drive *drive)
{
	return __atomic_load_n(&drive->off, __ATOMIC_RELAXED);
}

static inline void soft_reset(struct soft_drive *drive, uint32_t error)
{
	soft_flush_posted(drive);
	soft_announce(drive, error);
	while (__atomic_load_n(&drive->mailbox.cleared, __ATOMIC_ACQUIRE) != drive->word &&
	       !soft_is_off(drive))
		sched_yield();

	__atomic_store_n(&drive->sq_doorbell, 0, __ATOMIC_RELAXED);
	__atomic_store_n(&drive->cq_doorbell, 0, __ATOMIC_RELAXED);
	memset(drive->busy, 0, sizeof(drive->busy));
	drive->held_count = 0;
	drive->head = 0;
	drive->tail = 0;
	drive->phase = 1;
	drive->has_lost = false;
	drive->resets++;
	soft_announce(drive, 0);
}

static inline void soft_fetch(struct soft_drive *drive)
{
	struct ringway_sqe command = drive->commands[drive->head];

	if (command.opcode != RINGWAY_OP_READ || command.nsid != 1 || command.count_and_flags ||
	    command.id >= drive->entries || drive->busy[command.id])
		errx(1, "entry %u is malformed, or its id is in flight", drive->head);
	soft_flush_posted(drive);
	drive->head = (drive->head + 1) % drive->entries;
	drive->busy[command.id] = true;
	if (command.block == SOFT_LOST_BLOCK)
		drive->has_lost = true;
	else
		drive->held[drive->held_count++] = command;

	if (drive->reset_every && ++drive->fetched % drive->reset_every == 0)
		soft_reset(drive, ECONNRESET);
}

static inline void soft_complete(struct soft_drive *drive)
{
	struct ringway_sqe *chosen = &drive->held[rand_r(&drive->seed) % drive->held_count];
	struct ringway_sqe command = *chosen;
	uint32_t status = command.block && command.block % SOFT_FLAW_EVERY == 0 ? 0x281 : 0;
	uint32_t *verdict = (uint32_t *)&drive->completions[drive->tail] + 3;

	*chosen = drive->held[--drive->held_count];
	drive->busy[command.id] = false;
	if (drive->posts_data && !status)
		drive->posted[drive->posted_count++] = command;
	else if (!status)
		soft_transfer(&command);

	drive->tail = (drive->tail + 1) % drive->entries;
	if (drive->tail == __atomic_load_n(&drive->cq_doorbell, __ATOMIC_ACQUIRE))
		errx(1, "the completion ring overflowed");
	__atomic_store_n(verdict, command.id | drive->phase << 16 | status << 17, __ATOMIC_RELEASE);
	drive->phase ^= !drive->tail;
}

/* Time passes only while a command is lost, and then as fast as it can. */
static inline void *soft_run(void *argument)
{
	struct soft_drive *drive = (struct soft_drive *)argument;

	while (!soft_is_off(drive)) {
		if (drive->head != __atomic_load_n(&drive->sq_doorbell, __ATOMIC_ACQUIRE)) {
			soft_fetch(drive);
		} else if (drive->held_count) {
			soft_complete(drive);
		} else if (__atomic_load_n(&drive->mailbox.timed_out, __ATOMIC_RELAXED)) {
			soft_reset(drive, ETIMEDOUT);
		} else {
			if (drive->has_lost)
				soft_announce(drive, 0);
			sched_yield();
		}
	}
	return NULL;
}

/* Describes a queue on the zeroed @drive, and its @slots, but sets no pointer to memory of its own. */
static inline void soft_describe(struct soft_drive *drive, uint32_t depth,
				 struct ringway_shared_queue *queue,
				 struct ringway_shared_slot *slots)
{
	drive->entries = depth + 2;
	drive->phase = 1;
	memset(queue, 0, sizeof(*queue));
	queue->mailbox = &drive->mailbox;
	queue->commands = drive->commands;
	queue->completions = drive->completions;
	queue->sq_doorbell = &drive->sq_doorbell;
	queue->cq_doorbell = &drive->cq_doorbell;
	queue->blocks = SOFT_LOST_BLOCK + 1;
	queue->block_size = SOFT_BLOCK;
	queue->max_transfer_blocks = 1;
	queue->page_blocks = 1;
	queue->page_starts = SOFT_LOST_BLOCK;
	queue->phase = 1;
	queue->depth = depth;
	queue->buffer_count = 1;
	queue->timeout_ticks = 3;
	queue->owns_rings = true;
	queue->fenced = drive->posts_data;
	/* Near the end, so that the tickets wrap. */
	queue->entered = UINT32_MAX - 1000;
	queue->left = queue->entered;

	memset(slots, 0, (depth + 1) * sizeof(*slots));
	for (uint32_t id = 0; id <= depth; id++) {
		slots[id].command.id = (__u16)id;
		slots[id].command.nsid = 1;
	}
	slots[depth].command.opcode = RINGWAY_OP_READ;
	slots[depth].command.prp1 = (uintptr_t)drive->scratch;
}

/* Describes the page-aligned @data, with room for its pages' @addresses. */
static inline struct ringway_shared_buffer soft_buffer(void *data, size_t length, __u64 *addresses)
{
	struct ringway_shared_buffer buffer = { addresses, length, length, 0,
						(uint32_t)(length / RINGWAY_NVME_PAGE_SIZE) };

	for (size_t i = 0; i < buffer.page_count; i++)
		addresses[i] = (uintptr_t)data + i * RINGWAY_NVME_PAGE_SIZE;
	return buffer;
}

#endif
