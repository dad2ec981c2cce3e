// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Counts with perf's uncore events, on CPUs that have no free-running counters. */
#include <linux/perf_event.h>
#include <linux/slab.h>
#include <linux/topology.h>

#include "core/netlink.h"
#include "imc/source.h"

#define MAX_BYTES_PER_COUNT 4096

/**
 * struct event - one of the events
 * @wanted: as the administrator described it
 * @die: with the controller's socket, says which CPUs can stand in for @wanted.cpu
 * @perf: NULL while it is closed
 * @cpu: where @perf was when it was last read
 * @last: its count then
 */
struct event {
	struct ringway_mem_event wanted;
	int die;
	struct perf_event *perf;
	int cpu;
	u64 last;
};

struct events {
	struct ringway_imc_source source;
	bool lacks_socket;
	unsigned int count;
	struct event all[];
};

#define for_each_event(event, events) \
	for (event = (events)->all; event < (events)->all + (events)->count; event++)

static struct events *to_events(struct ringway_imc_source *source)
{
	return container_of(source, struct events, source);
}

/* An event stops for good when it loses its counter, or when its socket's last CPU goes offline. */
static bool is_counting(const struct event *event)
{
	return event->perf && READ_ONCE(event->perf->state) == PERF_EVENT_STATE_ACTIVE;
}

static void close_event(struct event *event)
{
	if (event->perf)
		perf_event_release_kernel(event->perf);
	event->perf = NULL;
}

static int open_event(struct event *event, int cpu)
{
	/* Pinned, since an event that takes turns with others misses traffic. */
	struct perf_event_attr attr = { .size = sizeof(attr),
					.type = event->wanted.type,
					.config = event->wanted.config,
					.pinned = true };
	struct perf_event *perf = perf_event_create_kernel_counter(&attr, cpu, NULL, NULL, NULL);
	int err = 0;

	if (IS_ERR(perf))
		return PTR_ERR(perf);
	event->perf = perf;
	event->cpu = READ_ONCE(perf->cpu);
	event->last = 0;

	/* What is counted here is shown to every user, so it must not be about processes. */
	if (perf->pmu->task_ctx_nr != perf_invalid_context)
		err = -EINVAL;
	else if (!is_counting(event))
		err = -EBUSY;
	if (err)
		close_event(event);
	return err;
}

static bool has_socket(const struct ringway_imc_source *source, int socket)
{
	unsigned int i;

	for (i = 0; i < source->count; i++)
		if (source->sockets[i] == socket)
			return true;
	return false;
}

/* sysfs leaves out a socket whose CPUs are offline, and part of the traffic must not pass for all. */
static bool lacks_socket(const struct ringway_imc_source *source)
{
	unsigned int cpu;

	for (cpu = 0; cpu < nr_cpu_ids; cpu++)
		if (cpu_present(cpu) && !has_socket(source, topology_physical_package_id(cpu)))
			return true;
	return false;
}

static int events_read(struct ringway_imc_source *source, bool all, u64 elapsed_ns)
{
	struct events *events = to_events(source);
	struct event *event;

	if (events->lacks_socket)
		return -EIO;
	for_each_event(event, events) {
		const struct ringway_mem_event *wanted = &event->wanted;
		u64 enabled, running, value, step;
		int cpu;

		if (!event->perf)
			return -EIO;
		value = perf_event_read_value(event->perf, &enabled, &running);
		if (!is_counting(event))
			return -EIO;

		step = value - event->last;
		event->last = value;
		if (step <= RINGWAY_MAX_STEP)
			source->counters[wanted->controller].bytes[wanted->direction] +=
				step * wanted->bytes_per_count;

		/* An event does not count while it moves away from a CPU that goes offline. */
		cpu = READ_ONCE(event->perf->cpu);
		if (step > RINGWAY_MAX_STEP || cpu != event->cpu)
			source->gaps++;
		event->cpu = cpu;
	}
	return 0;
}

/* The uncore drivers do not program their counters again after a suspend. */
static void events_forget(struct ringway_imc_source *source)
{
	struct events *events = to_events(source);
	struct event *event;

	for_each_event(event, events)
		close_event(event);
}

static void reopen_event(struct event *event, int socket)
{
	unsigned int cpu;

	close_event(event);
	if (cpu_online(event->wanted.cpu)) {
		open_event(event, event->wanted.cpu);
		return;
	}
	for_each_online_cpu(cpu) {
		if (topology_physical_package_id(cpu) == socket &&
		    topology_die_id(cpu) == event->die) {
			open_event(event, cpu);
			return;
		}
	}
}

