/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The machine's counters of datagrams. */
#ifndef RINGWAY_NET_TOTALS_H
#define RINGWAY_NET_TOTALS_H

#include <linux/percpu.h>

enum ringway_total {
	RINGWAY_SENT,
	RINGWAY_SENT_BYTES,
	RINGWAY_RESENT,
	RINGWAY_RECEIVED,
	RINGWAY_RECEIVED_BYTES,
	RINGWAY_MARKED,
	RINGWAY_HELLOS,
	RINGWAY_DROP_TRUNCATED,
	RINGWAY_DROP_VERSION,
	RINGWAY_DROP_UNKNOWN,
	RINGWAY_DROP_KEY,
	RINGWAY_DROP_REPLAYED,
	RINGWAY_DROP_STALE,
	RINGWAY_DROP_MALFORMED,
	RINGWAY_DROP_HOLES,
	RINGWAY_TOTALS
};

DECLARE_PER_CPU(u64[RINGWAY_TOTALS], ringway_totals);

static inline void ringway_count(enum ringway_total total, u64 amount)
{
	this_cpu_add(ringway_totals[total], amount);
}

#endif
