// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Links that only one side has asked for.
 *
 * Each side sends hellos until its link is up. The first that comes from a key
 * makes a link if there is none, and introduces the peer to it. A port keeps its
 * links, ended or not, so a later one from that key changes nothing.
 */
#include <linux/memcontrol.h>
#include <linux/random.h>
#include <linux/sched/mm.h>
#include <net/inet_ecn.h>

#include "net/door.h"

struct hello_datagram {
	struct ringway_wire_header header;
	struct ringway_hello hello;
};

/* A hello is signed as a report is. Each other use of a ticket's key hashes another length. */
static_assert(sizeof(struct hello_datagram) == sizeof(struct ringway_datagram));

static __le64 tag_of(const struct hello_datagram *datagram, const siphash_key_t *key)
{
	return ringway_wire_tag(&datagram->header, (const void *)&datagram->hello, key);
}

static void toggle_mask(struct ringway_hello *hello, const siphash_key_t *key)
{
	for (int i = 0; i < ARRAY_SIZE(hello->ticket.key); i++)
		hello->ticket.key[i] ^= cpu_to_le64(
			siphash_2u64(le64_to_cpu(hello->nonce), i, key));
}

/* One for each direction, because both ends may have the same number for each other. */
static siphash_key_t flow_key(const struct ringway_ticket *from, const struct ringway_ticket *to)
{
	siphash_key_t sender = ringway_ticket_key(from), receiver = ringway_ticket_key(to), key;

	for (int i = 0; i < ARRAY_SIZE(key.key); i++)
		key.key[i] = siphash_4u64(sender.key[0], sender.key[1], i, 0, &receiver);
	return key;
}

/* Returns a link for ringway_port_add_link(), whose rings have at most @ring_bytes. */
struct ringway_link *ringway_door_make_link(struct ringway_door *door,
					    const struct ringway_ticket *ticket, u32 ring_bytes)
{
	struct ringway_address address = ringway_ticket_address(ticket);
	struct ringway_port *port = door->port;
	u32 offer = ringway_ring_offer(port->ring_bytes, door->full_rings,
				       READ_ONCE(port->link_count) + 1);
	struct ringway_link *link = ringway_link_create(port, &address, min(offer, ring_bytes));

	if (IS_ERR(link))
		return link;
	link->door = door;
	link->ticket = *ticket;
	link->send_key = flow_key(&door->ticket, ticket);
	link->receive_key = flow_key(ticket, &door->ticket);
	return link;
}

/* With the link's lock, and a route. */
void ringway_door_greet(struct ringway_link *link)
{
	struct sk_buff *skb = ringway_path_alloc(&link->path, sizeof(struct hello_datagram));
	siphash_key_t key = ringway_ticket_key(&link->ticket);
	struct hello_datagram *datagram;

	if (!skb)
		return;
	datagram = __skb_put(skb, sizeof(*datagram));
	datagram->header = (struct ringway_wire_header){
		.version = RINGWAY_WIRE_VERSION,
		.flags = RINGWAY_WIRE_HELLO,
		.length = cpu_to_le16(sizeof(datagram->hello)),
	};
	datagram->hello = (struct ringway_hello){
		.ticket = link->door->ticket,
		.nonce = cpu_to_le64(get_random_u64()),
		.ring_bytes = cpu_to_le64(link->ring_bytes),
		.alias = cpu_to_le64(link->rank),
	};
	toggle_mask(&datagram->hello, &key);
	datagram->header.tag = tag_of(datagram, &key);
	ringway_count(RINGWAY_SENT, 1);
	ringway_path_send(&link->path, skb, sizeof(*datagram), INET_ECN_NOT_ECT);
}

/* Or whoever has the key could point the module at any address that this machine reaches. */
static bool comes_from(const struct sk_buff *skb, const struct ringway_ticket *ticket)
{
	struct in6_addr source;

	if (skb->protocol == htons(ETH_P_IP))
		ipv6_addr_set_v4mapped(ip_hdr(skb)->saddr, &source);
	else
		source = ipv6_hdr(skb)->saddr;
	return !memcmp(&source, ticket->ip, sizeof(source));
}

