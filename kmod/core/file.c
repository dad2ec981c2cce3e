// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The files that stand for objects, and their mappings.
 *
 * Each file has an inode of its own, so that unmap_mapping_range() revokes one
 * object's mappings. Plain anonymous files all share an inode.
 */
#include <linux/file.h>
#include <linux/module.h>
#include <linux/mount.h>
#include <linux/pseudo_fs.h>
#include <linux/vmalloc.h>

#include "core/compat.h"
#include "core/file.h"

#define RINGWAY_FS_MAGIC 0x52494e47

static int ringway_fs_init_context(struct fs_context *fc)
{
	return init_pseudo(fc, RINGWAY_FS_MAGIC) ? 0 : -ENOMEM;
}

static struct file_system_type ringway_fs_type = {
	.name = "ringway",
	.owner = THIS_MODULE,
	.init_fs_context = ringway_fs_init_context,
	.kill_sb = kill_anon_super,
};

static struct vfsmount *ringway_mount;
static int ringway_mount_users;

/* A mount pins the module, so there is one only while a context exists. */
int ringway_fs_get(void)
{
	return simple_pin_fs(&ringway_fs_type, &ringway_mount, &ringway_mount_users);
}

void ringway_fs_put(void)
{
	simple_release_fs(&ringway_mount, &ringway_mount_users);
}

static struct file *file_alloc(const char *name, const struct file_operations *fops)
{
	struct inode *inode;
	struct file *file;
	/* A group outlives the last context, and its caller may have none. */
	int err = ringway_fs_get();

	if (err)
		return ERR_PTR(err);
	inode = alloc_anon_inode(ringway_mount->mnt_sb);
	file = IS_ERR(inode) ? ERR_CAST(inode) :
			       alloc_file_pseudo(inode, ringway_mount, name, O_RDWR, fops);
	if (IS_ERR(file) && !IS_ERR(inode))
		iput(inode);
	ringway_fs_put();
	return file;
}

/**
 * ringway_file_create() - make @object the result of an ioctl
 * @call: the ioctl
 * @name: what /proc shows
 * @fops: the file's operations
 * @object: its private data, which @fops->release owns if this succeeds
 *
 * The descriptor is reserved here, since a join cannot be undone for lack of one.
 *
 * Return: 0 or a negative errno.
 */
int ringway_file_create(struct ringway_call *call, const char *name,
			const struct file_operations *fops, void *object)
{
	int fd = get_unused_fd_flags(O_CLOEXEC);
	struct file *file;

	if (fd < 0)
		return fd;
	file = file_alloc(name, fops);
	if (IS_ERR(file)) {
		put_unused_fd(fd);
		return PTR_ERR(file);
	}
	/* The last fput() drops it. */
	__module_get(fops->owner);
	file->private_data = object;
	call->file = file;
	call->fd = fd;
	return 0;
}

/* Checks that @vma is exactly @region, and sets the flags that every mapping has. */
int ringway_vma_prepare(struct vm_area_struct *vma, const struct ringway_region *region,
			bool writable)
{
	if (!ringway_vma_is(vma, region) || vma->vm_end - vma->vm_start != region->length ||
	    !(vma->vm_flags & VM_SHARED))
		return -EINVAL;
	if (vma->vm_flags & (writable ? VM_EXEC : VM_EXEC | VM_WRITE))
		return -EACCES;

	vm_flags_clear(vma, writable ? VM_MAYEXEC : VM_MAYEXEC | VM_MAYWRITE);
	vm_flags_set(vma, VM_DONTCOPY | VM_DONTEXPAND | VM_DONTDUMP);
	return 0;
}

/* Maps @size bytes of whole pages, from vmalloc() or the page allocator, at @offset in @vma. */
int ringway_vma_insert(struct vm_area_struct *vma, unsigned long offset, void *memory, size_t size)
{
	size_t done;

	for (done = 0; done < size; done += PAGE_SIZE) {
		void *at = memory + done;
		struct page *page = is_vmalloc_addr(at) ? vmalloc_to_page(at) : virt_to_page(at);
		int err = vm_insert_page(vma, vma->vm_start + offset + done, page);

		if (err)
			return err;
	}
	return 0;
}
