/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGWAY_NVME_IDENTIFY_H
#define RINGWAY_NVME_IDENTIFY_H

#include <linux/nvme.h>
#include <linux/ringway_nvme.h>

/* What a controller's identify data says. A size of 0 means that the command is missing. */
struct ringway_identity {
	char model[sizeof_field(struct nvme_id_ctrl, mn) + 1];
	char serial[sizeof_field(struct nvme_id_ctrl, sn) + 1];
	char firmware[sizeof_field(struct nvme_id_ctrl, fr) + 1];
	bool multi_controller;
	bool volatile_cache;
	u32 highest_nsid;
	u32 shutdown_ms;
	u32 atomic_blocks;
	u32 max_deallocate_blocks;
	u64 max_transfer_bytes;
	u64 max_zeroes_bytes;
};

/**
 * struct ringway_namespace - an active namespace
 * @info: all but the fields about queues; only its nsid if there is a @refusal
 * @refusal: NULL, or the feature that makes it unusable
 */
struct ringway_namespace {
	struct ringway_drive_info info;
	const char *refusal;
};

void ringway_parse_controller(struct ringway_identity *identity, const struct nvme_id_ctrl *data,
			      unsigned int quirks);
void ringway_parse_nvm_limits(struct ringway_identity *identity,
			      const struct nvme_id_ctrl_nvm *data);
const char *ringway_parse_command_set(const u8 *descriptors);
const char *ringway_parse_namespace(struct ringway_drive_info *info, const struct nvme_id_ns *data,
				    const struct ringway_identity *identity);

u32 ringway_doorbell_offset(u64 cap, u32 queue_id, bool completion);
u32 ringway_queue_count(u64 cap, u32 granted, u64 bar_size);
u32 ringway_max_depth(u64 cap);

#endif
