/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Boards that a test can script: the emulator's model, in a thread on the loopback address. */
#ifndef RINGWAY_TESTS_BOARDS_H
#define RINGWAY_TESTS_BOARDS_H

#include <netinet/in.h>
#include <stdatomic.h>
#include <unistd.h>

#include "board_model.h"
#include "harness.h"

struct fake_board;
typedef void (*board_script)(struct fake_board *board, uint32_t *words, size_t count);

struct fake_board {
	_Atomic board_script script; /* gets each datagram; at first, board_take() */
	uint32_t id;
	atomic_bool mute; /* it holds its replies back */
	struct sockaddr_in host;
	int socket;
	struct board_model model;
};

/* Adds a board with these settings and an address of its own, and waits until it is up. */
struct fake_board *start_board(struct ringway_board_settings settings);

void board_take(struct fake_board *board, uint32_t *words, size_t count);
void board_ignore(struct fake_board *board, uint32_t *words, size_t count);

struct ringway_board_record board_record(uint32_t id);
void remove_boards(void);

/* A ring, and a buffer whose first half is for requests and whose second is for replies. */
struct client {
	struct ringway_context *context;
	struct ringway_jobs *jobs;
	struct ringway_fpga_module module;
	struct ringway_job job; /* the pattern for enqueue_job() */
	uint32_t *requests; /* random */
	uint32_t *replies; /* each byte is UNTOUCHED */
};

#define UNTOUCHED 0xa5

struct client *open_client(const char *module, unsigned int depth);

/* Job @number has that place in each half, and that tag. */
void enqueue_job(struct client *client, uint64_t number);
bool is_echoed(const struct client *client, uint64_t number);
bool is_untouched(const struct client *client, uint64_t number);

struct ringway_job_completion wait_for_job(struct client *client);

/* Enqueues job 0, and waits for it. */
struct ringway_job_completion run_job(struct client *client);

/* Fails after a minute. */
#define wait_until(condition)                                                       \
	do {                                                                        \
		double give_up = seconds_now() + 60;                                \
		while (!(condition)) {                                              \
			ck_assert_msg(seconds_now() < give_up, "the wait ran out"); \
			usleep(2000);                                               \
		}                                                                   \
	} while (0)

#endif
