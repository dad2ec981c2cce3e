// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Network addresses, to and from the C library's forms. */
#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

#include <ringway/address.h>

#include "internal.h"

int ringway_address_from_socket(const struct sockaddr *socket, struct ringway_address *address)
{
	const struct sockaddr_in6 *v6 = (const void *)socket;
	const struct sockaddr_in *v4 = (const void *)socket;

	*address = (struct ringway_address){};
	if (socket->sa_family == AF_INET) {
		address->ip[2] = htonl(0xffff);
		address->ip[3] = v4->sin_addr.s_addr;
		address->port = ntohs(v4->sin_port);
	} else if (socket->sa_family == AF_INET6) {
		memcpy(address->ip, &v6->sin6_addr, sizeof(address->ip));
		address->interface = v6->sin6_scope_id;
		address->port = ntohs(v6->sin6_port);
	} else {
		return ringway_fail(-EAFNOSUPPORT, "the address is neither IPv4 nor IPv6");
	}
	return 0;
}

bool ringway_address_is_v4(const struct ringway_address *address)
{
	return !address->ip[0] && !address->ip[1] && address->ip[2] == htonl(0xffff);
}

char *ringway_address_text(const struct ringway_address *address, char text[RINGWAY_ADDRESS_SIZE])
{
	bool v4 = ringway_address_is_v4(address);
	char ip[INET6_ADDRSTRLEN];

	inet_ntop(v4 ? AF_INET : AF_INET6, &address->ip[v4 ? 3 : 0], ip, sizeof(ip));
	snprintf(text, RINGWAY_ADDRESS_SIZE, v4 ? "%s:%u" : "[%s]:%u", ip, address->port);
	return text;
}
