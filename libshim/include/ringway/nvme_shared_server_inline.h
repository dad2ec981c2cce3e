/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * What a waiting thread does for all the others when it wins a shared queue's
 * try-lock. Nothing here is for programs to name.
 *
 * Only this server touches the rings. So commands need not be written in the order
 * of their tickets, and a reset needs no other thread's consent.
 */
#ifndef RINGWAY_NVME_SHARED_SERVER_INLINE_H
#define RINGWAY_NVME_SHARED_SERVER_INLINE_H

/* Out of line, so that the common path keeps its values in registers. */
#define RINGWAY_SHARED_RARE static RINGWAY_ANYWHERE __attribute__((noinline, unused))

/* The last dword of a completion: its id, and above that its phase and its status. */
RINGWAY_SHARED_HELPER uint32_t *ringway_shared_verdict(struct ringway_shared_queue *queue,
						       uint32_t index)
{
	return (uint32_t *)(queue->completions + index) + 3;
}

RINGWAY_SHARED_HELPER uint32_t ringway_shared_state_of(struct ringway_shared_slot *slot)
{
	return ringway_load(&slot->state, RINGWAY_RELAXED);
}

RINGWAY_SHARED_HELPER void ringway_shared_hand_over(struct ringway_shared_slot *slot,
						    int32_t failure)
{
	if (failure)
		slot->failure = failure;
	/* Release: the owner must find the failure, or the data that the server has acquired. */
	ringway_store(&slot->state, failure ? RINGWAY_SHARED_FAILED : RINGWAY_SHARED_DONE,
		      RINGWAY_RELEASE);
}

/*
 * A running GPU kernel may see a device's writes out of order, but a read by that
 * device comes after them all. So reads that have completed wait for one more
 * command, the fence, which the controller has to fetch from the GPU's memory.
 */
RINGWAY_SHARED_HELPER void ringway_shared_land(struct ringway_shared_queue *queue,
					       struct ringway_shared_slot *slot, uint32_t status)
{
	slot->failure = (int32_t)status;
	ringway_store(&slot->state, RINGWAY_SHARED_LANDED, RINGWAY_RELAXED);
	if (slot != &queue->slots[queue->depth]) {
		slot->next = queue->landed;
		queue->landed = slot;
		return;
	}
	while (queue->fencing) {
		slot = queue->fencing;
		queue->fencing = slot->next;
		ringway_shared_hand_over(slot, slot->failure);
	}
}

/* Takes a completion of any kind. The controller's ids are not trusted. */
RINGWAY_SHARED_HELPER void ringway_shared_complete(struct ringway_shared_queue *queue, uint32_t id,
						   uint32_t status)
{
	uint32_t code = status & RINGWAY_STATUS_CODE_MASK, state;
	struct ringway_shared_slot *slot;

	/* Only the module deletes a queue, and it is about to say why. */
	if (id > queue->depth || code == RINGWAY_STATUS_QUEUE_DELETED)
		return;
	slot = &queue->slots[id];
	state = ringway_shared_state_of(slot);
	if (state != RINGWAY_SHARED_SENT && state != RINGWAY_SHARED_WATCHED)
		return;

	if (code)
		queue->tally->errors++;
	else
		status = 0;
	if (queue->fenced && slot->command.opcode == RINGWAY_OP_READ)
		ringway_shared_land(queue, slot, status);
	else
		ringway_shared_hand_over(slot, (int32_t)status);
}

/* Takes every new completion from @head on, and returns the head after them. */
RINGWAY_SHARED_RARE uint32_t ringway_shared_collect_slowly(struct ringway_shared_queue *queue,
							   uint32_t head)
{
	for (;;) {
		/* Acquire: the data must not be read before the phase bit. */
		uint32_t verdict = ringway_load_outside(ringway_shared_verdict(queue, head));

		if ((verdict >> 16 & 1) != queue->phase)
			break;
		ringway_shared_complete(queue, verdict & 0xffff, verdict >> 17);
		if (head++ > queue->depth) {
			head = 0;
			queue->phase ^= 1;
		}
	}
	if (queue->landed && !queue->fencing) {
		queue->fencing = queue->landed;
		queue->landed = NULL;
		ringway_shared_mark_ready(queue, &queue->slots[queue->depth]);
	}
	return head;
}

