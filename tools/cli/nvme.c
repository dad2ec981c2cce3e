// SPDX-License-Identifier: GPL-2.0 OR MIT
/* ringway nvme: the table of commands, and those that change who has a drive. */
#include <err.h>
#include <stdlib.h>

#include "nvme.h"

static int claim_main(int argc, char **argv)
{
	static const struct argp_option options[] = {
		{ "write", OPTION_WRITE, NULL, 0, "Allow writes and direct queues" },
		{},
	};
	struct nvme_arguments arguments = parse_nvme_arguments(
		argc, argv, options, "PCI",
		"Take a controller from the kernel's driver, unless it is in use.");

	return check(ringway_nvme_claim(arguments.scope.pci,
					arguments.scope.write ? RINGWAY_DRIVE_WRITE : 0));
}

static int release_main(int argc, char **argv)
{
	struct nvme_arguments arguments = parse_nvme_arguments(
		argc, argv, NULL, "PCI",
		"Shut a controller down and hand it back. Its open queues stop, and its grants go.");

	return check(ringway_nvme_release(arguments.scope.pci));
}

static struct ringway_grant parse_grant(int argc, char **argv, const char *summary)
{
	static const struct argp_option options[] = {
		{ "user", OPTION_USER, "USER", 0, "A user, by name or number" },
		{ "group", OPTION_GROUP, "GROUP", 0, "A group, by name or number" },
		{ "ns", OPTION_NS, "N", 0, "The namespace" },
		{ "blocks", OPTION_BLOCKS, "FIRST:COUNT", 0, "Only these blocks" },
		{ "write", OPTION_WRITE, NULL, 0, "Writing as well as reading" },
		{ "queues", OPTION_QUEUES, "N", 0,
		  "The most queues for each user; by default half of the controller's" },
		{},
	};
	struct ringway_grant grant =
		parse_nvme_arguments(argc, argv, options, "PCI", summary).scope;

	if (grant.uid == RINGWAY_NO_ID && grant.gid == RINGWAY_NO_ID)
		errx(EXIT_USAGE, "give --user or --group");
	return grant;
}

static int grant_main(int argc, char **argv)
{
	struct ringway_grant grant =
		parse_grant(argc, argv,
			    "Let a user or a group use a namespace, by default the lowest.");

	return check(ringway_nvme_grant(&grant));
}

static int revoke_main(int argc, char **argv)
{
	struct ringway_grant grant = parse_grant(
		argc, argv,
		"Remove a user's or a group's grants, and stop the queues that relied on them. --ns and --blocks choose among the grants; --write and --queues make no difference.");

	return check(ringway_nvme_revoke(&grant));
}

int nvme_main(int argc, char **argv)
{
	static const struct command commands[] = {
		{ "list", nvme_list_main, "list the controllers and namespaces (the default)" },
		{ "claim", claim_main, "take a controller from the kernel's driver" },
		{ "release", release_main, "hand it back" },
		{ "grant", grant_main, "let a user or a group use it" },
		{ "revoke", revoke_main, "take that back" },
		{ "grants", nvme_grants_main, "list the grants" },
		{ "read", nvme_read_main, "copy bytes from a drive to standard output" },
		{ "write", nvme_write_main, "copy standard input to a drive" },
		{ "health", nvme_health_main, "show a controller's health log" },
		{ "counters", nvme_counters_main, "show or reset the access counters" },
		{},
	};

	return run_command(commands, "List, claim, share, read and write NVMe drives.",
			   nvme_list_main, argc, argv);
}
