// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Which boards can run a lane's jobs. */
#include <linux/slab.h>

#include "fpga/job.h"

/* One refusal may be a payload that looked like a header. */
#define MAX_REFUSALS 8

LIST_HEAD(ringway_lanes);

/* Returns 0 if @board can run the jobs, or the reason why not. */
static int check_board(struct ringway_lane *lane, const struct ringway_board *board)
{
	const struct ringway_fpga_module *module = ringway_modules_find(&board->modules,
									lane->module.id);

	if (!module || lane->refusals[board->slot] >= MAX_REFUSALS)
		return -ENOEXEC;
	if (module->request_words != lane->module.request_words ||
	    module->reply_words != lane->module.reply_words)
		return -EINVAL;
	lane->module.padding_words = module->padding_words;
	if (lane->no_retry && board->twice && ringway_module_is_split(module))
		return -EOPNOTSUPP;
	return 0;
}

static void find_boards(struct ringway_lane *lane)
{
	u32 slot;

	lane->boards = 0;
	lane->error = -ENODEV;
	for (slot = 0; slot < RINGWAY_FPGA_MAX_BOARDS; slot++) {
		const struct ringway_board *board = ringway_boards[slot];
		int err;

		if (!board)
			lane->refusals[slot] = 0;
		if (!board || (lane->board && lane->board != board->id))
			continue;
		err = check_board(lane, board);
		if (!err)
			lane->boards |= BIT_ULL(slot);
		else if (err != -ENOEXEC || lane->error == -ENODEV)
			lane->error = err;
	}
}

static void update(struct ringway_lane *lane)
{
	find_boards(lane);
	if (lane->waiting) {
		list_del(&lane->queue_node);
		ringway_lane_activate(lane);
	}
}

/* Gives the boards that refused its module another chance. */
void ringway_lane_refresh(struct ringway_lane *lane)
{
	memset(lane->refusals, 0, sizeof(lane->refusals));
	update(lane);
}

/* After any change to the boards. */
void ringway_lanes_refresh(void)
{
	struct ringway_lane *lane;

	list_for_each_entry(lane, &ringway_lanes, node)
		update(lane);
}

void ringway_lane_note_refusal(struct ringway_lane *lane, u32 slot)
{
	if (lane->refusals[slot] < MAX_REFUSALS && ++lane->refusals[slot] == MAX_REFUSALS)
		update(lane);
}

/*
 * Under the context's lock, and without the FPGA lock. Fails unless some board can
 * run @request, so the administrator's boards and modules bound the number of lanes.
 */
struct ringway_lane *ringway_lane_create(struct ringway_jobs *ring,
					 const struct ringway_job_request *request)
{
	struct ringway_lane *lane = kzalloc(sizeof(*lane), GFP_KERNEL_ACCOUNT);
	int err = 0;

	if (!lane)
		return ERR_PTR(-ENOMEM);
	lane->ring = ring;
	lane->module.id = request->module;
	lane->module.request_words = request->request_words;
	lane->module.reply_words = request->reply_words;
	lane->board = request->board;
	lane->no_retry = request->flags & RINGWAY_JOB_NO_RETRY;
	lane->has_deadline = request->timeout_ms;
	INIT_LIST_HEAD(&lane->jobs);

	ringway_fpga_lock();
	find_boards(lane);
	if (lane->boards) {
		lane->queue = ringway_queue_of(lane->board ? ringway_boards[__ffs64(lane->boards)] :
							     NULL);
		list_add(&lane->node, &ringway_lanes);
	} else {
		err = lane->error;
	}
	ringway_fpga_unlock();

	if (err) {
		kfree(lane);
		return ERR_PTR(err);
	}
	list_add(&lane->ring_node, &ring->lanes);
	return lane;
}

/* Without the FPGA lock. The ring has no unfinished job. */
void ringway_lanes_free(struct ringway_jobs *ring)
{
	struct ringway_lane *lane, *next;

	list_for_each_entry_safe(lane, next, &ring->lanes, ring_node) {
		ringway_fpga_lock();
		list_del(&lane->node);
		ringway_fpga_unlock();
		kfree(lane);
	}
}
