/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The provider's objects, and what its files share. docs/mpi.md says what it offers. */
#ifndef RINGWAY_FABRIC_PROVIDER_H
#define RINGWAY_FABRIC_PROVIDER_H

#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/queue.h>

#include <rdma/fi_cm.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_tagged.h>
#include <rdma/providers/fi_log.h>
#include <rdma/providers/fi_prov.h>

#include <ringway/am.h>
#include <ringway/am_peers.h>

#include "wire.h"

#pragma GCC visibility push(hidden)

#define PROVIDER_NAME "ringway"

#define RECEIPT_FLAGS (FI_TRANSMIT_COMPLETE | FI_DELIVERY_COMPLETE)
#define SEND_DEFAULTS (FI_COMPLETION | FI_INJECT | FI_INJECT_COMPLETE | RECEIPT_FLAGS)

#define BUCKET_BITS 10
#define BUCKETS	    (1 << BUCKET_BITS)

/* What a receive leaves open. Both together are a shape too. */
enum shape {
	EXACT,
	ANY_SOURCE,
	ANY_TAG,
	SHAPES = 4
};

TAILQ_HEAD(op_queue, op);
TAILQ_HEAD(message_queue, message);

/**
 * struct op - a send or a receive, from its call until its completion is read
 * @entry: that completion
 * @next: in a completion queue, or among the domain's free ops
 * @link: in @queue
 * @queue: where it waits, or NULL
 * @flags: of the call
 * @buffer: the program's
 * @length: of that; once there is a match, the bytes to move
 * @peer: the source that a receive wants, or NULL for any
 * @ignore: the bits of the tag that it does not compare
 * @order: when it was posted
 * @send_id: of the offer that it has matched
 * @overflow: how much of the message did not fit
 * @sent: how much of a send's data has gone
 * @step: the record that a send writes next
 * @error: a positive FI_E* code, or 0
 * @id: its place in the domain's table, by which peers name it
 */
struct op {
	struct fi_cq_tagged_entry entry;
	struct op *next;

	TAILQ_ENTRY(op) link;
	struct op_queue *queue;
	uint64_t flags;
	char *buffer;
	size_t length;
	struct peer *peer;
	uint64_t ignore;
	uint64_t order;
	uint64_t send_id;
	size_t overflow;
	size_t sent;
	enum record_type step;
	int error;
	size_t id;
};

/**
 * struct message - one that came before its receive
 * @links: in a bucket of each shape; once it is claimed, the first among the claimed
 * @peer: its sender
 * @announcement: what it said of itself
 * @is_offer: its data are still with the sender
 * @is_lost: the sender failed while they were coming
 * @data: those of an eager message
 */
struct message {
	TAILQ_ENTRY(message) links[SHAPES];
	struct peer *peer;
	struct announcement announcement;
	bool is_offer;
	bool is_lost;
	char data[];
};

/**
 * struct landing - where a peer's MORE records are going
 * @to: the place of the next byte
 * @room: how many more fit; the rest are dropped
 * @left: how many are still to come
 * @wants_receipt: the sender waits to hear of the last
 * @message: the kept message that they fill, or NULL
 * @op: the receive that the last one completes, or NULL
 */
struct landing {
	char *to;
	size_t room;
	size_t left;
	bool wants_receipt;
	struct message *message;
	struct op *op;
};

/**
 * struct peer - another endpoint, or this one as the target of its own sends
 * @rank: the library's number for it
 * @error: why nothing more can be done with it, or 0
 * @credit: for eager messages to it
 * @report: what it has yet to be told
 * @report_due: and that cannot wait for more
 * @is_busy: it is in the endpoint's list of those with something to write
 * @busy: that list
 * @sending: sends with records to write, in order
 * @offered: sends that wait for a match
 * @unconfirmed: sends that wait for a receipt
 * @accepting: receives that have matched its offers, and have yet to say so
 * @accepted: receives that have, and wait for the data
 * @landing: the message that is coming from it
 */
struct peer {
	unsigned int rank;
	int error;
	int64_t credit;
	struct report report;
	bool report_due;
	bool is_busy;

	LIST_ENTRY(peer) busy;
	struct op_queue sending;
	struct op_queue offered;
	struct op_queue unconfirmed;
	struct op_queue accepting;
	struct op_queue accepted;
	struct landing landing;
};

