/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Netlink dumps of lists, and of lists within lists. */
#ifndef RINGWAY_CORE_DUMP_H
#define RINGWAY_CORE_DUMP_H

#include "core/netlink.h"

/* Where a dump goes on. @command is the request's, for listings that share their code. */
struct ringway_cursor {
	u64 outer;
	unsigned long inner;
	u8 command;
};

/**
 * enum ringway_row - what came of adding the row at a cursor
 * @RINGWAY_ROW_ADDED: go on with the next inner one
 * @RINGWAY_ROW_TOO_LONG: try it again in the next message
 * @RINGWAY_ROWS_NEXT: there is none; go on with the next outer one
 * @RINGWAY_ROWS_END: there are no more
 * @RINGWAY_ROWS_KILLED: the caller was, while it waited for a lock
 */
enum ringway_row {
	RINGWAY_ROW_ADDED,
	RINGWAY_ROW_TOO_LONG,
	RINGWAY_ROWS_NEXT,
	RINGWAY_ROWS_END,
	RINGWAY_ROWS_KILLED,
};

static inline enum ringway_row ringway_row(bool failed)
{
	return failed ? RINGWAY_ROW_TOO_LONG : RINGWAY_ROW_ADDED;
}

/* @put may move the cursor forward over what is not there. */
int ringway_dump(struct sk_buff *skb, struct netlink_callback *cb,
		 enum ringway_row (*put)(struct sk_buff *skb, struct ringway_cursor *at));

bool ringway_may_see_all(void);
bool ringway_may_see(kuid_t owner);
int ringway_put_uid(struct sk_buff *skb, kuid_t uid);

static inline int ringway_put_flag(struct sk_buff *skb, int attribute, bool set)
{
	return set ? nla_put_flag(skb, attribute) : 0;
}

#endif
