// SPDX-License-Identifier: GPL-2.0 OR MIT
/* ringway nvme grants and counters: what users have on the claimed controllers. */
#include <err.h>
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>

#include "nvme.h"
#include "records.h"

static bool is_chosen(const struct nvme_arguments *arguments, const char *pci)
{
	return !arguments->scope.pci[0] || !strcmp(arguments->scope.pci, pci);
}

/* Exits if an address was given and is not claimed, which an empty listing would hide. */
static int list_controllers(const struct nvme_arguments *arguments,
			    struct ringway_controller_record **records)
{
	int count = check(ringway_nvme_list_controllers(records));
	bool found = !arguments->scope.pci[0];

	for (int i = 0; i < count; i++)
		found |= is_chosen(arguments, (*records)[i].pci);
	if (!found)
		errx(EXIT_FAILURE, "%s is not claimed", arguments->scope.pci);
	return count;
}

static void set_user(json_object *row, uint32_t uid)
{
	const struct passwd *user = getpwuid(uid);

	set_number(row, "uid", uid);
	set_text(row, "user", user ? user->pw_name : get_text(row, "uid"));
}

static void set_group(json_object *row, uint32_t gid)
{
	const struct group *group = getgrgid(gid);

	set_number(row, "gid", gid);
	set_text(row, "group", group ? group->gr_name : get_text(row, "gid"));
}

static void describe_grant(json_object *row, const struct ringway_grant *grant)
{
	set_text(row, "pci", grant->pci);
	if (grant->uid != RINGWAY_NO_ID)
		set_user(row, grant->uid);
	else
		set_group(row, grant->gid);
	set_number(row, "nsid", grant->nsid);
	set_number(row, "first_block", grant->first_block);
	set_number(row, "blocks", grant->blocks);
	set_flag(row, "write", grant->write);
	set_number(row, "queues", grant->max_queues);
}

int nvme_grants_main(int argc, char **argv)
{
	static const struct argp_option options[] = { JSON_OPTION, {} };
	static const struct column columns[] = {
		{ "pci", "PCI" },
		{ "user", "USER" },
		{ "group", "GROUP" },
		{ "nsid", "NS", COLUMN_NUMBER },
		{ "first_block", "FIRST", COLUMN_NUMBER },
		{ "blocks", "BLOCKS", COLUMN_NUMBER },
		{ "write", "WRITE" },
		{ "queues", "QUEUES", COLUMN_NUMBER },
		{},
	};
	struct nvme_arguments arguments =
		parse_nvme_arguments(argc, argv, options, "[PCI]",
				     "List the grants: all for root, or else your own.");
	json_object *rows = json_object_new_array();
	struct ringway_controller_record *controllers;
	struct ringway_grant *grants;
	int count;

	list_controllers(&arguments, &controllers);
	count = check(ringway_nvme_list_grants(&grants));
	for (int i = 0; i < count; i++)
		if (is_chosen(&arguments, grants[i].pci))
			describe_grant(add_row(rows), &grants[i]);
	print_rows(rows, columns, arguments.json);

	free(grants);
	free(controllers);
	json_object_put(rows);
	return EXIT_SUCCESS;
}

static void describe_queue(json_object *row, const struct ringway_queue_record *queue)
{
	set_text(row, "pci", queue->pci);
	set_number(row, "queue", queue->id);
	set_text(row, "kind", queue->direct ? "direct" : "guarded");
	set_number(row, "nsid", queue->nsid);
	set_number(row, "depth", queue->depth);
	set_number(row, "pid", queue->pid);
	set_user(row, queue->uid);
	describe_accesses(row, &queue->counters);
}

static void describe_total(json_object *row, const struct ringway_controller_record *controller)
{
	set_text(row, "pci", controller->pci);
	set_text(row, "queue", NULL);
	set_text(row, "kind", "total");
	describe_accesses(row, &controller->counters);
}

static json_object *gather_counters(const struct nvme_arguments *arguments)
{
	json_object *rows = json_object_new_array();
	struct ringway_controller_record *controllers;
	struct ringway_queue_record *queues;
	int controller_count = list_controllers(arguments, &controllers);
	int queue_count = check(ringway_nvme_list_queues(&queues));

	for (int i = 0; i < controller_count; i++) {
		if (!is_chosen(arguments, controllers[i].pci))
			continue;
		if (!arguments->queue)
			describe_total(add_row(rows), &controllers[i]);
		for (int n = 0; n < queue_count; n++)
			if (!strcmp(queues[n].pci, controllers[i].pci) &&
			    (!arguments->queue || queues[n].id == arguments->queue))
				describe_queue(add_row(rows), &queues[n]);
	}
	free(queues);
	free(controllers);
	return rows;
}

int nvme_counters_main(int argc, char **argv)
{
	static const struct argp_option options[] = {
		{ "queue", OPTION_QUEUE, "N", 0, "Only this queue" },
		{ "reset", OPTION_RESET, NULL, 0, "Start again from zero, after showing them" },
		JSON_OPTION,
		{},
	};
	static const struct column columns[] = {
		{ "pci", "PCI" },
		{ "queue", "QUEUE", COLUMN_NUMBER },
		{ "kind", "KIND" },
		{ "pid", "PID", COLUMN_NUMBER },
		{ "user", "USER" },
		{ "reads", "READS", COLUMN_NUMBER },
		{ "read_bytes", "READ", COLUMN_BYTES },
		{ "writes", "WRITES", COLUMN_NUMBER },
		{ "written_bytes", "WRITTEN", COLUMN_BYTES },
		{ "others", "OTHERS", COLUMN_NUMBER },
		{ "errors", "ERRORS", COLUMN_NUMBER },
		{ "doorbells", "DOORBELLS", COLUMN_NUMBER },
		{},
	};
	struct nvme_arguments arguments = parse_nvme_arguments(
		argc, argv, options, "[PCI]",
		"Show each controller's commands and bytes, and those of its open queues.");
	json_object *rows;

	if ((arguments.reset || arguments.queue) && !arguments.scope.pci[0])
		errx(EXIT_USAGE, "--reset and --queue need the drive's PCI address");
	rows = gather_counters(&arguments);
	if (arguments.queue && !json_object_array_length(rows))
		errx(EXIT_FAILURE, "you have no queue %u on %s", arguments.queue,
		     arguments.scope.pci);
	if (arguments.reset)
		check(ringway_nvme_reset_counters(arguments.scope.pci, arguments.queue));
	print_rows(rows, columns, arguments.json);
	json_object_put(rows);
	return EXIT_SUCCESS;
}
