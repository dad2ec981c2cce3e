/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * What two endpoints say to each other. Each record is one active message that
 * is written straight into its ring, so nothing waits in the library's heap.
 *
 * An eager message is a WHOLE, or a START and then MORE. Any other is an OFFER;
 * once that is matched an ACCEPT comes back, and the data follow as MORE, in the
 * order of the ACCEPTs. The data of two messages never interleave.
 *
 * Eager messages spend the sender's credit, and REPORTs return it once they have
 * been received. That bounds what a receiver keeps without ever stopping its polls.
 */
#ifndef RINGWAY_FABRIC_WIRE_H
#define RINGWAY_FABRIC_WIRE_H

#include <stdint.h>

#include <rdma/fabric.h>

#define WIRE_VERSION 1

enum record_type {
	WHOLE,
	START,
	MORE,
	OFFER,
	ACCEPT,
	REPORT
};

#define INJECT_BYTES   512
#define EAGER_BYTES    (64 << 10)
#define FRAGMENT_BYTES (32 << 10)

/* What a kept message costs beyond its data. */
#define MESSAGE_CHARGE 128
#define CREDIT_BYTES   (1 << 20)
#define REPORT_BYTES   (CREDIT_BYTES / 4)

/*
 * An inject cannot turn into an offer. It may overdraw, so that other sends that
 * nobody has received yet cannot hold it up.
 */
#define OVERDRAFT_BYTES (15 << 20)

/* The flags that reach the receiver's completion, and the one that asks for a receipt. */
#define SHOWN_FLAGS   (FI_MSG | FI_TAGGED | FI_REMOTE_CQ_DATA)
#define WANTS_RECEIPT FI_DELIVERY_COMPLETE

/* Starts a WHOLE. */
struct envelope {
	uint64_t tag;
	uint32_t data;
	uint32_t flags;
};

/* Starts a START, and is all of an OFFER. */
struct announcement {
	struct envelope envelope;
	uint64_t length;
	uint64_t send_id;
};

/* Asks for the first @length bytes of an offer. */
struct acceptance {
	uint64_t send_id;
	uint64_t length;
};

/* @receipts counts messages that wanted one and have come whole. @gave_up ends the conversation. */
struct report {
	uint64_t credit;
	uint32_t receipts;
	uint32_t gave_up;
};

#endif
