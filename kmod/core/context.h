/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGWAY_CORE_CONTEXT_H
#define RINGWAY_CORE_CONTEXT_H

#include <linux/kref.h>
#include <linux/mutex.h>

#include "core/pin.h"

/**
 * struct ringway_context - an open file of the device
 * @ref: held by the file, and by each object that uses the context's buffers
 * @lock: protects the rest, and every buffer's references and attachments
 * @buffers: registered buffers, by id
 * @next_buffer_id: ids go round, so that a stale one seldom names a new buffer
 * @account: pays for the buffers
 */
struct ringway_context {
	struct kref ref;
	struct mutex lock;
	struct xarray buffers;
	u32 next_buffer_id;
	struct ringway_pin_account account;
};

static inline struct ringway_context *ringway_context_get(struct ringway_context *context)
{
	kref_get(&context->ref);
	return context;
}

void ringway_context_put(struct ringway_context *context);

int ringway_device_register(const struct ringway_ioctl *context_ioctls);
void ringway_device_unregister(void);

#endif
