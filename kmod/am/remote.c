// SPDX-License-Identifier: GPL-2.0 OR MIT
/* An endpoint's port, and through it the ranks on other machines. */
#include "am/peers.h"
#include "core/file.h"

static void wake_rank(void *data)
{
	struct ringway_endpoint *endpoint = data;

	ringway_roster_wake(endpoint->group->roster, endpoint->rank);
}

static int adopt(struct ringway_endpoint *endpoint, struct ringway_port *port,
		 struct ringway_call *call)
{
	guard(mutex)(&endpoint->lock);
	if (endpoint->departed)
		return ringway_fail(call, -EPIPE, "this rank has departed");
	if (endpoint->port)
		return ringway_fail(call, -EBUSY, "this rank listens already");
	if (endpoint->peers)
		return ringway_fail(call, -EINVAL, "an endpoint listens before it gets its ticket");
	/* Whoever finds the port must find it whole. */
	smp_store_release(&endpoint->port, port);
	return 0;
}

int ringway_remote_listen(void *object, void *data, struct ringway_call *call)
{
	struct ringway_endpoint *endpoint = object;
	struct ringway_ioc_am_listen *args = data;
	struct ringway_port_owner owner = {
		.doorbell = &endpoint->group->roster->control->doorbells[endpoint->rank],
		.wake = wake_rank,
		.data = endpoint,
	};
	int err = ringway_check_ring_bytes(args->ring_bytes, call);
	struct ringway_port *port;

	if (err)
		return err;
	port = ringway_port_open(args, &owner, call);
	if (IS_ERR(port))
		return PTR_ERR(port);
	err = adopt(endpoint, port, call);
	if (err)
		ringway_port_put(port);
	return err;
}

static struct ringway_region link_region(const struct ringway_endpoint *endpoint,
					 const struct ringway_port *port, u64 rank)
{
	u64 length = ringway_link_bytes(port->ring_bytes);

	return (struct ringway_region){
		endpoint->control.offset + endpoint->control.length + rank * length, length
	};
}

int ringway_remote_connect(void *endpoint, void *data, struct ringway_call *call)
{
	struct ringway_port *port = ringway_endpoint_port(endpoint);
	struct ringway_ioc_am_connect *args = data;

	if (!port)
		return ringway_fail(call, -ENOTCONN, "this rank does not listen");
	if (ringway_endpoint_peers(endpoint))
		return ringway_fail(call, -EINVAL, "an endpoint with a ticket connects by tickets");
	args->link = link_region(endpoint, port, args->rank);
	return ringway_port_connect(port, args, call);
}

int ringway_remote_map(struct ringway_endpoint *endpoint, struct vm_area_struct *vma)
{
	struct ringway_port *port = ringway_endpoint_port(endpoint);
	struct ringway_region region;
	u64 rank;

	if (!port)
		return -EINVAL;
	region = link_region(endpoint, port, 0);
	rank = div64_u64(((u64)vma->vm_pgoff << PAGE_SHIFT) - region.offset, region.length);
	region = link_region(endpoint, port, rank);
	return ringway_vma_prepare(vma, &region, true) ?: ringway_port_map(port, rank, vma);
}

int ringway_remote_push(struct ringway_endpoint *endpoint, unsigned long rank)
{
	struct ringway_port *port = ringway_endpoint_port(endpoint);

	return likely(port) ? ringway_port_push(port, rank) : -ENOTCONN;
}

void ringway_remote_leave(struct ringway_endpoint *endpoint, bool awaited)
{
	guard(mutex)(&endpoint->lock);
	endpoint->departed = true;
	if (endpoint->port)
		ringway_port_leave(endpoint->port, awaited);
}

int ringway_remote_hang_up(void *endpoint, void *data, struct ringway_call *call)
{
	struct ringway_port *port;

	ringway_remote_leave(endpoint, true);
	port = ringway_endpoint_port(endpoint);
	return port ? ringway_port_wait_settled(port) : 0;
}
