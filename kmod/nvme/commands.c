// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The netlink commands that act on one controller. */
#include "nvme/driver.h"
#include "nvme/grants.h"
#include "nvme/nvme.h"
#include "nvme/queue.h"

const struct nla_policy ringway_nvme_pci_policy[RINGWAY_A_PCI + 1] = {
	[RINGWAY_A_PCI] = { .type = NLA_U64 },
};

const struct nla_policy ringway_nvme_claim_policy[RINGWAY_A_UNUSED + 1] = {
	[RINGWAY_A_PCI] = { .type = NLA_U64 },
	[RINGWAY_A_WRITE] = { .type = NLA_FLAG },
	[RINGWAY_A_UNUSED] = { .type = NLA_FLAG },
};

#define HOLDER_AND_BLOCKS_POLICY                                                              \
	[RINGWAY_A_PCI] = { .type = NLA_U64 }, [RINGWAY_A_UID] = { .type = NLA_U32 },         \
	[RINGWAY_A_GID] = { .type = NLA_U32 }, [RINGWAY_A_NSID] = NLA_POLICY_MIN(NLA_U32, 1), \
	[RINGWAY_A_FIRST_BLOCK] = { .type = NLA_U64 },                                        \
	[RINGWAY_A_BLOCKS] = NLA_POLICY_MIN(NLA_U64, 1)

const struct nla_policy ringway_nvme_grant_policy[RINGWAY_A_QUEUES + 1] = {
	HOLDER_AND_BLOCKS_POLICY,
	[RINGWAY_A_WRITE] = { .type = NLA_FLAG },
	[RINGWAY_A_QUEUES] = NLA_POLICY_RANGE(NLA_U32, 1, RINGWAY_MAX_QUEUES),
};

const struct nla_policy ringway_nvme_revoke_policy[RINGWAY_A_BLOCKS + 1] = {
	HOLDER_AND_BLOCKS_POLICY,
};

const struct nla_policy ringway_nvme_queue_policy[RINGWAY_A_QUEUE_ID + 1] = {
	[RINGWAY_A_PCI] = { .type = NLA_U64 },
	[RINGWAY_A_QUEUE_ID] = { .type = NLA_U32 },
};

static struct ringway_controller *named_controller(struct genl_info *info)
{
	if (GENL_REQ_ATTR_CHECK(info, RINGWAY_A_PCI))
		return ERR_PTR(-EINVAL);
	return ringway_controller_find(nla_get_u64(info->attrs[RINGWAY_A_PCI])) ?:
		       ERR_PTR(ringway_refuse(info->extack, -ENODEV, "it is not claimed"));
}

/* Runs @action on the controller that the message names, under its lock. */
static int run_locked(struct sk_buff *skb, struct genl_info *info,
		      int (*action)(struct ringway_controller *controller, struct sk_buff *skb,
				    struct genl_info *info))
{
	struct ringway_controller *controller = named_controller(info);
	int err;

	if (IS_ERR(controller))
		return PTR_ERR(controller);
	err = ringway_controller_lock_awake(controller);
	if (!err) {
		err = action(controller, skb, info);
		mutex_unlock(&controller->lock);
	}
	ringway_controller_put(controller);
	return err;
}

int ringway_nvme_do_claim(struct sk_buff *skb, struct genl_info *info)
{
	int err = ringway_netlink_require_admin(skb, info);

	if (err)
		return err;
	if (GENL_REQ_ATTR_CHECK(info, RINGWAY_A_PCI))
		return -EINVAL;
	return ringway_claim(nla_get_u64(info->attrs[RINGWAY_A_PCI]), info->attrs[RINGWAY_A_WRITE],
			     info->attrs[RINGWAY_A_UNUSED], info->extack);
}

/* The next driver would use the queue ids that are lent. */
static int prepare_release(struct ringway_controller *controller, struct netlink_ext_ack *extack)
{
	int err = mutex_lock_killable(&controller->lock);

	if (err)
		return err;
	ringway_loans_collect(controller);
	if (list_empty(&controller->loans))
		controller->leaving = true;
	else
		err = ringway_refuse(
			extack, -EBUSY,
			"a GPU may still hold its doorbells; end the process that lent them");
	mutex_unlock(&controller->lock);
	return err;
}

int ringway_nvme_do_release(struct sk_buff *skb, struct genl_info *info)
{
	int err = ringway_netlink_require_admin(skb, info);
	struct ringway_controller *controller;

	if (err)
		return err;
	controller = named_controller(info);
	if (IS_ERR(controller))
		return PTR_ERR(controller);
	err = prepare_release(controller, info->extack);
	if (!err)
		ringway_release(controller);
	ringway_controller_put(controller);
	return err;
}

/* What the message leaves out stays zero. */
static int parse_holder_and_blocks(struct genl_info *info, struct ringway_grant *grant)
{
	struct nlattr **attrs = info->attrs;

	*grant = (struct ringway_grant){ .uid = INVALID_UID, .gid = INVALID_GID };
	if (attrs[RINGWAY_A_UID])
		grant->uid = make_kuid(current_user_ns(), nla_get_u32(attrs[RINGWAY_A_UID]));
	if (attrs[RINGWAY_A_GID])
		grant->gid = make_kgid(current_user_ns(), nla_get_u32(attrs[RINGWAY_A_GID]));
	if (uid_valid(grant->uid) == gid_valid(grant->gid))
		return ringway_refuse(info->extack, -EINVAL, "name either a user or a group");

	if (attrs[RINGWAY_A_NSID])
		grant->nsid = nla_get_u32(attrs[RINGWAY_A_NSID]);
	if (!attrs[RINGWAY_A_FIRST_BLOCK] && !attrs[RINGWAY_A_BLOCKS])
		return 0;
	if (GENL_REQ_ATTR_CHECK(info, RINGWAY_A_FIRST_BLOCK) ||
	    GENL_REQ_ATTR_CHECK(info, RINGWAY_A_BLOCKS))
		return -EINVAL;

	grant->blocks.first = nla_get_u64(attrs[RINGWAY_A_FIRST_BLOCK]);
	if (check_add_overflow(grant->blocks.first, nla_get_u64(attrs[RINGWAY_A_BLOCKS]),
			       &grant->blocks.end))
		return ringway_refuse(info->extack, -ERANGE,
				      "the blocks go past the end of any drive");
	return 0;
}

