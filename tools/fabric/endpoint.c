// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Opening, binding, enabling and closing endpoints. */
#include <rdma/fi_atomic.h>
#include <rdma/fi_collective.h>
#include <rdma/fi_rma.h>

#include "match.h"

int check_open(const struct endpoint *self, const struct side *side)
{
	if (side->is_open)
		return 0;
	if (!self->is_enabled)
		return refuse(-FI_EOPBADSTATE, "the endpoint is not enabled");
	return refuse(-FI_EOPNOTSUPP, "the endpoint lacks %s",
		      side == &self->tx ? "FI_SEND" : "FI_RECV");
}

static void bind_side(struct side *side, struct cq *cq, uint64_t flags)
{
	side->cq = cq;
	side->forced = flags & FI_SELECTIVE_COMPLETION ? 0 : FI_COMPLETION;
	side->defaults |= side->forced;
	hold(&cq->users);
}

static int bind_cq(struct endpoint *self, struct cq *cq, uint64_t flags)
{
	if (flags & ~(FI_TRANSMIT | FI_RECV | FI_SELECTIVE_COMPLETION) ||
	    !(flags & (FI_TRANSMIT | FI_RECV)))
		return refuse(-FI_EBADFLAGS,
			      "a completion queue is for FI_TRANSMIT, FI_RECV or both");
	if (cq->domain != self->domain)
		return refuse(-FI_EDOMAIN, "the completion queue is of another domain");
	if ((flags & FI_TRANSMIT && self->tx.cq) || (flags & FI_RECV && self->rx.cq))
		return refuse(-FI_EINVAL, "the endpoint has a completion queue for that already");
	if (flags & FI_TRANSMIT)
		bind_side(&self->tx, cq, flags);
	if (flags & FI_RECV)
		bind_side(&self->rx, cq, flags);
	return 0;
}

static int bind_av(struct endpoint *self, struct av *av)
{
	if (av->domain != self->domain)
		return refuse(-FI_EDOMAIN, "the address vector is of another domain");
	if (self->av)
		return refuse(-FI_EINVAL, "the endpoint has an address vector already");
	self->av = av;
	hold(&av->users);
	return 0;
}

static int endpoint_bind(struct fid *fid, struct fid *other, uint64_t flags)
{
	struct endpoint *self = object_of(endpoint, fid);
	int err = 0;

	lock_domain(self->domain);
	if (self->is_enabled)
		err = refuse(-FI_EOPBADSTATE, "the endpoint is enabled already");
	else if (other->fclass == FI_CLASS_CQ)
		err = bind_cq(self, object_of(cq, other), flags);
	else if (other->fclass == FI_CLASS_AV)
		err = bind_av(self, object_of(av, other));
	else if (other->fclass != FI_CLASS_EQ)
		err = refuse(-FI_EINVAL, "an endpoint binds to queues and an address vector only");
	unlock_domain(self->domain);
	return err;
}

static int enable(struct endpoint *self)
{
	if (self->is_enabled)
		return 0;
	if (!self->av)
		return refuse(-FI_ENOAV, "the endpoint has no address vector");
	if ((self->caps & FI_SEND && !self->tx.cq) || (self->caps & FI_RECV && !self->rx.cq))
		return refuse(-FI_ENOCQ, "the endpoint lacks a completion queue");
	self->is_enabled = true;
	self->tx.is_open = self->caps & FI_SEND;
	self->rx.is_open = self->caps & FI_RECV;
	LIST_INSERT_HEAD(&self->domain->endpoints, self, link);
	return 0;
}

static int endpoint_control(struct fid *fid, int command, void *arg)
{
	struct endpoint *self = object_of(endpoint, fid);
	int err;

	if (command != FI_ENABLE)
		return not_implemented();
	lock_domain(self->domain);
	err = enable(self);
	unlock_domain(self->domain);
	return err;
}

/* Unfinished ops go without a completion: they fail into a queue that nobody reads. */
static void discard_ops(struct endpoint *self, unsigned int ranks)
{
	struct cq bin = { .domain = self->domain, .end = &bin.first };

	self->tx.cq = &bin;
	self->rx.cq = &bin;
	for (unsigned int rank = 0; rank < ranks; rank++)
		fail_transfers(self, &self->peers[rank], FI_ECANCELED);
	fail_posted(self, NULL, FI_ECANCELED);
	empty_cq(&bin);
	self->tx.cq = NULL;
	self->rx.cq = NULL;
}

