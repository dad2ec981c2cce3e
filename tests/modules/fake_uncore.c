// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Stands in for the memory controllers' PMUs, which a guest lacks, with the
 * names and encodings of Linux's drivers. As they do, it counts a socket on one
 * of its CPUs, and loses its programming in a suspend.
 *
 * For each step of the parameter "traffic", unit U of socket S writes
 * (U + 1) * (1 + 99 * S) lines, and reads four times as many.
 */
#include <linux/cpuhotplug.h>
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/suspend.h>

#define MAX_UNITS 64

static char *style = "skylake";
module_param(style, charp, 0400);
MODULE_PARM_DESC(style, "skylake, granite or zen");

static unsigned int units = 2;
module_param(units, uint, 0400);

static unsigned long traffic;
module_param(traffic, ulong, 0600);

static bool busy;
module_param(busy, bool, 0600);
MODULE_PARM_DESC(busy, "the last unit has no free counter");

static unsigned long readings;
module_param(readings, ulong, 0400);

/* Counts suspends. An event counts only until the first one after it was started. */
static unsigned int era;

static struct cpumask readers;
static struct pmu pmus[MAX_UNITS];
static char names[MAX_UNITS][24];
static int hotplug_state;

static ssize_t show_text(struct device *device, struct device_attribute *attribute, char *page)
{
	return sysfs_emit(page, "%s\n",
			  container_of(attribute, struct perf_pmu_events_attr, attr)->event_str);
}

#define TEXT(_name, _text)                                                                \
	(&(struct perf_pmu_events_attr){                                                  \
		.attr = { .attr = { .name = (_name), .mode = 0444 }, .show = show_text }, \
		.event_str = (_text) }                                                    \
		  .attr.attr)
#define SCALE(_name) TEXT(_name ".scale", "6.103515625e-5")
#define UNIT(_name)  TEXT(_name ".unit", "MiB")

static struct attribute *intel_format[] = { TEXT("event", "config:0-7"),
					    TEXT("umask", "config:8-15"), NULL };
static struct attribute *zen_format[] = { TEXT("event", "config:0-7"),
					  TEXT("rdwrmask", "config:8-9"), NULL };
static struct attribute *skylake_events[] = { TEXT("cas_count_read", "event=0x04,umask=0x03"),
					      SCALE("cas_count_read"),
					      UNIT("cas_count_read"),
					      TEXT("cas_count_write", "event=0x04,umask=0x0c"),
					      SCALE("cas_count_write"),
					      UNIT("cas_count_write"),
					      NULL };
static struct attribute *granite_events[] = { TEXT("cas_count_read_sch0", "event=0x05,umask=0xcf"),
					      SCALE("cas_count_read_sch0"),
					      UNIT("cas_count_read_sch0"),
					      TEXT("cas_count_read_sch1", "event=0x06,umask=0xcf"),
					      SCALE("cas_count_read_sch1"),
					      UNIT("cas_count_read_sch1"),
					      TEXT("cas_count_write_sch0", "event=0x05,umask=0xf0"),
					      SCALE("cas_count_write_sch0"),
					      UNIT("cas_count_write_sch0"),
					      TEXT("cas_count_write_sch1", "event=0x06,umask=0xf0"),
					      SCALE("cas_count_write_sch1"),
					      UNIT("cas_count_write_sch1"),
					      NULL };

/* Granite Rapids has two schedulers in a unit. Here each of them has all of the unit's traffic. */
static const struct style {
	const char *name;
	const char *prefix;
	struct attribute **format;
	struct attribute **events;
	u64 reads[2];
	u64 writes[2];
} styles[] = {
	{ "skylake", "uncore_imc", intel_format, skylake_events, { 0x304 }, { 0xc04 } },
	{ "granite", "uncore_imc", intel_format, granite_events, { 0xcf05, 0xcf06 },
	  { 0xf005, 0xf006 } },
	{ "zen", "amd_umc", zen_format, NULL, { 0x10a }, { 0x20a } },
}, *chosen;

static ssize_t cpumask_show(struct device *device, struct device_attribute *attribute, char *page)
{
	return cpumap_print_to_pagebuf(true, page, &readers);
}
static DEVICE_ATTR_RO(cpumask);

static struct attribute *top[] = { &dev_attr_cpumask.attr, NULL };
static const struct attribute_group top_group = { .attrs = top };
static struct attribute_group format_group = { .name = "format" };
static struct attribute_group events_group = { .name = "events" };
static const struct attribute_group *groups[] = { &top_group, &format_group, NULL, NULL };

