// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Decides which channels to look at, and notices departures.
 *
 * A poll looks at the doorbell and at a few watched channels, whatever the size
 * of the group. A channel is watched from its first bell until it goes quiet.
 */
#include "am.h"

#define POLLS_BETWEEN_CHORES 8192

/* The steps that one channel gets in one poll, so that a flood holds up no other. */
#define STEPS_PER_VISIT 64

static struct ringway_am_watch watch_of(const struct peer *peer)
{
	const struct inbound *in = &peer->in;

	return (struct ringway_am_watch){ in->head, &in->express[RINGWAY_AM_SLOT(in->turn)].header,
					  peer->out.route };
}

static bool has_news(const struct peer *peer)
{
	struct ringway_am_watch watch = watch_of(peer);

	return ringway_am_peek(watch.record) | ringway_am_peek(watch.express);
}

/* Rings on @peer's behalf if its channel is not empty, and returns whether it did. */
bool ringway_am_ring_for_news(struct endpoint *self, struct peer *peer)
{
	if (!peer->in.opened || !has_news(peer))
		return false;
	poke(&self->doorbell->bells[peer->rank], 1);
	poke(&self->doorbell->rung, 1);
	return true;
}

static void watch(struct endpoint *self, struct peer *peer)
{
	unsigned int index = self->fast.watch_count++;

	self->watched[index] = peer;
	peer->in.watch = &self->fast.watches[index];
	*peer->in.watch = watch_of(peer);
	peer->in.quiet_spells = 0;
	poke(&self->doorbell->watched[peer->rank], 1);
}

static void unwatch(struct endpoint *self, unsigned int index)
{
	unsigned int last = --self->fast.watch_count;
	struct peer *peer = self->watched[index];

	poke(&self->doorbell->watched[peer->rank], 0);
	self->watched[index] = self->watched[last];
	self->watched[index]->in.watch = peer->in.watch;
	peer->in.watch = NULL;
	self->fast.watches[index] = self->fast.watches[last];
	ringway_am_ring_for_news(self, peer);
}

void ringway_am_unwatch_all(struct endpoint *self)
{
	while (self->fast.watch_count)
		unwatch(self, 0);
}

/*
 * Without a fence on its side, a sender can publish and still see the old flag.
 * So a quiet channel loses its flag one spell before it loses its watch, and in
 * case even that is too soon, each spell looks at one more channel unprompted.
 */
static void do_chores(struct endpoint *self)
{
	for (unsigned int index = self->fast.watch_count; index--;) {
		struct peer *peer = self->watched[index];

		if (++peer->in.quiet_spells == 2)
			poke(&self->doorbell->watched[peer->rank], 0);
		else if (peer->in.quiet_spells == 3)
			unwatch(self, index);
	}
	self->sweep = (self->sweep + 1) % self->fast.size;
	ringway_am_ring_for_news(self, &self->peers[self->sweep]);
}

/* What one poll has done. An error on one channel does not stop the others. */
struct tally {
	int count;
	int err;
};

static inline bool add_up(struct tally *tally, int result)
{
	if (ringway_unlikely(result < 0))
		tally->err = result;
	else
		tally->count += result;
	return result >= 0;
}

/* After the last handler of a poll. The program hears only of its own messages. */
static inline void leave_handlers(struct endpoint *self, struct tally *tally)
{
	self->in_handler = false;
	tally->count -= self->own_messages;
	self->own_messages = 0;
	if (ringway_unlikely(self->has_deferred))
		ringway_am_install_deferred(self);
}

static inline void visit(struct endpoint *self, struct peer *peer, struct tally *tally)
{
	int steps = STEPS_PER_VISIT, result;

	do
		result = ringway_am_deliver(self, peer);
	while (add_up(tally, result) && !result && --steps && has_news(peer));
}

static inline void renew_watch(struct endpoint *self, struct peer *peer)
{
	*peer->in.watch = watch_of(peer);
	if (ringway_unlikely(peer->in.quiet_spells >= 2))
		poke(&self->doorbell->watched[peer->rank], 1);
	peer->in.quiet_spells = 0;
}

static inline void visit_watch(struct endpoint *self, unsigned int index, struct tally *tally)
{
	visit(self, self->watched[index], tally);
	renew_watch(self, self->watched[index]);
}

/*
 * A short cut for a receive of up to a word: looks at @peer's channel alone for
 * a moment, and returns whether it has taken the message from there.
 */
bool ringway_am_catch_word(struct endpoint *self, struct peer *peer, unsigned int number,
			   size_t length, __u64 *word)
{
	int polls = self->crowded ? 1 : RINGWAY_AM_ANSWER_POLLS;

	if (!peer->in.watch || !TAILQ_EMPTY(&self->handlers[number].kept))
		return false;
	while (!ringway_am_has_news(peer->in.watch))
		if (!--polls)
			return false;
	if (!ringway_am_take_word(peer, number, length, word))
		return false;
	renew_watch(self, peer);
	return true;
}

static inline void visit_watches(struct endpoint *self, unsigned int index, struct tally *tally)
{
	for (; index < self->fast.watch_count; index++)
		if (has_news(self->watched[index]))
			visit_watch(self, index, tally);
}

/* Polls the watch at @index, which has news, and those after it. */
int ringway_am_poll_from(struct ringway_endpoint *endpoint, unsigned int index)
{
	struct endpoint *self = endpoint_of(endpoint);
	struct tally tally = {};

	if (ringway_unlikely(self->in_handler))
		return ringway_am_check_may_wait(self);
	self->in_handler = true;
	visit_watch(self, index, &tally);
	visit_watches(self, index + 1, &tally);
	leave_handlers(self, &tally);
	return tally.count ?: tally.err;
}

