// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Waiting: poll for a while, then arm and sleep. */
#include <linux/membarrier.h>
#include <poll.h>
#include <sched.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "am.h"
#include "clock.h"

#define NEVER INT64_MAX

#define POLLS_PER_ROUND	      256
#define ROUNDS_BETWEEN_CLOCKS 16

int64_t ringway_am_deadline(int timeout_ms)
{
	return timeout_ms < 0 ? NEVER : ringway_now_ns() + timeout_ms * NS_PER_MS;
}

/* Sleeps until @fd is readable or a signal comes. Returns -ETIMEDOUT, unexplained, if too late. */
int ringway_am_sleep(int fd, int64_t deadline)
{
	struct pollfd endpoint = { fd, POLLIN };
	int64_t left = deadline - ringway_now_ns();
	struct timespec timeout = { left / NS_PER_SECOND, left % NS_PER_SECOND };

	if (left <= 0)
		return -ETIMEDOUT;
	if (ppoll(&endpoint, 1, deadline == NEVER ? NULL : &timeout, NULL) < 0 && errno != EINTR)
		return ringway_fail_errno("cannot sleep");
	return 0;
}

static void show_stall(struct outbound *out)
{
	if (out->stall_shown != out->stalled)
		poke(&out->channel->stalled, out->stalled);
	out->stall_shown = out->stalled;
}

static bool stall_has_ended(struct peer *peer)
{
	struct outbound *out = &peer->out;

	if (!out->stalled || (ringway_am_peek(&out->channel->released) == out->seen_released &&
			      ringway_am_peek(&peer->doorbell->congested) == out->seen_congested))
		return false;
	out->stalled = false;
	return true;
}

/* Shows the rank asleep, and then returns 1 if there is something to do after all. */
static int arm(struct endpoint *self)
{
	struct peer *const end = self->peers + self->fast.size;
	bool busy = false;
	struct peer *peer;

	poke(&self->doorbell->asleep, 1);
	if (ringway_am_peek(&self->doorbell->rung))
		return 1;
	ringway_am_unwatch_all(self);
	for (peer = self->peers; peer < end; peer++)
		show_stall(&peer->out);

	/*
	 * This puts a fence between each sender's publishing and its look at the
	 * flags: either it sees them set, or the looks below see its message.
	 */
	if (syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL_EXPEDITED, 0, 0))
		return ringway_fail_errno("cannot prepare to sleep: membarrier");

	for (peer = self->peers; peer < end; peer++) {
		ringway_am_ring_for_news(self, peer);
		busy |= stall_has_ended(peer);
	}
	self->room_came |= busy;
	return busy || ringway_am_peek(&self->doorbell->rung);
}

int ringway_am_arm(struct ringway_endpoint *endpoint)
{
	struct endpoint *self = endpoint_of(endpoint);
	int ret = ringway_am_check_may_wait(self) ?: ringway_am_send_queued(self);

	if (!ret)
		ret = arm(self);
	if (ret < 0 || (!ret && !self->room_came && self->departures_told == self->departures_seen))
		return ret;
	self->room_came = false;
	/* Clearing the flag would not do: epoll looks at a file only after a wake-up. */
	return ringway_am_wake(self, &self->peers[endpoint->rank]) ?: 1;
}

static int doze(struct endpoint *self, struct patience *patience)
{
	int ret = arm(self);

	if (!ret)
		ret = ringway_am_sleep(self->group.fd, patience->deadline ?: NEVER);
	poke(&self->doorbell->asleep, 0);
	patience->tired = false;
	patience->idle_rounds = 0;
	return ret > 0 || ret == -ETIMEDOUT ? 0 : ret;
}

/* Polls until something happens, for one round at most. */
static int spin(struct endpoint *self, const struct patience *patience)
{
	int polls = self->crowded ? 1 : POLLS_PER_ROUND, ret;

	/* The rank that is awaited may need this very CPU. */
	if (self->crowded && patience->idle_rounds)
		sched_yield();
	self->moved = false;
	do
		ret = ringway_am_poll_fast(&self->fast, false);
	while (!ret && !self->moved && --polls);
	return ret;
}

static void count_idle_round(struct endpoint *self, struct patience *patience)
{
	if (++patience->idle_rounds % ROUNDS_BETWEEN_CLOCKS || self->spin_us < 0)
		return;
	if (patience->idle_rounds == ROUNDS_BETWEEN_CLOCKS)
		patience->bedtime = ringway_now_ns() + self->spin_us * NS_PER_US;
	patience->tired = ringway_now_ns() >= patience->bedtime;
}

static int check_time(struct patience *patience)
{
	if (patience->timeout_ms < 0)
		return 0;
	if (!patience->deadline)
		patience->deadline = ringway_am_deadline(patience->timeout_ms);
	if (ringway_now_ns() < patience->deadline)
		return 0;
	return ringway_fail(-ETIMEDOUT, "timed out after %d ms", patience->timeout_ms);
}

/*
 * One round of waiting. The caller checks what it waits for before each round,
 * and a round sleeps only at its start, so no sleep follows unchecked progress.
 */
int ringway_am_await(struct endpoint *self, struct patience *patience)
{
	int ret = 0;

	if (ringway_unlikely(self->collective > self->last_collective))
		return -EPIPE;
	if (ringway_unlikely(!SLIST_EMPTY(&self->gathering)))
		ret = ringway_am_push_gathered(self);
	if (ringway_unlikely(patience->tired) && !ret)
		ret = doze(self, patience);

	if (!ret)
		ret = spin(self, patience);
	if (ret < 0)
		return ret;

	patience->delivered = ret;
	if (self->moved)
		patience->idle_rounds = 0;
	else
		count_idle_round(self, patience);
	return check_time(patience);
}

/* For a wait on any rank: fails for a new departure, or if nobody is left to send. */
int ringway_am_check_anyone(struct endpoint *self, int timeout_ms)
{
	struct peer *own = &self->peers[self->fast.rank];
	unsigned int gone = self->departures_seen;

	if (self->departures_told < gone)
		return ringway_am_tell_departure(self);
	if (gone < self->fast.size - 1 || self->group.gains_peers ||
	    !TAILQ_EMPTY(&own->out.queue) || ringway_am_peek(&self->doorbell->rung) ||
	    ringway_am_ring_for_news(self, own))
		return 0;
	if (gone)
		return ringway_am_blame(self, self->departures[gone - 1]);
	if (timeout_ms < 0)
		return ringway_fail(-EDEADLK, "the job's only rank would wait for ever");
	return 0;
}

int ringway_am_wait(struct ringway_endpoint *endpoint, int timeout_ms)
{
	struct endpoint *self = endpoint_of(endpoint);
	struct patience patience = { timeout_ms };
	int err = ringway_am_check_may_wait(self);

	while (!patience.delivered && !err) {
		err = ringway_am_check_anyone(self, timeout_ms);
		if (!err)
			err = ringway_am_await(self, &patience);
	}
	return patience.delivered ?: err;
}

void ringway_am_set_spin(struct ringway_endpoint *endpoint, int microseconds)
{
	endpoint_of(endpoint)->spin_us = microseconds;
}
