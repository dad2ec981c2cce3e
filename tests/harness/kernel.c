// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "kernel.h"

bool is_long_run(void)
{
	return *(getenv("ROUNDS") ?: "");
}

void write_setting(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);

	ck_assert_msg(write(fd, text, strlen(text)) > 0, "%s: %s", path, strerror(errno));
	close(fd);
}

static const char *in_cgroup(const char *file)
{
	static char path[64];

	snprintf(path, sizeof(path), "/sys/fs/cgroup/%d/%s", getpid(), file);
	return path;
}

const char *enter_cgroup(size_t cap)
{
	char text[32];

	snprintf(text, sizeof(text), "%zu", cap);
	write_setting("/sys/fs/cgroup/cgroup.subtree_control", "+memory");
	must(mkdir(in_cgroup(""), 0755));
	write_setting(in_cgroup("memory.max"), text);
	write_setting(in_cgroup("cgroup.procs"), "0");
	return in_cgroup("memory.current");
}

void allow_many_files(void)
{
	must(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 8192, 8192 }));
}

long module_users(void)
{
	return number_in_file("/sys/module/ringway/refcnt", "");
}

int load_module(void)
{
	static int fd;

	fd = fd ?: open(getenv("RINGWAY_MODULE"), O_RDONLY | O_CLOEXEC);
	return syscall(SYS_finit_module, fd, "", 0) ? -errno : 0;
}

int unload_module(void)
{
	return syscall(SYS_delete_module, "ringway", O_NONBLOCK) ? -errno : 0;
}
