// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Usage: fuzz_calls SEED ROUNDS SECONDS [all]
 *
 * In each round a user's threads and an administrator take random steps, and are
 * killed in the middle of them. It runs for at least ROUNDS and SECONDS, and with
 * "all" until everything has succeeded. The seed fixes the choices, but not the races.
 */
#include <err.h>
#include <grp.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "fuzz.h"

#define USER_THREADS 3
#define ROUND_STEPS  1500 /* of the user's */
#define MAX_TALLIES  128

/* Something that has not succeeded by then never will. */
#define SPARE_ROUNDS 50

#define PATIENCE_SECONDS 600
#define INTERRUPT_NS	 100000000

static const struct step {
	void (*take)(void);
	unsigned int weight;
} steps[] = {
	{ make_call, 700 },	{ send_netlink, 120 }, { reflect, 80 },	    { change_mapping, 50 },
	{ poll_objects, 30 },	{ scribble, 40 },      { open_context, 6 }, { close_object, 6 },
	{ look_for_secret, 4 }, { fork_briefly, 1 },
};

/* All processes share this. Counts are the user's, and then the administrator's. */
static struct {
	atomic_ulong steps[2];
	struct tally {
		const char *name;
		enum expectation expectation;
		atomic_ulong tries[2];
		atomic_ulong successes[2];
	} tallies[MAX_TALLIES];
} * shared;

bool privileged;
static __thread sigjmp_buf next_step;

static struct tally *find_tally(const char *name)
{
	struct tally *row = shared->tallies;

	while (row->name && strcmp(row->name, name))
		row++;
	return row;
}

void expect(const char *name, enum expectation expectation)
{
	*find_tally(name) = (struct tally){ name, expectation };
}

void tally(const char *name, bool succeeded)
{
	struct tally *row = find_tally(name);

	row->tries[privileged]++;
	row->successes[privileged] += succeeded;
	if (succeeded && !privileged && row->expectation != ANYONE)
		errx(EXIT_FAILURE, "a user got %s", name);
}

bool is_lacking(const char *name)
{
	const struct tally *row = find_tally(name);

	if (row->expectation != ANYONE && (row->expectation == NOT_HERE || !privileged))
		return false;
	return row->successes[0] + row->successes[1] < 3;
}

static const char *first_unmet(void)
{
	for (const struct tally *row = shared->tallies; row->name; row++)
		if (row->expectation != NOT_HERE && !row->successes[0] && !row->successes[1])
			return row->name;
	return NULL;
}

static void print_tallies(void)
{
	printf("%-36s %17s %17s\n", "successes/tries", "user", "administrator");
	for (const struct tally *row = shared->tallies; row->name; row++)
		printf("%-36s %8lu/%-8lu %8lu/%lu\n", row->name, row->successes[0], row->tries[0],
		       row->successes[1], row->tries[1]);
	printf("%-36s %17lu %17lu\n", "steps", shared->steps[0], shared->steps[1]);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
	if (number == SIGALRM)
		return;
	if (is_playground(info->si_addr))
		siglongjmp(next_step, 1);
	signal(number, SIG_DFL);
}

/* No call may wait for long, and each gets its share of EINTR. */
static void interrupt_regularly(void)
{
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGALRM };
	const struct itimerspec period = { { 0, INTERRUPT_NS }, { 0, INTERRUPT_NS } };
	timer_t timer;

	event._sigev_un._tid = gettid();
	if (timer_create(CLOCK_MONOTONIC, &event, &timer) || timer_settime(timer, 0, &period, NULL))
		err(EXIT_FAILURE, "cannot set a timer");
}

static void *take_steps(void *seed)
{
	seed_thread((uintptr_t)seed);
	interrupt_regularly();
	open_context();
	sigsetjmp(next_step, false);
	for (;;) {
		shared->steps[privileged]++;
		choose(steps, ARRAY_SIZE(steps))->take();
	}
	return NULL;
}

static pid_t start_process(bool as_administrator, uintptr_t seed)
{
	const struct sigaction action = { .sa_sigaction = on_signal,
					  .sa_flags = SA_SIGINFO | SA_NODEFER };
	pid_t child = fork();
	pthread_t thread;

	if (child < 0)
		err(EXIT_FAILURE, "cannot fork");
	if (child)
		return child;

	privileged = as_administrator;
	set_up_reflector();
	if (!privileged && (setgroups(0, NULL) || setgid(USER) || setuid(USER)))
		err(EXIT_FAILURE, "cannot become a user");
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	sigaction(SIGALRM, &action, NULL);
	sigaction(SIGSEGV, &action, NULL);
	sigaction(SIGBUS, &action, NULL);
	for (int i = 1; !privileged && i < USER_THREADS; i++)
		if (pthread_create(&thread, NULL, take_steps, (void *)(seed + i)))
			errx(EXIT_FAILURE, "cannot start a thread");
	take_steps((void *)seed);
	abort();
}

static void run_round(uintptr_t seed)
{
	pid_t children[] = { start_process(false, seed), start_process(true, seed + USER_THREADS) };
	unsigned long enough = shared->steps[0] + ROUND_STEPS;
	int status;

	/* A process that hangs, even in dying, ends the run. */
	alarm(PATIENCE_SECONDS);
	while (shared->steps[0] < enough) {
		if (waitpid(-1, &status, WNOHANG))
			errx(EXIT_FAILURE, "a process ended by itself, with status %#x", status);
		usleep(50000);
	}
	for (size_t i = 0; i < ARRAY_SIZE(children); i++) {
		kill(children[i], SIGKILL);
		if (waitpid(children[i], &status, 0) < 0 || status != SIGKILL)
			errx(EXIT_FAILURE, "a process ended by itself, with status %#x", status);
	}
}

int main(int argc, char **argv)
{
	unsigned long seed, rounds, round = 0;
	bool all = argc == 5;
	time_t end;

	if (argc != 4 + all)
		errx(EXIT_FAILURE, "usage: fuzz_calls SEED ROUNDS SECONDS [all]");
	seed = strtoul(argv[1], NULL, 10) << 32;
	rounds = strtoul(argv[2], NULL, 10);
	end = time(NULL) + atol(argv[3]);
	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	if (shared == MAP_FAILED)
		err(EXIT_FAILURE, "cannot map the tallies");
	set_up_calls();
	set_up_netlink();
	set_up_objects();
	set_up_core();
	set_up_drives();
	set_up_messages();
	set_up_jobs();

	while (round < rounds || time(NULL) < end || (all && first_unmet() && round < SPARE_ROUNDS))
		run_round(seed + round++ * (USER_THREADS + 1));
	print_tallies();
	fflush(stdout);
	if (all && first_unmet())
		errx(EXIT_FAILURE, "%s never succeeded", first_unmet());
	return EXIT_SUCCESS;
}