struct bucket {
	struct op_queue posted;
	struct message_queue kept;
};

struct fabric {
	struct fid_fabric fid;
	struct ringway_context *context;
	unsigned int users;
};

/**
 * struct domain - the unit of locking and of progress
 * @fid: the program's handle
 * @fabric: its parent
 * @users: how many objects have it as theirs
 * @locks: the program has not promised to keep to one thread at a time
 * @lock: then covers everything in the domain
 * @endpoints: those that are enabled
 * @free_ops: ops that are not in use
 * @ops: all of them, by id
 * @op_count: how many those are
 * @idle_reads: how many reads in a row have found no completion
 */
struct domain {
	struct fid_domain fid;
	struct fabric *fabric;
	unsigned int users;
	bool locks;
	pthread_mutex_t lock;
	LIST_HEAD(, endpoint) endpoints;
	struct op *free_ops;
	struct op **ops;
	size_t op_count;
	unsigned int idle_reads;
};

struct av_entry {
	struct ringway_am_ticket ticket;
	bool in_use;
};

/* An fi_addr_t is an index of @entries. None before @first_free is free. */
struct av {
	struct fid_av fid;
	struct domain *domain;
	unsigned int users;
	struct av_entry *entries;
	size_t capacity;
	size_t first_free;
};

/* The ops themselves are its entries, so it cannot overrun. */
struct cq {
	struct fid_cq fid;
	struct fi_ops_cq ops;
	struct domain *domain;
	struct op *first;
	struct op **end;
	unsigned int users;
	size_t entry_bytes;
	bool can_wait;
	bool signalled;
};

/**
 * struct side - the sending or the receiving half of an endpoint
 * @cq: for its completions
 * @defaults: the flags of calls that take none
 * @forced: FI_COMPLETION, unless completions are selective
 * @fast_addresses: the fast paths take addresses below this
 * @is_open: the endpoint is enabled, and has this half
 */
struct side {
	struct cq *cq;
	uint64_t defaults;
	uint64_t forced;
	size_t fast_addresses;
	bool is_open;
};

/**
 * struct endpoint - a reliable datagram endpoint, on one of the library's
 * @fid: the program's handle
 * @am: the library's
 * @domain: its parent
 * @link: among the domain's, once it is enabled
 * @busy: peers with something to write
 * @tx: for sends
 * @rx: for receives
 * @by_address: the peers of the addresses that have been used, and NULL for the others
 * @address_count: the size of that
 * @posts: how many receives have been posted
 * @wildcards: how many of those that wait are not EXACT
 * @av: its address vector
 * @caps: its capabilities
 * @is_enabled: by fi_enable()
 * @took_long_record: the last poll did, and so may have left more behind it
 * @queued_sends: how many sends have neither completed nor failed
 * @cancel_hint: the id at which the last search of fi_cancel() ended
 * @claimed: messages that only their claimer can receive
 * @buckets: for untagged and tagged messages; see match.h
 * @peers: by rank
 */
struct endpoint {
	struct fid_ep fid;
	struct ringway_endpoint *am;
	struct domain *domain;

	LIST_ENTRY(endpoint) link;
	LIST_HEAD(, peer) busy;
	struct side tx;
	struct side rx;
	struct peer **by_address;
	size_t address_count;
	uint64_t posts;
	size_t wildcards;
	struct av *av;
	uint64_t caps;
	bool is_enabled;
	bool took_long_record;
	size_t queued_sends;
	size_t cancel_hint;
	struct message_queue claimed;
	struct bucket buckets[2][SHAPES][BUCKETS];
	struct peer peers[RINGWAY_AM_MAX_RANKS];
};

/* Each object starts with its handle. */
#define object_of(type, handle) ((struct type *)(handle))

