/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGWAY_NET_SOCKET_H
#define RINGWAY_NET_SOCKET_H

#include <linux/ringway_address.h>
#include <linux/skbuff.h>
#include <net/ipv6.h>

/**
 * struct ringway_udp - a UDP socket that no process can reach
 * @receive: set by the owner. Takes each datagram, in softirq and on any CPU,
 *           and frees it. The data start after the UDP header, may be empty and
 *           need not be linear. The checksum has been verified, if there is one.
 * @coalesce: set by the owner if @receive can take several datagrams in one
 *            skb, which then has the size of each in gso_size
 * @bulk: how many more small datagrams end the coalescing
 * @address: what it is bound to
 * @socket: NULL while it is not open. It holds its network namespace.
 */
struct ringway_udp {
	void (*receive)(struct ringway_udp *udp, struct sk_buff *skb);
	bool coalesce;
	unsigned int bulk;
	struct ringway_address address;
	struct socket *socket;
};

int ringway_udp_open(struct ringway_udp *udp, const struct ringway_address *address);
void ringway_udp_close(struct ringway_udp *udp);

static inline const struct in6_addr *ringway_address_ip6(const struct ringway_address *address)
{
	return (const struct in6_addr *)address->ip;
}

static inline bool ringway_address_is_v4(const struct ringway_address *address)
{
	return ipv6_addr_v4mapped(ringway_address_ip6(address));
}

#endif
