// SPDX-License-Identifier: GPL-2.0 OR MIT
/* An endpoint: the file through which one rank maps its group, sleeps and wakes others. */
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/nospec.h>
#include <linux/poll.h>
#include <linux/shmem_fs.h>
#include <linux/slab.h>

#include "am/peers.h"
#include "core/compat.h"
#include "core/file.h"

static void endpoint_leave(struct mmu_notifier *notifier, struct mm_struct *mm)
{
	struct ringway_endpoint *endpoint = container_of(notifier, typeof(*endpoint), notifier);

	ringway_roster_leave(endpoint->group->roster, endpoint->rank, endpoint);
	ringway_remote_leave(endpoint, false);
	if (endpoint->peers)
		ringway_peers_leave(endpoint->peers);
}

static const struct mmu_notifier_ops endpoint_notifier_ops = {
	.release = endpoint_leave,
};

static void endpoint_free(struct ringway_endpoint *endpoint)
{
	/* This calls endpoint_leave(), unless the process's exit has. */
	mmu_notifier_unregister(&endpoint->notifier, endpoint->notifier.mm);
	ringway_ranks_remove(endpoint);
	if (endpoint->peers) {
		/* Its peers hold the group for the doorbell, and need none of this. */
		shmem_truncate_range(file_inode(endpoint->group->channels), 0, -1);
		ringway_peers_destroy(endpoint->peers);
	}
	if (endpoint->port)
		ringway_port_put(endpoint->port);
	ringway_group_put(endpoint->group);
	put_pid(endpoint->pid);
	mutex_destroy(&endpoint->lock);
	kfree(endpoint);
}

static int endpoint_release(struct inode *inode, struct file *file)
{
	endpoint_free(file->private_data);
	return 0;
}

int ringway_map_control(struct ringway_group *group, const struct ringway_region *region,
			struct vm_area_struct *vma)
{
	int err = ringway_vma_prepare(vma, region, true);

	if (err)
		return err;
	return ringway_vma_insert(vma, 0, group->roster->control, region->length);
}

int ringway_map_channels(struct file *channels, const struct ringway_region *region,
			 struct vm_area_struct *vma)
{
	int err = ringway_vma_prepare(vma, region, true);

	if (err)
		return err;
	/*
	 * With this flag mlockall() would fault every ring in, even under MCL_ONFAULT.
	 * Growing the mapping only gives more of the same sparse file.
	 */
	vm_flags_clear(vma, VM_DONTEXPAND);
	vma_set_file(vma, channels);
	vma->vm_pgoff = 0;
	return call_mmap(vma->vm_file, vma);
}

static int endpoint_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct ringway_endpoint *endpoint = file->private_data;
	struct ringway_peers *peers = ringway_endpoint_peers(endpoint);

	if (ringway_vma_is(vma, &endpoint->control))
		return ringway_map_control(endpoint->group, &endpoint->control, vma);
	if (ringway_vma_is(vma, &endpoint->channels))
		return ringway_map_channels(endpoint->group->channels, &endpoint->channels, vma);
	return peers ? ringway_peers_map(peers, vma) : ringway_remote_map(endpoint, vma);
}

static __poll_t endpoint_poll(struct file *file, poll_table *table)
{
	struct ringway_endpoint *endpoint = file->private_data;
	struct ringway_roster *roster = endpoint->group->roster;

	poll_wait(file, &roster->seats[endpoint->rank].sleepers, table);
	if (READ_ONCE(roster->control->doorbells[endpoint->rank].asleep))
		return 0;
	return EPOLLIN | EPOLLRDNORM;
}

static int endpoint_wake(void *object, void *data, struct ringway_call *call)
{
	struct ringway_endpoint *endpoint = object;
	struct ringway_roster *roster = endpoint->group->roster;
	struct ringway_ioc_am_wake *args = data;
	struct ringway_peers *peers = ringway_endpoint_peers(endpoint);
	int err;

	if (args->reserved)
		return -EINVAL;
	if (peers && args->rank)
		return ringway_peers_wake(peers, args->rank, call);
	err = ringway_group_check_rank(endpoint->group, args->rank, call);
	if (!err)
		ringway_roster_wake(roster, array_index_nospec(args->rank, roster->size));
	return err;
}

