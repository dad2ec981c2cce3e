// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What a sender learns from reports: arrivals, losses, round trips and black holes. */
#include "net/sender.h"

/* After this many losses in a row, suspect that the path drops large datagrams silently. */
#define MAX_BARREN    6
#define SMALL_FOR_NS  (5ULL * NSEC_PER_SEC)
#define IPV6_SEGMENT  1200
#define SMALL_SEGMENT 496

static struct ringway_sent *entry(const struct ringway_sender *sender, u32 index)
{
	return &sender->log[index & (sender->log_size - 1)];
}

static void retire(struct ringway_sender *sender, struct ringway_sent *sent)
{
	sender->in_flight -= sent->length + RINGWAY_WIRE_OVERHEAD;
	sent->length = 0;
}

static void note_barren(struct ringway_sender *sender, u64 now)
{
	if (++sender->barren < MAX_BARREN || sender->lost_length <= SMALL_SEGMENT)
		return;
	sender->small_segment = sender->lost_length > IPV6_SEGMENT ? IPV6_SEGMENT : SMALL_SEGMENT;
	sender->small_until = now + SMALL_FOR_NS;
	sender->barren = 0;
	ringway_sender_set_path(sender, sender->path_segment, now);
}

/* Datagrams that were overtaken get a part of a round trip to turn up. */
void ringway_sender_find_losses(struct ringway_sender *sender, u64 now)
{
	u64 rtt = max(sender->rtt, sender->last_rtt);
	u64 patience = rtt + max(rtt / 4, 2 * sender->rtt_spread);
	u32 largest_lost = 0;

	sender->loss_at = RINGWAY_NEVER;
	for (; sender->oldest != sender->newest; sender->oldest++) {
		struct ringway_sent *sent = entry(sender, sender->oldest);

		if (!sent->length)
			continue;
		if (sent->number > sender->largest)
			break;
		if (sender->largest - sent->number < RINGWAY_NUMBER_WINDOW &&
		    sent->time + patience > now) {
			sender->loss_at = sent->time + patience;
			break;
		}
		largest_lost = max(largest_lost, sent->length);
		ringway_ranges_cover(&sender->lost, sent->offset, sent->offset + sent->length);
		sender->cc.algorithm->loss(&sender->cc, sent->length + RINGWAY_WIRE_OVERHEAD);
		retire(sender, sent);
	}

	ringway_ranges_drop_below(&sender->lost, sender->acked);
	if (largest_lost) {
		sender->lost_length = largest_lost;
		note_barren(sender, now);
	}
}

static bool has_arrived(const struct ringway_sent *sent, const struct ringway_report *report)
{
	u64 behind = report->largest - sent->number;

	return sent->offset + sent->length <= report->received ||
	       (behind < RINGWAY_NUMBER_WINDOW && report->seen >> behind & 1);
}

/* Retires what has arrived. Returns the datagram that the report echoes, if that is news. */
static struct ringway_sent acknowledge(struct ringway_sender *sender,
				       const struct ringway_report *report)
{
	u32 proof = min(sender->lost_length, sender->segment), index;
	struct ringway_sent echoed = {};

	for (index = sender->oldest; index != sender->newest; index++) {
		struct ringway_sent *sent = entry(sender, index);

		if (sent->number > report->largest)
			break;
		if (!sent->length || !has_arrived(sent, report))
			continue;
		if (sent->number == report->echo)
			echoed = *sent;
		if (sent->length >= proof)
			sender->barren = 0;
		sender->delivered += sent->length;
		retire(sender, sent);
	}

	if (sender->ping && report->echo == sender->ping) {
		echoed = (struct ringway_sent){ .number = sender->ping, .time = sender->ping_time };
		sender->ping = 0;
	}
	return echoed;
}

static void smooth_rtt(struct ringway_sender *sender, u64 rtt)
{
	u64 error = max(rtt, sender->rtt) - min(rtt, sender->rtt);

	sender->rtt_spread = sender->rtt ? (3 * sender->rtt_spread + error) / 4 : rtt / 2;
	sender->rtt = sender->rtt ? (7 * sender->rtt + rtt) / 8 : rtt;
	sender->last_rtt = rtt;
}

static void fill_sample(struct ringway_cc_sample *sample, const struct ringway_sent *echoed,
			const struct ringway_report *report, const struct ringway_moment *moment)
{
	u64 elapsed = moment->now - echoed->time;
	s64 one_way = report->echo_clock - moment->clock_offset - echoed->time;

	*sample = (struct ringway_cc_sample){
		.now = moment->now,
		.number = echoed->number,
		.bytes = echoed->length ? echoed->length + RINGWAY_WIRE_OVERHEAD : 0,
		.rtt = elapsed > report->echo_delay ? elapsed - report->echo_delay : elapsed + 1,
		.one_way = max_t(s64, one_way, 0),
		.peer_clock = report->echo_clock,
		.receive_rate = report->receive_rate,
		.busy = moment->busy,
	};
}

/* Whether @report speaks only of what has been sent. */
bool ringway_sender_believes(const struct ringway_sender *sender,
			     const struct ringway_report *report)
{
	return report->largest < sender->number && report->echo <= report->largest &&
	       report->received <= sender->next && !(report->received % RINGWAY_STREAM_UNIT);
}

/* Takes a report that it believes. Returns whether that proves the path works both ways. */
bool ringway_sender_hear(struct ringway_sender *sender, const struct ringway_report *report,
			 const struct ringway_moment *moment)
{
	struct ringway_sent echoed = acknowledge(sender, report);
	bool news = report->largest > sender->largest;
	struct ringway_cc *cc = &sender->cc;
	struct ringway_cc_sample sample;

	sender->largest = max(sender->largest, report->largest);
	/* An answer to an earlier ping shows that the path has become slower, so keep backing off. */
	if (echoed.number || !ringway_sender_is_waiting(sender))
		sender->pings = 0;
	sender->acked = max(sender->acked, report->received);
	if (sender->acked == sender->next)
		sender->barren = 0;
	if (report->marks > sender->marks) {
		cc->algorithm->mark(cc, min_t(u64, report->marks - sender->marks, U32_MAX));
		sender->marks = report->marks;
	}

	if (echoed.number) {
		fill_sample(&sample, &echoed, report, moment);
		smooth_rtt(sender, sample.rtt);
	}
	ringway_sender_find_losses(sender, moment->now);
	if (echoed.number)
		cc->algorithm->sample(cc, &sample);
	return news && sender->barren < MAX_BARREN;
}
