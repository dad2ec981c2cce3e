// SPDX-License-Identifier: GPL-2.0 OR MIT
/* An external engine for fio: each job has one drive and one queue. docs/storage.md has the options. */
#include <config-host.h>

#include <fio.h>
#include <optgroup.h>

#include <ringway/ringway.h>

struct options {
	void *unused; /* fio takes an offset of 0 for a mistake */
	unsigned int nsid;
	unsigned int direct;
	unsigned int spin;
};

struct job {
	struct ringway_context *context;
	struct ringway_drive *drive;
	struct ringway_drive_info info;
	struct ringway_queue *queue;
	struct ringway_buffer *buffer;
	struct ringway_completion completions[];
};

#define OPTION(_name, _type, _field, _help)                                             \
	{                                                                               \
		.name = (_name), .lname = (_name), .type = (_type), .help = (_help),    \
		.off1 = offsetof(struct options, _field), .category = FIO_OPT_C_ENGINE, \
		.group = FIO_OPT_G_INVALID,                                             \
	}

static struct fio_option options[] = {
	OPTION("ringway_ns", FIO_OPT_INT, nsid, "The namespace; by default the lowest"),
	OPTION("ringway_direct", FIO_OPT_BOOL, direct, "Use a direct queue"),
	OPTION("hipri", FIO_OPT_STR_SET, spin, "Poll for completions instead of sleeping"),
	{},
};

/* Reports the library's @error, if it is one. fio wants 1 for a failure. */
static int check(struct thread_data *td, int error)
{
	if (error >= 0)
		return 0;
	log_err("fio: ringway: %s\n", ringway_last_error());
	td_verror(td, -error, "ringway");
	return 1;
}

static int refuse(struct thread_data *td, const char *reason)
{
	log_err("fio: ringway: %s\n", reason);
	td_verror(td, EINVAL, "ringway");
	return 1;
}

/* A colon separates fio's file names, so dots may stand for the address's colons. */
static void restore_colons(char *address)
{
	for (char *dot = strchr(address, '.'); dot && strchr(dot + 1, '.'); dot = strchr(dot, '.'))
		*dot = ':';
}

static int open_drive(struct thread_data *td, struct job *job)
{
	const struct options *chosen = td->eo;
	bool writes = td_write(td) || td_trim(td);
	char address[64];

	if (td->files_index != 1)
		return refuse(td, "give each job one drive, as filename=0000.01.00.0");
	snprintf(address, sizeof(address), "%s", td->files[0]->file_name);
	restore_colons(address);

	return check(td, ringway_open(&job->context)) ||
	       check(td, ringway_drive_open(job->context, address, chosen->nsid,
					    writes ? RINGWAY_DRIVE_WRITE : 0, &job->drive)) ||
	       check(td, ringway_drive_query(job->drive, &job->info));
}

static void close_job(struct job *job)
{
	ringway_queue_close(job->queue);
	ringway_buffer_unregister(job->buffer);
	ringway_drive_close(job->drive);
	ringway_close(job->context);
}

/* This may run before fio forks the job, so it keeps nothing open. */
static int engine_get_file_size(struct thread_data *td, struct fio_file *file)
{
	struct job probe = {};
	int failed = open_drive(td, &probe);

	if (!failed) {
		file->real_file_size = probe.info.blocks * probe.info.block_size;
		fio_file_set_size_known(file);
	}
	close_job(&probe);
	return failed;
}

static int engine_setup(struct thread_data *td)
{
	return engine_get_file_size(td, td->files[0]);
}

static int engine_init(struct thread_data *td)
{
	const struct options *chosen = td->eo;
	struct job *job = calloc(1, sizeof(*job) + td->o.iodepth * sizeof(job->completions[0]));
	unsigned int depth;

	if (!job)
		return refuse(td, "out of memory");
	td->io_ops_data = job;
	if (open_drive(td, job))
		return 1;

	/* Spare entries put off the completion doorbell, and take the parts of large requests. */
	depth = max(td->o.iodepth * 4, 255U);
	return check(td,
		     ringway_queue_create(job->drive, min(depth, job->info.max_depth),
					  chosen->direct ? RINGWAY_QUEUE_DIRECT : 0, &job->queue));
}

