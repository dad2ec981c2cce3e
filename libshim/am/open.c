// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Opens an endpoint that starts alone: a group of one, perhaps a port, and a ticket. */
#include <ringway/am_peers.h>

#include "join.h"

/* So many peers get rings of the full size, and later ones less. */
#define FULL_RINGS	  8
#define REMOTE_RING_BYTES (512U << 10)

/* Without an address there are only local peers, unless the user has asked for one. */
static int listen_if_possible(const struct ringway_am_options *options, struct membership *group)
{
	struct ringway_address address;
	struct offers offers = {};
	int err = ringway_am_find_peer_timeout(options, &group->peer_timeout_ms) ?:
			  ringway_am_find_offers(options->interface, &offers);

	if (err)
		return err == -EADDRNOTAVAIL && !options->interface ? 0 : err;
	group->remote_ring_bytes = group->remote_ring_bytes ?: REMOTE_RING_BYTES;
	return ringway_am_listen(options, group, offers.at, &address);
}

static int invite(const struct ringway_am_options *options, const struct membership *group)
{
	struct ringway_ioc_am_invite args = {
		.full_rings = options->ring_bytes ? RINGWAY_AM_MAX_RANKS : FULL_RINGS,
		.full_remote_rings = options->remote_ring_bytes ? RINGWAY_AM_MAX_RANKS : FULL_RINGS,
	};

	return ringway_ioctl(group->fd, RINGWAY_AM_INVITE, &args, "make a ticket");
}

static int check_arguments(const struct ringway_am_options *options, unsigned int flags)
{
	if (flags & ~RINGWAY_AM_OPEN_REMOTE)
		return ringway_fail(-EINVAL, "this library does not know flags %#x",
				    flags & ~RINGWAY_AM_OPEN_REMOTE);
	if (options->name || options->rank || options->size || options->allgather)
		return ringway_fail(
			-EINVAL,
			"an endpoint that starts alone has no name, rank, size or allgather function");
	return ringway_am_check_options(options);
}

int ringway_am_open(struct ringway_context *context, const struct ringway_am_options *given,
		    unsigned int flags, struct ringway_endpoint **endpoint)
{
	struct ringway_am_options options = given ? *given : (struct ringway_am_options){};
	struct membership group;
	int err = check_arguments(&options, flags);

	if (err)
		return err;
	options.size = 1;
	ringway_am_fill_in_interface(&options);
	group = ringway_am_membership(&options);
	group.gains_peers = true;

	err = ringway_am_take_seat(context, "", &group);
	if (!err && flags & RINGWAY_AM_OPEN_REMOTE)
		err = listen_if_possible(&options, &group);
	if (!err)
		err = invite(&options, &group) ?: ringway_am_attach(&group, endpoint);
	if (err)
		ringway_am_give_up_seat(&group);
	return err;
}
