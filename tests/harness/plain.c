// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <err.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "plain.h"

static void *shared_memory(size_t length)
{
	void *memory = mmap(NULL, length, PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (memory == MAP_FAILED)
		err(EXIT_FAILURE, "cannot map %zu bytes", length);
	return memory;
}

struct membership plain_group(unsigned int size, size_t ring_bytes)
{
	struct membership group = {
		.fd = -1,
		.size = size,
		.seats = size,
		.ring_bytes = ring_bytes ?: ringway_am_default_ring_bytes(size),
	};
	cpu_set_t cpus;

	group.control_bytes = sizeof(*group.control) + size * sizeof(group.control->doorbells[0]);
	group.control = shared_memory(group.control_bytes);
	group.channels_bytes = group.ring_bytes * size * size;
	group.channels = shared_memory(group.channels_bytes);

	if (sched_getaffinity(0, sizeof(cpus), &cpus))
		err(EXIT_FAILURE, "cannot read the CPU mask");
	group.control->roster.cpus = CPU_COUNT(&cpus);
	return group;
}

struct ringway_endpoint *plain_endpoint(struct membership group, unsigned int rank)
{
	struct ringway_endpoint *endpoint;

	group.rank = rank;
	if (ringway_am_attach(&group, &endpoint))
		errx(EXIT_FAILURE, "%s", ringway_last_error());
	ringway_am_set_spin(endpoint, RINGWAY_FOREVER);
	return endpoint;
}
