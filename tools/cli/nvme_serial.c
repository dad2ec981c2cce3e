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

/* A drive's serial number, as listed, has lost only its trailing blanks. */
static bool is_same_serial(const char *listed, const char *wanted)
{
	return !strcasecmp(listed + strspn(listed, " "), wanted);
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

static void refuse_twins(const char *a, const char *b, const char *serial)
{
	errx(EXIT_FAILURE, "both %s and %s have the serial number '%s'", a, b, serial);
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
			refuse_twins(found, pci, wanted);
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

bool is_claimed(const char *pci, const char *serial)
{
	struct ringway_controller_record *claimed;
	int count = check(ringway_nvme_list_controllers(&claimed));
	bool found = false;

	while (count--)
		found |= !strcmp(claimed[count].pci, pci) &&
			 (!serial || is_same_serial(claimed[count].serial, serial));
	free(claimed);
	return found;
}

static bool is_same_product(const char *a, const char *b)
{
	char a_ids[128] = "", b_ids[128] = "", pattern[PATH_MAX];

	snprintf(pattern, sizeof(pattern), "%s/modalias", a);
	read_text("/sys/bus/pci/devices", pattern, a_ids, sizeof(a_ids));
	snprintf(pattern, sizeof(pattern), "%s/modalias", b);
	read_text("/sys/bus/pci/devices", pattern, b_ids, sizeof(b_ids));
	return !strcmp(a_ids, b_ids);
}

/* Only a claim can ask it. One that cannot be started is broken, which must not stop the others. */
static bool answers_to(const char *pci, const char *serial)
{
	int err = ringway_nvme_claim(pci, 0);
	bool same;

	/* It has the model and the serial number of some drive that the kernel has. */
	if (err == -EBUSY)
		errx(EXIT_FAILURE, "%s may have the serial number '%s' too: %s", pci, serial,
		     ringway_last_error());
	if (err)
		return false;
	same = is_claimed(pci, serial);
	check(ringway_nvme_release(pci));
	return same;
}

/* Of two drives with one model and serial number, Linux drops whichever happens to start second. */
void require_no_hidden_twin(const char *pci, const char *serial)
{
	json_object *controllers = describe_controllers();

	for (size_t i = 0; i < json_object_array_length(controllers); i++) {
		json_object *controller = json_object_array_get_idx(controllers, i);
		const char *other = get_text(controller, "pci");

		if (!get_text(controller, "driver") && is_same_product(pci, other) &&
		    answers_to(other, serial))
			refuse_twins(pci, other, serial);
	}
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

unsigned int require_no_signature(const char *serial)
{
	unsigned int seen = 0;
	char text[32];
	glob_t disks;

	/* A disk's device is its controller or, with multipath, its subsystem. Paths have no node. */
	glob("/sys/block/nvme*", 0, NULL, &disks);
	for (size_t i = 0; i < disks.gl_pathc; i++) {
		const char *disk = disks.gl_pathv[i];

		if (read_text(disk, "dev", text, sizeof(text)) &&
		    read_text(disk, "device/serial", text, sizeof(text)) &&
		    is_same_serial(text, serial)) {
			require_no_signature_on(basename(disk));
			seen++;
		}
	}
	globfree(&disks);
	return seen;
}
