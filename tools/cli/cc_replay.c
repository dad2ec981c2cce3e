// SPDX-License-Identifier: GPL-2.0 OR MIT
/* ringway cc replay: runs the module's own source of an algorithm on events from standard input. */
#include <err.h>
#include <stdlib.h>

#include "net/cc.h"

#include "cc.h"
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
	unsigned long line;
};

static const struct ringway_cc_algorithm *set_up(const struct cc_arguments *arguments)
{
	const struct ringway_cc_algorithm *algorithm = ringway_cc_find(arguments->algorithm);

	if (!algorithm) {
		warnx("there is no algorithm '%s'. These are:", arguments->algorithm);
		for (unsigned int i = 0; (algorithm = ringway_cc_at(i)); i++)
			fprintf(stderr, "  %-14s %s\n", algorithm->name, algorithm->description);
		exit(EXIT_USAGE);
	}
	for (unsigned int i = 0; i < arguments->count; i++) {
		const struct cc_setting *setting = &arguments->settings[i];
		struct ringway_cc_parameter *parameter = ringway_cc_find_parameter(algorithm,
										   setting->name);

		if (!parameter)
			errx(EXIT_USAGE, "%s has no parameter '%s'", algorithm->name,
			     setting->name);
		check_setting(setting, parameter->min, parameter->max);
		parameter->value = setting->value;
	}
	return algorithm;
}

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

/* Returns false for a line without an event. */
static bool play(struct replay *replay, char *rest)
{
	char *event = next_word(&rest), *word = next_word(&rest);
	uint64_t rtt, recorded;
	bool busy;

	if (!event[0] || event[0] == '#')
		return false;
	if (!strcasecmp(event, "cnp")) {
		replay->cc.algorithm->mark(&replay->cc, 1);
	} else if (!strcasecmp(event, "nack")) {
		replay->cc.algorithm->loss(&replay->cc, DATAGRAM);
	} else if (!strcasecmp(event, "rtt")) {
		if (number_from_text(word, &rtt) || rtt > MAX_RTT_NS)
			errx(EXIT_FAILURE,
			     "line %lu: rtt needs a number of nanoseconds, up to an hour's",
			     replay->line);
		word = next_word(&rest);
		busy = !strcasecmp(word, "busy");
		if (busy)
			word = next_word(&rest);
		round_trip(replay, rtt, busy);
	} else {
		errx(EXIT_FAILURE,
		     "line %lu: an event is 'rtt NANOSECONDS [busy]', 'cnp' or 'nack'",
		     replay->line);
	}

	/* A table of events and their rates can be played as it is. */
	if ((word[0] && number_from_text(word, &recorded)) || *next_word(&rest))
		errx(EXIT_FAILURE, "line %lu: only a recorded rate may follow an event",
		     replay->line);
	return true;
}

int cc_replay_main(int argc, char **argv)
{
	struct cc_arguments arguments = parse_cc_arguments(
		argc, argv,
		"Feed an algorithm the events on standard input ('rtt NANOSECONDS [busy]', 'cnp' or 'nack', one a line), and print its rate after each, with 1048576 as the line rate. Needs no module.");
	struct replay replay = { .cc = { .line_rate = LINE_RATE, .datagram = DATAGRAM } };
	char text[LINE_SIZE];

	ringway_cc_start(&replay.cc, set_up(&arguments));
	while (fgets(text, sizeof(text), stdin)) {
		bool marked = !replay.line++ && !strncmp(text, "\xef\xbb\xbf", 3);

		if (!strchr(text, '\n') && !feof(stdin))
			errx(EXIT_FAILURE, "line %lu is not text of under %u bytes", replay.line,
			     LINE_SIZE);
		if (play(&replay, marked ? text + 3 : text))
			printf("%llu\n", min(replay.cc.rate, LINE_RATE) / RATE_STEP);
	}
	if (ferror(stdin))
		err(EXIT_FAILURE, "cannot read the events");
	return EXIT_SUCCESS;
}
