// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Creating and closing queues, and steering their inline paths. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "nvme/queue.h"

/* No status word has the top bit. */
#define NO_WORD UINT32_MAX

/* How many more commands may be enqueued. A completion holds its place until it is reaped. */
uint32_t ringway_queue_room(const struct queue *queue)
{
	const struct ringway_queue_control *control = queue->hot.control;
	uint32_t oldest = queue->direct ? queue->released : control->cq_head;
	uint32_t used = distance(queue, oldest, control->sq_tail) + queue->done_count;

	return used < queue->hot.last ? queue->hot.last - used : 0;
}

/* Rings a direct queue's completion doorbell, which is put off until it matters. */
void ringway_queue_release_completions(struct queue *queue)
{
	uint32_t head = queue->hot.control->cq_head;

	if (!queue->direct || queue->released == head)
		return;
	queue->released = head;
	/* Release: the entries must have been read before the controller may reuse them. */
	__atomic_store_n((volatile __u32 *)(queue->doorbells + queue->layout.cq_doorbell), head,
			 __ATOMIC_RELEASE);
}

/* Tells the inline paths, and poll(), what they may do by themselves. Ends every slow path. */
void ringway_queue_tune(struct queue *queue)
{
	struct ringway_queue *hot = &queue->hot;
	uint32_t tail = hot->control->sq_tail;
	uint32_t room = queue->backlog.split || queue->final_error ? 0 : ringway_queue_room(queue);
	bool plain = !queue->stopped && !queue->done_count && !queue->splits_live &&
		     !queue->watched && !(queue->direct && queue->polled_by_caller);

	hot->tail_limit = room < hot->last - tail ? tail + room : hot->last;
	hot->reap_word = plain ? queue->word : NO_WORD;
	hot->submit_word = queue->direct && !queue->stopped ? queue->word : NO_WORD;
	__atomic_store_n(&hot->control->seen_word, queue->done_count ? NO_WORD : queue->word,
			 __ATOMIC_RELAXED);
}

static int map_rings(struct queue *queue)
{
	const struct ringway_ioc_queue_create *layout = &queue->layout;
	struct ringway_queue *hot = &queue->hot;

	hot->control = ringway_map(queue->fd, &layout->submission, PROT_READ | PROT_WRITE);
	if (!hot->control)
		return -errno;
	queue->status = ringway_map(queue->fd, &layout->completion, PROT_READ);
	if (!queue->status)
		return -errno;
	hot->word = &queue->status->word;
	if (queue->home) {
		hot->submissions = ringway_buffer_data(queue->home);
		hot->completions = (const void *)(hot->submissions + layout->cq_offset);
	} else {
		hot->submissions = ringway_queue_entries(hot->control);
		hot->completions = (const void *)((const char *)queue->status +
						  RINGWAY_NVME_PAGE_SIZE);
	}
	if (!queue->direct)
		return 0;

	queue->doorbells = ringway_map(queue->fd, &layout->doorbells, PROT_READ | PROT_WRITE);
	if (!queue->doorbells)
		return -errno;
	hot->sq_doorbell = (__u32 *)(queue->doorbells + layout->sq_doorbell);
	return 0;
}

static struct ringway_queue_gate make_gate(const struct queue *queue, bool open)
{
	unsigned int view = open && queue->direct ? queue->drive->view : RINGWAY_MAX_DRIVES;

	return (struct ringway_queue_gate){
		.view_offset = offsetof(struct ringway_buffer, views) +
			       view * sizeof(struct ringway_buffer_view),
		.drive_bit = open && !queue->direct ? 1ULL << queue->drive->view : 0,
	};
}

static int set_up(struct queue *queue)
{
	const struct ringway_drive_info *info = &queue->drive->info;
	struct ringway_queue *hot = &queue->hot;
	int err = map_rings(queue);

	if (err)
		return err;
	queue->slots = calloc(queue->entries, sizeof(*queue->slots));
	queue->splits = calloc(queue->entries, sizeof(*queue->splits));
	queue->done = calloc(queue->entries, sizeof(*queue->done));
	if (!queue->slots || !queue->splits || !queue->done)
		return ringway_fail_memory();

	hot->gates[0] = make_gate(queue, true);
	hot->gates[1] = make_gate(queue, queue->drive->writable);
	hot->blocks = info->blocks;
	hot->block_size = info->block_size;
	hot->page_blocks = RINGWAY_NVME_PAGE_SIZE / info->block_size;
	hot->page_starts = info->blocks > hot->page_blocks ? info->blocks - hot->page_blocks : 0;
	hot->max_transfer_blocks = info->max_transfer_blocks;
	hot->stride = queue->direct ? sizeof(struct ringway_sqe) : sizeof(struct ringway_request);
	hot->last = queue->entries - 1;
	for (uint32_t i = 0; i < queue->entries; i++)
		*ringway_queue_id_at(hot, i) = i;
	for (uint32_t i = 0; queue->home && i < queue->entries; i++)
		((struct ringway_sqe *)hot->submissions)[i].nsid = info->nsid;
	ringway_queue_tune(queue);
	return 0;
}

