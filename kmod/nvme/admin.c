// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The admin queue. */
#include "nvme/controller.h"

/* How soon a controller that died is noticed, or a lost interrupt made up for. */
#define RECHECK_JIFFIES (HZ / 50)

/* A time-out that suits reads can be too short for a start, and one that is missed there is final. */
#define MIN_TIMEOUT_SECONDS 10U

static int alloc_page_for(struct ringway_dma *dma, struct device *device)
{
	return ringway_dma_alloc(dma, PAGE_SIZE) ?: ringway_dma_map(dma, device);
}

/* The caller calls ringway_admin_free() whatever the result. */
int ringway_admin_alloc(struct ringway_admin *admin, struct device *device)
{
	int err = alloc_page_for(&admin->commands, device);

	if (!err)
		err = alloc_page_for(&admin->completions, device);
	return err ?: alloc_page_for(&admin->data, device);
}

void ringway_admin_free(struct ringway_admin *admin)
{
	ringway_dma_free(&admin->data);
	ringway_dma_free(&admin->completions);
	ringway_dma_free(&admin->commands);
}

/* The controller is disabled. */
void ringway_admin_clear(struct ringway_admin *admin)
{
	memset(admin->commands.memory, 0, admin->commands.size);
	memset(admin->completions.memory, 0, admin->completions.size);
	admin->tail = 0;
	admin->head = 0;
	admin->phase = 1;
}

/*
 * Looks for the latest command's completion. The holder of a direct queue can
 * reach the admin doorbells, so others may turn up; they are dropped.
 */
static bool take_completion(struct ringway_controller *controller, struct ringway_cqe *found)
{
	struct ringway_admin *admin = &controller->admin;
	struct ringway_cqe *ring = admin->completions.memory;
	unsigned int taken;

	for (taken = 0; taken < RINGWAY_ADMIN_ENTRIES; taken++) {
		if ((READ_ONCE(ring[admin->head].status) & 1) != admin->phase)
			break;
		/* Neither the entry nor the data may be read before the phase bit. */
		dma_rmb();
		*found = ring[admin->head];
		if (++admin->head == RINGWAY_ADMIN_ENTRIES) {
			admin->head = 0;
			admin->phase ^= 1;
		}
		writel(admin->head, ringway_doorbell(controller, 0, true));
		if (found->id == admin->last_id)
			return true;
	}
	return false;
}

static bool arm_and_take(struct ringway_controller *controller, struct ringway_cqe *found)
{
	ringway_vector_arm(&controller->vectors.items[0]);
	return take_completion(controller, found);
}

static int await_completion(struct ringway_controller *controller, struct ringway_cqe *found)
{
	unsigned int seconds = READ_ONCE(ringway_timeout_seconds);
	unsigned long deadline = jiffies + max(seconds, MIN_TIMEOUT_SECONDS) * HZ;

	while (!wait_event_timeout(controller->vectors.items[0].waiters,
				   arm_and_take(controller, found), RECHECK_JIFFIES)) {
		int err = ringway_registers_fault(controller);

		if (err)
			return err;
		if (time_after(jiffies, deadline))
			return -ETIMEDOUT;
	}
	return 0;
}

/**
 * ringway_admin_run() - run an admin command and wait for it
 * @controller: which is locked
 * @command: all but its id
 * @result: NULL, or gets the completion's first dword
 *
 * A controller that does not answer is halted, so it never acts on the command later.
 *
 * Return: 0; -EREMOTEIO if the controller refused; or another negative errno,
 * and then the controller is not live.
 */
int ringway_admin_run(struct ringway_controller *controller, struct nvme_command *command,
		      u32 *result)
{
	struct ringway_admin *admin = &controller->admin;
	struct nvme_command *entry = (struct nvme_command *)admin->commands.memory + admin->tail;
	struct ringway_cqe completion;
	int err;

	lockdep_assert_held(&controller->lock);
	if (controller->state != RINGWAY_CONTROLLER_LIVE)
		return -ENODEV;

	/* Never 0, which scrubbed entries have, nor 0xffff. */
	admin->last_id = admin->last_id % (U16_MAX - 1) + 1;
	*entry = *command;
	entry->common.command_id = admin->last_id;
	admin->tail = (admin->tail + 1) % RINGWAY_ADMIN_ENTRIES;
	writel(admin->tail, ringway_doorbell(controller, 0, false));

	err = await_completion(controller, &completion);
	if (err) {
		pci_warn(controller->pdev, "admin command %#x got no answer: %pe\n",
			 command->common.opcode, ERR_PTR(err));
		ringway_controller_halt(controller, err, NULL);
		return err;
	}

	/* A stray doorbell must not run it again. All zeroes is a command that fails. */
	memset(entry, 0, sizeof(*entry));
	if (result)
		*result = completion.result;
	return completion.status >> 1 ? -EREMOTEIO : 0;
}

/* The same, for a command that returns up to a page, into the queue's data page. */
int ringway_admin_fetch(struct ringway_controller *controller, struct nvme_command *command)
{
	struct ringway_dma *data = &controller->admin.data;

	memset(data->memory, 0, data->size);
	command->common.dptr.prp1 = cpu_to_le64(data->address);
	return ringway_admin_run(controller, command, NULL);
}
