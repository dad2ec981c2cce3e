// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * ringway restore: makes the claims, grants and boards that a file lists.
 *
 * Each line goes to its command's own parser. Commands exit when they fail, so each
 * step on a line has a process of its own, whose message gets the line's number.
 */
#include <err.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "nvme.h"
#include "restore.h"

#define DEFAULT_FILE "/etc/ringway.conf"

/* Not 0, with which argp exits after --help. */
#define EXIT_STEP_DONE 100

enum {
	OPTION_CHECK = 256,
	OPTION_PRINT
};

struct settings {
	const char *path;
	bool check;
	bool print;
};

/* In the order in which they are done: a grant needs its claim, and a board's name may be slow. */
static const struct kind {
	const char *words[2];
	void (*restore)(int argc, char **argv, bool act);
} kinds[] = {
	{ { "nvme", "claim" }, restore_claim },
	{ { "nvme", "grant" }, restore_grant },
	{ { "fpga", "add" }, restore_board },
};

/* Acts on @line if it is of the kind @turn. With no turn, only checks it. */
static void step(char *line, const struct kind *turn)
{
	char **argv;
	int argc = split_words(line, &argv);

	if (argc && !strcasecmp(argv[0], "ringway")) {
		argc--;
		argv++;
	}
	for (const struct kind *kind = kinds; argc > 1 && kind < kinds + ARRAY_SIZE(kinds);
	     kind++) {
		if (strcasecmp(argv[0], kind->words[0]) != 0 ||
		    strcasecmp(argv[1], kind->words[1]) != 0)
			continue;
		argv[1] = program_invocation_short_name;
		if (!turn || turn == kind)
			kind->restore(argc - 1, argv + 1, turn);
		return;
	}
	errx(EXIT_USAGE, "a line starts with 'nvme claim', 'nvme grant' or 'fpga add'");
}

/* Returns whether it succeeded. Otherwise @message is the first line that it printed. */
static bool step_in_child(char *line, const struct kind *turn, char *message, int size)
{
	int ends[2], status = 0;
	pid_t child = pipe(ends) ? -1 : fork();
	FILE *output;

	if (child < 0)
		err(EXIT_FAILURE, "cannot start a process");
	if (!child) {
		dup2(ends[1], STDOUT_FILENO);
		dup2(ends[1], STDERR_FILENO);
		*strchrnul(line, '\n') = '\0';
		step(line, turn);
		_exit(EXIT_STEP_DONE);
	}
	close(ends[1]);
	output = allocated(fdopen(ends[0], "r"));
	if (!fgets(message, size, output))
		message[0] = '\0';
	message[strcspn(message, "\n")] = '\0';
	while (fgetc(output) != EOF)
		;
	fclose(output);

	waitpid(child, &status, 0);
	if (WIFSIGNALED(status))
		snprintf(message, size, "%s", strsignal(WTERMSIG(status)));
	else if (!WEXITSTATUS(status))
		snprintf(message, size, "--help, --usage and --version have no place here");
	return WIFEXITED(status) && WEXITSTATUS(status) == EXIT_STEP_DONE;
}

/* Returns how many lines failed. */
static unsigned int step_through(const char *path, char *text, const struct kind *turn)
{
	unsigned int failures = 0, number = 1;
	char message[1024], prefix[NAME_MAX + 3];
	int length = snprintf(prefix, sizeof(prefix), "%s: ", program_invocation_short_name);

	for (char *line = text; *line; line += !!*line, number++) {
		if (!is_blank_or_comment(line) &&
		    !step_in_child(line, turn, message, sizeof(message))) {
			warnx("%s:%u: %s", path, number,
			      strncmp(message, prefix, length) != 0 ? message : message + length);
			failures++;
		}
		line = strchrnul(line, '\n');
	}
	return failures;
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct settings *settings = state->input;

	if (key == OPTION_CHECK)
		settings->check = true;
	else if (key == OPTION_PRINT)
		settings->print = true;
	else if (key == ARGP_KEY_ARG && !settings->path)
		settings->path = text;
	else if (key == ARGP_KEY_END && settings->print && (settings->check || settings->path))
		argp_error(state, "--print goes to the standard output, and takes nothing else");
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static int restore(const char *path, char *text, bool only_check)
{
	struct ringway_controller_record *claimed;
	unsigned int failures = 0;

	if (step_through(path, text, NULL))
		errx(EXIT_USAGE, "nothing was changed");
	if (only_check)
		return EXIT_SUCCESS;

	/* Without the module, one message says more than one for each line. */
	check(ringway_nvme_list_controllers(&claimed));
	free(claimed);
	await_controllers();
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		failures += step_through(path, text, &kinds[i]);
	return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

int restore_main(int argc, char **argv)
{
	static const struct argp_option options[] = {
		{ "check", OPTION_CHECK, NULL, 0, "Only check how the lines are written" },
		{ "print", OPTION_PRINT, NULL, 0, "Print the lines for what there is now" },
		{},
	};
	static const struct argp argp = {
		options, parse_option, "[FILE]",
		"Make the claims, grants and boards that FILE lists, by default " DEFAULT_FILE
		". Its lines are 'nvme claim', 'nvme grant' and 'fpga add' commands, which name drives by --serial; see ringway.conf(5)."
	};
	struct settings settings = {};
	const char *path;
	char *text;
	int status;

	argp_parse(&argp, argc, argv, 0, NULL, &settings);
	if (settings.print) {
		print_configuration();
		return EXIT_SUCCESS;
	}
	/* If it were ignored, the steps' statuses would be lost. */
	signal(SIGCHLD, SIG_DFL);
	path = settings.path ?: DEFAULT_FILE;
	text = read_configuration(path);
	status = restore(path, text, settings.check);
	free(text);
	return status;
}
