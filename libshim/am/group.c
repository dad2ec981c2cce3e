// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Opens groups in the module, joins them and leaves them. */
#include <ctype.h>
#include <linux/membarrier.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "am.h"

#define DEFAULT_TIMEOUT_MS 60000

struct ringway_group {
	int fd;
};

static int open_group(struct ringway_context *context, const char *name, unsigned int size)
{
	struct ringway_ioc_am_open args = { .size = size };
	char action[sizeof(args.name) + 32];

	if (strlen(name) >= sizeof(args.name))
		return ringway_fail(-ENAMETOOLONG, "a group's name has at most %zu bytes",
				    sizeof(args.name) - 1);
	memcpy(args.name, name, strlen(name) + 1);
	snprintf(action, sizeof(action), "open group '%s'", name);
	return ringway_ioctl(context->fd, RINGWAY_AM_OPEN, &args, action);
}

int ringway_group_open(struct ringway_context *context, const char *name, unsigned int size,
		       struct ringway_group **group)
{
	int fd = open_group(context, name, size);

	if (fd < 0)
		return fd;
	*group = malloc(sizeof(**group));
	if (!*group) {
		close(fd);
		return ringway_fail_memory();
	}
	(*group)->fd = fd;
	return 0;
}

int ringway_group_dismiss(struct ringway_group *group, unsigned int rank)
{
	struct ringway_ioc_am_dismiss args = { .rank = rank };
	int err = ringway_ioctl(group->fd, RINGWAY_AM_DISMISS, &args, "dismiss a rank");

	return err ?: (int)args.order;
}

void ringway_group_close(struct ringway_group *group)
{
	if (group)
		close(group->fd);
	free(group);
}

static int number_from_launcher(const char *variable, unsigned int *number)
{
	const char *text = getenv(variable) ?: "";
	char *end;
	unsigned long value = strtoul(text, &end, 10);

	if (!isdigit((unsigned char)*text) || *end || value > RINGWAY_AM_MAX_RANKS)
		return ringway_fail(-EINVAL, "%s is set, so %s must be a number up to %u, not '%s'",
				    RINGWAY_ENV_GROUP, variable, RINGWAY_AM_MAX_RANKS, text);
	*number = value;
	return 0;
}

static int find_job(struct ringway_am_options *options)
{
	int err;

	if (options->rank || options->size)
		return ringway_fail(-EINVAL, "a rank and a size need the name of a group");
	options->name = getenv(RINGWAY_ENV_GROUP) ?: "";
	options->size = 1;
	if (!options->name[0])
		return 0;
	err = number_from_launcher(RINGWAY_ENV_RANK, &options->rank);
	return err ?: number_from_launcher(RINGWAY_ENV_SIZE, &options->size);
}

static int fill_in_options(struct ringway_am_options *options)
{
	int err = options->name ? 0 : find_job(options);

	if (err)
		return err;
	for (size_t i = 0; i < ARRAY_SIZE(options->reserved); i++)
		if (options->reserved[i])
			return ringway_fail(-EINVAL,
					    "the options set fields newer than the library");
	if (!options->name[0] && options->size > 1)
		return ringway_fail(-EINVAL, "a group of several ranks needs a name");
	if (options->ring_bytes > RINGWAY_AM_MAX_RING_BYTES)
		return ringway_fail(-EINVAL, "a ring has at most %u MiB, not %zu bytes",
				    RINGWAY_AM_MAX_RING_BYTES >> 20, options->ring_bytes);
	options->ring_bytes = options->ring_bytes ?: ringway_am_default_ring_bytes(options->size);
	options->timeout_ms = options->timeout_ms ?: DEFAULT_TIMEOUT_MS;
	return 0;
}

static void give_up_seat(const struct membership *group)
{
	if (group->channels)
		munmap(group->channels, group->channels_bytes);
	if (group->control)
		munmap(group->control, group->control_bytes);
	if (group->fd >= 0)
		close(group->fd);
}

