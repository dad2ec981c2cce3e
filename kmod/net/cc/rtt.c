// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The rate rule of NVIDIA's DOCA PCC RTT template, and its variants.
 *
 * A share is a fraction of the line rate, with WHOLE as all of it. Factors have
 * 16 bits after the point.
 */
#include "net/cc.h"

#define WHOLE (1U << 20)
#define ONE   (1U << 16)

#define PROBE_TIMEOUT_NS  (300 * NSEC_PER_USEC)
#define MAX_PROBE_BACKOFF 16
#define MAX_SENDS_UNASKED 2

enum {
	UPDATE_FACTOR,
	AI,
	BASE_RTT,
	NEW_FLOW_RATE,
	MIN_RATE,
	MAX_DELAY
};

static struct ringway_cc_parameter parameters[] = {
	[UPDATE_FACTOR] = { "update_factor", "the unit of decrease, of 65536", 6553, 1, ONE },
	[AI] = { "ai", "the increase, of 1048576", 52428, 1, WHOLE },
	[BASE_RTT] = { "base_rtt", "above this many ns, decrease", 13000, 1, U32_MAX },
	[NEW_FLOW_RATE] = { "new_flow_rate", "a flow's first rate, of 1048576", WHOLE, 1, WHOLE },
	[MIN_RATE] = { "min_rate", "the lowest rate, of 1048576", 64, 1, WHOLE },
	[MAX_DELAY] = { "max_delay", "from this many ns, decrease harder", 150000, 1, U32_MAX },
	{}
};

#define PARAMETER(index) READ_ONCE(parameters[index].value)

enum {
	SENDS,
	SAMPLES
};

enum probe_state {
	PROBE_NONE,
	PROBE_WANTED,
	PROBE_OUT
};

struct flow {
	u32 share;
	bool marked;
	bool lost;
	enum probe_state probe;
	unsigned int sends_unasked;
	unsigned int backoff;
	u64 probe_number;
	u64 probe_time;
};

static void set_share(struct ringway_cc *cc, u64 share)
{
	struct flow *flow = ringway_cc_state(cc, struct flow);

	flow->share = clamp_t(u64, share, PARAMETER(MIN_RATE), WHOLE);
	cc->rate = max_t(u64, mul_u64_u64_div_u64(cc->line_rate, flow->share, WHOLE), 1);
}

static void want_probe(struct ringway_cc *cc, struct flow *flow)
{
	flow->probe = PROBE_WANTED;
	flow->sends_unasked = 0;
	cc->wants_report = true;
}

static void start(struct ringway_cc *cc)
{
	cc->window = U64_MAX;
	set_share(cc, PARAMETER(NEW_FLOW_RATE));
	want_probe(cc, ringway_cc_state(cc, struct flow));
}

static void note_sent(struct ringway_cc *cc, const struct ringway_cc_sent *sent)
{
	struct flow *flow = ringway_cc_state(cc, struct flow);

	cc->counters[SENDS]++;
	if (flow->probe == PROBE_OUT) {
		if (sent->now - flow->probe_time < (u64)PROBE_TIMEOUT_NS << flow->backoff)
			return;
		flow->backoff += flow->backoff < MAX_PROBE_BACKOFF;
		want_probe(cc, flow);
	} else if (sent->asks) {
		flow->probe = PROBE_OUT;
		if (!flow->backoff)
			flow->probe_number = sent->number;
		flow->probe_time = sent->now;
	} else if (++flow->sends_unasked >= MAX_SENDS_UNASKED) {
		want_probe(cc, flow);
	}
}

/* A cut of more than everything leaves nothing. */
static u64 decreased(u32 share, unsigned int units)
{
	u32 cut = min(units * PARAMETER(UPDATE_FACTOR), ONE);

	return (u64)share * (ONE - cut) >> 16;
}

static u64 increased(const struct ringway_cc *cc, u32 share, u64 receive_rate)
{
	if (receive_rate && receive_rate < cc->line_rate && receive_rate * 10 < cc->line_rate * 9)
		return div64_u64(share * cc->line_rate, receive_rate);
	return share + PARAMETER(AI);
}

static void apply_rule(struct ringway_cc *cc, const struct ringway_cc_sample *sample, u64 delay,
		       u64 receive_rate)
{
	struct flow *flow = ringway_cc_state(cc, struct flow);
	bool very_late = delay >= PARAMETER(MAX_DELAY);
	unsigned int weight = sample->busy ? 2 : 1;

	/* Any copy of the probe will do. An older datagram shows a rate that has been corrected. */
	if ((flow->probe != PROBE_OUT && !flow->backoff) || sample->number < flow->probe_number)
		return;
	cc->counters[SAMPLES]++;
	flow->backoff = 0;
	want_probe(cc, flow);

	if (flow->lost && very_late) {
		flow->lost = false;
		set_share(cc, decreased(flow->share, 5 * weight));
	} else if (flow->marked || very_late) {
		flow->marked = false;
		set_share(cc, decreased(flow->share, 2 * weight));
	} else if (delay > PARAMETER(BASE_RTT)) {
		set_share(cc, decreased(flow->share, weight));
	} else {
		set_share(cc, increased(cc, flow->share, receive_rate));
	}
}

static void sample_plain(struct ringway_cc *cc, const struct ringway_cc_sample *sample)
{
	apply_rule(cc, sample, sample->rtt, 0);
}

static void sample_receiver(struct ringway_cc *cc, const struct ringway_cc_sample *sample)
{
	apply_rule(cc, sample, sample->rtt, sample->receive_rate);
}

static void sample_one_way(struct ringway_cc *cc, const struct ringway_cc_sample *sample)
{
	apply_rule(cc, sample, sample->one_way, 0);
}

static void note_mark(struct ringway_cc *cc, u32 count)
{
	ringway_cc_state(cc, struct flow)->marked = true;
}

static void note_loss(struct ringway_cc *cc, u32 bytes)
{
	ringway_cc_state(cc, struct flow)->lost = true;
}

#define VARIANT(_name, _sample, _description)                                              \
	{                                                                                  \
		.name = (_name), .description = (_description), .parameters = parameters,  \
		.counters = { [SENDS] = { "sends", "send events" },                        \
			      [SAMPLES] = { "samples", "answers to probes" } },            \
		.start = start, .sent = note_sent, .sample = (_sample), .mark = note_mark, \
		.loss = note_loss,                                                         \
	}

const struct ringway_cc_algorithm ringway_cc_rtt[] = {
	VARIANT("rtt", sample_plain, "a rate, steered by fixed thresholds of round-trip time"),
	VARIANT("rtt-receiver", sample_receiver,
		"rtt, with increases that fill the receiver's line at once"),
	VARIANT("rtt-one-way", sample_one_way, "rtt on one-way delay, for synchronised clocks"),
	{}
};
