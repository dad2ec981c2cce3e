/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Extends a controller's counters of cache lines to 64-bit counts of bytes. */
#ifndef RINGWAY_IMC_COUNTER_H
#define RINGWAY_IMC_COUNTER_H

#include <linux/bits.h>
#include <linux/minmax.h>
#include <linux/ringway_mem.h>

#define RINGWAY_BYTES_PER_COUNT 64

/* 70 TB. No controller moves that between two readings: the counter went backwards. */
#define RINGWAY_MAX_STEP BIT_ULL(40)

/* 192 GB/s, about twice what any CPU with 32-bit counters can move. */
#define RINGWAY_MAX_COUNTS_PER_NS 3

enum ringway_counter_kind {
	RINGWAY_READS = RINGWAY_MEM_EVENT_READS,
	RINGWAY_WRITES = RINGWAY_MEM_EVENT_WRITES,
	RINGWAY_DIRECTIONS,
	RINGWAY_GRAPHICS = RINGWAY_DIRECTIONS,
	RINGWAY_CORES,
	RINGWAY_IO,
	RINGWAY_KINDS
};

/**
 * struct ringway_counters - one controller's totals
 * @bytes: by kind
 * @last: what the hardware said last
 * @has_baseline: whether it has been counting on from @last
 */
struct ringway_counters {
	u64 bytes[RINGWAY_KINDS];
	u64 last[RINGWAY_KINDS];
	bool has_baseline;
};

/*
 * Any step of a 32-bit counter could be a wrap. But a restart takes all of a
 * controller's counters back at once, by steps that the time does not allow.
 */
static inline bool ringway_counters_restarted(u64 largest_step, unsigned int fallen, u64 elapsed_ns)
{
	return largest_step > RINGWAY_MAX_STEP ||
	       (fallen > RINGWAY_DIRECTIONS &&
		largest_step > elapsed_ns * RINGWAY_MAX_COUNTS_PER_NS);
}

/**
 * ringway_counters_advance() - take a reading
 * @counters: a controller's
 * @values: the first @kinds of its counters, none of which has wrapped twice
 * @kinds: how many
 * @bits: their width; the bits above are ignored
 * @elapsed_ns: no less than the time since each was last read
 *
 * Return: false if the reading could serve only as a new baseline.
 */
static inline bool ringway_counters_advance(struct ringway_counters *counters, const u64 *values,
					    unsigned int kinds, unsigned int bits, u64 elapsed_ns)
{
	u64 mask = GENMASK_ULL(bits - 1, 0), steps[RINGWAY_KINDS], largest = 0;
	unsigned int i, fallen = 0;

	for (i = 0; i < kinds; i++) {
		u64 value = values[i] & mask;

		steps[i] = (value - counters->last[i]) & mask;
		largest = max(largest, steps[i]);
		fallen += value < counters->last[i];
		counters->last[i] = value;
	}
	if (!counters->has_baseline || ringway_counters_restarted(largest, fallen, elapsed_ns)) {
		counters->has_baseline = true;
		return false;
	}
	for (i = 0; i < kinds; i++)
		counters->bytes[i] += steps[i] * RINGWAY_BYTES_PER_COUNT;
	return true;
}

/* The same for the usual reading, in which nothing wraps. Returns false, and does nothing, for others. */
static inline bool ringway_counters_rise(struct ringway_counters *counters, u64 reads, u64 writes)
{
	u64 read_step = reads - counters->last[RINGWAY_READS];
	u64 write_step = writes - counters->last[RINGWAY_WRITES];

	if (!counters->has_baseline || (read_step | write_step) > RINGWAY_MAX_STEP)
		return false;
	counters->last[RINGWAY_READS] = reads;
	counters->last[RINGWAY_WRITES] = writes;
	counters->bytes[RINGWAY_READS] += read_step * RINGWAY_BYTES_PER_COUNT;
	counters->bytes[RINGWAY_WRITES] += write_step * RINGWAY_BYTES_PER_COUNT;
	return true;
}

#endif
