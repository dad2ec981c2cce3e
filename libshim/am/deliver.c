// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The receiving end of a channel: reads records in order, puts long payloads
 * together and runs handlers. A record that cannot be dealt with stays where it is.
 */
#include "am.h"

#define STREAM_MESSAGES 256
#define STREAM_PAUSES	64

int ringway_am_wake_stalled(struct endpoint *self, const struct peer *peer)
{
	/* The looks must not precede the news. The sleeper's membarrier() sees to the CPU. */
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	if (!ringway_am_peek(&peer->doorbell->asleep) ||
	    !ringway_am_peek(&peer->in.channel->stalled))
		return 0;
	return ringway_am_wake(self, peer);
}

static int release(struct endpoint *self, struct peer *peer)
{
	struct inbound *in = &peer->in;

	/* The sender must not get the space before this rank has read it. */
	__atomic_store_n(&in->channel->released, (in->head - in->channel->ring) * sizeof(*in->head),
			 __ATOMIC_RELEASE);
	in->release_at = in->head + peer->capacity / 4 / sizeof(*in->head);
	return ringway_am_wake_stalled(self, peer);
}

/* Returns 1 for the message, or an error. */
static inline int dispatch(struct endpoint *self, struct peer *peer, unsigned int number,
			   const void *payload, size_t length)
{
	const struct handler *handler = &self->handlers[number];

	if (ringway_unlikely(!handler->function)) {
		struct ringway_am_envelope envelope = { peer->rank, number, length };
		int err = ringway_am_keep(self, peer, &envelope, payload);

		self->own_messages += !err && number >= RINGWAY_AM_HANDLERS;
		return err ?: 1;
	}
	handler->function(&self->fast, peer->rank, payload, length, handler->arg);
	return 1;
}

/* Forgets an unfinished payload. */
void ringway_am_drop_assembly(struct endpoint *self, struct peer *peer)
{
	if (self->posted && self->posted->lander == peer)
		self->posted->lander = NULL;
	ringway_am_drop(self, peer->in.assembly);
	peer->in.assembly = NULL;
	peer->in.landing = NULL;
}

/* Leaves the landing NULL if the payload is @whole in the ring and can be used there. */
static int choose_landing(struct endpoint *self, struct peer *peer, unsigned int number,
			  size_t length, bool whole)
{
	struct ringway_am_envelope envelope = { peer->rank, number, length };
	const struct handler *handler = &self->handlers[number];
	struct inbound *in = &peer->in;
	bool posted;
	int err;

	ringway_am_drop_assembly(self, peer);
	if (handler->function && handler->placer && length > RINGWAY_AM_MAX_SHORT)
		in->landing = handler->placer(&self->fast, peer->rank, length, handler->arg);
	if (in->landing || whole)
		return 0;

	/*
	 * Even a payload that lands in a receive's buffer needs memory, should that give up.
	 * Only one that is to be kept is limited: the others are one for each sender at most.
	 */
	posted = !handler->function && ringway_am_claim_posted(self, peer, &envelope);
	err = handler->function || posted || self->leaving ?
		      0 :
		      ringway_am_check_room(self, self->kept_bytes, length);
	if (!err)
		err = ringway_am_hold(self, length, &in->assembly);
	if (err) {
		ringway_am_drop_assembly(self, peer);
		return err;
	}
	in->landing = posted ? self->posted->buffer : in->assembly->storage;
	return 0;
}

/* Returns 1 if the part completes a message, 0 if not, or an error. */
static int take_part(struct endpoint *self, struct peer *peer, __u64 header)
{
	struct inbound *in = &peer->in;
	const struct ringway_am_part *part = (void *)(in->head + 1);
	size_t length = RINGWAY_AM_LENGTH(header) - sizeof(*part);
	unsigned int number = RINGWAY_AM_HANDLER(header);
	int ret;

	if (!part->offset) {
		ret = choose_landing(self, peer, number, part->total, length == part->total);
		if (ret)
			return ret;
	}
	if (!in->landing)
		return dispatch(self, peer, number, part->data, length);

	memcpy(in->landing + part->offset, part->data, length);
	in->landed = part->offset + length;
	if (in->landed < part->total)
		return 0;

	ret = dispatch(self, peer, number, in->landing, in->landed);
	if (ret > 0)
		ringway_am_drop_assembly(self, peer);
	return ret;
}

/*
 * A receiver that keeps up with a stream takes each cache line from the sender
 * while it is half written, which slows both several times over. So when it has
 * caught up with a long one-way stream, it holds off for a microsecond or two.
 */
static void let_stream_run_ahead(struct peer *peer, int count)
{
	struct inbound *in = &peer->in;

	if (in->tail_at_streak != peer->out.route->tail) {
		in->tail_at_streak = peer->out.route->tail;
		in->streak = 0;
	}
	in->streak = MIN(in->streak + count, STREAM_MESSAGES);
	if (in->streak < STREAM_MESSAGES)
		return;
	for (int i = 0; i < STREAM_PAUSES; i++)
		ringway_am_relax();
	if (!ringway_am_peek(in->head))
		in->streak = 0;
}