static long endpoint_ioctl(struct file *file, unsigned int command, unsigned long args)
{
	static const struct ringway_ioctl ioctls[] = {
		RINGWAY_IOCTL_ROW(RINGWAY_AM_WAKE, endpoint_wake, struct ringway_ioc_am_wake,
				  reserved, 0),
		RINGWAY_IOCTL_ROW(RINGWAY_AM_LISTEN, ringway_remote_listen,
				  struct ringway_ioc_am_listen, line_megabits, 0),
		RINGWAY_IOCTL_ROW(RINGWAY_AM_CONNECT, ringway_remote_connect,
				  struct ringway_ioc_am_connect, link, 0),
		RINGWAY_IOCTL_ROW(RINGWAY_AM_HANG_UP, ringway_remote_hang_up,
				  struct ringway_ioc_header, reason, 0),
		RINGWAY_IOCTL_ROW(RINGWAY_AM_INVITE, ringway_peers_invite,
				  struct ringway_ioc_am_invite, ticket, 0),
		RINGWAY_IOCTL_ROW(RINGWAY_AM_MEET, ringway_peers_connect,
				  struct ringway_ioc_am_meet, reserved, 0),
		RINGWAY_IOCTL_ROW(RINGWAY_AM_GET_PEER, ringway_peers_describe,
				  struct ringway_ioc_am_get_peer, channels, 0),
		{}
	};

	if (likely(command == RINGWAY_AM_PUSH))
		return ringway_remote_push(file->private_data, args);
	return ringway_dispatch(ioctls, file->private_data, command, args);
}

static const struct file_operations endpoint_fops = {
	.owner = THIS_MODULE,
	.release = endpoint_release,
	.mmap = endpoint_mmap,
	.poll = endpoint_poll,
	.unlocked_ioctl = endpoint_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

int ringway_check_ring_bytes(u32 bytes, struct ringway_call *call)
{
	if (ringway_is_ring_size(bytes))
		return 0;
	return ringway_fail(call, -EINVAL,
			    "a ring's size is a multiple of %u bytes up to %u MiB, not %u",
			    RINGWAY_AM_MIN_RING_BYTES, RINGWAY_AM_MAX_RING_BYTES >> 20, bytes);
}

static struct ringway_endpoint *endpoint_alloc(struct ringway_group *group,
					       const struct ringway_ioc_am_join *args)
{
	struct ringway_endpoint *endpoint = kzalloc(sizeof(*endpoint), GFP_KERNEL_ACCOUNT);
	u64 size = group->roster->size;
	int err;

	if (!endpoint)
		return ERR_PTR(-ENOMEM);
	mutex_init(&endpoint->lock);
	endpoint->notifier.ops = &endpoint_notifier_ops;
	err = mmu_notifier_register(&endpoint->notifier, current->mm);
	if (err) {
		kfree(endpoint);
		/* Any signal interrupts it, even a profiler's. */
		return ERR_PTR(err == -EINTR ? -ERESTARTNOINTR : err);
	}

	endpoint->group = ringway_group_get(group);
	endpoint->rank = args->rank;
	endpoint->pid = get_pid(task_tgid(current));
	endpoint->channels.length = PAGE_ALIGN(size * size * args->ring_bytes);
	endpoint->control.offset = endpoint->channels.length;
	endpoint->control.length = ringway_roster_control_bytes(group->roster);
	return endpoint;
}

static int take_seat(struct ringway_endpoint *endpoint, u32 ring_bytes, struct ringway_call *call)
{
	struct ringway_roster *roster = endpoint->group->roster;
	int err = ringway_roster_enter(roster, endpoint->rank, ring_bytes, endpoint);

	if (err == -EBUSY)
		return ringway_fail(call, err, "rank %u is taken", endpoint->rank);
	if (err == -EEXIST)
		return ringway_fail(call, err, "the other ranks have rings of %u bytes, not %u",
				    READ_ONCE(roster->ring_bytes), ring_bytes);
	return err;
}

int ringway_endpoint_create(void *group, void *data, struct ringway_call *call)
{
	struct ringway_ioc_am_join *args = data;
	struct ringway_endpoint *endpoint;
	int err = ringway_check_ring_bytes(args->ring_bytes, call) ?:
			  ringway_group_check_rank(group, args->rank, call);

	if (err)
		return err;
	endpoint = endpoint_alloc(group, args);
	if (IS_ERR(endpoint))
		return PTR_ERR(endpoint);
	err = ringway_file_create(call, "ringway-endpoint", &endpoint_fops, endpoint);
	if (err) {
		endpoint_free(endpoint);
		return err;
	}

	args->control = endpoint->control;
	args->channels = endpoint->channels;
	return ringway_ranks_add(endpoint) ?: take_seat(endpoint, args->ring_bytes, call);
}
