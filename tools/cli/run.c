// SPDX-License-Identifier: GPL-2.0 OR MIT
/* ringway run: reads what job to start, and describes it to the ranks. */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>

#include "cli.h"
#include "job.h"

enum {
	OPTION_NO_PIN = 256,
	OPTION_TORUS
};

struct request {
	struct job_plan plan;
	const char *torus;
};

static void check_request(struct request *request, struct argp_state *state)
{
	struct job_plan *plan = &request->plan;
	struct ringway_torus torus;

	if (request->torus) {
		if (ringway_torus_parse(request->torus, &torus))
			argp_error(state, "--torus: %s", ringway_last_error());
		plan->size = plan->size ?: ringway_torus_size(&torus);
		if (plan->size != ringway_torus_size(&torus))
			argp_error(state, "a torus of %s has %u ranks, and -n asks for %u",
				   request->torus, ringway_torus_size(&torus), plan->size);
	}
	if (!plan->size)
		argp_error(state, "say how many ranks to start, with -n or --torus");
	if (!plan->argv)
		argp_error(state, "say which program to run");
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct request *request = state->input;

	switch (key) {
	case 'n':
		request->plan.size = parse_number(state, "-n", arg, 1, RINGWAY_AM_MAX_RANKS);
		return 0;
	case OPTION_NO_PIN:
		request->plan.pin = false;
		return 0;
	case OPTION_TORUS:
		request->torus = arg;
		return 0;
	case ARGP_KEY_ARG:
		request->plan.argv = &state->argv[state->next - 1];
		state->next = state->argc;
		return 0;
	case ARGP_KEY_END:
		check_request(request, state);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

/* Opens a group of a new name, and puts what all ranks share in the environment. */
static struct ringway_group *open_group(const struct request *request)
{
	char name[RINGWAY_AM_NAME_SIZE], size[16];
	struct ringway_context *context;
	struct ringway_group *group;
	uint64_t unique;

	if (getrandom(&unique, sizeof(unique), GRND_INSECURE) < 0)
		err(EXIT_FAILURE, "cannot make up a name for the job");
	snprintf(name, sizeof(name), "job-%016" PRIx64, unique);
	snprintf(size, sizeof(size), "%u", request->plan.size);
	if (setenv(RINGWAY_ENV_GROUP, name, 1) || setenv(RINGWAY_ENV_SIZE, size, 1) ||
	    (request->torus ? setenv(RINGWAY_ENV_TORUS, request->torus, 1) :
			      unsetenv(RINGWAY_ENV_TORUS)))
		err(EXIT_FAILURE, "cannot set the environment");

	check(ringway_open(&context));
	check(ringway_group_open(context, name, request->plan.size, &group));
	ringway_close(context);
	return group;
}

int run_main(int argc, char **argv)
{
	static const struct argp_option options[] = {
		{ "ranks", 'n', "N", 0, "Start N ranks" },
		{ "torus", OPTION_TORUS, "XxYxZ", 0, "Arrange the ranks as a torus" },
		{ "no-pin", OPTION_NO_PIN, NULL, 0, "Do not pin each rank to a core" },
		{},
	};
	static const struct argp argp = {
		options, parse_option, "[--] PROGRAM [ARG...]",
		"Start PROGRAM as each rank of a job on this machine. Rank 0 gets the standard input. If a rank fails, the job is ended and has that rank's status."
	};
	struct request request = { .plan.pin = true };
	struct ringway_group *group;
	int status;

	argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, &request);
	group = open_group(&request);
	status = job_run(&request.plan, group);
	ringway_group_close(group);
	return status;
}