static void events_mend(struct ringway_imc_source *source)
{
	struct events *events = to_events(source);
	struct event *event;

	/* A CPU's socket is not known until it first starts. */
	events->lacks_socket = lacks_socket(source);
	source->gaps += events->lacks_socket;
	for_each_event(event, events) {
		if (is_counting(event))
			continue;
		reopen_event(event, source->sockets[event->wanted.controller]);
		source->gaps++;
	}
}

static void events_free(struct ringway_imc_source *source)
{
	events_forget(source);
	kvfree(to_events(source));
}

static const struct ringway_imc_source_ops events_ops = {
	.read = events_read,
	.forget = events_forget,
	.mend = events_mend,
	.free = events_free,
};

static int check_event(const struct ringway_mem_event *event, struct netlink_ext_ack *extack)
{
	if (event->type < PERF_TYPE_MAX)
		return ringway_refuse(extack, -EINVAL, "an event is not of an uncore PMU");
	if (event->cpu >= nr_cpu_ids || !cpu_online(event->cpu))
		return ringway_refuse(extack, -EINVAL, "an event's CPU is not online");
	if (!event->bytes_per_count || event->bytes_per_count > MAX_BYTES_PER_COUNT)
		return ringway_refuse(extack, -EINVAL, "an event's count is not 1 to 4096 bytes");
	if (event->controller >= RINGWAY_MEM_MAX_CONTROLLERS)
		return ringway_refuse(extack, -EINVAL, "there are too many controllers");
	if (event->direction >= RINGWAY_DIRECTIONS)
		return ringway_refuse(extack, -EINVAL, "an event counts neither reads nor writes");
	return 0;
}

static int place_controller(struct events *events, unsigned int controller,
			    struct netlink_ext_ack *extack)
{
	unsigned int directions = 0, cpu = 0;
	struct event *event;

	for_each_event(event, events) {
		if (event->wanted.controller != controller)
			continue;
		if (directions && event->wanted.cpu != cpu)
			return ringway_refuse(extack, -EINVAL, "a controller has two CPUs");
		cpu = event->wanted.cpu;
		event->die = topology_die_id(cpu);
		directions |= BIT(event->wanted.direction);
	}
	if (directions != (BIT(RINGWAY_READS) | BIT(RINGWAY_WRITES)))
		return ringway_refuse(extack, -EINVAL, "a controller lacks reads or writes");
	events->source.sockets[controller] = topology_physical_package_id(cpu);
	return 0;
}

static int start_events(struct events *events, struct netlink_ext_ack *extack)
{
	struct ringway_imc_source *source = &events->source;
	struct event *event;
	unsigned int i;
	int err;

	for_each_event(event, events) {
		err = check_event(&event->wanted, extack);
		if (err)
			return err;
		source->count = max(source->count, event->wanted.controller + 1U);
	}
	for (i = 0; i < source->count; i++) {
		err = place_controller(events, i, extack);
		if (err)
			return err;
	}
	for_each_event(event, events) {
		err = open_event(event, event->wanted.cpu);
		if (err == -EBUSY)
			return ringway_refuse(extack, err, "a PMU has no free counter");
		if (err == -ENOMEM)
			return err;
		if (err)
			return ringway_refuse(extack, err,
					      "no uncore PMU accepts one of the events");
	}
	if (lacks_socket(source))
		return ringway_refuse(extack, -ENODEV,
				      "a socket has no events: one of its CPUs must be online");
	return 0;
}

/* Opens all of @wanted, which need not be aligned, or none. Returns a source or an error. */
struct ringway_imc_source *ringway_imc_open_events(const void *wanted, unsigned int count,
						   struct netlink_ext_ack *extack)
{
	struct events *events = kvzalloc(struct_size(events, all, count), GFP_KERNEL);
	struct event *event;
	int err;

	if (!events)
		return ERR_PTR(-ENOMEM);
	events->source.ops = &events_ops;
	events->source.flags = RINGWAY_MEM_PERF;
	events->source.unwatched_jiffies = RINGWAY_IMC_SLOW_JIFFIES;
	events->count = count;
	for_each_event(event, events) {
		memcpy(&event->wanted, wanted, sizeof(event->wanted));
		wanted += sizeof(event->wanted);
	}

	err = start_events(events, extack);
	if (err) {
		events_free(&events->source);
		return ERR_PTR(err);
	}
	return &events->source;
}
