// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <linux/cred.h>

#include "core/dump.h"

int ringway_dump(struct sk_buff *skb, struct netlink_callback *cb,
		 enum ringway_row (*put)(struct sk_buff *skb, struct ringway_cursor *at))
{
	const struct genlmsghdr *request = nlmsg_data(cb->nlh);
	struct ringway_cursor *at = (void *)cb->ctx;
	enum ringway_row row;

	BUILD_BUG_ON(sizeof(*at) > sizeof(cb->ctx));
	do {
		void *header = genlmsg_put(skb, NETLINK_CB(cb->skb).portid, cb->nlh->nlmsg_seq,
					   &ringway_family, NLM_F_MULTI, request->cmd);

		at->command = request->cmd;
		row = header ? put(skb, at) : RINGWAY_ROW_TOO_LONG;
		if (row == RINGWAY_ROW_ADDED) {
			genlmsg_end(skb, header);
			at->inner++;
			continue;
		}
		genlmsg_cancel(skb, header);
		if (row == RINGWAY_ROWS_NEXT)
			*at = (struct ringway_cursor){ at->outer + 1 };
		cond_resched();
	} while (row == RINGWAY_ROW_ADDED || row == RINGWAY_ROWS_NEXT);
	if (row == RINGWAY_ROWS_KILLED)
		return -EINTR;
	return row == RINGWAY_ROWS_END ? 0 : skb->len ?: -EMSGSIZE;
}

bool ringway_may_see_all(void)
{
	return ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN);
}

/* Whether the caller may see the details of what @owner has open. */
bool ringway_may_see(kuid_t owner)
{
	return uid_eq(owner, current_euid()) || ringway_may_see_all();
}

int ringway_put_uid(struct sk_buff *skb, kuid_t uid)
{
	return nla_put_u32(skb, RINGWAY_A_UID, from_kuid_munged(current_user_ns(), uid));
}
