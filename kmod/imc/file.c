// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The file through which a process watches memory traffic. The hardware's page
 * is never mapped to it, because that also holds the RAPL energy counters.
 */
#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/time_namespace.h>
#include <linux/uaccess.h>
#include <linux/user_namespace.h>

#include "core/file.h"
#include "imc/sampler.h"

static const struct ringway_region page_region = { .length = PAGE_SIZE };

/**
 * struct meter - an open file
 * @sampler: what it watches
 * @privileged: the file's credentials if they may sample afresh, or else NULL.
 *              Credentials never change, so whoever has these needs no new check.
 */
struct meter {
	struct ringway_sampler *sampler;
	const struct cred *privileged;
};

/* As perfmon_capable(), but to lack the right is normal here and nothing to audit. */
static bool may_sample_afresh(void)
{
	return ns_capable_noaudit(&init_user_ns, CAP_PERFMON) ||
	       ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN);
}

static int sample_with_details(struct ringway_sampler *sampler, struct ringway_sampling *sampling,
			       const struct ringway_ioc_mem_sample *args)
{
	size_t size = min_t(size_t, args->details_size, sizeof(*sampling->details));
	int err;

	sampling->details = kmalloc(sizeof(*sampling->details), GFP_KERNEL_ACCOUNT);
	if (!sampling->details)
		return -ENOMEM;
	err = ringway_sampler_sample(sampler, sampling);
	if (!err && copy_to_user(u64_to_user_ptr(args->details), sampling->details, size))
		err = -EFAULT;
	kfree(sampling->details);
	return err;
}

static int mem_sample(void *object, void *data, struct ringway_call *call)
{
	struct ringway_sampler *sampler = ((struct meter *)object)->sampler;
	struct ringway_ioc_mem_sample *args = data;
	struct ringway_sampling sampling = { may_sample_afresh(), &args->sample };
	int err = args->details ? sample_with_details(sampler, &sampling, args) :
				  ringway_sampler_sample(sampler, &sampling);

	if (err == -EIO)
		return ringway_fail(call, err, "a memory controller's counter has stopped");
	if (err == -ENODEV)
		return ringway_fail(call, err, "the counters were detached");
	args->interval_ns = sampling.fresh ? 0 : RINGWAY_MEM_INTERVAL_NS;
	return err;
}

static const struct ringway_ioctl mem_ioctls[] = { RINGWAY_IOCTL_ROW(RINGWAY_MEM_SAMPLE, mem_sample,
								     struct ringway_ioc_mem_sample,
								     sample.write_bytes, 0),
						   {} };

/*
 * A fresh sample for the file's opener, at well under the general dispatch's cost.
 * Returns false for any other, and for any failure, which that then explains.
 */
static bool sample_quickly(const struct meter *meter, struct ringway_ioc_mem_sample __user *args)
{
	struct ringway_mem_sample sample;
	u32 size, flags;
	u64 details;

	if (current_cred() != meter->privileged || !user_read_access_begin(args, sizeof(*args)))
		return false;
	unsafe_get_user(size, &args->header.size, not_read);
	unsafe_get_user(flags, &args->header.flags, not_read);
	unsafe_get_user(details, &args->details, not_read);
	user_read_access_end();

	if (size != sizeof(*args) || flags || details ||
	    ringway_sampler_sample_afresh(meter->sampler, &sample))
		return false;

	if (!user_write_access_begin(args, sizeof(*args)))
		return false;
	unsafe_put_user(sample.time_ns, &args->sample.time_ns, not_written);
	unsafe_put_user(sample.read_bytes, &args->sample.read_bytes, not_written);
	unsafe_put_user(sample.write_bytes, &args->sample.write_bytes, not_written);
	unsafe_put_user(0, &args->interval_ns, not_written);
	user_write_access_end();
	return true;

not_read:
	user_read_access_end();
	return false;
not_written:
	user_write_access_end();
	return false;
}

static long mem_ioctl(struct file *file, unsigned int command, unsigned long args)
{
	if (command == RINGWAY_MEM_SAMPLE &&
	    sample_quickly(file->private_data, (void __user *)args))
		return 0;
	return ringway_dispatch(mem_ioctls, file->private_data, command, args);
}

static int mem_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct meter *meter = file->private_data;
	int err = ringway_vma_prepare(vma, &page_region, false);

	return err ?: ringway_vma_insert(vma, 0, ringway_sampler_page(meter->sampler), PAGE_SIZE);
}

static int mem_release(struct inode *inode, struct file *file)
{
	struct meter *meter = file->private_data;

	ringway_sampler_unwatch(meter->sampler);
	kfree(meter);
	return 0;
}

static const struct file_operations mem_fops = {
	.owner = THIS_MODULE,
	.release = mem_release,
	.unlocked_ioctl = mem_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.mmap = mem_mmap,
};

/* Makes a file that watches @sampler the result of @call. The caller keeps @sampler from stopping. */
int ringway_meter_create(struct ringway_sampler *sampler, struct ringway_ioc_mem_open *args,
			 struct ringway_call *call)
{
	struct meter *meter = kzalloc(sizeof(*meter), GFP_KERNEL_ACCOUNT);
	int err = meter ? ringway_file_create(call, "[ringway-mem]", &mem_fops, meter) : -ENOMEM;
	struct timespec64 offset = {};

	if (err) {
		kfree(meter);
		return err;
	}
	meter->sampler = sampler;
	if (may_sample_afresh())
		meter->privileged = call->file->f_cred;
	ringway_sampler_watch(sampler);
	args->page = page_region;
	timens_add_monotonic(&offset);
	args->clock_offset_ns = timespec64_to_ns(&offset);
	return 0;
}
