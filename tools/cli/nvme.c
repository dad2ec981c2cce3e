// SPDX-License-Identifier: GPL-2.0 OR MIT
/* ringway nvme: the table of commands, and those that change who has a drive. */
#include <err.h>
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>

#include "nvme.h"
#include "quantity.h"

#define DRIVE_USAGE "PCI\n--serial=SERIAL [PCI]"

void claim_drive(const struct nvme_arguments *arguments)
{
	if (arguments->serial && !is_claimed(arguments->scope.pci, NULL))
		require_no_hidden_twin(arguments->scope.pci, arguments->serial);
	check(ringway_nvme_claim(arguments->scope.pci,
				 arguments->scope.write ? RINGWAY_DRIVE_WRITE : 0));
}

static int claim_main(int argc, char **argv)
{
	static const struct argp_option options[] = { CLAIM_OPTIONS, {} };
	struct nvme_arguments arguments = parse_nvme_arguments(
		argc, argv, options, DRIVE_USAGE,
		"Take a controller from the kernel's driver, unless it is in use.");

	locate_drive(&arguments);
	claim_drive(&arguments);
	return EXIT_SUCCESS;
}

static int release_main(int argc, char **argv)
{
	static const struct argp_option options[] = { SERIAL_OPTION, {} };
	struct nvme_arguments arguments = parse_nvme_arguments(
		argc, argv, options, DRIVE_USAGE,
		"Shut a controller down and hand it back. Its open queues stop, and its grants go.");

	locate_drive(&arguments);
	return check(ringway_nvme_release(arguments.scope.pci));
}

static struct nvme_arguments parse_scope(int argc, char **argv, const char *summary)
{
	static const struct argp_option options[] = {
		SERIAL_OPTION,
		{ "user", OPTION_USER, "USER", 0, "A user, by name or number" },
		{ "group", OPTION_GROUP, "GROUP", 0, "A group, by name or number" },
		{ "ns", OPTION_NS, "N", 0, "The namespace" },
		{ "blocks", OPTION_BLOCKS, "FIRST:COUNT", 0, "Only these blocks" },
		{ "write", OPTION_WRITE, NULL, 0, "Writing as well as reading" },
		{ "queues", OPTION_QUEUES, "N", 0,
		  "The most queues for each user; by default half of the controller's" },
		{},
	};
	struct nvme_arguments arguments = parse_nvme_arguments(argc, argv, options, DRIVE_USAGE,
							       summary);

	if (!arguments.user && !arguments.group)
		errx(EXIT_USAGE, "give --user or --group");
	return arguments;
}

struct nvme_arguments parse_grant_arguments(int argc, char **argv)
{
	return parse_scope(argc, argv,
			   "Let a user or a group use a namespace, by default the lowest.");
}

static uint32_t numbered_holder(const char *text, const char *kind)
{
	uint64_t id = 0;

	if (number_from_text(text, &id) || id >= RINGWAY_NO_ID)
		errx(EXIT_USAGE, "there is no %s '%s'", kind, text);
	return id;
}

/* A name wins over a number, as it does for chown. */
struct ringway_grant look_up_grant(struct nvme_arguments arguments)
{
	if (arguments.user) {
		const struct passwd *user = getpwnam(arguments.user);

		arguments.scope.uid = user ? user->pw_uid : numbered_holder(arguments.user, "user");
	} else {
		const struct group *group = getgrnam(arguments.group);

		arguments.scope.gid = group ? group->gr_gid :
					      numbered_holder(arguments.group, "group");
	}
	locate_drive(&arguments);
	return arguments.scope;
}

static int grant_main(int argc, char **argv)
{
	struct ringway_grant grant = look_up_grant(parse_grant_arguments(argc, argv));

	return check(ringway_nvme_grant(&grant));
}

static int revoke_main(int argc, char **argv)
{
	struct ringway_grant grant = look_up_grant(parse_scope(
		argc, argv,
		"Remove a user's or a group's grants, and stop the queues that relied on them. --ns and --blocks choose among the grants; --write and --queues make no difference."));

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
