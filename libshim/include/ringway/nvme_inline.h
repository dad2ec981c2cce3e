/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The fast paths of <ringway/nvme.h>. Nothing here is for programs to name.
 *
 * They handle the common case with few tests, because the library arranges for
 * one of those tests to fail whenever anything else needs doing.
 *
 * Command ids need no free list: each unused submission entry holds a free id.
 * When N commands have completed the controller has fetched the first N entries,
 * so the id of completion N goes into submission entry N.
 */
#ifndef RINGWAY_NVME_INLINE_H
#define RINGWAY_NVME_INLINE_H

/* A device sees stores in program order here, so release and acquire are barriers enough. */
#if !defined(__x86_64__) && !defined(__i386__)
#error "Ringway's NVMe queues are written for x86"
#endif

/* The type and value of an NVMe status, without the retry and log bits above them. */
#define RINGWAY_STATUS_CODE_MASK     0x7ff
#define RINGWAY_STATUS_QUEUE_DELETED 0x008

/* The negative errno for an NVMe status. Media errors are ENODATA, as in Linux's block layer. */
static inline RINGWAY_ANYWHERE int ringway_status_error(uint32_t status)
{
	switch (status & RINGWAY_STATUS_CODE_MASK) {
	case 0x000:
		return 0;
	case 0x001:
		return -EOPNOTSUPP;
	case 0x002:
		return -EINVAL;
	case 0x00b:
		return -ENXIO;
	case 0x020:
	case 0x182:
		return -EROFS;
	case 0x080:
		return -ERANGE;
	case 0x081:
		return -ENOSPC;
	case 0x082:
		return -EBUSY;
	case 0x083:
		return -EBADE;
	case 0x280:
	case 0x281:
	case 0x286:
	case 0x287:
		return -ENODATA;
	default:
		return -EIO;
	}
}

/* What lets the inline path take a read, or a write. */
struct ringway_queue_gate {
	size_t view_offset; /* direct: of the drive's view in a buffer; else of the empty one */
	uint64_t drive_bit; /* guarded: the drive's in a buffer's @mapped; else 0 */
};

/* An array of tags, by command id, follows this struct. */
struct ringway_queue {
	struct ringway_queue_control *control;
	char *submissions; /* the ring: on the page after @control, unless it is in a buffer */
	const __u32 *word;
	const struct ringway_cqe *completions;
	__u32 *sq_doorbell;
	struct ringway_queue_gate gates[2];
	uint64_t blocks;
	uint64_t page_starts; /* a page's worth of blocks fits on the drive from any block below */
	uint64_t block_size;
	size_t stride; /* of the submission ring */
	uint32_t page_blocks;
	uint32_t max_transfer_blocks;
	uint32_t last; /* the index of the rings' last entry, which only the library wraps */
	uint32_t tail_limit; /* the inline path enqueues up to here */
	uint32_t reap_word; /* it reaps while *@word equals this */
	uint32_t submit_word; /* it rings @sq_doorbell while *@word equals this */
};

int ringway_queue_transfer_slowly(struct ringway_queue *queue, struct ringway_buffer *buffer,
				  size_t offset, uint64_t block, uint32_t count, uint64_t tag,
				  unsigned int opcode, unsigned int flags);
void ringway_queue_submit_slowly(struct ringway_queue *queue);
unsigned int ringway_queue_reap_slowly(struct ringway_queue *queue,
				       struct ringway_completion *completions, unsigned int max);

RINGWAY_HELPER uint64_t *ringway_queue_tags(struct ringway_queue *queue)
{
	return (uint64_t *)(queue + 1);
}

RINGWAY_HELPER char *ringway_queue_entries(struct ringway_queue_control *control)
{
	return (char *)control + RINGWAY_NVME_PAGE_SIZE;
}

/* The id in submission entry @index. It is at the same place in both kinds of entry. */
RINGWAY_HELPER __u16 *ringway_queue_id_at(struct ringway_queue *queue, size_t index)
{
	return (__u16 *)(queue->submissions + index * queue->stride +
			 offsetof(struct ringway_sqe, id));
}