/* Whatever the result, @group is ready for give_up_seat(). */
static int take_seat(int group_fd, struct membership *group)
{
	struct ringway_ioc_am_join args = { .rank = group->rank, .ring_bytes = group->ring_bytes };

	group->fd = ringway_ioctl(group_fd, RINGWAY_AM_JOIN, &args, "join the group");
	if (group->fd < 0)
		return group->fd;
	group->control_bytes = args.control.length;
	group->channels_bytes = args.channels.length;
	group->control = ringway_map(group->fd, &args.control, PROT_READ | PROT_WRITE);
	if (group->control)
		group->channels = ringway_map(group->fd, &args.channels, PROT_READ | PROT_WRITE);
	return group->channels ? 0 : -ENOMEM;
}

/* Writes the ranks that have not joined, as in "1, 4-7". */
static void list_missing(const struct membership *group, char *text, size_t size)
{
	const __u8 *present = group->control->roster.present;
	size_t used = 0;

	for (unsigned int first = 0, last; first < group->size && used < size; first = last + 1) {
		last = first;
		if (present[first])
			continue;
		while (last + 1 < group->size && !present[last + 1])
			last++;
		used += snprintf(text + used, size - used, last > first ? "%s%u-%u" : "%s%u",
				 used ? ", " : "", first, last);
	}
	if (used >= size)
		memcpy(text + size - sizeof("..."), "...", sizeof("..."));
}

/* Returns 1 if all ranks have joined, 0 if they still can, or an error. */
static int look_at_roster(const struct membership *group)
{
	const struct ringway_am_roster *roster = &group->control->roster;
	/* In this order, so that a rank that joined and left since is not taken for a no-show. */
	unsigned int departed = __atomic_load_n(&roster->departed, __ATOMIC_ACQUIRE);

	if (__atomic_load_n(&roster->joined, __ATOMIC_ACQUIRE) == group->size)
		return 1;
	if (departed)
		return ringway_fail(-EPIPE, "rank %u ended before the group was complete",
				    roster->departures[0]);
	return 0;
}

static int wait_for_others(const struct membership *group, const struct ringway_am_options *options)
{
	__u8 *asleep = &group->control->doorbells[group->rank].asleep;
	int64_t deadline = ringway_am_deadline(options->timeout_ms);
	char missing[320] = "";
	int ret;

	do {
		poke(asleep, 1);
		/* The look must not precede the flag. The module has the matching fence. */
		__atomic_thread_fence(__ATOMIC_SEQ_CST);
		ret = look_at_roster(group) ?: ringway_am_sleep(group->fd, deadline);
	} while (!ret);
	poke(asleep, 0);

	if (ret != -ETIMEDOUT)
		return MIN(ret, 0);
	list_missing(group, missing, sizeof(missing));
	if (!missing[0])
		return 0;
	return ringway_fail(ret, "after %d ms, group '%s' still lacks these ranks: %s",
			    options->timeout_ms, options->name, missing);
}

static int join(int group_fd, const struct ringway_am_options *options,
		struct ringway_endpoint **endpoint)
{
	struct membership group = {
		.owner = getpid(),
		.rank = options->rank,
		.size = options->size,
		.ring_bytes = options->ring_bytes,
		.held_bytes = options->held_bytes,
	};
	int err = take_seat(group_fd, &group);

	if (!err)
		err = wait_for_others(&group, options);
	if (!err)
		err = ringway_am_attach(&group, endpoint);
	if (err)
		give_up_seat(&group);
	return err;
}

int ringway_am_join(struct ringway_context *context, const struct ringway_am_options *given,
		    struct ringway_endpoint **endpoint)
{
	struct ringway_am_options options = given ? *given : (struct ringway_am_options){};
	int group_fd, err = fill_in_options(&options);

	if (err)
		return err;
	if (syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_GLOBAL_EXPEDITED, 0, 0))
		return ringway_fail_errno("cannot register for membarrier, which wake-ups rely on");
	group_fd = open_group(context, options.name, options.size);
	if (group_fd < 0)
		return group_fd;
	err = join(group_fd, &options, endpoint);
	close(group_fd);
	return err;
}

void ringway_am_leave(struct ringway_endpoint *endpoint)
{
	struct membership group;

	/* A child of fork() may get here through atexit(), and has none of the mappings. */
	if (!endpoint || endpoint_of(endpoint)->group.owner != getpid())
		return;
	group = endpoint_of(endpoint)->group;
	ringway_am_detach(endpoint_of(endpoint));
	give_up_seat(&group);
}