/* Every send that has completed is in a ring, and the library sees to it from there. */
static int endpoint_close(struct fid *fid)
{
	struct endpoint *self = object_of(endpoint, fid);
	struct cq *cqs[] = { self->tx.cq, self->rx.cq };
	unsigned int ranks;

	lock_domain(self->domain);
	if (self->is_enabled)
		LIST_REMOVE(self, link);
	ranks = ringway_am_size(self->am);
	discard_ops(self, ranks);
	unlock_domain(self->domain);

	/* Leaving may run handlers, and they must find that nobody is listened to. */
	for (unsigned int rank = ranks; rank < count_of(self->peers); rank++)
		self->peers[rank].error = FI_ECANCELED;
	ringway_am_leave(self->am);

	for (size_t i = 0; i < count_of(cqs); i++)
		if (cqs[i])
			release(&cqs[i]->users);
	if (self->av)
		release(&self->av->users);
	release(&self->domain->users);
	free_kept(self);
	free(self->by_address);
	free(self);
	return 0;
}

static int get_name(fid_t fid, void *name, size_t *length)
{
	struct endpoint *self = object_of(endpoint, fid);
	struct ringway_am_ticket ticket;
	int err;

	lock_domain(self->domain);
	err = ringway_am_ticket(self->am, 0, &ticket);
	unlock_domain(self->domain);
	if (err)
		return refuse(err, "%s", ringway_last_error());
	return copy_ticket(name, length, &ticket) ? 0 : -FI_ETOOSMALL;
}

static int get_option(fid_t fid, int level, int name, void *value, size_t *length)
{
	return -FI_ENOPROTOOPT;
}

static int set_option(fid_t fid, int level, int name, const void *value, size_t length)
{
	return refuse(-FI_ENOPROTOOPT, "endpoints have no options");
}

static struct fi_ops endpoint_fid_ops = FID_OPS(endpoint_close, endpoint_bind, endpoint_control);

static struct fi_ops_ep endpoint_ops = {
	sizeof(endpoint_ops), cancel_receive, get_option, set_option, FOUR_MISSING,
};

static struct fi_ops_cm cm_ops = {
	sizeof(cm_ops), MISSING, get_name, FOUR_MISSING, MISSING, MISSING, MISSING,
};

static struct fi_ops_rma rma_ops = { sizeof(rma_ops), FOUR_MISSING, FOUR_MISSING, MISSING };

static struct fi_ops_atomic atomic_ops = {
	sizeof(atomic_ops), FOUR_MISSING, FOUR_MISSING, FOUR_MISSING, MISSING,
};

static struct fi_ops_collective collective_ops = {
	sizeof(collective_ops), FOUR_MISSING, FOUR_MISSING, MISSING, MISSING, MISSING,
};

static bool job_is_on_one_machine(void)
{
	const char *all = getenv("OMPI_COMM_WORLD_SIZE");
	const char *here = getenv("OMPI_COMM_WORLD_LOCAL_SIZE");

	return all && here && !strcmp(all, here);
}

static int open_library_endpoint(struct endpoint *self)
{
	int remote = self->caps & FI_REMOTE_COMM && !job_is_on_one_machine();
	int err = fi_param_get_bool(&provider, "remote", &remote);

	if (err && err != -FI_ENODATA)
		return refuse(-FI_EINVAL, "FI_RINGWAY_REMOTE must be yes or no");
	err = ringway_am_open(self->domain->fabric->context, NULL,
			      remote ? RINGWAY_AM_OPEN_REMOTE : 0, &self->am);
	if (err)
		return refuse(err, "%s", ringway_last_error());
	set_handlers(self);
	return 0;
}

int endpoint_open(struct fid_domain *domain, struct fi_info *info, struct fid_ep **result,
		  void *context)
{
	const char *unmet = unmet_hint(info);
	struct endpoint *self;
	int err;

	if (unmet)
		return refuse(-FI_EINVAL, "an endpoint cannot have the %s asked for", unmet);
	self = calloc(1, sizeof(*self));
	if (!self)
		return -FI_ENOMEM;
	self->fid = (struct fid_ep){ .fid = { FI_CLASS_EP, context, &endpoint_fid_ops },
				     .ops = &endpoint_ops,
				     .cm = &cm_ops,
				     .msg = &msg_ops,
				     .rma = &rma_ops,
				     .tagged = &tagged_ops,
				     .atomic = &atomic_ops,
				     .collective = &collective_ops };
	self->domain = object_of(domain, domain);
	self->caps = granted_caps(info->caps);
	self->tx.defaults = info->tx_attr ? info->tx_attr->op_flags : 0;
	self->rx.defaults = info->rx_attr ? info->rx_attr->op_flags : 0;
	init_peers(self);
	init_buckets(self);

	err = open_library_endpoint(self);
	if (err) {
		free(self);
		return err;
	}
	hold(&self->domain->users);
	*result = &self->fid;
	return 0;
}
