// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The netlink dumps: controllers, and their namespaces, grants and queues. */
#include "core/dump.h"
#include "nvme/grants.h"
#include "nvme/nvme.h"
#include "nvme/queue.h"

/**
 * struct listing - one kind of dump
 * @command: of its messages
 * @find: gives the controller's first item at or after *@index that the caller
 *        may see, and its index; or NULL
 * @put: adds an item's attributes; not 0 if they do not fit
 */
struct listing {
	u8 command;
	void *(*find)(struct ringway_controller *controller, unsigned long *index);
	int (*put)(struct sk_buff *skb, void *item);
};

/* Where a dump goes on. */
struct cursor {
	u64 address;
	unsigned long index;
};

static int put_item(struct sk_buff *skb, struct netlink_callback *cb, const struct listing *listing,
		    struct ringway_controller *controller, void *item)
{
	void *header = genlmsg_put(skb, NETLINK_CB(cb->skb).portid, cb->nlh->nlmsg_seq,
				   &ringway_family, NLM_F_MULTI, listing->command);

	if (!header)
		return -EMSGSIZE;
	if (ringway_put_u64(skb, RINGWAY_A_PCI, controller->address) || listing->put(skb, item)) {
		genlmsg_cancel(skb, header);
		return -EMSGSIZE;
	}
	genlmsg_end(skb, header);
	return 0;
}

static int dump_controller(struct sk_buff *skb, struct netlink_callback *cb,
			   const struct listing *listing, struct ringway_controller *controller)
{
	struct cursor *cursor = (struct cursor *)cb->ctx;
	int err = mutex_lock_killable(&controller->lock);
	void *item;

	if (err)
		return err;
	if (cursor->address != controller->address)
		*cursor = (struct cursor){ .address = controller->address };

	while ((item = listing->find(controller, &cursor->index))) {
		err = put_item(skb, cb, listing, controller, item);
		if (err)
			break;
		cursor->index++;
	}
	mutex_unlock(&controller->lock);

	if (!err)
		*cursor = (struct cursor){ .address = controller->address + 1 };
	return err;
}

static int dump(struct sk_buff *skb, struct netlink_callback *cb, const struct listing *listing)
{
	struct cursor *cursor = (struct cursor *)cb->ctx;
	struct ringway_controller *controller;
	int err = 0;

	BUILD_BUG_ON(sizeof(*cursor) > sizeof(cb->ctx));
	while (!err && (controller = ringway_controller_find_from(cursor->address))) {
		err = dump_controller(skb, cb, listing, controller);
		ringway_controller_put(controller);
	}
	return err == -EMSGSIZE && skb->len ? skb->len : err;
}

static bool caller_is_admin(void)
{
	return ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN);
}

static int put_counters(struct sk_buff *skb, const struct ringway_queue_counters *counters)
{
	return ringway_put_u64(skb, RINGWAY_A_READS, counters->reads) ||
	       ringway_put_u64(skb, RINGWAY_A_READ_BYTES, counters->read_bytes) ||
	       ringway_put_u64(skb, RINGWAY_A_WRITES, counters->writes) ||
	       ringway_put_u64(skb, RINGWAY_A_WRITTEN_BYTES, counters->written_bytes) ||
	       ringway_put_u64(skb, RINGWAY_A_OTHERS, counters->others) ||
	       ringway_put_u64(skb, RINGWAY_A_ERRORS, counters->errors) ||
	       ringway_put_u64(skb, RINGWAY_A_DOORBELLS, counters->doorbells);
}

static void *find_controller(struct ringway_controller *controller, unsigned long *index)
{
	return *index ? NULL : controller;
}

static int put_controller(struct sk_buff *skb, void *item)
{
	struct ringway_controller *controller = item;
	const struct ringway_identity *identity = &controller->inventory.identity;
	u32 queues = controller->inventory.queue_count;
	struct ringway_queue_counters counters;

	ringway_loans_collect(controller);
	ringway_controller_count_up(controller, &counters);
	return nla_put_u32(skb, RINGWAY_A_STATE, controller->state) ||
	       nla_put_string(skb, RINGWAY_A_MODEL, identity->model) ||
	       nla_put_string(skb, RINGWAY_A_SERIAL, identity->serial) ||
	       nla_put_string(skb, RINGWAY_A_FIRMWARE, identity->firmware) ||
	       ringway_put_flag(skb, RINGWAY_A_WRITE, controller->writable) ||
	       ringway_put_flag(skb, RINGWAY_A_MULTI_CONTROLLER, identity->multi_controller) ||
	       nla_put_u32(skb, RINGWAY_A_QUEUES, queues) ||
	       nla_put_u32(skb, RINGWAY_A_FREE_QUEUES, queues - controller->used_queues) ||
	       nla_put_u32(skb, RINGWAY_A_RESETS, controller->resets) ||
	       put_counters(skb, &counters);
}

