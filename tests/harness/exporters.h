/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Sources of dma-bufs in a guest, and a check that nothing of them is left. */
#ifndef RINGWAY_TESTS_EXPORTERS_H
#define RINGWAY_TESTS_EXPORTERS_H

#include "../modules/scattered.h"
#include "rig.h"

int export_scattered(size_t size, enum scattered_mode mode);

/* From udmabuf if $EXPORTER says so, and otherwise from the scattered module. */
int export_memory(size_t size);

/* Exports and maps @size bytes, and registers them from @offset on. */
struct ringway_buffer *import_memory(struct ringway_context *context, size_t size, size_t offset);

/* Unregisters and unmaps a buffer from import_memory(). */
void drop_memory(struct ringway_buffer *buffer, size_t offset);

/* How many dma-bufs there are, plus the scattered module's pins and mappings. */
long exported_things(void);

#endif
