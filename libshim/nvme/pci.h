/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGWAY_NVME_PCI_H
#define RINGWAY_NVME_PCI_H

#include <ringway/nvme_admin.h>

#include "internal.h"

#pragma GCC visibility push(hidden)

/* A controller that a call is about. */
struct target {
	uint64_t address;
	char name[RINGWAY_PCI_NAME_SIZE];
	char action[64]; /* for "cannot ...", such as "claim 0000:01:00.0" */
};

int ringway_target_parse(struct target *target, const char *verb, const char *pci);
void ringway_pci_format(uint64_t address, char name[RINGWAY_PCI_NAME_SIZE]);

#pragma GCC visibility pop

#endif
