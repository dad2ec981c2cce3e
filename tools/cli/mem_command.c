// SPDX-License-Identifier: GPL-2.0 OR MIT
/* ringway mem -- COMMAND. Signals, statuses and streams are as with time(1). */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "child.h"
#include "mem.h"

/* The keyboard's signals end the command, but not its report. */
static pid_t start(char **command)
{
	static const int keyboard[] = { SIGINT, SIGQUIT };
	posix_spawnattr_t attributes;
	sigset_t defaults;
	pid_t child;

	sigemptyset(&defaults);
	for (size_t i = 0; i < ARRAY_SIZE(keyboard); i++)
		if (signal(keyboard[i], SIG_IGN) != SIG_IGN)
			sigaddset(&defaults, keyboard[i]);
	/* If it were ignored, the command's status would be lost. */
	signal(SIGCHLD, SIG_DFL);

	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigdefault(&attributes, &defaults);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
	errno = posix_spawnp(&child, command[0], NULL, &attributes, command, environ);
	if (errno)
		err(status_of_failed_start(errno), "cannot run '%s'", command[0]);
	posix_spawnattr_destroy(&attributes);
	return child;
}

static int finish(pid_t child)
{
	int status;

	if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
		err(EXIT_FAILURE, "cannot wait for the command");
	return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_SIGNAL + WTERMSIG(status);
}

int mem_run_command(struct mem_report *report, struct ringway_meter *meter, char **command,
		    const char *output)
{
	int fd = output ? open(output, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666) :
			  STDERR_FILENO;
	struct ringway_mem_span span;
	const char *fault;
	int status;

	if (fd < 0)
		err(EXIT_FAILURE, "cannot write %s", output);
	check(ringway_meter_begin(meter, &span));
	status = finish(start(command));
	fault = ringway_meter_end(meter, &span) ? ringway_last_error() : NULL;

	if (dup2(fd, STDOUT_FILENO) >= 0)
		mem_print_command(report, &span.details, fault, span.duration_ns, status);
	return status;
}