/* Writes entry @index of a guarded queue, and returns its id. */
RINGWAY_HELPER unsigned int ringway_queue_put_request(struct ringway_queue_control *control,
						      size_t index, unsigned int opcode,
						      unsigned int flags, uint32_t buffer_id,
						      size_t offset, uint64_t block, uint32_t count)
{
	struct ringway_request *request = (struct ringway_request *)ringway_queue_entries(control) +
					  index;

	request->opcode = (__u8)opcode;
	request->flags = (__u8)flags;
	request->count = count;
	request->block = block;
	request->offset = offset;
	request->buffer = buffer_id;
	return request->id;
}

/* Writes entry @index of a direct queue, and returns its id. */
RINGWAY_HELPER unsigned int ringway_queue_put_command(struct ringway_queue *queue, size_t index,
						      unsigned int opcode, unsigned int flags,
						      uint64_t block, uint32_t count, __u64 prp1,
						      __u64 prp2)
{
	struct ringway_sqe *command = (struct ringway_sqe *)queue->submissions + index;
	struct ringway_queue_control *control = queue->control;

	command->opcode = (__u8)opcode;
	command->prp1 = prp1;
	command->block = block;
	command->count_and_flags = (count - 1) | flags * RINGWAY_SQE_FUA;
	command->prp2 = prp2;
	ringway_tally_command(&control->tally, opcode, count);
	return command->id;
}

RINGWAY_ANYWHERE RINGWAY_HELPER bool ringway_range_fits(uint64_t start, uint64_t length,
							uint64_t size)
{
	return length <= size && start <= size - length;
}

/* Whether a read or write is sound, and fits in one command. */
RINGWAY_HELPER bool ringway_queue_is_one_command(const struct ringway_queue *queue,
						 const struct ringway_buffer *buffer, size_t offset,
						 uint64_t block, uint32_t count)
{
	return count - 1 < queue->max_transfer_blocks && (offset + buffer->skew) % 4 == 0 &&
	       ringway_range_fits(block, count, queue->blocks) &&
	       ringway_range_fits(offset, count * queue->block_size, buffer->length);
}

/* Writes a read or write as entry @index of a direct queue, and returns its id. */
RINGWAY_HELPER unsigned int ringway_queue_put_transfer(struct ringway_queue *queue, size_t index,
						       unsigned int opcode, unsigned int flags,
						       const struct ringway_buffer *buffer,
						       const __u64 *addresses, size_t offset,
						       uint64_t block, uint32_t count)
{
	uint64_t start = buffer->skew + offset, end = start + count * queue->block_size;
	uint32_t first = (uint32_t)(start / RINGWAY_NVME_PAGE_SIZE);
	uint32_t last = (uint32_t)((end - 1) / RINGWAY_NVME_PAGE_SIZE);

	return ringway_queue_put_command(queue, index, opcode, flags, block, count,
					 addresses[first] + start % RINGWAY_NVME_PAGE_SIZE,
					 ringway_second_prp(addresses, buffer->page_count, first,
							    last));
}

/* Writes a read or write as entry @tail and returns its id, or -1 to leave it to the library. */
RINGWAY_HELPER long ringway_queue_put_inline(struct ringway_queue *queue, uint32_t tail,
					     unsigned int opcode, unsigned int flags,
					     const struct ringway_buffer *buffer, size_t offset,
					     uint64_t block, uint32_t count)
{
	const struct ringway_queue_gate *gate = &queue->gates[opcode == RINGWAY_OP_WRITE];
	const struct ringway_buffer_view *view =
		(const struct ringway_buffer_view *)((const char *)buffer + gate->view_offset);
	struct ringway_queue_control *control = queue->control;

	if (ringway_unlikely(tail == queue->tail_limit || flags & ~RINGWAY_FUA))
		return -1;

	/* Each acquire is for the view's addresses, which another thread may just have stored. */
	if (ringway_likely(offset < __atomic_load_n(&view->limit, __ATOMIC_ACQUIRE)) &&
	    ringway_likely(offset % RINGWAY_NVME_PAGE_SIZE == 0) &&
	    ringway_likely(count - 1 < queue->page_blocks) &&
	    ringway_likely(block < queue->page_starts))
		return ringway_queue_put_command(queue, tail, opcode, flags, block, count,
						 view->addresses[offset / RINGWAY_NVME_PAGE_SIZE],
						 0);

	if (ringway_unlikely(!ringway_queue_is_one_command(queue, buffer, offset, block, count)))
		return -1;
	if (__atomic_load_n(&buffer->mapped, __ATOMIC_RELAXED) & gate->drive_bit)
		return ringway_queue_put_request(control, tail, opcode, flags, buffer->id, offset,
						 block, count);
	if (ringway_unlikely(!__atomic_load_n(&view->addresses, __ATOMIC_ACQUIRE)))
		return -1;
	return ringway_queue_put_transfer(queue, tail, opcode, flags, buffer, view->addresses,
					  offset, block, count);
}

