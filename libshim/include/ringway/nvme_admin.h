/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Administering NVMe controllers. These calls need no context. Those that change
 * anything need CAP_SYS_ADMIN.
 */
#ifndef RINGWAY_NVME_ADMIN_H
#define RINGWAY_NVME_ADMIN_H

#include <linux/ringway_netlink.h>
#include <ringway/nvme.h>

#ifdef __cplusplus
extern "C" {
#endif

#define RINGWAY_PCI_NAME_SIZE 20

/* Writes the full, lower-case form of the PCI address @text, such as "0000:01:00.0". */
int ringway_pci_name(const char *text, char name[RINGWAY_PCI_NAME_SIZE]);

/*
 * Takes the controller at @pci from the kernel's driver, unless any of its
 * namespaces is in use. @flags is 0 or RINGWAY_DRIVE_WRITE.
 */
int ringway_nvme_claim(const char *pci, unsigned int flags);

/* Shuts the controller down, drops its grants, and hands it back to the driver that had it. */
int ringway_nvme_release(const char *pci);

#define RINGWAY_NO_ID UINT32_MAX

/* Blocks that a user or a group may use. Zero stands for the default. */
struct ringway_grant {
	char pci[RINGWAY_PCI_NAME_SIZE];
	uint32_t uid; /* one of these two is RINGWAY_NO_ID */
	uint32_t gid;
	uint32_t nsid; /* by default the lowest */
	uint64_t first_block;
	uint64_t blocks; /* by default the whole namespace */
	uint32_t max_queues; /* for each user; by default half of the controller's */
	bool write;
};

/* Adds @grant, or replaces the same holder's grant of the same blocks. */
int ringway_nvme_grant(const struct ringway_grant *grant);

/*
 * Removes the holder's grants: all of them, or those with the nsid and the blocks
 * that @grant gives. The queues that relied on them have stopped when it returns.
 */
int ringway_nvme_revoke(const struct ringway_grant *grant);

/* Resets one queue's counters or, with a @queue_id of 0, all of the controller's. */
int ringway_nvme_reset_counters(const char *pci, uint32_t queue_id);

/* Counts that pass 64 bits stop at UINT64_MAX. */
struct ringway_health {
	uint32_t critical_warning; /* NVMe's bits; 0 is good */
	uint32_t temperature_kelvin;
	uint32_t spare_percent;
	uint32_t spare_threshold_percent;
	uint32_t used_percent;
	uint64_t read_bytes;
	uint64_t written_bytes;
	uint64_t power_cycles;
	uint64_t power_on_hours;
	uint64_t unsafe_shutdowns;
	uint64_t media_errors;
	uint64_t error_log_entries;
};

/* Reads the controller's health log. A user with a grant on it may, too. */
int ringway_nvme_health(const char *pci, struct ringway_health *health);

struct ringway_controller_record {
	char pci[RINGWAY_PCI_NAME_SIZE];
	char model[41];
	char serial[21];
	char firmware[9];
	bool write;
	bool multi_controller;
	uint32_t state; /* enum ringway_controller_state */
	uint32_t queues;
	uint32_t free_queues;
	uint32_t resets;
	struct ringway_queue_counters counters;
	uint64_t cookie; /* two readings of @counters can be subtracted if this is the same */
};

struct ringway_namespace_record {
	char pci[RINGWAY_PCI_NAME_SIZE];
	uint32_t nsid;
	uint32_t block_size;
	uint64_t blocks;
	char refusal[64]; /* empty, or what makes its format unusable */
};

struct ringway_queue_record {
	char pci[RINGWAY_PCI_NAME_SIZE];
	uint32_t id;
	uint32_t nsid;
	uint32_t uid;
	uint32_t pid;
	uint32_t depth;
	bool direct;
	struct ringway_queue_counters counters;
	uint64_t cookie; /* as a controller's. Unlike @id, it is not used again. */
};

/*
 * These list what there is on all claimed controllers, in order of address.
 * Each returns the length of an array, which the caller frees. Only an
 * administrator sees other users' grants and queues.
 */
int ringway_nvme_list_controllers(struct ringway_controller_record **records);
int ringway_nvme_list_namespaces(struct ringway_namespace_record **records);
int ringway_nvme_list_grants(struct ringway_grant **records);
int ringway_nvme_list_queues(struct ringway_queue_record **records);

#ifdef __cplusplus
}
#endif

#endif
