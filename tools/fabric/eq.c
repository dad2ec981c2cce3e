// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Event queues. Programs open one as a matter of course, but no event ever comes. */
#include <poll.h>

#include "provider.h"

struct eq {
	struct fid_eq fid;
	struct fabric *fabric;
};

static ssize_t read_event(struct fid_eq *eq, uint32_t *event, void *buffer, size_t length,
			  uint64_t flags)
{
	return -FI_EAGAIN;
}

static ssize_t read_error(struct fid_eq *eq, struct fi_eq_err_entry *entry, uint64_t flags)
{
	return -FI_EAGAIN;
}

static ssize_t read_waiting(struct fid_eq *eq, uint32_t *event, void *buffer, size_t length,
			    int timeout_ms, uint64_t flags)
{
	poll(NULL, 0, timeout_ms);
	return -FI_EAGAIN;
}

static const char *explain(struct fid_eq *eq, int error, const void *data, char *buffer,
			   size_t length)
{
	return explain_error(error, buffer, length);
}

static int eq_close(struct fid *fid)
{
	release(&object_of(eq, fid)->fabric->users);
	free(fid);
	return 0;
}

static struct fi_ops eq_fid_ops = FID_OPS(eq_close, MISSING, MISSING);

static struct fi_ops_eq eq_ops = {
	.size = sizeof(eq_ops),
	.read = read_event,
	.readerr = read_error,
	.write = MISSING,
	.sread = read_waiting,
	.strerror = explain,
};

int eq_open(struct fid_fabric *fabric, struct fi_eq_attr *attr, struct fid_eq **result,
	    void *context)
{
	struct eq *self;

	if (attr->flags & ~FI_AFFINITY)
		return refuse(-FI_EBADFLAGS, "an event queue takes no flag but FI_AFFINITY");
	if (check_wait_object(attr->wait_obj))
		return -FI_ENOSYS;
	self = malloc(sizeof(*self));
	if (!self)
		return -FI_ENOMEM;
	self->fid = (struct fid_eq){ { FI_CLASS_EQ, context, &eq_fid_ops }, &eq_ops };
	self->fabric = object_of(fabric, fabric);
	hold(&self->fabric->users);
	*result = &self->fid;
	return 0;
}
