// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <endian.h>
#include <string.h>
#include <sys/param.h>

#include "board_model.h"

#define PREAMBLE   0xE1E4C312
#define NOT_A_JOB  0xE3303001
#define NO_MODULE  0xE3303002
#define BAD_SUM	   0xE3303003
#define DUMMY	   0xF218E0A2
#define DUMMY_BIG  0x2CB31E7C
#define CONV2D_5X5 0x4CD2E19C

#define WEIGHTS	      (BOARD_FILTER_SIDE * BOARD_FILTER_SIDE)
#define INPUT_WORDS   64
#define FRAMING_BYTES 66
#define SEND_INTERVAL 120000

static void emit(struct board_model *board, uint32_t word)
{
	if (board->output_tail - board->output_head == BOARD_OUTPUT_WORDS)
		board->dropped_words++;
	else
		board->output[board->output_tail++ % BOARD_OUTPUT_WORDS] = htobe32(word);
}

static void emit_summed(struct board_model *board, uint32_t word)
{
	board->reply_sum += word;
	emit(board, word);
}

/* The window ends at the newest pixel, and runs back over the edges of rows and images. */
static void filter(struct board_model *board, uint32_t word)
{
	const uint32_t mask = sizeof(board->pixels) / sizeof(float) - 1;
	uint32_t corner = board->pixel_count - (BOARD_FILTER_SIDE - 1) * (BOARD_IMAGE_SIDE + 1);
	float sum = 0;

	if (board->taken < WEIGHTS) {
		memcpy(&board->weights[board->taken / BOARD_FILTER_SIDE]
				      [board->taken % BOARD_FILTER_SIDE],
		       &word, sizeof(word));
		return;
	}
	memcpy(&board->pixels[board->pixel_count++ & mask], &word, sizeof(word));
	for (int y = 0; y < BOARD_FILTER_SIDE; y++)
		for (int x = 0; x < BOARD_FILTER_SIDE; x++)
			sum += board->weights[y][x] *
			       board->pixels[(corner + y * BOARD_IMAGE_SIDE + x) & mask];
	memcpy(&word, &sum, sizeof(word));
	emit_summed(board, word);
}

static enum board_state start_module(struct board_model *board, uint32_t id)
{
	if (id == DUMMY) {
		board->length = 4;
	} else if (id == DUMMY_BIG) {
		board->length = 1024;
	} else if (id == CONV2D_5X5) {
		board->length = WEIGHTS + BOARD_IMAGE_SIDE * BOARD_IMAGE_SIDE;
	} else {
		emit(board, NO_MODULE);
		return BOARD_IDLE;
	}
	board->module_id = id;
	board->taken = 0;
	board->request_sum = board->job_id + id;
	board->reply_sum = 0;
	emit(board, PREAMBLE);
	emit_summed(board, board->job_id);
	emit_summed(board, id);
	return BOARD_PAYLOAD;
}

static void finish_job(struct board_model *board, uint32_t checksum)
{
	bool bad = board->request_sum + checksum != 0;

	board->jobs++;
	emit(board, bad - board->reply_sum);
	if (bad) {
		board->bad_checksums++;
		emit(board, BAD_SUM);
		emit(board, BAD_SUM);
	}
}

static enum board_state step(struct board_model *board, uint32_t word)
{
	switch (board->state) {
	case BOARD_IDLE:
		if (word == PREAMBLE)
			return BOARD_JOB_ID;
		emit(board, NOT_A_JOB);
		break;
	case BOARD_JOB_ID:
		board->job_id = word;
		return BOARD_MODULE_ID;
	case BOARD_MODULE_ID:
		return start_module(board, word);
	case BOARD_PAYLOAD:
		board->request_sum += word;
		if (board->module_id == CONV2D_5X5)
			filter(board, word);
		else
			emit_summed(board, word);
		return ++board->taken < board->length ? BOARD_PAYLOAD : BOARD_CHECKSUM;
	case BOARD_CHECKSUM:
		finish_job(board, word);
		break;
	}
	return BOARD_IDLE;
}

/* What step() would do for the next words of an echo, at once. Returns how many it took. */
static size_t echo(struct board_model *board, const uint8_t *data, size_t words)
{
	uint32_t place = board->output_tail % BOARD_OUTPUT_WORDS, sum = 0;

	words = MIN(words, board->length - board->taken);
	words = MIN(words,
		    BOARD_OUTPUT_WORDS - MAX(place, board->output_tail - board->output_head));
	memcpy(&board->output[place], data, 4 * words);
#pragma GCC unroll 8
	for (size_t i = 0; i < words; i++)
		sum += be32toh(board->output[place + i]);

	board->output_tail += words;
	board->request_sum += sum;
	board->reply_sum += sum;
	board->taken += words;
	if (board->taken == board->length)
		board->state = BOARD_CHECKSUM;
	return words;
}

static void take_bytes(struct board_model *board, const uint8_t *data, size_t length)
{
	const uint8_t *end = data + length;

	while (data < end) {
		if (board->state == BOARD_PAYLOAD && board->module_id != CONV2D_5X5 &&
		    !board->partial_bytes)
			data += 4 * echo(board, data, (end - data) / 4);
		if (data == end)
			break;
		if (!board->partial_bytes && end - data >= 4) {
			memcpy(&board->partial, data, 4);
			board->partial = be32toh(board->partial);
			data += 4;
		} else {
			board->partial = board->partial << 8 | *data++;
			board->partial_bytes = (board->partial_bytes + 1) % 4;
			if (board->partial_bytes)
				continue;
		}
		board->state = step(board, board->partial);
	}
}

static uint64_t time_of(const struct board_model *board, uint64_t bytes)
{
	return bytes * 8000000000 / board->rate;
}

/* What is ahead of the rate waits in the switch and the input buffer. The overflow is dropped. */
void board_model_receive(struct board_model *board, const uint8_t *data, size_t length,
			 uint64_t time)
{
	uint64_t patience = time_of(board, board->queue_bytes + INPUT_WORDS * 4);
	size_t dropped = 0;

	/* It takes no fragments. */
	if (length > BOARD_DATAGRAM_BYTES)
		return;
	if (board->input_free > time + patience)
		dropped = MIN((board->input_free - time - patience) / time_of(board, 4),
			      length / 4);
	board->dropped_words += dropped;
	length -= 4 * dropped;
	if (length)
		board->input_free = MAX(board->input_free, time) +
				    time_of(board, length + FRAMING_BYTES);

	if (board->output_head == board->output_tail)
		board->output_free = MAX(board->output_free, time);
	take_bytes(board, data, length);
}

uint64_t board_model_next_send(const struct board_model *board)
{
	return board->output_head == board->output_tail ? UINT64_MAX : board->output_free;
}

size_t board_model_send(struct board_model *board, uint8_t *data, uint64_t now)
{
	size_t words = MIN(board->output_tail - board->output_head, BOARD_DATAGRAM_BYTES / 4);
	size_t place = board->output_head % BOARD_OUTPUT_WORDS;
	size_t first = MIN(words, BOARD_OUTPUT_WORDS - place);
	uint64_t interval = MIN(SEND_INTERVAL, time_of(board, 1500));

	if (now < board_model_next_send(board))
		return 0;
	memcpy(data, &board->output[place], 4 * first);
	memcpy(data + 4 * first, board->output, 4 * (words - first));
	board->output_head += words;

	/* A process wakes late. It keeps to the schedule, unless it has missed half a turn. */
	board->output_free = MAX(board->output_free + interval / 2, now) - interval / 2 +
			     MAX(interval, time_of(board, 4 * words + FRAMING_BYTES));
	return 4 * words;
}
