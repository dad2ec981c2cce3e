// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The netlink commands for congestion control, flows and counters. */
#include "core/dump.h"
#include "net/link.h"
#include "net/net.h"
#include "net/totals.h"

const struct ringway_cc_algorithm *ringway_cc_chosen = RINGWAY_CC_DEFAULT;
DEFINE_PER_CPU(u64[RINGWAY_TOTALS], ringway_totals);

static const struct ringway_cc_counter totals[RINGWAY_TOTALS] = {
	[RINGWAY_SENT] = { "sent", "datagrams sent" },
	[RINGWAY_SENT_BYTES] = { "sent_bytes", "bytes of records in them" },
	[RINGWAY_RESENT] = { "resent", "datagrams whose data had been sent before" },
	[RINGWAY_RECEIVED] = { "received", "datagrams accepted" },
	[RINGWAY_RECEIVED_BYTES] = { "received_bytes", "bytes of records in them" },
	[RINGWAY_MARKED] = { "marked", "datagrams accepted with a congestion mark" },
	[RINGWAY_HELLOS] = { "hellos", "datagrams with a ticket's key that ask for a link" },
	[RINGWAY_DROP_TRUNCATED] = { "dropped_truncated", "not as long as their header says" },
	[RINGWAY_DROP_VERSION] = { "dropped_version", "of another wire format" },
	[RINGWAY_DROP_UNKNOWN] = { "dropped_unknown",
				   "between ranks that have no link, or none yet" },
	[RINGWAY_DROP_KEY] = { "dropped_wrong_key", "not made with the job's key" },
	[RINGWAY_DROP_REPLAYED] = { "dropped_replayed", "seen before" },
	[RINGWAY_DROP_STALE] = { "dropped_stale", "overtaken by 64 others, or for an ended link" },
	[RINGWAY_DROP_MALFORMED] = { "dropped_malformed", "with the key, but impossible values" },
	[RINGWAY_DROP_HOLES] = { "dropped_holes", "beyond 128 holes in a stream" },
};

static const struct nla_policy set_policy[RINGWAY_A_NAME + 1] = {
	[RINGWAY_A_ALGORITHM] = { NLA_NUL_STRING, .len = RINGWAY_CC_NAME_SIZE - 1 },
	[RINGWAY_A_NAME] = { NLA_NUL_STRING, .len = RINGWAY_CC_NAME_SIZE - 1 },
	[RINGWAY_A_VALUE] = { NLA_U64 },
};

static int set_parameter(const struct ringway_cc_algorithm *algorithm, struct genl_info *info)
{
	struct ringway_cc_parameter *parameter;
	u64 value;

	if (GENL_REQ_ATTR_CHECK(info, RINGWAY_A_NAME) || GENL_REQ_ATTR_CHECK(info, RINGWAY_A_VALUE))
		return -EINVAL;
	parameter = ringway_cc_find_parameter(algorithm, nla_data(info->attrs[RINGWAY_A_NAME]));
	if (!parameter)
		return ringway_refuse(info->extack, -ENOENT, "the algorithm has no such parameter");
	value = nla_get_u64(info->attrs[RINGWAY_A_VALUE]);
	if (value < parameter->min || value > parameter->max)
		return ringway_refuse(info->extack, -ERANGE, "the value is out of its range");
	WRITE_ONCE(parameter->value, value);
	return 0;
}

static int do_set(struct sk_buff *skb, struct genl_info *info)
{
	int err = ringway_netlink_require_admin(skb, info);
	const struct ringway_cc_algorithm *algorithm;

	if (err)
		return err;
	if (GENL_REQ_ATTR_CHECK(info, RINGWAY_A_ALGORITHM))
		return -EINVAL;
	algorithm = ringway_cc_find(nla_data(info->attrs[RINGWAY_A_ALGORITHM]));
	if (!algorithm)
		return ringway_refuse(info->extack, -ENOENT, "there is no such algorithm");
	if (info->attrs[RINGWAY_A_NAME] || info->attrs[RINGWAY_A_VALUE])
		return set_parameter(algorithm, info);
	WRITE_ONCE(ringway_cc_chosen, algorithm);
	return 0;
}

static int put_described(struct sk_buff *skb, const char *name, const char *description)
{
	return nla_put_string(skb, RINGWAY_A_NAME, name) ||
	       nla_put_string(skb, RINGWAY_A_DESCRIPTION, description);
}

static enum ringway_row put_algorithm(struct sk_buff *skb, struct ringway_cursor *at)
{
	const struct ringway_cc_algorithm *algorithm = ringway_cc_at(at->inner);

	if (!algorithm)
		return RINGWAY_ROWS_END;
	return ringway_row(
		nla_put_string(skb, RINGWAY_A_ALGORITHM, algorithm->name) ||
		nla_put_string(skb, RINGWAY_A_DESCRIPTION, algorithm->description) ||
		ringway_put_flag(skb, RINGWAY_A_CHOSEN, algorithm == READ_ONCE(ringway_cc_chosen)));
}

static enum ringway_row put_parameter(struct sk_buff *skb, struct ringway_cursor *at)
{
	const struct ringway_cc_algorithm *algorithm = ringway_cc_at(at->outer);
	const struct ringway_cc_parameter *parameter;

	if (!algorithm)
		return RINGWAY_ROWS_END;
	parameter = &algorithm->parameters[at->inner];
	if (!parameter->name)
		return RINGWAY_ROWS_NEXT;
	return ringway_row(nla_put_string(skb, RINGWAY_A_ALGORITHM, algorithm->name) ||
			   put_described(skb, parameter->name, parameter->description) ||
			   ringway_put_u64(skb, RINGWAY_A_VALUE, READ_ONCE(parameter->value)) ||
			   ringway_put_u64(skb, RINGWAY_A_MIN, parameter->min) ||
			   ringway_put_u64(skb, RINGWAY_A_MAX, parameter->max));
}

