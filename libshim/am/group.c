// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Opens groups in the module, for ranks and for launchers. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "join.h"

struct ringway_group {
	int fd;
};

int ringway_am_open_group(struct ringway_context *context, const char *name, unsigned int size)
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
	int fd = ringway_am_open_group(context, name, size);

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
