/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What the files that make a process a rank share. */
#ifndef RINGWAY_LIBSHIM_AM_JOIN_H
#define RINGWAY_LIBSHIM_AM_JOIN_H

#include "../pmix/launcher.h"
#include "am.h"

#pragma GCC visibility push(hidden)

#define MAX_OFFERS 8
#define FAULT_SIZE 200

/* An address by which a rank can be reached, and the length of its subnet in 128 bits. */
struct offer {
	__be32 ip[4];
	__u32 prefix;
	__u32 megabits;
};

struct offers {
	__u32 count;
	struct offer at[MAX_OFFERS];
};

/* A rank's failure, on its way to the others. */
struct fault {
	__s32 error;
	char text[FAULT_SIZE];
};

/**
 * struct meeting - what the ranks of a job on any number of machines have agreed
 * @name: of each machine's group
 * @key: the job's
 * @offer: this rank's address, if it has remote peers
 * @fault: why it has none, which the others do not know yet
 */
struct meeting {
	char name[RINGWAY_AM_NAME_SIZE];
	__u8 key[RINGWAY_NET_KEY_SIZE];
	struct offer offer;
	struct fault fault;
};

/* group.c */
int ringway_am_open_group(struct ringway_context *context, const char *name, unsigned int size);

/* join.c */
struct membership ringway_am_membership(const struct ringway_am_options *options);
int ringway_am_take_seat(struct ringway_context *context, const char *name,
			 struct membership *group);
void ringway_am_give_up_seat(const struct membership *group);

/* options.c */
int ringway_am_check_options(const struct ringway_am_options *options);
void ringway_am_fill_in_interface(struct ringway_am_options *options);
int ringway_am_fill_in_options(struct ringway_am_options *options,
			       struct ringway_launcher *launcher);
int ringway_am_find_peer_timeout(const struct ringway_am_options *options,
				 unsigned int *timeout_ms);
int ringway_am_parse_ports(const char *text, struct ringway_ioc_am_listen *args);

/* offers.c */
int ringway_am_find_offers(const char *wanted, struct offers *offers);
int ringway_am_choose_offer(const struct offers *const *machines, unsigned int count,
			    const struct offers *own, struct offer *choice);

/* meet.c */
int ringway_am_meet(const struct ringway_am_options *options, struct membership *group,
		    struct meeting *meeting);
void *ringway_am_exchange(const struct ringway_am_options *options, const void *own, size_t bytes,
			  int *err);
void ringway_am_note_fault(struct fault *fault, int err);
int ringway_am_share_fault(const struct fault *fault, unsigned int rank);

/* links.c */
int ringway_am_listen(const struct ringway_am_options *options, struct membership *group,
		      const struct offer *offer, struct ringway_address *address);
int ringway_am_link_up(const struct ringway_am_options *options, struct membership *group,
		       const struct meeting *meeting, int err);
int ringway_am_look_at_links(const struct membership *group, bool too_late);
void ringway_am_unmap_links(const struct membership *group);

#pragma GCC visibility pop

#endif
