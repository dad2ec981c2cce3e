// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Creating and closing sets of shared queues. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "nvme/shared.h"

static int check_drive(const struct ringway_shared_config *config, struct ringway_drive *drive)
{
	/* One entry is the fence's. */
	unsigned int limit = drive->info.max_depth - 1;
	int err = config->home ? ringway_drive_map(drive, config->home, true) : 0;

	limit = limit < RINGWAY_SHARED_MAX_DEPTH ? limit : RINGWAY_SHARED_MAX_DEPTH;
	if (!config->depth || config->depth > limit)
		return ringway_fail(
			-EINVAL, "the depth is %u, and a shared queue of this drive takes 1 to %u",
			config->depth, limit);
	for (unsigned int i = 0; !err && i < config->buffer_count; i++)
		err = ringway_drive_map(drive, config->buffers[i], true);
	return err;
}

static int take_home(const struct ringway_shared_config *config)
{
	int err = 0;

	if (config->home)
		err = ringway_home_take(config->home, ringway_shared_size(config));
	else if (config->peer)
		err = ringway_fail(-EINVAL, "a peer needs a home in its memory");
	if (err)
		return err;

	for (unsigned int i = 0; !err && i < config->buffer_count; i++)
		err = ringway_home_refuse_data(config->buffers[i]);
	if (err)
		ringway_home_leave(config->home);
	return err;
}

static int check(const struct ringway_shared_config *config)
{
	int err = 0;

	if (!config->drive_count || config->drive_count > RINGWAY_MAX_DRIVES ||
	    !config->queues_per_drive || config->queues_per_drive > RINGWAY_MAX_QUEUES)
		return ringway_fail(-EINVAL, "a set has 1 to %d drives, and 1 to %d queues on each",
				    RINGWAY_MAX_DRIVES, RINGWAY_MAX_QUEUES);
	for (unsigned int i = 0; !err && i < config->drive_count; i++)
		err = check_drive(config, config->drives[i]);
	return err;
}

static void borrow_buffers(const struct ringway_shared_config *config, bool borrow)
{
	for (unsigned int i = 0; i < config->buffer_count; i++)
		ringway_buffer_borrow(config->buffers[i], borrow);
}

/* Returns a set with no queue yet, which holds the drives and buffers; or NULL. */
static struct ringway_shared *allocate(const struct ringway_shared_config *config)
{
	size_t count = (size_t)config->drive_count * config->queues_per_drive;
	struct ringway_shared *shared = calloc(1, sizeof(*shared) + count * sizeof(struct member));
	struct ringway_buffer **buffers = calloc(config->buffer_count + 1, sizeof(*buffers));
	struct ringway_drive **drives = calloc(config->drive_count, sizeof(*drives));

	if (!shared || !buffers || !drives) {
		free(drives);
		free(buffers);
		free(shared);
		return NULL;
	}

	for (unsigned int i = 0; i < config->drive_count; i++) {
		drives[i] = config->drives[i];
		ringway_reference_add(&drives[i]->references);
	}
	for (unsigned int i = 0; i < config->buffer_count; i++)
		buffers[i] = config->buffers[i];
	borrow_buffers(config, true);

	shared->config = *config;
	shared->config.drives = drives;
	shared->config.buffers = buffers;
	if (config->peer) {
		shared->peer = *config->peer;
		shared->config.peer = &shared->peer;
	}
	shared->plan = ringway_shared_plan(config);
	shared->mailbox_bytes = count * sizeof(*shared->mailboxes);
	shared->mailbox_bytes += -shared->mailbox_bytes % RINGWAY_NVME_PAGE_SIZE;
	return shared;
}

/* Sets *@address, if this succeeds, to where the threads see @host. */
static int show_to_threads(struct ringway_shared *shared, void *host, size_t length, bool io,
			   void **address)
{
	int err = shared->config.peer ? shared->peer.map(host, length, io, &host) : 0;

	if (err)
		return ringway_fail(err, "the peer cannot map %s: %s",
				    io ? "the doorbells" : "host memory", strerror(-err));
	*address = host;
	return 0;
}

static int make_memory(struct ringway_shared *shared)
{
	struct ringway_buffer *home = shared->config.home;
	int err;

	shared->base = home ? ringway_buffer_data(home) :
			      aligned_alloc(RINGWAY_NVME_PAGE_SIZE, shared->plan.size);
	shared->mailboxes = aligned_alloc(RINGWAY_NVME_PAGE_SIZE, shared->mailbox_bytes);
	if (!shared->base || !shared->mailboxes)
		return ringway_fail_memory();
	memset(shared->mailboxes, 0, shared->mailbox_bytes);

	err = show_to_threads(shared, shared->mailboxes, shared->mailbox_bytes, false,
			      (void **)&shared->thread_mailboxes);
	return err || !home ? err : ringway_shared_clear(shared);
}

