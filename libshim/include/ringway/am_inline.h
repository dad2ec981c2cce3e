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

/**
 * struct ringway_am_route - the way to one rank
 * @tail: where the next record goes
 * @limit: the fast path's records end before this
 * @express: this side's two slots
 * @watched: the receiver's flag for this side
 * @turn: the channel's turn
 * @try_express: the rank has sent something since its slots were last found
 *               full. A stream gives them up, and with that the cost of looking.
 */
struct ringway_am_route {
	__u64 *tail;
	__u64 *limit;
	struct ringway_am_slot *express;
	const __u8 *watched;
	unsigned int turn;
	bool try_express;
} __attribute__((__aligned__(64)));

/* The two headers where a rank's next message can appear. */
struct ringway_am_watch {
	const __u64 *record;
	const __u64 *express;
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
int ringway_am_poll_slow(struct ringway_endpoint *endpoint);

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

		/* A rank that has departed watches nothing. */
		if (ringway_likely(ringway_am_peek(watched) &&
				   ringway_am_put(route, route->limit, handler, payload, length)))
			return ringway_am_notify(endpoint, to, watched);
	}
	return ringway_am_send_slow(endpoint, to, handler, payload, length, wait);
}

RINGWAY_HELPER bool ringway_am_watch_has_news(const struct ringway_am_watch *watch)
{
	return ringway_am_peek(watch->record) | ringway_am_peek(watch->express);
}

/* Whether a poll has anything to do. */
RINGWAY_HELPER bool ringway_am_has_work(struct ringway_endpoint *endpoint)
{
	unsigned int i;

	if (ringway_unlikely(--endpoint->countdown < 0 || ringway_am_peek(endpoint->rung)))
		return true;
	for (i = 0; i < endpoint->watch_count; i++)
		if (ringway_am_watch_has_news(&endpoint->watches[i]))
			return true;
	return false;
}

#ifdef __cplusplus
}
#endif

#endif
