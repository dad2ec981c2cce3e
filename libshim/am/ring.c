// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The sending end of a channel: finds room, writes records and tells the receiver. */
#include <sys/ioctl.h>

#include "am.h"

/* A long payload goes in a few parts, so that the receiver copies one out while the next goes in. */
#define PARTS	       4
#define MIN_PART_BYTES (8U << 10)
#define MAX_PART_BYTES (32U << 10)

#define CACHE_LINE   64
#define WINDOW_BYTES (32U << 10)

int ringway_am_wake(struct endpoint *self, const struct peer *peer)
{
	struct ringway_ioc_am_wake args;

	/* The look must not precede the news. The sleeper's membarrier() sees to the CPU. */
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	if (!ringway_am_peek(&peer->doorbell->asleep))
		return 0;
	args = (struct ringway_ioc_am_wake){ .rank = peer->place.seat };
	return ringway_ioctl(self->group.fd, RINGWAY_AM_WAKE, &args, "wake a rank");
}

static int push_link(struct endpoint *self, const struct peer *peer)
{
	if (ringway_likely(!ioctl(self->group.fd, RINGWAY_AM_PUSH, (unsigned long)peer->rank)))
		return 0;
	return ringway_fail_errno("cannot send to rank %u", peer->rank);
}

int ringway_am_notify_remote(struct endpoint *self, struct peer *peer)
{
	/* Either the module sees the record after it clears the flag, or this sees the flag clear. */
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	if (!ringway_am_peek(&peer->place.link->polled))
		return push_link(self, peer);
	if (ringway_unlikely(!peer->is_gathering)) {
		peer->is_gathering = true;
		SLIST_INSERT_HEAD(&self->gathering, peer, gathering);
	}
	return 0;
}

/* A rank that waits has no more messages to add to those that the module is gathering. */
int ringway_am_push_gathered(struct endpoint *self)
{
	struct peer *peer;
	int err = 0;

	while (!err && (peer = SLIST_FIRST(&self->gathering))) {
		SLIST_REMOVE_HEAD(&self->gathering, gathering);
		peer->is_gathering = false;
		if (ringway_am_peek(&peer->place.link->polled) && TAILQ_EMPTY(&peer->out.queue))
			err = push_link(self, peer);
	}
	return err;
}

int ringway_am_notify_slow(struct ringway_endpoint *endpoint, unsigned int to)
{
	struct endpoint *self = endpoint_of(endpoint);
	struct peer *peer = &self->peers[to];

	if (peer->place.link)
		return ringway_am_notify_remote(self, peer);
	/* The bell must not overtake the message, nor the summary the bell. */
	__atomic_store_n(&peer->doorbell->bells[peer->alias], 1, __ATOMIC_RELEASE);
	__atomic_store_n(&peer->doorbell->rung, 1, __ATOMIC_RELEASE);
	return ringway_am_wake(self, peer);
}

/* Notes what stopped a send, so that a sleep ends when either changes. */
void ringway_am_stall(struct peer *peer, __u32 released, __u8 congested)
{
	peer->out.stalled = true;
	peer->out.seen_released = released;
	peer->out.seen_congested = congested;
}

static bool fits(const struct outbound *out, size_t length)
{
	return ringway_am_record_end(out->route->tail, length) < out->limit;
}

static void wrap(struct outbound *out)
{
	struct ringway_am_route *route = out->route;

	poke(out->channel->ring, 0);
	/* The marker must not overtake the zero where it sends the receiver. */
	__atomic_store_n(route->tail, RINGWAY_AM_HEADER(route->turn, RINGWAY_AM_WRAP, 0, 0),
			 __ATOMIC_RELEASE);
	route->tail = out->channel->ring;
	out->window = route->tail;
}

/* Returns whether a record with a body of @length now fits at the tail. */
bool ringway_am_make_room(struct peer *peer, size_t length)
{
	struct outbound *out = &peer->out;
	__u64 *ring = out->channel->ring, *head;
	__u32 released;

	if (fits(out, length))
		return true;
	if (peer->place.link)
		ringway_am_size_link(peer);

	/* New records must not overtake the receiver's reading of the old ones. */
	released = __atomic_load_n(&out->channel->released, __ATOMIC_ACQUIRE);
	head = ring + released / sizeof(*ring);
	out->limit = head > out->route->tail ? head : ring + peer->capacity / sizeof(*ring);
	if (!fits(out, length) && head <= out->route->tail &&
	    ringway_am_record_end(ring, length) < head) {
		wrap(out);
		out->limit = head;
	}

	if (fits(out, length))
		return true;
	ringway_am_stall(peer, released, ringway_am_peek(&peer->doorbell->congested));
	return false;
}

