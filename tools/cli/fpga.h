/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What the FPGA commands share. */
#ifndef RINGWAY_CLI_FPGA_H
#define RINGWAY_CLI_FPGA_H

#include <netinet/in.h>

#include "cli.h"

/* The arguments of "ringway fpga add". */
struct new_board {
	struct ringway_board_settings settings;
	const char *host;
	const char *local;
	bool names_known_module;
};

/* Each of these exits with a message if it cannot. */

/* Looks nothing up. */
struct new_board parse_new_board(int argc, char **argv);

struct ringway_board_settings resolve_board(struct new_board board);

/* The port of HOST[:PORT]. */
uint16_t parse_port(const char *text, uint16_t default_port);

/* Resolves HOST[:PORT] to an IPv4 address. */
struct sockaddr_in resolve_address(const char *text, uint16_t default_port);

/* The id of the board that has @text as its id, its name or its address. */
uint32_t find_board(const char *text);

uint64_t parse_rate(struct argp_state *state, const char *text);

int fpga_list_main(int argc, char **argv);
int fpga_run_main(int argc, char **argv);
int fpga_emulate_main(int argc, char **argv);

#endif
