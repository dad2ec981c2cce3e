// SPDX-License-Identifier: GPL-2.0 OR MIT
/* An endpoint's peers: finding them, writing what they are owed, and losing them. */
#include "match.h"

/* Closes the fast path of sends. */
#define NO_CREDIT INT32_MIN

/* A poll takes one long record from each peer. This many empty a ring, and end under a flood. */
#define MAX_POLLS 64

void init_peers(struct endpoint *self)
{
	for (unsigned int rank = 0; rank < count_of(self->peers); rank++) {
		struct peer *peer = &self->peers[rank];

		peer->rank = rank;
		peer->credit = CREDIT_BYTES;
		TAILQ_INIT(&peer->sending);
		TAILQ_INIT(&peer->offered);
		TAILQ_INIT(&peer->unconfirmed);
		TAILQ_INIT(&peer->accepting);
		TAILQ_INIT(&peer->accepted);
	}
}

static int cover_addresses(struct endpoint *self, size_t count)
{
	struct peer **peers = reallocarray(self->by_address, count, sizeof(*peers));
	size_t fast = self->domain->locks ? 0 : count;

	if (!peers)
		return refuse(-FI_ENOMEM, "no memory for %zu addresses", count);
	memset(peers + self->address_count, 0, (count - self->address_count) * sizeof(*peers));
	self->by_address = peers;
	self->address_count = count;
	/* With locks the fast paths read these unlocked, so they must never change. */
	if (fast && self->tx.is_open)
		self->tx.fast_addresses = fast;
	if (fast && self->rx.is_open && self->caps & FI_DIRECTED_RECV)
		self->rx.fast_addresses = fast;
	return 0;
}

/* Connects at an address's first use. A peer that has sent already keeps its rank. */
int find_peer(struct endpoint *self, fi_addr_t address, struct peer **peer)
{
	const struct ringway_am_ticket *ticket;
	int rank;

	*peer = address < self->address_count ? self->by_address[address] : NULL;
	if (*peer)
		return 0;
	ticket = av_ticket(self->av, address);
	if (!ticket)
		return -FI_EINVAL;
	if (address >= self->address_count && cover_addresses(self, self->av->capacity))
		return -FI_ENOMEM;
	rank = ringway_am_connect(self->am, ticket);
	if (rank < 0)
		return refuse(rank, "cannot use address %ju: %s", (uintmax_t)address,
			      ringway_last_error());
	*peer = &self->peers[rank];
	self->by_address[address] = *peer;
	return 0;
}

void make_busy(struct endpoint *self, struct peer *peer)
{
	if (!peer->is_busy)
		LIST_INSERT_HEAD(&self->busy, peer, busy);
	peer->is_busy = true;
}

static int push_report(struct endpoint *self, struct peer *peer)
{
	int err;

	if (!peer->report_due)
		return 0;
	err = ringway_am_try_send(self->am, peer->rank, REPORT, &peer->report,
				  sizeof(peer->report));
	if (!err) {
		peer->report = (struct report){};
		peer->report_due = false;
	}
	return err;
}

/* Writes what there is room for. */
void push(struct endpoint *self, struct peer *peer)
{
	int err = push_report(self, peer) ?: push_acceptances(self, peer) ?: push_sends(self, peer);

	if (err == -EAGAIN) {
		make_busy(self, peer);
		return;
	}
	if (peer->is_busy)
		LIST_REMOVE(peer, busy);
	peer->is_busy = false;
	check_put(self, peer, err);
}

static size_t fail_sends(struct endpoint *self, struct op_queue *queue, int error)
{
	size_t count = 0;

	for (; !TAILQ_EMPTY(queue); count++) {
		struct op *op = dequeue(TAILQ_FIRST(queue));

		op->error = error;
		finish_send(self, op);
	}
	return count;
}

static size_t fail_receives(struct endpoint *self, struct op_queue *queue, int error)
{
	size_t count = 0;

	for (; !TAILQ_EMPTY(queue); count++)
		fail_receive(self, dequeue(TAILQ_FIRST(queue)), error);
	return count;
}

static size_t fail_landing(struct endpoint *self, struct peer *peer, int error)
{
	struct landing landing = peer->landing;

	peer->landing = (struct landing){};
	if (landing.message)
		landing.message->is_lost = true;
	if (landing.op)
		fail_receive(self, landing.op, error);
	return !!landing.op;
}

/* Fails and counts the sends to @peer, and the receives that have matched its messages. */
size_t fail_transfers(struct endpoint *self, struct peer *peer, int error)
{
	size_t count;

	peer->error = error;
	peer->credit = NO_CREDIT;
	count = fail_sends(self, &peer->unconfirmed, error);
	count += fail_sends(self, &peer->offered, error);
	count += fail_sends(self, &peer->sending, error);
	count += fail_landing(self, peer, error);
	count += fail_receives(self, &peer->accepted, error);
	return count + fail_receives(self, &peer->accepting, error);
}

/* Fails and counts all that depends on @peer. Its whole messages can still be received. */
static size_t fail_peer(struct endpoint *self, struct peer *peer, int error)
{
	size_t count;

	if (peer->error)
		return 0;
	count = fail_transfers(self, peer, error);
	return count + fail_posted(self, peer, error);
}

/* Once a record is lost, later ones would be out of order. So both ends stop. */
void give_up(struct endpoint *self, struct peer *peer, int error, const char *why)
{
	if (peer->error)
		return;
	FI_WARN(&provider, FI_LOG_EP_DATA, "giving peer %u up: %s\n", peer->rank, why);
	fail_peer(self, peer, error);
	peer->report.gave_up = true;
	peer->report_due = true;
	make_busy(self, peer);
}

/* The rest of progress(), after a poll that gave @polled. */
int attend(struct endpoint *self, int polled)
{
	struct peer *peer, *next;

	for (int polls = 1; polled > 0 && self->took_long_record && polls < MAX_POLLS; polls++) {
		self->took_long_record = false;
		polled = ringway_am_poll(self->am);
	}
	self->took_long_record = false;

	if (polled == -EPIPE) {
		peer = &self->peers[ringway_am_departed(self->am)];
		if (fail_peer(self, peer, FI_EHOSTUNREACH))
			FI_WARN(&provider, FI_LOG_EP_DATA, "%s\n", ringway_last_error());
	} else if (polled < 0) {
		return refuse(polled, "%s", ringway_last_error());
	}
	for (peer = LIST_FIRST(&self->busy); peer; peer = next) {
		next = LIST_NEXT(peer, busy);
		push(self, peer);
	}
	return 0;
}
