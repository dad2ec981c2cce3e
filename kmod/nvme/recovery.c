// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Stopping a controller, in order or by force, and starting it again.
 *
 * Queues stop in three steps: they are barred from the doorbells, the controller
 * lets go of them, and only then are their owners told, who may reuse a buffer
 * the moment that they hear.
 */
#include <linux/delay.h>
#include <linux/moduleparam.h>

#include "core/trace.h"
#include "nvme/controller.h"
#include "nvme/queue.h"

#define MAX_TIMEOUT_SECONDS 3600

/* How long an orderly shutdown lets requests in flight finish. */
#define DRAIN_JIFFIES (5 * HZ)

unsigned int ringway_timeout_seconds = 30;

static int set_timeout(const char *text, const struct kernel_param *param)
{
	return param_set_uint_minmax(text, param, 1, MAX_TIMEOUT_SECONDS);
}

static const struct kernel_param_ops timeout_ops = { .set = set_timeout, .get = param_get_uint };
module_param_cb(nvme_timeout, &timeout_ops, &ringway_timeout_seconds, 0644);
MODULE_PARM_DESC(nvme_timeout,
		 "Seconds without progress before a controller is reset (default 30)");

static void bar_queues(struct ringway_controller *controller)
{
	struct ringway_nvme_queue *queue;
	unsigned long id;

	xa_for_each(&controller->queues, id, queue)
		ringway_queue_bar(queue);
}

/* The controller does no DMA. */
static void enter_state(struct ringway_controller *controller, enum ringway_controller_state state,
			int error)
{
	struct ringway_nvme_queue *queue;
	unsigned long id;

	trace_ringway_nvme_stop(controller->address, state, error);
	controller->state = state;
	wake_up_all(&controller->resumed);
	xa_for_each(&controller->queues, id, queue) {
		if (state == RINGWAY_CONTROLLER_FAILED)
			ringway_queue_retire(queue, -ENODEV);
		else
			ringway_queue_report_stop(queue, error);
	}
}

/**
 * ringway_controller_halt() - disable a controller that has gone wrong
 * @controller: which is locked and live
 * @error: what is wrong; -ENODEV is final
 * @culprit: NULL, or the queue whose request timed out. The others see a reset.
 */
void ringway_controller_halt(struct ringway_controller *controller, int error,
			     struct ringway_nvme_queue *culprit)
{
	lockdep_assert_held(&controller->lock);
	bar_queues(controller);
	if (ringway_registers_disable(controller) == -ENODEV || error == -ENODEV) {
		enter_state(controller, RINGWAY_CONTROLLER_FAILED, -ENODEV);
		return;
	}

	if (culprit)
		ringway_queue_report_stop(culprit, error);
	enter_state(controller, RINGWAY_CONTROLLER_RESETTING,
		    error == -ETIMEDOUT ? -ECONNRESET : error);
	ringway_watchdog_arm(controller);
}

/* Returns whether the live controller went along with it to the end. */
static bool shut_down_in_order(struct ringway_controller *controller)
{
	unsigned long id, deadline = jiffies + DRAIN_JIFFIES;
	struct ringway_nvme_queue *queue;

	bar_queues(controller);
	if (ringway_registers_fault(controller))
		return false;

	xa_for_each(&controller->queues, id, queue) {
		while (!ringway_queue_is_idle(queue) && time_before(jiffies, deadline))
			usleep_range(1000, 2000);
		ringway_queue_delete(queue);
	}
	return controller->state == RINGWAY_CONTROLLER_LIVE &&
	       !ringway_registers_shut_down(controller);
}

/* Stops a locked controller, in order if it can, and leaves it in @state unless it has failed. */
void ringway_controller_shut_down(struct ringway_controller *controller,
				  enum ringway_controller_state state)
{
	lockdep_assert_held(&controller->lock);
	/* In every other state it is stopped already, and the attempt itself may halt it. */
	if (controller->state == RINGWAY_CONTROLLER_LIVE && !shut_down_in_order(controller) &&
	    controller->state == RINGWAY_CONTROLLER_LIVE)
		ringway_registers_disable(controller);
	if (controller->state != RINGWAY_CONTROLLER_FAILED)
		enter_state(controller, state, -ECONNRESET);
}

