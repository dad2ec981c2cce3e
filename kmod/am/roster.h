/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGWAY_AM_ROSTER_H
#define RINGWAY_AM_ROSTER_H

#include <linux/cpumask.h>
#include <linux/mutex.h>
#include <linux/ringway_am.h>
#include <linux/wait.h>

/**
 * struct ringway_seat - one rank's place
 * @sleepers: whoever polls the rank's endpoint
 * @holder: names who has the place, or NULL
 * @departed: the place can never be taken again
 * @order: if so, how many departed before it
 */
struct ringway_seat {
	wait_queue_head_t sleepers;
	const void *holder;
	bool departed;
	u32 order;
};

/**
 * struct ringway_roster - the module's own record of a group's ranks
 * @size: the number of ranks
 * @control: the mapped copy, which ranks can overwrite
 * @lock: protects the rest, and the module's writes to @control->roster. Nothing
 *        is allocated under it, because a process that is dying for lack of
 *        memory takes it.
 * @joined: seats taken; stays at @size once it gets there
 * @departed: seats that have departed
 * @ring_bytes: what the ranks that have joined agree on
 * @cpus: where they could run when they joined
 * @seats: by rank
 */
struct ringway_roster {
	u32 size;
	struct ringway_am_control *control;
	struct mutex lock;
	u32 joined;
	u32 departed;
	u32 ring_bytes;
	struct cpumask cpus;
	struct ringway_seat seats[];
};

struct ringway_roster *ringway_roster_create(u32 size);
void ringway_roster_destroy(struct ringway_roster *roster);
size_t ringway_roster_control_bytes(const struct ringway_roster *roster);

int ringway_roster_enter(struct ringway_roster *roster, u32 rank, u32 ring_bytes,
			 const void *holder);
void ringway_roster_leave(struct ringway_roster *roster, u32 rank, const void *holder);
u32 ringway_roster_dismiss(struct ringway_roster *roster, u32 rank);
void ringway_roster_wake(struct ringway_roster *roster, u32 rank);
void ringway_roster_alert(struct ringway_roster *roster, u32 rank);
void ringway_roster_ring(struct ringway_roster *roster, u32 rank, u32 sender);

static inline bool ringway_roster_complete(const struct ringway_roster *roster)
{
	return READ_ONCE(roster->joined) == roster->size;
}

#endif
