// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The character device, whose open files are contexts. */
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "core/buffer.h"
#include "core/context.h"
#include "core/file.h"

static const struct ringway_ioctl *ioctls __ro_after_init;

static void context_free(struct kref *ref)
{
	struct ringway_context *context = container_of(ref, struct ringway_context, ref);

	ringway_buffers_destroy(context);
	ringway_pin_account_destroy(&context->account);
	mutex_destroy(&context->lock);
	kfree(context);
	ringway_fs_put();
}

/* May sleep. */
void ringway_context_put(struct ringway_context *context)
{
	kref_put(&context->ref, context_free);
}

static int context_open(struct inode *inode, struct file *file)
{
	struct ringway_context *context = kzalloc(sizeof(*context), GFP_KERNEL_ACCOUNT);
	int err;

	if (!context)
		return -ENOMEM;
	err = ringway_fs_get();
	if (err) {
		kfree(context);
		return err;
	}

	kref_init(&context->ref);
	mutex_init(&context->lock);
	xa_init_flags(&context->buffers, XA_FLAGS_ALLOC1 | XA_FLAGS_ACCOUNT);
	ringway_pin_account_init(&context->account);
	file->private_data = context;
	return nonseekable_open(inode, file);
}

static int context_release(struct inode *inode, struct file *file)
{
	ringway_context_put(file->private_data);
	return 0;
}

static long context_ioctl(struct file *file, unsigned int command, unsigned long args)
{
	return ringway_dispatch(ioctls, file->private_data, command, args);
}

static const struct file_operations context_fops = {
	.owner = THIS_MODULE,
	.open = context_open,
	.release = context_release,
	.unlocked_ioctl = context_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice ringway_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "ringway",
	.fops = &context_fops,
	.mode = 0660,
};

int __init ringway_device_register(const struct ringway_ioctl *context_ioctls)
{
	ioctls = context_ioctls;
	return misc_register(&ringway_device);
}

void ringway_device_unregister(void)
{
	misc_deregister(&ringway_device);
}
