// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Runs the module's own source of an algorithm on a trace of events. */
#include "cc_trace.h"
#include "quantity.h"

/* About 100 Gbit/s. Rates are printed in these steps, of which the line rate has 2^20. */
#define RATE_STEP 12000
#define LINE_RATE ((u64)RATE_STEP << 20)
#define DATAGRAM  1500

#define MAX_RTT_NS (3600ULL * NSEC_PER_SEC)
#define BLANKS	   " \t\r\n"
#define LINE_SIZE  256

struct replay {
	struct ringway_cc cc;
	u64 now;
	u64 number;
	FILE *rates;
};

/* A flow with more to send than it may: a round's worth goes, and its last datagram is answered. */
static void round_trip(struct replay *replay, u64 rtt, bool busy)
{
	struct ringway_cc *cc = &replay->cc;
	u64 bytes = min(cc->window, mul_u64_u64_div_u64(cc->rate, rtt, NSEC_PER_SEC));
	struct ringway_cc_sent sent = {
		.now = replay->now,
		.number = ++replay->number,
		.bytes = clamp_t(u64, bytes, DATAGRAM, U32_MAX),
		.in_flight = bytes,
		.backlog = true,
		.asks = true,
	};
	struct ringway_cc_sample sample = {
		.now = replay->now + rtt,
		.number = sent.number,
		.bytes = DATAGRAM,
		.rtt = max_t(u64, rtt, 1),
		.one_way = rtt,
		.peer_clock = replay->now + rtt,
		.busy = busy,
	};

	cc->wants_report = false;
	cc->algorithm->sent(cc, &sent);
	cc->algorithm->sample(cc, &sample);
	replay->now = sample.now;
}

static char *next_word(char **rest)
{
	return strtok_r(*rest, BLANKS, rest) ?: "";
}

static const char *play(struct replay *replay, char *rest)
{
	char *event = next_word(&rest), *word = next_word(&rest);
	uint64_t rtt, recorded;
	bool busy;

	if (!event[0] || event[0] == '#')
		return NULL;
	if (!strcasecmp(event, "cnp")) {
		replay->cc.algorithm->mark(&replay->cc, 1);
	} else if (!strcasecmp(event, "nack")) {
		replay->cc.algorithm->loss(&replay->cc, DATAGRAM);
	} else if (!strcasecmp(event, "rtt")) {
		if (number_from_text(word, &rtt) || rtt > MAX_RTT_NS)
			return ": rtt needs a number of nanoseconds, up to an hour's";
		word = next_word(&rest);
		busy = !strcasecmp(word, "busy");
		if (busy)
			word = next_word(&rest);
		round_trip(replay, rtt, busy);
	} else {
		return ": an event is 'rtt NANOSECONDS [busy]', 'cnp' or 'nack'";
	}

	/* A table of events and their rates can be played as it is. */
	if ((word[0] && number_from_text(word, &recorded)) || *next_word(&rest))
		return ": only a recorded rate may follow an event";
	fprintf(replay->rates, "%llu\n", min(replay->cc.rate, LINE_RATE) / RATE_STEP);
	return NULL;
}

const char *play_trace(const struct ringway_cc_algorithm *algorithm, FILE *events, FILE *rates,
		       unsigned long *line)
{
	struct replay replay = { .cc = { .line_rate = LINE_RATE, .datagram = DATAGRAM },
				 .rates = rates };
	const char *fault = NULL;
	char text[LINE_SIZE];

	ringway_cc_start(&replay.cc, algorithm);
	for (*line = 0; !fault && fgets(text, sizeof(text), events);) {
		bool marked = !(*line)++ && !strncmp(text, "\xef\xbb\xbf", 3);

		if (!strchr(text, '\n') && !feof(events))
			return " is not text of under 256 bytes";
		fault = play(&replay, marked ? text + 3 : text);
	}
	return fault;
}
