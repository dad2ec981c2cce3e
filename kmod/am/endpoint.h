/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGWAY_AM_ENDPOINT_H
#define RINGWAY_AM_ENDPOINT_H

#include <linux/mmu_notifier.h>

#include "am/group.h"
#include "core/netlink.h"
#include "net/port.h"

/**
 * struct ringway_endpoint - a rank
 * @group: a reference
 * @rank: its seat there
 * @id: in the list of ranks, or 0
 * @pid: the process that joined
 * @notifier: ends the rank with the address space that joined. The file's
 *            release would come too late: a child may hold the file, and a
 *            large process frees its memory for seconds before it closes files.
 * @control: where the control region is in the file. The links' or peers' regions follow.
 * @channels: where the channels are: at 0, as in the group's shared memory
 * @lock: protects @departed and the setting of @port and @peers. Nothing is
 *        allocated under it.
 * @departed: the rank has gone
 * @port: a reference, once it listens (release)
 * @peers: once it has a ticket (release)
 */
struct ringway_endpoint {
	struct ringway_group *group;
	u32 rank;
	u32 id;
	struct pid *pid;
	struct mmu_notifier notifier;
	struct ringway_region control;
	struct ringway_region channels;
	struct mutex lock;
	bool departed;
	struct ringway_port *port;
	struct ringway_peers *peers;
};

static inline struct ringway_port *ringway_endpoint_port(struct ringway_endpoint *endpoint)
{
	/* The port must not be used before it is whole. */
	return smp_load_acquire(&endpoint->port);
}

/* endpoint.c */
int ringway_endpoint_create(void *group, void *data, struct ringway_call *call);
int ringway_check_ring_bytes(u32 bytes, struct ringway_call *call);
int ringway_map_control(struct ringway_group *group, const struct ringway_region *region,
			struct vm_area_struct *vma);
int ringway_map_channels(struct file *channels, const struct ringway_region *region,
			 struct vm_area_struct *vma);

/* remote.c */
int ringway_remote_listen(void *endpoint, void *data, struct ringway_call *call);
int ringway_remote_connect(void *endpoint, void *data, struct ringway_call *call);
int ringway_remote_hang_up(void *endpoint, void *data, struct ringway_call *call);
int ringway_remote_push(struct ringway_endpoint *endpoint, unsigned long rank);
int ringway_remote_map(struct ringway_endpoint *endpoint, struct vm_area_struct *vma);
void ringway_remote_leave(struct ringway_endpoint *endpoint, bool awaited);

/* ranks.c */
int ringway_ranks_add(struct ringway_endpoint *endpoint);
void ringway_ranks_remove(struct ringway_endpoint *endpoint);
int ringway_ranks_dump(struct sk_buff *skb, struct netlink_callback *cb);

#endif
