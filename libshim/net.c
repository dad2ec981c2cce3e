// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Lists ranks and flows, and administers congestion control. */
#include <string.h>

#include <ringway/net.h>

#include "listing.h"

#define RECORD struct ringway_rank_record
int ringway_am_list_ranks(struct ringway_rank_record **records)
{
	static const struct field fields[] = {
		FIELD(NAME, TEXT, group),
		FIELD(UID, NUMBER, uid),
		FIELD(PID, NUMBER, pid),
		FIELD(RANK, NUMBER, rank),
		FIELD(SIZE, NUMBER, size),
		FIELD(BYTES, NUMBER, ring_bytes),
		{},
	};

	return ringway_list(RINGWAY_CMD_AM_GET_RANKS, "list the ranks", fields, sizeof(**records),
			    records);
}
#undef RECORD

#define RECORD struct ringway_flow_record
int ringway_net_list_flows(struct ringway_flow_record **records)
{
	static const struct field fields[] = {
		FIELD(UID, NUMBER, uid),
		FIELD(PID, NUMBER, pid),
		FIELD(RANK, NUMBER, rank),
		FIELD(PEER, NUMBER, peer),
		FIELD(LOCAL_ADDRESS, NUMBER, address),
		FIELD(ADDRESS, NUMBER, peer_address),
		FIELD(STATE, NUMBER, state),
		FIELD(ALGORITHM, TEXT, algorithm),
		FIELD(RATE, NUMBER, rate),
		FIELD(RTT, NUMBER, rtt_ns),
		FIELD(WINDOW, NUMBER, window),
		FIELD(BYTES, NUMBER, delivered_bytes),
		FIELD(RECEIVED_BYTES, NUMBER, received_bytes),
		FIELD(DATAGRAMS, NUMBER, datagrams),
		FIELD(RESENDS, NUMBER, resends),
		FIELD(CC_COUNTERS, NUMBER, counters),
		FIELD(COOKIE, NUMBER, cookie),
		{},
	};

	return ringway_list(RINGWAY_CMD_NET_GET_FLOWS, "list the flows", fields, sizeof(**records),
			    records);
}
#undef RECORD

#define RECORD struct ringway_cc_record
static int list_described(int command, const char *action, struct ringway_cc_record **records)
{
	static const struct field fields[] = {
		FIELD(ALGORITHM, TEXT, algorithm),
		FIELD(NAME, TEXT, name),
		FIELD(DESCRIPTION, TEXT, description),
		FIELD(CHOSEN, FLAG, chosen),
		FIELD(VALUE, NUMBER, value),
		FIELD(MIN, NUMBER, min),
		FIELD(MAX, NUMBER, max),
		{},
	};

	return ringway_list(command, action, fields, sizeof(**records), records);
}
#undef RECORD

int ringway_net_list_totals(struct ringway_cc_record **records)
{
	return list_described(RINGWAY_CMD_NET_GET_TOTALS, "list the network's counters", records);
}

int ringway_cc_list_algorithms(struct ringway_cc_record **records)
{
	return list_described(RINGWAY_CMD_CC_GET_ALGORITHMS, "list the algorithms", records);
}

int ringway_cc_list_parameters(struct ringway_cc_record **records)
{
	return list_described(RINGWAY_CMD_CC_GET_PARAMETERS, "list the parameters", records);
}

int ringway_cc_list_counters(struct ringway_cc_record **records)
{
	return list_described(RINGWAY_CMD_CC_GET_COUNTERS, "list the counters", records);
}

/* A name that is too long is cut to one byte more than any has, so the module refuses it. */
static struct argument name_argument(int attribute, const char *name)
{
	return (struct argument){ attribute, name,
				  name ? strnlen(name, RINGWAY_CC_NAME_SIZE) + 1 : 0,
				  .bytes = name };
}

static int change(const char *algorithm, const char *parameter, uint64_t value, const char *action)
{
	const struct argument arguments[] = {
		name_argument(RINGWAY_A_ALGORITHM, algorithm),
		name_argument(RINGWAY_A_NAME, parameter),
		{ RINGWAY_A_VALUE, parameter, sizeof(value), value },
		{},
	};

	return ringway_netlink_call(RINGWAY_CMD_CC_SET, arguments, NULL, NULL, action);
}

int ringway_cc_choose(const char *algorithm)
{
	return change(algorithm, NULL, 0, "choose the algorithm");
}

int ringway_cc_set(const char *algorithm, const char *parameter, uint64_t value)
{
	return change(algorithm, parameter, value, "set the parameter");
}
