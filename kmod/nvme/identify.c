// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Makes sense of what a controller says about itself. None of it is trusted. */
#include <linux/kernel.h>
#include <linux/sizes.h>
#include <linux/string.h>
#include <linux/time64.h>

#include "nvme/identify.h"
#include "nvme/quirks.h"

/* A command's block count has 16 bits. */
#define MAX_COMMAND_BLOCKS SZ_64K

/* For a controller that states no limit, and so that byte counts fit in 32 bits. */
#define MAX_TRANSFER_SHIFT 25

/* More might take a drive long enough to pass for a time-out, and get it reset for everyone. */
#define MAX_DEALLOCATE_BYTES SZ_1G

#define MIN_BLOCK_SHIFT 9
#define MAX_BLOCK_SHIFT 16

static void copy_text(char *text, const char *field, size_t length)
{
	size_t i;

	length = strnlen(field, length);
	while (length && field[length - 1] == ' ')
		length--;
	for (i = 0; i < length; i++)
		text[i] = field[i] >= ' ' && field[i] <= '~' ? field[i] : '?';
	text[length] = '\0';
}

/* Limits are powers of two of the smallest page size, which is 4 KiB for all that we drive. */
static u64 limit_in_bytes(u8 exponent)
{
	unsigned int shift = exponent + RINGWAY_NVME_PAGE_SHIFT;

	return 1ULL << (exponent && shift < MAX_TRANSFER_SHIFT ? shift : MAX_TRANSFER_SHIFT);
}

void ringway_parse_controller(struct ringway_identity *identity, const struct nvme_id_ctrl *data,
			      unsigned int quirks)
{
	u16 commands = le16_to_cpu(data->oncs);

	memset(identity, 0, sizeof(*identity));
	copy_text(identity->model, data->mn, sizeof(data->mn));
	copy_text(identity->serial, data->sn, sizeof(data->sn));
	copy_text(identity->firmware, data->fr, sizeof(data->fr));
	identity->multi_controller = data->cmic & NVME_CTRL_CMIC_MULTI_CTRL;
	identity->volatile_cache = data->vwc & NVME_CTRL_VWC_PRESENT;
	identity->highest_nsid = le32_to_cpu(data->nn);
	identity->shutdown_ms = le32_to_cpu(data->rtd3e) / USEC_PER_MSEC;
	identity->atomic_blocks = le16_to_cpu(data->awupf) + 1;

	identity->max_transfer_bytes = limit_in_bytes(data->mdts);
	if ((commands & NVME_CTRL_ONCS_WRITE_ZEROES) && !(quirks & RINGWAY_QUIRK_NO_ZEROES))
		identity->max_zeroes_bytes = identity->max_transfer_bytes;
	if (commands & NVME_CTRL_ONCS_DSM)
		identity->max_deallocate_blocks = U32_MAX;
	if (quirks & RINGWAY_QUIRK_NO_PRP_LISTS)
		identity->max_transfer_bytes = RINGWAY_NVME_PAGE_SIZE;
}

/* Applies the limits that newer controllers state for commands that move no data. */
void ringway_parse_nvm_limits(struct ringway_identity *identity,
			      const struct nvme_id_ctrl_nvm *data)
{
	if (identity->max_zeroes_bytes && data->wzsl)
		identity->max_zeroes_bytes = limit_in_bytes(data->wzsl);
	if (data->dmrsl)
		identity->max_deallocate_blocks = min(identity->max_deallocate_blocks,
						      le32_to_cpu(data->dmrsl));
	if (data->dmsl)
		identity->max_deallocate_blocks = min_t(u64, identity->max_deallocate_blocks,
							le64_to_cpu(data->dmsl));
}

