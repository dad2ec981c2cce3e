/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A claimed controller.
 *
 * Locks nest in this order: the claim lock, a context's, a controller's, a
 * queue's. A context's lock may be held across a page fault, which a process
 * can stall, so nothing on a controller's side ever waits for one.
 */
#ifndef RINGWAY_NVME_CONTROLLER_H
#define RINGWAY_NVME_CONTROLLER_H

#include <linux/kref.h>
#include <linux/pci.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>

#include "core/netlink.h"
#include "nvme/admin.h"
#include "nvme/identify.h"
#include "nvme/vectors.h"

/* What is learnt from a controller each time that it starts. */
struct ringway_inventory {
	struct ringway_identity identity;
	u32 queue_count;
	u32 namespace_count;
	struct ringway_namespace *namespaces;
};

/**
 * struct ringway_controller - an NVMe controller that this module drives
 * @ref: held by the binding to @pdev, and by each open drive
 * @pdev: the PCI function
 * @address: its RINGWAY_PCI_ADDRESS()
 * @writable: claimed for writing
 * @hand_back: another driver had it
 * @quirks: enum ringway_quirk
 * @inventory: fixed once the controller is claimed
 * @vectors: their wait queues outlive the binding
 * @resumed: woken when @state may have left RINGWAY_CONTROLLER_SUSPENDED
 * @lock: protects all that follows, and is held throughout a reset. A state of
 *        RINGWAY_CONTROLLER_FAILED is final, and means no register may be touched.
 * @state: enum ringway_controller_state
 * @registers: BAR 0
 * @cap: the CAP register
 * @config: what was last written to CC
 * @ignored_reset: it stayed ready when it was last disabled
 * @resets: restarts since the claim
 * @admin: the admin queue
 * @queues: the queues that hold an id, by id
 * @used_queues: how many ids are taken, by those and by @loans
 * @loans: the ids whose doorbells another device may hold
 * @leaving: it is about to be released, and takes no new loan
 * @drives: every open drive
 * @grants: every grant
 * @counted: the counters of the queues that are gone, less all at the last reset
 * @cookie: names the counters since then
 * @watchdog: runs each second while there are queues
 */
struct ringway_controller {
	struct kref ref;
	struct pci_dev *pdev;
	u64 address;
	bool writable;
	bool hand_back;
	unsigned int quirks;
	struct ringway_inventory inventory;
	struct ringway_vectors vectors;
	wait_queue_head_t resumed;

	struct mutex lock;
	enum ringway_controller_state state;
	void __iomem *registers;
	u64 cap;
	u32 config;
	bool ignored_reset;
	u32 resets;
	struct ringway_admin admin;
	struct xarray queues;
	u32 used_queues;
	struct list_head loans;
	bool leaving;
	struct list_head drives;
	struct xarray grants;
	struct ringway_queue_counters counted;
	u64 cookie;
	struct delayed_work watchdog;
};

static inline u32 __iomem *ringway_doorbell(struct ringway_controller *controller, u32 queue_id,
					    bool completion)
{
	return controller->registers +
	       ringway_doorbell_offset(controller->cap, queue_id, completion);
}

/* controller.c */
struct ringway_controller *ringway_controller_create(struct pci_dev *pdev, bool writable,
						     bool hand_back,
						     struct netlink_ext_ack *extack);
void ringway_controller_remove(struct ringway_controller *controller);
struct ringway_controller *ringway_controller_find(u64 address);
struct ringway_controller *ringway_controller_find_from(u64 address);
void ringway_controller_put(struct ringway_controller *controller);
const struct ringway_namespace *ringway_namespace_find(struct ringway_controller *controller,
						       u32 nsid);

/* registers.c */
int ringway_registers_check(struct ringway_controller *controller, struct netlink_ext_ack *extack);
int ringway_registers_enable(struct ringway_controller *controller);
int ringway_registers_disable(struct ringway_controller *controller);
int ringway_registers_shut_down(struct ringway_controller *controller);
int ringway_registers_fault(struct ringway_controller *controller);

/* inventory.c */
int ringway_inventory_take(struct ringway_controller *controller,
			   struct ringway_inventory *inventory);
int ringway_inventory_confirm(struct ringway_controller *controller);

/* recovery.c */
struct ringway_nvme_queue;

extern unsigned int ringway_timeout_seconds;

void ringway_controller_halt(struct ringway_controller *controller, int error,
			     struct ringway_nvme_queue *culprit);
void ringway_controller_shut_down(struct ringway_controller *controller,
				  enum ringway_controller_state state);
void ringway_controller_resume(struct ringway_controller *controller);
int ringway_controller_lock_awake(struct ringway_controller *controller);
int ringway_controller_revive(struct ringway_controller *controller);
void ringway_watchdog_init(struct ringway_controller *controller);
void ringway_watchdog_arm(struct ringway_controller *controller);

#endif
