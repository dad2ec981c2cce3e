// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Arithmetic on snapshot pages. */
#include <ringway/mem.h>

#include "internal.h"

int ringway_mem_subtract(const struct ringway_mem_page *later,
			 const struct ringway_mem_page *earlier,
			 struct ringway_mem_page *difference)
{
	struct ringway_mem_page result = *later;

	if (later->sample.time_ns <= earlier->sample.time_ns)
		return ringway_fail(-ERANGE, "too short to measure: there is no later sample");
	if (later->gaps != earlier->gaps)
		return ringway_fail(-ESTALE, "the counters were interrupted, as by a suspend");

	result.sample.time_ns -= earlier->sample.time_ns;
	result.sample.read_bytes -= earlier->sample.read_bytes;
	result.sample.write_bytes -= earlier->sample.write_bytes;
	for (unsigned int i = 0; i < result.controller_count; i++) {
		result.controllers[i].read_bytes -= earlier->controllers[i].read_bytes;
		result.controllers[i].write_bytes -= earlier->controllers[i].write_bytes;
	}
	result.requests.graphics_bytes -= earlier->requests.graphics_bytes;
	result.requests.core_bytes -= earlier->requests.core_bytes;
	result.requests.io_bytes -= earlier->requests.io_bytes;
	*difference = result;
	return 0;
}

unsigned int ringway_mem_sum_socket(const struct ringway_mem_page *details, unsigned int socket,
				    struct ringway_mem_controller *sum)
{
	unsigned int count = 0;

	*sum = (struct ringway_mem_controller){};
	for (unsigned int i = 0; i < details->controller_count; i++) {
		if (details->sockets[i] != socket)
			continue;
		sum->read_bytes += details->controllers[i].read_bytes;
		sum->write_bytes += details->controllers[i].write_bytes;
		count++;
	}
	return count;
}
