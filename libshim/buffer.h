/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGWAY_BUFFER_H
#define RINGWAY_BUFFER_H

#include "internal.h"

#pragma GCC visibility push(hidden)

struct buffer {
	struct ringway_buffer public;
	struct ringway_context *context;
	void *data;
	bool owns_data;
	bool is_home; /* it holds rings */
	unsigned int borrowers; /* queues, and split requests that are not all enqueued */

	LIST_ENTRY(buffer) node;
};

static inline struct buffer *to_buffer(const struct ringway_buffer *buffer)
{
	return (struct buffer *)buffer;
}

/* A buffer cannot be unregistered while it is borrowed. */
static inline void ringway_buffer_borrow(struct ringway_buffer *buffer, bool borrow)
{
	if (borrow)
		ringway_reference_add(&to_buffer(buffer)->borrowers);
	else
		ringway_reference_drop(&to_buffer(buffer)->borrowers);
}

/* Takes a free view for a drive, and returns its index. */
int ringway_views_take(void);

/* Empties that view in every buffer of @context, and frees it. */
void ringway_views_release(struct ringway_context *context, unsigned int index);

#pragma GCC visibility pop

#endif
