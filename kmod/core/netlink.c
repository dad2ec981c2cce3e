// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The generic netlink family. The subsystems supply its commands. */
#include <linux/module.h>

#include "core/netlink.h"

static atomic64_t last_cookie;

struct genl_family ringway_family __ro_after_init = {
	.name = RINGWAY_GENL_NAME,
	.version = RINGWAY_GENL_VERSION,
	.module = THIS_MODULE,
	.netnsok = true,
	/* A command may wait seconds for a device, and must not hold up other families. */
	.parallel_ops = true,
};

int __init ringway_netlink_register(const struct genl_ops *ops, unsigned int count)
{
	/* Above those of an earlier load, since no object is made in under a microsecond. */
	atomic64_set(&last_cookie, ktime_to_us(ktime_get_boottime()));
	ringway_family.ops = ops;
	ringway_family.n_ops = count;
	return genl_register_family(&ringway_family);
}

void ringway_netlink_unregister(void)
{
	genl_unregister_family(&ringway_family);
}

/* GENL_ADMIN_PERM would ask for CAP_NET_ADMIN, which must not confer power over drives. */
int ringway_netlink_require_admin(struct sk_buff *skb, struct genl_info *info)
{
	if (netlink_capable(skb, CAP_SYS_ADMIN))
		return 0;
	return ringway_refuse(info->extack, -EPERM, "this needs root (CAP_SYS_ADMIN)");
}

/* Ids and addresses are used again, so a monitor needs this to tell whose counters it has. */
u64 ringway_next_cookie(void)
{
	return atomic64_inc_return(&last_cookie);
}