/* Takes over @home, whatever the result. */
static int make_queue(struct ringway_drive *drive, struct ringway_ioc_queue_create *layout,
		      struct ringway_buffer *home, struct ringway_queue **result)
{
	int err, fd = ringway_ioctl(drive->fd, RINGWAY_QUEUE_CREATE, layout, "create a queue");
	struct queue *queue;

	if (fd < 0) {
		ringway_home_leave(home);
		return fd;
	}
	queue = calloc(1, sizeof(*queue) + (layout->depth + 1) * sizeof(uint64_t));
	if (!queue) {
		close(fd);
		ringway_home_leave(home);
		return ringway_fail_memory();
	}

	ringway_reference_add(&drive->references);
	queue->drive = drive;
	queue->fd = fd;
	queue->direct = layout->header.flags & RINGWAY_QUEUE_DIRECT;
	queue->entries = layout->depth + 1;
	queue->layout = *layout;
	queue->home = home;
	err = set_up(queue);
	if (err) {
		ringway_queue_close(&queue->hot);
		return err;
	}
	*result = &queue->hot;
	return 0;
}

int ringway_queue_create(struct ringway_drive *drive, unsigned int depth, unsigned int flags,
			 struct ringway_queue **result)
{
	struct ringway_ioc_queue_create layout = { .header.flags = flags, .depth = depth };

	if (flags & RINGWAY_QUEUE_POLLED)
		return ringway_fail(-EOPNOTSUPP, "RINGWAY_QUEUE_POLLED is for shared queues");
	return make_queue(drive, &layout, NULL, result);
}

static size_t ring_bytes(unsigned int depth, size_t entry_size)
{
	size_t bytes = ((size_t)depth + 1) * entry_size;

	return bytes + -bytes % RINGWAY_NVME_PAGE_SIZE;
}

size_t ringway_queue_size(unsigned int depth)
{
	return ring_bytes(depth, sizeof(struct ringway_sqe)) +
	       ring_bytes(depth, sizeof(struct ringway_cqe));
}

int ringway_queue_create_in(struct ringway_drive *drive, unsigned int depth,
			    struct ringway_buffer *home, struct ringway_queue **result)
{
	struct ringway_ioc_queue_create layout = {
		.header.flags = RINGWAY_QUEUE_DIRECT | RINGWAY_QUEUE_POLLED,
		.depth = depth,
		.ring_buffer = home->id,
		.cq_offset = ring_bytes(depth, sizeof(struct ringway_sqe)),
	};
	int err = ringway_drive_check_buffer(drive, home) ?:
			  ringway_home_take(home, ringway_queue_size(depth));

	if (err)
		return err;
	memset(ringway_buffer_data(home), 0, ringway_queue_size(depth));
	return make_queue(drive, &layout, home, result);
}

void ringway_queue_close(struct ringway_queue *hot)
{
	struct queue *queue;

	if (!hot)
		return;
	queue = to_queue(hot);
	if (!ringway_context_is_inherited(queue->drive->context)) {
		struct ringway_ioc_header header = {};

		/* Closing is not enough while a child of fork() has the descriptor too. */
		ringway_ioctl(queue->fd, RINGWAY_QUEUE_END, &header, "end the queue");
		ringway_backlog_drop(queue);
		ringway_unmap(queue->doorbells, &queue->layout.doorbells);
		ringway_unmap(queue->status, &queue->layout.completion);
		ringway_unmap(hot->control, &queue->layout.submission);
	}
	close(queue->fd);

	ringway_home_leave(queue->home);
	ringway_buffer_unregister(queue->bounce);
	ringway_drive_close(queue->drive);
	free(queue->done);
	free(queue->splits);
	free(queue->slots);
	free(queue);
}

int ringway_queue_get_counters(struct ringway_queue *hot, struct ringway_queue_counters *counters,
			       bool reset)
{
	struct ringway_ioc_queue_counters args = {
		.header.flags = reset ? RINGWAY_COUNTERS_RESET : 0,
	};
	int err = ringway_ioctl(to_queue(hot)->fd, RINGWAY_QUEUE_COUNTERS, &args,
				"read the queue's counters");

	if (!err)
		*counters = args.counters;
	return err;
}
