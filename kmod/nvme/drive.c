// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Open drives, and what their openers may do. */
#include <linux/module.h>
#include <linux/security.h>
#include <linux/slab.h>

#include "core/file.h"
#include "nvme/drive.h"
#include "nvme/grants.h"
#include "nvme/nvme.h"
#include "nvme/queue.h"

static void drive_free(struct kref *ref)
{
	struct ringway_nvme_drive *drive = container_of(ref, struct ringway_nvme_drive, ref);

	ringway_mappings_collect(drive, true);
	mutex_lock(&drive->controller->lock);
	list_del(&drive->node);
	mutex_unlock(&drive->controller->lock);

	xa_destroy(&drive->by_buffer);
	kfree(drive->rules.readable.items);
	kfree(drive->rules.writable.items);
	put_cred(drive->cred);
	ringway_controller_put(drive->controller);
	ringway_context_put(drive->context);
	kfree(drive);
}

/* Takes the context's and the controller's locks. */
void ringway_drive_put(struct ringway_nvme_drive *drive)
{
	kref_put(&drive->ref, drive_free);
}

/* Returns 0 if the drive can be used. The controller is locked. */
int ringway_drive_revive(struct ringway_nvme_drive *drive, struct ringway_call *call)
{
	int err;

	if (drive->revoked)
		return ringway_fail(call, -EACCES, "the grant was revoked");

	err = ringway_controller_revive(drive->controller);
	if (err == -ENODEV)
		return ringway_fail(call, err, "the controller was released or removed, or failed");
	return err;
}

/* A raw command can reach any block and any address, so this is as good as root. */
int ringway_drive_allow_direct(struct ringway_nvme_drive *drive, struct ringway_call *call)
{
	if (!capable(CAP_SYS_RAWIO))
		return ringway_fail(call, -EPERM, "a direct queue needs CAP_SYS_RAWIO");
	if (security_locked_down(LOCKDOWN_PCI_ACCESS))
		return ringway_fail(call, -EPERM, "kernel lockdown forbids direct queues");
	if (!drive->controller->writable)
		return ringway_fail(call, -EROFS,
				    "a direct queue needs a controller claimed with --write");
	return 0;
}

/* How many more queues the opener's grants allow. The controller is locked. */
u32 ringway_drive_quota(struct ringway_nvme_drive *drive)
{
	struct ringway_nvme_queue *queue;
	unsigned long id;
	u32 quota;

	if (drive->privileged)
		return U32_MAX;

	quota = ringway_granted_queues(drive->controller, drive->cred);
	xa_for_each(&drive->controller->queues, id, queue)
		if (quota && !queue->drive->privileged &&
		    uid_eq(queue->drive->cred->fsuid, drive->cred->fsuid))
			quota--;
	return quota;
}

/* A lack of memory counts as no: better to stop a queue than to let it outlive its grant. */
static bool still_granted(struct ringway_nvme_drive *drive, bool write)
{
	const struct ringway_rules *rules = &drive->rules;
	struct ringway_extents now;
	bool granted;

	if (ringway_granted_blocks(drive->controller, drive->cred, rules->info.nsid, write, &now))
		return false;
	granted = ringway_extents_include(&now, write ? &rules->writable : &rules->readable);
	kfree(now.items);
	return granted;
}

/* After the grants have changed: stops the queues of every drive that has lost a block. */
void ringway_drives_recheck(struct ringway_controller *controller)
{
	struct ringway_nvme_queue *queue;
	struct ringway_nvme_drive *drive;
	unsigned long id;

	list_for_each_entry(drive, &controller->drives, node)
		if (!drive->privileged &&
		    !(still_granted(drive, false) && still_granted(drive, true)))
			drive->revoked = true;

	xa_for_each(&controller->queues, id, queue)
		if (queue->drive->revoked)
			ringway_queue_end(queue, -EACCES);
}

static int drive_query(void *object, void *data, struct ringway_call *call)
{
	struct ringway_ioc_drive_query *args = data;
	struct ringway_nvme_drive *drive = object;
	struct ringway_controller *controller = drive->controller;
	int err = ringway_controller_lock_awake(controller);

	if (err)
		return err;
	err = ringway_drive_revive(drive, call);
	ringway_loans_collect(controller);
	args->info = drive->rules.info;
	args->info.free_queues = min(ringway_drive_quota(drive),
				     controller->inventory.queue_count - controller->used_queues);
	mutex_unlock(&controller->lock);
	return err;
}

static int drive_check(void *object, void *data, struct ringway_call *call)
{
	struct ringway_ioc_drive_check *args = data;
	bool write = args->header.flags & RINGWAY_DRIVE_WRITE;
	struct ringway_nvme_drive *drive = object;
	u64 reach = ringway_extents_reach(write ? &drive->rules.writable : &drive->rules.readable,
					  args->block);

	if (args->count <= reach)
		return 0;
	return ringway_fail(call, -EACCES, "no grant covers block %llu, at byte %llu",
			    args->block + reach,
			    (args->block + reach) * drive->rules.info.block_size);
}

