/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGWAY_CORE_FILE_H
#define RINGWAY_CORE_FILE_H

#include <linux/mm_types.h>

#include "core/ioctl.h"

int ringway_fs_get(void);
void ringway_fs_put(void);

int ringway_file_create(struct ringway_call *call, const char *name,
			const struct file_operations *fops, void *object);

int ringway_vma_prepare(struct vm_area_struct *vma, const struct ringway_region *region,
			bool writable);
int ringway_vma_insert(struct vm_area_struct *vma, unsigned long offset, void *memory, size_t size);

/* Whether @vma was made with @region's offset. */
static inline bool ringway_vma_is(const struct vm_area_struct *vma,
				  const struct ringway_region *region)
{
	return region->length && vma->vm_pgoff == region->offset >> PAGE_SHIFT;
}

#endif
