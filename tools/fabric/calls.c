// SPDX-License-Identifier: GPL-2.0 OR MIT
/* libfabric's many calls for sending and receiving, and the fast paths of the commonest. */
#include "match.h"

#define SEND_FLAGS	     (SEND_DEFAULTS | FI_REMOTE_CQ_DATA | FI_MORE)
#define RECEIVE_FLAGS	     (FI_COMPLETION | FI_MORE)
#define TAGGED_RECEIVE_FLAGS (RECEIVE_FLAGS | FI_PEEK | FI_CLAIM | FI_DISCARD)

static __always_inline struct peer *fast_peer(const struct endpoint *self, const struct side *side,
					      fi_addr_t address)
{
	return address < side->fast_addresses ? self->by_address[address] : NULL;
}

/* A message that has credit, and nothing to wait behind. */
static __always_inline ssize_t inject(struct fid_ep *ep, const void *buffer, size_t length,
				      fi_addr_t to, uint64_t tag, uint64_t data, uint64_t flags)
{
	struct endpoint *self = object_of(endpoint, ep);
	struct peer *peer = fast_peer(self, &self->tx, to);
	int err;

	if (length > INJECT_BYTES || !peer || peer->credit <= 0 || !TAILQ_EMPTY(&peer->sending))
		return send_message(self, buffer, length, to, tag, data, NULL, flags | FI_INJECT);

	err = put_whole(self, peer, (struct envelope){ tag, data, flags }, buffer, length);
	if (ringway_unlikely(err))
		return check_put(self, peer, err);
	peer->credit -= length + MESSAGE_CHARGE;
	return 0;
}

static ssize_t send_plain(struct fid_ep *ep, const void *buffer, size_t length, fi_addr_t to,
			  uint64_t tag, uint64_t data, void *context, uint64_t flags)
{
	struct endpoint *self = object_of(endpoint, ep);

	return send_message(self, buffer, length, to, tag, data, context,
			    flags | self->tx.defaults);
}

/* An exact receive for which nothing can have been kept. */
static __always_inline ssize_t receive_plain(struct fid_ep *ep, void *buffer, size_t length,
					     fi_addr_t from, uint64_t tag, uint64_t ignore,
					     void *context, uint64_t kind)
{
	struct endpoint *self = object_of(endpoint, ep);
	struct peer *peer = fast_peer(self, &self->rx, from);
	uint64_t flags = kind | self->rx.defaults;

	if (peer && !peer->error && !(uint32_t)ignore && self->domain->free_ops) {
		struct bucket *bucket = bucket_of(self, kind, EXACT, peer, tag);

		if (TAILQ_EMPTY(&bucket->kept)) {
			struct op *op = start_op(self->domain, buffer, length, context, flags);

			aim(self, op, peer, tag, ignore);
			enqueue(&bucket->posted, op);
			return 0;
		}
	}
	return receive_message(self, buffer, length, from, tag, ignore, context, flags);
}

static int flatten(const struct fi_msg_tagged *msg, uint64_t flags, uint64_t allowed,
		   struct iovec *buffer)
{
	if (flags & ~allowed)
		return refuse(-FI_EBADFLAGS, "this call cannot take the flags %#jx",
			      (uintmax_t)(flags & ~allowed));
	if (msg->iov_count > 1)
		return refuse(-FI_EINVAL, "a message has one buffer at most, not %zu",
			      msg->iov_count);
	*buffer = msg->iov_count ? *msg->msg_iov : (struct iovec){};
	return 0;
}

static ssize_t send_described(struct fid_ep *ep, const struct fi_msg_tagged *msg, uint64_t flags,
			      uint64_t kind)
{
	struct endpoint *self = object_of(endpoint, ep);
	struct iovec buffer;

	return flatten(msg, flags, SEND_FLAGS, &buffer) ?:
		       send_message(self, buffer.iov_base, buffer.iov_len, msg->addr, msg->tag,
				    msg->data, msg->context, flags | kind | self->tx.forced);
}

static ssize_t receive_described(struct fid_ep *ep, const struct fi_msg_tagged *msg, uint64_t flags,
				 uint64_t kind)
{
	uint64_t allowed = kind == FI_TAGGED ? TAGGED_RECEIVE_FLAGS : RECEIVE_FLAGS;
	struct endpoint *self = object_of(endpoint, ep);
	struct iovec buffer;

	return flatten(msg, flags, allowed, &buffer) ?:
		       receive_message(self, buffer.iov_base, buffer.iov_len, msg->addr, msg->tag,
				       msg->ignore, msg->context, flags | kind | self->rx.forced);
}

static ssize_t tagged_recv(struct fid_ep *ep, void *buf, size_t len, void *desc, fi_addr_t from,
			   uint64_t tag, uint64_t ignore, void *context)
{
	return receive_plain(ep, buf, len, from, tag, ignore, context, FI_TAGGED);
}

static ssize_t tagged_recvmsg(struct fid_ep *ep, const struct fi_msg_tagged *msg, uint64_t flags)
{
	return receive_described(ep, msg, flags, FI_TAGGED);
}

static ssize_t tagged_recvv(struct fid_ep *ep, const struct iovec *iov, void **desc, size_t count,
			    fi_addr_t from, uint64_t tag, uint64_t ignore, void *context)
{
	struct fi_msg_tagged msg = { iov, desc, count, from, tag, ignore, context };

	return tagged_recvmsg(ep, &msg, object_of(endpoint, ep)->rx.defaults);
}

