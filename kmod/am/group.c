// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Groups: their names, their memory and their files. */
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/module.h>
#include <linux/nsproxy.h>
#include <linux/rhashtable.h>
#include <linux/shmem_fs.h>
#include <net/net_namespace.h>

#include "am/am.h"
#include "am/endpoint.h"
#include "am/group.h"
#include "core/file.h"

static const struct rhashtable_params names_params = {
	.key_len = sizeof(struct ringway_group_key),
	.key_offset = offsetof(struct ringway_group, key),
	.head_offset = offsetof(struct ringway_group, node),
	.automatic_shrinking = true,
};

/* A group in the table has a reference for as long as the lock is held. */
static DEFINE_MUTEX(names_lock);
static struct rhashtable names;

static struct ringway_group *group_create(const struct ringway_ioc_am_open *args)
{
	struct ringway_group *group = kzalloc(sizeof(*group), GFP_KERNEL_ACCOUNT);
	loff_t largest = (loff_t)args->size * args->size * RINGWAY_AM_MAX_RING_BYTES;
	int err = -ENOMEM;

	if (!group)
		return ERR_PTR(err);
	group->roster = ringway_roster_create(args->size);
	if (!group->roster)
		goto free_group;
	group->channels = shmem_file_setup("ringway-channels", largest, VM_NORESERVE);
	if (IS_ERR(group->channels)) {
		err = PTR_ERR(group->channels);
		goto destroy_roster;
	}

	kref_init(&group->ref);
	group->key.net = get_net(current->nsproxy->net_ns);
	group->key.user = current_euid();
	strscpy_pad(group->key.name, args->name, sizeof(group->key.name));
	return group;

destroy_roster:
	ringway_roster_destroy(group->roster);
free_group:
	kfree(group);
	return ERR_PTR(err);
}

/* Called with names_lock, which it drops. */
static void group_free(struct kref *ref)
{
	struct ringway_group *group = container_of(ref, struct ringway_group, ref);

	rhashtable_remove_fast(&names, &group->node, names_params);
	mutex_unlock(&names_lock);

	put_net(group->key.net);
	fput(group->channels);
	ringway_roster_destroy(group->roster);
	kfree_rcu(group, rcu);
}

void ringway_group_put(struct ringway_group *group)
{
	kref_put_mutex(&group->ref, group_free, &names_lock);
}

/* Returns a new reference to the forming group that has @fresh's name, which may be @fresh. */
static struct ringway_group *group_find_or_add(struct ringway_group *fresh)
{
	struct ringway_group *named;
	int err;

	guard(mutex)(&names_lock);
	named = rhashtable_lookup_fast(&names, &fresh->key, names_params);
	if (!named)
		err = rhashtable_insert_fast(&names, &fresh->node, names_params);
	else if (ringway_roster_complete(named->roster))
		err = rhashtable_replace_fast(&names, &named->node, &fresh->node, names_params);
	else
		return ringway_group_get(named);
	return err ? ERR_PTR(err) : ringway_group_get(fresh);
}

int ringway_group_check_rank(const struct ringway_group *group, u32 rank, struct ringway_call *call)
{
	if (rank < group->roster->size)
		return 0;
	return ringway_fail(call, -EINVAL, "there is no rank %u in a group of %u", rank,
			    group->roster->size);
}

static int group_dismiss(void *object, void *data, struct ringway_call *call)
{
	struct ringway_ioc_am_dismiss *args = data;
	struct ringway_group *group = object;
	int err = ringway_group_check_rank(group, args->rank, call);

	if (!err)
		args->order = ringway_roster_dismiss(group->roster, args->rank);
	return err;
}

static long group_ioctl(struct file *file, unsigned int command, unsigned long args)
{
	static const struct ringway_ioctl ioctls[] = {
		RINGWAY_IOCTL_ROW(RINGWAY_AM_JOIN, ringway_endpoint_create,
				  struct ringway_ioc_am_join, channels, 0),
		RINGWAY_IOCTL_ROW(RINGWAY_AM_DISMISS, group_dismiss, struct ringway_ioc_am_dismiss,
				  order, 0),
		{}
	};

	return ringway_dispatch(ioctls, file->private_data, command, args);
}

static int group_release(struct inode *inode, struct file *file)
{
	ringway_group_put(file->private_data);
	return 0;
}

static const struct file_operations group_fops = {
	.owner = THIS_MODULE,
	.release = group_release,
	.unlocked_ioctl = group_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static int check_open_args(const struct ringway_ioc_am_open *args, struct ringway_call *call)
{
	if (args->reserved)
		return -EINVAL;
	if (!memchr(args->name, 0, sizeof(args->name)))
		return ringway_fail(call, -EINVAL, "a group's name has at most %u bytes",
				    RINGWAY_AM_NAME_SIZE - 1);
	if (!args->size || args->size > RINGWAY_AM_MAX_RANKS)
		return ringway_fail(call, -EINVAL, "a group has 1 to %u ranks, not %u",
				    RINGWAY_AM_MAX_RANKS, args->size);
	return 0;
}

static int group_open(void *context, void *data, struct ringway_call *call)
{
	struct ringway_ioc_am_open *args = data;
	struct ringway_group *fresh, *group;
	int err = check_open_args(args, call);

	if (err)
		return err;
	/* Allocate outside the lock, so that one cgroup's reclaim holds up no other's groups. */
	fresh = group_create(args);
	if (IS_ERR(fresh))
		return PTR_ERR(fresh);
	group = args->name[0] ? group_find_or_add(fresh) : ringway_group_get(fresh);
	ringway_group_put(fresh);
	if (IS_ERR(group))
		return PTR_ERR(group);

	if (group->roster->size == args->size)
		err = ringway_file_create(call, "ringway-group", &group_fops, group);
	else
		err = ringway_fail(call, -EEXIST, "it is forming with %u ranks, not %u",
				   group->roster->size, args->size);
	if (err)
		ringway_group_put(group);
	return err;
}

static int names_init(void)
{
	return rhashtable_init(&names, &names_params);
}

static void names_exit(void)
{
	rhashtable_destroy(&names);
}

static const struct ringway_ioctl context_ioctls[] = {
	RINGWAY_IOCTL_ROW(RINGWAY_AM_OPEN, group_open, struct ringway_ioc_am_open, reserved, 0), {}
};

static const struct genl_ops commands[] = {
	{ .cmd = RINGWAY_CMD_AM_GET_RANKS, .dumpit = ringway_ranks_dump }, {}
};

const struct ringway_subsystem ringway_am = {
	.init = names_init,
	.exit = names_exit,
	.feature = RINGWAY_FEATURE_MESSAGES,
	.ioctls = context_ioctls,
	.commands = commands,
};
