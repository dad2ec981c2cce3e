// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Drives by serial number, which unlike a PCI address stays with the drive. */
#include <blkid/blkid.h>
#include <err.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "nvme.h"

#define START_TIMEOUT_S 60
#define POLLS_A_SECOND	20

/* Makers pad serial numbers on either side. */
static const char *trim(const char *text, size_t *length)
{
	text += strspn(text, " ");
	for (*length = strlen(text); *length && text[*length - 1] == ' ';)
		--*length;
	return text;
}

static bool is_same_serial(const char *a, const char *b)
{
	size_t a_length, b_length;

	a = trim(a, &a_length);
	b = trim(b, &b_length);
	return a_length == b_length && !strncasecmp(a, b, a_length);
}

static bool any_is_starting(void)
{
	bool starting = false;
	glob_t controllers;
	char state[16];

	glob("/sys/bus/pci/drivers/nvme/*:*", 0, NULL, &controllers);
	for (size_t i = 0; i < controllers.gl_pathc; i++)
		starting |= !read_text(controllers.gl_pathv[i], "nvme/*/state", state,
				       sizeof(state)) ||
			    (strcmp(state, "live") != 0 && strcmp(state, "dead") != 0);
	globfree(&controllers);
	return starting;
}

void await_controllers(void)
{
	for (int i = 0; i < START_TIMEOUT_S * POLLS_A_SECOND && any_is_starting(); i++)
		usleep(1000000 / POLLS_A_SECOND);
}

void locate_drive(struct nvme_arguments *arguments)
{
	const char *wanted = arguments->serial, *found = NULL, *unknown = NULL;
	char *given = arguments->scope.pci;
	json_object *controllers;

	if (!wanted)
		return;
	controllers = describe_controllers();
	for (size_t i = 0; i < json_object_array_length(controllers); i++) {
		json_object *controller = json_object_array_get_idx(controllers, i);
		const char *serial = get_text(controller, "serial");
		const char *pci = get_text(controller, "pci");

		if (!serial)
			unknown = pci;
		if (!serial || !is_same_serial(serial, wanted))
			continue;
		if (found)
			errx(EXIT_FAILURE, "both %s and %s have the serial number '%s'", found, pci,
			     wanted);
		found = pci;
	}

	if (!found && unknown)
		errx(EXIT_FAILURE,
		     "no drive is known to have the serial number '%s'; that of %s cannot be read until the nvme driver has started it",
		     wanted, unknown);
	if (!found)
		errx(EXIT_FAILURE,
		     "no drive has the serial number '%s'; 'ringway nvme list' shows them", wanted);
	if (given[0] && strcmp(given, found) != 0)
		errx(EXIT_FAILURE, "the drive with the serial number '%s' is at %s, not at %s",
		     wanted, found, given);
	check(ringway_pci_name(found, given));
	json_object_put(controllers);
}

static void require_no_signature_on(const char *disk)
{
	const char *found = "several signatures";
	char node[PATH_MAX];
	blkid_probe probe;
	int result;

	snprintf(node, sizeof(node), "/dev/%s", disk);
	probe = blkid_new_probe_from_filename(node);
	if (!probe)
		err(EXIT_FAILURE, "cannot see what %s holds", node);
	blkid_probe_enable_partitions(probe, true);
	result = blkid_do_safeprobe(probe);
	if (result == -1)
		errx(EXIT_FAILURE, "cannot see what %s holds", node);
	if (!result && blkid_probe_lookup_value(probe, "TYPE", &found, NULL))
		found = "a partition table";
	if (result != 1)
		errx(EXIT_FAILURE,
		     "%s holds %s, and may be in use or about to be; if the kernel does not need it, add --any-contents",
		     node, found);
	blkid_free_probe(probe);
}

void require_no_signature(const char *serial)
{
	char text[32];
	glob_t disks;

	/* A disk's device is its controller or, with multipath, its subsystem. Paths have no node. */
	glob("/sys/block/nvme*", 0, NULL, &disks);
	for (size_t i = 0; i < disks.gl_pathc; i++) {
		const char *disk = disks.gl_pathv[i];

		if (read_text(disk, "dev", text, sizeof(text)) &&
		    read_text(disk, "device/serial", text, sizeof(text)) &&
		    is_same_serial(text, serial))
			require_no_signature_on(basename(disk));
	}
	globfree(&disks);
}
