// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A PMU's directory in sysfs, with any text in its files. It is made in the current directory. */
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "mem/pmu.h"

#include "input.h"

static const struct file {
	const char *path;
	const char *text;
} files[] = {
	{ "type", "14" },
	{ "cpumask", "0,18-19" },
	{ "format/event", "config:0-7" },
	{ "format/umask", "config:8-9,32-37" },
	{ "events/reads", "event=0x04,umask=3" },
	{ "events/reads.scale", "6.103515625e-5" },
	{ "events/reads.unit", "MiB" },
};

/* Keeps the start of the usual text, and goes on with @ending. */
static void write_file(const struct file *file, size_t kept, const char *ending)
{
	int fd = open(file->path, O_WRONLY | O_CREAT, 0600);
	ssize_t length = write(fd, file->text, strnlen(file->text, kept));

	/* Truncating to zero would make some file systems flush. */
	length += write(fd, ending, strlen(ending));
	require(write(fd, "\n", 1) == 1 && !ftruncate(fd, length + 1) && !close(fd));
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	mkdir("format", 0700);
	mkdir("events", 0700);
	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		write_file(&files[i], SIZE_MAX, "");
	return 0;
}

static bool is_explained(int result)
{
	return result < 0 && *ringway_last_error();
}

static bool read_pmu(void)
{
	struct ringway_mem_event event;
	unsigned int cpus[4];
	int result;

	ringway_explain("%s", "");
	result = ringway_pmu_cpus(".", cpus, ARRAY_SIZE(cpus));
	require(is_explained(result) || (result > 0 && result <= (int)ARRAY_SIZE(cpus)));
	for (int i = 0; i < result; i++)
		require(cpus[i] <= INT_MAX);

	ringway_explain("%s", "");
	result = ringway_pmu_look_up(".", "reads", &event);
	require(is_explained(result) || (event.bytes_per_count && event.bytes_per_count <= 4096));
	return !result && event.config != 0x304;
}

bool try_input(void)
{
	const struct file *file = &files[take_below(ARRAY_SIZE(files))];
	size_t kept = take_below(20);
	char *ending = take_text();
	bool deep;

	/* A field's name is a file's, and must stay in this directory. */
	ending[strcspn(ending, "/")] = '\0';
	write_file(file, kept, ending);
	deep = read_pmu();
	write_file(file, SIZE_MAX, "");
	free(ending);
	return deep;
}