/* Passes on every new completion, with one doorbell write. This loop takes the plain ones. */
RINGWAY_SHARED_HELPER void ringway_shared_collect(struct ringway_shared_queue *queue)
{
	const uint32_t first = queue->head, depth = queue->depth, fresh = queue->phase << 16;
	uint32_t head = first, *verdict = ringway_shared_verdict(queue, head);

	for (;; head++, verdict += 4) {
		/* Just the id, for a new completion without an error. Acquire: as above. */
		uint32_t id = ringway_load_outside(verdict) ^ fresh;

		if (id & 1U << 16)
			break;
		if (ringway_unlikely(id >= depth || head > depth || queue->fenced ||
				     ringway_shared_state_of(&queue->slots[id]) !=
					     RINGWAY_SHARED_SENT)) {
			head = ringway_shared_collect_slowly(queue, head);
			break;
		}
		ringway_shared_hand_over(&queue->slots[id], 0);
	}
	if (head != first) {
		queue->head = head;
		ringway_shared_ring(queue->cq_doorbell, head);
	}
}

/* Acquire: the commands were written before they were marked. */
RINGWAY_SHARED_HELPER struct ringway_shared_slot *ringway_shared_take_ready(
	struct ringway_shared_queue *queue)
{
	return ringway_exchange(&queue->ready, NULL, RINGWAY_ACQUIRE);
}

RINGWAY_SHARED_RARE struct ringway_shared_slot *ringway_shared_await_link(
	struct ringway_shared_queue *queue, struct ringway_shared_slot *slot)
{
	for (uint32_t round = 0;; round++) {
		struct ringway_shared_slot *next = ringway_load(&slot->next, RINGWAY_ACQUIRE);

		if (next != slot)
			return next;
		ringway_shared_pause(queue, round);
	}
}

/* The owner of a ready slot may still be one store away from linking it. */
RINGWAY_SHARED_HELPER struct ringway_shared_slot *ringway_shared_next_ready(
	struct ringway_shared_queue *queue, struct ringway_shared_slot *slot)
{
	struct ringway_shared_slot *next = ringway_load(&slot->next, RINGWAY_ACQUIRE);

	return ringway_likely(next != slot) ? next : ringway_shared_await_link(queue, slot);
}

/* Sends every ready command, with one doorbell write. The ring has room for all slots. */
RINGWAY_SHARED_HELPER void ringway_shared_dispatch(struct ringway_shared_queue *queue)
{
	struct ringway_shared_slot *slot;
	uint32_t tail;

	if (!ringway_load(&queue->ready, RINGWAY_RELAXED))
		return;
	slot = ringway_shared_take_ready(queue);
	tail = queue->tail;
	do {
		queue->commands[tail] = slot->command;
		ringway_tally_command(queue->tally, slot->command.opcode,
				      (slot->command.count_and_flags & 0xffff) + 1);
		ringway_store(&slot->state, RINGWAY_SHARED_SENT, RINGWAY_RELAXED);
		if (ringway_unlikely(tail++ > queue->depth))
			tail = 0;
		slot = ringway_shared_next_ready(queue, slot);
	} while (slot);

	queue->tail = tail;
	queue->tally->doorbells++;
	ringway_shared_ring(queue->sq_doorbell, tail);
}

