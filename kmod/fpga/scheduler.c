// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Chooses the jobs for each datagram.
 *
 * Each board shares its time among processes by start-time fair queueing, counted
 * in words, and among a process's lanes in turn. It leaves a lane alone if
 * another board would be through with all of it before this one had done a part.
 */
#include "fpga/job.h"

/* After leaving work to another board, in case that one does not get to it. */
#define LOOK_AGAIN NSEC_PER_MSEC

/**
 * struct slot - what outlasts a board, since shares and lanes refer to it
 * @queue: the lanes with waiting jobs that name it
 * @clock: its virtual time
 */
struct slot {
	struct list_head queue;
	u64 clock;
};

static struct slot slots[RINGWAY_FPGA_MAX_BOARDS];
static LIST_HEAD(common_queue);
static u64 turns;

void ringway_scheduler_init(void)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(slots); i++)
		INIT_LIST_HEAD(&slots[i].queue);
}

/* For the lanes that name @board or, with NULL, none. */
struct list_head *ringway_queue_of(const struct ringway_board *board)
{
	return board ? &slots[board->slot].queue : &common_queue;
}

/* @lane has jobs, and is in no queue. */
void ringway_lane_activate(struct ringway_lane *lane)
{
	struct ringway_board *board;
	u64 mask = lane->boards;
	bool any_up = false;

	list_add_tail(&lane->queue_node, lane->queue);
	ringway_for_each_board(board, mask) {
		any_up |= board->link.up;
		if (ringway_link_is_healthy(&board->link))
			ringway_board_kick(board);
	}
	if (!any_up)
		ringway_sweep_by(0);
}

static bool can_run(const struct ringway_board *board, const struct ringway_lane *lane)
{
	return lane->boards & BIT_ULL(board->slot);
}

/* May say yes for work that only other boards can do. */
bool ringway_has_work(const struct ringway_board *board)
{
	return !list_empty(&common_queue) || !list_empty(ringway_queue_of(board));
}

u32 ringway_count_waiting(const struct ringway_board *board)
{
	const struct ringway_lane *lane;
	u64 count = 0;

	list_for_each_entry(lane, &ringway_lanes, node)
		if (can_run(board, lane))
			count += lane->waiting;
	return min_t(u64, count, U32_MAX);
}

static bool another_is_sooner(const struct ringway_board *board, const struct ringway_lane *lane)
{
	u64 mask = lane->boards & ~BIT_ULL(board->slot);
	u64 cost = ringway_module_cost(&lane->module);
	u64 all = cost * lane->waiting, ours;
	const struct ringway_board *other;

	if (!mask)
		return false;
	ours = ringway_link_finish_time(&board->link,
					clamp_t(u64, RINGWAY_REQUEST_DATAGRAM_WORDS, cost, all));
	ringway_for_each_board(other, mask)
		if (ringway_link_is_healthy(&other->link) && !other->blocked_since &&
		    ringway_link_finish_time(&other->link, all) < ours)
			return true;
	return false;
}

/**
 * struct choice - the best lane so far
 * @lane: or NULL
 * @start: the virtual time at which its turn would start
 * @declined: whether some lane was left to another board
 */
struct choice {
	struct ringway_lane *lane;
	u64 start;
	bool declined;
};

static void consider(struct choice *choice, const struct ringway_board *board,
		     struct list_head *queue)
{
	struct ringway_lane *lane;

	list_for_each_entry(lane, queue, queue_node) {
		u64 start = max(lane->ring->share->served[board->slot], slots[board->slot].clock);

		if (!can_run(board, lane))
			continue;
		if (choice->lane && (start > choice->start ||
				     (start == choice->start && lane->turn >= choice->lane->turn)))
			continue;
		if (another_is_sooner(board, lane)) {
			choice->declined = true;
		} else {
			choice->lane = lane;
			choice->start = start;
		}
	}
}

/* Returns how many of the lane's jobs it started. */
static u32 take_turn(struct ringway_board *board, struct ringway_lane *lane)
{
	bool twice = board->twice && ringway_module_is_split(&lane->module);
	struct ringway_job *job;
	LIST_HEAD(started);
	u32 count = 0;

	list_for_each_entry(job, &lane->jobs, node) {
		if (!ringway_link_is_open(&board->link) ||
		    !ringway_link_add(&board->link, &job->work))
			break;
		job->board = board->id;
		job->slot = board->slot;
		job->twice = twice;
		job->runs++;
		count++;
	}
	if (count) {
		list_cut_before(&started, &lane->jobs, &job->node);
		ringway_lane_shrink(lane, count);
	}
	return count;
}

/* Fills the datagram that @board has begun. Returns when to look again if it stays empty. */
u64 ringway_schedule(struct ringway_board *board)
{
	while (ringway_link_is_open(&board->link)) {
		struct choice choice = {};
		struct ringway_lane *lane;
		u32 count;

		consider(&choice, board, ringway_queue_of(board));
		consider(&choice, board, &common_queue);
		lane = choice.lane;
		if (!lane)
			return choice.declined ? board->link.now + LOOK_AGAIN : U64_MAX;
		count = take_turn(board, lane);
		if (!count)
			break;

		slots[board->slot].clock = choice.start;
		lane->ring->share->served[board->slot] = choice.start +
							 count * ringway_module_cost(&lane->module);
		lane->turn = ++turns;
		lane->ring->running += count;
		ringway_jobs_touch(lane->ring);
	}
	return U64_MAX;
}
