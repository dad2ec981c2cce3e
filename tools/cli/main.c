// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The ringway command: finds the subcommand and runs it. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"

#define TEXT(words)	 #words
#define EXPANDED(macros) TEXT(macros)

const char *argp_program_version = "ringway " EXPANDED(
	RINGWAY_VERSION_MAJOR.RINGWAY_VERSION_MINOR.RINGWAY_VERSION_PATCH);

int check(int result)
{
	if (result < 0)
		errx(EXIT_FAILURE, "%s", ringway_last_error());
	return result;
}

static int print_commands(const struct command *command, const char *name, const char *summary)
{
	printf("Usage: %s [COMMAND] [ARG...]\n%s\n\n", name, summary);
	for (; command->name; command++)
		printf("  %-10s %s\n", command->name, command->summary);
	printf("\n'%s COMMAND --help' lists a command's options.\n", name);
	return EXIT_SUCCESS;
}

int run_command(const struct command *commands, const char *summary,
		int (*fallback)(int argc, char **argv), int argc, char **argv)
{
	const char *name = basename(argv[0]);
	const struct command *command;
	char full_name[64];

	if (argc > 1 &&
	    (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcasecmp(argv[1], "help")))
		return print_commands(commands, name, summary);
	if (argc < 2 || argv[1][0] == '-')
		return fallback(argc, argv);

	for (command = commands; command->name; command++) {
		if (strcasecmp(command->name, argv[1]) != 0)
			continue;
		snprintf(full_name, sizeof(full_name), "%s %s", name, command->name);
		argv[1] = full_name;
		return command->run(argc - 1, argv + 1);
	}
	errx(EXIT_USAGE, "no command '%s'; '%s --help' lists them", argv[1], name);
}

int main(int argc, char **argv)
{
	static const struct command commands[] = {
		{ "status", status_main, "status at a glance (the default)" },
		{ "doctor", doctor_main, "find what is wrong with the set-up, and what mends it" },
		{ "restore", restore_main, "make the claims, grants and boards that a file lists" },
		{ "nvme", nvme_main, "list, claim, share, read and write NVMe drives" },
		{ "fpga", fpga_main, "manage, use and emulate FPGA boards" },
		{ "mem", mem_main, "show DRAM traffic" },
		{ "top", top_main, "watch the whole machine" },
		{ "metrics", metrics_main, "print the same figures for Prometheus" },
		{ "run", run_main, "start a program as the ranks of a job" },
		{ "cc", cc_main, "show and set congestion control" },
		{},
	};
	int status;

	argp_err_exit_status = EXIT_USAGE;
	status = run_command(
		commands, "NVMe queues, message rings, FPGA jobs and DRAM counters for processes.",
		status_main, argc, argv);
	if (fflush(stdout) || ferror(stdout))
		err(EXIT_FAILURE, "cannot write the output");
	return status;
}
