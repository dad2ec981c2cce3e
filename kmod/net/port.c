// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Ports. One outlives its rank for as long as a link keeps delivering data, and
 * LINGER_NS more at most. It does not hold the module: unloading cuts that short.
 */
#include <linux/cred.h>
#include <linux/delay.h>
#include <linux/slab.h>

#include "core/file.h"
#include "net/door.h"

#define LINGER_NS (10ULL * NSEC_PER_SEC)

/* How long a restarted job lets the last one say goodbye from the port that it needs. */
#define GRACE_STEP_MS 10
#define GRACE_STEPS   30

static DEFINE_XARRAY_ALLOC(ports);
static struct workqueue_struct *destroyers;

struct ringway_link *ringway_port_link_from(struct ringway_port *port, u32 rank)
{
	struct ringway_link *link = NULL;

	while (!link && rank < port->size)
		link = ringway_port_link(port, rank++);
	return link;
}

static void port_destroy(struct work_struct *work)
{
	struct ringway_port *port = container_of(work, struct ringway_port, destroyer);
	u32 rank;

	xa_erase(&ports, port->id);
	/* Every link has ended, so only a datagram can still make one send. */
	ringway_udp_close(&port->udp);
	ringway_door_destroy(port->door);
	for (rank = 0; rank < port->size; rank++)
		if (port->links[rank])
			ringway_link_destroy(port->links[rank]);
	put_pid(port->pid);
	mutex_destroy(&port->lock);
	kvfree(port);
}

static void port_release(struct kref *ref)
{
	queue_work(destroyers, &container_of(ref, struct ringway_port, ref)->destroyer);
}

/* Does not sleep. */
void ringway_port_put(struct ringway_port *port)
{
	kref_put(&port->ref, port_release);
}

/* Returns a reference to the first port at or after *@id, and sets that; or NULL. */
struct ringway_port *ringway_port_find_from(unsigned long *id)
{
	struct ringway_port *port;

	xa_lock(&ports);
	xa_for_each_start(&ports, *id, port, *id)
		if (kref_get_unless_zero(&port->ref))
			break;
	xa_unlock(&ports);
	return port;
}

static int check_listen_args(const struct ringway_ioc_am_listen *args, struct ringway_call *call)
{
	if (args->size > RINGWAY_AM_MAX_RANKS || args->rank >= args->size)
		return ringway_fail(call, -EINVAL,
				    "there is no rank %u in a job of %u, which has at most %u",
				    args->rank, args->size, RINGWAY_AM_MAX_RANKS);
	if (args->last_port > U16_MAX || args->last_port < args->address.port ||
	    (args->last_port && !args->address.port))
		return ringway_fail(call, -EINVAL, "%u-%u is not a range of ports",
				    args->address.port, args->last_port);
	if (args->timeout_ms < RINGWAY_NET_MIN_TIMEOUT_MS ||
	    args->timeout_ms > RINGWAY_NET_MAX_TIMEOUT_MS)
		return ringway_fail(call, -EINVAL, "a peer's time-out is %u ms to a day, not %u ms",
				    RINGWAY_NET_MIN_TIMEOUT_MS, args->timeout_ms);
	if (!args->line_megabits || args->line_megabits > 10000000)
		return ringway_fail(call, -EINVAL, "a line has 1 Mbit/s to 10 Tbit/s");
	return 0;
}

/* Only the peers' word that they know is cut short, never the delivery of data. */
static void end_farewells(struct ringway_port *port)
{
	struct ringway_link *link;

	ringway_for_each_link(port, link)
		if (READ_ONCE(link->settled))
			ringway_link_abort(link);
}

/* Returns whether a departed rank of this user's has a port in the range. */
static bool find_leftovers(const struct ringway_ioc_am_listen *args, bool evict)
{
	struct ringway_port *port;
	bool found = false;
	unsigned long id;

	for (id = 0; (port = ringway_port_find_from(&id)); id++) {
		if (READ_ONCE(port->leaving) && uid_eq(port->user, current_euid()) &&
		    net_eq(sock_net(port->udp.socket->sk), current->nsproxy->net_ns) &&
		    port->udp.address.port >= args->address.port &&
		    port->udp.address.port <= args->last_port) {
			found = true;
			if (evict)
				end_farewells(port);
		}
		ringway_port_put(port);
	}
	return found;
}

static int try_range(struct ringway_port *port, const struct ringway_ioc_am_listen *args)
{
	struct ringway_address address = args->address;
	int err;

	while ((err = ringway_udp_open(&port->udp, &address)) == -EADDRINUSE &&
	       address.port < args->last_port) {
		address.port++;
		cond_resched();
	}
	return err;
}

static int bind_in_range(struct ringway_port *port, struct ringway_ioc_am_listen *args,
			 struct ringway_call *call)
{
	int err, step;

	port->udp.receive = ringway_port_receive;
	port->udp.coalesce = true;
	err = try_range(port, args);
	if (err == -EADDRINUSE) {
		for (step = 0; step <= GRACE_STEPS && find_leftovers(args, step == GRACE_STEPS);
		     step++)
			msleep(GRACE_STEP_MS);
		flush_workqueue(destroyers);
		err = try_range(port, args);
	}
	if (err == -EADDRINUSE && args->last_port)
		return ringway_fail(call, err, "every UDP port of %u-%u is in use",
				    args->address.port, args->last_port);
	args->address = port->udp.address;
	return err;
}

