/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Active messages: a handler number and a payload, delivered once and in order
 * from each rank to each rank, itself included.
 *
 * Handlers run inside this rank's own calls that poll or can wait, sends among
 * them, and never inside one another. A handler may send, and its sends never
 * wait. The calls that poll or wait fail there with -EDEADLK.
 *
 * A rank departs when it leaves, exits or is killed. What it had sent is still
 * delivered. After that, calls that depend on it fail with -EPIPE.
 */
#ifndef RINGWAY_AM_H
#define RINGWAY_AM_H

#include <ringway/am_group.h>
#include <ringway/am_inline.h>

#ifdef __cplusplus
extern "C" {
#endif

/* For ringway_am_receive(): any rank, or any handler number. */
#define RINGWAY_AM_ANY (~0U)

/* @payload is aligned to 8 bytes, and lasts until the handler returns. */
typedef void (*ringway_am_handler)(struct ringway_endpoint *endpoint, unsigned int from,
				   const void *payload, size_t length, void *arg);

/* Returns where a payload of @length bytes is to land, or NULL to let the library choose. */
typedef void *(*ringway_am_placer)(struct ringway_endpoint *endpoint, unsigned int from,
				   size_t length, void *arg);

struct ringway_am_envelope {
	unsigned int from;
	unsigned int handler;
	size_t length;
};

/* The number of this rank. */
RINGWAY_INLINE unsigned int ringway_am_rank(const struct ringway_endpoint *endpoint)
{
	return endpoint->rank;
}

/* How many ranks there are, this one and the departed included. */
RINGWAY_INLINE unsigned int ringway_am_size(const struct ringway_endpoint *endpoint)
{
	return endpoint->size;
}

/*
 * Has @function handle the messages for @handler, starting now with those that
 * have come already; in a handler, once that has returned. Without a function they are kept for ringway_am_receive().
 */
int ringway_am_set_handler(struct ringway_endpoint *endpoint, unsigned int handler,
			   ringway_am_handler function, void *arg);

/*
 * Has @function place each payload above RINGWAY_AM_MAX_SHORT for @handler. It
 * gets the handler's argument, and the handler gets the place once it is full.
 * If the sender departs or fails first, the place is given up without a call.
 */
int ringway_am_set_placer(struct ringway_endpoint *endpoint, unsigned int handler,
			  ringway_am_placer function);

/*
 * Sends up to RINGWAY_AM_MAX_PAYLOAD bytes, which the caller may then reuse.
 * Waits while the ring is full. In a handler it queues a copy of what does not
 * fit, which later calls send on.
 */
RINGWAY_INLINE int ringway_am_send(struct ringway_endpoint *endpoint, unsigned int to,
				   unsigned int handler, const void *payload, size_t length)
{
	return ringway_am_send_fast(endpoint, to, handler, payload, length, true);
}

/*
 * The same, but never waits and runs no handler. Gives -EAGAIN if the message
 * cannot start now; if a long one can, the rest is queued as in a handler.
 */
RINGWAY_INLINE int ringway_am_try_send(struct ringway_endpoint *endpoint, unsigned int to,
				       unsigned int handler, const void *payload, size_t length)
{
	return ringway_am_send_fast(endpoint, to, handler, payload, length, false);
}

/*
 * Gives space in which to build a payload for @to: in the ring itself if there
 * is room and @length is below a quarter of it. Until the commit or the cancel,
 * only handlers can send to @to, and nobody can reserve for it (-EBUSY).
 */
int ringway_am_reserve(struct ringway_endpoint *endpoint, unsigned int to, size_t length,
		       void **payload);

/*
 * The same, but only in the ring, so that the commit never waits. It first lowers
 * @length to what one record holds, which is at least 900 bytes. Gives -EAGAIN if
 * there is no room now.
 */
int ringway_am_try_reserve(struct ringway_endpoint *endpoint, unsigned int to, size_t *length,
			   void **payload);

/* Sends the first @length bytes of the reservation. After -EINVAL it is still open. */
int ringway_am_commit(struct ringway_endpoint *endpoint, unsigned int to, unsigned int handler,
		      size_t length);

/* Gives the reservation up. */
int ringway_am_cancel(struct ringway_endpoint *endpoint, unsigned int to);

/*
 * Waits until every queued message is in its ring, where it outlives this process,
 * or has been dropped because its receiver has departed. Even with no time to wait,
 * it sends at once what the module is gathering for other machines.
 */
int ringway_am_flush(struct ringway_endpoint *endpoint, int timeout_ms);

/*
 * Delivers messages that have come, and returns how many. It and
 * ringway_am_wait() give -EPIPE once for each departure, and then carry on.
 */
RINGWAY_INLINE int ringway_am_poll(struct ringway_endpoint *endpoint)
{
	return ringway_am_poll_fast(endpoint, true);
}

/*
 * Polls, and later sleeps, until it has delivered a message. Gives -ETIMEDOUT,
 * or -EPIPE if every other rank has departed. Signals do not interrupt it.
 */
int ringway_am_wait(struct ringway_endpoint *endpoint, int timeout_ms);

/*
 * Waits for the oldest message from @from for @handler, which has no function,
 * and copies its payload to @buffer. Other messages are handled or kept.
 * @envelope may be NULL. With -EMSGSIZE it is filled in, and the message stays.
 * After any failure the contents of @buffer are undefined.
 */
int ringway_am_receive(struct ringway_endpoint *endpoint, unsigned int from, unsigned int handler,
		       void *buffer, size_t capacity, struct ringway_am_envelope *envelope,
		       int timeout_ms);

/* The rank that the last -EPIPE was about, or -1 if there has been none. */
int ringway_am_departed(const struct ringway_endpoint *endpoint);

/* How long a call polls in vain before it sleeps: 200 microseconds by default. */
void ringway_am_set_spin(struct ringway_endpoint *endpoint, int microseconds);

/* The descriptor for epoll. The endpoint owns it. */
int ringway_am_fd(const struct ringway_endpoint *endpoint);

/*
 * Makes the descriptor unreadable until there is something to poll for: a
 * message, a departure, or room where a send lacked it. Call it before each
 * sleep. If there is something already, the result is 1 and the descriptor
 * is readable at once.
 */
int ringway_am_arm(struct ringway_endpoint *endpoint);

#ifdef __cplusplus
}
#endif

#endif
