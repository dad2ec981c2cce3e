/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGWAY_NVME_GRANTS_H
#define RINGWAY_NVME_GRANTS_H

#include <linux/cred.h>

#include "nvme/controller.h"
#include "nvme/request.h"

/**
 * struct ringway_grant - blocks that a user or a group may use
 * @uid: the user, or INVALID_UID
 * @gid: the group, or INVALID_GID
 * @nsid: the namespace
 * @blocks: the blocks
 * @write: whether they may be written too
 * @max_queues: the most queues that each user may have on the controller
 */
struct ringway_grant {
	kuid_t uid;
	kgid_t gid;
	u32 nsid;
	struct ringway_extent blocks;
	bool write;
	u32 max_queues;
};

bool ringway_grant_applies(const struct ringway_grant *grant, const struct cred *cred);
int ringway_grant_add(struct ringway_controller *controller, const struct ringway_grant *grant);
int ringway_grant_revoke(struct ringway_controller *controller,
			 const struct ringway_grant *pattern);
void ringway_grants_destroy(struct ringway_controller *controller);

u32 ringway_granted_queues(struct ringway_controller *controller, const struct cred *cred);
int ringway_granted_blocks(struct ringway_controller *controller, const struct cred *cred, u32 nsid,
			   bool write, struct ringway_extents *blocks);

#endif