static const struct ringway_ioctl drive_ioctls[] = {
	RINGWAY_IOCTL_ROW(RINGWAY_DRIVE_CHECK, drive_check, struct ringway_ioc_drive_check, count,
			  RINGWAY_DRIVE_WRITE),
	RINGWAY_IOCTL_ROW(RINGWAY_DRIVE_QUERY, drive_query, struct ringway_ioc_drive_query,
			  info.free_queues, 0),
	RINGWAY_IOCTL_ROW(RINGWAY_DRIVE_MAP, ringway_drive_map, struct ringway_ioc_drive_map,
			  addresses, 0),
	RINGWAY_IOCTL_ROW(RINGWAY_QUEUE_CREATE, ringway_queue_open, struct ringway_ioc_queue_create,
			  ranges_address, RINGWAY_QUEUE_DIRECT | RINGWAY_QUEUE_POLLED),
	{}
};

static long drive_ioctl(struct file *file, unsigned int command, unsigned long args)
{
	return ringway_dispatch(drive_ioctls, file->private_data, command, args);
}

static int drive_release(struct inode *inode, struct file *file)
{
	ringway_drive_put(file->private_data);
	return 0;
}

static const struct file_operations drive_fops = {
	.owner = THIS_MODULE,
	.release = drive_release,
	.unlocked_ioctl = drive_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static int find_blocks(struct ringway_nvme_drive *drive, bool write, struct ringway_call *call)
{
	struct ringway_rules *rules = &drive->rules;
	struct ringway_extents *blocks = write ? &rules->writable : &rules->readable;
	struct ringway_extent all = { 0, rules->info.blocks };
	int err;

	if (drive->privileged) {
		blocks->items = kmemdup(&all, sizeof(all), GFP_KERNEL_ACCOUNT);
		blocks->count = 1;
		return blocks->items ? 0 : -ENOMEM;
	}

	err = ringway_granted_blocks(drive->controller, drive->cred, rules->info.nsid, write,
				     blocks);
	if (err || blocks->count)
		return err;
	return ringway_fail(call, -EACCES,
			    "this user has no grant to %s namespace %u (see 'ringway nvme grant')",
			    write ? "write" : "read", rules->info.nsid);
}

static int admit(struct ringway_nvme_drive *drive, bool write, struct ringway_call *call)
{
	struct ringway_nvme_drive *other;
	unsigned int count = 0;
	int err;

	err = find_blocks(drive, false, call);
	if (!err && write)
		err = find_blocks(drive, true, call);
	if (!err)
		err = ringway_drive_revive(drive, call);
	if (err)
		return err;

	list_for_each_entry(other, &drive->controller->drives, node)
		count += uid_eq(other->cred->fsuid, drive->cred->fsuid);
	if (count >= RINGWAY_MAX_DRIVES_PER_USER)
		return ringway_fail(call, -EMFILE, "a user may open a controller at most %u times",
				    RINGWAY_MAX_DRIVES_PER_USER);

	drive->rules.info.max_depth = ringway_max_depth(drive->controller->cap);
	list_add(&drive->node, &drive->controller->drives);
	return 0;
}

static int open_namespace(struct ringway_nvme_drive *drive, u32 nsid, bool write,
			  struct ringway_call *call)
{
	struct ringway_controller *controller = drive->controller;
	const struct ringway_namespace *ns = ringway_namespace_find(controller, nsid);
	int err;

	if (!ns)
		return nsid ? ringway_fail(call, -ENOENT, "it has no namespace %u", nsid) :
			      ringway_fail(call, -ENOENT, "it has no namespace");
	if (ns->refusal)
		return ringway_fail(call, -EMEDIUMTYPE,
				    "namespace %u has %s, which Ringway does not support",
				    ns->info.nsid, ns->refusal);
	if (write && !controller->writable)
		return ringway_fail(call, -EROFS, "it is claimed read-only (without --write)");
	drive->rules.info = ns->info;

	err = ringway_controller_lock_awake(controller);
	if (err)
		return err;
	err = admit(drive, write, call);
	mutex_unlock(&controller->lock);
	return err;
}

int ringway_drive_open(void *context, void *data, struct ringway_call *call)
{
	struct ringway_ioc_drive_open *args = data;
	struct ringway_controller *controller;
	struct ringway_nvme_drive *drive;
	int err;

	if (args->reserved)
		return -EINVAL;
	controller = ringway_controller_find(args->pci);
	if (!controller)
		return ringway_fail(call, -ENODEV, "it is not claimed (see 'ringway nvme claim')");
	drive = kzalloc(sizeof(*drive), GFP_KERNEL_ACCOUNT);
	if (!drive) {
		ringway_controller_put(controller);
		return -ENOMEM;
	}

	kref_init(&drive->ref);
	drive->context = ringway_context_get(context);
	drive->controller = controller;
	drive->cred = get_current_cred();
	drive->privileged = ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN) ||
			    ns_capable_noaudit(&init_user_ns, CAP_SYS_RAWIO);
	INIT_LIST_HEAD(&drive->node);
	INIT_LIST_HEAD(&drive->mappings);
	/* An allocating xarray keeps the slot of a NULL entry, so a paused mapping can return. */
	xa_init_flags(&drive->by_buffer, XA_FLAGS_ALLOC | XA_FLAGS_ACCOUNT);

	err = open_namespace(drive, args->nsid, args->header.flags & RINGWAY_DRIVE_WRITE, call);
	if (!err)
		err = ringway_file_create(call, "[ringway-drive]", &drive_fops, drive);
	if (err)
		ringway_drive_put(drive);
	return err;
}
