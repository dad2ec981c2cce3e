// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Who may use which blocks. All of it runs under the controller's lock. */
#include <linux/slab.h>

#include "nvme/drive.h"
#include "nvme/grants.h"

/* These are the kernel's own ids, so a user namespace changes nothing. */
bool ringway_grant_applies(const struct ringway_grant *grant, const struct cred *cred)
{
	int i;

	if (uid_valid(grant->uid))
		return uid_eq(grant->uid, cred->fsuid);
	for (i = 0; i < cred->group_info->ngroups; i++)
		if (gid_eq(grant->gid, cred->group_info->gid[i]))
			return true;
	return gid_eq(grant->gid, cred->fsgid);
}

/* In @pattern, an nsid of 0 and empty blocks match any. */
static bool matches(const struct ringway_grant *grant, const struct ringway_grant *pattern)
{
	return uid_eq(grant->uid, pattern->uid) && gid_eq(grant->gid, pattern->gid) &&
	       (!pattern->nsid || grant->nsid == pattern->nsid) &&
	       (!pattern->blocks.end ||
		!memcmp(&grant->blocks, &pattern->blocks, sizeof(grant->blocks)));
}

/* Replaces a grant of the same blocks to the same holder. -EBUSY if there are too many. */
int ringway_grant_add(struct ringway_controller *controller, const struct ringway_grant *new)
{
	struct ringway_grant *grant;
	unsigned long index;
	u32 id;
	int err;

	xa_for_each(&controller->grants, index, grant) {
		if (matches(grant, new)) {
			*grant = *new;
			ringway_drives_recheck(controller);
			return 0;
		}
	}

	grant = kmemdup(new, sizeof(*new), GFP_KERNEL);
	if (!grant)
		return -ENOMEM;
	err = xa_alloc(&controller->grants, &id, grant, XA_LIMIT(0, RINGWAY_MAX_GRANTS - 1),
		       GFP_KERNEL);
	if (err)
		kfree(grant);
	return err;
}

/* When this returns, no request that relied on a revoked grant is in flight. */
int ringway_grant_revoke(struct ringway_controller *controller, const struct ringway_grant *pattern)
{
	struct ringway_grant *grant;
	unsigned long index;
	int err = -ENOENT;

	xa_for_each(&controller->grants, index, grant) {
		if (matches(grant, pattern)) {
			kfree(xa_erase(&controller->grants, index));
			err = 0;
		}
	}
	if (!err)
		ringway_drives_recheck(controller);
	return err;
}

void ringway_grants_destroy(struct ringway_controller *controller)
{
	struct ringway_grant *grant;
	unsigned long index;

	xa_for_each(&controller->grants, index, grant)
		kfree(grant);
	xa_destroy(&controller->grants);
}

/* The highest cap among the grants that apply to @cred; 0 if there is none. */
u32 ringway_granted_queues(struct ringway_controller *controller, const struct cred *cred)
{
	struct ringway_grant *grant;
	unsigned long index;
	u32 queues = 0;

	xa_for_each(&controller->grants, index, grant)
		if (ringway_grant_applies(grant, cred))
			queues = max(queues, grant->max_queues);
	return queues;
}

/* Counts the extents, and stores them if @items is not NULL. */
static unsigned int collect(struct ringway_controller *controller, const struct cred *cred,
			    u32 nsid, bool write, struct ringway_extent *items)
{
	struct ringway_grant *grant;
	unsigned int count = 0;
	unsigned long index;

	xa_for_each(&controller->grants, index, grant) {
		if (grant->nsid != nsid || (write && !grant->write) ||
		    !ringway_grant_applies(grant, cred))
			continue;
		if (items)
			items[count] = grant->blocks;
		count++;
	}
	return count;
}

/* Finds the blocks that @cred may read, or may write. The caller frees @blocks->items. */
int ringway_granted_blocks(struct ringway_controller *controller, const struct cred *cred, u32 nsid,
			   bool write, struct ringway_extents *blocks)
{
	blocks->items = kcalloc(collect(controller, cred, nsid, write, NULL),
				sizeof(*blocks->items), GFP_KERNEL_ACCOUNT);
	if (!blocks->items)
		return -ENOMEM;
	blocks->count = collect(controller, cred, nsid, write, blocks->items);
	ringway_extents_merge(blocks);
	return 0;
}
