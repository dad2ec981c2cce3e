/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGWAY_AM_GROUP_H
#define RINGWAY_AM_GROUP_H

#include <linux/kref.h>
#include <linux/rhashtable-types.h>
#include <linux/uidgid.h>

#include "am/roster.h"
#include "core/ioctl.h"

/* Compared as bytes, so the padding is zero too. */
struct ringway_group_key {
	struct net *net;
	kuid_t user;
	char name[RINGWAY_AM_NAME_SIZE];
};

/**
 * struct ringway_group - ranks and their shared memory
 * @ref: held by each group file and each endpoint
 * @key: its name, which holds a reference to the namespace
 * @node: in the table of names, until a newer group takes the name
 * @rcu: the table may be resizing when the group is freed
 * @roster: the ranks
 * @channels: sparse shared memory, whose pages are charged to whoever touches
 *            them first
 */
struct ringway_group {
	struct kref ref;
	struct ringway_group_key key;
	struct rhash_head node;
	struct rcu_head rcu;
	struct ringway_roster *roster;
	struct file *channels;
};

static inline struct ringway_group *ringway_group_get(struct ringway_group *group)
{
	kref_get(&group->ref);
	return group;
}

void ringway_group_put(struct ringway_group *group);
int ringway_group_check_rank(const struct ringway_group *group, u32 rank,
			     struct ringway_call *call);

#endif
