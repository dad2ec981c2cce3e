// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The processes of a job: starts them, passes signals on, and ends them all
 * when one fails. Each rank leads a process group, so that a signal also
 * reaches the program behind a wrapper script.
 */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "child.h"
#include "cli.h"
#include "job.h"

/* After a failure the others have a moment to say what they saw, and then time to clean up. */
static const struct itimerval grace = { .it_value.tv_usec = 500000, .it_interval.tv_sec = 2 };

/**
 * struct job - a running job
 * @plan: what was asked for
 * @group: the ranks' group
 * @pids: by rank; 0 unless it is running
 * @running: how many are
 * @mask: the signal mask that the ranks inherit
 * @failing: the job is being ended
 * @last_signal: the last one sent to end it, or 0
 * @culprit: the failed rank that departed first
 * @culprit_order: when that was
 * @failure: how it ended
 */
struct job {
	const struct job_plan *plan;
	struct ringway_group *group;
	pid_t pids[RINGWAY_AM_MAX_RANKS];
	unsigned int running;
	sigset_t mask;
	bool failing;
	int last_signal;
	unsigned int culprit;
	int culprit_order;
	siginfo_t failure;
};

/* Outside the foreground process group, using the controlling terminal would stop the rank. */
static void disown_terminal(void)
{
	int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC);

	if (terminal >= 0)
		ioctl(terminal, TIOCNOTTY);
}

/* Returns only if it fails, with errno set. */
static void become_rank(const struct job *job, unsigned int rank, pid_t launcher)
{
	char number[16];

	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != launcher || setpgid(0, 0))
		return;
	disown_terminal();
	if (rank && dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO) < 0)
		return;
	if (job->plan->pin)
		check(ringway_pin_thread(rank));

	snprintf(number, sizeof(number), "%u", rank);
	if (!setenv(RINGWAY_ENV_RANK, number, 1) && !sigprocmask(SIG_SETMASK, &job->mask, NULL))
		execvp(job->plan->argv[0], job->plan->argv);
}

/* Returns 0 once the program is running, or an errno. */
static int start_rank(struct job *job, unsigned int rank)
{
	pid_t launcher = getpid(), pid;
	int report[2], error = 0;

	if (pipe2(report, O_CLOEXEC))
		return errno;
	pid = fork();
	if (!pid) {
		become_rank(job, rank, launcher);
		error = errno;
		_exit(write(report[1], &error, sizeof(error)) < 0 ? EXIT_FAILURE : EXIT_CANNOT_RUN);
	}

	error = pid < 0 ? errno : 0;
	close(report[1]);
	if (pid > 0) {
		job->pids[rank] = pid;
		job->running++;
		if (read(report[0], &error, sizeof(error)) < 0)
			error = errno;
	}
	close(report[0]);
	return error;
}

static void signal_ranks(const struct job *job, int number)
{
	for (unsigned int rank = 0; rank < job->plan->size; rank++)
		if (job->pids[rank])
			kill(-job->pids[rank], number);
}

/*
 * Ranks that lose a peer can fail and exit faster than the peer does, so the
 * order of departure decides which failure came first.
 */
static void note_failure(struct job *job, unsigned int rank, int order, const siginfo_t *end)
{
	if (!job->failing)
		setitimer(ITIMER_REAL, &grace, NULL);
	if (!job->failing || order < job->culprit_order) {
		job->culprit = rank;
		job->culprit_order = order;
		job->failure = *end;
	}
	job->failing = true;
}

static void note_end(struct job *job, unsigned int rank, const siginfo_t *end)
{
	/* A rank that catches the signal may exit with any status. */
	bool ended_by_us = job->last_signal &&
			   (end->si_code == CLD_EXITED || end->si_status == job->last_signal);
	int order = check(ringway_group_dismiss(job->group, rank));

	if (end->si_status && !ended_by_us)
		note_failure(job, rank, order, end);
	if (job->failing)
		kill(-job->pids[rank], SIGKILL);
	job->pids[rank] = 0;
	job->running--;
}

static void reap(struct job *job)
{
	siginfo_t end;

	/* Until it is reaped, a rank's number cannot name another process group. */
	while (!waitid(P_ALL, 0, &end, WEXITED | WNOHANG | WNOWAIT) && end.si_pid) {
		for (unsigned int rank = 0; rank < job->plan->size; rank++)
			if (job->pids[rank] == end.si_pid)
				note_end(job, rank, &end);
		waitpid(end.si_pid, NULL, 0);
	}
}

static void handle_signal(struct job *job, int number)
{
	if (number == SIGCHLD) {
		reap(job);
	} else if (number == SIGALRM && job->failing) {
		job->last_signal = job->last_signal ? SIGKILL : SIGTERM;
		signal_ranks(job, job->last_signal);
	} else if (number == SIGTSTP) {
		signal_ranks(job, SIGSTOP);
		raise(SIGSTOP);
	} else if (number > 0) {
		signal_ranks(job, number);
	}
}

static int report_failure(const struct job *job)
{
	int status = job->failure.si_status;

	if (job->failure.si_code == CLD_EXITED) {
		warnx("rank %u exited with status %d", job->culprit, status);
		return status;
	}
	warnx("rank %u was killed by signal %d (%s)", job->culprit, status, strsignal(status));
	return EXIT_SIGNAL + status;
}

static void block_signals(sigset_t *handled, sigset_t *old)
{
	static const int numbers[] = { SIGCHLD, SIGALRM, SIGHUP,  SIGINT,  SIGQUIT,
				       SIGTERM, SIGUSR1, SIGUSR2, SIGTSTP, SIGCONT };

	sigemptyset(handled);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		sigaddset(handled, numbers[i]);
	sigprocmask(SIG_BLOCK, handled, old);
	/* If it were ignored, the ranks would leave no status. */
	signal(SIGCHLD, SIG_DFL);
}

int job_run(const struct job_plan *plan, struct ringway_group *group)
{
	struct job job = { plan, group };
	sigset_t handled;
	int error = 0;

	block_signals(&handled, &job.mask);
	for (unsigned int rank = 0; rank < plan->size && !error; rank++)
		error = start_rank(&job, rank);
	if (error) {
		warnx("cannot run %s: %s", plan->argv[0], strerror(error));
		signal_ranks(&job, SIGKILL);
	}

	while (job.running)
		handle_signal(&job, sigwaitinfo(&handled, NULL));
	if (error)
		return status_of_failed_start(error);
	return job.failing ? report_failure(&job) : EXIT_SUCCESS;
}
