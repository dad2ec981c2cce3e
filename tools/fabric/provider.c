// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What libfabric loads, and the fabric, which is a context of the library. */
#include "provider.h"

long not_implemented(void)
{
	return refuse(-FI_ENOSYS, "the program made a call that this provider does not implement");
}

int check_unused(const unsigned int *users, const char *what)
{
	if (__atomic_load_n(users, __ATOMIC_ACQUIRE))
		return refuse(-FI_EBUSY, "the %s is still in use", what);
	return 0;
}

int check_wait_object(enum fi_wait_obj kind)
{
	if (kind != FI_WAIT_NONE && kind != FI_WAIT_UNSPEC && kind != FI_WAIT_YIELD)
		return refuse(-FI_ENOSYS, "the only wait object is FI_WAIT_YIELD");
	return 0;
}

static int fabric_close(struct fid *fid)
{
	struct fabric *self = object_of(fabric, fid);
	int err = check_unused(&self->users, "fabric");

	if (err)
		return err;
	ringway_close(self->context);
	free(self);
	return 0;
}

static struct fi_ops fabric_fid_ops = FID_OPS(fabric_close, MISSING, MISSING);

static struct fi_ops_fabric fabric_ops = {
	.size = sizeof(fabric_ops),
	.domain = domain_open,
	.passive_ep = MISSING,
	.eq_open = eq_open,
	.wait_open = MISSING,
	.trywait = MISSING,
	.domain2 = MISSING,
};

static int fabric_open(struct fi_fabric_attr *attr, struct fid_fabric **result, void *context)
{
	struct fabric *self = calloc(1, sizeof(*self));
	int err;

	if (!self)
		return -FI_ENOMEM;
	err = ringway_open(&self->context);
	if (err) {
		free(self);
		return refuse(err, "%s", ringway_last_error());
	}
	self->fid = (struct fid_fabric){ { FI_CLASS_FABRIC, context, &fabric_fid_ops },
					 &fabric_ops };
	*result = &self->fid;
	return 0;
}

struct fi_provider provider = {
	.version = FI_VERSION(RINGWAY_VERSION_MAJOR, RINGWAY_VERSION_MINOR),
	.fi_version = FI_VERSION(FI_MAJOR_VERSION, FI_MINOR_VERSION),
	.name = PROVIDER_NAME,
	.getinfo = get_info,
	.fabric = fabric_open,
};

__attribute__((visibility("default"))) struct fi_provider *fi_prov_ini(void)
{
	fi_param_define(
		&provider, "remote", FI_PARAM_BOOL,
		"Listen on UDP, so that peers can be on other machines (default: yes, unless mpirun has put the whole job on this one)");
	return &provider;
}
