/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Network addresses, as the module takes them. */
#ifndef RINGWAY_ADDRESS_H
#define RINGWAY_ADDRESS_H

#include <sys/socket.h>

#include <linux/ringway_address.h>
#include <ringway/core.h>

#ifdef __cplusplus
extern "C" {
#endif

#define RINGWAY_ADDRESS_SIZE 56

/* Converts what getaddrinfo() or getifaddrs() gave. */
int ringway_address_from_socket(const struct sockaddr *socket, struct ringway_address *address);

/* Whether it is an IPv4 address, which is kept in its IPv6-mapped form. */
bool ringway_address_is_v4(const struct ringway_address *address);

/* Writes "192.0.2.1:7" or "[2001:db8::1]:7", and returns @text. */
char *ringway_address_text(const struct ringway_address *address, char text[RINGWAY_ADDRESS_SIZE]);

#ifdef __cplusplus
}
#endif

#endif