/* The controller has let go. Ends what it had, keeps what is only ready, and asks to go on. */
RINGWAY_SHARED_HELPER void ringway_shared_stop(struct ringway_shared_queue *queue, uint32_t word)
{
	for (uint32_t id = 0; id <= queue->depth; id++) {
		uint32_t state = ringway_shared_state_of(&queue->slots[id]);

		if (state >= RINGWAY_SHARED_SENT && state <= RINGWAY_SHARED_LANDED)
			ringway_shared_hand_over(&queue->slots[id],
						 -(int32_t)RINGWAY_QUEUE_ERROR(word));
	}
	for (uint32_t index = 0; queue->owns_rings && index < queue->depth + 2; index++)
		ringway_store(ringway_shared_verdict(queue, index), 0, RINGWAY_RELAXED);

	queue->tail = 0;
	queue->head = 0;
	queue->phase = 1;
	queue->watched = 0;
	queue->landed = NULL;
	queue->fencing = NULL;
	ringway_store_outside(&queue->mailbox->timed_out, 0);
	ringway_store_outside(&queue->mailbox->cleared, word);
}

/* A second has passed. The rule for time-outs is that of every other queue. */
RINGWAY_SHARED_HELPER void ringway_shared_tick(struct ringway_shared_queue *queue)
{
	uint32_t watched = 0;

	for (uint32_t id = 0; id <= queue->depth; id++)
		watched += ringway_shared_state_of(&queue->slots[id]) == RINGWAY_SHARED_WATCHED;
	if (watched && watched == queue->watched) {
		if (++queue->stalled_ticks >= queue->timeout_ticks)
			ringway_store_outside(&queue->mailbox->timed_out, 1);
		return;
	}

	queue->stalled_ticks = 0;
	queue->watched = watched;
	for (uint32_t id = 0; !watched && id <= queue->depth; id++) {
		if (ringway_shared_state_of(&queue->slots[id]) == RINGWAY_SHARED_SENT) {
			ringway_store(&queue->slots[id].state, RINGWAY_SHARED_WATCHED,
				      RINGWAY_RELAXED);
			queue->watched++;
		}
	}
}

/* Empties the list of ready slots. With a @failure they end, and else they are marked again. */
RINGWAY_SHARED_HELPER void ringway_shared_sift(struct ringway_shared_queue *queue, int32_t failure)
{
	struct ringway_shared_slot *slot, *next;

	for (slot = ringway_shared_take_ready(queue); slot; slot = next) {
		next = ringway_shared_next_ready(queue, slot);
		/* A fence that was not sent before a stop has nothing left to wait for it. */
		if (slot == &queue->slots[queue->depth])
			continue;
		if (failure)
			ringway_shared_hand_over(slot, failure);
		else
			ringway_shared_mark_ready(queue, slot);
	}
}

/* Serves a queue that has stopped, or whose word has changed. Returns whether it is running. */
RINGWAY_SHARED_RARE bool ringway_shared_follow_word(struct ringway_shared_queue *queue,
						    uint32_t word)
{
	int32_t error = RINGWAY_QUEUE_ERROR(word);

	if (word != queue->word) {
		if (!RINGWAY_QUEUE_ERROR(queue->word))
			ringway_shared_collect(queue);
		if (error) {
			ringway_shared_sift(queue, 0);
			ringway_shared_stop(queue, word);
		} else {
			ringway_shared_tick(queue);
		}
		queue->word = word;
		/* The keeper never makes a word that is final without an error. */
		queue->running_word = error ? RINGWAY_SHARED_FINAL : word;
	}
	if (word & RINGWAY_SHARED_FINAL)
		ringway_shared_sift(queue, -error);
	return !error;
}

/* Serves the queue, unless another thread is doing so. Returns whether this one did. */
RINGWAY_SHARED_HELPER bool ringway_shared_serve(struct ringway_shared_queue *queue, bool collect)
{
	uint32_t word;

	if (ringway_unlikely(ringway_exchange(&queue->serving, 1, RINGWAY_ACQUIRE)))
		return false;

	/* Acquire: the last completions of a stopped queue come before the word. */
	word = ringway_load_outside(&queue->mailbox->word);
	if (ringway_likely(word == queue->running_word) ||
	    ringway_shared_follow_word(queue, word)) {
		if (collect)
			ringway_shared_collect(queue);
		ringway_shared_dispatch(queue);
	}
	ringway_store(&queue->serving, 0, RINGWAY_RELEASE);
	return true;
}

#endif
