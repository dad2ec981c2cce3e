// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Between replies the parser moves a byte at a time, since a gap may have cut a
 * word. It commits to a header only when the owner knows the job, so a payload
 * that looks like a frame hides nothing.
 */
#include "fpga/parser.h"

/* After RINGWAY_PARSED_ALL. @length is at most RINGWAY_REPLY_DATAGRAM_BYTES. */
void ringway_parser_feed(struct ringway_parser *parser, const u8 *data, u32 length)
{
	u32 left = parser->end - parser->at;

	if (left)
		memmove(parser->input, parser->input + parser->at, left);
	memcpy(parser->input + left, data, length);
	parser->at = 0;
	parser->end = left + length;
}

static u32 word_at(const u8 *bytes)
{
	__be32 word;

	memcpy(&word, bytes, sizeof(word));
	return be32_to_cpu(word);
}

/* @body is what followed the header, and may be the stage itself. */
static enum ringway_parsed verify(struct ringway_parser *parser, const u8 *body)
{
	u32 i, words = parser->wanted / 4 - parser->guarded;
	u32 sum = parser->id + parser->module;
	u32 *stage = parser->stage;

	for (i = 0; i < words; i++, body += 4) {
		stage[i] = word_at(body);
		sum += stage[i];
	}
	parser->wanted = 0;
	parser->staged = 0;
	if (sum || (parser->guarded && word_at(body) != RINGWAY_WORD_IDLE))
		return RINGWAY_PARSED_BAD_REPLY;
	return RINGWAY_PARSED_REPLY;
}

static enum ringway_parsed parse_body(struct ringway_parser *parser)
{
	u32 length = min(parser->end - parser->at, parser->wanted - parser->staged);
	const u8 *bytes = parser->input + parser->at;

	parser->at += length;
	if (length < parser->wanted) {
		memcpy((u8 *)parser->stage + parser->staged, bytes, length);
		parser->staged += length;
		if (parser->staged < parser->wanted)
			return RINGWAY_PARSED_ALL;
		bytes = (const u8 *)parser->stage;
	}
	return verify(parser, bytes);
}

static bool is_landmark(u32 word)
{
	return word == RINGWAY_PREAMBLE || ringway_is_error_word(word);
}

enum ringway_parsed ringway_parser_next(struct ringway_parser *parser)
{
	const u8 *bytes = parser->input + parser->at;
	u32 word, left = parser->end - parser->at;

	if (parser->wanted)
		return parse_body(parser);
	if (left < 4)
		return RINGWAY_PARSED_ALL;

	word = word_at(bytes);
	if (word == RINGWAY_PREAMBLE) {
		if (left < RINGWAY_HEADER_BYTES)
			return RINGWAY_PARSED_ALL;
		parser->id = word_at(bytes + 4);
		parser->module = word_at(bytes + 8);
		parser->at++;
		return RINGWAY_PARSED_HEADER;
	}
	if (ringway_is_error_word(word)) {
		parser->word = word;
		parser->at += 4;
		return RINGWAY_PARSED_ERROR_WORD;
	}

	while (--left >= 4 && !is_landmark(word_at(++bytes)))
		;
	parser->at = parser->end - left;
	return RINGWAY_PARSED_JUNK;
}
