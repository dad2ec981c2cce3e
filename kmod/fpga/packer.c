// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Packs jobs and probes into datagrams, and paces them.
 *
 * After a loss the board takes whatever follows as payload, and the sum may come
 * out right: zeros make up for zeros, and every whole frame sums to the preamble.
 * So a random guard word follows the checksum, in the same datagram. A frame that
 * is short swallows it, which spoils the sum. A frame that is whole leaves it to
 * draw the idle word, which also tells a reply from an echo of the request inside
 * another job's reply. Only dummy goes without: it is never cut, and its echo is
 * its reply.
 */
#include "fpga/link.h"

/* Preamble, gap, checksum and the Ethernet, IP and UDP headers. */
#define WIRE_OVERHEAD_BYTES 66
#define MIN_PAYLOAD_BYTES   18U

/* A bit of a marker is a stray word or, if it is set, a header for module 0. */
#define MAX_MARKER_WORDS (RINGWAY_MARKER_BITS * RINGWAY_HEADER_WORDS)

static __always_inline u32 random_word(struct ringway_link *link)
{
	struct ringway_packer *packer = &link->packer;

	if (unlikely(!packer->random_left)) {
		link->randomize(packer->random, sizeof(packer->random));
		packer->random_left = ARRAY_SIZE(packer->random);
	}
	return packer->random[--packer->random_left];
}

static u32 room(const struct ringway_packer *packer)
{
	return packer->end - packer->at;
}

static void put(struct ringway_packer *packer, u32 word)
{
	*packer->at++ = cpu_to_be32(word);
}

static void put_zeros(struct ringway_packer *packer, u32 count)
{
	memset(packer->at, 0, count * 4);
	packer->at += count;
}

static void close_datagram(struct ringway_packer *packer)
{
	packer->end = packer->at;
}

static void put_guard(struct ringway_link *link)
{
	u32 guard;

	do
		guard = random_word(link);
	while (!guard || guard == RINGWAY_PREAMBLE || ringway_is_error_word(guard));
	put(&link->packer, guard);
}

/* What follows the checksum of a guarded frame. */
static void put_trailer(struct ringway_link *link, struct ringway_flight *flight, u32 excess)
{
	struct ringway_packer *packer = &link->packer;

	put_zeros(packer, flight->padding_words);
	put_guard(link);

	/* While the board writes a long reply, what follows piles up in its input buffer. */
	packer->excess += excess;
	if (packer->excess > RINGWAY_INPUT_BUFFER_WORDS / 2)
		close_datagram(packer);
}

static void continue_frame(struct ringway_link *link)
{
	struct ringway_packer *packer = &link->packer;
	struct ringway_flight *flight = packer->flight;
	u32 count = min(packer->left, room(packer));

	memcpy(packer->at, packer->request, count * 4);
	packer->at += count;
	packer->request += count;
	packer->left -= count;
	if (room(packer) < 2U + flight->padding_words) {
		close_datagram(packer);
		return;
	}

	put(packer, packer->checksum);
	put_trailer(link, flight, packer->frame_excess);
	flight->sent = link->now;
	packer->flight = NULL;
	if (packer->doomed)
		ringway_link_fail_until(link, link->tail);
}

static void continue_probe(struct ringway_link *link)
{
	struct ringway_packer *packer = &link->packer;
	struct ringway_probe *probe = &link->probe;
	u32 count = min(probe->filler, room(packer));
	int bit;

	put_zeros(packer, count);
	probe->filler -= count;
	link->counters.filler_words += count;
	if (room(packer) < MAX_MARKER_WORDS) {
		close_datagram(packer);
		return;
	}

	/* It starts with the bits 0 and 1, so that it is neither a refusal nor just filler. */
	probe->marker = (random_word(link) >> 2 | 1U << 30) >> (32 - RINGWAY_MARKER_BITS);
	for (bit = RINGWAY_MARKER_BITS - 1; bit >= 0; bit--) {
		if (probe->marker >> bit & 1) {
			put(packer, RINGWAY_PREAMBLE);
			put(packer, 0);
		}
		put(packer, 0);
	}
	probe->due = false;
	probe->out = true;
	probe->fence = link->tail;
	probe->sent = link->now;
	link->counters.probes++;
}

/* After ringway_link_tick(). @datagram has room for RINGWAY_REQUEST_DATAGRAM_WORDS. */
void ringway_link_begin(struct ringway_link *link, __be32 *datagram)
{
	struct ringway_packer *packer = &link->packer;

	packer->start = datagram;
	packer->at = datagram;
	packer->end = datagram + RINGWAY_REQUEST_DATAGRAM_WORDS;
	packer->excess = 0;
	if (packer->flight)
		continue_frame(link);
	if (!packer->flight && link->probe.due)
		continue_probe(link);
	if (!ringway_link_is_healthy(link) || link->now < link->resume)
		close_datagram(packer);
}

