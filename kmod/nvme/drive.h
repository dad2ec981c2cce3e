/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGWAY_NVME_DRIVE_H
#define RINGWAY_NVME_DRIVE_H

#include <linux/scatterlist.h>

#include "core/dmabuf.h"
#include "nvme/controller.h"
#include "nvme/request.h"

/**
 * struct ringway_nvme_drive - a namespace, opened by a context
 * @ref: held by the file, and by each queue
 * @context: owns the buffers
 * @controller: whose lock protects @node, @revoked, @direct_queues and @mappings
 * @node: in the controller's list
 * @cred: the opener's
 * @privileged: opened by capability, not by grant
 * @revoked: the opener has lost some of what @rules allow
 * @rules: fixed at the open
 * @direct_queues: how many there are
 * @mappings: all of them, also those whose buffer was unregistered
 * @mapping_count: length of @mappings; under the context's lock
 * @by_buffer: the mappings that requests may name, by buffer id. Changes under
 *             the context's lock, and is read under a queue's.
 */
struct ringway_nvme_drive {
	struct kref ref;
	struct ringway_context *context;
	struct ringway_controller *controller;
	struct list_head node;
	const struct cred *cred;
	bool privileged;
	bool revoked;
	struct ringway_rules rules;
	unsigned int direct_queues;
	struct list_head mappings;
	unsigned int mapping_count;
	struct xarray by_buffer;
};

/**
 * struct ringway_mapping - a buffer, mapped for a drive's controller
 * @table: what commands are built from
 * @attachment: in the buffer's list until the buffer is unregistered
 * @node: in the drive's list
 * @drive: its owner
 * @buffer: of which it holds a reference
 * @exported: a direct queue may know the addresses
 * @pages: the DMA mapping of the pages
 * @mapped: whether that is in force
 * @imported: instead of those two, for a dma-buf
 * @lists: the PRP list pages
 */
struct ringway_mapping {
	struct ringway_page_table table;
	struct ringway_attachment attachment;
	struct list_head node;
	struct ringway_nvme_drive *drive;
	struct ringway_buffer *buffer;
	bool exported;
	struct sg_table pages;
	bool mapped;
	struct ringway_dmabuf_map *imported;
	struct ringway_dma lists[];
};

/* drive.c */
void ringway_drive_put(struct ringway_nvme_drive *drive);
int ringway_drive_revive(struct ringway_nvme_drive *drive, struct ringway_call *call);
int ringway_drive_allow_direct(struct ringway_nvme_drive *drive, struct ringway_call *call);
u32 ringway_drive_quota(struct ringway_nvme_drive *drive);
void ringway_drives_recheck(struct ringway_controller *controller);

/* mapping.c */
int ringway_drive_map(void *drive, void *args, struct ringway_call *call);
struct ringway_mapping *ringway_mapping_get(struct ringway_nvme_drive *drive, u32 id,
					    struct ringway_call *call);
void ringway_mappings_collect(struct ringway_nvme_drive *drive, bool all);
void ringway_drives_unmap(struct ringway_controller *controller);

#endif
