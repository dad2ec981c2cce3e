/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * An FPGA board, as plain logic. It is the driver's test oracle, so it takes
 * nothing from the driver, not even a constant. Times are in nanoseconds.
 */
#ifndef RINGWAY_CLI_BOARD_MODEL_H
#define RINGWAY_CLI_BOARD_MODEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BOARD_DATAGRAM_BYTES 1472
#define BOARD_OUTPUT_WORDS   (1 << 17)
#define BOARD_IMAGE_SIDE     228
#define BOARD_FILTER_SIDE    5

enum board_state {
	BOARD_IDLE,
	BOARD_JOB_ID,
	BOARD_MODULE_ID,
	BOARD_PAYLOAD,
	BOARD_CHECKSUM,
};

/* The owner sets the first two fields, and zeroes the rest. */
struct board_model {
	uint64_t rate; /* bits a second */
	uint64_t queue_bytes; /* that the switch in front of it can hold back */

	uint64_t input_free; /* when all that has arrived will have been taken in */
	uint64_t output_free; /* when it may send again */
	uint32_t partial;
	unsigned int partial_bytes;

	enum board_state state;
	uint32_t job_id;
	uint32_t module_id;
	uint32_t length;
	uint32_t taken;
	uint32_t request_sum;
	uint32_t reply_sum;

	float weights[BOARD_FILTER_SIDE][BOARD_FILTER_SIDE];
	float pixels[1024]; /* the last ones, of this image and the one before */
	uint32_t pixel_count;

	uint32_t output[BOARD_OUTPUT_WORDS]; /* in network order */
	uint32_t output_head;
	uint32_t output_tail;

	uint64_t jobs;
	uint64_t bad_checksums;
	uint64_t dropped_words;
};

/* Takes a datagram that reached the switch at @time. */
void board_model_receive(struct board_model *board, const uint8_t *data, size_t length,
			 uint64_t time);

/* When it wants to send, or UINT64_MAX. */
uint64_t board_model_next_send(const struct board_model *board);

/* Writes the datagram that is due at @now, if one is, and returns its length. */
size_t board_model_send(struct board_model *board, uint8_t *data, uint64_t now);

#endif
