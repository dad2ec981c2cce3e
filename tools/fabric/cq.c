// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Completion queues. Reading one makes progress on every endpoint of its domain. */
#include <sched.h>
#include <stdio.h>
#include <time.h>

#include "op.h"

#define READS_BEFORE_FLUSH 8
#define READS_PER_YIELD	   256

/*
 * The program is evidently waiting. So it has nothing to add to what the module is
 * gathering, and its peer may need this CPU: Open MPI's blocking sends never yield.
 */
static __attribute__((noinline)) ssize_t idle(struct domain *domain)
{
	struct endpoint *endpoint;

	if (domain->idle_reads % READS_PER_YIELD == READS_BEFORE_FLUSH) {
		LIST_FOREACH(endpoint, &domain->endpoints, link)
			ringway_am_flush(endpoint->am, 0);
	} else if (!(domain->idle_reads % READS_PER_YIELD)) {
		unlock_domain(domain);
		sched_yield();
		lock_domain(domain);
	}
	return -FI_EAGAIN;
}

/* Each format of entry is the start of the tagged one. */
static __always_inline ssize_t read_entries(struct cq *self, char *entries, size_t count,
					    size_t entry_bytes)
{
	struct domain *domain = self->domain;
	struct endpoint *endpoint;
	size_t done = 0;
	struct op *op;

	LIST_FOREACH(endpoint, &domain->endpoints, link) {
		int err = progress(endpoint);

		if (ringway_unlikely(err && !self->first))
			return err;
	}
	op = self->first;
	if (!op)
		return ++domain->idle_reads % READS_BEFORE_FLUSH ? -FI_EAGAIN : idle(domain);
	if (ringway_unlikely(op->error))
		return -FI_EAVAIL;

	domain->idle_reads = 0;
	for (; op && !op->error && done < count; op = self->first) {
		memcpy(entries + done++ * entry_bytes, &op->entry, entry_bytes);
		self->first = op->next;
		free_op(domain, op);
	}
	if (!op)
		self->end = &self->first;
	return done;
}

static ssize_t read_any(struct fid_cq *cq, void *entries, size_t count)
{
	struct cq *self = object_of(cq, cq);
	ssize_t ret;

	lock_domain(self->domain);
	ret = read_entries(self, entries, count, self->entry_bytes);
	unlock_domain(self->domain);
	return ret;
}

static ssize_t read_tagged_unlocked(struct fid_cq *cq, void *entries, size_t count)
{
	return read_entries(object_of(cq, cq), entries, count, sizeof(struct fi_cq_tagged_entry));
}

static void drop_first(struct cq *self)
{
	struct op *op = self->first;

	self->first = op->next;
	if (!self->first)
		self->end = &self->first;
	op->error = 0;
	free_op(self->domain, op);
}

static ssize_t read_error(struct fid_cq *cq, struct fi_cq_err_entry *entry, uint64_t flags)
{
	struct cq *self = object_of(cq, cq);
	ssize_t ret = -FI_EAGAIN;
	struct op *op;

	lock_domain(self->domain);
	op = self->first;
	if (op && op->error) {
		memcpy(entry, &op->entry, sizeof(op->entry));
		entry->olen = op->overflow;
		entry->err = op->error;
		entry->prov_errno = op->error;
		/* Before 1.5 the entry ended with the pointer, and it was never the program's. */
		if (FI_VERSION_LT(self->domain->fabric->fid.api_version, FI_VERSION(1, 5)) ||
		    !entry->err_data_size)
			entry->err_data = NULL;
		else
			entry->err_data_size = 0;
		drop_first(self);
		ret = 1;
	}
	unlock_domain(self->domain);
	return ret;
}

static int64_t now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

static ssize_t read_waiting(struct fid_cq *cq, void *entries, size_t count, const void *condition,
			    int timeout_ms)
{
	struct cq *self = object_of(cq, cq);
	int64_t deadline = now_ms() + timeout_ms;
	ssize_t ret;

	if (!self->can_wait)
		return refuse(-FI_EINVAL, "this completion queue has no wait object");
	while ((ret = read_any(cq, entries, count)) == -FI_EAGAIN) {
		if (!timeout_ms || (timeout_ms > 0 && now_ms() > deadline) ||
		    __atomic_exchange_n(&self->signalled, false, __ATOMIC_ACQUIRE))
			break;
		sched_yield();
	}
	return ret;
}

