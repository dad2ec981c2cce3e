/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGWAY_CORE_NETLINK_H
#define RINGWAY_CORE_NETLINK_H

#include <linux/ringway_netlink.h>
#include <net/genetlink.h>

extern struct genl_family ringway_family;

#define RINGWAY_COMMAND(_cmd, _doit, _policy)                        \
	{                                                            \
		.cmd = (_cmd), .doit = (_doit), .policy = (_policy), \
		.maxattr = ARRAY_SIZE(_policy) - 1                   \
	}

int ringway_netlink_register(const struct genl_ops *ops, unsigned int count);
void ringway_netlink_unregister(void);
int ringway_netlink_require_admin(struct sk_buff *skb, struct genl_info *info);
u64 ringway_next_cookie(void);

/* Gives @error, with the string literal @text as its reason. */
#define ringway_refuse(extack, error, text)   \
	({                                    \
		NL_SET_ERR_MSG(extack, text); \
		(error);                      \
	})

static inline int ringway_put_u64(struct sk_buff *skb, int attribute, u64 value)
{
	return nla_put_u64_64bit(skb, attribute, value, RINGWAY_A_PAD);
}

#endif