/* The loop that a stream spends its time in. Stops at any record that needs more thought. */
static int take_shorts(struct endpoint *self, struct peer *peer, __u64 header)
{
	const __u16 expected = RINGWAY_AM_HEADER(peer->in.turn, RINGWAY_AM_SHORT, 0, 0);
	const __u64 *stop = peer->in.release_at;
	unsigned int from = peer->rank;
	__u64 *head = peer->in.head;
	int count = 0;

	do {
		const struct handler *handler = &self->handlers[RINGWAY_AM_HANDLER(header)];

		if (ringway_unlikely(!handler->function))
			break;
		handler->function(&self->fast, from, head + 1, RINGWAY_AM_LENGTH(header),
				  handler->arg);
		count++;
		head = ringway_am_record_end(head, RINGWAY_AM_LENGTH(header));
		if (head >= stop)
			break;
		/* The body must not be read before its header. */
		header = __atomic_load_n(head, __ATOMIC_ACQUIRE);
	} while ((__u16)header == expected);

	peer->in.head = head;
	if (count > 1 && !header && !peer->place.link)
		let_stream_run_ahead(peer, count);
	return count;
}

static int take_records(struct endpoint *self, struct peer *peer, __u64 header)
{
	unsigned int number = RINGWAY_AM_HANDLER(header);
	struct inbound *in = &peer->in;
	int ret;

	if (RINGWAY_AM_KIND(header) == RINGWAY_AM_WRAP) {
		in->head = in->channel->ring;
		return release(self, peer);
	}

	if (RINGWAY_AM_KIND(header) == RINGWAY_AM_SHORT && self->handlers[number].function)
		return take_shorts(self, peer, header);

	if (RINGWAY_AM_KIND(header) == RINGWAY_AM_PART)
		ret = take_part(self, peer, header);
	else
		ret = dispatch(self, peer, number, in->head + 1, RINGWAY_AM_LENGTH(header));
	if (ret >= 0)
		in->head = ringway_am_record_end(in->head, RINGWAY_AM_LENGTH(header));
	return ret;
}

static void free_slot(struct inbound *in, struct ringway_am_slot *slot)
{
	/* The sender must not get the slot before this rank has read it. */
	__atomic_store_n(&slot->header, 0, __ATOMIC_RELEASE);
	in->turn = RINGWAY_AM_NEXT_TURN(in->turn);
}

static void note_heard(struct peer *peer)
{
	peer->out.route->try_express = true;
	peer->out.route->answer_polls = 0;
}

/* Takes @peer's next message if that is an express one of @length for handler @number. */
bool ringway_am_take_word(struct peer *peer, unsigned int number, size_t length, __u64 *word)
{
	struct inbound *in = &peer->in;
	struct ringway_am_slot *slot = &in->express[RINGWAY_AM_SLOT(in->turn)];

	/* In the order of ringway_am_deliver(). */
	if (__atomic_load_n(&slot->header, __ATOMIC_ACQUIRE) !=
		    RINGWAY_AM_HEADER(in->turn, RINGWAY_AM_SHORT, number, length) ||
	    RINGWAY_AM_TURN(ringway_am_peek(in->head)) == in->turn)
		return false;
	*word = slot->payload;
	free_slot(in, slot);
	note_heard(peer);
	return true;
}

static int take_express(struct endpoint *self, struct peer *peer, struct ringway_am_slot *slot,
			__u64 header)
{
	int ret = dispatch(self, peer, RINGWAY_AM_HANDLER(header), &slot->payload,
			   RINGWAY_AM_LENGTH(header));

	if (ret > 0)
		free_slot(&peer->in, slot);
	return ret;
}

/* Takes the next message, part or run of short messages. Returns how many messages that was. */
int ringway_am_deliver(struct endpoint *self, struct peer *peer)
{
	struct inbound *in = &peer->in;
	struct ringway_am_slot *slot = &in->express[RINGWAY_AM_SLOT(in->turn)];
	/* In this order: whoever sees an express message also sees the records before it. */
	__u64 express = __atomic_load_n(&slot->header, __ATOMIC_ACQUIRE);
	__u64 record = __atomic_load_n(in->head, __ATOMIC_ACQUIRE);
	int count;

	if (RINGWAY_AM_TURN(record) != in->turn && !express)
		return 0;
	self->moved = true;
	note_heard(peer);
	if (RINGWAY_AM_TURN(record) != in->turn)
		return take_express(self, peer, slot, express);

	count = take_records(self, peer, record);
	if (count >= 0 && in->head >= in->release_at)
		return release(self, peer) ?: count;
	return count;
}
