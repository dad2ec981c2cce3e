/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The machine's DRAM traffic, in bytes since the module was loaded or its events
 * were attached. Threads may share a meter.
 */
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
 * RINGWAY_MEM_INTERVAL_NS old. Fails with -EIO while a counter cannot be read,
 * and with -ENODEV once the events are detached, as do the calls below.
 */
int ringway_meter_sample(struct ringway_meter *meter, struct ringway_mem_sample *sample);

/*
 * The same with every figure, from a sample taken no earlier than @not_before_ns
 * on the samples' clock. Sleeps until there is one; with 0, not at all.
 */
int ringway_meter_details(struct ringway_meter *meter, uint64_t not_before_ns,
			  struct ringway_mem_page *details);

/* Returns the shortest span that the caller may measure, in nanoseconds: 0 with CAP_PERFMON. */
int ringway_meter_interval(struct ringway_meter *meter);

/**
 * struct ringway_mem_span - the whole machine's traffic during a region of code
 * @duration_ns: from ringway_meter_begin() to ringway_meter_end()
 * @window_ns: between the two samples, which enclose the region. Divide by this for a rate.
 * @read_bytes: in the window
 * @write_bytes: likewise
 * @details: likewise, as from ringway_mem_subtract()
 */
struct ringway_mem_span {
	uint64_t duration_ns;
	uint64_t window_ns;
	uint64_t read_bytes;
	uint64_t write_bytes;
	struct ringway_mem_page details;
};

/*
 * Call these before and after the region; spans may nest and overlap. Without
 * CAP_PERFMON each waits for the next sample, up to RINGWAY_MEM_INTERVAL_NS.
 *
 * The second sets @span->duration_ns even if it fails. -ERANGE: the region was
 * shorter than ringway_meter_interval(). -ESTALE: as for ringway_mem_subtract().
 */
int ringway_meter_begin(struct ringway_meter *meter, struct ringway_mem_span *span);
int ringway_meter_end(struct ringway_meter *meter, struct ringway_mem_span *span);

/*
 * Gives the time and the traffic between two results of ringway_meter_details().
 * @difference may be either of them. -ERANGE: @later is not later. -ESTALE: some
 * of the traffic may have gone uncounted, as in a suspend.
 */
int ringway_mem_subtract(const struct ringway_mem_page *later,
			 const struct ringway_mem_page *earlier,
			 struct ringway_mem_page *difference);

/* Adds up the controllers of @socket in @details, and returns how many it has. */
unsigned int ringway_mem_sum_socket(const struct ringway_mem_page *details, unsigned int socket,
				    struct ringway_mem_controller *sum);

/*
 * For root, on a CPU without free-running counters: has the module count with the
 * perf events that sysfs declares. Returns the number of controllers.
 */
int ringway_mem_attach(void);

/* Gives the events back. Meters that are open stop for good. */
int ringway_mem_detach(void);

/*
 * Copies the sample that the module renews at about RINGWAY_MEM_INTERVAL_NS, with
 * no system call. Its time stands still while ringway_meter_sample() would fail.
 */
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
