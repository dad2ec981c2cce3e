/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Endpoints that start alone and gain peers at any time, for runtimes that pass
 * addresses around instead of starting all ranks together.
 *
 * Such an endpoint numbers its peers itself: it is its own rank 0, and each new
 * peer gets the next number, which ringway_am_size() then counts. Either side
 * may connect, or both. The other learns of it in a poll, and needs to do nothing.
 * All of <ringway/am.h> works, and a wait goes on when no peer is left, because
 * another may come. Collectives give -ENOTSUP.
 */
#ifndef RINGWAY_AM_PEERS_H
#define RINGWAY_AM_PEERS_H

#include <ringway/am_group.h>

#ifdef __cplusplus
extern "C" {
#endif

/* For ringway_am_open(): listen on UDP, so that peers can be on other machines. */
#define RINGWAY_AM_OPEN_REMOTE 1U

/*
 * Names one endpoint, and is the same bytes wherever it is asked for. It holds
 * that endpoint's key, so give it only to those who may send to it.
 */
struct ringway_am_ticket {
	unsigned char bytes[64];
};

/*
 * Makes an endpoint without peers, for ringway_am_leave() to free. @options may be
 * NULL; its name, rank, size and allgather must be zero. A pair's rings have the
 * smaller of the two sides' sizes, which by default shrink from 512 KiB after
 * eight peers.
 */
int ringway_am_open(struct ringway_context *context, const struct ringway_am_options *options,
		    unsigned int flags, struct ringway_endpoint **endpoint);

/* The ticket of @rank, which is 0 for the endpoint itself. */
int ringway_am_ticket(const struct ringway_endpoint *endpoint, unsigned int rank,
		      struct ringway_am_ticket *ticket);

/*
 * Returns the rank of @ticket's endpoint, which becomes a peer unless it is one
 * already. It never waits, and sending can start at once. A peer that turns out
 * to be gone or out of reach departs. Gives -EINVAL for a damaged ticket, and
 * -ENOSPC once the endpoint has had 1,023 peers.
 */
int ringway_am_connect(struct ringway_endpoint *endpoint, const struct ringway_am_ticket *ticket);

#ifdef __cplusplus
}
#endif

#endif