/* Publishes the part at the tail, whose @length bytes of data are written. */
void ringway_am_publish_part(struct peer *peer, unsigned int handler, size_t total, size_t offset,
			     size_t length)
{
	struct ringway_am_route *route = peer->out.route;
	struct ringway_am_part *part = (void *)(route->tail + 1);

	part->total = total;
	part->offset = offset;
	ringway_am_publish(route, route->tail,
			   RINGWAY_AM_HEADER(route->turn, RINGWAY_AM_PART, handler,
					     sizeof(*part) + length));
}

static __u64 *free_space_end(const struct outbound *out, size_t bytes)
{
	__u64 *tail = out->route->tail;

	return tail + MIN(bytes / sizeof(*tail), (size_t)(out->limit - tail));
}

/*
 * Takes the cache lines of the next @bytes from the receiver by zeroing them,
 * which is much faster than the stores of records would. The line at the tail
 * is left alone, because the receiver is polling it.
 */
static void claim_lines(const struct outbound *out, size_t bytes)
{
	char *start = (char *)out->route->tail + CACHE_LINE;
	char *end = (char *)free_space_end(out, bytes);

	if (start < end)
		memset(start, 0, end - start);
}

/* In a conversation the pause for claiming would cost more than it saves. */
static void open_window(struct peer *peer)
{
	struct outbound *out = &peer->out;

	if (out->head_at_window == peer->in.head && !peer->place.link)
		claim_lines(out, WINDOW_BYTES);
	out->head_at_window = peer->in.head;
	out->window = free_space_end(out, WINDOW_BYTES);
}

static bool put_short(struct peer *peer, struct message *message)
{
	const struct ringway_am_envelope *envelope = &message->envelope;

	if (!ringway_am_make_room(peer, envelope->length))
		return false;
	if (ringway_am_record_end(peer->out.route->tail, envelope->length) >= peer->out.window)
		open_window(peer);
	ringway_am_put(peer->out.route, peer->out.limit, envelope->handler, message->payload,
		       envelope->length);
	message->done = envelope->length;
	return true;
}

/* A remote handler gets a payload that is one part straight from the ring, which saves a copy. */
static size_t part_bytes(const struct peer *peer, size_t total)
{
	size_t share = roundup(total / PARTS, MIN_PART_BYTES);

	if (peer->place.link && total <= ringway_am_max_part(peer))
		return total;
	return MIN(MIN(share, MAX_PART_BYTES), ringway_am_max_part(peer));
}

static bool put_part(struct peer *peer, struct message *message)
{
	const struct ringway_am_envelope *envelope = &message->envelope;
	size_t length = MIN(envelope->length - message->done, part_bytes(peer, envelope->length));
	struct ringway_am_part *part;

	if (!ringway_am_make_room(peer, sizeof(*part) + length))
		return false;
	part = (void *)(peer->out.route->tail + 1);
	memcpy(part->data, message->payload + message->done, length);
	ringway_am_publish_part(peer, envelope->handler, envelope->length, message->done, length);
	message->done += length;
	return true;
}

/* Writes as much of @message as fits. Returns -EAGAIN if some is left. */
int ringway_am_push(struct endpoint *self, struct peer *peer, struct message *message)
{
	bool is_short = message->envelope.length <= RINGWAY_AM_MAX_SHORT;
	int err;

	do {
		if (!(is_short ? put_short(peer, message) : put_part(peer, message)))
			return -EAGAIN;
		message->sent = message->done == message->envelope.length;
		self->moved = true;
		err = ringway_am_notify(&self->fast, peer->rank, peer->out.route->watched);
	} while (!err && !message->sent);
	/* Likely enough the next message is as long, and then it need not wait for its lines. */
	if (!is_short && message->sent && message->envelope.length <= MIN_PART_BYTES &&
	    !peer->place.link)
		claim_lines(&peer->out,
			    RINGWAY_AM_RECORD_BYTES(message->envelope.length) + CACHE_LINE);
	return err;
}
