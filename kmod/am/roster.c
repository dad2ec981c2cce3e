// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Ranks join, go and wake. Callers have checked that each rank is in range. */
#include <linux/mm.h>
#include <linux/poll.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "am/roster.h"
#include "core/trace.h"

size_t ringway_roster_control_bytes(const struct ringway_roster *roster)
{
	return PAGE_ALIGN(struct_size(roster->control, doorbells, roster->size));
}

struct ringway_roster *ringway_roster_create(u32 size)
{
	struct ringway_roster *roster;
	u32 rank;

	roster = kvzalloc(struct_size(roster, seats, size), GFP_KERNEL_ACCOUNT);
	if (!roster)
		return NULL;
	roster->size = size;
	roster->control = __vmalloc(ringway_roster_control_bytes(roster),
				    GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_NOWARN);
	if (!roster->control) {
		kvfree(roster);
		return NULL;
	}

	mutex_init(&roster->lock);
	for (rank = 0; rank < size; rank++)
		init_waitqueue_head(&roster->seats[rank].sleepers);
	return roster;
}

void ringway_roster_destroy(struct ringway_roster *roster)
{
	mutex_destroy(&roster->lock);
	vfree(roster->control);
	kvfree(roster);
}

/*
 * The module clears the flag, and not the sender: a sender that was stopped
 * between clearing it and calling here would keep the others from calling.
 */
void ringway_roster_wake(struct ringway_roster *roster, u32 rank)
{
	trace_ringway_am_wake(rank, roster->size);
	/* A rank that sees itself woken must also see why. */
	smp_store_release(&roster->control->doorbells[rank].asleep, 0);
	wake_up_interruptible_poll(&roster->seats[rank].sleepers, EPOLLIN | EPOLLRDNORM);
}

void ringway_roster_alert(struct ringway_roster *roster, u32 rank)
{
	/* A rank that answers the bell must find the new roster. */
	smp_store_release(&roster->control->doorbells[rank].rung, 1);
	/* Either a rank that is going to sleep sees the bell, or its flag is cleared. */
	smp_mb();
	ringway_roster_wake(roster, rank);
}

void ringway_roster_ring(struct ringway_roster *roster, u32 rank, u32 sender)
{
	/* The bell must not overtake the news. */
	smp_store_release(&roster->control->doorbells[rank].bells[sender], 1);
	ringway_roster_alert(roster, rank);
}

static void announce(struct ringway_roster *roster)
{
	u32 rank;

	for (rank = 0; rank < roster->size; rank++)
		ringway_roster_alert(roster, rank);
}

static void set_holder(struct ringway_roster *roster, u32 rank, const void *holder)
{
	struct ringway_am_roster *shown = &roster->control->roster;

	roster->seats[rank].holder = holder;
	WRITE_ONCE(roster->joined, roster->joined + (holder ? 1 : -1));
	WRITE_ONCE(shown->present[rank], !!holder);
	/* A rank that sees the group complete must see the final count of CPUs. */
	smp_store_release(&shown->joined, roster->joined);
}

/* Return: 0, -EBUSY if the seat is not free, or -EEXIST if @ring_bytes is not the others'. */
int ringway_roster_enter(struct ringway_roster *roster, u32 rank, u32 ring_bytes,
			 const void *holder)
{
	struct ringway_seat *seat = &roster->seats[rank];

	guard(mutex)(&roster->lock);
	if (seat->holder || seat->departed)
		return -EBUSY;
	if (roster->joined && roster->ring_bytes != ring_bytes)
		return -EEXIST;

	WRITE_ONCE(roster->ring_bytes, ring_bytes);
	cpumask_or(&roster->cpus, &roster->cpus, current->cpus_ptr);
	cpumask_and(&roster->cpus, &roster->cpus, cpu_online_mask);
	WRITE_ONCE(roster->control->roster.cpus, cpumask_weight(&roster->cpus));
	set_holder(roster, rank, holder);
	trace_ringway_am_join(rank, roster->size);
	if (ringway_roster_complete(roster))
		announce(roster);
	return 0;
}

static void depart(struct ringway_roster *roster, u32 rank)
{
	struct ringway_am_doorbell *doorbell = &roster->control->doorbells[rank];
	struct ringway_am_roster *shown = &roster->control->roster;

	trace_ringway_am_depart(rank, roster->size);
	roster->seats[rank].holder = NULL;
	roster->seats[rank].departed = true;
	roster->seats[rank].order = roster->departed;

	/* A peer that sees the flag must see all that the departed sent. */
	smp_store_release(&doorbell->gone, 1);
	/* Unwatched senders leave their fast path, and then find the flag. */
	memset(doorbell->watched, 0, sizeof(doorbell->watched));

	WRITE_ONCE(shown->departures[roster->departed], rank);
	roster->departed++;
	/* A rank that sees the count must see the entry, and all that the departed sent. */
	smp_store_release(&shown->departed, roster->departed);
	announce(roster);
}

/* Does nothing unless @holder has the seat. */
void ringway_roster_leave(struct ringway_roster *roster, u32 rank, const void *holder)
{
	guard(mutex)(&roster->lock);
	if (roster->seats[rank].holder != holder)
		return;

	/* Nothing is sent before the group is complete, so until then a rank can start again. */
	if (ringway_roster_complete(roster))
		depart(roster, rank);
	else
		set_holder(roster, rank, NULL);
}

/* Returns how many ranks departed before @rank, or the size if it is still there. */
u32 ringway_roster_dismiss(struct ringway_roster *roster, u32 rank)
{
	struct ringway_seat *seat = &roster->seats[rank];

	guard(mutex)(&roster->lock);
	if (seat->holder)
		return roster->size;
	if (!seat->departed)
		depart(roster, rank);
	return seat->order;
}