/* Returns the refusal for a namespace with this page of identification descriptors, or NULL. */
const char *ringway_parse_command_set(const u8 *descriptors)
{
	const size_t header = sizeof(struct nvme_ns_id_desc);
	size_t at = 0;

	while (at + header < NVME_IDENTIFY_DATA_SIZE) {
		struct nvme_ns_id_desc descriptor;

		/* One of an odd length leaves the next unaligned. */
		memcpy(&descriptor, descriptors + at, header);
		if (!descriptor.nidl)
			break;
		if (descriptor.nidt == NVME_NIDT_CSI && descriptors[at + header] == NVME_CSI_ZNS)
			return "the zoned command set";
		if (descriptor.nidt == NVME_NIDT_CSI && descriptors[at + header] != NVME_CSI_NVM)
			return "a command set other than NVM";
		at += header + descriptor.nidl;
	}
	return NULL;
}

static void parse_atomic_unit(struct ringway_drive_info *info, const struct nvme_id_ns *data,
			      const struct ringway_identity *identity)
{
	info->atomic_blocks = identity->atomic_blocks;
	if ((data->nsfeat & NVME_NS_FEAT_ATOMICS) && data->nawupf)
		info->atomic_blocks = le16_to_cpu(data->nawupf) + 1;
	if (data->nabspf)
		info->atomic_boundary_blocks = le16_to_cpu(data->nabspf) + 1;

	/* Boundaries with an offset cannot be described, so promise what always holds. */
	if (data->nabo) {
		info->atomic_blocks = 1;
		info->atomic_boundary_blocks = 0;
	}
	/* A larger write becomes several commands. */
	info->atomic_blocks = min(info->atomic_blocks, info->max_transfer_blocks);
}

/* Fills in @info and returns NULL, or returns the refusal. */
const char *ringway_parse_namespace(struct ringway_drive_info *info, const struct nvme_id_ns *data,
				    const struct ringway_identity *identity)
{
	unsigned int index = (data->flbas & 0xf) | (data->flbas & 0x60) >> 1;
	const struct nvme_lbaf *format = &data->lbaf[index];
	u64 blocks = le64_to_cpu(data->nsze);

	if (index > data->nlbaf)
		return "a block format that it does not describe";
	if (data->dps & NVME_NS_DPS_PI_MASK)
		return "protection information";
	if (format->ms)
		return data->flbas & NVME_NS_FLBAS_META_EXT ? "interleaved metadata" :
							      "separate metadata";
	if (format->ds < MIN_BLOCK_SHIFT || format->ds > MAX_BLOCK_SHIFT)
		return "a block size outside 512 bytes to 64 KiB";
	if (!(identity->max_transfer_bytes >> format->ds))
		return "blocks larger than the transfer limit";
	if (!blocks || blocks > S64_MAX >> format->ds)
		return "a size of zero, or of 8 EiB or more";

	info->blocks = blocks;
	info->block_size = 1U << format->ds;
	info->max_transfer_blocks = min_t(u64, identity->max_transfer_bytes >> format->ds,
					  MAX_COMMAND_BLOCKS);
	info->max_zeroes_blocks = min_t(u64, identity->max_zeroes_bytes >> format->ds,
					MAX_COMMAND_BLOCKS);
	info->max_deallocate_blocks = min_t(u32, identity->max_deallocate_blocks,
					    MAX_DEALLOCATE_BYTES >> format->ds);
	info->volatile_cache = identity->volatile_cache;
	parse_atomic_unit(info, data, identity);
	return NULL;
}

u32 ringway_doorbell_offset(u64 cap, u32 queue_id, bool completion)
{
	return NVME_REG_DBS + (2 * queue_id + completion) * (4U << NVME_CAP_STRIDE(cap));
}

/* How many I/O queue pairs to use, given the answer to Set Features, Number of Queues. */
u32 ringway_queue_count(u64 cap, u32 granted, u64 bar_size)
{
	u32 count = min_t(u32, min(granted & 0xffff, granted >> 16) + 1, RINGWAY_MAX_QUEUES);

	while (count && ringway_doorbell_offset(cap, count, true) + sizeof(u32) > bar_size)
		count--;
	return count;
}

/* MQES is zero-based and one entry stays unused. Command id 0xffff is not to be used. */
u32 ringway_max_depth(u64 cap)
{
	return min_t(u32, NVME_CAP_MQES(cap), U16_MAX - 1);
}
