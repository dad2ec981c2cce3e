// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Lays out and fills in the memory of a set of shared queues, which may be a GPU's. */
#include <stdlib.h>
#include <string.h>

#include "nvme/shared.h"

#define ALIGNMENT	_Alignof(struct ringway_shared_queue)
#define MAX_BLOCK_BYTES (64 << 10)

/* A power of two, so that a ring never straddles a GPU's page or a huge one. */
static size_t ring_span(size_t bytes)
{
	size_t span = RINGWAY_NVME_PAGE_SIZE;

	while (span < bytes)
		span *= 2;
	return span;
}

static size_t reserve(struct plan *plan, size_t bytes)
{
	size_t start = plan->size;

	plan->size += (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
	return start;
}

static size_t address_bytes(const struct ringway_buffer *buffer)
{
	return (buffer->page_count + ringway_list_count(buffer->page_count)) * sizeof(__u64);
}

struct plan ringway_shared_plan(const struct ringway_shared_config *config)
{
	size_t count = (size_t)config->drive_count * config->queues_per_drive, addresses = 0;
	size_t entries = (size_t)config->depth + 2;
	struct plan plan = {
		.sq_span = ring_span(entries * sizeof(struct ringway_sqe)),
		.cq_span = ring_span(entries * sizeof(struct ringway_cqe)),
	};

	for (unsigned int i = 0; i < config->buffer_count; i++)
		addresses += address_bytes(config->buffers[i]);

	reserve(&plan, count * plan.sq_span);
	plan.completions = reserve(&plan, count * plan.cq_span);
	plan.scratch = reserve(&plan, MAX_BLOCK_BYTES);
	plan.set = reserve(&plan, sizeof(struct ringway_shared_set));
	plan.queues = reserve(&plan, count * sizeof(struct ringway_shared_queue));
	plan.slots = reserve(&plan, count * (entries - 1) * sizeof(struct ringway_shared_slot));
	plan.buffers = reserve(&plan, sizeof(struct ringway_shared_buffer) * config->drive_count *
					      config->buffer_count);
	plan.addresses = reserve(&plan, config->drive_count * addresses);
	plan.size += -plan.size % RINGWAY_NVME_PAGE_SIZE;
	return plan;
}

size_t ringway_shared_size(const struct ringway_shared_config *config)
{
	return ringway_shared_plan(config).size;
}

static int transfer(const struct ringway_shared *shared, void *to, const void *from, size_t length)
{
	int err = 0;

	if (shared->config.peer)
		err = shared->peer.copy(to, from, length);
	else
		memcpy(to, from, length);
	return err ? ringway_fail(err, "cannot copy the queues to or from the peer") : 0;
}

/* Empties the rings in the home, before any controller knows of them. */
int ringway_shared_clear(struct ringway_shared *shared)
{
	void *zeroes = calloc(1, shared->plan.scratch);
	int err = zeroes ? transfer(shared, shared->base, zeroes, shared->plan.scratch) :
			   ringway_fail_memory();

	free(zeroes);
	return err;
}

static struct ringway_shared_buffer view_of(const struct ringway_buffer *buffer,
					    const struct ringway_drive *drive)
{
	return (struct ringway_shared_buffer){ buffer->views[drive->view].addresses,
					       buffer->views[drive->view].limit, buffer->length,
					       buffer->skew, buffer->page_count };
}

static void describe_buffers(const struct ringway_shared *shared, char *image)
{
	struct ringway_shared_buffer *view = (void *)(image + shared->plan.buffers);
	const struct ringway_shared_config *config = &shared->config;
	size_t at = shared->plan.addresses;

	for (unsigned int drive = 0; drive < config->drive_count; drive++) {
		for (unsigned int i = 0; i < config->buffer_count; i++, view++) {
			*view = view_of(config->buffers[i], config->drives[drive]);
			memcpy(image + at, view->addresses, address_bytes(config->buffers[i]));
			view->addresses = (void *)(shared->base + at);
			at += address_bytes(config->buffers[i]);
		}
	}
}

static struct ringway_shared_queue *queue_at(const struct ringway_shared *shared, char *base,
					     unsigned int index)
{
	return (struct ringway_shared_queue *)(base + shared->plan.queues) + index;
}

static struct ringway_shared_slot *slots_at(const struct ringway_shared *shared, char *base,
					    unsigned int index)
{
	return (struct ringway_shared_slot *)(base + shared->plan.slots) +
	       (size_t)index * (shared->config.depth + 1);
}

static void describe_queue(const struct ringway_shared *shared, char *image, unsigned int index)
{
	const struct ringway_shared_config *config = &shared->config;
	unsigned int drive_index = index / config->queues_per_drive;
	const struct ringway_drive *drive = config->drives[drive_index];
	struct ringway_shared_queue *queue = queue_at(shared, image, index);
	struct ringway_shared_slot *slots = slots_at(shared, image, index);
	uint32_t page_blocks = RINGWAY_NVME_PAGE_SIZE / drive->info.block_size;
	const struct member *member = &shared->members[index];

	*queue = (struct ringway_shared_queue){
		.slots = slots_at(shared, shared->base, index),
		.buffers = (struct ringway_shared_buffer *)(shared->base + shared->plan.buffers) +
			   (size_t)drive_index * config->buffer_count,
		.mailbox = &shared->thread_mailboxes[index],
		.commands = (void *)ringway_queue_entries(member->control),
		.completions = (void *)((char *)member->status + RINGWAY_NVME_PAGE_SIZE),
		.sq_doorbell = (void *)(member->thread_doorbells + member->layout.sq_doorbell),
		.cq_doorbell = (void *)(member->thread_doorbells + member->layout.cq_doorbell),
		.tally = &member->control->tally,
		.blocks = drive->info.blocks,
		.block_size = drive->info.block_size,
		.max_transfer_blocks = drive->info.max_transfer_blocks,
		.page_blocks = page_blocks,
		.page_starts = drive->info.blocks > page_blocks ? drive->info.blocks - page_blocks :
								  0,
		.depth = config->depth,
		.buffer_count = config->buffer_count,
		.timeout_ticks = member->layout.timeout_seconds,
		.writable = drive->writable,
		.phase = 1,
	};
	for (unsigned int id = 0; id <= config->depth; id++)
		slots[id].command = (struct ringway_sqe){ .id = id, .nsid = drive->info.nsid };

	if (config->home) {
		queue->owns_rings = true;
		queue->commands = (void *)(shared->base + member->layout.sq_offset);
		queue->completions = (void *)(shared->base + member->layout.cq_offset);
	}
	if (config->home && config->peer) {
		struct ringway_shared_buffer home = view_of(config->home, drive);
		struct ringway_shared_prps prps = ringway_shared_point(&home, shared->plan.scratch,
								       drive->info.block_size);
		struct ringway_sqe *fence = &slots[config->depth].command;

		queue->tally = &queue_at(shared, shared->base, index)->own_tally;
		queue->fenced = true;
		fence->opcode = RINGWAY_OP_READ;
		fence->prp1 = prps.first;
		fence->prp2 = prps.second;
	}
}

/* Builds all but the rings on the host, with the threads' addresses in it, and copies it over. */
int ringway_shared_publish(struct ringway_shared *shared)
{
	const struct plan *plan = &shared->plan;
	char *image = aligned_alloc(ALIGNMENT, plan->size);
	int err;

	if (!image)
		return ringway_fail_memory();
	memset(image + plan->set, 0, plan->size - plan->set);
	*(struct ringway_shared_set *)(image + plan->set) = (struct ringway_shared_set){
		queue_at(shared, shared->base, 0),
		shared->config.drive_count,
		shared->config.queues_per_drive,
	};
	describe_buffers(shared, image);
	for (unsigned int i = 0; i < shared->count; i++)
		describe_queue(shared, image, i);

	err = transfer(shared, shared->base + plan->set, image + plan->set, plan->size - plan->set);
	shared->published = !err;
	free(image);
	return err;
}

/* Gives the module what a peer's threads have counted. */
void ringway_shared_fetch_tallies(struct ringway_shared *shared)
{
	struct ringway_queue_tally tally;

	for (unsigned int i = 0; shared->config.peer && shared->published && i < shared->count; i++)
		if (!shared->peer.copy(&tally, &queue_at(shared, shared->base, i)->own_tally,
				       sizeof(tally)))
			shared->members[i].control->tally = tally;
}

const struct ringway_shared_set *ringway_shared_get_set(const struct ringway_shared *shared)
{
	return (const void *)(shared->base + shared->plan.set);
}
