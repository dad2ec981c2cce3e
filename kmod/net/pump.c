// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Runs a link: after a push, a datagram or its timer, it sends what may go and
 * sets the next deadline.
 *
 * A lone message leaves in its sender's own push. When pushes follow each other
 * closely with no answer between them, the link gathers: the timer collects the
 * ring, so that messages share datagrams and their sender makes no system call.
 */
#include "net/link.h"

#define GATHER_NS (25 * NSEC_PER_USEC)

/* Bounds the time with bottom halves off. */
#define BURSTS_PER_RUN 32

#define MAX_KEEP_ALIVE_NS NSEC_PER_SEC
#define MIN_ASK_NS	  (50 * NSEC_PER_USEC)
#define MAX_ASK_NS	  (20 * NSEC_PER_MSEC)

static void collect(struct ringway_link *link)
{
	int count = ringway_mirror_collect(&link->out, &link->sender);

	if (unlikely(count < 0))
		ringway_link_set_state(link, RINGWAY_LINK_BROKEN);
	else
		link->gathered += count;
}

/* Returns false if it had to stop with more to send. */
static bool send_data(struct ringway_link *link, u64 now)
{
	struct ringway_sender *sender = &link->sender;
	unsigned int budget = BURSTS_PER_RUN;
	struct ringway_burst burst;

	do {
		if (!link->settled && ringway_mirror_has_news(&link->out))
			collect(link);
		if (!ringway_sender_has_data(sender) || unlikely(ringway_link_has_ended(link)))
			return true;
		if (!link->routed)
			ringway_link_find_route(link, now);
		if (!ringway_sender_next(sender, now, &burst))
			return true;
		ringway_link_send_burst(link, &burst);
		link->credited_at = now;
		/* Sending takes time, which must not pass for a queue. */
		if (ringway_sender_has_data(sender))
			now = ktime_get_ns();
	} while (--budget);
	return false;
}

/* Returns false if a record slipped in while the flag was being cleared. */
static bool show_polled(struct ringway_link *link)
{
	bool polled = link->gather_until || ringway_sender_has_data(&link->sender);

	if (polled == link->polled)
		return true;
	link->polled = polled;
	WRITE_ONCE(link->shared->polled, polled);
	/* Either the rank sees the flag clear and pushes, or its record is seen here. */
	smp_mb();
	return polled || !ringway_mirror_has_news(&link->out);
}

/* Whether the rank may be waiting for news of room or congestion that no report is bringing. */
static bool needs_credit(const struct ringway_link *link)
{
	if (link->leaving || ringway_sender_has_data(&link->sender))
		return false;
	return link->peer_congested ||
	       link->out.end - link->out.released >= link->out.capacity / 8 * 3;
}

static u64 keep_alive(const struct ringway_link *link)
{
	return min_t(u64, link->timeout / 8, MAX_KEEP_ALIVE_NS);
}

/* A receiver makes no system call, so its module has to be asked what it has released. */
static u64 next_ping(const struct ringway_link *link)
{
	const struct ringway_sender *sender = &link->sender;
	u64 since = sender->awaited_since;

	if (ringway_sender_is_waiting(sender))
		return min_t(u64, ringway_sender_ping_at(sender), since + MAX_KEEP_ALIVE_NS);
	if (unlikely(link->state == RINGWAY_LINK_CONNECTING || link->settled))
		return 0;
	if (needs_credit(link))
		return since + clamp_t(u64, (since - min(link->credited_at, since)) / 2, MIN_ASK_NS,
				       MAX_ASK_NS);
	return link->proven_at + keep_alive(link);
}

/* The timer is left alone if it comes early enough: most deadlines move before they are due. */
static void set_timer(struct ringway_link *link, u64 now, u64 deadline)
{
	/* One that is in the past would run again before anything else could. */
	deadline = max_t(u64, deadline, now + NSEC_PER_USEC);
	if (deadline >= link->timer_at)
		return;
	link->timer_at = deadline;
	hrtimer_start(&link->timer, ns_to_ktime(deadline), HRTIMER_MODE_ABS_SOFT);
}

static void run_live(struct ringway_link *link, u64 now)
{
	const struct ringway_cc_algorithm *algorithm = READ_ONCE(ringway_cc_chosen);
	struct ringway_sender *sender = &link->sender;
	bool done = true;
	u64 ping_at;

	if (unlikely(sender->cc.algorithm != algorithm)) {
		ringway_cc_start(&sender->cc, algorithm);
		sender->send_at = 0;
	}
	if (unlikely(sender->loss_at <= now))
		ringway_sender_find_losses(sender, now);
	if (likely(link->state == RINGWAY_LINK_UP))
		done = send_data(link, now) && show_polled(link);
	if (unlikely(link->leaving) && done && !link->settled && sender->acked == sender->tail &&
	    !ringway_mirror_has_news(&link->out))
		ringway_link_settle(link);

	ping_at = next_ping(link);
	if (ping_at <= now) {
		ringway_link_send_report(link, now, true);
		ping_at = next_ping(link);
	} else if (link->receiver.report_at <= now) {
		ringway_link_send_report(link, now, false);
	}

	ping_at = min3(ping_at, link->receiver.report_at, link->proven_at + link->timeout);
	set_timer(link, now,
		  done ? min3(ping_at, ringway_sender_deadline(sender),
			      link->gather_until ?: RINGWAY_NEVER) :
			 now + GATHER_NS);
}

void ringway_link_run(struct ringway_link *link, u64 now)
{
	lockdep_assert_held(&link->lock);
	link->routed = false;
	if (likely(!ringway_link_has_ended(link)))
		run_live(link, now);
}

void ringway_link_push(struct ringway_link *link)
{
	u64 now;

	spin_lock_bh(&link->lock);
	now = ktime_get_ns();
	if (now - link->pushed_at < GATHER_NS && !link->polled) {
		link->gather_until = now + GATHER_NS;
		link->gathered = 0;
	}
	link->pushed_at = now;
	ringway_link_run(link, now);
	spin_unlock_bh(&link->lock);
}

/* Gathering that finds next to nothing only adds delay. */
static void review_gathering(struct ringway_link *link, u64 now)
{
	if (!link->settled && link->state == RINGWAY_LINK_UP)
		collect(link);
	link->gather_until = link->gathered > 2 ? now + GATHER_NS : 0;
	link->gathered = 0;
	link->pushed_at = 0;
}

/*
 * A timer that is very late means that this CPU stood still, as in a paused
 * virtual machine. The peer was not asked meanwhile, so it has not been silent.
 */
static void excuse_standstill(struct ringway_link *link, u64 now)
{
	u64 due = max(link->timer_at, link->proven_at);

	if (unlikely(now > due && now - due > keep_alive(link)))
		link->proven_at += now - due;
}

enum hrtimer_restart ringway_link_expired(struct hrtimer *timer)
{
	struct ringway_link *link = container_of(timer, struct ringway_link, timer);
	u64 now;

	spin_lock(&link->lock);
	now = ktime_get_ns();
	excuse_standstill(link, now);
	link->timer_at = RINGWAY_NEVER;
	if (now - link->proven_at >= link->timeout)
		ringway_link_set_state(link, RINGWAY_LINK_SILENT);
	else if (link->gather_until && link->gather_until <= now)
		review_gathering(link, now);
	ringway_link_run(link, now);
	spin_unlock(&link->lock);
	return HRTIMER_NORESTART;
}
