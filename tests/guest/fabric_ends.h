/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Endpoints of the provider for one thread to drive. Each has a domain of its own,
 * so it moves only when it is told to. With ACROSS set, end 0 is on another host.
 */
#ifndef RINGWAY_TESTS_FABRIC_ENDS_H
#define RINGWAY_TESTS_FABRIC_ENDS_H

#include <stdlib.h>

#include <rdma/fi_cm.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_tagged.h>

#include "../../tools/fabric/wire.h"
#include "harness.h"
#include "hosts.h"
#include "ranks.h"

#define VERSION FI_VERSION(1, 17)
#define ENDS	3
#define MIB	(1 << 20)

#define ok(call)	   ck_assert_int_eq(call, 0)
#define context_of(number) ((void *)(uintptr_t)(number))

/* Check's own assertions write to a file each time, which is too slow for loops. */
#define quietly(condition)                              \
	do {                                            \
		if (!(condition))                       \
			ck_abort_msg("%s", #condition); \
	} while (0)

struct end {
	struct fid_fabric *fabric;
	struct fid_domain *domain;
	struct fid_av *av;
	struct fid_cq *cq;
	struct fid_ep *ep;
	char name[FI_NAME_MAX];
};

static struct end ends[ENDS];

static inline struct fi_info *usual_hints(void)
{
	struct fi_info *hints = fi_allocinfo();

	hints->caps = FI_MSG | FI_TAGGED | FI_DIRECTED_RECV;
	hints->domain_attr->threading = FI_THREAD_DOMAIN;
	hints->fabric_attr->prov_name = strdup("ringway");
	return hints;
}

/* libfabric's start is slow, so each test inherits it. */
static inline void start_libfabric(void)
{
	struct fi_info *info;

	if (!fi_getinfo(VERSION, NULL, NULL, FI_PROV_ATTR_ONLY, NULL, &info))
		fi_freeinfo(info);
}

static inline void open_unbound(unsigned int number, struct fi_info *hints)
{
	struct fi_cq_attr cq = { .format = FI_CQ_FORMAT_TAGGED, .wait_obj = FI_WAIT_UNSPEC };
	struct end *end = &ends[number];
	size_t length = sizeof(end->name);
	struct fi_info *info;

	if (getenv("ACROSS"))
		enter_host(!number);
	ok(fi_getinfo(VERSION, NULL, NULL, 0, hints, &info));
	ok(fi_fabric(info->fabric_attr, &end->fabric, NULL));
	ok(fi_domain(end->fabric, info, &end->domain, NULL));
	ok(fi_av_open(end->domain, &(struct fi_av_attr){ FI_AV_TABLE }, &end->av, NULL));
	ok(fi_cq_open(end->domain, &cq, &end->cq, NULL));
	ok(fi_endpoint(end->domain, info, &end->ep, NULL));
	ok(fi_getname(&end->ep->fid, end->name, &length));
	fi_freeinfo(info);
	fi_freeinfo(hints);
}

static inline void open_end(unsigned int number, struct fi_info *hints, uint64_t bind_flags)
{
	struct end *end = &ends[number];

	open_unbound(number, hints);
	ok(fi_ep_bind(end->ep, &end->av->fid, 0));
	ok(fi_ep_bind(end->ep, &end->cq->fid, FI_TRANSMIT | FI_RECV | bind_flags));
	ok(fi_enable(end->ep));
}

static inline fi_addr_t insert(unsigned int number, const void *name)
{
	fi_addr_t address;

	ck_assert_int_eq(fi_av_insert(ends[number].av, name, 1, &address, 0, NULL), 1);
	return address;
}

/* Gives every end the address that is its number. */
static inline void introduce(unsigned int count)
{
	for (unsigned int i = 0; i < count * count; i++)
		ck_assert_uint_eq(insert(i / count, ends[i % count].name), i % count);
}

static inline void open_ends(unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		open_end(i, usual_hints(), 0);
	introduce(count);
}

static inline void close_end(unsigned int number)
{
	struct end *end = &ends[number];

	ok(fi_close(&end->ep->fid));
	ok(fi_close(&end->cq->fid));
	ok(fi_close(&end->av->fid));
	ok(fi_close(&end->domain->fid));
	ok(fi_close(&end->fabric->fid));
	end->cq = NULL;
}

/* Makes progress, and leaves the completions where they are. */
static inline void move(unsigned int number)
{
	if (ends[number].cq)
		fi_cq_read(ends[number].cq, NULL, 0);
}

static inline void move_all(void)
{
	for (unsigned int i = 0; i < ENDS; i++)
		move(i);
}

static inline bool has_completion(unsigned int number, struct fi_cq_err_entry *entry)
{
	ssize_t ret;

	*entry = (struct fi_cq_err_entry){};
	ret = fi_cq_read(ends[number].cq, entry, 1);
	if (ret == -FI_EAVAIL)
		ret = fi_cq_readerr(ends[number].cq, entry, 0);
	quietly(ret == 1 || ret == -FI_EAGAIN);
	return ret == 1;
}

static inline struct fi_cq_err_entry completion(unsigned int number)
{
	struct fi_cq_err_entry entry;

	while (!has_completion(number, &entry))
		move_all();
	return entry;
}

/* The next completion must be of @context, with @error. */
#define expect(number, context, error)                                                          \
	({                                                                                      \
		struct fi_cq_err_entry next = completion(number);                               \
		if (next.op_context != context_of(context) || next.err != (error))              \
			ck_abort_msg("got context %p and error %d", next.op_context, next.err); \
		next;                                                                           \
	})

#define expect_nothing(number) quietly(!has_completion(number, &(struct fi_cq_err_entry){}))

static inline ssize_t send_flagged(unsigned int from, fi_addr_t to, const void *data, size_t length,
				   uint64_t tag, uint64_t flags)
{
	struct iovec buffer = { (void *)data, length };
	struct fi_msg_tagged msg = { &buffer, NULL, 1, to, tag, 0, context_of(tag), 77 };

	return fi_tsendmsg(ends[from].ep, &msg, flags);
}

static inline ssize_t receive_flagged(unsigned int number, fi_addr_t from, void *data,
				      size_t length, uint64_t tag, void *context, uint64_t flags)
{
	struct iovec buffer = { data, length };
	struct fi_msg_tagged msg = { &buffer, NULL, 1, from, tag, 0, context };

	return fi_trecvmsg(ends[number].ep, &msg, flags);
}

/* These two make the tag the context. */
static inline void post(unsigned int number, fi_addr_t from, void *data, size_t length,
			uint64_t tag)
{
	quietly(!fi_trecv(ends[number].ep, data, length, NULL, from, tag, 0, context_of(tag)));
}

static inline void send_to(unsigned int from, fi_addr_t to, const void *data, size_t length,
			   uint64_t tag)
{
	quietly(!fi_tsend(ends[from].ep, data, length, NULL, to, tag, context_of(tag)));
}

/* Waits until a peek finds the message. */
static inline struct fi_cq_err_entry peek(unsigned int number, fi_addr_t from, uint64_t tag,
					  void *context, uint64_t flags)
{
	struct fi_cq_err_entry entry;

	do {
		move_all();
		quietly(!receive_flagged(number, from, NULL, 0, tag, context, FI_PEEK | flags));
		entry = completion(number);
	} while (entry.err == FI_ENOMSG);
	quietly(!entry.err && entry.op_context == context);
	return entry;
}

#endif
