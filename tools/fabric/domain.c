// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Domains, with their supply of ops, and memory regions. */
#include "op.h"

#define OPS_PER_BLOCK 256

/* Ops never move, and last as long as the domain. */
bool add_ops(struct domain *self)
{
	struct op **ops = reallocarray(self->ops, self->op_count + OPS_PER_BLOCK, sizeof(*ops));
	struct op *block = ops ? calloc(OPS_PER_BLOCK, sizeof(*block)) : NULL;

	if (ops)
		self->ops = ops;
	if (!block)
		return refuse(false, "no memory for more than %zu operations", self->op_count);
	for (size_t i = OPS_PER_BLOCK; i--;) {
		block[i].id = self->op_count + i;
		ops[block[i].id] = &block[i];
		free_op(self, &block[i]);
	}
	self->op_count += OPS_PER_BLOCK;
	return true;
}

/* No buffer needs one, but programs may register theirs all the same. */
struct region {
	struct fid_mr fid;
	struct domain *domain;
};

static int region_close(struct fid *fid)
{
	release(&object_of(region, fid)->domain->users);
	free(fid);
	return 0;
}

static struct fi_ops region_fid_ops = FID_OPS(region_close, MISSING, MISSING);

static int register_buffer(struct fid *domain, const void *buffer, size_t length, uint64_t access,
			   uint64_t offset, uint64_t key, uint64_t flags, struct fid_mr **result,
			   void *context)
{
	struct region *region;

	if (flags)
		return refuse(-FI_EBADFLAGS, "a memory region takes no flags");
	region = malloc(sizeof(*region));
	if (!region)
		return -FI_ENOMEM;
	region->fid = (struct fid_mr){ { FI_CLASS_MR, context, &region_fid_ops }, NULL, key };
	region->domain = object_of(domain, domain);
	hold(&region->domain->users);
	*result = &region->fid;
	return 0;
}

static int register_vector(struct fid *domain, const struct iovec *iov, size_t count,
			   uint64_t access, uint64_t offset, uint64_t key, uint64_t flags,
			   struct fid_mr **result, void *context)
{
	return register_buffer(domain, NULL, 0, access, offset, key, flags, result, context);
}

static int register_described(struct fid *domain, const struct fi_mr_attr *attr, uint64_t flags,
			      struct fid_mr **result)
{
	return register_buffer(domain, NULL, 0, attr->access, attr->offset, attr->requested_key,
			       flags, result, attr->context);
}

static struct fi_ops_mr mr_ops = {
	.size = sizeof(mr_ops),
	.reg = register_buffer,
	.regv = register_vector,
	.regattr = register_described,
};

static int domain_close(struct fid *fid)
{
	struct domain *self = object_of(domain, fid);
	int err = check_unused(&self->users, "domain");

	if (err)
		return err;
	for (size_t id = 0; id < self->op_count; id += OPS_PER_BLOCK)
		free(self->ops[id]);
	free(self->ops);
	pthread_mutex_destroy(&self->lock);
	release(&self->fabric->users);
	free(self);
	return 0;
}

static struct fi_ops domain_fid_ops = FID_OPS(domain_close, MISSING, MISSING);

static struct fi_ops_domain domain_ops = {
	.size = sizeof(domain_ops),
	.av_open = av_open,
	.cq_open = cq_open,
	.endpoint = endpoint_open,
	.scalable_ep = MISSING,
	.cntr_open = MISSING,
	.poll_open = MISSING,
	.stx_ctx = MISSING,
	.srx_ctx = MISSING,
	.query_atomic = MISSING,
	.query_collective = MISSING,
	.endpoint2 = MISSING,
};

int domain_open(struct fid_fabric *fabric, struct fi_info *info, struct fid_domain **result,
		void *context)
{
	const char *unmet = unmet_hint(info);
	struct domain *self;

	if (unmet)
		return refuse(-FI_EINVAL, "a domain cannot have the %s asked for", unmet);
	self = calloc(1, sizeof(*self));
	if (!self)
		return -FI_ENOMEM;
	self->fid = (struct fid_domain){ { FI_CLASS_DOMAIN, context, &domain_fid_ops },
					 &domain_ops,
					 &mr_ops };
	self->fabric = object_of(fabric, fabric);
	self->locks = !info->domain_attr || info->domain_attr->threading != FI_THREAD_DOMAIN;
	pthread_mutex_init(&self->lock, NULL);
	hold(&self->fabric->users);
	*result = &self->fid;
	return 0;
}
