// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <grp.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "harness.h"

/* Unlike ck_assert(), these make no system call when they pass. */

long must_succeed(long result, const char *text, const char *file, int line)
{
	if (result < 0)
		_ck_assert_failed(file, line, text, "%s gave %ld: %s", text, result,
				  ringway_last_error());
	return result;
}

void must_fail_with(long result, int error, const char *words, const char *text, const char *file,
		    int line)
{
	if (result != error || !strstr(ringway_last_error(), words))
		_ck_assert_failed(file, line, text, "%s gave %ld \"%s\", expected %d \"%s\"", text,
				  result, ringway_last_error(), error, words);
}

uint64_t next_random(uint64_t *seed)
{
	uint64_t mixed = *seed += 0x9e3779b97f4a7c15;

	mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
	mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
	return mixed ^ mixed >> 31;
}

static double seconds_on(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec + now.tv_nsec * 1e-9;
}

double seconds_now(void)
{
	return seconds_on(CLOCK_MONOTONIC);
}

double cpu_seconds_now(void)
{
	return seconds_on(CLOCK_PROCESS_CPUTIME_ID);
}

void become_user(uid_t uid)
{
	ck_assert(!setgroups(0, NULL) && !setgid(uid) && !setuid(uid));
}

void forbid_system_calls(void)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
	};
	struct sock_fprog program = { ARRAY_SIZE(filter), filter };

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program))
		ck_abort_msg("seccomp: %s", strerror(errno));
}

int wait_for(pid_t child)
{
	int status;

	ck_assert_int_eq(waitpid(child, &status, 0), child);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

long number_in_file(const char *path, const char *key)
{
	FILE *file = fopen(path, "r");
	char line[256];

	ck_assert_msg(file, "cannot open %s", path);
	while (fgets(line, sizeof(line), file)) {
		if (!strncmp(line, key, strlen(key))) {
			fclose(file);
			return atol(line + strlen(key));
		}
	}
	ck_abort_msg("no %s in %s", key, path);
}
