// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Address vectors: tables of the library's tickets. An endpoint connects when it first uses one. */
#include <stdio.h>

#include "provider.h"

#define TICKET_BYTES sizeof(struct ringway_am_ticket)

const struct ringway_am_ticket *av_ticket(const struct av *self, fi_addr_t address)
{
	if (address >= self->capacity || !self->entries[address].in_use)
		return refuse(NULL, "address %jd is not in the address vector", (intmax_t)address);
	return &self->entries[address].ticket;
}

static bool grow(struct av *self)
{
	size_t capacity = MAX(2 * self->capacity, 16);
	struct av_entry *entries = reallocarray(self->entries, capacity, sizeof(*entries));

	if (!entries)
		return refuse(false, "no memory for %zu addresses", capacity);
	memset(entries + self->capacity, 0, (capacity - self->capacity) * sizeof(*entries));
	self->entries = entries;
	self->capacity = capacity;
	return true;
}

/* Takes the lowest free index, as FI_AV_TABLE requires. */
static fi_addr_t insert_one(struct av *self, const struct ringway_am_ticket *ticket)
{
	while (self->first_free < self->capacity && self->entries[self->first_free].in_use)
		self->first_free++;
	if (self->first_free == self->capacity && !grow(self))
		return FI_ADDR_NOTAVAIL;
	self->entries[self->first_free] = (struct av_entry){ *ticket, true };
	return self->first_free;
}

static int av_insert(struct fid_av *av, const void *names, size_t count, fi_addr_t *addresses,
		     uint64_t flags, void *context)
{
	const struct ringway_am_ticket *tickets = names;
	struct av *self = object_of(av, av);
	int inserted = 0;

	if (flags & ~(FI_MORE | FI_SYNC_ERR))
		return refuse(-FI_EBADFLAGS, "fi_av_insert() takes only FI_MORE and FI_SYNC_ERR");
	lock_domain(self->domain);
	for (size_t i = 0; i < count; i++) {
		fi_addr_t address = insert_one(self, &tickets[i]);

		inserted += address != FI_ADDR_NOTAVAIL;
		if (addresses)
			addresses[i] = address;
		if (flags & FI_SYNC_ERR)
			((int *)context)[i] = address == FI_ADDR_NOTAVAIL ? FI_ENOMEM : 0;
	}
	unlock_domain(self->domain);
	return inserted;
}

static int remove_one(struct av *self, fi_addr_t address)
{
	struct endpoint *endpoint;

	if (!av_ticket(self, address))
		return -FI_EINVAL;
	self->entries[address].in_use = false;
	self->first_free = MIN(self->first_free, address);
	LIST_FOREACH(endpoint, &self->domain->endpoints, link)
		if (endpoint->av == self && address < endpoint->address_count)
			endpoint->by_address[address] = NULL;
	return 0;
}

static int av_remove(struct fid_av *av, fi_addr_t *addresses, size_t count, uint64_t flags)
{
	struct av *self = object_of(av, av);
	int err = 0;

	if (flags)
		return refuse(-FI_EBADFLAGS, "fi_av_remove() takes no flags");
	lock_domain(self->domain);
	for (size_t i = 0; i < count; i++)
		err = remove_one(self, addresses[i]) ?: err;
	unlock_domain(self->domain);
	return err;
}

static int av_lookup(struct fid_av *av, fi_addr_t address, void *name, size_t *length)
{
	struct av *self = object_of(av, av);
	const struct ringway_am_ticket *ticket;

	lock_domain(self->domain);
	ticket = av_ticket(self, address);
	if (ticket)
		copy_ticket(name, length, ticket);
	unlock_domain(self->domain);
	return ticket ? 0 : -FI_EINVAL;
}

/* Copies as much as fits, and says how much there is. Returns whether that was all. */
bool copy_ticket(void *name, size_t *length, const struct ringway_am_ticket *ticket)
{
	size_t fitting = MIN(*length, TICKET_BYTES);

	if (fitting)
		memcpy(name, ticket, fitting);
	*length = TICKET_BYTES;
	return fitting == TICKET_BYTES;
}

/* Programs log this, and a ticket holds a key. So it is only a digest, by FNV-1a. */
static const char *av_straddr(struct fid_av *av, const void *name, char *buffer, size_t *length)
{
	uint32_t digest = 0x811c9dc5;

	for (size_t i = 0; i < TICKET_BYTES; i++)
		digest = (digest ^ ((const unsigned char *)name)[i]) * 0x01000193;
	*length = snprintf(buffer, *length, PROVIDER_NAME "://%08x", digest) + 1;
	return buffer;
}

static int av_close(struct fid *fid)
{
	struct av *self = object_of(av, fid);
	int err = check_unused(&self->users, "address vector");

	if (err)
		return err;
	release(&self->domain->users);
	free(self->entries);
	free(self);
	return 0;
}

static struct fi_ops av_fid_ops = FID_OPS(av_close, MISSING, MISSING);

static struct fi_ops_av av_ops = {
	.size = sizeof(av_ops),
	.insert = av_insert,
	.insertsvc = MISSING,
	.insertsym = MISSING,
	.remove = av_remove,
	.lookup = av_lookup,
	.straddr = av_straddr,
	.av_set = MISSING,
};

int av_open(struct fid_domain *domain, struct fi_av_attr *attr, struct fid_av **result,
	    void *context)
{
	struct av *self;

	if (attr->name || attr->rx_ctx_bits || attr->flags & ~FI_SYMMETRIC)
		return refuse(
			-FI_ENOSYS,
			"an address vector cannot be shared, asynchronous or for scalable endpoints");
	self = calloc(1, sizeof(*self));
	if (!self)
		return -FI_ENOMEM;
	if (attr->type == FI_AV_UNSPEC)
		attr->type = FI_AV_TABLE;
	self->fid = (struct fid_av){ { FI_CLASS_AV, context, &av_fid_ops }, &av_ops };
	self->domain = object_of(domain, domain);
	hold(&self->domain->users);
	*result = &self->fid;
	return 0;
}
