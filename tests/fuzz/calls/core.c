// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The ioctls of <linux/ringway.h> and <linux/ringway_mem.h>. */
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#include "../../modules/scattered.h"
#include "fuzz.h"

static int dmabuf;

void set_up_core(void)
{
	dmabuf = ioctl(open(SCATTERED_DEVICE, O_RDWR), SCATTERED_EXPORT,
		       2 * BUFFER_BYTES + SCATTERED_SOUND);
	if (dmabuf < 0)
		err(EXIT_FAILURE, "cannot export a dma-buf");
}

static void prepare_register(struct object *context, void *data)
{
	struct ringway_ioc_register *args = data;

	args->address = somewhere();
	args->length = BUFFER_BYTES;
}

static void finish_register(struct object *context, const void *data, int result)
{
	context->buffer = ((const struct ringway_ioc_register *)data)->id;
}

static void prepare_unregister(struct object *context, void *data)
{
	((struct ringway_ioc_unregister *)data)->id = context->buffer - below(6);
}

static void prepare_import(struct object *context, void *data)
{
	struct ringway_ioc_import *args = data;

	args->offset = 512 * below(16);
	args->length = BUFFER_BYTES;
	args->fd = dmabuf;
}

static void finish_import(struct object *context, const void *data, int result)
{
	context->buffer = ((const struct ringway_ioc_import *)data)->id;
}

static void finish_meter(struct object *context, const void *data, int fd)
{
	const struct ringway_ioc_mem_open *args = data;

	adopt(METER, (struct object){ fd, context, .regions = { args->page } });
}

static void prepare_sample(struct object *meter, void *data)
{
	struct ringway_ioc_mem_sample *args = data;

	args->details = one_in(2) ? 0 : somewhere();
	args->details_size = below(2 * sizeof(struct ringway_mem_page));
}

const struct call core_calls[] = {
	CALL(RINGWAY_QUERY, CONTEXT, 2, sizeof(struct ringway_ioc_query)),
	CALL(RINGWAY_BUFFER_REGISTER, CONTEXT, 8, sizeof(struct ringway_ioc_register),
	     prepare_register, finish_register),
	CALL(RINGWAY_BUFFER_UNREGISTER, CONTEXT, 8, sizeof(struct ringway_ioc_unregister),
	     prepare_unregister),
	CALL(RINGWAY_BUFFER_IMPORT, CONTEXT, 3, sizeof(struct ringway_ioc_import), prepare_import,
	     finish_import),
	CALL(RINGWAY_MEM_OPEN, CONTEXT, 3, sizeof(struct ringway_ioc_mem_open), NULL, finish_meter),
	CALL(RINGWAY_MEM_SAMPLE, METER, 4, sizeof(struct ringway_ioc_mem_sample), prepare_sample),
	{}
};
