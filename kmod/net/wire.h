/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Datagrams, as docs/network.md describes them. */
#ifndef RINGWAY_NET_WIRE_H
#define RINGWAY_NET_WIRE_H

#include <linux/siphash.h>

#include "net/receiver.h"

#define RINGWAY_WIRE_VERSION 1

#define RINGWAY_WIRE_REPORT    0x01
#define RINGWAY_WIRE_ASKS      0x02
#define RINGWAY_WIRE_CONGESTED 0x04
#define RINGWAY_WIRE_LEAVING   0x08
#define RINGWAY_WIRE_HELLO     0x10

/* However small a path claims to be, a datagram may carry this much data. */
#define RINGWAY_WIRE_MIN_SEGMENT 96U

/* Every datagram starts with this. @length bytes of the stream, or a report, follow. */
struct ringway_wire_header {
	u8 version;
	u8 flags;
	__le16 length;
	__le16 from;
	__le16 to;
	__le64 number;
	__le64 offset;
	__le64 tag;
} __aligned(8);

struct ringway_wire_report {
	__le64 largest;
	__le64 seen;
	__le64 received;
	__le64 released;
	__le64 echo;
	__le64 echo_delay;
	__le64 echo_clock;
	__le64 marks;
	__le64 receive_rate;
	__le64 max_segment;
	__le64 collectives;
};

/* The tag of a report covers its body too. */
struct ringway_datagram {
	struct ringway_wire_header header;
	struct ringway_wire_report report;
};

/* What a report says of the rank and its machine, beside what has arrived. */
struct ringway_peer_status {
	u64 released;
	u64 max_segment;
	u64 collectives;
};

static inline __le64 ringway_wire_tag(const struct ringway_wire_header *header,
				      const struct ringway_wire_report *report,
				      const siphash_key_t *key)
{
	const __le64 *words = (const __le64 *)header;
	u64 last = report ? siphash(report, sizeof(*report), key) : le64_to_cpu(header->offset);

	return cpu_to_le64(siphash_3u64(le64_to_cpu(words[0]), le64_to_cpu(words[1]), last, key));
}

void ringway_wire_pack(struct ringway_wire_report *wire, const struct ringway_report *report,
		       const struct ringway_peer_status *status);
void ringway_wire_unpack(const struct ringway_wire_report *wire, struct ringway_report *report,
			 struct ringway_peer_status *status);

#endif
