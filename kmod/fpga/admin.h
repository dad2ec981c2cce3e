/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGWAY_FPGA_ADMIN_H
#define RINGWAY_FPGA_ADMIN_H

#include "core/netlink.h"

extern const struct nla_policy ringway_fpga_add_policy[RINGWAY_A_FPGA_MODULES + 1];
extern const struct nla_policy ringway_fpga_remove_policy[RINGWAY_A_FPGA_BOARD + 1];

int ringway_fpga_do_add(struct sk_buff *skb, struct genl_info *info);
int ringway_fpga_do_remove(struct sk_buff *skb, struct genl_info *info);
int ringway_fpga_dump_boards(struct sk_buff *skb, struct netlink_callback *cb);
void ringway_fpga_remove_all(void);

#endif
