// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Completes the options for joining, from the launcher, the environment and the defaults. */
#include <ctype.h>
#include <dlfcn.h>
#include <stdlib.h>

#include "join.h"

#define DEFAULT_TIMEOUT_MS	60000
#define DEFAULT_PEER_TIMEOUT_MS 10000

#define REMOTE_RANK_BYTES     (8U << 20)
#define MIN_REMOTE_RING_BYTES (32U << 10)

static const char *skip_blanks(const char *text)
{
	while (isspace((unsigned char)*text))
		text++;
	return text;
}

/* Reads a decimal number between blanks. Returns what follows, or NULL. */
static const char *read_number(const char *text, unsigned int max, unsigned int *number)
{
	char *end;
	unsigned long value = strtoul(text, &end, 10);

	if (!isdigit((unsigned char)*skip_blanks(text)) || value > max)
		return NULL;
	*number = value;
	return skip_blanks(end);
}

/* A variable that is empty counts as not set. */
static const char *variable(const char *name)
{
	const char *text = secure_getenv(name);

	return text && *skip_blanks(text) ? text : NULL;
}

static int number_from_variable(const char *name, unsigned int max, unsigned int *number)
{
	const char *text = variable(name) ?: "", *rest = read_number(text, max, number);

	if (!rest || *rest)
		return ringway_fail(-EINVAL, "%s must be a number up to %u, not '%s'", name, max,
				    text);
	return 0;
}

/* @text may be NULL, for any port. */
int ringway_am_parse_ports(const char *text, struct ringway_ioc_am_listen *args)
{
	unsigned int first = 0, last;
	const char *rest;

	if (!text)
		return 0;
	rest = read_number(text, UINT16_MAX, &first);
	last = first;
	if (rest && (*rest == '-' || *rest == ':'))
		rest = read_number(rest + 1, UINT16_MAX, &last);
	if (!rest || *rest || !first || last < first)
		return ringway_fail(-EINVAL, "'%s' is not a range of ports, such as 7000-7099",
				    text);
	args->address.port = first;
	args->last_port = last;
	return 0;
}

int ringway_am_find_peer_timeout(const struct ringway_am_options *options, unsigned int *timeout_ms)
{
	*timeout_ms = options->peer_timeout_ms ?: DEFAULT_PEER_TIMEOUT_MS;
	if (options->peer_timeout_ms || !variable(RINGWAY_ENV_PEER_TIMEOUT))
		return 0;
	return number_from_variable(RINGWAY_ENV_PEER_TIMEOUT, RINGWAY_NET_MAX_TIMEOUT_MS,
				    timeout_ms);
}

static int ask_pmix(struct ringway_am_options *options, struct ringway_launcher *launcher)
{
	/* PMIx does not expect to be unloaded, so this is never closed. */
	void *library = dlopen(RINGWAY_PMIX_LIBRARY, RTLD_NOW | RTLD_NODELETE);
	typeof(ringway_pmix_open) *open = library ? dlsym(library, "ringway_pmix_open") : NULL;
	int err;

	if (!open)
		return ringway_fail(-ELIBACC,
				    "a job that PMIx started needs Ringway's library for it: %s",
				    dlerror());
	launcher->timeout_ms = options->timeout_ms;
	err = open(launcher);
	if (err)
		return ringway_fail(err, "cannot reach the PMIx launcher: %s", launcher->fault);
	options->rank = launcher->rank;
	options->size = launcher->size;
	options->allgather = launcher->allgather;
	options->allgather_arg = launcher;
	return 0;
}

/* Slurm sets most of its variables in batch scripts too, but this one only in a step. */
static int refuse_other_launchers(void)
{
	if (strtoul(variable("SLURM_STEP_NUM_TASKS") ?: "", NULL, 10) > 1)
		return ringway_fail(
			-ENOTSUP,
			"this Slurm step has several tasks but no PMIx: use srun --mpi=pmix");
	if (strtoul(variable("PMI_SIZE") ?: "", NULL, 10) > 1)
		return ringway_fail(
			-ENOTSUP,
			"this launcher speaks PMI, and Ringway needs one that speaks PMIx");
	return 0;
}

static int find_job(struct ringway_am_options *options, struct ringway_launcher *launcher)
{
	if (options->rank || options->size)
		return ringway_fail(-EINVAL, "a rank and a size need the name of a group");
	options->name = variable(RINGWAY_ENV_GROUP);
	if (options->name)
		return number_from_variable(RINGWAY_ENV_RANK, RINGWAY_AM_MAX_RANKS, &options->rank) ?:
			       number_from_variable(RINGWAY_ENV_SIZE, RINGWAY_AM_MAX_RANKS,
						    &options->size);
	if (variable("PMIX_NAMESPACE"))
		return ask_pmix(options, launcher);
	options->name = "";
	options->size = 1;
	return refuse_other_launchers();
}

void ringway_am_fill_in_interface(struct ringway_am_options *options)
{
	options->interface = options->interface ?: variable(RINGWAY_ENV_INTERFACE);
	options->ports = options->ports ?: variable(RINGWAY_ENV_PORTS);
}

static int fill_in_network(struct ringway_am_options *options)
{
	size_t share = REMOTE_RANK_BYTES / MAX(options->size - 1, 1);

	if (options->name)
		return ringway_fail(-EINVAL, "give a name or an allgather function, not both");
	if (options->size > RINGWAY_AM_MAX_RANKS || options->rank >= options->size)
		return ringway_fail(-EINVAL,
				    "there is no rank %u in a job of %u, which has at most %u",
				    options->rank, options->size, RINGWAY_AM_MAX_RANKS);
	ringway_am_fill_in_interface(options);
	if (!options->remote_ring_bytes)
		options->remote_ring_bytes = MAX(share - share % RINGWAY_AM_MIN_RING_BYTES,
						 MIN_REMOTE_RING_BYTES);
	return 0;
}

int ringway_am_check_options(const struct ringway_am_options *options)
{
	size_t largest = MAX(options->ring_bytes, options->remote_ring_bytes);

	for (size_t i = 0; i < ARRAY_SIZE(options->reserved); i++)
		if (options->reserved[i])
			return ringway_fail(-EINVAL,
					    "the options set fields newer than the library");
	if (largest > RINGWAY_AM_MAX_RING_BYTES)
		return ringway_fail(-EINVAL, "a ring has at most %u MiB, not %zu bytes",
				    RINGWAY_AM_MAX_RING_BYTES >> 20, largest);
	return 0;
}

int ringway_am_fill_in_options(struct ringway_am_options *options,
			       struct ringway_launcher *launcher)
{
	int err = ringway_am_check_options(options);

	if (err)
		return err;
	options->timeout_ms = options->timeout_ms ?: DEFAULT_TIMEOUT_MS;

	err = options->name || options->allgather ? 0 : find_job(options, launcher);
	if (err || options->allgather)
		return err ?: fill_in_network(options);
	if (!options->name[0] && options->size > 1)
		return ringway_fail(-EINVAL, "a group of several ranks needs a name");
	return 0;
}
