/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The machine's DRAM traffic, in bytes since the module was loaded. Threads may share a meter. */
#ifndef RINGWAY_MEM_H
#define RINGWAY_MEM_H

#include <linux/ringway_mem.h>
#include <ringway/core.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Opaque. The fields are here for the inline call alone. */
struct ringway_meter {
	const struct ringway_mem_page *page;
};

/* Fails with -ENODEV, and names the CPU, on a machine without counters. */
int ringway_meter_open(struct ringway_context *context, struct ringway_meter **meter);

/* Closes @meter, if it is not NULL. */
void ringway_meter_close(struct ringway_meter *meter);

/* Whether the figures are an emulator's and not the memory's. */
bool ringway_meter_is_simulated(const struct ringway_meter *meter);

/*
 * With CAP_PERFMON, reads the counters now. Otherwise the sample is at most
 * RINGWAY_MEM_INTERVAL_NS old.
 */
int ringway_meter_sample(struct ringway_meter *meter, struct ringway_mem_sample *sample);

/* Copies the sample that the module renews at about that interval, with no system call. */
RINGWAY_INLINE void ringway_meter_snapshot(const struct ringway_meter *meter,
					   struct ringway_mem_sample *sample)
{
	const struct ringway_mem_page *page = meter->page;
	__u32 sequence;

	do {
		/* Acquire: the figures must not be read before the number. */
		sequence = __atomic_load_n(&page->sequence, __ATOMIC_ACQUIRE);
		sample->time_ns = __atomic_load_n(&page->sample.time_ns, __ATOMIC_RELAXED);
		sample->read_bytes = __atomic_load_n(&page->sample.read_bytes, __ATOMIC_RELAXED);
		sample->write_bytes = __atomic_load_n(&page->sample.write_bytes, __ATOMIC_RELAXED);
		/* Nor may they be read after its second load. */
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
	} while (sequence & 1 || sequence != __atomic_load_n(&page->sequence, __ATOMIC_RELAXED));
}

#ifdef __cplusplus
}
#endif

#endif