/* The caller has checked the size of the rings, and gets a reference. */
struct ringway_port *ringway_port_open(struct ringway_ioc_am_listen *args,
				       const struct ringway_port_owner *owner,
				       struct ringway_call *call)
{
	int err = check_listen_args(args, call);
	struct ringway_port *port;

	if (err)
		return ERR_PTR(err);
	port = kvzalloc(struct_size(port, links, args->size), GFP_KERNEL_ACCOUNT);
	if (!port)
		return ERR_PTR(-ENOMEM);

	kref_init(&port->ref);
	INIT_WORK(&port->destroyer, port_destroy);
	init_waitqueue_head(&port->settled);
	mutex_init(&port->lock);
	port->user = current_euid();
	port->pid = get_pid(task_tgid(current));
	port->owner = *owner;
	port->rank = args->rank;
	port->size = args->size;
	port->ring_bytes = args->ring_bytes;
	port->timeout = (u64)args->timeout_ms * NSEC_PER_MSEC;
	port->line_rate = (u64)args->line_megabits * (1000000 / BITS_PER_BYTE);

	err = bind_in_range(port, args, call);
	if (err)
		goto free_port;
	err = xa_alloc(&ports, &port->id, port, xa_limit_31b, GFP_KERNEL);
	if (err)
		goto close_socket;
	return port;

close_socket:
	ringway_udp_close(&port->udp);
free_port:
	put_pid(port->pid);
	kvfree(port);
	return ERR_PTR(err);
}

/* Return: 0, after which the caller pushes the link; -EPIPE; or -EBUSY if @rank has one. */
int ringway_port_add_link(struct ringway_link *link, u32 rank)
{
	struct ringway_port *port = link->port;

	guard(mutex)(&port->lock);
	if (port->leaving)
		return -EPIPE;
	if (port->links[rank])
		return -EBUSY;
	link->rank = rank;
	kref_get(&port->ref);
	WRITE_ONCE(port->link_count, port->link_count + 1);
	/* Whoever finds the link must find it whole. */
	smp_store_release(&port->links[rank], link);
	return 0;
}

int ringway_port_connect(struct ringway_port *port, const struct ringway_ioc_am_connect *args,
			 struct ringway_call *call)
{
	struct ringway_link *link;
	int err;

	if (args->reserved || args->address.reserved || !args->address.port)
		return -EINVAL;
	if (args->rank >= port->size || args->rank == port->rank)
		return ringway_fail(call, -EINVAL, "rank %u is no peer of rank %u in a job of %u",
				    args->rank, port->rank, port->size);

	link = ringway_link_create(port, &args->address, port->ring_bytes);
	if (link == ERR_PTR(-EAFNOSUPPORT))
		return ringway_fail(call, -EAFNOSUPPORT, "one is IPv4 and the other IPv6");
	if (IS_ERR(link))
		return PTR_ERR(link);
	memcpy(&link->send_key, args->key, sizeof(link->send_key));
	le64_to_cpus(&link->send_key.key[0]);
	le64_to_cpus(&link->send_key.key[1]);
	link->receive_key = link->send_key;
	ringway_link_introduce(link, port->rank, args->rank, port->ring_bytes);

	err = ringway_port_add_link(link, args->rank);
	if (!err) {
		ringway_link_push(link);
		return 0;
	}
	ringway_link_destroy(link);
	if (err == -EBUSY)
		return ringway_fail(call, err, "rank %u has a link already", args->rank);
	return ringway_fail(call, err, "this rank has departed");
}

int ringway_port_push(struct ringway_port *port, unsigned long rank)
{
	struct ringway_link *link = ringway_port_link(port, rank);

	if (unlikely(!link))
		return -ENOTCONN;
	ringway_link_push(link);
	return 0;
}

/* @vma has the size of a link's region. */
int ringway_port_map(struct ringway_port *port, u64 rank, struct vm_area_struct *vma)
{
	struct ringway_link *link = ringway_port_link(port, rank);

	if (!link)
		return -ENOTCONN;
	return ringway_vma_insert(vma, 0, link->shared, ringway_link_bytes(link->ring_bytes));
}

/*
 * Afterwards nothing uses the owner. The delivery is @awaited if a process stays for it.
 * Allocates nothing that could wait, and may be repeated.
 */
void ringway_port_leave(struct ringway_port *port, bool awaited)
{
	struct ringway_link *link;

	guard(mutex)(&port->lock);
	WRITE_ONCE(port->leaving, true);
	ringway_for_each_link(port, link)
		ringway_link_leave(link, awaited ? U64_MAX : LINGER_NS);
}

/* After ringway_port_leave(), waits until each peer has all its data or is gone. */
int ringway_port_wait_settled(struct ringway_port *port)
{
	struct ringway_link *link;

	ringway_for_each_link(port, link)
		if (wait_event_interruptible(port->settled, READ_ONCE(link->settled)))
			return -ERESTARTSYS;
	return 0;
}

int ringway_ports_init(void)
{
	destroyers = alloc_workqueue("ringway-ports", WQ_UNBOUND, 0);
	return destroyers ? 0 : -ENOMEM;
}

void ringway_ports_exit(void)
{
	struct ringway_port *port;
	struct ringway_link *link;
	unsigned long id;

	for (id = 0; (port = ringway_port_find_from(&id)); id++) {
		ringway_for_each_link(port, link)
			ringway_link_abort(link);
		ringway_port_put(port);
	}
	/* A link that has just dropped the last reference, in softirq, has yet to queue the work. */
	synchronize_net();
	destroy_workqueue(destroyers);
	xa_destroy(&ports);
}
