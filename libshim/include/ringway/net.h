/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Ranks, flows and congestion control, for administrators and monitors.
 *
 * Each listing returns how many records there are, in an array that the caller
 * frees. Without CAP_SYS_ADMIN, ranks and flows are only the caller's own.
 */
#ifndef RINGWAY_NET_H
#define RINGWAY_NET_H

#include <linux/ringway_cc.h>
#include <linux/ringway_net.h>
#include <ringway/address.h>

#ifdef __cplusplus
extern "C" {
#endif

/* @group is a user's text, and may hold any bytes. @ring_bytes is this machine's, for all its ranks. */
struct ringway_rank_record {
	char group[RINGWAY_AM_NAME_SIZE];
	uint32_t uid;
	uint32_t pid;
	uint32_t rank;
	uint32_t size;
	uint64_t ring_bytes;
};

struct ringway_flow_record {
	uint32_t uid;
	uint32_t pid;
	uint32_t rank;
	uint32_t peer;
	struct ringway_address address;
	struct ringway_address peer_address;
	uint32_t state; /* enum ringway_link_state */
	char algorithm[RINGWAY_CC_NAME_SIZE];
	uint64_t rate; /* the pace, in bytes a second */
	uint64_t rtt_ns;
	uint64_t window; /* bytes; 0 if the algorithm has none */
	uint64_t delivered_bytes;
	uint64_t received_bytes;
	uint64_t datagrams;
	uint64_t resends;
	uint64_t counters[RINGWAY_CC_MAX_COUNTERS]; /* as ringway_cc_list_counters() names them */
	uint64_t cookie; /* no other flow has had it */
};

/* An algorithm, one of its parameters or counters, or a total. What does not apply is zero. */
struct ringway_cc_record {
	char algorithm[RINGWAY_CC_NAME_SIZE];
	char name[RINGWAY_CC_NAME_SIZE];
	char description[RINGWAY_CC_DESCRIPTION_SIZE];
	bool chosen;
	uint64_t value;
	uint64_t min;
	uint64_t max;
};

/* The ranks on this machine, and their flows to ranks on others. */
int ringway_am_list_ranks(struct ringway_rank_record **records);
int ringway_net_list_flows(struct ringway_flow_record **records);

/* Datagrams sent, received and dropped on this machine since the module was loaded. */
int ringway_net_list_totals(struct ringway_cc_record **records);

/* The algorithms, and the parameters and counters of them all. */
int ringway_cc_list_algorithms(struct ringway_cc_record **records);
int ringway_cc_list_parameters(struct ringway_cc_record **records);
int ringway_cc_list_counters(struct ringway_cc_record **records);

/* Both need CAP_SYS_ADMIN, and act on all the machine's flows, running ones too. */
int ringway_cc_choose(const char *algorithm);
int ringway_cc_set(const char *algorithm, const char *parameter, uint64_t value);

#ifdef __cplusplus
}
#endif

#endif
