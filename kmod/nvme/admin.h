/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGWAY_NVME_ADMIN_H
#define RINGWAY_NVME_ADMIN_H

#include <linux/nvme.h>

#include "nvme/dma.h"

#define RINGWAY_ADMIN_ENTRIES 32

struct ringway_controller;

/**
 * struct ringway_admin - the admin queue, which runs one command at a time
 * @commands: the submission ring
 * @completions: the completion ring
 * @data: a page for the command's data
 * @tail: the next entry of @commands
 * @head: the next entry of @completions
 * @phase: the phase bit of a new completion
 * @last_id: of the latest command
 */
struct ringway_admin {
	struct ringway_dma commands;
	struct ringway_dma completions;
	struct ringway_dma data;
	u16 tail;
	u16 head;
	u16 phase;
	u16 last_id;
};

int ringway_admin_alloc(struct ringway_admin *admin, struct device *device);
void ringway_admin_free(struct ringway_admin *admin);
void ringway_admin_clear(struct ringway_admin *admin);
int ringway_admin_run(struct ringway_controller *controller, struct nvme_command *command,
		      u32 *result);
int ringway_admin_fetch(struct ringway_controller *controller, struct nvme_command *command);

#endif
