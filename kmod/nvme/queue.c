// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A queue pair's life on the controller. */
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "nvme/grants.h"
#include "nvme/queue.h"
#include "nvme/quirks.h"

static void *alloc_shared_page(void)
{
	return (void *)get_zeroed_page(GFP_KERNEL_ACCOUNT);
}

static bool alloc_memory(struct ringway_nvme_queue *queue)
{
	struct ringway_guard *guard = &queue->guard;
	size_t entries = queue->entries;

	queue->control = alloc_shared_page();
	queue->status = alloc_shared_page();
	if (!queue->control || !queue->status ||
	    ringway_dma_alloc(&queue->ranges, entries * sizeof(struct ringway_dsm_range)))
		return false;
	if (!queue->layout.ring_buffer &&
	    (ringway_dma_alloc(&queue->commands, entries * sizeof(struct ringway_sqe)) ||
	     ringway_dma_alloc(&queue->completions, entries * sizeof(struct ringway_cqe))))
		return false;

	if (queue->direct) {
		queue->dummy_doorbells = alloc_shared_page();
		return queue->dummy_doorbells;
	}
	guard->requests = __vmalloc(PAGE_ALIGN(entries * sizeof(*guard->requests)),
				    GFP_KERNEL_ACCOUNT | __GFP_ZERO);
	guard->slots = kvcalloc(entries, sizeof(*guard->slots), GFP_KERNEL_ACCOUNT);
	return guard->requests && guard->slots;
}

/* Returns a queue that the controller knows nothing of, or NULL. */
struct ringway_nvme_queue *ringway_queue_alloc(struct ringway_nvme_drive *drive,
					       const struct ringway_ioc_queue_create *args)
{
	struct ringway_nvme_queue *queue = kzalloc(sizeof(*queue), GFP_KERNEL_ACCOUNT);
	struct ringway_sqe *commands;
	u32 i;

	if (!queue)
		return NULL;
	mutex_init(&queue->lock);
	init_waitqueue_head(&queue->stop_waiters);
	queue->direct = args->header.flags & RINGWAY_QUEUE_DIRECT;
	queue->polled = args->header.flags & RINGWAY_QUEUE_POLLED;
	queue->entries = args->depth + 1;
	queue->layout.header = args->header;
	queue->layout.ring_buffer = args->ring_buffer;
	queue->layout.sq_offset = args->sq_offset;
	queue->layout.cq_offset = args->cq_offset;
	queue->retired = true;
	queue->pid = get_pid(task_tgid(current));
	queue->cookie = ringway_next_cookie();
	queue->drive = drive;
	kref_get(&drive->ref);
	if (!alloc_memory(queue)) {
		ringway_queue_free(queue);
		return NULL;
	}

	commands = queue->commands.memory;
	for (i = 0; commands && i < queue->entries; i++)
		commands[i].nsid = drive->rules.info.nsid;
	queue->control->cq_phase = 1;
	queue->guard.phase = 1;
	queue->guard.rules = drive->rules;
	queue->guard.buffer_id = U64_MAX;
	return queue;
}

/* Has the controller let go of the queue, and only then unpins what the queue kept pinned. */
void ringway_queue_close(struct ringway_nvme_queue *queue)
{
	struct ringway_nvme_drive *drive = queue->drive;

	mutex_lock(&drive->controller->lock);
	ringway_queue_end(queue, -ENODEV);
	mutex_unlock(&drive->controller->lock);
	if (queue->direct)
		ringway_mappings_collect(drive, false);
}

void ringway_queue_free(struct ringway_nvme_queue *queue)
{
	struct ringway_nvme_drive *drive = queue->drive;

	ringway_queue_close(queue);
	mutex_lock(&drive->controller->lock);
	ringway_loan_orphan(queue);
	mutex_unlock(&drive->controller->lock);

	kvfree(queue->guard.slots);
	vfree(queue->guard.requests);
	free_page((unsigned long)queue->dummy_doorbells);
	ringway_dma_free(&queue->ranges);
	ringway_dma_free(&queue->completions);
	ringway_dma_free(&queue->commands);
	free_page((unsigned long)queue->status);
	free_page((unsigned long)queue->control);
	put_pid(queue->pid);
	mutex_destroy(&queue->lock);
	kfree(queue);
	ringway_drive_put(drive);
}

