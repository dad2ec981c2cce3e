// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Doorbells that another device may hold.
 *
 * A GPU keeps a doorbell's physical address, and its driver holds no reference
 * to the queue's file. If it rang for the id's next owner, the controller would
 * run that owner's old commands again. A dying process closes its files in no
 * particular order, so the id stays taken until the last of them has been closed.
 */
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "nvme/queue.h"

/**
 * struct ringway_loan - a queue id that is not to be reused; it holds the module
 * @node: in the controller's list
 * @queue: NULL once its file is closed
 * @lender: the process that gave the doorbells away
 * @id: the queue's
 */
struct ringway_loan {
	struct list_head node;
	struct ringway_nvme_queue *queue;
	struct pid *lender;
	u32 id;
};

static int loan_begin(struct ringway_nvme_queue *queue, struct ringway_call *call)
{
	struct ringway_controller *controller = queue->drive->controller;
	struct ringway_loan *loan;

	if (controller->leaving || !queue->exists)
		return ringway_fail(call, -ECONNRESET, "the queue has stopped");
	if (queue->loan)
		return ringway_fail(call, -EALREADY, "they are lent already");
	loan = kzalloc(sizeof(*loan), GFP_KERNEL_ACCOUNT);
	if (!loan)
		return -ENOMEM;

	loan->queue = queue;
	loan->lender = get_pid(task_tgid(current));
	loan->id = queue->id;
	list_add(&loan->node, &controller->loans);
	queue->loan = loan;
	__module_get(THIS_MODULE);
	return 0;
}

static void loan_end(struct ringway_controller *controller, struct ringway_loan *loan)
{
	if (!loan->queue || loan->queue->retired)
		ringway_queue_id_free(controller, loan->id);
	if (loan->queue)
		loan->queue->loan = NULL;
	list_del(&loan->node);
	put_pid(loan->lender);
	kfree(loan);
	/* Unloading waits for whoever called: a file, a netlink command, the watchdog or remove(). */
	module_put(THIS_MODULE);
}

int ringway_queue_lend(void *object, void *data, struct ringway_call *call)
{
	struct ringway_ioc_queue_lend *args = data;
	struct ringway_nvme_queue *queue = object;
	struct ringway_controller *controller = queue->drive->controller;
	int err = ringway_queue_populate_doorbells(queue, args->doorbells);

	if (err == -EFAULT)
		return ringway_fail(call, err, "the queue's doorbells are not mapped there");
	if (!err)
		err = mutex_lock_killable(&controller->lock);
	if (err)
		return err;
	err = loan_begin(queue, call);
	mutex_unlock(&controller->lock);
	return err;
}

int ringway_queue_reclaim(void *object, void *args, struct ringway_call *call)
{
	struct ringway_nvme_queue *queue = object;
	struct ringway_controller *controller = queue->drive->controller;

	mutex_lock(&controller->lock);
	if (queue->loan)
		loan_end(controller, queue->loan);
	mutex_unlock(&controller->lock);
	return 0;
}

/* For a retired queue that is about to be freed. */
void ringway_loan_orphan(struct ringway_nvme_queue *queue)
{
	if (queue->loan)
		queue->loan->queue = NULL;
}

/* A thread has an exit state, or leaves its group, only after it has closed its files. */
static bool has_exited(struct pid *process)
{
	struct task_struct *leader;
	bool exited;

	rcu_read_lock();
	leader = pid_task(process, PIDTYPE_TGID);
	exited = !leader || (READ_ONCE(leader->exit_state) && thread_group_empty(leader));
	rcu_read_unlock();
	return exited;
}

/* Frees the ids that dead processes have left. */
void ringway_loans_collect(struct ringway_controller *controller)
{
	struct ringway_loan *loan, *next;

	list_for_each_entry_safe(loan, next, &controller->loans, node)
		if (!loan->queue && has_exited(loan->lender))
			loan_end(controller, loan);
}

/* The controller is being removed or unbound, which a driver cannot refuse. */
void ringway_loans_write_off(struct ringway_controller *controller)
{
	struct ringway_loan *loan, *next;

	ringway_loans_collect(controller);
	list_for_each_entry_safe(loan, next, &controller->loans, node) {
		pci_warn(controller->pdev,
			 "a device of process %d may still hold the doorbells of queue %u\n",
			 pid_nr(loan->lender), loan->id);
		loan_end(controller, loan);
	}
}