RINGWAY_HELPER int ringway_queue_transfer(struct ringway_queue *queue,
					  struct ringway_buffer *buffer, size_t offset,
					  uint64_t block, uint32_t count, uint64_t tag,
					  unsigned int opcode, unsigned int flags)
{
	struct ringway_queue_control *control = queue->control;
	uint32_t tail = control->sq_tail;
	long id = ringway_queue_put_inline(queue, tail, opcode, flags, buffer, offset, block,
					   count);

	if (ringway_unlikely(id < 0))
		return ringway_queue_transfer_slowly(queue, buffer, offset, block, count, tag,
						     opcode, flags);
	ringway_queue_tags(queue)[id] = tag;
	control->sq_tail = tail + 1;
	return 0;
}

RINGWAY_INLINE int ringway_queue_read(struct ringway_queue *queue, struct ringway_buffer *buffer,
				      size_t offset, uint64_t block, uint32_t count, uint64_t tag)
{
	return ringway_queue_transfer(queue, buffer, offset, block, count, tag, RINGWAY_OP_READ, 0);
}

RINGWAY_INLINE int ringway_queue_write(struct ringway_queue *queue, struct ringway_buffer *buffer,
				       size_t offset, uint64_t block, uint32_t count,
				       unsigned int flags, uint64_t tag)
{
	return ringway_queue_transfer(queue, buffer, offset, block, count, tag, RINGWAY_OP_WRITE,
				      flags);
}

RINGWAY_HELPER void ringway_queue_ring(struct ringway_queue *queue)
{
	struct ringway_queue_control *control = queue->control;
	uint32_t tail = control->sq_tail;

	if (ringway_unlikely(tail == control->sq_rung))
		return;
	control->sq_rung = tail;
	control->tally.doorbells++;
	/* Release: the commands and their data must be written before the doorbell. */
	__atomic_store_n((volatile __u32 *)queue->sq_doorbell, tail, __ATOMIC_RELEASE);
}

RINGWAY_INLINE void ringway_queue_submit(struct ringway_queue *queue)
{
	if (ringway_likely(__atomic_load_n(queue->word, __ATOMIC_RELAXED) == queue->submit_word))
		ringway_queue_ring(queue);
	else
		ringway_queue_submit_slowly(queue);
}

RINGWAY_INLINE unsigned int ringway_queue_reap(struct ringway_queue *queue,
					       struct ringway_completion *completions,
					       unsigned int max)
{
	struct ringway_queue_control *control = queue->control;
	const uint32_t head = control->cq_head;
	const __u16 phase = (__u16)control->cq_phase;
	const struct ringway_cqe *entry = queue->completions + head;
	const size_t stride = queue->stride;
	char *free_id = (char *)ringway_queue_id_at(queue, head);
	unsigned int count, bound = queue->last - head;

	if (ringway_unlikely(__atomic_load_n(queue->word, __ATOMIC_RELAXED) != queue->reap_word))
		return ringway_queue_reap_slowly(queue, completions, max);

	bound = bound < max ? bound : max;
	for (count = 0; count < bound; count++, entry++, free_id += stride) {
		__u16 id;

		/* Acquire: neither the id nor the data may be read before the phase bit. */
		if (__atomic_load_n(&entry->status, __ATOMIC_ACQUIRE) != phase)
			break;
		id = entry->id;
		*(__u16 *)free_id = id;
		completions[count].tag = ringway_queue_tags(queue)[id];
		/* One store for the error and the status. */
		__builtin_memset((char *)&completions[count] + sizeof(uint64_t), 0,
				 sizeof(uint64_t));
	}
	/* Release: the entries must have been read before the controller may reuse them. */
	__atomic_store_n(&control->cq_head, head + count, __ATOMIC_RELEASE);

	/* A new entry that the loop left is an error, or the ring's last. */
	if (count < max &&
	    ringway_unlikely(!((__atomic_load_n(&entry->status, __ATOMIC_RELAXED) ^ phase) & 1)))
		count += ringway_queue_reap_slowly(queue, completions + count, max - count);
	return count;
}

#endif
