// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Round trips, time-outs and the board's health.
 *
 * A time-out fails no job. It sends a probe, whose answer shows exactly which
 * runs were lost, so it can be short: one that was too early costs a datagram.
 */
#include "fpga/link.h"

#define FIRST_TIMEOUT (20 * NSEC_PER_MSEC)
#define MIN_TIMEOUT   (2 * NSEC_PER_MSEC)
#define MAX_TIMEOUT   (500 * NSEC_PER_MSEC)
#define KEEPALIVE     NSEC_PER_SEC

/* A board is down after this many time-outs in a row, and this long without progress. */
#define DOWN_TIMEOUTS 4
#define DOWN_TIME     (500 * NSEC_PER_MSEC)

/* The filler grows fourfold for this many time-outs, which covers the longest frame. */
#define GROWING_PROBES 6
#define FULL_PROBE_GAP 8

/* A payload that looks like a frame can start any module, even one that nobody declared. */
#define LONGEST_KNOWN_FRAME 52224U

#define FREE_STRIKES 2
#define MAX_PAUSE    (20 * NSEC_PER_MSEC)
#define MAX_DOUBLING 10U

/* The work that a board may have beyond two round trips, to ride out a gap in its replies. */
#define WINDOW_TIME (4 * NSEC_PER_MSEC)

/* @link is zero but for what its owner sets. @rate is in bits a second. */
void ringway_link_init(struct ringway_link *link, u64 rate, u64 now)
{
	link->now = now;
	link->down_since = now;
	link->byte_ps = div64_u64(8000ULL * NSEC_PER_SEC + rate - 1, rate);
	link->sequence.deliver = ringway_link_deliver;
	link->sequence.counters = &link->counters;
	ringway_link_start_probe(link, 0);
}

/* As TCP does, in RFC 6298. */
void ringway_link_measure(struct ringway_link *link, u64 round_trip)
{
	u64 sample = max_t(u64, round_trip, 1);

	if (!link->min_rtt) {
		link->srtt = sample;
		link->rttvar = sample / 2;
	} else {
		u64 deviation = max(sample, link->srtt) - min(sample, link->srtt);

		link->rttvar = (3 * link->rttvar + deviation) / 4;
		link->srtt = (7 * link->srtt + sample) / 8;
	}
	if (!link->min_rtt || sample < link->min_rtt) {
		link->min_rtt = sample;
		link->window = div64_u64((2 * sample + WINDOW_TIME) * 1000, 4 * link->byte_ps);
		link->window = max_t(u64, link->window, 8 * RINGWAY_REQUEST_DATAGRAM_WORDS);
	}
}

static u64 base_timeout(const struct ringway_link *link)
{
	/* On a slow wire, a reply may sit behind one whole datagram and then fill another. */
	u64 datagrams = ringway_link_wire_time(link, 2 * RINGWAY_REPLY_DATAGRAM_BYTES);

	if (!link->srtt)
		return FIRST_TIMEOUT;
	return max_t(u64, link->srtt + 4 * link->rttvar + datagrams, MIN_TIMEOUT);
}

/* Runs have failed. If that goes on, the board gets ever longer pauses. */
void ringway_link_strike(struct ringway_link *link)
{
	u64 pause;

	if (++link->strikes <= FREE_STRIKES)
		return;
	pause = link->srtt << min(link->strikes - FREE_STRIKES - 1, MAX_DOUBLING);
	link->resume = link->now + min(pause, max_t(u64, link->srtt, MAX_PAUSE));
}

/* How long a healthy board would take over what it has and @cost more. */
u64 ringway_link_finish_time(const struct ringway_link *link, u64 cost)
{
	u64 time = ringway_link_wire_time(link, 4 * (ringway_link_backlog(link) + cost));

	if (link->strikes)
		time += base_timeout(link) << min(link->strikes, MAX_DOUBLING);
	return time + link->srtt;
}

void ringway_link_start_probe(struct ringway_link *link, u32 filler)
{
	link->probe.due = true;
	link->probe.filler = filler;
	link->probe.out = false;
	link->heard = false;
}

