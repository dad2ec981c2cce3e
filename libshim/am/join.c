// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Joins a job and leaves it. */
#include <linux/membarrier.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "join.h"

struct membership ringway_am_membership(const struct ringway_am_options *options)
{
	return (struct membership){
		.fd = -1,
		.owner = getpid(),
		.rank = options->rank,
		.size = options->size,
		.seats = options->size,
		.ring_bytes = options->ring_bytes,
		.remote_ring_bytes = options->remote_ring_bytes,
		.held_bytes = options->held_bytes,
	};
}

void ringway_am_give_up_seat(const struct membership *group)
{
	ringway_am_unmap_links(group);
	if (group->channels)
		munmap(group->channels, group->channels_bytes);
	if (group->control)
		munmap(group->control, group->control_bytes);
	if (group->fd >= 0)
		close(group->fd);
	free(group->places);
}

static int register_for_wake_ups(void)
{
	if (syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_GLOBAL_EXPEDITED, 0, 0))
		return ringway_fail_errno("cannot register for membarrier, which wake-ups rely on");
	return 0;
}

int ringway_am_take_seat(struct ringway_context *context, const char *name,
			 struct membership *group)
{
	struct ringway_ioc_am_join args = { .rank = ringway_am_place(group, group->rank).seat };
	int group_fd = register_for_wake_ups() ?:
						 ringway_am_open_group(context, name, group->seats);

	if (group_fd < 0)
		return group_fd;
	group->ring_bytes = group->ring_bytes ?: ringway_am_default_ring_bytes(group->seats);
	args.ring_bytes = group->ring_bytes;
	group->fd = ringway_ioctl(group_fd, RINGWAY_AM_JOIN, &args, "join the group");
	close(group_fd);
	if (group->fd < 0)
		return group->fd;

	group->control_bytes = args.control.length;
	group->channels_bytes = args.channels.length;
	group->control = ringway_map(group->fd, &args.control, PROT_READ | PROT_WRITE);
	if (group->control)
		group->channels = ringway_map(group->fd, &args.channels, PROT_READ | PROT_WRITE);
	return group->channels ? 0 : -ENOMEM;
}

static bool is_missing(const struct membership *group, unsigned int rank)
{
	unsigned int seat = ringway_am_place(group, rank).seat;

	return seat != REMOTE && !group->control->roster.present[seat];
}

/* Writes the ranks that have not joined, as in "1, 4-7". */
static void list_missing(const struct membership *group, char *text, size_t size)
{
	size_t used = 0;

	for (unsigned int first = 0, last; first < group->size && used < size; first = last + 1) {
		last = first;
		if (!is_missing(group, first))
			continue;
		while (last + 1 < group->size && is_missing(group, last + 1))
			last++;
		used += snprintf(text + used, size - used, last > first ? "%s%u-%u" : "%s%u",
				 used ? ", " : "", first, last);
	}
	if (used >= size)
		memcpy(text + size - sizeof("..."), "...", sizeof("..."));
}

/* Returns 1 if all ranks have joined, 0 if they still can, or an error. */
static int look_at_ranks(const struct membership *group)
{
	const struct ringway_am_roster *roster = &group->control->roster;
	/* In this order, so that a rank that joined and left since is not taken for a no-show. */
	unsigned int departed = __atomic_load_n(&roster->departed, __ATOMIC_ACQUIRE);

	if (__atomic_load_n(&roster->joined, __ATOMIC_ACQUIRE) == group->seats)
		return ringway_am_look_at_links(group, false);
	if (departed)
		return ringway_fail(-EPIPE, "rank %u ended before the group was complete",
				    ringway_am_rank_in_seat(group, roster->departures[0]));
	return 0;
}

static int wait_for_others(const struct membership *group, const char *name, int timeout_ms)
{
	__u8 *asleep = &group->control->doorbells[ringway_am_place(group, group->rank).seat].asleep;
	int64_t deadline = ringway_am_deadline(timeout_ms);
	char missing[320] = "";
	int ret;

	do {
		poke(asleep, 1);
		/* The look must not precede the flag. The module has the matching fence. */
		__atomic_thread_fence(__ATOMIC_SEQ_CST);
		ret = look_at_ranks(group) ?: ringway_am_sleep(group->fd, deadline);
	} while (!ret);
	poke(asleep, 0);

	if (ret != -ETIMEDOUT)
		return MIN(ret, 0);
	list_missing(group, missing, sizeof(missing));
	if (missing[0])
		return ringway_fail(ret, "after %d ms, group '%s' still lacks these ranks: %s",
				    timeout_ms, name, missing);
	ret = ringway_am_look_at_links(group, true);
	return MIN(ret, 0);
}

/* Whatever the result, @group is ready for ringway_am_give_up_seat(). */
static int assemble(struct ringway_context *context, const struct ringway_am_options *options,
		    struct membership *group)
{
	struct meeting meeting = {};
	const char *name = options->name ?: meeting.name;
	int err = options->allgather ? ringway_am_meet(options, group, &meeting) : 0;

	if (err)
		return err;
	err = ringway_am_take_seat(context, name, group);
	if (group->seats < group->size)
		err = ringway_am_link_up(options, group, &meeting, err);
	return err ?: wait_for_others(group, name, options->timeout_ms);
}

static int join(struct ringway_context *context, const struct ringway_am_options *options,
		struct ringway_endpoint **endpoint)
{
	struct membership group = ringway_am_membership(options);
	int err = assemble(context, options, &group) ?: ringway_am_attach(&group, endpoint);

	if (err)
		ringway_am_give_up_seat(&group);
	return err;
}

int ringway_am_join(struct ringway_context *context, const struct ringway_am_options *given,
		    struct ringway_endpoint **endpoint)
{
	struct ringway_am_options options = given ? *given : (struct ringway_am_options){};
	struct ringway_launcher launcher = {};
	int err = ringway_am_fill_in_options(&options, &launcher) ?:
								    join(context, &options, endpoint);

	if (launcher.fault && launcher.allgather)
		ringway_explain("%s (PMIx: %s)", ringway_last_error(), launcher.fault);
	return err;
}

void ringway_am_leave(struct ringway_endpoint *endpoint)
{
	struct ringway_ioc_header hang_up = {};
	struct membership group;

	/* A child of fork() may get here through atexit(), and has none of the mappings. */
	if (!endpoint || endpoint_of(endpoint)->group.owner != getpid())
		return;
	group = endpoint_of(endpoint)->group;
	ringway_am_detach(endpoint_of(endpoint));
	/* The module would deliver the rest anyway, but a launcher may take the network away. */
	if (group.listens)
		while (ringway_ioctl(group.fd, RINGWAY_AM_HANG_UP, &hang_up, "hang up") == -EINTR)
			;
	ringway_am_give_up_seat(&group);
}