static enum ringway_row put_counter(struct sk_buff *skb, struct ringway_cursor *at)
{
	const struct ringway_cc_algorithm *algorithm = ringway_cc_at(at->outer);

	if (!algorithm)
		return RINGWAY_ROWS_END;
	if (at->inner >= RINGWAY_CC_MAX_COUNTERS || !algorithm->counters[at->inner].name)
		return RINGWAY_ROWS_NEXT;
	return ringway_row(nla_put_string(skb, RINGWAY_A_ALGORITHM, algorithm->name) ||
			   put_described(skb, algorithm->counters[at->inner].name,
					 algorithm->counters[at->inner].description));
}

static enum ringway_row put_total(struct sk_buff *skb, struct ringway_cursor *at)
{
	u64 sum = 0;
	int cpu;

	if (at->inner >= RINGWAY_TOTALS)
		return RINGWAY_ROWS_END;
	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu(ringway_totals, cpu)[at->inner]);
	return ringway_row(
		put_described(skb, totals[at->inner].name, totals[at->inner].description) ||
		ringway_put_u64(skb, RINGWAY_A_VALUE, sum));
}

static int put_link(struct sk_buff *skb, const struct ringway_link *link)
{
	const struct ringway_sender *sender = &link->sender;
	const struct ringway_port *port = link->port;

	return ringway_put_uid(skb, port->user) ||
	       nla_put_u32(skb, RINGWAY_A_PID, pid_vnr(port->pid)) ||
	       nla_put_u32(skb, RINGWAY_A_RANK, port->rank) ||
	       nla_put_u32(skb, RINGWAY_A_PEER, link->rank) ||
	       nla_put(skb, RINGWAY_A_LOCAL_ADDRESS, sizeof(port->udp.address),
		       &port->udp.address) ||
	       nla_put(skb, RINGWAY_A_ADDRESS, sizeof(link->path.peer), &link->path.peer) ||
	       nla_put_u32(skb, RINGWAY_A_STATE, link->state) ||
	       nla_put_string(skb, RINGWAY_A_ALGORITHM, sender->cc.algorithm->name) ||
	       ringway_put_u64(skb, RINGWAY_A_RATE, sender->cc.rate) ||
	       ringway_put_u64(skb, RINGWAY_A_RTT, sender->rtt) ||
	       (sender->cc.window != U64_MAX &&
		ringway_put_u64(skb, RINGWAY_A_WINDOW, sender->cc.window)) ||
	       ringway_put_u64(skb, RINGWAY_A_BYTES, sender->delivered) ||
	       ringway_put_u64(skb, RINGWAY_A_RECEIVED_BYTES, link->received_bytes) ||
	       ringway_put_u64(skb, RINGWAY_A_DATAGRAMS, sender->number - 1) ||
	       ringway_put_u64(skb, RINGWAY_A_RESENDS, sender->resends) ||
	       ringway_put_u64(skb, RINGWAY_A_COOKIE, link->cookie) ||
	       nla_put(skb, RINGWAY_A_CC_COUNTERS, sizeof(sender->cc.counters),
		       sender->cc.counters);
}

static enum ringway_row put_flow(struct sk_buff *skb, struct ringway_cursor *at)
{
	enum ringway_row row = RINGWAY_ROWS_NEXT;
	struct ringway_link *link = NULL;
	unsigned long id = at->outer;
	struct ringway_port *port = ringway_port_find_from(&id);

	if (!port)
		return RINGWAY_ROWS_END;
	if (id != at->outer)
		*at = (struct ringway_cursor){ id };
	if (ringway_may_see(port->user))
		while (at->inner < port->size && !(link = ringway_port_link(port, at->inner)))
			at->inner++;
	if (link) {
		spin_lock_bh(&link->lock);
		row = ringway_row(put_link(skb, link));
		spin_unlock_bh(&link->lock);
	}
	ringway_port_put(port);
	return row;
}

static int dump_algorithms(struct sk_buff *skb, struct netlink_callback *cb)
{
	return ringway_dump(skb, cb, put_algorithm);
}

static int dump_parameters(struct sk_buff *skb, struct netlink_callback *cb)
{
	return ringway_dump(skb, cb, put_parameter);
}

static int dump_counters(struct sk_buff *skb, struct netlink_callback *cb)
{
	return ringway_dump(skb, cb, put_counter);
}

static int dump_flows(struct sk_buff *skb, struct netlink_callback *cb)
{
	return ringway_dump(skb, cb, put_flow);
}

static int dump_totals(struct sk_buff *skb, struct netlink_callback *cb)
{
	return ringway_dump(skb, cb, put_total);
}

static const struct genl_ops commands[] = {
	RINGWAY_COMMAND(RINGWAY_CMD_CC_SET, do_set, set_policy),
	{ .cmd = RINGWAY_CMD_CC_GET_ALGORITHMS, .dumpit = dump_algorithms },
	{ .cmd = RINGWAY_CMD_CC_GET_PARAMETERS, .dumpit = dump_parameters },
	{ .cmd = RINGWAY_CMD_CC_GET_COUNTERS, .dumpit = dump_counters },
	{ .cmd = RINGWAY_CMD_NET_GET_FLOWS, .dumpit = dump_flows },
	{ .cmd = RINGWAY_CMD_NET_GET_TOTALS, .dumpit = dump_totals },
	{}
};

const struct ringway_subsystem ringway_net = {
	.init = ringway_ports_init,
	.exit = ringway_ports_exit,
	.feature = RINGWAY_FEATURE_NETWORK,
	.commands = commands,
};
