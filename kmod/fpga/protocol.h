/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The boards' protocol. Each direction is one stream of big-endian words, in frames of
 *
 *	preamble, job id, module id, payload..., checksum
 *
 * whose words after the preamble sum to zero. The module id fixes the length.
 */
#ifndef RINGWAY_FPGA_PROTOCOL_H
#define RINGWAY_FPGA_PROTOCOL_H

#include <linux/ringway_fpga.h>

#include "core/portable.h"

#define RINGWAY_PREAMBLE     0xE1E4C312U
#define RINGWAY_HEADER_WORDS 3

/* The board's error words. */
#define RINGWAY_WORD_IDLE      0xE3303001U /* for each word that it gets between frames */
#define RINGWAY_WORD_NO_MODULE 0xE3303002U
#define RINGWAY_WORD_BAD_SUM   0xE3303003U

/* The payload of dummy, each way. Its jobs come 32 to a datagram, so they have short cuts. */
#define RINGWAY_DUMMY_WORDS 4

#define RINGWAY_REQUEST_DATAGRAM_WORDS 256
#define RINGWAY_REPLY_DATAGRAM_BYTES   1472
#define RINGWAY_INPUT_BUFFER_WORDS     64

static inline bool ringway_is_error_word(u32 word)
{
	return word - RINGWAY_WORD_IDLE <= RINGWAY_WORD_BAD_SUM - RINGWAY_WORD_IDLE;
}

/* Whether a request is followed by a guard word even if it fits in a datagram. See packer.c. */
static inline bool ringway_module_needs_guard(const struct ringway_fpga_module *module)
{
	return module->id != RINGWAY_FPGA_DUMMY;
}

/* The checksum, the padding and the guard. */
static inline u32 ringway_trailer_words(const struct ringway_fpga_module *module)
{
	return 1 + module->padding_words + ringway_module_needs_guard(module);
}

static inline u32 ringway_frame_words(const struct ringway_fpga_module *module)
{
	return RINGWAY_HEADER_WORDS + module->request_words + ringway_trailer_words(module);
}

/* Whether a request takes several datagrams. */
static inline bool ringway_module_is_split(const struct ringway_fpga_module *module)
{
	return ringway_frame_words(module) > RINGWAY_REQUEST_DATAGRAM_WORDS;
}

/* How long a job keeps a board busy, in words of the longer direction. */
static inline u32 ringway_module_cost(const struct ringway_fpga_module *module)
{
	return ringway_frame_words(module) - module->request_words +
	       max(module->request_words, module->reply_words);
}

/* At any alignment. The kernel's memcpy() would keep this from being inlined well. */
static __always_inline u32 ringway_word_at(const void *bytes)
{
	u32 word;

	__builtin_memcpy(&word, bytes, sizeof(word));
	return word;
}

static __always_inline u32 ringway_wire_word_at(const void *bytes)
{
	return be32_to_cpu((__force __be32)ringway_word_at(bytes));
}

/* Turns a request into network order, maybe in place. Returns the sum of its words. */
static __always_inline u32 ringway_request_encode(__be32 *to, const void *from, size_t words)
{
	u32 sum = 0;
	size_t i;

#pragma GCC unroll 4
	for (i = 0; i < words; i++) {
		u32 word = ringway_word_at((const u8 *)from + 4 * i);

		sum += word;
		to[i] = cpu_to_be32(word);
	}
	return sum;
}

#endif
