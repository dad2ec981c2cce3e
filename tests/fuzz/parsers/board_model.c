// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The emulator's board answers any stream the same, wherever datagrams cut it. */
#include "fpga/protocol.h"

#include "board_model.h"
#include "input.h"

#define STREAM_WORDS 4096

static struct board_model boards[2];
static __be32 stream[STREAM_WORDS];
static size_t written;

static u32 emit(u32 word)
{
	if (written < STREAM_WORDS)
		stream[written++] = cpu_to_be32(word);
	return word;
}

static void write_frame(void)
{
	static const struct ringway_fpga_module known[] = RINGWAY_FPGA_KNOWN_MODULES;
	const struct ringway_fpga_module *module = &known[take_below(2) ? 0 : take_below(4)];
	u32 words = take_near(module->request_words, 1) % 2048, sum;
	u32 pattern = take_number(4);

	emit(take_near(RINGWAY_PREAMBLE, 1));
	sum = emit(pattern) + emit(module->id);
	for (u32 i = 0; i < words; i++)
		sum += emit(pattern * i);
	emit(take_near(-sum, 1));
}

/* Slowly enough that it drops nothing. */
static void feed(struct board_model *board, size_t piece)
{
	const size_t bytes = 4 * written;

	memset(board, 0, offsetof(struct board_model, output));
	board->rate = RINGWAY_FPGA_DEFAULT_RATE;
	board->jobs = 0;
	board->bad_checksums = 0;
	/* The output wraps early. */
	board->output_head = -100U;
	board->output_tail = board->output_head;
	for (size_t at = 0; at < bytes; at += piece)
		board_model_receive(board, (u8 *)stream + at, min(piece, bytes - at),
				    board->input_free);
}

bool try_input(void)
{
	u8 data[2][BOARD_DATAGRAM_BYTES];
	size_t piece = 1 + take_below(BOARD_DATAGRAM_BYTES), length;

	for (written = 0; input_left() && written < STREAM_WORDS;)
		write_frame();
	feed(&boards[0], BOARD_DATAGRAM_BYTES);
	feed(&boards[1], piece);
	require(boards[0].jobs == boards[1].jobs && !boards[1].dropped_words);
	require(boards[0].bad_checksums == boards[1].bad_checksums);
	do {
		length = board_model_send(&boards[0], data[0], boards[0].output_free);
		require(board_model_send(&boards[1], data[1], boards[1].output_free) == length);
		require(!memcmp(data[0], data[1], length));
	} while (length);
	return boards[0].jobs > boards[0].bad_checksums && piece % 4;
}
