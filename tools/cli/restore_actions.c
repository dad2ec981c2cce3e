// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What each kind of line does for "ringway restore". None changes what is there already. */
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "fpga.h"
#include "nvme.h"
#include "restore.h"

static struct nvme_arguments require_serial(struct nvme_arguments arguments)
{
	if (!arguments.serial)
		errx(EXIT_USAGE,
		     "give the drive's --serial, since PCI addresses move; 'ringway nvme list' shows it");
	return arguments;
}

static unsigned int count_usable_namespaces(const char *pci)
{
	struct ringway_namespace_record *namespaces;
	int count = check(ringway_nvme_list_namespaces(&namespaces));
	unsigned int usable = 0;

	while (count--)
		usable += !strcmp(namespaces[count].pci, pci) && !namespaces[count].refusal[0];
	free(namespaces);
	return usable;
}

/* No order of services puts this after every mount, volume group, array and pool. */
static void ensure_claim(struct nvme_arguments arguments)
{
	const char *pci = arguments.scope.pci;
	unsigned int seen;

	locate_drive(&arguments);
	if (arguments.any_contents || is_claimed(pci, NULL)) {
		claim_drive(&arguments);
		return;
	}

	/* The kernel may not have scanned a namespace yet, or may have rejected it. */
	seen = require_no_signature(arguments.serial);
	if (seen) {
		claim_drive(&arguments);
		if (count_usable_namespaces(pci) <= seen)
			return;
		check(ringway_nvme_release(pci));
	}
	errx(EXIT_FAILURE,
	     "cannot see what %s holds, since the kernel lacks a disk for some namespace; try again, or add --any-contents",
	     pci);
}

void restore_claim(int argc, char **argv, bool act)
{
	static const struct argp_option options[] = {
		CLAIM_OPTIONS,
		{ "any-contents", OPTION_ANY_CONTENTS },
		{},
	};
	struct nvme_arguments arguments = require_serial(
		parse_nvme_arguments(argc, argv, options, "[PCI]", NULL));

	if (act)
		ensure_claim(arguments);
}

/* Fills in the namespace and the blocks as the module would. */
static void complete_grant(struct ringway_grant *grant)
{
	struct ringway_namespace_record *namespaces;
	int count = check(ringway_nvme_list_namespaces(&namespaces));

	for (const struct ringway_namespace_record *ns = namespaces; count--; ns++) {
		if (strcmp(ns->pci, grant->pci) != 0 || (grant->nsid && grant->nsid != ns->nsid))
			continue;
		grant->nsid = ns->nsid;
		grant->blocks = grant->blocks ?: ns->blocks;
	}
	free(namespaces);
}

static bool would_replace(const struct ringway_grant *a, const struct ringway_grant *b)
{
	return !strcmp(a->pci, b->pci) && a->uid == b->uid && a->gid == b->gid &&
	       a->nsid == b->nsid && a->first_block == b->first_block && a->blocks == b->blocks;
}

/* Replacing a grant could stop its holder's queues. */
static void ensure_grant(struct ringway_grant wanted)
{
	struct ringway_grant *grants;
	int count = check(ringway_nvme_list_grants(&grants)), i = 0;

	complete_grant(&wanted);
	while (i < count && !would_replace(&wanted, &grants[i]))
		i++;
	if (i == count)
		check(ringway_nvme_grant(&wanted));
	else if (grants[i].write != wanted.write ||
		 (wanted.max_queues && wanted.max_queues != grants[i].max_queues))
		errx(EXIT_FAILURE,
		     "these blocks have been granted with other settings; 'ringway nvme grant' replaces them");
	free(grants);
}

void restore_grant(int argc, char **argv, bool act)
{
	struct nvme_arguments arguments = require_serial(parse_grant_arguments(argc, argv));

	if (act)
		ensure_grant(look_up_grant(arguments));
}

/* A listing has the local port and the runs that the module chose, where none were asked for. */
static bool satisfies(const struct ringway_board_settings *board,
		      const struct ringway_board_settings *wanted)
{
	return board->rate == (wanted->rate ?: RINGWAY_FPGA_DEFAULT_RATE) &&
	       board->local.ip[3] == wanted->local.ip[3] &&
	       (!wanted->local.port || board->local.port == wanted->local.port) &&
	       (!wanted->runs || board->runs == wanted->runs) &&
	       !memcmp(board->modules, wanted->modules, sizeof(board->modules));
}

static void ensure_board(struct ringway_board_settings wanted)
{
	struct ringway_board_record *boards;
	int count = check(ringway_fpga_list_boards(&boards)), i = 0;

	while (i < count &&
	       memcmp(&boards[i].settings.address, &wanted.address, sizeof(wanted.address)) != 0)
		i++;
	if (i == count)
		check(ringway_fpga_add(&wanted));
	else if (!satisfies(&boards[i].settings, &wanted))
		errx(EXIT_FAILURE,
		     "the board has been added with other settings; 'ringway fpga remove %u' first",
		     boards[i].id);
	free(boards);
}

void restore_board(int argc, char **argv, bool act)
{
	struct new_board board = parse_new_board(argc, argv);

	if (act)
		ensure_board(resolve_board(board));
}
