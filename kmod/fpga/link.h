/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The conversation with one board, as plain logic: no clock, socket or lock.
 * packer.c writes the requests, replies.c reads the answers, and link.c keeps time.
 *
 * The owner hands each datagram to ringway_link_receive(). At the time that
 * ringway_link_next_event() gives, and when it has new work, it calls
 * ringway_link_tick() and then, from @next_send on, builds a datagram:
 *
 *	ringway_link_begin(link, memory);
 *	while (ringway_link_is_open(link) && there is work && ringway_link_add(link, work))
 *		;
 *	if (ringway_link_length(link))
 *		send it, and call ringway_link_sent(link, the time after sending);
 *
 * Times are in nanoseconds.
 */
#ifndef RINGWAY_FPGA_LINK_H
#define RINGWAY_FPGA_LINK_H

#include "fpga/parser.h"
#include "fpga/sequence.h"

#define RINGWAY_MAX_FLIGHTS 4096
#define RINGWAY_ID_PLACES   (8 * RINGWAY_MAX_FLIGHTS)
#define RINGWAY_MARKER_BITS 24

/**
 * struct ringway_work - a job, as a link sees it
 * @module: set by the owner
 * @request: set by the owner, from ringway_request_encode()
 * @sum: the same
 * @room: what was left of the datagram in which it last started
 * @avoid_room: set by the owner to an earlier run's @room, to be cut at other words; or 0
 * @flight: its run, while a link has it
 */
struct ringway_work {
	const struct ringway_fpga_module *module;
	const __be32 *request;
	u32 sum;
	u16 room;
	u16 avoid_room;
	struct ringway_flight *flight;
};

/**
 * struct ringway_flight - one run of a job
 * @work: NULL once the owner has withdrawn it
 * @sent: when its last word went out
 * @id: the job id on the wire
 * @module: the module's id
 * @reply_words: the module's
 * @cost: the module's
 * @padding_words: the module's
 * @guarded: whether a guard word follows it
 */
struct ringway_flight {
	struct ringway_work *work;
	u64 sent;
	u32 id;
	u32 module;
	u32 reply_words;
	u32 cost;
	u8 padding_words;
	bool guarded;
};

enum ringway_outcome {
	RINGWAY_RUN_VERIFIED, /* the reply is in the parser's stage */
	RINGWAY_RUN_FAILED,
	RINGWAY_RUN_REFUSED, /* it failed, and the board seems to lack the module */
};

/**
 * struct ringway_packer - the datagram and the frame that are being written
 * @start: the datagram
 * @at: its next word
 * @end: where it must end
 * @excess: by how many words its jobs' replies are longer than their requests
 * @flight: the run whose frame is unfinished, or NULL
 * @doomed: it has failed already
 * @request: what is left of its payload
 * @left: how many words that is
 * @checksum: its checksum
 * @frame_excess: its share of @excess, which counts when it ends
 * @random_left: how many words of @random are unused
 * @random: for ids, guards and markers
 */
struct ringway_packer {
	__be32 *start;
	__be32 *at;
	__be32 *end;
	u32 excess;
	struct ringway_flight *flight;
	bool doomed;
	const __be32 *request;
	u32 left;
	u32 checksum;
	u32 frame_excess;
	u32 random_left;
	u32 random[256];
};

/**
 * struct ringway_probe - filler, and then a marker that only an idle board can answer
 * @due: it has yet to be sent
 * @filler: how many words of filler have yet to be sent
 * @out: the marker has been sent, and not answered
 * @marker: the error words that it draws, a bit for each
 * @fence: the position of the first flight after it
 * @sent: when it went out
 * @echo: the error words that came last, a bit for each
 */
struct ringway_probe {
	bool due;
	u32 filler;
	bool out;
	u32 marker;
	u32 fence;
	u64 sent;
	u32 echo;
};

