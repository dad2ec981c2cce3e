// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "net/wire.h"

void ringway_wire_pack(struct ringway_wire_report *wire, const struct ringway_report *report,
		       const struct ringway_peer_status *status)
{
	*wire = (struct ringway_wire_report){
		.largest = cpu_to_le64(report->largest),
		.seen = cpu_to_le64(report->seen),
		.received = cpu_to_le64(report->received),
		.released = cpu_to_le64(status->released),
		.echo = cpu_to_le64(report->echo),
		.echo_delay = cpu_to_le64(report->echo_delay),
		.echo_clock = cpu_to_le64(report->echo_clock),
		.marks = cpu_to_le64(report->marks),
		.receive_rate = cpu_to_le64(report->receive_rate),
		.max_segment = cpu_to_le64(status->max_segment),
		.collectives = cpu_to_le64(status->collectives),
	};
}

void ringway_wire_unpack(const struct ringway_wire_report *wire, struct ringway_report *report,
			 struct ringway_peer_status *status)
{
	*report = (struct ringway_report){
		.largest = le64_to_cpu(wire->largest),
		.seen = le64_to_cpu(wire->seen),
		.received = le64_to_cpu(wire->received),
		.echo = le64_to_cpu(wire->echo),
		.echo_delay = le64_to_cpu(wire->echo_delay),
		.echo_clock = le64_to_cpu(wire->echo_clock),
		.marks = le64_to_cpu(wire->marks),
		.receive_rate = le64_to_cpu(wire->receive_rate),
	};
	*status = (struct ringway_peer_status){
		.released = le64_to_cpu(wire->released),
		.max_segment = le64_to_cpu(wire->max_segment),
		.collectives = le64_to_cpu(wire->collectives),
	};
}
