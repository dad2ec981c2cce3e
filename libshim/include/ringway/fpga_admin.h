/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Adding, removing and listing FPGA boards. Changes need CAP_SYS_ADMIN; anyone may list. */
#ifndef RINGWAY_FPGA_ADMIN_H
#define RINGWAY_FPGA_ADMIN_H

#include <linux/ringway_fpga.h>
#include <ringway/address.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A field that is zero has its default. Only @address has none. */
struct ringway_board_settings {
	struct ringway_address address;
	struct ringway_address
		local; /* where requests come from; by default any address and port */
	char name[RINGWAY_FPGA_NAME_SIZE]; /* for people: printable ASCII without blanks */
	uint64_t rate; /* of its Ethernet, in bits a second; RINGWAY_FPGA_DEFAULT_RATE */
	uint32_t runs; /* enum ringway_fpga_runs */
	/* Up to the first whose id is 0; by default RINGWAY_FPGA_KNOWN_MODULES. */
	struct ringway_fpga_module modules[RINGWAY_FPGA_MAX_MODULES];
};

struct ringway_board_record {
	uint32_t id;
	bool up;
	uint32_t waiting; /* jobs that this board, or maybe another, will take */
	uint32_t running; /* jobs that it has been sent */
	uint64_t round_trip_ns; /* smoothed; 0 until it has answered */
	struct ringway_board_settings settings; /* with every default filled in */
	struct ringway_fpga_counters counters;
};

/* Adds a board, which is reached from the caller's network namespace. Returns its id. */
int ringway_fpga_add(const struct ringway_board_settings *settings);

/* Removes a board. Its jobs go to other boards, or fail with -ENODEV. */
int ringway_fpga_remove(uint32_t id);

/* Returns how many boards there are, and their records by id, which the caller frees. */
int ringway_fpga_list_boards(struct ringway_board_record **records);

/* How many of @settings' modules are set. */
unsigned int ringway_board_module_count(const struct ringway_board_settings *settings);

#ifdef __cplusplus
}
#endif

#endif
