// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Asks a controller that has just started what it is, and reserves its queues. */
#include <linux/slab.h>

#include "nvme/controller.h"

/* The answer is in the admin queue's data page. */
static int identify(struct ringway_controller *controller, u8 what, u32 nsid)
{
	struct nvme_command command = {
		.identify.opcode = nvme_admin_identify,
		.identify.cns = what,
		.identify.nsid = cpu_to_le32(nsid),
	};

	return ringway_admin_fetch(controller, &command);
}

/* Before NVMe 1.2 a controller may cut the selector short, and answer another question. */
static bool has_wide_selector(struct ringway_controller *controller)
{
	return readl(controller->registers + NVME_REG_VS) >= NVME_VS(1, 2, 0);
}

static int identify_controller(struct ringway_controller *controller,
			       struct ringway_identity *identity)
{
	void *data = controller->admin.data.memory;
	int err = identify(controller, NVME_ID_CNS_CTRL, 0);

	if (err)
		return err;
	ringway_parse_controller(identity, data, controller->quirks);
	if (!has_wide_selector(controller))
		return 0;

	err = identify(controller, NVME_ID_CNS_CS_CTRL, 0);
	if (!err)
		ringway_parse_nvm_limits(identity, data);
	return err == -EREMOTEIO ? 0 : err;
}

static int reserve_queues(struct ringway_controller *controller, u32 *count)
{
	struct nvme_command command = {
		.features.opcode = nvme_admin_set_features,
		.features.fid = cpu_to_le32(NVME_FEAT_NUM_QUEUES),
		.features.dword11 = cpu_to_le32((RINGWAY_MAX_QUEUES - 1) * 0x10001),
	};
	u32 granted;
	int err = ringway_admin_run(controller, &command, &granted);

	if (!err)
		*count = ringway_queue_count(controller->cap, granted,
					     pci_resource_len(controller->pdev, 0));
	return err;
}

/* Makes an entry for each namespace that may be active, in rising order. */
static int list_namespaces(struct ringway_controller *controller,
			   struct ringway_inventory *inventory)
{
	u32 i, count = min_t(u32, inventory->identity.highest_nsid, RINGWAY_MAX_NAMESPACES);
	const __le32 *listed = NULL;

	if (has_wide_selector(controller)) {
		int err = identify(controller, NVME_ID_CNS_NS_ACTIVE_LIST, 0);

		if (err)
			return err;
		listed = controller->admin.data.memory;
		for (count = 0; count < RINGWAY_MAX_NAMESPACES && listed[count];)
			count++;
	}

	inventory->namespaces = kvcalloc(count, sizeof(*inventory->namespaces), GFP_KERNEL);
	if (!inventory->namespaces)
		return -ENOMEM;
	for (i = 0; i < count; i++)
		inventory->namespaces[i].info.nsid = listed ? le32_to_cpu(listed[i]) : i + 1;
	inventory->namespace_count = count;
	return 0;
}

/* Returns -ENOENT for a namespace that is not active. */
static int identify_namespace(struct ringway_controller *controller, struct ringway_namespace *ns,
			      const struct ringway_identity *identity)
{
	const struct nvme_id_ns *data = controller->admin.data.memory;
	int err;

	if (controller->config & NVME_CC_CSS_CSI) {
		err = identify(controller, NVME_ID_CNS_NS_DESC_LIST, ns->info.nsid);
		if (err)
			return err;
		ns->refusal = ringway_parse_command_set((const u8 *)data);
		if (ns->refusal)
			return 0;
	}

	err = identify(controller, NVME_ID_CNS_NS, ns->info.nsid);
	if (err)
		return err;
	if (!data->ncap)
		return -ENOENT;
	ns->refusal = ringway_parse_namespace(&ns->info, data, identity);
	return 0;
}

/* The caller frees @inventory->namespaces, whatever the result. */
int ringway_inventory_take(struct ringway_controller *controller,
			   struct ringway_inventory *inventory)
{
	u32 i, active = 0;
	int err;

	err = identify_controller(controller, &inventory->identity);
	if (!err)
		err = reserve_queues(controller, &inventory->queue_count);
	if (!err)
		err = list_namespaces(controller, inventory);
	if (err)
		return err;

	for (i = 0; i < inventory->namespace_count; i++) {
		struct ringway_namespace *ns = &inventory->namespaces[i];

		err = identify_namespace(controller, ns, &inventory->identity);
		if (err == -ENOENT)
			continue;
		if (err == -EREMOTEIO)
			ns->refusal = "a format that the controller will not describe";
		else if (err)
			return err;
		inventory->namespaces[active++] = *ns;
	}
	inventory->namespace_count = active;
	return 0;
}

static bool is_same_drive(const struct ringway_inventory *old, const struct ringway_inventory *new)
{
	return !strcmp(old->identity.serial, new->identity.serial) &&
	       !strcmp(old->identity.model, new->identity.model) &&
	       old->queue_count <= new->queue_count &&
	       old->namespace_count == new->namespace_count &&
	       !memcmp(old->namespaces, new->namespaces,
		       old->namespace_count * sizeof(*old->namespaces));
}

/*
 * After a restart. Requests are checked against what was learnt at the claim, so
 * a drive that was swapped or formatted meanwhile gives -EMEDIUMTYPE.
 */
int ringway_inventory_confirm(struct ringway_controller *controller)
{
	struct ringway_inventory now = {};
	int err = ringway_inventory_take(controller, &now);

	if (!err && !is_same_drive(&controller->inventory, &now))
		err = -EMEDIUMTYPE;
	kvfree(now.namespaces);
	return err;
}