static int engine_post_init(struct thread_data *td)
{
	struct job *job = td->io_ops_data;

	if (!td->orig_buffer)
		return 0;
	return check(td, ringway_buffer_register(job->context, td->orig_buffer,
						 td->orig_buffer_size, &job->buffer));
}

static void engine_cleanup(struct thread_data *td)
{
	if (td->io_ops_data)
		close_job(td->io_ops_data);
	free(td->io_ops_data);
	td->io_ops_data = NULL;
}

static int enqueue(struct thread_data *td, struct io_u *io)
{
	struct job *job = td->io_ops_data;
	unsigned int shift = __builtin_ctz(job->info.block_size);
	uint64_t block = io->offset >> shift, count = io->xfer_buflen >> shift;
	size_t offset = (char *)io->xfer_buf - td->orig_buffer;

	switch (io->ddir) {
	case DDIR_READ:
		return ringway_queue_read(job->queue, job->buffer, offset, block, count,
					  (uintptr_t)io);
	case DDIR_WRITE:
		return ringway_queue_write(job->queue, job->buffer, offset, block, count,
					   td->o.sync_io ? RINGWAY_FUA : 0, (uintptr_t)io);
	case DDIR_TRIM:
		return ringway_queue_deallocate(job->queue, block, count, (uintptr_t)io);
	default:
		return ringway_queue_flush(job->queue, (uintptr_t)io);
	}
}

static enum fio_q_status engine_queue(struct thread_data *td, struct io_u *io)
{
	const struct job *job = td->io_ops_data;
	int err;

	if (ddir_rw(io->ddir) && (io->offset | io->xfer_buflen) & (job->info.block_size - 1)) {
		refuse(td, "offsets and sizes must be multiples of the drive's block size");
		io->error = EINVAL;
		return FIO_Q_COMPLETED;
	}

	err = enqueue(td, io);
	if (!err)
		return FIO_Q_QUEUED;
	if (err == -EAGAIN)
		return FIO_Q_BUSY;
	check(td, err);
	io->error = -err;
	return FIO_Q_COMPLETED;
}

static int engine_commit(struct thread_data *td)
{
	struct job *job = td->io_ops_data;

	io_u_mark_submit(td, td->io_u_queued);
	ringway_queue_submit(job->queue);
	return 0;
}

static int engine_getevents(struct thread_data *td, unsigned int least, unsigned int most,
			    const struct timespec *timeout)
{
	int timeout_ms = timeout ? (int)(timeout->tv_sec * 1000 + timeout->tv_nsec / 1000000) : -1;
	const struct options *chosen = td->eo;
	struct job *job = td->io_ops_data;
	unsigned int count;

	most = min(most, td->o.iodepth);
	count = ringway_queue_reap(job->queue, job->completions, most);
	while (count < least) {
		struct ringway_completion *next = job->completions + count;
		int more;

		if (chosen->spin && !timeout) {
			count += ringway_queue_reap(job->queue, next, most - count);
			continue;
		}
		more = ringway_queue_wait(job->queue, next, most - count, timeout_ms);
		if (!more)
			break;
		if (more < 0 && more != -EINTR)
			return count ? (int)count : more;
		count += max(more, 0);
	}
	return count;
}

static struct io_u *engine_event(struct thread_data *td, int index)
{
	const struct job *job = td->io_ops_data;
	struct io_u *io = (struct io_u *)(uintptr_t)job->completions[index].tag;

	io->error = -job->completions[index].error;
	return io;
}

/* The drive is open for as long as the job runs. */
static int engine_open_file(struct thread_data *td, struct fio_file *file)
{
	return 0;
}

struct ioengine_ops ioengine = {
	.name = "ringway",
	.version = FIO_IOOPS_VERSION,
	.flags = FIO_DISKLESSIO | FIO_NODISKUTIL | FIO_NOEXTEND | FIO_RAWIO | FIO_MEMALIGN,
	.setup = engine_setup,
	.init = engine_init,
	.post_init = engine_post_init,
	.cleanup = engine_cleanup,
	.get_file_size = engine_get_file_size,
	.open_file = engine_open_file,
	.queue = engine_queue,
	.commit = engine_commit,
	.getevents = engine_getevents,
	.event = engine_event,
	.options = options,
	.option_struct_size = sizeof(struct options),
};