/* Gives the queue an id and DMA addresses. The controller is live. */
int ringway_queue_add(struct ringway_nvme_queue *queue, struct ringway_call *call)
{
	struct ringway_controller *controller = queue->drive->controller;
	u32 vectors = controller->vectors.count, limit = controller->inventory.queue_count;
	struct device *device = &controller->pdev->dev;
	int err;

	if (!ringway_drive_quota(queue->drive))
		return ringway_fail(call, -EDQUOT, "this user's grant allows %u queues, all in use",
				    ringway_granted_queues(controller, queue->drive->cred));
	ringway_loans_collect(controller);
	err = xa_alloc(&controller->queues, &queue->id, queue, XA_LIMIT(1, limit), GFP_KERNEL);
	if (err == -EBUSY)
		return ringway_fail(call, -ENOSPC,
				    "all %u hardware queues of the controller are in use", limit);
	if (err)
		return err;

	queue->retired = false;
	controller->used_queues++;
	queue->drive->direct_queues += queue->direct;
	queue->sq_doorbell = ringway_doorbell(controller, queue->id, false);
	queue->cq_doorbell = ringway_doorbell(controller, queue->id, true);
	/* The admin queue has the first vector to itself, if there is another. */
	queue->vector =
		&controller->vectors.items[vectors > 1 ? 1 + (queue->id - 1) % (vectors - 1) : 0];

	err = ringway_dma_map(&queue->ranges, device);
	if (err || queue->layout.ring_buffer)
		return err;
	err = ringway_dma_map(&queue->commands, device);
	return err ?: ringway_dma_map(&queue->completions, device);
}

/* When this returns, the controller has let go of that ring, if need be by being halted. */
static void delete_ring(struct ringway_nvme_queue *queue, u8 opcode)
{
	struct ringway_controller *controller = queue->drive->controller;
	struct nvme_command command = {
		.delete_queue.opcode = opcode,
		.delete_queue.qid = cpu_to_le16(queue->id),
	};

	if (ringway_admin_run(controller, &command, NULL) == -EREMOTEIO) {
		pci_warn(controller->pdev, "refused to delete queue %u\n", queue->id);
		ringway_controller_halt(controller, -ECONNRESET, NULL);
	}
}

static int create_rings(struct ringway_nvme_queue *queue)
{
	struct ringway_controller *controller = queue->drive->controller;
	bool medium = controller->quirks & RINGWAY_QUIRK_MEDIUM_PRIORITY;
	struct nvme_command completions = {
		.create_cq.opcode = nvme_admin_create_cq,
		.create_cq.prp1 = cpu_to_le64(queue->completions.address),
		.create_cq.cqid = cpu_to_le16(queue->id),
		.create_cq.qsize = cpu_to_le16(queue->entries - 1),
		.create_cq.cq_flags = cpu_to_le16(NVME_QUEUE_PHYS_CONTIG |
						  (queue->polled ? 0 : NVME_CQ_IRQ_ENABLED)),
		.create_cq.irq_vector = cpu_to_le16(queue->vector - controller->vectors.items),
	};
	struct nvme_command commands = {
		.create_sq.opcode = nvme_admin_create_sq,
		.create_sq.prp1 = cpu_to_le64(queue->commands.address),
		.create_sq.sqid = cpu_to_le16(queue->id),
		.create_sq.qsize = cpu_to_le16(queue->entries - 1),
		.create_sq.sq_flags = cpu_to_le16(NVME_QUEUE_PHYS_CONTIG |
						  (medium ? NVME_SQ_PRIO_MEDIUM : 0)),
		.create_sq.cqid = cpu_to_le16(queue->id),
	};
	int err = ringway_admin_run(controller, &completions, NULL);

	if (err)
		return err;
	err = ringway_admin_run(controller, &commands, NULL);
	if (err)
		delete_ring(queue, nvme_admin_delete_cq);
	return err;
}

static void set_running(struct ringway_nvme_queue *queue, bool running)
{
	mutex_lock(&queue->lock);
	queue->running = running;
	WRITE_ONCE(queue->status->stopping, !running);
	ringway_queue_zap_doorbells(queue);
	mutex_unlock(&queue->lock);
}

/* Starts a queue that is new or stopped. The controller is live. */
int ringway_queue_start(struct ringway_nvme_queue *queue, struct ringway_call *call)
{
	int err;

	if (queue->completions.memory)
		memset(queue->completions.memory, 0, queue->completions.size);
	err = create_rings(queue);
	if (err)
		return ringway_fail(call, -EIO, "the controller %s the queue",
				    err == -EREMOTEIO ? "refused" : "failed while creating");

	queue->exists = true;
	WRITE_ONCE(queue->status->sq_head, 0);
	WRITE_ONCE(queue->status->word, 0);
	set_running(queue, true);
	ringway_watchdog_arm(queue->drive->controller);
	return 0;
}