static bool makes_sense(const struct ringway_door *door, const struct ringway_hello *hello)
{
	u64 alias = le64_to_cpu(hello->alias);

	return ringway_ticket_is_valid(&hello->ticket) && hello->ticket.port &&
	       hello->ticket.machine != door->ticket.machine && alias &&
	       alias < RINGWAY_AM_MAX_RANKS && ringway_is_ring_size(le64_to_cpu(hello->ring_bytes));
}

/* Takes the hello of @size bytes at @at, in softirq. Returns what to count it as. */
enum ringway_total ringway_door_knock(struct ringway_port *port, const struct sk_buff *skb, u32 at,
				      u32 size)
{
	/* The door must not be used before it is whole. */
	struct ringway_door *door = smp_load_acquire(&port->door);
	struct hello_datagram datagram;
	siphash_key_t key;

	if (!door)
		return RINGWAY_DROP_UNKNOWN;
	if (size != sizeof(datagram) || skb_copy_bits(skb, at, &datagram, size))
		return RINGWAY_DROP_TRUNCATED;
	key = ringway_ticket_key(&door->ticket);
	if (datagram.header.tag != tag_of(&datagram, &key))
		return RINGWAY_DROP_KEY;
	toggle_mask(&datagram.hello, &key);
	if (!makes_sense(door, &datagram.hello) || !comes_from(skb, &datagram.hello.ticket))
		return RINGWAY_DROP_MALFORMED;
	if (!kfifo_in_spinlocked_noirqsave(&door->hellos, &datagram.hello, 1, &door->lock))
		return RINGWAY_DROP_UNKNOWN;
	queue_work(system_unbound_wq, &door->work);
	return RINGWAY_HELLOS;
}

static struct ringway_link *find_link(struct ringway_port *port,
				      const struct ringway_ticket *ticket)
{
	struct ringway_link *link;

	ringway_for_each_link(port, link)
		if (link->door && ringway_tickets_match(&link->ticket, ticket))
			break;
	return link;
}

static void answer(struct ringway_door *door, const struct ringway_hello *hello)
{
	struct ringway_port *port = door->port;
	struct ringway_link *link = find_link(port, &hello->ticket);
	u32 ring_bytes = le64_to_cpu(hello->ring_bytes);

	if (!link && !READ_ONCE(port->leaving)) {
		door->admit(port->owner.data, &hello->ticket, ring_bytes);
		link = find_link(port, &hello->ticket);
	}
	if (!link)
		return;

	spin_lock_bh(&link->lock);
	if (!link->introduced && !ringway_link_has_ended(link)) {
		u64 now = ktime_get_ns();

		ringway_link_introduce(link, le64_to_cpu(hello->alias), 0, ring_bytes);
		ringway_link_send_report(link, now, true);
		ringway_link_run(link, now);
	}
	spin_unlock_bh(&link->lock);
}

/* Those that come meanwhile queue the work again, so a flood cannot hold up a flush. */
static void answer_hellos(struct work_struct *work)
{
	struct ringway_door *door = container_of(work, struct ringway_door, work);
	struct mem_cgroup *old = set_active_memcg(door->memcg);
	struct ringway_hello hello;

	for (int i = 0; i < RINGWAY_DOOR_BACKLOG; i++) {
		if (!kfifo_out_spinlocked(&door->hellos, &hello, 1, &door->lock))
			break;
		answer(door, &hello);
		cond_resched();
	}
	set_active_memcg(old);
}

/* Returns a door for the caller to fill in, and to open or destroy; or NULL. */
struct ringway_door *ringway_door_create(struct ringway_port *port)
{
	struct ringway_door *door = kvzalloc(sizeof(*door), GFP_KERNEL_ACCOUNT);

	if (!door)
		return NULL;
	door->port = port;
	door->memcg = get_mem_cgroup_from_mm(current->mm);
	INIT_WORK(&door->work, answer_hellos);
	spin_lock_init(&door->lock);
	INIT_KFIFO(door->hellos);
	return door;
}

/* @door may be NULL. No datagram can reach it. */
void ringway_door_destroy(struct ringway_door *door)
{
	if (!door)
		return;
	cancel_work_sync(&door->work);
	mem_cgroup_put(door->memcg);
	kvfree_sensitive(door, sizeof(*door));
}