int ringway_nvme_dump_controllers(struct sk_buff *skb, struct netlink_callback *cb)
{
	static const struct listing listing = { RINGWAY_CMD_NVME_GET_CONTROLLERS, find_controller,
						put_controller };

	return dump(skb, cb, &listing);
}

static void *find_namespace(struct ringway_controller *controller, unsigned long *index)
{
	struct ringway_inventory *inventory = &controller->inventory;

	return *index < inventory->namespace_count ? &inventory->namespaces[*index] : NULL;
}

static int put_namespace(struct sk_buff *skb, void *item)
{
	const struct ringway_namespace *ns = item;

	if (nla_put_u32(skb, RINGWAY_A_NSID, ns->info.nsid))
		return -EMSGSIZE;
	if (ns->refusal)
		return nla_put_string(skb, RINGWAY_A_REFUSAL, ns->refusal);
	return nla_put_u32(skb, RINGWAY_A_BLOCK_SIZE, ns->info.block_size) ||
	       ringway_put_u64(skb, RINGWAY_A_BLOCKS, ns->info.blocks);
}

int ringway_nvme_dump_namespaces(struct sk_buff *skb, struct netlink_callback *cb)
{
	static const struct listing listing = { RINGWAY_CMD_NVME_GET_NAMESPACES, find_namespace,
						put_namespace };

	return dump(skb, cb, &listing);
}

static void *find_grant(struct ringway_controller *controller, unsigned long *index)
{
	struct ringway_grant *grant;

	xa_for_each_start(&controller->grants, *index, grant, *index)
		if (caller_is_admin() || ringway_grant_applies(grant, current_cred()))
			break;
	return grant;
}

static int put_grant(struct sk_buff *skb, void *item)
{
	const struct ringway_grant *grant = item;
	int err = uid_valid(grant->uid) ?
			  ringway_put_uid(skb, grant->uid) :
			  nla_put_u32(skb, RINGWAY_A_GID,
				      from_kgid_munged(current_user_ns(), grant->gid));

	return err || nla_put_u32(skb, RINGWAY_A_NSID, grant->nsid) ||
	       ringway_put_u64(skb, RINGWAY_A_FIRST_BLOCK, grant->blocks.first) ||
	       ringway_put_u64(skb, RINGWAY_A_BLOCKS, grant->blocks.end - grant->blocks.first) ||
	       ringway_put_flag(skb, RINGWAY_A_WRITE, grant->write) ||
	       nla_put_u32(skb, RINGWAY_A_QUEUES, grant->max_queues);
}

int ringway_nvme_dump_grants(struct sk_buff *skb, struct netlink_callback *cb)
{
	static const struct listing listing = { RINGWAY_CMD_NVME_GET_GRANTS, find_grant,
						put_grant };

	return dump(skb, cb, &listing);
}

static void *find_queue(struct ringway_controller *controller, unsigned long *index)
{
	struct ringway_nvme_queue *queue;

	xa_for_each_start(&controller->queues, *index, queue, *index)
		if (caller_is_admin() || uid_eq(queue->drive->cred->fsuid, current_fsuid()))
			break;
	return queue;
}

static int put_queue(struct sk_buff *skb, void *item)
{
	struct ringway_nvme_queue *queue = item;
	struct ringway_queue_counters counters;

	ringway_queue_count_up(queue, &counters, false);
	return nla_put_u32(skb, RINGWAY_A_QUEUE_ID, queue->id) ||
	       nla_put_u32(skb, RINGWAY_A_NSID, queue->drive->rules.info.nsid) ||
	       ringway_put_uid(skb, queue->drive->cred->fsuid) ||
	       nla_put_u32(skb, RINGWAY_A_PID, pid_vnr(queue->pid)) ||
	       nla_put_u32(skb, RINGWAY_A_DEPTH, queue->entries - 1) ||
	       ringway_put_flag(skb, RINGWAY_A_DIRECT, queue->direct) ||
	       put_counters(skb, &counters);
}

int ringway_nvme_dump_queues(struct sk_buff *skb, struct netlink_callback *cb)
{
	static const struct listing listing = { RINGWAY_CMD_NVME_GET_QUEUES, find_queue,
						put_queue };

	return dump(skb, cb, &listing);
}