/* Delivers the last of what @peer sent. Returns whether it could. */
static bool see_off(struct endpoint *self, struct peer *peer, struct tally *tally)
{
	while (peer->in.opened && has_news(peer))
		if (!add_up(tally, ringway_am_deliver(self, peer)))
			return false;

	if (peer->in.watch)
		unwatch(self, peer->in.watch - self->fast.watches);
	ringway_am_drop_assembly(self, peer);
	ringway_am_drop_queue(self, peer);
	peer->departed = true;
	self->moved = true;
	self->departures[self->departures_seen++] = peer->rank;
	self->fast.countdown = 0;
	self->last_collective = MIN(self->last_collective,
				    ringway_am_peek(&peer->doorbell->collectives));
	ringway_am_retire_peer(self, peer);
	return true;
}

/* The rings of a link that was gained grow when it comes up, which ends a stall. */
static void resize_link(struct endpoint *self, struct peer *peer)
{
	size_t old = peer->capacity;

	ringway_am_size_link(peer);
	self->room_came |= peer->capacity != old && peer->out.stalled;
}

static void answer_bell(struct endpoint *self, struct peer *peer, struct tally *tally)
{
	bool in_roster = !peer->place.link && !peer->control.start;

	if (peer->departed)
		return;
	peer->in.opened = true;
	/* Its last records must not be read before the flag. */
	if (!in_roster && __atomic_load_n(&peer->doorbell->gone, __ATOMIC_ACQUIRE)) {
		if (!see_off(self, peer, tally))
			ringway_am_ring_for_news(self, peer);
		return;
	}
	if (peer->place.link)
		resize_link(self, peer);
	if (peer->in.watch)
		return;
	if (self->fast.watch_count < RINGWAY_AM_MAX_WATCHES) {
		watch(self, peer);
		return;
	}
	visit(self, peer, tally);
	ringway_am_ring_for_news(self, peer);
}

static void answer_bells(struct endpoint *self, struct tally *tally)
{
	__u8 *bells = self->doorbell->bells, *end = bells + self->fast.size;

	for (__u8 *bell = bells; (bell = memchr(bell, 1, end - bell)); bell++) {
		/* The channel must not be read before the bell is clear, or a ring is lost. */
		__atomic_exchange_n(bell, 0, __ATOMIC_ACQ_REL);
		answer_bell(self, &self->peers[bell - bells], tally);
	}
}

static void answer_doorbell(struct endpoint *self, struct tally *tally)
{
	const struct ringway_am_roster *roster = &self->group.control->roster;
	unsigned int departed, peers;

	/* Bells and roster must not be read before the flag is clear, or a ring is lost. */
	__atomic_exchange_n(&self->doorbell->rung, 0, __ATOMIC_ACQ_REL);
	/* Before the bells, so that they include the last ones of these ranks. */
	departed = __atomic_load_n(&roster->departed, __ATOMIC_ACQUIRE);
	/* The module must not be asked for a peer before it shows one. */
	peers = __atomic_load_n(&roster->peers, __ATOMIC_ACQUIRE);
	if (ringway_unlikely(peers >= self->fast.size) &&
	    !add_up(tally, ringway_am_gain_peers(self, peers)))
		poke(&self->doorbell->rung, 1);
	answer_bells(self, tally);

	for (; self->roster_seen < departed; self->roster_seen++) {
		unsigned int seat = roster->departures[self->roster_seen];

		if (!see_off(self, &self->peers[ringway_am_rank_in_seat(&self->group, seat)],
			     tally)) {
			poke(&self->doorbell->rung, 1);
			break;
		}
	}
}

/* Whether every poll has to come to the library, for now. */
static bool needs_attention(const struct endpoint *self)
{
	return !LIST_EMPTY(&self->queueing) || self->doorbell->congested ||
	       self->departures_told < self->departures_seen;
}

/* Does all that can be done without waiting. Returns how many messages it delivered. */
static int progress(struct endpoint *self)
{
	struct tally tally = {};

	self->in_handler = true;
	if (ringway_am_peek(&self->doorbell->rung))
		answer_doorbell(self, &tally);
	visit_watches(self, 0, &tally);
	leave_handlers(self, &tally);

	if (ringway_unlikely(self->fast.countdown <= 0)) {
		add_up(&tally, ringway_am_send_queued(self));
		if (needs_attention(self)) {
			self->fast.countdown = 0;
		} else {
			do_chores(self);
			self->fast.countdown = POLLS_BETWEEN_CHORES;
		}
	}
	return tally.count ?: tally.err;
}

/* Fails for the oldest departure that the program has not been told of. */
int ringway_am_tell_departure(struct endpoint *self)
{
	if (self->departures_told == self->departures_seen)
		return 0;
	return ringway_am_blame(self, self->departures[self->departures_told++]);
}

int ringway_am_poll_slow(struct ringway_endpoint *endpoint, bool tell)
{
	struct endpoint *self = endpoint_of(endpoint);
	int ret = ringway_am_check_may_wait(self);

	/* First, so that a flood from other ranks cannot hide a departure. */
	if (!ret && tell)
		ret = ringway_am_tell_departure(self);
	if (!ret)
		ret = progress(self);
	return !ret && tell ? ringway_am_tell_departure(self) : ret;
}
