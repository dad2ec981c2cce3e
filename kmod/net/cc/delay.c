// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The default: a paced window, steered once a round trip by the delay above the
 * empty path's. docs/congestion.md gives the rule and its reasons.
 */
#include "net/cc.h"

/* Until the first sample. */
#define GUESSED_RTT_NS (100 * NSEC_PER_USEC)
#define MAX_RTT_NS     (4ULL * NSEC_PER_SEC)
#define MAX_WINDOW     (1ULL << 32)
#define MIN_WINDOW     32

/* After this long with nothing to send, the window says nothing about the path. */
#define IDLE_NS (100 * NSEC_PER_MSEC)

/* Flows with very short round trips would otherwise take every lull from the paced ones. */
#define MIN_GROWTH_NS (100 * NSEC_PER_USEC)

#define CALM_ROUNDS	  3
#define ROUNDS_PER_EPOCH  64
#define MIN_EPOCH_SHIFT	  25
#define REMEMBERED_DRAINS 4

enum {
	TARGET_DELAY,
	QUEUED_DATAGRAMS,
	FIRST_WINDOW
};

static struct ringway_cc_parameter parameters[] = {
	[TARGET_DELAY] = { "target_delay", "ns of queueing that are always allowed", 100000, 0,
			   NSEC_PER_SEC },
	[QUEUED_DATAGRAMS] = { "queued", "datagrams of its own that a flow may queue besides", 2, 1,
			       1024 },
	[FIRST_WINDOW] = { "first_window", "a flow's first window, in datagrams", 4, 1, 1024 },
	{}
};

#define PARAMETER(index) READ_ONCE(parameters[index].value)

enum {
	DELAY_CUTS,
	SIGNAL_CUTS,
	DRAINS
};

/**
 * struct round - what one round trip has shown
 * @ends_after: a sample of a datagram with a higher number ends it
 * @least_rtt: the standing queue's, without the hosts' hiccups; or 0
 * @sent: bytes
 * @signalled: bytes that were marked or lost
 * @limited: data had to wait
 */
struct round {
	u64 ends_after;
	u64 least_rtt;
	u64 sent;
	u64 signalled;
	bool limited;
};

/**
 * struct flow - the state
 * @round: the round in progress
 * @last_number: the last datagram sent
 * @last_send: and when
 * @rtt: the last round's
 * @base: the empty path's round trip, or 0
 * @drained: that, as the latest drains found it
 * @drain_ends: when the drain in progress does, or 0
 * @peer_clock: at the last sample
 * @step: the next increase, or 0 while the window still doubles
 * @grown_at: when the window last had one
 * @calm: rounds in a row with hardly any queue
 */
struct flow {
	struct round round;
	u64 last_number;
	u64 last_send;
	u64 rtt;
	u64 base;
	u64 drained[REMEMBERED_DRAINS];
	u64 drain_ends;
	u64 peer_clock;
	u64 step;
	u64 grown_at;
	unsigned int calm;
};

static u64 window_rate(const struct ringway_cc *cc, const struct flow *flow)
{
	return div64_u64(cc->window * NSEC_PER_SEC, flow->rtt);
}

/* The pace only spreads a large window out, but it is what makes a small one fractional. */
static void set_window(struct ringway_cc *cc, struct flow *flow, u64 window)
{
	cc->window = clamp_t(u64, window, MIN_WINDOW, MAX_WINDOW);
	cc->rate = window_rate(cc, flow);
	if (cc->window >= 4ULL * cc->datagram)
		cc->rate += cc->rate / 4;
}

static u64 first_window(const struct ringway_cc *cc)
{
	return (u64)PARAMETER(FIRST_WINDOW) * cc->datagram;
}

static void start(struct ringway_cc *cc)
{
	struct flow *flow = ringway_cc_state(cc, struct flow);

	flow->rtt = GUESSED_RTT_NS;
	set_window(cc, flow, first_window(cc));
}

static void begin_round(struct flow *flow)
{
	flow->round = (struct round){ .ends_after = flow->last_number };
}

static void note_sent(struct ringway_cc *cc, const struct ringway_cc_sent *sent)
{
	struct flow *flow = ringway_cc_state(cc, struct flow);

	if (unlikely(sent->now - flow->last_send > IDLE_NS + 4 * flow->rtt) &&
	    cc->window > first_window(cc)) {
		flow->step = 0;
		set_window(cc, flow, first_window(cc));
	}
	flow->last_number = sent->number;
	flow->last_send = sent->now;
	flow->round.sent += sent->bytes;
	flow->round.limited |= sent->backlog || sent->in_flight * 2 > cc->window;
}

/* About a quarter of the geometric mean of the window and a datagram: the small gain more. */
static u64 least_step(const struct ringway_cc *cc)
{
	u64 product = cc->window * cc->datagram;
	unsigned int half = fls64(product) / 2;

	return ((1ULL << half) + (product >> half)) / 8;
}

static void cut(struct ringway_cc *cc, struct flow *flow, u64 amount)
{
	set_window(cc, flow, cc->window - min(amount + cc->window / 32, cc->window / 2));
	flow->step = least_step(cc);
	flow->calm = 0;
}

/* While the queue stays empty the step doubles, so that any path fills in a few round trips. */
static void grow(struct ringway_cc *cc, struct flow *flow)
{
	if (flow->step && ++flow->calm > CALM_ROUNDS)
		flow->step = max(min(flow->step * 2, cc->window / 8), least_step(cc));
	set_window(cc, flow, cc->window + (flow->step ?: cc->window));
}

