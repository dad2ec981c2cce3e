// SPDX-License-Identifier: GPL-2.0 OR MIT
/* How people name addresses, boards and rates. */
#include <err.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>

#include "fpga.h"
#include "quantity.h"

uint16_t parse_port(const char *text, uint16_t default_port)
{
	const char *colon = strchr(text, ':');
	uint64_t port = default_port;

	if (colon && strchr(colon + 1, ':'))
		errx(EXIT_USAGE, "'%s' is not HOST[:PORT]; boards speak only IPv4", text);
	if (colon && (number_from_text(colon + 1, &port) || port > UINT16_MAX))
		errx(EXIT_USAGE, "'%s' is not a port, 0 to 65535", colon + 1);
	return port;
}

struct sockaddr_in resolve_address(const char *text, uint16_t default_port)
{
	const struct addrinfo hints = { .ai_family = AF_INET, .ai_socktype = SOCK_DGRAM };
	uint16_t port = parse_port(text, default_port);
	struct sockaddr_in address;
	struct addrinfo *found;
	char host[NI_MAXHOST];
	int fault;

	snprintf(host, sizeof(host), "%.*s", (int)strcspn(text, ":"), text);
	fault = getaddrinfo(host, NULL, &hints, &found);
	if (fault)
		errx(EXIT_FAILURE, "cannot find an IPv4 address for '%s': %s", host,
		     gai_strerror(fault));
	memcpy(&address, found->ai_addr, sizeof(address));
	freeaddrinfo(found);
	address.sin_port = htons(port);
	return address;
}

uint32_t find_board(const char *text)
{
	struct ringway_board_record *boards;
	int count = check(ringway_fpga_list_boards(&boards)), matches = 0;
	uint64_t number = 0;
	bool is_number = !number_from_text(text, &number);
	uint32_t id = 0;

	/* The name comes first, since it may no longer resolve, or not to the same address. */
	for (int i = 0; i < count; i++) {
		if (is_number ? boards[i].id == number :
				!strcasecmp(boards[i].settings.name, text)) {
			id = boards[i].id;
			matches++;
		}
	}
	if (!matches && !is_number) {
		struct sockaddr_in socket = resolve_address(text, RINGWAY_FPGA_PORT);
		struct ringway_address address;

		ringway_address_from_socket((struct sockaddr *)&socket, &address);
		for (int i = 0; i < count; i++) {
			if (!memcmp(&boards[i].settings.address, &address, sizeof(address))) {
				id = boards[i].id;
				matches++;
			}
		}
	}
	free(boards);

	if (matches != 1)
		errx(EXIT_FAILURE, "%s board is '%s'; 'ringway fpga list' shows their ids",
		     matches ? "more than one" : "no", text);
	return id;
}

uint64_t parse_rate(struct argp_state *state, const char *text)
{
	uint64_t rate = 0;
	const char *fault = bit_rate_from_text(text, &rate);

	if (fault)
		argp_error(state, "--rate: '%s' %s", text, fault);
	if (rate < RINGWAY_FPGA_MIN_RATE || rate > RINGWAY_FPGA_MAX_RATE)
		argp_error(state, "--rate: %s is not between 1M and 10G bits a second", text);
	return rate;
}
