/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What sysfs says of perf's PMUs. A PMU is named by its directory. Failures are explained. */
#ifndef RINGWAY_MEM_PMU_H
#define RINGWAY_MEM_PMU_H

#include <linux/ringway_mem.h>

#include "../internal.h"

#pragma GCC visibility push(hidden)

/* Sets @event's type and config from terms such as "event=0x04,umask=0x03". */
int ringway_pmu_encode(const char *pmu, const char *terms, struct ringway_mem_event *event);

/* Sets those and its bytes_per_count, for the event that the PMU declares as @name. */
int ringway_pmu_look_up(const char *pmu, const char *name, struct ringway_mem_event *event);

/* Returns how many CPUs the PMU counts on, which is at least 1 and at most @room. */
int ringway_pmu_cpus(const char *pmu, unsigned int *cpus, unsigned int room);

struct event_list {
	unsigned int controllers;
	unsigned int count;
	struct ringway_mem_event events[RINGWAY_MEM_MAX_EVENTS];
};

/* Lists the events of all memory controllers among the PMUs in @directory. */
int ringway_mem_find_events(const char *directory, struct event_list *list);

#pragma GCC visibility pop

#endif
