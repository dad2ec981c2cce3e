// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A link's life, and how it gets its rank's attention. */
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "core/netlink.h"
#include "core/trace.h"
#include "net/link.h"

/* The log holds a ring's worth of datagrams of about this size. */
#define BYTES_PER_LOG_ENTRY 1024
#define MIN_LOG_ENTRIES	    64

#define GAUGE_NS (200 * NSEC_PER_USEC)

static int allocate_rings(struct ringway_link *link)
{
	const gfp_t gfp = GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_NOWARN;
	u32 ring_bytes = link->ring_bytes, page;
	u32 entries = max_t(u32, rounddown_pow_of_two(ring_bytes / BYTES_PER_LOG_ENTRY),
			    MIN_LOG_ENTRIES);
	void *channels;

	link->shared = __vmalloc(ringway_link_bytes(ring_bytes), gfp);
	link->pages = kvmalloc_array(ring_bytes / PAGE_SIZE, sizeof(*link->pages), gfp);
	link->sender.log = kvmalloc_array(entries, sizeof(*link->sender.log), gfp);
	if (!link->shared || !link->pages || !link->sender.log)
		return -ENOMEM;

	channels = (void *)link->shared + RINGWAY_AM_LINK_BYTES;
	for (page = 0; page < ring_bytes / PAGE_SIZE; page++)
		link->pages[page] = vmalloc_to_page(channels + page * PAGE_SIZE);
	ringway_mirror_init(&link->out, channels, ring_bytes);
	ringway_mirror_init(&link->in, channels + ring_bytes, ring_bytes);
	ringway_sender_init(&link->sender, link->out.capacity, link->sender.log, entries);
	ringway_receiver_init(&link->receiver);
	return 0;
}

/* The caller sets the keys. */
struct ringway_link *ringway_link_create(struct ringway_port *port,
					 const struct ringway_address *peer, u32 ring_bytes)
{
	struct ringway_link *link;
	int err;

	BUILD_BUG_ON(sizeof(*link->shared) > RINGWAY_AM_LINK_BYTES);
	BUILD_BUG_ON(RINGWAY_AM_LINK_BYTES % PAGE_SIZE);
	if (ringway_address_is_v4(peer) != ringway_address_is_v4(&port->udp.address))
		return ERR_PTR(-EAFNOSUPPORT);
	link = kvzalloc(sizeof(*link), GFP_KERNEL_ACCOUNT);
	if (!link)
		return ERR_PTR(-ENOMEM);
	link->port = port;
	link->cookie = ringway_next_cookie();
	link->ring_bytes = ring_bytes;
	spin_lock_init(&link->lock);
	hrtimer_init(&link->timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_SOFT);
	link->timer.function = ringway_link_expired;
	link->timer_at = RINGWAY_NEVER;
	link->path.udp = &port->udp;
	link->path.peer = *peer;
	link->peer_segment = U32_MAX;
	link->timeout = port->timeout;

	err = allocate_rings(link);
	if (!err) {
		link->proven_at = ktime_get_ns();
		local_bh_disable();
		err = ringway_link_find_route(link, link->proven_at);
		local_bh_enable();
	}
	if (err) {
		ringway_link_destroy(link);
		return ERR_PTR(err);
	}
	link->sender.cc.line_rate = port->line_rate;
	ringway_cc_start(&link->sender.cc, READ_ONCE(ringway_cc_chosen));
	return link;
}

/* Until this, the link has carried nothing. @ring_bytes is what the peer's rings can hold. */
void ringway_link_introduce(struct ringway_link *link, u32 from, u32 to, u32 ring_bytes)
{
	ring_bytes = min(ring_bytes, link->ring_bytes);
	ringway_mirror_init(&link->out, link->out.channel, ring_bytes);
	ringway_mirror_init(&link->in, link->in.channel, ring_bytes);
	link->sender.lap = link->out.capacity;
	WRITE_ONCE(link->shared->ring_bytes, ring_bytes);
	link->from = cpu_to_le16(from);
	link->to = cpu_to_le16(to);
	link->introduced = true;
}

