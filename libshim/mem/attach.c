// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Finds the memory controllers' perf events, and hands them to the module. */
#include <dirent.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <ringway/mem.h>

#include "mem/pmu.h"
#include "netlink.h"

#define PMU_DIRECTORY "/sys/bus/event_source/devices"
#define INTEL_PMUS    "uncore_imc?(_+([0-9]))"
#define AMD_PMUS      "amd_umc_+([0-9])"

/* The most that a controller has: reads and writes, for each of its schedulers. */
#define MAX_CONTROLLER_EVENTS 8

static const char *const intel_events[] = {
	[RINGWAY_MEM_EVENT_READS] = "cas_count_read?(_sch[0-3])",
	[RINGWAY_MEM_EVENT_WRITES] = "cas_count_write?(_sch[0-3])",
};

/* AMD's driver declares only formats. These are umc_cas_cmd.rd and .wr in perf's own tables. */
#define AMD_BYTES_PER_COUNT 64
static const char *const amd_events[] = {
	[RINGWAY_MEM_EVENT_READS] = "event=0x0a,rdwrmask=1",
	[RINGWAY_MEM_EVENT_WRITES] = "event=0x0a,rdwrmask=2",
};

/* The events of one PMU, on no CPU yet. */
struct unit {
	unsigned int count;
	struct ringway_mem_event events[MAX_CONTROLLER_EVENTS];
};

static bool matches(const char *name, const char *pattern)
{
	return !fnmatch(pattern, name, FNM_EXTMATCH);
}

static struct ringway_mem_event *new_event(struct unit *unit, unsigned int direction)
{
	unit->events[unit->count] = (struct ringway_mem_event){ .direction = direction };
	return &unit->events[unit->count++];
}

static int add_amd_event(struct unit *unit, const char *pmu, unsigned int direction)
{
	struct ringway_mem_event *event = new_event(unit, direction);

	event->bytes_per_count = AMD_BYTES_PER_COUNT;
	return ringway_pmu_encode(pmu, amd_events[direction], event);
}

static int add_intel_events(struct unit *unit, const char *pmu, unsigned int direction)
{
	unsigned int before = unit->count;
	char path[PATH_MAX + sizeof("/events")];
	struct dirent *entry;
	DIR *events;
	int err = 0;

	snprintf(path, sizeof(path), "%s/events", pmu);
	events = opendir(path);
	while (!err && events && (entry = readdir(events))) {
		if (!matches(entry->d_name, intel_events[direction]))
			continue;
		if (unit->count == ARRAY_SIZE(unit->events))
			err = ringway_fail(-E2BIG, "%s has too many cas_count events", pmu);
		else
			err = ringway_pmu_look_up(pmu, entry->d_name, new_event(unit, direction));
	}
	if (events)
		closedir(events);
	if (!err && unit->count == before)
		return ringway_fail(-ENODEV, "%s declares no %.*s event", pmu,
				    (int)strcspn(intel_events[direction], "?"),
				    intel_events[direction]);
	return err;
}

/* A PMU is one controller for each CPU in its mask: Intel's has a CPU in every socket. */
static int add_controllers(struct event_list *list, const char *directory, const char *name)
{
	unsigned int cpus[RINGWAY_MEM_MAX_CONTROLLERS];
	struct unit unit = {};
	char pmu[PATH_MAX];
	int count;

	snprintf(pmu, sizeof(pmu), "%s/%s", directory, name);
	for (unsigned int direction = 0; direction < ARRAY_SIZE(intel_events); direction++) {
		int err = matches(name, AMD_PMUS) ? add_amd_event(&unit, pmu, direction) :
						    add_intel_events(&unit, pmu, direction);

		if (err)
			return err;
	}
	count = ringway_pmu_cpus(pmu, cpus, ARRAY_SIZE(cpus));
	if (count < 0)
		return count;
	if (list->controllers + count > RINGWAY_MEM_MAX_CONTROLLERS ||
	    list->count + count * unit.count > RINGWAY_MEM_MAX_EVENTS)
		return ringway_fail(-E2BIG, "there are more than %d controllers or %d events",
				    RINGWAY_MEM_MAX_CONTROLLERS, RINGWAY_MEM_MAX_EVENTS);

	for (int i = 0; i < count; i++, list->controllers++) {
		for (unsigned int j = 0; j < unit.count; j++) {
			unit.events[j].cpu = cpus[i];
			unit.events[j].controller = list->controllers;
			list->events[list->count++] = unit.events[j];
		}
	}
	return 0;
}

static int is_memory_controller(const struct dirent *entry)
{
	return matches(entry->d_name, INTEL_PMUS) || matches(entry->d_name, AMD_PMUS);
}

int ringway_mem_find_events(const char *directory, struct event_list *list)
{
	struct dirent **pmus;
	int err = 0, count = scandir(directory, &pmus, is_memory_controller, versionsort);

	if (count < 0)
		return ringway_fail_errno("cannot read %s", directory);
	list->controllers = list->count = 0;
	for (int i = 0; i < count; i++) {
		if (!err)
			err = add_controllers(list, directory, pmus[i]->d_name);
		free(pmus[i]);
	}
	free(pmus);
	if (!count)
		return ringway_fail(
			-ENODEV,
			"%s has no uncore_imc or amd_umc PMU: they need the intel_uncore or amd_uncore driver, and virtual machines hide them",
			directory);
	return err;
}

int ringway_mem_attach(void)
{
	static const char action[] = "attach perf events";
	struct event_list list = {};
	struct argument arguments[2] = { { RINGWAY_A_MEM_EVENTS, true, .bytes = list.events } };
	int err = ringway_mem_find_events(PMU_DIRECTORY, &list);

	if (err)
		return ringway_fail(err, "cannot %s: %s", action, ringway_last_error());
	arguments[0].size = list.count * sizeof(list.events[0]);
	err = ringway_netlink_call(RINGWAY_CMD_MEM_ATTACH, arguments, NULL, NULL, action);
	return err ?: (int)list.controllers;
}

int ringway_mem_detach(void)
{
	static const struct argument none[1];

	return ringway_netlink_call(RINGWAY_CMD_MEM_DETACH, none, NULL, NULL, "detach perf events");
}