static __always_inline struct ringway_flight *start_flight(struct ringway_link *link,
							   struct ringway_work *work,
							   const struct ringway_fpga_module *module)
{
	u32 id, index = link->tail++ % RINGWAY_MAX_FLIGHTS;
	struct ringway_flight *flight = &link->flights[index];

	do
		id = random_word(link);
	while (link->by_id[id % RINGWAY_ID_PLACES]);
	link->by_id[id % RINGWAY_ID_PLACES] = index + 1;

	*flight = (struct ringway_flight){
		.work = work,
		.sent = link->now,
		.id = id,
		.module = module->id,
		.reply_words = module->reply_words,
		.cost = ringway_module_cost(module),
		.padding_words = module->padding_words,
		.guarded = ringway_module_needs_guard(module),
	};
	work->flight = flight;
	link->cost += flight->cost;
	link->counters.runs++;
	return flight;
}

/* Its header has been written. */
static void start_split_frame(struct ringway_link *link, struct ringway_work *work, u32 checksum)
{
	struct ringway_packer *packer = &link->packer;

	/* A network that swaps the same datagrams each time must not give the same reply. */
	if (room(packer) == work->avoid_room)
		packer->end--;
	work->room = room(packer);
	packer->flight = work->flight;
	packer->doomed = false;
	packer->request = work->request;
	packer->left = work->module->request_words;
	packer->checksum = checksum;
	packer->frame_excess = work->flight->cost - ringway_frame_words(work->module);
	continue_frame(link);
}

static __always_inline bool add(struct ringway_link *link, struct ringway_work *work,
				const struct ringway_fpga_module *module)
{
	size_t payload = module->request_words;
	struct ringway_packer *packer = &link->packer;
	bool split = ringway_module_is_split(module);
	u32 checksum, words = ringway_frame_words(module);
	const __be32 *request = work->request;
	struct ringway_flight *flight;
	__be32 *at = packer->at;

	if (room(packer) < (split ? RINGWAY_HEADER_WORDS + 1 : words))
		return false;

	flight = start_flight(link, work, module);
	link->longest = max(link->longest, words);
	checksum = -(flight->id + flight->module + work->sum);
	*at++ = cpu_to_be32(RINGWAY_PREAMBLE);
	*at++ = cpu_to_be32(flight->id);
	*at++ = cpu_to_be32(flight->module);
	if (split) {
		packer->at = at;
		start_split_frame(link, work, checksum);
		return true;
	}

	memcpy(at, request, payload * 4);
	at[payload] = cpu_to_be32(checksum);
	packer->at = at + payload + 1;
	if (flight->guarded)
		put_trailer(link, flight, flight->cost - words);
	return true;
}

/*
 * Starts a run of @work, whose reply must fit the parser's stage. Returns false
 * if it must wait for the next datagram: a frame that fits in one is never cut.
 */
bool ringway_link_add(struct ringway_link *link, struct ringway_work *work)
{
	static const struct ringway_fpga_module dummy = { RINGWAY_FPGA_DUMMY, RINGWAY_DUMMY_WORDS,
							  RINGWAY_DUMMY_WORDS };

	/* With constant lengths, most of add() falls away. */
	if (work->module->id == dummy.id)
		return add(link, work, &dummy);
	return add(link, work, work->module);
}

/* Ends the datagram, and returns its bytes. */
u32 ringway_link_length(struct ringway_link *link)
{
	struct ringway_packer *packer = &link->packer;

	/* No later job will show what became of the runs, so ask without waiting for a time-out. */
	if (packer->at == packer->start && link->suspect && !link->probe.out &&
	    link->head != link->tail) {
		ringway_link_start_probe(link,
					 min_t(u32, link->longest, RINGWAY_REQUEST_DATAGRAM_WORDS));
		ringway_link_begin(link, packer->start);
	}
	return (packer->at - packer->start) * 4;
}

/* However late this datagram was, the next gains no more than the input buffer can take. */
void ringway_link_sent(struct ringway_link *link, u64 now)
{
	struct ringway_packer *packer = &link->packer;
	u64 slack = ringway_link_wire_time(link, RINGWAY_INPUT_BUFFER_WORDS * 4);
	u32 bytes = (packer->at - packer->start) * 4;

	link->counters.sent_datagrams++;
	link->counters.sent_bytes += bytes;
	bytes = max(bytes, MIN_PAYLOAD_BYTES) + WIRE_OVERHEAD_BYTES;
	bytes += packer->excess * 4 + packer->excess * 4 * WIRE_OVERHEAD_BYTES / 1024;
	link->next_send = max(link->next_send + slack, now) - slack +
			  ringway_link_wire_time(link, bytes);
}