/* Nothing else can reach the link. Datagrams that are still queued hold their own pages. */
void ringway_link_destroy(struct ringway_link *link)
{
	hrtimer_cancel(&link->timer);
	ringway_path_forget(&link->path);
	kvfree(link->sender.log);
	kvfree(link->pages);
	vfree(link->shared);
	kvfree_sensitive(link, sizeof(*link));
}

static void wake_if_asleep(const struct ringway_port_owner *owner)
{
	/* Either a rank that is going to sleep sees the news, or its flag is seen here. */
	smp_mb();
	if (READ_ONCE(owner->doorbell->asleep))
		owner->wake(owner->data);
}

/* Step 4 of sending, in <linux/ringway_am.h>. */
void ringway_link_ring(struct ringway_link *link, bool even_if_watched)
{
	const struct ringway_port_owner *owner = &link->port->owner;

	if (link->leaving)
		return;
	/* Either a rank that stops watching sees the records, or that is seen here. */
	smp_mb();
	if (!even_if_watched && READ_ONCE(owner->doorbell->watched[link->rank]))
		return;
	/* The bell must not overtake the news. */
	smp_store_release(&owner->doorbell->bells[link->rank], 1);
	/* Nor may the summary overtake the bell. */
	smp_store_release(&owner->doorbell->rung, 1);
	wake_if_asleep(owner);
}

/* After the peer has given room, or its congestion has changed. */
void ringway_link_wake_stalled(struct ringway_link *link)
{
	if (link->leaving)
		return;
	/* Either a rank that is going to sleep sees the room, or its stall is seen here. */
	smp_mb();
	if (READ_ONCE(link->out.channel->stalled))
		wake_if_asleep(&link->port->owner);
}

void ringway_link_settle(struct ringway_link *link)
{
	WRITE_ONCE(link->settled, true);
	wake_up_interruptible(&link->port->settled);
}

/* Does nothing unless @state is a step forward. */
void ringway_link_set_state(struct ringway_link *link, enum ringway_link_state state)
{
	lockdep_assert_held(&link->lock);
	if (ringway_link_has_ended(link) || state == link->state)
		return;

	trace_ringway_net_state(link->port->rank, link->rank, state);
	link->state = state;
	/* A rank that sees the link ended must see all that the peer sent. */
	smp_store_release(&link->shared->state, state);
	if (ringway_link_has_ended(link)) {
		/* A rank that sees the flag must see why. */
		smp_store_release(&link->shared->doorbell.gone, 1);
		ringway_link_settle(link);
	}
	ringway_link_ring(link, true);
	/* Freeing waits for a grace period, and with it for this link's lock. */
	if (ringway_link_has_ended(link))
		ringway_port_put(link->port);
}

/* From now on the link ends once @patience has passed without a delivery. */
void ringway_link_leave(struct ringway_link *link, u64 patience)
{
	spin_lock_bh(&link->lock);
	link->timeout = min(link->timeout, patience);
	if (!link->leaving) {
		link->collectives = READ_ONCE(link->port->owner.doorbell->collectives);
		link->leaving = true;
		link->gather_until = 0;
	}
	/* A job sends nothing before all have answered, so a peer that has not is owed nothing. */
	if (link->state == RINGWAY_LINK_CONNECTING && !link->door)
		ringway_link_set_state(link, RINGWAY_LINK_CLOSED);
	ringway_link_run(link, ktime_get_ns());
	spin_unlock_bh(&link->lock);
}

void ringway_link_abort(struct ringway_link *link)
{
	spin_lock_bh(&link->lock);
	ringway_link_set_state(link, RINGWAY_LINK_CLOSED);
	spin_unlock_bh(&link->lock);
}

/* Returns bytes a second, over the last period that was long enough to tell. */
u64 ringway_gauge_read(struct ringway_gauge *gauge, const atomic64_t *bytes, u64 now)
{
	if (now - gauge->time >= GAUGE_NS) {
		u64 count = atomic64_read(bytes);

		gauge->rate = mul_u64_u64_div_u64(count - gauge->bytes, NSEC_PER_SEC,
						  now - gauge->time);
		gauge->bytes = count;
		gauge->time = now;
	}
	return gauge->rate;
}
