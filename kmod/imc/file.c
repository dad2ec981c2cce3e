// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The file through which a process watches memory traffic. The hardware's page
 * is never mapped to it, because that also holds the RAPL energy counters.
 */
#include <linux/capability.h>
#include <linux/module.h>
#include <linux/user_namespace.h>

#include "core/file.h"
#include "imc/imc.h"

static const struct ringway_region page_region = { .length = PAGE_SIZE };

static int mem_sample(void *object, void *data, struct ringway_call *call)
{
	struct ringway_ioc_mem_sample *args = data;
	/* As perfmon_capable(), but to lack the right is normal here and nothing to audit. */
	bool fresh = ns_capable_noaudit(&init_user_ns, CAP_PERFMON) ||
		     ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN);

	ringway_imc_sample(&args->sample, fresh);
	return 0;
}

static const struct ringway_ioctl mem_ioctls[] = { RINGWAY_IOCTL_ROW(RINGWAY_MEM_SAMPLE, mem_sample,
								     struct ringway_ioc_mem_sample,
								     sample.write_bytes, 0),
						   {} };

static long mem_ioctl(struct file *file, unsigned int command, unsigned long args)
{
	return ringway_dispatch(mem_ioctls, NULL, command, args);
}

static int mem_mmap(struct file *file, struct vm_area_struct *vma)
{
	int err = ringway_vma_prepare(vma, &page_region, false);

	return err ?: ringway_vma_insert(vma, 0, ringway_imc_page(), PAGE_SIZE);
}

static int mem_release(struct inode *inode, struct file *file)
{
	ringway_imc_watch(-1);
	return 0;
}

static const struct file_operations mem_fops = {
	.owner = THIS_MODULE,
	.release = mem_release,
	.unlocked_ioctl = mem_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.mmap = mem_mmap,
};

int ringway_mem_open(void *context, void *data, struct ringway_call *call)
{
	struct ringway_ioc_mem_open *args = data;
	int err;

	if (ringway_imc_absence())
		return ringway_fail(call, -ENODEV, "%s", ringway_imc_absence());

	args->page = page_region;
	err = ringway_file_create(call, "[ringway-mem]", &mem_fops, NULL);
	if (!err)
		ringway_imc_watch(1);
	return err;
}

static const struct ringway_ioctl context_ioctls[] = {
	RINGWAY_IOCTL_ROW(RINGWAY_MEM_OPEN, ringway_mem_open, struct ringway_ioc_mem_open, page, 0),
	{}
};

const struct ringway_subsystem ringway_imc = {
	.init = ringway_imc_init,
	.exit = ringway_imc_exit,
	.feature = RINGWAY_FEATURE_MEM,
	.absence = ringway_imc_absence,
	.ioctls = context_ioctls,
};