/* The first step of stopping: nobody rings the doorbells once this returns. */
void ringway_queue_bar(struct ringway_nvme_queue *queue)
{
	set_running(queue, false);
}

/* Going by what the process says, which is good enough for a courtesy. */
static bool direct_queue_is_idle(struct ringway_nvme_queue *queue)
{
	struct ringway_queue_control *control = queue->control;
	u32 rung = READ_ONCE(control->sq_rung), head = READ_ONCE(control->cq_head);
	u32 last = (rung ?: queue->entries) - 1;

	return rung == head ||
	       ringway_queue_has_completion(queue, last,
					    READ_ONCE(control->cq_phase) ^ (last < head));
}

/* Whether the controller has completed all that it was given. */
bool ringway_queue_is_idle(struct ringway_nvme_queue *queue)
{
	bool idle;

	if (!queue->exists || queue->polled)
		return true;
	mutex_lock(&queue->lock);
	idle = queue->direct ? direct_queue_is_idle(queue) : ringway_guard_is_idle(queue);
	mutex_unlock(&queue->lock);
	return idle;
}

/* The second step. Deleting the submission queue ends its commands, and so their DMA. */
void ringway_queue_delete(struct ringway_nvme_queue *queue)
{
	if (!queue->exists)
		return;
	delete_ring(queue, nvme_admin_delete_sq);
	delete_ring(queue, nvme_admin_delete_cq);
}

/* The third step: tells the process. The first reason stands. */
void ringway_queue_report_stop(struct ringway_nvme_queue *queue, int error)
{
	if (!queue->exists)
		return;
	queue->exists = false;

	if (!queue->direct) {
		mutex_lock(&queue->lock);
		ringway_guard_clear(queue);
		mutex_unlock(&queue->lock);
	}
	/* Release: a process that sees this must see every completion that there will be. */
	smp_store_release(&queue->status->word, -error);
	wake_up_all(ringway_queue_waiters(queue));
}

void ringway_queue_id_free(struct ringway_controller *controller, u32 id)
{
	xa_erase(&controller->queues, id);
	controller->used_queues--;
}

/* The third step, for a queue that will never run again. */
void ringway_queue_retire(struct ringway_nvme_queue *queue, int error)
{
	struct ringway_controller *controller = queue->drive->controller;

	if (queue->retired)
		return;
	queue->retired = true;
	ringway_queue_report_stop(queue, error);
	ringway_queue_fold_counters(queue);

	ringway_dma_unmap(&queue->ranges);
	ringway_dma_unmap(&queue->completions);
	ringway_dma_unmap(&queue->commands);
	/* An allocating xarray keeps the slot of a NULL entry. */
	if (queue->loan)
		xa_store(&controller->queues, queue->id, NULL, GFP_KERNEL);
	else
		ringway_queue_id_free(controller, queue->id);
	queue->drive->direct_queues -= queue->direct;
}

/* All three steps, for this queue alone. */
void ringway_queue_end(struct ringway_nvme_queue *queue, int error)
{
	/* One that never got its id counts as retired, and may lack its pages. */
	if (queue->retired)
		return;
	ringway_queue_bar(queue);
	ringway_queue_delete(queue);
	ringway_queue_retire(queue, error);
}

/* Called once a second. Returns whether the queue has timed out. */
bool ringway_queue_tick(struct ringway_nvme_queue *queue)
{
	struct ringway_queue_control *control = queue->control;
	struct ringway_queue_status *status = queue->status;
	bool timed_out;

	if (!queue->running)
		return false;
	if (queue->direct) {
		if (READ_ONCE(control->sq_rung) != READ_ONCE(control->cq_head)) {
			WRITE_ONCE(status->word,
				   (status->word + RINGWAY_QUEUE_TICK) & RINGWAY_QUEUE_WORD_MASK);
			wake_up_all(ringway_queue_waiters(queue));
		}
		return false;
	}

	mutex_lock(&queue->lock);
	timed_out = ringway_guard_tick(queue);
	mutex_unlock(&queue->lock);
	return timed_out;
}

/* Abort is optional and a hint at best, so only a reset is sure to end a lost command. */
void ringway_queue_time_out(struct ringway_nvme_queue *queue)
{
	struct ringway_controller *controller = queue->drive->controller;

	pci_warn(controller->pdev, "a request on queue %u timed out; resetting\n", queue->id);
	ringway_controller_halt(controller, -ETIMEDOUT, queue);
}
