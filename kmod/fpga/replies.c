// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Matches what the board sends with the runs in flight. The board works in order,
 * so a header or a marker shows that every earlier run has been lost.
 */
#include "fpga/link.h"

#define CONV_SIDE   228
#define CONV_MARGIN 4

static __always_inline void settle_oldest(struct ringway_link *link, enum ringway_outcome outcome)
{
	struct ringway_flight *flight = ringway_link_flight(link, link->head++);
	struct ringway_work *work = flight->work;

	link->by_id[flight->id % RINGWAY_ID_PLACES] = 0;
	link->cost -= flight->cost;
	if (work) {
		work->flight = NULL;
		link->settle(link, work, outcome);
	}
}

/* Fails the flights before @position. One that is still being sent fails when it has been. */
void ringway_link_fail_until(struct ringway_link *link, u32 position)
{
	u32 first = link->head;

	while ((s32)(position - link->head) > 0) {
		if (ringway_link_flight(link, link->head) == link->packer.flight) {
			link->packer.doomed = true;
			break;
		}
		link->counters.failed_runs++;
		/* One word of the board's speaks for one run at most. */
		settle_oldest(link, link->refused ? RINGWAY_RUN_REFUSED : RINGWAY_RUN_FAILED);
		link->refused = false;
	}
	if (link->head != first)
		ringway_link_strike(link);
}

static void note_trouble(struct ringway_link *link)
{
	link->suspect = true;
	link->spare_idles = 0;
	link->probe.echo = U32_MAX;
}

static void note_order(struct ringway_link *link)
{
	link->progress = link->now;
	link->suspect = false;
	link->refused = false;
	link->timeouts = 0;
	link->backoff = 0;
}

static void take_header(struct ringway_link *link)
{
	struct ringway_parser *parser = &link->parser;
	u32 place = link->by_id[parser->id % RINGWAY_ID_PLACES];
	struct ringway_flight *flight = ringway_link_flight(link, place - 1);
	u32 skipped = (place - 1 - link->head) % RINGWAY_MAX_FLIGHTS;

	if (unlikely(!place || flight->id != parser->id || flight->module != parser->module ||
		     (flight == link->packer.flight && link->packer.doomed))) {
		note_trouble(link);
		return;
	}
	if (unlikely(skipped))
		ringway_link_fail_until(link, link->head + skipped);
	if (unlikely(link->probe.out) && (s32)(link->head - link->probe.fence) >= 0)
		link->probe.out = false;
	ringway_parser_accept(parser, flight->reply_words, flight->guarded);
}

/* The filter's line buffers still hold the last job's image, which may be another user's. */
static void clear_conv_margin(u32 *image)
{
	u32 row;

	memset(image, 0, CONV_MARGIN * CONV_SIDE * sizeof(*image));
	for (row = CONV_MARGIN; row < CONV_SIDE; row++)
		memset(image + row * CONV_SIDE, 0, CONV_MARGIN * sizeof(*image));
}

static void fail_reply(struct ringway_link *link)
{
	link->refused = false;
	ringway_link_fail_until(link, link->head + 1);
	note_trouble(link);
}

/* Returns when the run was sent, or 0 if the reply is void. */
static u64 take_reply(struct ringway_link *link)
{
	struct ringway_flight *flight = ringway_link_flight(link, link->head);

	if (unlikely(flight == link->packer.flight)) {
		fail_reply(link);
		return 0;
	}
	if (flight->module == RINGWAY_FPGA_CONV2D_5X5)
		clear_conv_margin(link->parser.stage);
	note_order(link);
	link->strikes = 0;
	link->spare_idles = flight->padding_words;
	settle_oldest(link, RINGWAY_RUN_VERIFIED);
	return flight->sent;
}

/* After a verified reply, which was sent at @sent. Returns when the last one taken was sent. */
static u64 take_dummies(struct ringway_link *link, u64 sent)
{
	while (link->head != link->tail) {
		struct ringway_flight *flight = ringway_link_flight(link, link->head);

		if (flight->module != RINGWAY_FPGA_DUMMY ||
		    !ringway_parser_take_dummy(&link->parser, flight->id))
			break;
		sent = flight->sent;
		settle_oldest(link, RINGWAY_RUN_VERIFIED);
	}
	return sent;
}

static void take_marker(struct ringway_link *link)
{
	link->probe.out = false;
	link->up = true;
	ringway_link_measure(link, link->now - link->probe.sent);
	ringway_link_fail_until(link, link->probe.fence);
	note_order(link);
	if (link->head == link->tail)
		link->longest = 0;
}

static void take_error_word(struct ringway_link *link, u32 word)
{
	struct ringway_probe *probe = &link->probe;

	if (word == RINGWAY_WORD_IDLE && link->spare_idles) {
		link->spare_idles--;
		return;
	}
	link->counters.error_words += !probe->out && !probe->due;
	if (!link->suspect)
		link->refused = word == RINGWAY_WORD_NO_MODULE;
	link->suspect = true;
	link->spare_idles = 0;
}

/* Spare padding and a marker both draw idle words, so the marker is looked for in all of them. */
static bool completes_marker(struct ringway_probe *probe, u32 word)
{
	probe->echo = probe->echo << 1 | (word != RINGWAY_WORD_IDLE);
	return probe->out && (probe->echo & ((1U << RINGWAY_MARKER_BITS) - 1)) == probe->marker;
}

void ringway_link_deliver(struct ringway_sequence *sequence, const u8 *data, u32 length, bool gap)
{
	struct ringway_link *link = container_of(sequence, struct ringway_link, sequence);
	struct ringway_parser *parser = &link->parser;
	enum ringway_parsed parsed;
	u64 sent = 0;

	link->heard = true;
	link->idling = false;
	if (gap) {
		bool cut = parser->wanted;

		ringway_parser_reset(parser);
		if (cut)
			fail_reply(link);
		note_trouble(link);
	}

	ringway_parser_feed(parser, data, length);
	while ((parsed = ringway_parser_next(parser)) != RINGWAY_PARSED_ALL) {
		link->idling = parsed == RINGWAY_PARSED_ERROR_WORD;
		if (parsed == RINGWAY_PARSED_HEADER) {
			take_header(link);
		} else if (parsed == RINGWAY_PARSED_REPLY) {
			sent = take_reply(link);
			if (sent && !link->probe.out && !link->spare_idles)
				sent = take_dummies(link, sent);
		} else if (parsed == RINGWAY_PARSED_ERROR_WORD) {
			take_error_word(link, parser->word);
			if (completes_marker(&link->probe, parser->word))
				take_marker(link);
		} else if (parsed == RINGWAY_PARSED_BAD_REPLY) {
			fail_reply(link);
		} else {
			note_trouble(link);
		}
	}
	if (parser->wanted && length)
		link->progress = link->now;
	if (sent)
		ringway_link_measure(link, link->now - sent);
}

/* @number is the datagram's IP identification. */
void ringway_link_receive(struct ringway_link *link, u16 number, const u8 *data, u32 length,
			  u64 now)
{
	if (length > RINGWAY_REPLY_DATAGRAM_BYTES) {
		link->counters.foreign_datagrams++;
		return;
	}
	link->now = now;
	link->counters.received_datagrams++;
	link->counters.received_bytes += length;
	ringway_sequence_add(&link->sequence, number, data, length, now);
}
