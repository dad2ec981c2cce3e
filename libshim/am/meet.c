// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A job's first exchange: which ranks share a machine, the key, and each one's address. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "join.h"

#define CARD_VERSION 1

/* Ranks can share a group if they agree on all of this. Compared as bytes. */
struct machine {
	char boot_id[36];
	__u32 user;
	__u64 network_namespace;
};

/**
 * struct card - what a rank tells the others
 * @version: of this layout
 * @remote_ring_bytes: its choice
 * @machine: where it is
 * @name: from rank 0: random, for each machine's group
 * @key: from rank 0
 * @offers: its addresses
 * @fault: what is wrong with its settings for the network, which matters only if there are other machines
 */
struct card {
	__u32 version;
	__u32 remote_ring_bytes;
	struct machine machine;
	__u64 name;
	__u8 key[RINGWAY_NET_KEY_SIZE];
	struct offers offers;
	struct fault fault;
};

/* Records @err, which has been explained, or 0. */
void ringway_am_note_fault(struct fault *fault, int err)
{
	fault->error = err;
	if (err)
		snprintf(fault->text, sizeof(fault->text), "%s", ringway_last_error());
}

/* Fails as @rank did, if it did. */
int ringway_am_share_fault(const struct fault *fault, unsigned int rank)
{
	if (!fault->error)
		return 0;
	return ringway_fail(fault->error < 0 ? fault->error : -EPROTO, "rank %u: %.*s", rank,
			    FAULT_SIZE, fault->text);
}

/* Returns all the ranks' @bytes, for the caller to free; or NULL and an error. */
void *ringway_am_exchange(const struct ringway_am_options *options, const void *own, size_t bytes,
			  int *err)
{
	void *all = calloc(options->size, bytes);

	if (!all) {
		*err = ringway_fail_memory();
		return NULL;
	}
	*err = options->allgather(own, all, bytes, options->allgather_arg);
	if (!*err)
		return all;
	free(all);
	*err = *err < 0 ? *err : -EIO;
	ringway_explain("cannot exchange addresses with the other ranks: %s", strerror(-*err));
	return NULL;
}

static int identify_machine(struct machine *machine)
{
	int fd = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC), err = 0;
	struct stat namespace;

	if (fd < 0 || read(fd, machine->boot_id, sizeof(machine->boot_id)) < 0 ||
	    stat("/proc/thread-self/ns/net", &namespace))
		err = ringway_fail_errno("cannot tell from /proc which machine this is");
	else
		machine->network_namespace = namespace.st_ino;
	if (fd >= 0)
		close(fd);
	machine->user = geteuid();
	return err;
}

static int fill_in_card(const struct ringway_am_options *options, struct card *card,
			unsigned int *timeout_ms)
{
	memset(card, 0, sizeof(*card));
	card->version = CARD_VERSION;
	card->remote_ring_bytes = options->remote_ring_bytes;
	if (!options->rank && (getentropy(card->key, sizeof(card->key)) ||
			       getentropy(&card->name, sizeof(card->name))))
		return ringway_fail_errno("cannot make a key");
	ringway_am_note_fault(&card->fault,
			      ringway_am_find_peer_timeout(options, timeout_ms) ?:
				      ringway_am_find_offers(options->interface, &card->offers));
	return identify_machine(&card->machine);
}

static bool same_machine(const struct card *a, const struct card *b)
{
	return !memcmp(&a->machine, &b->machine, sizeof(a->machine));
}

static int find_seats(struct membership *group, const struct card *cards, const struct card *own)
{
	if (memcmp(&cards[group->rank], own, sizeof(*own)) != 0)
		return ringway_fail(-EPROTO, "the exchange did not put rank %u's data in its place",
				    group->rank);
	group->places = calloc(group->size, sizeof(*group->places));
	if (!group->places)
		return ringway_fail_memory();

	group->seats = 0;
	for (unsigned int rank = 0; rank < group->size; rank++) {
		if (cards[rank].version != CARD_VERSION || cards[rank].offers.count > MAX_OFFERS)
			return ringway_fail(-EPROTO, "rank %u has another version of Ringway",
					    rank);
		group->places[rank].seat = same_machine(&cards[rank], own) ? group->seats++ :
									     REMOTE;
	}
	return 0;
}

static int check_remote_cards(const struct membership *group, const struct card *cards)
{
	int err = 0;

	for (unsigned int rank = 0; rank < group->size && !err; rank++) {
		if (cards[rank].remote_ring_bytes != cards->remote_ring_bytes)
			return ringway_fail(
				-EEXIST, "rank 0 has remote rings of %u bytes, and rank %u of %u",
				cards->remote_ring_bytes, rank, cards[rank].remote_ring_bytes);
		err = ringway_am_share_fault(&cards[rank].fault, rank);
	}
	return err;
}

/* Several users' ranks in one namespace are remote to each other, but have the same addresses. */
static bool same_addresses(const struct card *a, const struct card *b)
{
	return a->machine.network_namespace == b->machine.network_namespace &&
	       !memcmp(a->machine.boot_id, b->machine.boot_id, sizeof(a->machine.boot_id));
}

/* Each machine's first rank speaks for it, but this rank for its own. */
static int choose_address(const struct membership *group, const struct card *cards,
			  struct offer *choice)
{
	const struct offers *machines[RINGWAY_AM_MAX_RANKS];
	const struct card *own = &cards[group->rank];
	unsigned int count = 0;

	for (const struct card *card = cards; card < cards + group->size; card++) {
		const struct card *first = cards;

		while (!same_addresses(first, card))
			first++;
		if (first == card)
			machines[count++] = same_addresses(card, own) ? &own->offers :
									&card->offers;
	}
	return ringway_am_choose_offer(machines, count, &own->offers, choice);
}

/* Sets @group's seats and places. Whatever the result, the caller frees the places. */
int ringway_am_meet(const struct ringway_am_options *options, struct membership *group,
		    struct meeting *meeting)
{
	struct card own, *cards;
	int err = fill_in_card(options, &own, &group->peer_timeout_ms);

	cards = err ? NULL : ringway_am_exchange(options, &own, sizeof(own), &err);
	if (!cards)
		return err;
	snprintf(meeting->name, sizeof(meeting->name), "job-%016llx", cards->name);
	memcpy(meeting->key, cards->key, sizeof(meeting->key));

	err = find_seats(group, cards, &own);
	if (!err && group->seats < group->size) {
		err = check_remote_cards(group, cards);
		ringway_am_note_fault(&meeting->fault,
				      err ?: choose_address(group, cards, &meeting->offer));
	}
	free(cards);
	return err;
}
