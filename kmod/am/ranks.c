// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The list of this machine's ranks. */
#include "am/peers.h"
#include "core/dump.h"

/* An endpoint in here lasts while the array's lock is held. */
static DEFINE_XARRAY_ALLOC1(ranks);

int ringway_ranks_add(struct ringway_endpoint *endpoint)
{
	int err = xa_alloc(&ranks, &endpoint->id, endpoint, xa_limit_31b, GFP_KERNEL);

	/* A failure can leave a number behind, which another endpoint may then get. */
	if (err)
		endpoint->id = 0;
	return err;
}

void ringway_ranks_remove(struct ringway_endpoint *endpoint)
{
	if (endpoint->id)
		xa_erase(&ranks, endpoint->id);
}

static u64 bytes_in(const struct file *channels)
{
	return channels ? (u64)READ_ONCE(file_inode(channels)->i_blocks) * 512 : 0;
}

static int put_endpoint(struct sk_buff *skb, struct ringway_endpoint *endpoint)
{
	const struct ringway_port *port = ringway_endpoint_port(endpoint);
	const struct ringway_group *group = endpoint->group;
	const struct ringway_peers *peers = ringway_endpoint_peers(endpoint);
	u32 size = port ? port->size : group->roster->size;
	u64 bytes = bytes_in(group->channels);

	if (peers) {
		size = ringway_peers_count(peers);
		for (u32 rank = 1; rank < size; rank++)
			bytes += bytes_in(peers->at[rank]->channels);
	}
	return nla_put_string(skb, RINGWAY_A_NAME, group->key.name) ||
	       ringway_put_uid(skb, group->key.user) ||
	       nla_put_u32(skb, RINGWAY_A_PID, pid_vnr(endpoint->pid)) ||
	       nla_put_u32(skb, RINGWAY_A_RANK, port ? port->rank : endpoint->rank) ||
	       nla_put_u32(skb, RINGWAY_A_SIZE, size) ||
	       ringway_put_u64(skb, RINGWAY_A_BYTES, bytes);
}

static enum ringway_row put_rank(struct sk_buff *skb, struct ringway_cursor *at)
{
	enum ringway_row row = RINGWAY_ROWS_END;
	struct ringway_endpoint *endpoint;

	xa_lock(&ranks);
	endpoint = xa_find(&ranks, &at->inner, ULONG_MAX, XA_PRESENT);
	while (endpoint && !ringway_may_see(endpoint->group->key.user))
		endpoint = xa_find_after(&ranks, &at->inner, ULONG_MAX, XA_PRESENT);
	if (endpoint)
		row = ringway_row(put_endpoint(skb, endpoint));
	xa_unlock(&ranks);
	return row;
}

int ringway_ranks_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	return ringway_dump(skb, cb, put_rank);
}
