// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "net/receiver.h"

/* @receiver is zeroed. Numbers start at 1, so 0 counts as seen. */
void ringway_receiver_init(struct ringway_receiver *receiver)
{
	receiver->report.seen = 1;
	receiver->report_at = RINGWAY_NEVER;
}

/* Records the number of a fresh datagram. */
void ringway_receiver_note(struct ringway_receiver *receiver, u64 number)
{
	struct ringway_report *report = &receiver->report;

	if (likely(number > report->largest)) {
		u64 step = number - report->largest;

		report->seen = step < RINGWAY_NUMBER_WINDOW ? report->seen << step : 0;
		report->largest = number;
	}
	report->seen |= 1ULL << (report->largest - number);
}

/* Records a fresh datagram that deserves a report: data, or one that @asks for it. */
void ringway_receiver_owe(struct ringway_receiver *receiver, u64 number, u64 now, bool asks,
			  bool marked)
{
	bool in_turn = number == receiver->report.largest + 1;

	ringway_receiver_note(receiver, number);
	receiver->report.echo = number;
	receiver->report.marks += marked;
	receiver->echo_time = now;
	receiver->unreported++;
	if (asks || marked || !in_turn)
		receiver->report_at = 0;
	else if (receiver->report_at == RINGWAY_NEVER)
		receiver->report_at = now + RINGWAY_REPORT_DELAY_NS;
}

/* Records a stretch of the stream. Returns false if there are too many holes to keep it. */
bool ringway_receiver_add(struct ringway_receiver *receiver, u64 start, u64 end)
{
	struct ringway_ranges *ahead = &receiver->ahead;
	u64 *received = &receiver->report.received;

	if (unlikely(start > *received))
		return ringway_ranges_add(ahead, start, end);

	*received = max(*received, end);
	while (unlikely(ahead->count) && ahead->at[0].start <= *received) {
		*received = max(*received, ahead->at[0].end);
		ringway_ranges_drop_below(ahead, *received);
	}
	return true;
}

/* Fills in @report, but for its rate. @clock_offset is the wall clock less @now. */
void ringway_receiver_report(struct ringway_receiver *receiver, u64 now, u64 clock_offset,
			     struct ringway_report *report)
{
	*report = receiver->report;
	report->echo_delay = now - receiver->echo_time;
	report->echo_clock = receiver->echo_time + clock_offset;
	receiver->unreported = 0;
	receiver->report_at = RINGWAY_NEVER;
}
