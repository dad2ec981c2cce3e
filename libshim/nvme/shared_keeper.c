// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The keeper: a thread that stands between the module and a set's threads, which
 * may be unable to make system calls. It tells them of stops and of each second
 * that passes, and resets and restarts when they ask.
 */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "nvme/shared.h"

/* A GPU cannot wake anybody, so the keeper looks this often whether it may restart a queue. */
#define STOPPED_POLL_MS 20

#define MAX_FAILED_RESTARTS 3

/* The keeper's own descriptors, before the queues'. */
enum {
	STOP_FILE,
	TIMER_FILE,
	FIRST_QUEUE_FILE
};

/* Makes a word that differs from all recent ones. Release: it vouches for the completions. */
static void announce(struct ringway_shared_mailbox *mailbox, uint32_t news)
{
	uint32_t ticks = (mailbox->word + RINGWAY_SHARED_TICK) & ~(RINGWAY_SHARED_TICK - 1);

	__atomic_store_n(&mailbox->word, ticks | news, __ATOMIC_RELEASE);
}

static void try_restart(struct member *member, struct ringway_shared_mailbox *mailbox)
{
	struct ringway_ioc_header header = {};
	int err = ringway_ioctl(member->fd, RINGWAY_QUEUE_RESTART, &header, "restart the queue");

	if (!err) {
		member->failed_restarts = 0;
		member->control->seen_word = 0;
		announce(mailbox, 0);
	} else if (err == -ENODEV || ++member->failed_restarts == MAX_FAILED_RESTARTS) {
		announce(mailbox, RINGWAY_SHARED_FINAL | -err);
	}
}

/* Returns whether the queue waits for its threads to empty the rings. */
static bool keep(struct member *member, struct ringway_shared_mailbox *mailbox, bool tick)
{
	struct ringway_ioc_header header = {};
	uint32_t word;

	if (mailbox->word & RINGWAY_SHARED_FINAL)
		return false;
	if (RINGWAY_QUEUE_ERROR(mailbox->word)) {
		if (__atomic_load_n(&mailbox->cleared, __ATOMIC_ACQUIRE) == mailbox->word)
			try_restart(member, mailbox);
		return true;
	}

	if (__atomic_load_n(&mailbox->timed_out, __ATOMIC_RELAXED))
		ringway_ioctl(member->fd, RINGWAY_QUEUE_TIME_OUT, &header, "reset the controller");
	word = __atomic_load_n(&member->status->word, __ATOMIC_ACQUIRE);
	member->control->seen_word = word;
	if (RINGWAY_QUEUE_ERROR(word) || tick)
		announce(mailbox, RINGWAY_QUEUE_ERROR(word));
	return RINGWAY_QUEUE_ERROR(word);
}

static void *run(void *argument)
{
	struct ringway_shared *shared = argument;
	struct pollfd *files = shared->keeper_files;
	bool stopped = false;

	for (;;) {
		uint64_t seconds;
		bool tick;

		poll(files, FIRST_QUEUE_FILE + shared->count, stopped ? STOPPED_POLL_MS : -1);
		if (files[STOP_FILE].revents)
			return NULL;
		/* One tick, however long the process was stopped. */
		tick = read(files[TIMER_FILE].fd, &seconds, sizeof(seconds)) > 0;

		stopped = false;
		for (unsigned int i = 0; i < shared->count; i++)
			stopped |= keep(&shared->members[i], &shared->mailboxes[i], tick);
	}
}

/* The program's signals are not for this thread. */
static int spawn(struct ringway_shared *shared)
{
	sigset_t all, old;
	int err;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	err = pthread_create(&shared->keeper, NULL, run, shared);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	shared->keeper_runs = !err;
	return err ? ringway_fail(-err, "cannot start a thread: %s", strerror(err)) : 0;
}

/* The caller calls ringway_keeper_stop() whatever the result. */
int ringway_keeper_start(struct ringway_shared *shared)
{
	const struct itimerspec each_second = { { .tv_sec = 1 }, { .tv_sec = 1 } };
	struct pollfd *files = calloc(FIRST_QUEUE_FILE + shared->count, sizeof(*files));

	if (!files)
		return ringway_fail_memory();
	shared->keeper_files = files;
	for (unsigned int i = 0; i < shared->count; i++)
		files[FIRST_QUEUE_FILE + i] = (struct pollfd){ shared->members[i].fd, POLLIN };
	files[STOP_FILE] = (struct pollfd){ eventfd(0, EFD_CLOEXEC), POLLIN };
	files[TIMER_FILE] = (struct pollfd){
		timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK), POLLIN
	};

	if (files[STOP_FILE].fd < 0 || files[TIMER_FILE].fd < 0 ||
	    timerfd_settime(files[TIMER_FILE].fd, 0, &each_second, NULL))
		return ringway_fail_errno("cannot make the descriptors of a shared queue's thread");
	return spawn(shared);
}

/* A child of fork() has no keeper, and must not stop its parent's. */
void ringway_keeper_stop(struct ringway_shared *shared, bool inherited)
{
	struct pollfd *files = shared->keeper_files;

	if (!files)
		return;
	if (shared->keeper_runs && !inherited) {
		eventfd_write(files[STOP_FILE].fd, 1);
		pthread_join(shared->keeper, NULL);
	}
	for (int i = 0; i < FIRST_QUEUE_FILE; i++)
		if (files[i].fd >= 0)
			close(files[i].fd);
	free(files);
}
