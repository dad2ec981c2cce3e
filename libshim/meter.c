// SPDX-License-Identifier: GPL-2.0 OR MIT
/* DRAM traffic meters. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include <ringway/mem.h>

#include "internal.h"

struct meter {
	struct ringway_meter public;
	struct ringway_context *context;
	int fd;
	size_t page_length;
};

int ringway_meter_open(struct ringway_context *context, struct ringway_meter **result)
{
	struct ringway_ioc_mem_open args = {};
	int err, fd = ringway_ioctl(context->fd, RINGWAY_MEM_OPEN, &args, "watch DRAM traffic");
	struct meter *meter;

	if (fd < 0)
		return fd;
	meter = calloc(1, sizeof(*meter));
	if (!meter) {
		close(fd);
		return ringway_fail_memory();
	}

	meter->context = ringway_context_get(context);
	meter->fd = fd;
	meter->page_length = args.page.length;
	meter->public.page = ringway_map(fd, &args.page, PROT_READ);
	if (!meter->public.page) {
		err = -errno;
		ringway_meter_close(&meter->public);
		return err;
	}
	*result = &meter->public;
	return 0;
}

void ringway_meter_close(struct ringway_meter *public)
{
	struct meter *meter = (struct meter *)public;

	if (!meter)
		return;
	if (public->page && !ringway_context_is_inherited(meter->context))
		munmap((void *)public->page, meter->page_length);
	close(meter->fd);
	ringway_context_put(meter->context);
	free(meter);
}

bool ringway_meter_is_simulated(const struct ringway_meter *meter)
{
	return meter->page->flags & RINGWAY_MEM_SIMULATED;
}

int ringway_meter_sample(struct ringway_meter *public, struct ringway_mem_sample *sample)
{
	struct ringway_ioc_mem_sample args = {};
	int err = ringway_ioctl(((struct meter *)public)->fd, RINGWAY_MEM_SAMPLE, &args,
				"sample DRAM traffic");

	if (!err)
		*sample = args.sample;
	return err;
}