static int grant_locked(struct ringway_controller *controller, struct sk_buff *skb,
			struct genl_info *info)
{
	struct nlattr *queues = info->attrs[RINGWAY_A_QUEUES];
	const struct ringway_namespace *ns;
	struct ringway_grant grant;
	int err = parse_holder_and_blocks(info, &grant);

	if (err)
		return err;
	ns = ringway_namespace_find(controller, grant.nsid);
	if (!ns)
		return ringway_refuse(info->extack, -ENOENT, "it has no such namespace");
	if (ns->refusal)
		return ringway_refuse(
			info->extack, -EMEDIUMTYPE,
			"the namespace's format is not supported (see 'ringway nvme list')");

	grant.nsid = ns->info.nsid;
	grant.blocks.end = grant.blocks.end ?: ns->info.blocks;
	grant.write = info->attrs[RINGWAY_A_WRITE];
	/* By default no user can take every queue. */
	grant.max_queues = queues ? nla_get_u32(queues) :
				    DIV_ROUND_UP(controller->inventory.queue_count, 2);
	if (grant.blocks.end > ns->info.blocks)
		return ringway_refuse(info->extack, -ERANGE,
				      "the blocks go past the end of the namespace");
	if (grant.write && !controller->writable)
		return ringway_refuse(info->extack, -EROFS,
				      "it is claimed read-only (without --write)");

	err = ringway_grant_add(controller, &grant);
	if (err == -EBUSY)
		return ringway_refuse(info->extack, -ENOSPC,
				      "it has the most grants that it can: " __stringify(
					      RINGWAY_MAX_GRANTS));
	return err;
}

int ringway_nvme_do_grant(struct sk_buff *skb, struct genl_info *info)
{
	return ringway_netlink_require_admin(skb, info) ?: run_locked(skb, info, grant_locked);
}

static int revoke_locked(struct ringway_controller *controller, struct sk_buff *skb,
			 struct genl_info *info)
{
	struct ringway_grant pattern;
	int err = parse_holder_and_blocks(info, &pattern) ?:
			  ringway_grant_revoke(controller, &pattern);

	if (err == -ENOENT)
		NL_SET_ERR_MSG(info->extack, "no grant matches (see 'ringway nvme grants')");
	return err;
}

int ringway_nvme_do_revoke(struct sk_buff *skb, struct genl_info *info)
{
	return ringway_netlink_require_admin(skb, info) ?: run_locked(skb, info, revoke_locked);
}

static int reset_counters_locked(struct ringway_controller *controller, struct sk_buff *skb,
				 struct genl_info *info)
{
	struct nlattr *id = info->attrs[RINGWAY_A_QUEUE_ID];
	struct ringway_queue_counters unused;
	struct ringway_nvme_queue *queue;

	if (!id) {
		ringway_controller_reset_counters(controller);
		return 0;
	}
	queue = xa_load(&controller->queues, nla_get_u32(id));
	if (!queue)
		return ringway_refuse(info->extack, -ENOENT, "it has no such queue");
	ringway_queue_count_up(queue, &unused, true);
	return 0;
}

int ringway_nvme_do_reset_counters(struct sk_buff *skb, struct genl_info *info)
{
	return ringway_netlink_require_admin(skb, info) ?:
		       run_locked(skb, info, reset_counters_locked);
}

static int reply_with_log(struct genl_info *info, const struct nvme_smart_log *log)
{
	struct sk_buff *reply = genlmsg_new(nla_total_size(sizeof(*log)), GFP_KERNEL);
	void *header;

	if (!reply)
		return -ENOMEM;
	header = genlmsg_put_reply(reply, info, &ringway_family, 0, RINGWAY_CMD_NVME_GET_HEALTH);
	if (!header || nla_put(reply, RINGWAY_A_HEALTH_LOG, sizeof(*log), log)) {
		nlmsg_free(reply);
		return -EMSGSIZE;
	}
	genlmsg_end(reply, header);
	return genlmsg_reply(reply, info);
}

static int get_health_locked(struct ringway_controller *controller, struct sk_buff *skb,
			     struct genl_info *info)
{
	struct nvme_command command = {
		.get_log_page.opcode = nvme_admin_get_log_page,
		.get_log_page.nsid = cpu_to_le32(NVME_NSID_ALL),
		.get_log_page.lid = NVME_LOG_SMART,
		.get_log_page.numdl = cpu_to_le16(sizeof(struct nvme_smart_log) / sizeof(u32) - 1),
	};
	int err;

	if (!ringway_granted_queues(controller, current_cred()) &&
	    !netlink_capable(skb, CAP_SYS_ADMIN))
		return ringway_refuse(info->extack, -EPERM, "this needs a grant, or root");

	err = ringway_controller_revive(controller) ?: ringway_admin_fetch(controller, &command);
	if (err)
		return ringway_refuse(info->extack, err,
				      "the controller did not give its health log");
	return reply_with_log(info, controller->admin.data.memory);
}

int ringway_nvme_do_get_health(struct sk_buff *skb, struct genl_info *info)
{
	return run_locked(skb, info, get_health_locked);
}
