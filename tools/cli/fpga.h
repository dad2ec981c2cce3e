/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What the FPGA commands share. */
#ifndef RINGWAY_CLI_FPGA_H
#define RINGWAY_CLI_FPGA_H

#include <netinet/in.h>

#include "cli.h"

/* Each of these exits with a message if it cannot. */

/* Resolves HOST[:PORT] to an IPv4 address. */
struct sockaddr_in resolve_address(const char *text, uint16_t default_port);

/* The id of the board that has @text as its id, its name or its address. */
uint32_t find_board(const char *text);

uint64_t parse_rate(struct argp_state *state, const char *text);

int fpga_list_main(int argc, char **argv);
int fpga_run_main(int argc, char **argv);
int fpga_emulate_main(int argc, char **argv);

#endif
