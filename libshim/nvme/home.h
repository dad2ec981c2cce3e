/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGWAY_NVME_HOME_H
#define RINGWAY_NVME_HOME_H

#include "buffer.h"

#pragma GCC visibility push(hidden)

/* Takes @home, which must have @size bytes, for the rings of one queue or one set. */
int ringway_home_take(struct ringway_buffer *home, size_t size);

/* Undoes that, if @home is not NULL. */
void ringway_home_leave(struct ringway_buffer *home);

/* Fails if @buffer is a home. */
int ringway_home_refuse_data(const struct ringway_buffer *buffer);

#pragma GCC visibility pop

#endif
