// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Gives a thread a CPU of its own, and a core of its own while there are enough. */
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include <ringway/am_group.h>

#include "internal.h"

/* The most that Linux can be built for. */
#define MAX_CPUS 8192

struct cpus {
	cpu_set_t set[MAX_CPUS / CPU_SETSIZE];
};

/* Names a core by its first CPU. A CPU whose siblings are unknown is a core. */
static unsigned int core_of(unsigned int cpu)
{
	char text[96];
	FILE *file;

	snprintf(text, sizeof(text), "/sys/devices/system/cpu/cpu%u/topology/thread_siblings_list",
		 cpu);
	file = fopen(text, "re");
	if (!file)
		return cpu;
	if (fgets(text, sizeof(text), file))
		cpu = strtoul(text, NULL, 10);
	fclose(file);
	return cpu;
}

/* Takes CPUs out of @left in rounds, one from each core in a round, and returns number @index. */
static unsigned int choose_cpu(struct cpus *left, unsigned int index)
{
	for (;;) {
		struct cpus cores = {};

		for (unsigned int cpu = 0, core; cpu < MAX_CPUS; cpu++) {
			if (!CPU_ISSET_S(cpu, sizeof(*left), left->set))
				continue;
			core = core_of(cpu);
			if (CPU_ISSET_S(core, sizeof(cores), cores.set))
				continue;
			if (!index--)
				return cpu;
			CPU_SET_S(core, sizeof(cores), cores.set);
			CPU_CLR_S(cpu, sizeof(*left), left->set);
		}
	}
}

int ringway_pin_thread(unsigned int index)
{
	struct cpus allowed, chosen = {};
	unsigned int cpu;

	if (sched_getaffinity(0, sizeof(allowed), allowed.set))
		return ringway_fail_errno("cannot read the CPU mask");
	cpu = choose_cpu(&allowed, index % CPU_COUNT_S(sizeof(allowed), allowed.set));
	CPU_SET_S(cpu, sizeof(chosen), chosen.set);
	if (sched_setaffinity(0, sizeof(chosen), chosen.set))
		return ringway_fail_errno("cannot pin to CPU %u", cpu);
	return cpu;
}
