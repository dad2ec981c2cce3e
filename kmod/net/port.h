/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGWAY_NET_PORT_H
#define RINGWAY_NET_PORT_H

#include <linux/nospec.h>
#include <linux/ringway_net.h>

#include "core/ioctl.h"
#include "net/socket.h"

/**
 * struct ringway_port_owner - the rank that a port serves, until it departs
 * @doorbell: its own
 * @wake: wakes it; does not sleep
 * @data: for @wake
 */
struct ringway_port_owner {
	struct ringway_am_doorbell *doorbell;
	void (*wake)(void *data);
	void *data;
};

/**
 * struct ringway_port - one rank's socket and links
 * @udp: the socket
 * @ref: held by the endpoint, and by each link until it ends
 * @destroyer: frees the port, which takes sleeping
 * @id: in the list of ports
 * @user: who made it
 * @pid: and in which process
 * @owner: valid for a link while that is not leaving
 * @rank: the owner's number in the job
 * @size: the job's
 * @ring_bytes: of each channel
 * @timeout: ns after which a silent peer is gone
 * @line_rate: bytes a second
 * @sent_bytes: by all links
 * @received_bytes: likewise
 * @settled: woken when a leaving link has nothing more to deliver
 * @lock: protects @leaving and changes to @links
 * @leaving: the owner has departed
 * @door: if it takes links that the owner has not asked for (release)
 * @link_count: how many of @links there are
 * @links: by rank. Each is set once (release), and freed with the port.
 */
struct ringway_port {
	struct ringway_udp udp;
	struct kref ref;
	struct work_struct destroyer;
	u32 id;
	kuid_t user;
	struct pid *pid;
	struct ringway_port_owner owner;
	u32 rank;
	u32 size;
	u32 ring_bytes;
	u64 timeout;
	u64 line_rate;
	atomic64_t sent_bytes;
	atomic64_t received_bytes;
	wait_queue_head_t settled;
	struct mutex lock;
	bool leaving;
	struct ringway_door *door;
	u32 link_count;
	struct ringway_link *links[];
};

int ringway_ports_init(void);
void ringway_ports_exit(void);
struct ringway_port *ringway_port_find_from(unsigned long *id);

struct ringway_port *ringway_port_open(struct ringway_ioc_am_listen *args,
				       const struct ringway_port_owner *owner,
				       struct ringway_call *call);
int ringway_port_connect(struct ringway_port *port, const struct ringway_ioc_am_connect *args,
			 struct ringway_call *call);
int ringway_port_add_link(struct ringway_link *link, u32 rank);
struct ringway_link *ringway_port_link_from(struct ringway_port *port, u32 rank);
int ringway_port_push(struct ringway_port *port, unsigned long rank);
int ringway_port_map(struct ringway_port *port, u64 rank, struct vm_area_struct *vma);
void ringway_port_leave(struct ringway_port *port, bool awaited);
int ringway_port_wait_settled(struct ringway_port *port);
void ringway_port_put(struct ringway_port *port);

#define ringway_for_each_link(port, link)                  \
	for (link = ringway_port_link_from(port, 0); link; \
	     link = ringway_port_link_from(port, link->rank + 1))

static inline bool ringway_is_ring_size(u64 bytes)
{
	return bytes && IS_ALIGNED(bytes, RINGWAY_AM_MIN_RING_BYTES) &&
	       bytes <= RINGWAY_AM_MAX_RING_BYTES;
}

static inline size_t ringway_link_bytes(u32 ring_bytes)
{
	return RINGWAY_AM_LINK_BYTES + 2 * (size_t)ring_bytes;
}

/* Returns NULL if there is none, for any @rank. */
static inline struct ringway_link *ringway_port_link(struct ringway_port *port, u64 rank)
{
	if (unlikely(rank >= port->size))
		return NULL;
	/* The link must not be used before it is whole. */
	return smp_load_acquire(&port->links[array_index_nospec((u32)rank, port->size)]);
}

#endif