static int map_doorbells(struct ringway_shared *shared, struct member *member)
{
	struct ringway_ioc_queue_lend lend = {};
	int err = 0;

	member->doorbells = ringway_map(member->fd, &member->layout.doorbells,
					PROT_READ | PROT_WRITE);
	if (!member->doorbells)
		return -errno;
	lend.doorbells = (uintptr_t)member->doorbells;
	if (shared->config.peer)
		err = ringway_ioctl(member->fd, RINGWAY_QUEUE_LEND, &lend, "lend the doorbells");
	if (!err)
		err = show_to_threads(shared, member->doorbells, member->layout.doorbells.length,
				      true, (void **)&member->thread_doorbells);

	/* It may have got the page that stands in for them. */
	if (!err && shared->config.peer && __atomic_load_n(&member->status->word, __ATOMIC_ACQUIRE))
		return ringway_fail(-ECONNRESET, "the controller was reset meanwhile; try again");
	return err;
}

static int add_member(struct ringway_shared *shared)
{
	const struct ringway_shared_config *config = &shared->config;
	struct ringway_drive *drive = config->drives[shared->count / config->queues_per_drive];
	struct member *member = &shared->members[shared->count];
	struct ringway_ioc_queue_create *layout = &member->layout;

	layout->header.flags = RINGWAY_QUEUE_DIRECT | RINGWAY_QUEUE_POLLED;
	layout->depth = config->depth + 1;
	if (config->home) {
		layout->ring_buffer = config->home->id;
		layout->sq_offset = shared->count * shared->plan.sq_span;
		layout->cq_offset = shared->plan.completions + shared->count * shared->plan.cq_span;
	}
	member->fd = ringway_ioctl(drive->fd, RINGWAY_QUEUE_CREATE, layout, "create a queue");
	if (member->fd < 0)
		return member->fd;
	shared->count++;

	member->control = ringway_map(member->fd, &layout->submission, PROT_READ | PROT_WRITE);
	if (!member->control)
		return -errno;
	member->status = ringway_map(member->fd, &layout->completion, PROT_READ);
	return member->status ? map_doorbells(shared, member) : -errno;
}

int ringway_shared_create(const struct ringway_shared_config *config,
			  struct ringway_shared **result)
{
	struct ringway_shared *shared;
	int err = check(config) ?: take_home(config);

	if (err)
		return err;
	shared = allocate(config);
	if (!shared) {
		ringway_home_leave(config->home);
		return ringway_fail_memory();
	}

	err = make_memory(shared);
	while (!err && shared->count < config->drive_count * config->queues_per_drive)
		err = add_member(shared);
	if (!err)
		err = ringway_shared_publish(shared) ?: ringway_keeper_start(shared);
	if (err)
		ringway_shared_close(shared);
	else
		*result = shared;
	return err;
}

/* If the peer does not let go of the doorbells, the id stays taken until this process exits. */
static void end_member(struct ringway_shared *shared, struct member *member)
{
	struct ringway_ioc_header header = {};

	ringway_ioctl(member->fd, RINGWAY_QUEUE_END, &header, "end the queue");
	if (shared->config.peer &&
	    (!member->thread_doorbells || !shared->peer.unmap(member->doorbells)))
		ringway_ioctl(member->fd, RINGWAY_QUEUE_RECLAIM, &header, "reclaim the doorbells");
	ringway_unmap(member->doorbells, &member->layout.doorbells);
	ringway_unmap(member->status, &member->layout.completion);
	ringway_unmap(member->control, &member->layout.submission);
}

void ringway_shared_close(struct ringway_shared *shared)
{
	const struct ringway_shared_config *config;
	bool inherited;

	if (!shared)
		return;
	config = &shared->config;
	inherited = ringway_context_is_inherited(config->drives[0]->context);
	ringway_keeper_stop(shared, inherited);
	if (!inherited)
		ringway_shared_fetch_tallies(shared);
	for (unsigned int i = 0; i < shared->count; i++) {
		if (!inherited)
			end_member(shared, &shared->members[i]);
		close(shared->members[i].fd);
	}

	/* Memory that the peer may still write must not be reused. */
	if (inherited || !config->peer || !shared->thread_mailboxes ||
	    !shared->peer.unmap(shared->mailboxes))
		free(shared->mailboxes);
	if (!config->home)
		free(shared->base);
	borrow_buffers(config, false);
	ringway_home_leave(config->home);
	for (unsigned int i = 0; i < config->drive_count; i++)
		ringway_drive_close(config->drives[i]);
	free((void *)config->drives);
	free((void *)config->buffers);
	free(shared);
}