static int restart(struct ringway_controller *controller)
{
	int err = ringway_registers_enable(controller);

	if (!err) {
		controller->state = RINGWAY_CONTROLLER_LIVE;
		err = ringway_inventory_confirm(controller);
	}
	trace_ringway_nvme_restart(controller->address, err);
	if (!err) {
		controller->resets++;
		return 0;
	}

	/* A lack of memory is not the controller's fault, and passes. */
	if (err == -ENOMEM) {
		ringway_controller_halt(controller, -ECONNRESET, NULL);
		return err;
	}
	pci_err(controller->pdev, "did not come back as it was (%pe); release and claim it again\n",
		ERR_PTR(err));
	ringway_controller_shut_down(controller, RINGWAY_CONTROLLER_FAILED);
	return -ENODEV;
}

/* Returns 0 if the locked controller is live, after starting it if it was halted. */
int ringway_controller_revive(struct ringway_controller *controller)
{
	lockdep_assert_held(&controller->lock);
	switch (controller->state) {
	case RINGWAY_CONTROLLER_LIVE:
		return 0;
	case RINGWAY_CONTROLLER_RESETTING:
		return restart(controller);
	case RINGWAY_CONTROLLER_SUSPENDED:
		return -EBUSY;
	default:
		return -ENODEV;
	}
}

/* Ends a suspend, or the reset of the PCI function. */
void ringway_controller_resume(struct ringway_controller *controller)
{
	lockdep_assert_held(&controller->lock);
	if (controller->state == RINGWAY_CONTROLLER_SUSPENDED)
		controller->state = RINGWAY_CONTROLLER_RESETTING;
	ringway_controller_revive(controller);
	wake_up_all(&controller->resumed);
}

/*
 * Locks a controller for a caller that needs it running. The PCI core resets a
 * function between two callbacks, so the lock alone does not wait for that.
 */
int ringway_controller_lock_awake(struct ringway_controller *controller)
{
	int err;

	while (!(err = mutex_lock_killable(&controller->lock)) &&
	       controller->state == RINGWAY_CONTROLLER_SUSPENDED) {
		mutex_unlock(&controller->lock);
		if (wait_event_killable(controller->resumed, READ_ONCE(controller->state) !=
								     RINGWAY_CONTROLLER_SUSPENDED))
			return -EINTR;
	}
	return err;
}

static void inspect(struct ringway_controller *controller)
{
	int err = ringway_registers_fault(controller);
	struct ringway_nvme_queue *queue;
	unsigned long id;

	if (err) {
		pci_warn(controller->pdev, "stopped working: %pe\n", ERR_PTR(err));
		ringway_controller_halt(controller, err, NULL);
		return;
	}

	xa_for_each(&controller->queues, id, queue) {
		if (ringway_queue_tick(queue)) {
			ringway_queue_time_out(queue);
			return;
		}
	}
}

static void watchdog_run(struct work_struct *work)
{
	struct ringway_controller *controller = container_of(to_delayed_work(work),
							     struct ringway_controller, watchdog);

	mutex_lock(&controller->lock);
	if (controller->state == RINGWAY_CONTROLLER_LIVE)
		inspect(controller);
	ringway_controller_revive(controller);
	ringway_loans_collect(controller);
	if (controller->used_queues)
		ringway_watchdog_arm(controller);
	mutex_unlock(&controller->lock);
}

void ringway_watchdog_init(struct ringway_controller *controller)
{
	INIT_DELAYED_WORK(&controller->watchdog, watchdog_run);
}

/* Unbound, because a process that polls at real-time priority starves its CPU's workers. */
void ringway_watchdog_arm(struct ringway_controller *controller)
{
	queue_delayed_work(system_unbound_wq, &controller->watchdog, HZ);
}