/**
 * struct ringway_link - one board's stream
 * @settle: set by the owner. Ends each run that was not withdrawn, once. It may not call the link.
 * @randomize: set by the owner; fills memory with bytes that nobody can guess
 * @now: the time of the current call
 * @byte_ps: how long a byte takes on the board's wire, in picoseconds
 * @next_send: when the wire has room for another datagram
 * @up: whether the board answers
 * @down_since: when it stopped
 * @srtt: the smoothed round trip
 * @rttvar: its mean deviation
 * @min_rtt: the shortest since the board came up
 * @window: the most that @cost may be when a job starts
 * @progress: when a reply or a marker last came on
 * @heard: whether anything has come since the last probe was started
 * @idling: what came last was an error word, which the board sends only between frames
 * @timeouts: since the last verified reply or marker
 * @stalled_since: when the first of those was
 * @backoff: the time-out is doubled this often
 * @strikes: how often runs have failed since one last succeeded
 * @resume: no job starts before this time
 * @suspect: there has been a sign of trouble since the last verified reply or marker
 * @refused: the first such sign was the word for an unknown module
 * @spare_idles: idle words that the last job's padding may still draw
 * @longest: the longest frame that the board may be in the middle of
 * @head: the position of the oldest flight
 * @tail: the position after the newest
 * @cost: of all flights together
 * @counters: the owner adds to them too
 * @probe: the latest probe
 * @packer: the sending side
 * @parser: the receiving side; the owner sets its stage
 * @sequence: feeds the parser
 * @by_id: for the low bits of each flight's id, its index plus one
 * @flights: in the order of the stream
 */
struct ringway_link {
	void (*settle)(struct ringway_link *link, struct ringway_work *work,
		       enum ringway_outcome outcome);
	void (*randomize)(void *memory, size_t size);
	u64 now;
	u64 byte_ps;
	u64 next_send;

	bool up;
	u64 down_since;
	u64 srtt;
	u64 rttvar;
	u64 min_rtt;
	u64 window;
	u64 progress;
	bool heard;
	bool idling;
	u32 timeouts;
	u64 stalled_since;
	u32 backoff;
	u32 strikes;
	u64 resume;
	bool suspect;
	bool refused;
	u32 spare_idles;
	u32 longest;

	u32 head;
	u32 tail;
	u64 cost;
	struct ringway_fpga_counters counters;
	struct ringway_probe probe;
	struct ringway_packer packer;
	struct ringway_parser parser;
	struct ringway_sequence sequence;
	u16 by_id[RINGWAY_ID_PLACES];
	struct ringway_flight flights[RINGWAY_MAX_FLIGHTS];
};

void ringway_link_init(struct ringway_link *link, u64 rate, u64 now);
void ringway_link_tick(struct ringway_link *link, u64 now);
u64 ringway_link_next_event(const struct ringway_link *link);
u64 ringway_link_finish_time(const struct ringway_link *link, u64 cost);
void ringway_link_abandon(struct ringway_link *link);
bool ringway_link_withdraw(struct ringway_link *link, struct ringway_work *work);

void ringway_link_begin(struct ringway_link *link, __be32 *datagram);
bool ringway_link_add(struct ringway_link *link, struct ringway_work *work);
u32 ringway_link_length(struct ringway_link *link);
void ringway_link_sent(struct ringway_link *link, u64 now);

void ringway_link_receive(struct ringway_link *link, u16 number, const u8 *data, u32 length,
			  u64 now);

/* Whether the board answers, and no reply is overdue. */
static inline bool ringway_link_is_healthy(const struct ringway_link *link)
{
	return link->up && !link->timeouts;
}

/* The cost of what the board has yet to answer. */
static inline u64 ringway_link_backlog(const struct ringway_link *link)
{
	return link->cost - link->parser.staged / 4;
}

/* Whether another job may start in the datagram that is being built. */
static inline bool ringway_link_is_open(const struct ringway_link *link)
{
	return link->packer.at < link->packer.end &&
	       link->tail - link->head < RINGWAY_MAX_FLIGHTS &&
	       ringway_link_backlog(link) < link->window;
}

/* The rest is for the link's own files. */

static inline struct ringway_flight *ringway_link_flight(struct ringway_link *link, u32 position)
{
	return &link->flights[position % RINGWAY_MAX_FLIGHTS];
}

static inline u64 ringway_link_wire_time(const struct ringway_link *link, u64 bytes)
{
	return div64_u64(bytes * link->byte_ps, 1000);
}

void ringway_link_start_probe(struct ringway_link *link, u32 filler);
void ringway_link_measure(struct ringway_link *link, u64 round_trip);
void ringway_link_strike(struct ringway_link *link);
void ringway_link_fail_until(struct ringway_link *link, u32 position);
void ringway_link_deliver(struct ringway_sequence *sequence, const u8 *data, u32 length, bool gap);

#endif
