// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The netlink dumps: controllers, and their namespaces, grants and queues. */
#include "core/dump.h"
#include "nvme/grants.h"
#include "nvme/nvme.h"
#include "nvme/queue.h"

/**
 * struct listing - one kind of dump
 * @find: gives the controller's first item at or after *@index that the caller
 *        may see, and its index; or NULL
 * @put: adds an item's attributes; not 0 if they do not fit
 */
struct listing {
	void *(*find)(struct ringway_controller *controller, unsigned long *index);
	int (*put)(struct sk_buff *skb, void *item);
};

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
	       ringway_put_u64(skb, RINGWAY_A_COOKIE, controller->cookie) ||
	       put_counters(skb, &counters);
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

static void *find_grant(struct ringway_controller *controller, unsigned long *index)
{
	struct ringway_grant *grant;

	xa_for_each_start(&controller->grants, *index, grant, *index)
		if (ringway_may_see_all() || ringway_grant_applies(grant, current_cred()))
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

static void *find_queue(struct ringway_controller *controller, unsigned long *index)
{
	struct ringway_nvme_queue *queue;

	xa_for_each_start(&controller->queues, *index, queue, *index)
		if (ringway_may_see_all() || uid_eq(queue->drive->cred->fsuid, current_fsuid()))
			break;
	return queue;
}

static int put_queue(struct sk_buff *skb, void *item)
{
	struct ringway_nvme_queue *queue = item;
	struct ringway_queue_counters counters;

	ringway_queue_count_up(queue, &counters, false);
	return nla_put_u32(skb, RINGWAY_A_QUEUE_ID, queue->id) ||
	       ringway_put_u64(skb, RINGWAY_A_COOKIE, queue->cookie) ||
	       nla_put_u32(skb, RINGWAY_A_NSID, queue->drive->rules.info.nsid) ||
	       ringway_put_uid(skb, queue->drive->cred->fsuid) ||
	       nla_put_u32(skb, RINGWAY_A_PID, pid_vnr(queue->pid)) ||
	       nla_put_u32(skb, RINGWAY_A_DEPTH, queue->entries - 1) ||
	       ringway_put_flag(skb, RINGWAY_A_DIRECT, queue->direct) ||
	       put_counters(skb, &counters);
}

static const struct listing listings[] = {
	[RINGWAY_CMD_NVME_GET_CONTROLLERS] = { find_controller, put_controller },
	[RINGWAY_CMD_NVME_GET_NAMESPACES] = { find_namespace, put_namespace },
	[RINGWAY_CMD_NVME_GET_GRANTS] = { find_grant, put_grant },
	[RINGWAY_CMD_NVME_GET_QUEUES] = { find_queue, put_queue },
};

static enum ringway_row put_item(struct sk_buff *skb, struct ringway_cursor *at,
				 struct ringway_controller *controller)
{
	const struct listing *listing = &listings[at->command];
	void *item;

	if (at->outer != controller->address) {
		at->outer = controller->address;
		at->inner = 0;
	}
	item = listing->find(controller, &at->inner);
	if (!item)
		return RINGWAY_ROWS_NEXT;
	return ringway_row(ringway_put_u64(skb, RINGWAY_A_PCI, controller->address) ||
			   listing->put(skb, item));
}

static enum ringway_row put_row(struct sk_buff *skb, struct ringway_cursor *at)
{
	struct ringway_controller *controller = ringway_controller_find_from(at->outer);
	enum ringway_row row = RINGWAY_ROWS_KILLED;

	if (!controller)
		return RINGWAY_ROWS_END;
	if (!mutex_lock_killable(&controller->lock)) {
		row = put_item(skb, at, controller);
		mutex_unlock(&controller->lock);
	}
	ringway_controller_put(controller);
	return row;
}

/* For each command of the table above. */
int ringway_nvme_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	return ringway_dump(skb, cb, put_row);
}
