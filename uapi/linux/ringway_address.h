/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/* Where a rank or a board is on the network. */
#ifndef _UAPI_LINUX_RINGWAY_ADDRESS_H
#define _UAPI_LINUX_RINGWAY_ADDRESS_H

#include <linux/types.h>

/**
 * struct ringway_address - a UDP address
 * @ip: an IPv6 address, or an IPv4 one as ::ffff:a.b.c.d, in network order
 * @interface: the index of the interface of a link-local address; otherwise 0
 * @port: in host order
 * @reserved: zero
 */
struct ringway_address {
	__be32 ip[4];
	__u32 interface;
	__u16 port;
	__u16 reserved;
};

#endif