static int signal_reader(struct fid_cq *cq)
{
	__atomic_store_n(&object_of(cq, cq)->signalled, true, __ATOMIC_RELEASE);
	return 0;
}

/* The provider does not declare FI_SOURCE. */
static ssize_t without_sources(ssize_t count, fi_addr_t *sources)
{
	for (ssize_t i = 0; i < count; i++)
		sources[i] = FI_ADDR_NOTAVAIL;
	return count;
}

static ssize_t read_from(struct fid_cq *cq, void *entries, size_t count, fi_addr_t *sources)
{
	return without_sources(read_any(cq, entries, count), sources);
}

static ssize_t read_from_waiting(struct fid_cq *cq, void *entries, size_t count, fi_addr_t *sources,
				 const void *condition, int timeout_ms)
{
	return without_sources(read_waiting(cq, entries, count, condition, timeout_ms), sources);
}

const char *explain_error(int error, char *buffer, size_t length)
{
	const char *text = fi_strerror(error);

	if (error == FI_EHOSTUNREACH)
		text = "The peer has closed, died or is out of reach";
	if (!buffer || !length)
		return text;
	snprintf(buffer, length, "%s", text);
	return buffer;
}

static const char *explain(struct fid_cq *cq, int error, const void *data, char *buffer,
			   size_t length)
{
	return explain_error(error, buffer, length);
}

void empty_cq(struct cq *self)
{
	while (self->first)
		drop_first(self);
}

static int cq_close(struct fid *fid)
{
	struct cq *self = object_of(cq, fid);
	int err = check_unused(&self->users, "completion queue");

	if (err)
		return err;
	lock_domain(self->domain);
	empty_cq(self);
	unlock_domain(self->domain);
	release(&self->domain->users);
	free(self);
	return 0;
}

static struct fi_ops cq_fid_ops = FID_OPS(cq_close, MISSING, MISSING);

static const struct fi_ops_cq cq_ops = {
	.size = sizeof(cq_ops),
	.read = read_any,
	.readfrom = read_from,
	.readerr = read_error,
	.sread = read_waiting,
	.sreadfrom = read_from_waiting,
	.signal = signal_reader,
	.strerror = explain,
};

int cq_open(struct fid_domain *domain, struct fi_cq_attr *attr, struct fid_cq **result,
	    void *context)
{
	static const size_t entry_bytes[] = {
		[FI_CQ_FORMAT_UNSPEC] = sizeof(struct fi_cq_entry),
		[FI_CQ_FORMAT_CONTEXT] = sizeof(struct fi_cq_entry),
		[FI_CQ_FORMAT_MSG] = sizeof(struct fi_cq_msg_entry),
		[FI_CQ_FORMAT_DATA] = sizeof(struct fi_cq_data_entry),
		[FI_CQ_FORMAT_TAGGED] = sizeof(struct fi_cq_tagged_entry),
	};
	struct cq *self;

	if (attr->format >= count_of(entry_bytes))
		return refuse(-FI_EINVAL, "there is no format of completions %u", attr->format);
	if (attr->flags & ~FI_AFFINITY)
		return refuse(-FI_EBADFLAGS, "a completion queue takes no flag but FI_AFFINITY");
	if (check_wait_object(attr->wait_obj))
		return -FI_ENOSYS;
	self = calloc(1, sizeof(*self));
	if (!self)
		return -FI_ENOMEM;

	self->fid = (struct fid_cq){ { FI_CLASS_CQ, context, &cq_fid_ops }, &self->ops };
	self->domain = object_of(domain, domain);
	self->end = &self->first;
	self->entry_bytes = entry_bytes[attr->format];
	self->can_wait = attr->wait_obj != FI_WAIT_NONE;
	self->ops = cq_ops;
	if (attr->format == FI_CQ_FORMAT_TAGGED && !self->domain->locks)
		self->ops.read = read_tagged_unlocked;
	if (attr->format == FI_CQ_FORMAT_UNSPEC)
		attr->format = FI_CQ_FORMAT_CONTEXT;
	hold(&self->domain->users);
	*result = &self->fid;
	return 0;
}
