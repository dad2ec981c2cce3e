/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What the NVMe subsystem offers to the rest of the module. */
#ifndef RINGWAY_NVME_NVME_H
#define RINGWAY_NVME_NVME_H

#include <linux/ringway_nvme.h>

#include "core/subsystem.h"

extern const struct ringway_subsystem ringway_nvme;

int ringway_nvme_init(void);
void ringway_nvme_exit(void);

int ringway_drive_open(void *context, void *args, struct ringway_call *call);

extern const struct nla_policy ringway_nvme_pci_policy[RINGWAY_A_PCI + 1];
extern const struct nla_policy ringway_nvme_claim_policy[RINGWAY_A_UNUSED + 1];
extern const struct nla_policy ringway_nvme_grant_policy[RINGWAY_A_QUEUES + 1];
extern const struct nla_policy ringway_nvme_revoke_policy[RINGWAY_A_BLOCKS + 1];
extern const struct nla_policy ringway_nvme_queue_policy[RINGWAY_A_QUEUE_ID + 1];

int ringway_nvme_do_claim(struct sk_buff *skb, struct genl_info *info);
int ringway_nvme_do_release(struct sk_buff *skb, struct genl_info *info);
int ringway_nvme_do_grant(struct sk_buff *skb, struct genl_info *info);
int ringway_nvme_do_revoke(struct sk_buff *skb, struct genl_info *info);
int ringway_nvme_do_reset_counters(struct sk_buff *skb, struct genl_info *info);
int ringway_nvme_do_get_health(struct sk_buff *skb, struct genl_info *info);

int ringway_nvme_dump(struct sk_buff *skb, struct netlink_callback *cb);

#endif
