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

/* For a reply that is cut by the end of a datagram, or was. */
enum ringway_parsed ringway_parser_gather(struct ringway_parser *parser)
{
	u32 length = min(parser->end - parser->at, parser->wanted - parser->staged);

	memcpy((u8 *)parser->stage + parser->staged, parser->input + parser->at, length);
	parser->at += length;
	parser->staged += length;
	if (parser->staged < parser->wanted)
		return RINGWAY_PARSED_ALL;
	parser->staged = 0;
	return ringway_parser_verify(parser, (const u8 *)parser->stage);
}

static bool is_landmark(u32 word)
{
	return word == RINGWAY_PREAMBLE || ringway_is_error_word(word);
}

/* For anything between replies but a whole header. */
enum ringway_parsed ringway_parser_search(struct ringway_parser *parser)
{
	const u8 *bytes = parser->input + parser->at;
	u32 left = parser->end - parser->at;

	if (left < 4 || ringway_wire_word_at(bytes) == RINGWAY_PREAMBLE)
		return RINGWAY_PARSED_ALL;
	if (ringway_is_error_word(ringway_wire_word_at(bytes))) {
		parser->word = ringway_wire_word_at(bytes);
		parser->at += 4;
		return RINGWAY_PARSED_ERROR_WORD;
	}

	while (--left >= 4 && !is_landmark(ringway_wire_word_at(++bytes)))
		;
	parser->at = parser->end - left;
	return RINGWAY_PARSED_JUNK;
}