static int fake_init(struct perf_event *event)
{
	u64 config = event->attr.config, weight = event->pmu - pmus + 1;
	unsigned int reader;

	if (event->attr.type != event->pmu->type)
		return -ENOENT;
	if (event->cpu < 0 || !cpu_online(event->cpu) || !config)
		return -EINVAL;
	if (config == chosen->reads[0] || config == chosen->reads[1])
		weight *= 4;
	else if (config != chosen->writes[0] && config != chosen->writes[1])
		return -EINVAL;

	/* There is none while the socket's only CPU is arriving or leaving. */
	reader = cpumask_first_and(&readers, topology_core_cpumask(event->cpu));
	if (reader >= nr_cpu_ids)
		return -EINVAL;

	event->hw.config = weight * (1 + 99 * topology_physical_package_id(event->cpu));
	event->cpu = reader;
	event->event_caps |= PERF_EV_CAP_READ_ACTIVE_PKG;
	return 0;
}

static void fake_read(struct perf_event *event)
{
	u64 now = READ_ONCE(traffic), step = now - local64_xchg(&event->hw.prev_count, now);

	readings++;
	if (event->hw.idx == era)
		local64_add(step * event->hw.config, &event->count);
}

static void fake_start(struct perf_event *event, int flags)
{
	event->hw.idx = era;
	local64_set(&event->hw.prev_count, READ_ONCE(traffic));
}

static void fake_stop(struct perf_event *event, int flags)
{
	fake_read(event);
}

static int fake_add(struct perf_event *event, int flags)
{
	if (busy && event->pmu == &pmus[units - 1])
		return -EAGAIN;
	fake_start(event, flags);
	return 0;
}

static int cpu_arrives(unsigned int cpu)
{
	if (!cpumask_intersects(&readers, topology_core_cpumask(cpu)))
		cpumask_set_cpu(cpu, &readers);
	return 0;
}

static int cpu_leaves(unsigned int cpu)
{
	unsigned int heir = cpumask_any_but(topology_core_cpumask(cpu), cpu), i;

	if (!cpumask_test_and_clear_cpu(cpu, &readers) || heir >= nr_cpu_ids)
		return 0;
	cpumask_set_cpu(heir, &readers);
	for (i = 0; i < units; i++)
		perf_pmu_migrate_context(&pmus[i], cpu, heir);
	return 0;
}

static int power_changed(struct notifier_block *block, unsigned long event, void *unused)
{
	era += event == PM_SUSPEND_PREPARE;
	return NOTIFY_OK;
}

/* After everyone else has prepared. */
static struct notifier_block power = { .notifier_call = power_changed, .priority = INT_MIN };

static void unregister_units(unsigned int count)
{
	cpuhp_remove_state_nocalls(hotplug_state);
	while (count--)
		perf_pmu_unregister(&pmus[count]);
}

static int __init fake_uncore_init(void)
{
	unsigned int i;
	int err;

	for (i = 0; i < ARRAY_SIZE(styles); i++)
		if (!strcmp(style, styles[i].name))
			chosen = &styles[i];
	if (!chosen || units > MAX_UNITS)
		return -EINVAL;
	format_group.attrs = chosen->format;
	events_group.attrs = chosen->events;
	groups[2] = chosen->events ? &events_group : NULL;

	hotplug_state = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "fake_uncore", cpu_arrives,
					  cpu_leaves);
	if (hotplug_state < 0)
		return hotplug_state;
	for (i = 0; i < units; i++) {
		pmus[i] = (struct pmu){ .module = THIS_MODULE,
					.task_ctx_nr = perf_invalid_context,
					.capabilities = PERF_PMU_CAP_NO_EXCLUDE,
					.attr_groups = groups,
					.event_init = fake_init,
					.add = fake_add,
					.del = fake_stop,
					.start = fake_start,
					.stop = fake_stop,
					.read = fake_read };
		snprintf(names[i], sizeof(names[i]), "%s_%u", chosen->prefix, i);
		err = perf_pmu_register(&pmus[i], names[i], -1);
		if (err) {
			unregister_units(i);
			return err;
		}
	}
	register_pm_notifier(&power);
	return 0;
}
module_init(fake_uncore_init);

static void __exit fake_uncore_exit(void)
{
	unregister_pm_notifier(&power);
	unregister_units(units);
}
module_exit(fake_uncore_exit);

MODULE_DESCRIPTION("Stand-in memory controller PMUs, for Ringway's tests");
MODULE_LICENSE("Dual MIT/GPL");
