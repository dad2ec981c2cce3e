// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A job's second exchange: each rank listens, and connects to those on other machines. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include <ringway/address.h>

#include "join.h"

struct card {
	struct ringway_address address;
	struct fault fault;
};

int ringway_am_listen(const struct ringway_am_options *options, struct membership *group,
		      const struct offer *offer, struct ringway_address *address)
{
	struct ringway_ioc_am_listen args = {
		.rank = group->rank,
		.size = ringway_am_most_ranks(group),
		.ring_bytes = group->remote_ring_bytes,
		.timeout_ms = group->peer_timeout_ms,
		.line_megabits = offer->megabits,
	};
	char action[RINGWAY_ADDRESS_SIZE + 16], text[RINGWAY_ADDRESS_SIZE];
	int err = ringway_am_parse_ports(options->ports, &args);

	memcpy(args.address.ip, offer->ip, sizeof(args.address.ip));
	snprintf(action, sizeof(action), "listen at %s", ringway_address_text(&args.address, text));
	if (!err)
		err = ringway_ioctl(group->fd, RINGWAY_AM_LISTEN, &args, action);
	*address = args.address;
	group->listens = !err;
	return err;
}

static int fail_to_reach(const struct membership *group, unsigned int rank, int err,
			 const char *why)
{
	char own[RINGWAY_ADDRESS_SIZE], peer[RINGWAY_ADDRESS_SIZE];

	return ringway_fail(err, "rank %u at %s cannot reach rank %u at %s: %s", group->rank,
			    ringway_address_text(&group->places[group->rank].address, own), rank,
			    ringway_address_text(&group->places[rank].address, peer), why);
}

static int connect_to(struct membership *group, unsigned int rank, const struct meeting *meeting)
{
	struct place *place = &group->places[rank];
	struct ringway_ioc_am_connect args = { .address = place->address, .rank = rank };
	int err;

	memcpy(args.key, meeting->key, sizeof(args.key));
	err = ringway_ioctl(group->fd, RINGWAY_AM_CONNECT, &args, "make a link");
	if (err)
		return fail_to_reach(group, rank, err == -ENETUNREACH ? -EHOSTUNREACH : err,
				     ringway_last_error());
	place->link = ringway_map(group->fd, &args.link, PROT_READ | PROT_WRITE);
	return place->link ? 0 : -ENOMEM;
}

/* Takes part even after @err, so that the other ranks hear of it and do not wait. */
int ringway_am_link_up(const struct ringway_am_options *options, struct membership *group,
		       const struct meeting *meeting, int err)
{
	struct card own = { .fault = meeting->fault }, *cards;
	unsigned int rank;

	if (!own.fault.error)
		ringway_am_note_fault(&own.fault,
				      err   ?:
					      ringway_am_listen(options, group, &meeting->offer,
								&own.address));
	cards = ringway_am_exchange(options, &own, sizeof(own), &err);
	if (!cards)
		return err;
	for (rank = 0; rank < group->size && !err; rank++) {
		group->places[rank].address = cards[rank].address;
		err = ringway_am_share_fault(&cards[rank].fault, rank);
	}
	free(cards);

	for (rank = 0; rank < group->size && !err; rank++)
		if (group->places[rank].seat == REMOTE)
			err = connect_to(group, rank, meeting);
	return err;
}

/* Returns 1 if every remote rank has answered, 0 if all still can, or an error. */
int ringway_am_look_at_links(const struct membership *group, bool too_late)
{
	int complete = 1;

	for (unsigned int rank = 0; rank < group->size; rank++) {
		const struct ringway_am_link *link = ringway_am_place(group, rank).link;
		unsigned int state = link ? ringway_am_peek(&link->state) : RINGWAY_LINK_UP;

		if (state == RINGWAY_LINK_SILENT || (state == RINGWAY_LINK_CONNECTING && too_late))
			return fail_to_reach(group, rank, -EHOSTUNREACH,
					     "no answer over UDP; is a firewall in the way?");
		complete &= state != RINGWAY_LINK_CONNECTING;
	}
	return complete;
}

void ringway_am_unmap_links(const struct membership *group)
{
	for (unsigned int rank = 0; group->places && rank < group->size; rank++)
		if (group->places[rank].link)
			munmap(group->places[rank].link,
			       RINGWAY_AM_LINK_BYTES + 2 * group->remote_ring_bytes);
}