static ssize_t tagged_send(struct fid_ep *ep, const void *buf, size_t len, void *desc, fi_addr_t to,
			   uint64_t tag, void *context)
{
	return send_plain(ep, buf, len, to, tag, 0, context, FI_TAGGED);
}

static ssize_t tagged_senddata(struct fid_ep *ep, const void *buf, size_t len, void *desc,
			       uint64_t data, fi_addr_t to, uint64_t tag, void *context)
{
	return send_plain(ep, buf, len, to, tag, data, context, FI_TAGGED | FI_REMOTE_CQ_DATA);
}

static ssize_t tagged_sendmsg(struct fid_ep *ep, const struct fi_msg_tagged *msg, uint64_t flags)
{
	return send_described(ep, msg, flags, FI_TAGGED);
}

static ssize_t tagged_sendv(struct fid_ep *ep, const struct iovec *iov, void **desc, size_t count,
			    fi_addr_t to, uint64_t tag, void *context)
{
	struct fi_msg_tagged msg = { iov, desc, count, to, tag, 0, context };

	return tagged_sendmsg(ep, &msg, object_of(endpoint, ep)->tx.defaults);
}

static ssize_t tagged_inject(struct fid_ep *ep, const void *buf, size_t len, fi_addr_t to,
			     uint64_t tag)
{
	return inject(ep, buf, len, to, tag, 0, FI_TAGGED);
}

static ssize_t tagged_injectdata(struct fid_ep *ep, const void *buf, size_t len, uint64_t data,
				 fi_addr_t to, uint64_t tag)
{
	return inject(ep, buf, len, to, tag, data, FI_TAGGED | FI_REMOTE_CQ_DATA);
}

struct fi_ops_tagged tagged_ops = {
	.size = sizeof(tagged_ops),
	.recv = tagged_recv,
	.recvv = tagged_recvv,
	.recvmsg = tagged_recvmsg,
	.send = tagged_send,
	.sendv = tagged_sendv,
	.sendmsg = tagged_sendmsg,
	.inject = tagged_inject,
	.senddata = tagged_senddata,
	.injectdata = tagged_injectdata,
};

/* Untagged messages have the tag 0, and buckets of their own. */
static struct fi_msg_tagged with_tag(const struct fi_msg *msg)
{
	return (struct fi_msg_tagged){ .msg_iov = msg->msg_iov,
				       .iov_count = msg->iov_count,
				       .addr = msg->addr,
				       .context = msg->context,
				       .data = msg->data };
}

static ssize_t msg_recv(struct fid_ep *ep, void *buf, size_t len, void *desc, fi_addr_t from,
			void *context)
{
	return receive_plain(ep, buf, len, from, 0, 0, context, FI_MSG);
}

static ssize_t msg_recvmsg(struct fid_ep *ep, const struct fi_msg *msg, uint64_t flags)
{
	struct fi_msg_tagged tagged = with_tag(msg);

	return receive_described(ep, &tagged, flags, FI_MSG);
}

static ssize_t msg_recvv(struct fid_ep *ep, const struct iovec *iov, void **desc, size_t count,
			 fi_addr_t from, void *context)
{
	struct fi_msg msg = { iov, desc, count, from, context };

	return msg_recvmsg(ep, &msg, object_of(endpoint, ep)->rx.defaults);
}

static ssize_t msg_send(struct fid_ep *ep, const void *buf, size_t len, void *desc, fi_addr_t to,
			void *context)
{
	return send_plain(ep, buf, len, to, 0, 0, context, FI_MSG);
}

static ssize_t msg_senddata(struct fid_ep *ep, const void *buf, size_t len, void *desc,
			    uint64_t data, fi_addr_t to, void *context)
{
	return send_plain(ep, buf, len, to, 0, data, context, FI_MSG | FI_REMOTE_CQ_DATA);
}

static ssize_t msg_sendmsg(struct fid_ep *ep, const struct fi_msg *msg, uint64_t flags)
{
	struct fi_msg_tagged tagged = with_tag(msg);

	return send_described(ep, &tagged, flags, FI_MSG);
}

static ssize_t msg_sendv(struct fid_ep *ep, const struct iovec *iov, void **desc, size_t count,
			 fi_addr_t to, void *context)
{
	struct fi_msg msg = { iov, desc, count, to, context };

	return msg_sendmsg(ep, &msg, object_of(endpoint, ep)->tx.defaults);
}

static ssize_t msg_inject(struct fid_ep *ep, const void *buf, size_t len, fi_addr_t to)
{
	return inject(ep, buf, len, to, 0, 0, FI_MSG);
}

static ssize_t msg_injectdata(struct fid_ep *ep, const void *buf, size_t len, uint64_t data,
			      fi_addr_t to)
{
	return inject(ep, buf, len, to, 0, data, FI_MSG | FI_REMOTE_CQ_DATA);
}

struct fi_ops_msg msg_ops = {
	.size = sizeof(msg_ops),
	.recv = msg_recv,
	.recvv = msg_recvv,
	.recvmsg = msg_recvmsg,
	.send = msg_send,
	.sendv = msg_sendv,
	.sendmsg = msg_sendmsg,
	.inject = msg_inject,
	.senddata = msg_senddata,
	.injectdata = msg_injectdata,
};
