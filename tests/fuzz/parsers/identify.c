// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A controller says anything about itself and a namespace. */
#include <linux/kernel.h>
#include <linux/sizes.h>

#include "nvme/identify.h"

#include "input.h"

static struct nvme_id_ctrl controller;
static struct nvme_id_ctrl_nvm limits;
static struct nvme_id_ns space;
static u8 descriptors[NVME_IDENTIFY_DATA_SIZE];

/* The fields that matter are few and far apart, so the input names places. */
static void fill_page(void *page, u32 span)
{
	memset(page, take_below(2) ? 0 : take_number(1), NVME_IDENTIFY_DATA_SIZE);
	for (u32 count = take_below(16); count; count--)
		((u8 *)page)[take_below(span)] = take_number(1);
}

static void check_text(const char *text, size_t size)
{
	size_t length = strnlen(text, size);

	require(length < size && (!length || text[length - 1] != ' '));
	while (length--)
		require(text[length] >= ' ' && text[length] <= '~');
}

/* The guard and the library trust these figures. */
static void check_drive(const struct ringway_drive_info *info)
{
	u64 transfer_bytes = (u64)info->max_transfer_blocks * info->block_size;
	u64 stated_bytes = (u64)SZ_4K << min_t(u8, controller.mdts ?: 32, 32);

	require(is_power_of_2(info->block_size));
	require(info->block_size >= 512 && info->block_size <= SZ_64K);
	require(info->blocks && info->blocks <= S64_MAX / info->block_size);
	require(info->blocks == le64_to_cpu(space.nsze));
	require(info->max_transfer_blocks && info->max_transfer_blocks <= SZ_64K);
	require(transfer_bytes <= stated_bytes && transfer_bytes <= U32_MAX);
	require(info->max_zeroes_blocks <= SZ_64K);
	require(!info->max_zeroes_blocks || controller.oncs & NVME_CTRL_ONCS_WRITE_ZEROES);
	require(!info->max_deallocate_blocks || controller.oncs & NVME_CTRL_ONCS_DSM);
	require(!limits.dmrsl || info->max_deallocate_blocks <= limits.dmrsl);
	require(!limits.dmsl || info->max_deallocate_blocks <= limits.dmsl);
	require(info->atomic_blocks && info->atomic_blocks <= info->max_transfer_blocks);
	require(!(space.dps & NVME_NS_DPS_PI_MASK));
}

static void try_registers(void)
{
	u64 cap = take_number(8), bar_size = 1ULL << take_below(40);
	u32 granted = take_number(4), count = ringway_queue_count(cap, granted, bar_size);

	require(count <= RINGWAY_MAX_QUEUES);
	require(count <= (u16)granted + 1 && count <= (granted >> 16) + 1);
	require(!count || ringway_doorbell_offset(cap, count, true) + 4 <= bar_size);
	require(ringway_doorbell_offset(cap, count, false) >= NVME_REG_DBS);
	require(ringway_max_depth(cap) < U16_MAX && ringway_max_depth(cap) <= (u16)cap);
}

bool try_input(void)
{
	struct ringway_drive_info info = {};
	struct ringway_identity identity;

	try_registers();
	fill_page(&controller, offsetof(struct nvme_id_ctrl, subnqn));
	controller.mdts = take_number(1);
	ringway_parse_controller(&identity, &controller, take_number(1));
	check_text(identity.model, sizeof(identity.model));
	check_text(identity.serial, sizeof(identity.serial));
	check_text(identity.firmware, sizeof(identity.firmware));
	fill_page(&limits, offsetof(struct nvme_id_ctrl_nvm, dmsl) + sizeof(limits.dmsl));
	ringway_parse_nvm_limits(&identity, &limits);

	fill_page(descriptors, take_below(2) ? 32 : sizeof(descriptors));
	ringway_parse_command_set(descriptors);

	fill_page(&space, offsetof(struct nvme_id_ns, anagrpid));
	space.nsze = take_near(SZ_1M, 1);
	for (int i = 0; i < ARRAY_SIZE(space.lbaf); i++)
		space.lbaf[i] = (struct nvme_lbaf){ take_near(0, 1), take_near(9 + i % 8, 1) };
	if (ringway_parse_namespace(&info, &space, &identity))
		return false;
	check_drive(&info);
	return info.max_zeroes_blocks && info.max_deallocate_blocks;
}
