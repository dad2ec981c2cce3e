// SPDX-License-Identifier: GPL-2.0 OR MIT
/* ringway nvme list: every NVMe controller, whichever driver has it. */
#include <ctype.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "nvme.h"

#define NVME_CLASS "0x010802"

/* What the module knows. */
struct claimed {
	struct ringway_controller_record *controllers;
	struct ringway_namespace_record *namespaces;
	int controller_count;
	int namespace_count;
};

const char *read_text(const char *device, const char *pattern, char *text, size_t size)
{
	char path[PATH_MAX];
	FILE *file = NULL;
	size_t length;
	glob_t found;

	snprintf(path, sizeof(path), "%s/%s", device, pattern);
	if (!glob(path, 0, NULL, &found))
		file = fopen(found.gl_pathv[0], "re");
	globfree(&found);
	if (!file)
		return NULL;
	length = fread(text, 1, size - 1, file);
	fclose(file);

	while (length && isspace((unsigned char)text[length - 1]))
		length--;
	text[length] = '\0';
	while (length--)
		if (text[length] < ' ' || text[length] > '~')
			text[length] = '?';
	return text;
}

static void describe_unclaimed(json_object *row, const char *device)
{
	char path[PATH_MAX], text[PATH_MAX] = "";

	snprintf(path, sizeof(path), "%s/driver", device);
	set_text(row, "driver", readlink(path, text, sizeof(text) - 1) > 0 ? basename(text) : NULL);
	set_flag(row, "claimed", false);
	set_text(row, "state", "unclaimed");
	set_text(row, "model", read_text(device, "nvme/*/model", text, sizeof(text)));
	set_text(row, "serial", read_text(device, "nvme/*/serial", text, sizeof(text)));
	set_text(row, "firmware", read_text(device, "nvme/*/firmware_rev", text, sizeof(text)));
}

static void describe_claimed(json_object *row, const struct ringway_controller_record *controller)
{
	set_text(row, "driver", "ringway");
	set_flag(row, "claimed", true);
	set_text(row, "state", controller_state_name(controller->state));
	set_text(row, "model", controller->model);
	set_text(row, "serial", controller->serial);
	set_text(row, "firmware", controller->firmware);
	set_flag(row, "write", controller->write);
	set_number(row, "queues", controller->queues);
	set_number(row, "free_queues", controller->free_queues);
	set_number(row, "resets", controller->resets);
}

static void describe_namespace(json_object *row, const struct ringway_namespace_record *ns)
{
	set_number(row, "nsid", ns->nsid);
	if (ns->refusal[0]) {
		set_text(row, "unsupported", ns->refusal);
		return;
	}
	set_number(row, "block_size", ns->block_size);
	set_number(row, "blocks", ns->blocks);
	set_number(row, "bytes", ns->blocks * ns->block_size);
}

static void describe(json_object *row, const char *device, const struct claimed *claimed)
{
	json_object *namespaces = json_object_new_array();
	const char *pci = basename(device);
	int i = 0;

	set_text(row, "pci", pci);
	while (i < claimed->controller_count && strcmp(claimed->controllers[i].pci, pci) != 0)
		i++;
	if (i < claimed->controller_count)
		describe_claimed(row, &claimed->controllers[i]);
	else
		describe_unclaimed(row, device);

	for (i = 0; i < claimed->namespace_count; i++)
		if (!strcmp(claimed->namespaces[i].pci, pci))
			describe_namespace(add_row(namespaces), &claimed->namespaces[i]);
	json_object_object_add(row, "namespaces", namespaces);
}

static void copy_fields(json_object *to, json_object *from)
{
	json_object_object_foreach(from, key, value)
		json_object_object_add(to, key, json_object_get(value));
}

/* The table has a line for each namespace, or one for a controller that shows none. */
static void print_table(json_object *controllers)
{
	static const struct column columns[] = {
		{ "pci", "PCI" },
		{ "driver", "DRIVER" },
		{ "state", "STATE" },
		{ "write", "WRITE" },
		{ "free_queues", "FREE QUEUES", COLUMN_NUMBER },
		{ "nsid", "NS", COLUMN_NUMBER },
		{ "bytes", "SIZE", COLUMN_BYTES },
		{ "block_size", "BLOCK", COLUMN_BYTES },
		{ "model", "MODEL" },
		{ "serial", "SERIAL" },
		{ "unsupported", "UNSUPPORTED" },
		{},
	};
	json_object *lines = json_object_new_array();

	for (size_t i = 0; i < json_object_array_length(controllers); i++) {
		json_object *controller = json_object_array_get_idx(controllers, i);
		json_object *namespaces = json_object_object_get(controller, "namespaces");
		size_t count = json_object_array_length(namespaces);

		for (size_t n = 0; n < (count ?: 1); n++) {
			json_object *line = add_row(lines);

			copy_fields(line, controller);
			if (count)
				copy_fields(line, json_object_array_get_idx(namespaces, n));
		}
	}
	print_rows(lines, columns, false);
	json_object_put(lines);
}

json_object *describe_controllers(void)
{
	json_object *rows = json_object_new_array();
	struct claimed claimed;
	glob_t devices;
	char class[16];

	claimed.controller_count = check(ringway_nvme_list_controllers(&claimed.controllers));
	claimed.namespace_count = check(ringway_nvme_list_namespaces(&claimed.namespaces));
	glob("/sys/bus/pci/devices/*", 0, NULL, &devices);
	for (size_t i = 0; i < devices.gl_pathc; i++)
		if (!strcmp(read_text(devices.gl_pathv[i], "class", class, sizeof(class)) ?: "",
			    NVME_CLASS))
			describe(add_row(rows), devices.gl_pathv[i], &claimed);

	globfree(&devices);
	free(claimed.namespaces);
	free(claimed.controllers);
	return rows;
}

int nvme_list_main(int argc, char **argv)
{
	bool json =
		parse_json_option(argc, argv,
				  "List the NVMe controllers, and the claimed ones' namespaces.");
	json_object *rows = describe_controllers();

	if (json)
		print_json(rows);
	else if (json_object_array_length(rows))
		print_table(rows);
	else
		puts("This machine has no NVMe controller.");
	json_object_put(rows);
	return EXIT_SUCCESS;
}
