/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What differs between kernels. Kbuild probes for each HAVE_ macro. */
#ifndef RINGWAY_CORE_COMPAT_H
#define RINGWAY_CORE_COMPAT_H

#include <linux/mm.h>

#ifndef HAVE_VM_FLAGS_SET
static inline void vm_flags_set(struct vm_area_struct *vma, vm_flags_t flags)
{
	vma->vm_flags |= flags;
}

static inline void vm_flags_clear(struct vm_area_struct *vma, vm_flags_t flags)
{
	vma->vm_flags &= ~flags;
}
#endif

#endif