/* Fails every run, and takes the board for down until it answers a probe. */
void ringway_link_abandon(struct ringway_link *link)
{
	link->packer.flight = NULL;
	ringway_parser_reset(&link->parser);
	ringway_link_fail_until(link, link->tail);
	ringway_link_start_probe(link, 0);
	if (!link->up)
		return;
	link->up = false;
	link->down_since = link->now;
	link->min_rtt = 0;
	link->counters.outages++;
}

/*
 * The owner will hear no more of @work. Returns whether the link still reads its
 * request, which it does at most until another frame has started.
 */
bool ringway_link_withdraw(struct ringway_link *link, struct ringway_work *work)
{
	struct ringway_flight *flight = work->flight;

	flight->work = NULL;
	work->flight = NULL;
	return flight == link->packer.flight;
}

/*
 * A board that talks without answering the marker is in the middle of some frame. But one that
 * sends error words is only behind with earlier probes, and more filler would keep it so for ever.
 */
static u32 filler_after_timeout(const struct ringway_link *link)
{
	bool stuck = link->heard && !link->idling;
	u32 most = stuck ? max(link->longest, LONGEST_KNOWN_FRAME) : link->longest;

	if (link->timeouts <= GROWING_PROBES)
		return min_t(u32, most, RINGWAY_REQUEST_DATAGRAM_WORDS << 2 * (link->timeouts - 1));
	return stuck || link->timeouts % FULL_PROBE_GAP == 0 ? most : 0;
}

static void time_out(struct ringway_link *link)
{
	u32 filler;

	if (!link->timeouts++)
		link->stalled_since = link->now;
	link->counters.timeouts += link->up;
	if (link->heard && link->timeouts <= GROWING_PROBES)
		link->backoff = 0;
	else
		link->backoff = min(link->backoff + 1, MAX_DOUBLING);
	if (!link->heard && link->timeouts > 1)
		link->sequence.trusted = false;

	filler = filler_after_timeout(link);
	if (link->timeouts >= DOWN_TIMEOUTS &&
	    link->now - max(link->stalled_since, link->progress) >= DOWN_TIME)
		ringway_link_abandon(link);
	ringway_link_start_probe(link, filler);
}

/* The clock runs only for what has been sent in full. */
static u64 timeout_time(const struct ringway_link *link)
{
	const struct ringway_flight *oldest = &link->flights[link->head % RINGWAY_MAX_FLIGHTS];
	u64 since, timeout = base_timeout(link);

	if (link->probe.due)
		return U64_MAX;
	if (link->probe.out)
		since = link->probe.sent;
	else if (link->head != link->tail && oldest != link->packer.flight)
		since = oldest->sent;
	else
		return U64_MAX;
	return max(since, link->progress) +
	       min(timeout << link->backoff, max_t(u64, timeout, MAX_TIMEOUT));
}

static u64 keepalive_time(const struct ringway_link *link)
{
	if (link->probe.due || link->probe.out || link->head != link->tail)
		return U64_MAX;
	return link->progress + KEEPALIVE;
}

/* A datagram that was overtaken is at most a round trip late. */
static u64 gap_time(const struct ringway_link *link)
{
	if (!link->sequence.held_count)
		return U64_MAX;
	return ringway_sequence_waiting_since(&link->sequence) + link->srtt + MIN_TIMEOUT / 4;
}

void ringway_link_tick(struct ringway_link *link, u64 now)
{
	link->now = now;
	while (now >= gap_time(link))
		ringway_sequence_skip(&link->sequence);

	if (now >= timeout_time(link)) {
		time_out(link);
	} else if (now >= keepalive_time(link)) {
		/* Or a board that once failed a run might never be given another. */
		link->strikes = 0;
		ringway_link_start_probe(link, 0);
	}
}

/* When the link has something to do, even if it gets no work and no datagram. */
u64 ringway_link_next_event(const struct ringway_link *link)
{
	u64 next = min(timeout_time(link), keepalive_time(link));
	u64 gap = gap_time(link);

	if (link->packer.flight || link->probe.due ||
	    (link->suspect && !link->probe.out && link->head != link->tail))
		next = min(next, link->next_send);
	if (link->resume > link->now)
		next = min(next, link->resume);
	return min(next, gap);
}