/* Near the target the rule is smooth, so a small error in a flow's base gains it little. */
static void balance(struct ringway_cc *cc, struct flow *flow, u64 queue, u64 target)
{
	flow->step = least_step(cc);
	flow->calm = 0;
	set_window(cc, flow,
		   cc->window + flow->step -
			   mul_u64_u64_div_u64(cc->window, queue - target / 2, 8 * target));
}

static void end_round(struct ringway_cc *cc, struct flow *flow, u64 now)
{
	const struct round *round = &flow->round;
	u64 rtt = round->least_rtt, queue = rtt - min(flow->base, rtt), amount = 0, target;

	flow->rtt = rtt;
	target = PARAMETER(TARGET_DELAY) + min_t(u64, flow->base / 8, 2 * RINGWAY_CC_BURST_NS) +
		 div64_u64((u64)PARAMETER(QUEUED_DATAGRAMS) * cc->datagram * rtt, cc->window);
	if (queue > target)
		amount = mul_u64_u64_div_u64(cc->window, queue - target, 2 * rtt);

	if (round->signalled) {
		cc->counters[SIGNAL_CUTS]++;
		cut(cc, flow,
		    max(amount, mul_u64_u64_div_u64(cc->window, round->signalled,
						    2 * max(round->sent, round->signalled))));
	} else if (queue > target) {
		cc->counters[DELAY_CUTS]++;
		cut(cc, flow, amount);
	} else if (!round->limited || (flow->step && now - flow->grown_at < MIN_GROWTH_NS)) {
		set_window(cc, flow, cc->window);
	} else if (queue > target / 2) {
		balance(cc, flow, queue, target);
		flow->grown_at = now;
	} else {
		grow(cc, flow);
		flow->grown_at = now;
	}
	begin_round(flow);
}

/*
 * A flow that starts behind a queue takes it for part of the path, and would
 * keep more than its share. So all flows slow down together when the receiver's
 * clock passes a power of two, and measure the path while it is empty.
 */
static bool epoch_has_turned(const struct flow *flow, u64 clock)
{
	unsigned int shift = max(fls64(flow->rtt * ROUNDS_PER_EPOCH), MIN_EPOCH_SHIFT);

	return clock >> shift != flow->peer_clock >> shift &&
	       clock - flow->peer_clock < 1ULL << (shift - 3);
}

static void begin_drain(struct ringway_cc *cc, struct flow *flow, u64 now)
{
	/* Before the first drain, all of the round trip may be queue. */
	u64 queue = flow->rtt - (cc->counters[DRAINS] ? min(flow->base, flow->rtt) : 0);

	cc->counters[DRAINS]++;
	cc->rate = window_rate(cc, flow) * 3 / 4;
	flow->drain_ends = now + 2 * flow->rtt + 8 * (queue + RINGWAY_CC_BURST_NS);
	flow->round.least_rtt = 0;
}

static void end_drain(struct ringway_cc *cc, struct flow *flow)
{
	unsigned int i;

	flow->drained[cc->counters[DRAINS] % REMEMBERED_DRAINS] = flow->round.least_rtt;
	flow->base = flow->round.least_rtt;
	for (i = 0; i < REMEMBERED_DRAINS; i++)
		flow->base = min(flow->base, flow->drained[i] ?: U64_MAX);
	flow->drain_ends = 0;
	set_window(cc, flow, cc->window);
	begin_round(flow);
}

static void note_sample(struct ringway_cc *cc, const struct ringway_cc_sample *sample)
{
	struct flow *flow = ringway_cc_state(cc, struct flow);
	u64 rtt = min(sample->rtt, MAX_RTT_NS);

	if (!flow->base) {
		flow->base = flow->rtt = rtt;
		set_window(cc, flow, first_window(cc));
	}
	/* A small datagram is quicker on each slow hop, so it only stands in until a drain. */
	if (sample->bytes > cc->datagram / 2 || !cc->counters[DRAINS])
		flow->base = min(flow->base, rtt);
	if (!sample->bytes)
		return;
	flow->round.least_rtt = min(flow->round.least_rtt ?: U64_MAX, rtt);

	if (flow->drain_ends) {
		if (sample->now >= flow->drain_ends)
			end_drain(cc, flow);
	} else if (flow->step && epoch_has_turned(flow, sample->peer_clock)) {
		begin_drain(cc, flow, sample->now);
	} else if (sample->number > flow->round.ends_after) {
		end_round(cc, flow, sample->now);
	}
	flow->peer_clock = sample->peer_clock;
}

static void note_loss(struct ringway_cc *cc, u32 bytes)
{
	ringway_cc_state(cc, struct flow)->round.signalled += bytes;
}

static void note_mark(struct ringway_cc *cc, u32 count)
{
	ringway_cc_state(cc, struct flow)->round.signalled += (u64)count * cc->datagram;
}

const struct ringway_cc_algorithm ringway_cc_delay[] = {
	{
		.name = "delay",
		.description = "a paced window, steered by the delay above the empty path's",
		.parameters = parameters,
		.counters = {
			[DELAY_CUTS] = { "delay_cuts", "round trips with too much delay" },
			[SIGNAL_CUTS] = { "signal_cuts", "round trips with marks or losses" },
			[DRAINS] = { "drains", "slow spells in which to measure the empty path" },
		},
		.start = start,
		.sent = note_sent,
		.sample = note_sample,
		.mark = note_mark,
		.loss = note_loss,
	},
	{}
};
