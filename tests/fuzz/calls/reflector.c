// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A peer that has the key. It sends each datagram back as its own, so that a link
 * holds a sound conversation with itself, and now and then changes one on the way.
 */
#include <arpa/inet.h>
#include <err.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"

/* As kmod/net/wire.h and door.h have it. */
struct datagram {
	uint8_t version;
	uint8_t flags;
	uint16_t length;
	uint16_t from;
	uint16_t to;
	uint64_t number;
	uint64_t offset;
	uint64_t tag;
	union {
		struct hello {
			struct ticket ticket;
			uint64_t nonce;
			uint64_t ring_bytes;
			uint64_t alias;
		} hello;
		uint8_t body[16384];
	};
};

#define HEADER_BYTES offsetof(struct datagram, body)
#define SIGNED_BYTES sizeof(struct hello) /* of a report's body too */
#define REPORT	     0x01
#define HELLO	     0x10

const uint64_t link_key[2] = { 1, 2 };

static int reflector;
static uint16_t own_port;

struct ringway_address loopback(uint16_t port)
{
	return (struct ringway_address){ { 0, 0, htonl(0xffff), htonl(INADDR_LOOPBACK) }, 0, port };
}

struct ringway_address reflector_address(void)
{
	return loopback(own_port);
}

void set_up_reflector(void)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	socklen_t length = sizeof(address);

	reflector = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0);
	if (bind(reflector, (void *)&address, length) ||
	    getsockname(reflector, (void *)&address, &length))
		err(EXIT_FAILURE, "cannot open the reflector");
	own_port = ntohs(address.sin_port);
}

static uint64_t hash(const void *data, size_t length, const uint64_t *key)
{
	uint64_t result;

	crypto_shorthash_siphash24((void *)&result, data, length, (const void *)key);
	return result;
}

struct ticket reflector_ticket(void)
{
	struct ticket ticket = { 1, own_port, .key = { link_key[0], link_key[1] } };

	memcpy(ticket.ip, reflector_address().ip, sizeof(ticket.ip));
	if (one_in(2))
		mutate(&ticket, sizeof(ticket));
	ticket.check = hash(&ticket, offsetof(struct ticket, check), ticket.key);
	return ticket;
}

static void send_signed(struct datagram *datagram, size_t length, uint16_t port,
			const uint64_t *key)
{
	struct sockaddr_in to = { AF_INET, htons(port), { htonl(INADDR_LOOPBACK) } };

	if (one_in(2))
		mutate(datagram, one_in(2) ? HEADER_BYTES : HEADER_BYTES + SIGNED_BYTES);
	if (one_in(32)) {
		length = below(length);
		datagram->length = length - HEADER_BYTES;
	}
	if (datagram->flags & (REPORT | HELLO))
		datagram->offset = hash(datagram->body, SIGNED_BYTES, key);
	datagram->tag = hash(datagram, offsetof(struct datagram, tag), key);
	for (int copies = one_in(8) ? below(3) : 1; copies; copies--)
		sendto(reflector, datagram, length, 0, (void *)&to, sizeof(to));
}

/* With the loner's own number for the reflector as @alias, its datagrams can go back unchanged. */
static void greet(const struct ticket *loner, uint64_t alias)
{
	struct datagram datagram = { 1, HELLO, sizeof(struct hello) };
	struct hello *hello = &datagram.hello;

	*hello = (struct hello){ reflector_ticket(), below(1000), (1 + below(3)) * PAGE_BYTES,
				 alias };
	for (uint64_t i = 0; i < 2; i++)
		hello->ticket.key[i] ^= hash((uint64_t[]){ hello->nonce, i }, 16, loner->key);
	send_signed(&datagram, HEADER_BYTES + sizeof(*hello), loner->port, loner->key);
}

static void answer_loner(const struct ticket *loner, struct datagram *datagram, size_t length)
{
	uint64_t key[2];

	if (datagram->flags & HELLO) {
		greet(loner, datagram->hello.alias);
		return;
	}
	for (uint64_t i = 0; i < 2; i++)
		key[i] = hash((uint64_t[]){ link_key[0], link_key[1], i, 0 }, 32, loner->key);
	send_signed(datagram, length, loner->port, key);
}

static void answer(struct datagram *datagram, size_t length, uint16_t port)
{
	uint16_t from = datagram->from;

	for (int slot = 0; slot < SLOTS; slot++) {
		if (objects[LONER][slot].ticket.port == port) {
			answer_loner(&objects[LONER][slot].ticket, datagram, length);
			return;
		}
	}
	datagram->from = datagram->to;
	datagram->to = from;
	send_signed(datagram, length, port, link_key);
}

void reflect(void)
{
	const struct ticket *loner = &objects[LONER][below(SLOTS)].ticket;

	if (loner->port && one_in(16))
		greet(loner, 1 + below(2));
	for (int count = 0; count < 8; count++) {
		struct datagram datagram;
		struct sockaddr_in link;
		socklen_t size = sizeof(link);
		ssize_t length = recvfrom(reflector, &datagram, sizeof(datagram), 0, (void *)&link,
					  &size);

		if (length < (ssize_t)HEADER_BYTES)
			return;
		answer(&datagram, length, ntohs(link.sin_port));
	}
}
