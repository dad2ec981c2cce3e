/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The workings of the inline calls in am.h. Programs do not call these.
 * <linux/ringway_am.h> has the protocol.
 */
#ifndef RINGWAY_AM_INLINE_H
#define RINGWAY_AM_INLINE_H

#include <string.h>

#include <linux/ringway_am.h>
#include <ringway/core.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Handler numbers are below this. The library keeps the rest of the byte for itself. */
#define RINGWAY_AM_HANDLERS 250

#define RINGWAY_AM_MAX_WATCHES 8

/* How many polls expect the answer to a message, and how many of those an answer from near by. */
#define RINGWAY_AM_ANSWER_POLLS 32
#define RINGWAY_AM_NEAR_POLLS	2

/**
 * struct ringway_am_route - the way to one rank
 * @tail: where the next record goes
 * @limit: the fast path's records end before this
 * @express: this side's two slots
 * @watched: the receiver's flag for this side
 * @turn: the channel's turn
 * @try_express: the rank has sent something since its slots were last found
 *               full. A stream gives them up, and with that the cost of looking.
 * @answer_polls: for how many more polls an answer to the last message is expected
 * @sent_express: that message went by a slot
 */
struct ringway_am_route {
	__u64 *tail;
	__u64 *limit;
	struct ringway_am_slot *express;
	const __u8 *watched;
	unsigned int turn;
	bool try_express;
	unsigned char answer_polls;
	bool sent_express;
} __attribute__((__aligned__(64)));

/* The two headers where a rank's next message can appear, and the way back to it. */
struct ringway_am_watch {
	const __u64 *record;
	__u64 *express;
	struct ringway_am_route *route;
};

/**
 * struct ringway_endpoint - the part of a rank that inline calls use
 * @rank: its number
 * @size: the number of ranks
 * @countdown: polls until the library has chores to do
 * @watch_count: how many of @watches are in use
 * @rung: its doorbell's flag, for the channels that it does not watch
 * @routes: by rank
 * @watches: the channels that have been busy of late
 */
struct ringway_endpoint {
	unsigned int rank;
	unsigned int size;
	int countdown;
	unsigned int watch_count;
	const __u8 *rung;
	struct ringway_am_route *routes;
	struct ringway_am_watch watches[RINGWAY_AM_MAX_WATCHES];
};

int ringway_am_send_slow(struct ringway_endpoint *endpoint, unsigned int to, unsigned int handler,
			 const void *payload, size_t length, bool wait);
int ringway_am_notify_slow(struct ringway_endpoint *endpoint, unsigned int to);
int ringway_am_poll_slow(struct ringway_endpoint *endpoint, bool tell);
int ringway_am_poll_from(struct ringway_endpoint *endpoint, unsigned int index);

#define ringway_am_peek(pointer) __atomic_load_n(pointer, __ATOMIC_RELAXED)

RINGWAY_HELPER __u64 *ringway_am_record_end(__u64 *record, size_t length)
{
	return record + RINGWAY_AM_RECORD_BYTES(length) / sizeof(*record);
}

/* Publishes the record at the tail, whose body is written. */
RINGWAY_HELPER void ringway_am_publish(struct ringway_am_route *route, __u64 *record, __u64 header)
{
	__u64 *next = ringway_am_record_end(record, RINGWAY_AM_LENGTH(header));

	__atomic_store_n(next, 0, __ATOMIC_RELAXED);
	/* The header must overtake neither the body nor the zero after it. */
	__atomic_store_n(record, header, __ATOMIC_RELEASE);
	route->tail = next;
	route->answer_polls = RINGWAY_AM_ANSWER_POLLS;
	route->sent_express = false;
}

RINGWAY_HELPER bool ringway_am_put_express(struct ringway_am_route *route, __u64 header,
					   const void *payload, size_t length)
{
	struct ringway_am_slot *slot = &route->express[RINGWAY_AM_SLOT(route->turn)];

	/* The new payload must not overtake the receiver's reading of the old one. */
	if (__atomic_load_n(&slot->header, __ATOMIC_ACQUIRE)) {
		route->try_express = false;
		return false;
	}
	if (length)
		memcpy(&slot->payload, payload, length);
	/* The header must overtake neither the payload nor earlier records. */
	__atomic_store_n(&slot->header, header, __ATOMIC_RELEASE);
	route->turn = RINGWAY_AM_NEXT_TURN(route->turn);
	route->answer_polls = RINGWAY_AM_ANSWER_POLLS;
	route->sent_express = true;
	return true;
}

