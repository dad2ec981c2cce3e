/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGWAY_NET_PATH_H
#define RINGWAY_NET_PATH_H

#include <net/dst.h>

#include "net/socket.h"

/**
 * struct ringway_path - the way from a socket to one peer
 * @udp: set by the owner: the socket
 * @peer: set by the owner: an address of the same family
 * @confirmed: set by the owner when the peer has answered, which spares the next hop a probe
 * @route: the cached route, or NULL
 * @cookie: tells whether an IPv6 route is stale
 * @source: the address that datagrams come from
 *
 * The owner serialises all calls on one path, with bottom halves off. None sleeps.
 */
struct ringway_path {
	struct ringway_udp *udp;
	struct ringway_address peer;
	bool confirmed;
	struct dst_entry *route;
	u32 cookie;
	struct in6_addr source;
};

int ringway_path_check(struct ringway_path *path);
struct sk_buff *ringway_path_alloc(const struct ringway_path *path, unsigned int linear);
void ringway_path_send(struct ringway_path *path, struct sk_buff *skb, unsigned int segment,
		       u8 ecn);
void ringway_path_forget(struct ringway_path *path);

#endif
