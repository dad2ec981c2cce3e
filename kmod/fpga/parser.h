/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGWAY_FPGA_PARSER_H
#define RINGWAY_FPGA_PARSER_H

#include "fpga/protocol.h"

#define RINGWAY_HEADER_BYTES (RINGWAY_HEADER_WORDS * 4)

/* How many words the stage needs beyond the longest reply. */
#define RINGWAY_STAGE_SPARE_WORDS 2

enum ringway_parsed {
	RINGWAY_PARSED_ALL, /* feed it more */
	RINGWAY_PARSED_HEADER, /* @id and @module are set. It is junk unless it is accepted now. */
	RINGWAY_PARSED_REPLY, /* the payload is in @stage, in host order */
	RINGWAY_PARSED_BAD_REPLY,
	RINGWAY_PARSED_ERROR_WORD, /* it is in @word */
	RINGWAY_PARSED_JUNK,
};

/**
 * struct ringway_parser - finds replies in a stream of bytes that may be cut anywhere
 * @stage: set by the owner: room for the longest reply that it will accept, and the spare words
 * @id: of the last header
 * @module: the same
 * @word: the last error word
 * @guarded: whether the idle word must follow this reply
 * @wanted: how many bytes follow the accepted header; 0 between replies
 * @staged: how many of them have come
 * @at: the first byte of @input that is not parsed yet
 * @end: the first that is not there yet
 * @input: the start of a header that the last datagram cut, and then this datagram
 */
struct ringway_parser {
	u32 *stage;
	u32 id;
	u32 module;
	u32 word;
	bool guarded;
	u32 wanted;
	u32 staged;
	u32 at;
	u32 end;
	u8 input[RINGWAY_HEADER_BYTES + RINGWAY_REPLY_DATAGRAM_BYTES];
};

void ringway_parser_feed(struct ringway_parser *parser, const u8 *data, u32 length);

/* Parts of ringway_parser_next(). */
enum ringway_parsed ringway_parser_gather(struct ringway_parser *parser);
enum ringway_parsed ringway_parser_search(struct ringway_parser *parser);

/* Puts @words in the stage, which @body may be, and returns their sum. */
static __always_inline u32 ringway_parser_decode(struct ringway_parser *parser, const u8 *body,
						 size_t words)
{
	u32 sum = 0, *stage = parser->stage;
	size_t i;

#pragma GCC unroll 8
	for (i = 0; i < words; i++) {
		stage[i] = ringway_wire_word_at(body + 4 * i);
		sum += stage[i];
	}
	return sum;
}

/* @body is what followed the header. */
static __always_inline enum ringway_parsed ringway_parser_verify(struct ringway_parser *parser,
								 const u8 *body)
{
	size_t words = parser->wanted / 4 - parser->guarded;
	u32 sum = parser->id + parser->module + ringway_parser_decode(parser, body, words);

	parser->wanted = 0;
	if (sum || (parser->guarded && ringway_wire_word_at(body + 4 * words) != RINGWAY_WORD_IDLE))
		return RINGWAY_PARSED_BAD_REPLY;
	return RINGWAY_PARSED_REPLY;
}

/* Between replies. If a whole and sound reply to dummy job @id comes next, stages it. */
static __always_inline bool ringway_parser_take_dummy(struct ringway_parser *parser, u32 id)
{
	const u32 words = RINGWAY_DUMMY_WORDS + 1, length = RINGWAY_HEADER_BYTES + 4 * words;
	const u8 *bytes = (const u8 *)parser->input + parser->at;

	if (parser->end - parser->at < length || ringway_wire_word_at(bytes) != RINGWAY_PREAMBLE ||
	    ringway_wire_word_at(bytes + 4) != id ||
	    ringway_wire_word_at(bytes + 8) != RINGWAY_FPGA_DUMMY)
		return false;
	if (id + RINGWAY_FPGA_DUMMY +
	    ringway_parser_decode(parser, bytes + RINGWAY_HEADER_BYTES, words))
		return false;
	parser->at += length;
	return true;
}

static __always_inline enum ringway_parsed ringway_parser_next(struct ringway_parser *parser)
{
	const u8 *bytes = (const u8 *)parser->input + parser->at;
	u32 left = parser->end - parser->at;

	if (parser->wanted) {
		if (unlikely(parser->staged || left < parser->wanted))
			return ringway_parser_gather(parser);
		parser->at += parser->wanted;
		return ringway_parser_verify(parser, bytes);
	}
	if (unlikely(left < RINGWAY_HEADER_BYTES ||
		     ringway_wire_word_at(bytes) != RINGWAY_PREAMBLE))
		return ringway_parser_search(parser);
	parser->id = ringway_wire_word_at(bytes + 4);
	parser->module = ringway_wire_word_at(bytes + 8);
	parser->at++;
	return RINGWAY_PARSED_HEADER;
}

/* Takes the header just found as the start of a reply with @words of payload. */
static inline void ringway_parser_accept(struct ringway_parser *parser, u32 words, bool guarded)
{
	parser->at += RINGWAY_HEADER_BYTES - 1;
	parser->guarded = guarded;
	parser->wanted = (words + 1 + guarded) * 4;
}

/* Forgets all that it has been fed, because the stream has a gap. */
static inline void ringway_parser_reset(struct ringway_parser *parser)
{
	parser->wanted = 0;
	parser->staged = 0;
	parser->at = parser->end;
}

#endif
