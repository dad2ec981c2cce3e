/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Congestion control. Each file of cc/ defines algorithms, and is found by its
 * name: docs/congestion.md says how to add one. Times are in nanoseconds, rates
 * in bytes a second, and sizes include the headers on the wire.
 */
#ifndef RINGWAY_NET_CC_H
#define RINGWAY_NET_CC_H

#include <linux/ringway_cc.h>

#include "core/portable.h"

#define RINGWAY_CC_STATE_BYTES 192

/* A burst holds this much of the pace, and a flow that has fallen behind may catch up as much. */
#define RINGWAY_CC_BURST_NS (100 * NSEC_PER_USEC)

/**
 * struct ringway_cc - one flow, as its algorithm sees it
 * @algorithm: which that is
 * @line_rate: the speed of the interface
 * @datagram: the size of a full datagram, which follows the path's MTU
 * @rate: out: the pace of sending; never 0
 * @window: out: no datagram leaves while this many bytes are in flight
 * @wants_report: out: have the receiver answer the next data at once. The
 *                transport clears it, and also asks for reports of its own.
 * @counters: out: those that the algorithm describes
 * @state: the algorithm's own; zero at the start
 */
struct ringway_cc {
	const struct ringway_cc_algorithm *algorithm;
	u64 line_rate;
	u32 datagram;
	u64 rate;
	u64 window;
	bool wants_report;
	u64 counters[RINGWAY_CC_MAX_COUNTERS];
	u64 state[RINGWAY_CC_STATE_BYTES / sizeof(u64)];
};

/**
 * struct ringway_cc_sent - datagrams have left
 * @now: when
 * @number: of the last of them. Numbers only rise, and a resend gets a new one.
 * @bytes: their size
 * @in_flight: bytes not yet acknowledged or lost, these included
 * @backlog: more data are waiting
 * @asks: the receiver will answer them at once
 */
struct ringway_cc_sent {
	u64 now;
	u64 number;
	u32 bytes;
	u64 in_flight;
	bool backlog;
	bool asks;
};

/**
 * struct ringway_cc_sample - a round trip
 * @now: when it ended
 * @number: of the datagram that began it
 * @bytes: that datagram's size; 0 if it carried no data
 * @rtt: its duration, less the time that the receiver sat on the answer; never 0
 * @one_way: the way there alone, if the two machines' clocks agree
 * @peer_clock: the receiver's wall clock at the arrival
 * @receive_rate: at which the receiving rank gets data from all its senders; 0 if unknown
 * @busy: this rank is sending at more than 85% of the line rate
 */
struct ringway_cc_sample {
	u64 now;
	u64 number;
	u32 bytes;
	u64 rtt;
	u64 one_way;
	u64 peer_clock;
	u64 receive_rate;
	bool busy;
};

/* @value changes under running flows, and stays from @min to @max. */
struct ringway_cc_parameter {
	const char *name;
	const char *description;
	u32 value;
	u32 min;
	u32 max;
};

struct ringway_cc_counter {
	const char *name;
	const char *description;
};

/**
 * struct ringway_cc_algorithm - a table of operations, none of which may sleep
 * @name: in lower case
 * @description: a phrase
 * @parameters: a zero row ends them
 * @counters: a row without a name ends them, if there is room for one
 * @start: a new flow; sets the rate and the window
 * @sent: data have left
 * @sample: a round trip. The marks and losses of the same report come first.
 * @mark: this many more datagrams have arrived with ECN's congestion mark
 * @loss: a datagram of this size is lost
 */
struct ringway_cc_algorithm {
	const char *name;
	const char *description;
	struct ringway_cc_parameter *parameters;
	struct ringway_cc_counter counters[RINGWAY_CC_MAX_COUNTERS];
	void (*start)(struct ringway_cc *cc);
	void (*sent)(struct ringway_cc *cc, const struct ringway_cc_sent *sent);
	void (*sample)(struct ringway_cc *cc, const struct ringway_cc_sample *sample);
	void (*mark)(struct ringway_cc *cc, u32 count);
	void (*loss)(struct ringway_cc *cc, u32 bytes);
};

/* Gives a flow's state as a @type, which must fit. */
#define ringway_cc_state(cc, type)                                                    \
	({                                                                            \
		_Static_assert(sizeof(type) <= RINGWAY_CC_STATE_BYTES, "state size"); \
		(type *)(cc)->state;                                                  \
	})

/* The build lists the files of cc/. Each has an array of this name, which a zero row ends. */
#define RINGWAY_CC_FILE(name) ringway_cc_##name[],
extern const struct ringway_cc_algorithm RINGWAY_CC_FILES ringway_cc_delay[];
#undef RINGWAY_CC_FILE

#define RINGWAY_CC_DEFAULT ringway_cc_delay

const struct ringway_cc_algorithm *ringway_cc_at(unsigned int index);
const struct ringway_cc_algorithm *ringway_cc_find(const char *name);
struct ringway_cc_parameter *ringway_cc_find_parameter(const struct ringway_cc_algorithm *algorithm,
						       const char *name);
void ringway_cc_start(struct ringway_cc *cc, const struct ringway_cc_algorithm *algorithm);

#endif