/* Writes a short message, unless it would end at or after @limit. */
RINGWAY_HELPER bool ringway_am_put(struct ringway_am_route *route, const __u64 *limit,
				   unsigned int handler, const void *payload, size_t length)
{
	__u64 header = RINGWAY_AM_HEADER(route->turn, RINGWAY_AM_SHORT, handler, length);
	__u64 *record = route->tail;

	if (ringway_unlikely(ringway_am_record_end(record, length) >= limit))
		return false;
	if (length <= RINGWAY_AM_MAX_EXPRESS && route->try_express &&
	    ringway_am_put_express(route, header, payload, length))
		return true;
	if (length)
		memcpy(record + 1, payload, length);
	ringway_am_publish(route, record, header);
	return true;
}

/* A receiver that has departed watches nothing, so its senders go the slow way. */
RINGWAY_HELPER bool ringway_am_put_fast(struct ringway_am_route *route, unsigned int handler,
					const void *payload, size_t length)
{
	return ringway_am_peek(route->watched) &&
	       ringway_am_put(route, route->limit, handler, payload, length);
}

/* Makes sure that the receiver will notice what has been published. */
RINGWAY_HELPER int ringway_am_notify(struct ringway_endpoint *endpoint, unsigned int to,
				     const __u8 *watched)
{
	/* The look must not precede the publishing. A sleeper's membarrier() sees to the CPU. */
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	if (ringway_likely(ringway_am_peek(watched)))
		return 0;
	return ringway_am_notify_slow(endpoint, to);
}

RINGWAY_HELPER int ringway_am_send_fast(struct ringway_endpoint *endpoint, unsigned int to,
					unsigned int handler, const void *payload, size_t length,
					bool wait)
{
	if (ringway_likely(to < endpoint->size && handler < RINGWAY_AM_HANDLERS &&
			   length <= RINGWAY_AM_MAX_SHORT)) {
		struct ringway_am_route *route = &endpoint->routes[to];
		const __u8 *watched = route->watched;

		if (ringway_likely(ringway_am_put_fast(route, handler, payload, length)))
			return ringway_am_notify(endpoint, to, watched);
	}
	return ringway_am_send_slow(endpoint, to, handler, payload, length, wait);
}

RINGWAY_HELPER void ringway_am_relax(void)
{
#if defined(__x86_64__) || defined(__i386__)
	__builtin_ia32_pause();
#elif defined(__aarch64__)
	__asm__ volatile("isb");
#endif
}

/*
 * An express answer costs one move of the line of slots if the asker gets the
 * line back ready for writing. From a near CPU a load does that. From a far one,
 * whose answers take longer, a load would only share the line, so later looks
 * are exchanges that change nothing.
 */
RINGWAY_HELPER __u64 ringway_am_look_for_answer(const struct ringway_am_watch *watch)
{
	struct ringway_am_route *route = watch->route;
	__u64 header = 0;

	if (--route->answer_polls >= RINGWAY_AM_ANSWER_POLLS - RINGWAY_AM_NEAR_POLLS ||
	    !route->sent_express)
		return ringway_am_peek(watch->express);
	__atomic_compare_exchange_n(watch->express, &header, 0, false, __ATOMIC_RELAXED,
				    __ATOMIC_RELAXED);
	return header;
}

/* Starts on a short payload and the header after it together, before the handler asks. */
RINGWAY_HELPER void ringway_am_prefetch(const __u64 *record)
{
	unsigned int offset;

	for (offset = 64; offset <= RINGWAY_AM_RECORD_BYTES(RINGWAY_AM_MAX_SHORT); offset += 64)
		__builtin_prefetch((const char *)record + offset);
}

RINGWAY_HELPER bool ringway_am_has_news(const struct ringway_am_watch *watch)
{
	bool answer_due = watch->route->answer_polls;
	__u64 record;

	if (answer_due ? ringway_am_look_for_answer(watch) : ringway_am_peek(watch->express))
		return true;
	record = ringway_am_peek(watch->record);
	if (RINGWAY_AM_LENGTH(record) > RINGWAY_AM_MAX_EXPRESS)
		ringway_am_prefetch(watch->record);
	/* Each look takes the line from the rank that is writing the answer into it. */
	if (!record && answer_due)
		ringway_am_relax();
	return record;
}

/* With @tell, a departure that the program has not heard of is an error. */
RINGWAY_HELPER int ringway_am_poll_fast(struct ringway_endpoint *endpoint, bool tell)
{
	unsigned int i;

	if (ringway_unlikely(--endpoint->countdown < 0 || ringway_am_peek(endpoint->rung)))
		return ringway_am_poll_slow(endpoint, tell);
	for (i = 0; i < endpoint->watch_count; i++)
		if (ringway_am_has_news(&endpoint->watches[i]))
			return ringway_am_poll_from(endpoint, i);
	return 0;
}

#ifdef __cplusplus
}
#endif

#endif
