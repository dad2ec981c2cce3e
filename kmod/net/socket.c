// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * UDP sockets whose datagrams go to a function.
 *
 * The udp_tunnel helpers would do this, but they are a module of their own, and
 * depending on one would break a plain insmod.
 */
#include <linux/udp.h>
#include <net/inet_sock.h>
#include <net/udp.h>

#include "net/socket.h"

#define BULK_BYTES    1000
#define BULK_PATIENCE 16

static int take_from_hook(struct sock *sk, struct sk_buff *skb);

/*
 * The hook is the shorter way in, but Linux splits a coalesced skb before calling
 * it. So large datagrams turn it off, and come through the receive queue instead.
 * CPUs may race here, which at worst picks the slower way for a while.
 */
static void choose_way_in(struct ringway_udp *udp, struct sock *sk, unsigned int length)
{
	unsigned int old = READ_ONCE(udp->bulk);
	unsigned int new = length >= BULK_BYTES ? BULK_PATIENCE : old - !!old;

	if (likely(new == old && !old == !!READ_ONCE(udp_sk(sk)->encap_rcv)))
		return;
	WRITE_ONCE(udp->bulk, new);
	WRITE_ONCE(udp_sk(sk)->encap_rcv, new ? NULL : take_from_hook);
}

static void hand_over(struct sock *sk, struct sk_buff *skb)
{
	struct ringway_udp *udp = rcu_dereference_sk_user_data(sk);

	if (unlikely(!udp)) {
		kfree_skb(skb);
		return;
	}
	if (udp->coalesce)
		choose_way_in(udp, sk, skb->len);
	udp->receive(udp, skb);
}

static int take_from_hook(struct sock *sk, struct sk_buff *skb)
{
	__skb_pull(skb, sizeof(struct udphdr));
	hand_over(sk, skb);
	return 0;
}

static void take_from_queue(struct sock *sk)
{
	struct sk_buff *skb;
	int err;

	while ((skb = skb_recv_udp(sk, MSG_DONTWAIT, &err))) {
		if (udp_lib_checksum_complete(skb))
			kfree_skb(skb);
		else
			hand_over(sk, skb);
	}
}

static int set_option(struct socket *socket, int level, int name, int value)
{
	return socket->ops->setsockopt(socket, level, name, KERNEL_SOCKPTR(&value), sizeof(value));
}

static int bind_to(struct socket *socket, const struct ringway_address *address)
{
	struct sockaddr_in6 v6 = {
		.sin6_family = AF_INET6,
		.sin6_port = htons(address->port),
		.sin6_addr = *ringway_address_ip6(address),
		.sin6_scope_id = address->interface,
	};
	struct sockaddr_in v4 = {
		.sin_family = AF_INET,
		.sin_port = htons(address->port),
		.sin_addr.s_addr = address->ip[3],
	};

	if (ringway_address_is_v4(address))
		return kernel_bind(socket, (struct sockaddr *)&v4, sizeof(v4));
	return set_option(socket, SOL_IPV6, IPV6_V6ONLY, 1) ?:
		       kernel_bind(socket, (struct sockaddr *)&v6, sizeof(v6));
}

/**
 * ringway_udp_open() - bind a socket in the caller's network namespace, with its rights
 * @udp: with its owner's fields set. It may receive before this returns.
 * @address: where; port 0 is any free one
 *
 * Return: 0, or what socket() or bind() would give.
 */
int ringway_udp_open(struct ringway_udp *udp, const struct ringway_address *address)
{
	int family = ringway_address_is_v4(address) ? AF_INET : AF_INET6;
	struct socket *socket;
	int err;

	if (address->reserved)
		return -EINVAL;
	if (family == AF_INET6 && !IS_REACHABLE(CONFIG_IPV6))
		return -EAFNOSUPPORT;
	err = sock_create(family, SOCK_DGRAM, IPPROTO_UDP, &socket);
	if (err)
		return err;

	/* This is the one kind of encapsulation that turns the hook on and installs none. */
	udp_sk(socket->sk)->encap_rcv = take_from_hook;
	socket->sk->sk_data_ready = take_from_queue;
#ifdef CONFIG_NET_RX_BUSY_POLL
	/* With net.core.busy_read, an empty queue would have softirq poll the card again. */
	socket->sk->sk_ll_usec = 0;
#endif
	err = set_option(socket, SOL_UDP, UDP_ENCAP, UDP_ENCAP_L2TPINUDP) ?:
		      set_option(socket, SOL_UDP, UDP_GRO, udp->coalesce) ?:
									    bind_to(socket, address);
	if (err) {
		sock_release(socket);
		return err;
	}

	udp->socket = socket;
	udp->address = *address;
	udp->address.port = inet_sk(socket->sk)->inet_num;
	rcu_assign_sk_user_data(socket->sk, udp);
	return 0;
}

/* Sleeps until no call of @udp->receive is running. Nothing may send any more. */
void ringway_udp_close(struct ringway_udp *udp)
{
	rcu_assign_sk_user_data(udp->socket->sk, NULL);
	synchronize_net();
	sock_release(udp->socket);
	udp->socket = NULL;
}