/* Says why at FI_LOG_LEVEL=warn, and gives @error. */
#define refuse(error, format, ...)                                           \
	({                                                                   \
		FI_WARN(&provider, FI_LOG_CORE, format "\n", ##__VA_ARGS__); \
		error;                                                       \
	})

/* provider.c */
extern struct fi_provider provider;
long not_implemented(void);

/* Stands for any call that the provider lacks. Each returns int or ssize_t. */
#define MISSING	     ((void *)not_implemented)
#define FOUR_MISSING MISSING, MISSING, MISSING, MISSING

#define FID_OPS(on_close, on_bind, on_control)                                         \
	{                                                                              \
		.size = sizeof(struct fi_ops), .close = (on_close), .bind = (on_bind), \
		.control = (on_control), .ops_open = MISSING                           \
	}

static inline void hold(unsigned int *users)
{
	__atomic_add_fetch(users, 1, __ATOMIC_RELAXED);
}

static inline void release(unsigned int *users)
{
	__atomic_sub_fetch(users, 1, __ATOMIC_RELEASE);
}

int check_unused(const unsigned int *users, const char *what);
int check_wait_object(enum fi_wait_obj kind);

/* info.c */
int get_info(uint32_t version, const char *node, const char *service, uint64_t flags,
	     const struct fi_info *hints, struct fi_info **result);
const char *unmet_hint(const struct fi_info *hints);
uint64_t granted_caps(uint64_t wanted);

/* eq.c */
int eq_open(struct fid_fabric *fabric, struct fi_eq_attr *attr, struct fid_eq **result,
	    void *context);

/* domain.c */
int domain_open(struct fid_fabric *fabric, struct fi_info *info, struct fid_domain **result,
		void *context);
bool add_ops(struct domain *domain);

static inline void lock_domain(struct domain *domain)
{
	if (domain->locks)
		pthread_mutex_lock(&domain->lock);
}

static inline void unlock_domain(struct domain *domain)
{
	if (domain->locks)
		pthread_mutex_unlock(&domain->lock);
}

/* av.c */
int av_open(struct fid_domain *domain, struct fi_av_attr *attr, struct fid_av **result,
	    void *context);
const struct ringway_am_ticket *av_ticket(const struct av *av, fi_addr_t address);
bool copy_ticket(void *name, size_t *length, const struct ringway_am_ticket *ticket);

/* cq.c */
int cq_open(struct fid_domain *domain, struct fi_cq_attr *attr, struct fid_cq **result,
	    void *context);
void empty_cq(struct cq *self);
const char *explain_error(int error, char *buffer, size_t length);

/* endpoint.c */
int endpoint_open(struct fid_domain *domain, struct fi_info *info, struct fid_ep **result,
		  void *context);
int check_open(const struct endpoint *self, const struct side *side);

/* calls.c */
extern struct fi_ops_msg msg_ops;
extern struct fi_ops_tagged tagged_ops;

/* peers.c */
void init_peers(struct endpoint *self);
int find_peer(struct endpoint *self, fi_addr_t address, struct peer **peer);
void make_busy(struct endpoint *self, struct peer *peer);
void push(struct endpoint *self, struct peer *peer);
int attend(struct endpoint *self, int polled);
void give_up(struct endpoint *self, struct peer *peer, int error, const char *why);
size_t fail_transfers(struct endpoint *self, struct peer *peer, int error);

/* Takes in what has come, and writes what has been waiting for room. */
static __always_inline int progress(struct endpoint *self)
{
	int polled = ringway_am_poll(self->am);

	if (ringway_unlikely(polled < 0 || self->took_long_record || !LIST_EMPTY(&self->busy)))
		return attend(self, polled);
	return 0;
}

/* send.c */
ssize_t send_message(struct endpoint *self, const void *buffer, size_t length, fi_addr_t to,
		     uint64_t tag, uint64_t data, void *context, uint64_t flags);
int push_sends(struct endpoint *self, struct peer *peer);
void finish_send(struct endpoint *self, struct op *op);
int check_put(struct endpoint *self, struct peer *peer, int err);

/* receive.c */
ssize_t receive_message(struct endpoint *self, void *buffer, size_t length, fi_addr_t from,
			uint64_t tag, uint64_t ignore, void *context, uint64_t flags);
ssize_t cancel_receive(fid_t fid, void *context);
void accept_offer(struct endpoint *self, struct peer *peer, struct op *op,
		  const struct announcement *offer);
int push_acceptances(struct endpoint *self, struct peer *peer);

/* arrive.c */
void set_handlers(struct endpoint *self);

#pragma GCC visibility pop

#endif
