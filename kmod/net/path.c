// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Sends datagrams from any context, over a cached route and below the socket layer. */
#include <net/ip.h>
#include <net/ip6_checksum.h>
#include <net/ip6_fib.h>
#include <net/ip6_route.h>
#include <net/route.h>
#include <net/udp.h>

#include "net/path.h"

#define MAX_IP_PACKET 65535U

static bool is_v6(const struct ringway_path *path)
{
	return IS_REACHABLE(CONFIG_IPV6) && !ringway_address_is_v4(&path->peer);
}

static struct dst_entry *find_route4(struct ringway_path *path, struct sock *sk)
{
	const struct ringway_address *local = &path->udp->address;
	struct rtable *route;
	struct flowi4 flow;

	route = ip_route_output_ports(sock_net(sk), &flow, sk, path->peer.ip[3], local->ip[3],
				      htons(path->peer.port), htons(local->port), IPPROTO_UDP, 0,
				      sk->sk_bound_dev_if);
	if (IS_ERR(route))
		return ERR_CAST(route);
	if (route->rt_flags & (RTCF_BROADCAST | RTCF_MULTICAST)) {
		ip_rt_put(route);
		return ERR_PTR(-EACCES);
	}
	ipv6_addr_set_v4mapped(flow.saddr, &path->source);
	return &route->dst;
}

static struct dst_entry *find_route6(struct ringway_path *path, struct sock *sk)
{
	struct flowi6 flow = {
		.flowi6_oif = path->peer.interface ?: sk->sk_bound_dev_if,
		.flowi6_mark = sk->sk_mark,
		.flowi6_uid = sk->sk_uid,
		.flowi6_proto = IPPROTO_UDP,
		.daddr = *ringway_address_ip6(&path->peer),
		.saddr = *ringway_address_ip6(&path->udp->address),
		.fl6_dport = htons(path->peer.port),
		.fl6_sport = htons(path->udp->address.port),
	};
	struct dst_entry *route;

	if (ipv6_addr_is_multicast(&flow.daddr))
		return ERR_PTR(-EACCES);
	route = ip6_dst_lookup_flow(sock_net(sk), sk, &flow, NULL);
	if (!IS_ERR(route)) {
		path->cookie = rt6_get_cookie(container_of(route, struct rt6_info, dst));
		path->source = flow.saddr;
	}
	return route;
}

void ringway_path_forget(struct ringway_path *path)
{
	dst_release(path->route);
	path->route = NULL;
}

/* Brings the route up to date. Returns the longest datagram that it carries, or an error. */
int ringway_path_check(struct ringway_path *path)
{
	unsigned int headers = sizeof(struct udphdr);

	if (unlikely(!path->route || !dst_check(path->route, path->cookie))) {
		struct sock *sk = path->udp->socket->sk;
		struct dst_entry *route;

		ringway_path_forget(path);
		route = is_v6(path) ? find_route6(path, sk) : find_route4(path, sk);
		if (IS_ERR(route))
			return PTR_ERR(route);
		path->route = route;
	}
	headers += is_v6(path) ? sizeof(struct ipv6hdr) : sizeof(struct iphdr);
	return clamp(dst_mtu(path->route), headers, MAX_IP_PACKET) - headers;
}

/* After a successful check. Returns an skb with room for @linear bytes, up to 2 KiB; or NULL. */
struct sk_buff *ringway_path_alloc(const struct ringway_path *path, unsigned int linear)
{
	unsigned int headroom = LL_MAX_HEADER + path->route->header_len + sizeof(struct ipv6hdr) +
				sizeof(struct udphdr);
	unsigned int size = SKB_DATA_ALIGN(headroom + linear) +
			    SKB_DATA_ALIGN(sizeof(struct skb_shared_info));
	void *data = size <= PAGE_SIZE ? napi_alloc_frag(size) : NULL;
	struct sk_buff *skb = data ? napi_build_skb(data, size) : NULL;

	if (likely(skb))
		skb_reserve(skb, headroom);
	else if (data)
		skb_free_frag(data);
	return skb;
}

static void send4(struct ringway_path *path, struct sock *sk, struct sk_buff *skb, u8 ecn)
{
	__be32 from = path->source.s6_addr32[3], to = path->peer.ip[3];
	struct iphdr *ip;

	udp_hdr(skb)->check = ~udp_v4_check(skb->len, from, to, 0);
	ip = __skb_push(skb, sizeof(*ip));
	skb_reset_network_header(skb);
	*ip = (struct iphdr){
		.version = 4,
		.ihl = sizeof(*ip) / 4,
		.tos = ecn,
		.frag_off = htons(IP_DF),
		.ttl = ip4_dst_hoplimit(path->route),
		.protocol = IPPROTO_UDP,
		.saddr = from,
		.daddr = to,
	};
	ip_local_out(sock_net(sk), sk, skb);
}

static void send6(struct ringway_path *path, struct sock *sk, struct sk_buff *skb, u8 ecn)
{
	const struct in6_addr *to = ringway_address_ip6(&path->peer);
	struct ipv6hdr *ip;

	udp_hdr(skb)->check = ~udp_v6_check(skb->len, &path->source, to, 0);
	ip = __skb_push(skb, sizeof(*ip));
	skb_reset_network_header(skb);
	ip6_flow_hdr(ip, ecn, 0);
	ip->nexthdr = IPPROTO_UDP;
	ip->hop_limit = ip6_dst_hoplimit(path->route);
	ip->saddr = path->source;
	ip->daddr = *to;
	ip6_local_out(sock_net(sk), sk, skb);
}

/**
 * ringway_path_send() - send an skb of ringway_path_alloc()'s, or lose it
 * @path: as it was for the allocation
 * @skb: the payload, of at most 64,000 bytes if it is several datagrams
 * @segment: the length of each datagram but the last
 * @ecn: an INET_ECN_ value
 */
void ringway_path_send(struct ringway_path *path, struct sk_buff *skb, unsigned int segment, u8 ecn)
{
	struct sock *sk = path->udp->socket->sk;
	struct udphdr *udp;

	if (skb->len > segment) {
		skb_shinfo(skb)->gso_type = SKB_GSO_UDP_L4;
		skb_shinfo(skb)->gso_size = segment;
		skb_shinfo(skb)->gso_segs = DIV_ROUND_UP(skb->len, segment);
	}

	udp = __skb_push(skb, sizeof(*udp));
	skb_reset_transport_header(skb);
	udp->source = htons(path->udp->address.port);
	udp->dest = htons(path->peer.port);
	udp->len = htons(skb->len);
	skb->ip_summed = CHECKSUM_PARTIAL;
	skb->csum_start = skb_headroom(skb);
	skb->csum_offset = offsetof(struct udphdr, check);

	/* Firewalls and queueing disciplines look at the owner. */
	skb_set_owner_w(skb, sk);
	skb_set_dst_pending_confirm(skb, path->confirmed);
	path->confirmed = false;
	rcu_read_lock();
	skb_dst_set_noref(skb, path->route);
	if (is_v6(path))
		send6(path, sk, skb, ecn);
	else
		send4(path, sk, skb, ecn);
	rcu_read_unlock();
}
