// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Takes a controller from the kernel's driver, if nothing is using it.
 *
 * That driver cannot refuse an unbind. But a mount in any namespace, swap,
 * device-mapper and md all hold a disk exclusively, partitions included, so an
 * O_EXCL open of each disk finds them, and keeps them away until the claim is done.
 */
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "netlink.h"
#include "nvme/pci.h"

#define PCI_DEVICES	  "/sys/bus/pci/devices"
#define KERNEL_CONTROLLER PCI_DEVICES "/%s/nvme/nvme*"

/* The kernel's driver sets a controller and its disks up in the background, as after a release. */
#define NAP_US	 10000
#define MAX_NAPS 1000

struct claim {
	struct target target;
	int *disks;
	size_t disk_count;
	unsigned int naps;
};

static int is_failure(const char *path, int error)
{
	return error != ENOENT;
}

/*
 * Adds the paths that match to @found, which starts zeroed. No match is no failure.
 * glob() hides errors unless the last part of the pattern, and no other, has a wildcard.
 */
__attribute__((__format__(printf, 2, 3))) static int find(glob_t *found, const char *format, ...)
{
	char pattern[PATH_MAX];
	va_list args;
	int ret;

	va_start(args, format);
	vsnprintf(pattern, sizeof(pattern), format, args);
	va_end(args);
	ret = glob(pattern, GLOB_APPEND, is_failure, found);
	if (ret == GLOB_NOSPACE)
		return ringway_fail_memory();
	return ret == GLOB_ABORTED ? ringway_fail_errno("cannot look for %s", pattern) : 0;
}

/* Reads a sysfs attribute, without its trailing blanks. It is empty if there is none. */
static int read_attribute(const char *directory, const char *name, char *text, size_t size)
{
	char path[PATH_MAX];
	ssize_t length;
	int fd, err = 0;

	snprintf(path, sizeof(path), "%s/%s", directory, name);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	length = fd < 0 ? -1 : read(fd, text, size - 1);
	if (length < 0 && errno != ENOENT)
		err = ringway_fail_errno("cannot read %s", path);
	if (fd >= 0)
		close(fd);
	while (length > 0 && (text[length - 1] == '\n' || text[length - 1] == ' '))
		length--;
	text[length > 0 ? length : 0] = '\0';
	return err;
}

/* Fails if the kernel's controller in sysfs directory @other may carry I/O, now or later. */
static int check_dead(const struct claim *claim, const char *other)
{
	char state[32];
	int err = read_attribute(other, "state", state, sizeof(state));

	if (err || !state[0] || !strcmp(state, "dead"))
		return err;
	return ringway_fail(
		-EBUSY,
		"cannot %s: the kernel reaches the same namespaces through %s, another controller of its subsystem",
		claim->target.action, basename(other));
}

/* Gives the kernel's driver a moment. Returns false once it has had long enough. */
static bool nap(struct claim *claim)
{
	if (claim->naps == MAX_NAPS)
		return false;
	claim->naps++;
	usleep(NAP_US);
	return true;
}

static bool is_starting(const char *state)
{
	return !strcmp(state, "new") || !strcmp(state, "resetting") || !strcmp(state, "connecting");
}

/* An unbind makes a start fail, and Linux 6.1 then unbinds whichever driver it finds later. */
static int await_start(struct claim *claim, const char *controller)
{
	char state[32];
	int err;

	do {
		err = read_attribute(controller, "state", state, sizeof(state));
		if (err || !is_starting(state))
			return err;
	} while (nap(claim));
	return ringway_fail(-EBUSY, "cannot %s: the kernel's driver is still starting it",
			    claim->target.action);
}

/* A start that fails takes the controller away, so the caller looks for it again afterwards. */
static int await_kernel(struct claim *claim)
{
	glob_t controller = {};
	int err = find(&controller, KERNEL_CONTROLLER, claim->target.name);

	if (!err && controller.gl_pathc)
		err = await_start(claim, controller.gl_pathv[0]);
	globfree(&controller);
	return err;
}

static int hold_disk(struct claim *claim, const char *directory)
{
	char expected[32], actual[32], node[PATH_MAX];
	struct stat status;
	int fd, err = read_attribute(directory, "dev", expected, sizeof(expected));

	/* The paths of a multipath disk have no node to mount. */
	if (err || !expected[0])
		return err;

	snprintf(node, sizeof(node), "/dev/%s", basename(directory));
	/* A new disk is in sysfs before it has a node, and has a node before that can be opened. */
	do
		fd = open(node, O_RDONLY | O_EXCL | O_NONBLOCK | O_CLOEXEC);
	while (fd < 0 && (errno == ENOENT || errno == ENXIO) && nap(claim));
	if (fd < 0 && errno == EBUSY)
		return ringway_fail(
			-EBUSY, "cannot %s: %s is in use (mounted, swap, device-mapper or RAID)",
			claim->target.action, node);
	if (fd < 0 && errno == EACCES)
		return ringway_fail(-EPERM, "cannot %s: this needs root", claim->target.action);
	if (fd < 0)
		return ringway_fail_errno("cannot %s: cannot see whether %s is in use",
					  claim->target.action, node);
	claim->disks[claim->disk_count++] = fd;

	if (fstat(fd, &status))
		return ringway_fail_errno("cannot %s: %s", claim->target.action, node);
	snprintf(actual, sizeof(actual), "%u:%u", major(status.st_rdev), minor(status.st_rdev));
	if (!S_ISBLK(status.st_mode) || strcmp(actual, expected) != 0)
		return ringway_fail(-ENXIO, "cannot %s: %s is not the node of that disk",
				    claim->target.action, node);
	return 0;
}

/* If @subsystem has the controller @name, adds its disks and checks its other controllers. */
static int search_subsystem(const struct claim *claim, const char *subsystem, const char *name,
			    glob_t *disks)
{
	glob_t members = {};
	int err = find(&members, "%s/nvme*", subsystem);
	bool ours = false;

	for (size_t i = 0; i < members.gl_pathc; i++)
		ours |= !strcmp(basename(members.gl_pathv[i]), name);
	for (size_t i = 0; ours && !err && i < members.gl_pathc; i++)
		if (strcmp(basename(members.gl_pathv[i]), name) != 0)
			err = check_dead(claim, members.gl_pathv[i]);
	globfree(&members);
	return err || !ours ? err : find(disks, "%s/nvme*n*", subsystem);
}

/* @controller is the kernel's, in sysfs. With multipath its disks sit under its subsystem. */
static int hold_disks(struct claim *claim, const char *controller)
{
	glob_t subsystems = {}, disks = {};
	int err = find(&disks, "%s/nvme*n*", controller) ?:
			  find(&subsystems, "/sys/class/nvme-subsystem/*");

	for (size_t i = 0; !err && i < subsystems.gl_pathc; i++)
		err = search_subsystem(claim, subsystems.gl_pathv[i], basename(controller), &disks);

	claim->disks = calloc(disks.gl_pathc + 1, sizeof(*claim->disks));
	if (!err && !claim->disks)
		err = ringway_fail_memory();
	for (size_t i = 0; !err && i < disks.gl_pathc; i++)
		err = hold_disk(claim, disks.gl_pathv[i]);

	globfree(&disks);
	globfree(&subsystems);
	return err;
}

static int check_unshared(const struct claim *claim, const struct ringway_controller_record *ours)
{
	glob_t others = {};
	int err = find(&others, "/sys/class/nvme/nvme*");

	for (size_t i = 0; !err && i < others.gl_pathc; i++) {
		const char *other = others.gl_pathv[i];
		char serial[64], model[64];

		err = read_attribute(other, "serial", serial, sizeof(serial)) ?:
			      read_attribute(other, "model", model, sizeof(model));
		if (!err && !strcmp(serial, ours->serial) && !strcmp(model, ours->model))
			err = check_dead(claim, other);
	}
	globfree(&others);
	return err;
}

/* A controller that had no driver shows which subsystem it is in only once it is claimed. */
static int release_if_shared(const struct claim *claim)
{
	struct ringway_controller_record *records = NULL;
	int count = ringway_nvme_list_controllers(&records), err = count < 0 ? count : 0;

	for (int i = 0; i < count; i++)
		if (records[i].multi_controller && !strcmp(records[i].pci, claim->target.name))
			err = check_unshared(claim, &records[i]);
	free(records);
	if (err)
		ringway_nvme_release(claim->target.name);
	return err;
}

static int send_claim(const struct claim *claim, bool write, bool unused)
{
	const struct argument arguments[] = {
		{ RINGWAY_A_PCI, true, 8, claim->target.address },
		{ RINGWAY_A_WRITE, write },
		{ RINGWAY_A_UNUSED, unused },
		{},
	};

	return ringway_netlink_call(RINGWAY_CMD_NVME_CLAIM, arguments, NULL, NULL,
				    claim->target.action);
}

int ringway_nvme_claim(const char *pci, unsigned int flags)
{
	glob_t controller = {}, driver = {};
	struct claim claim = {};
	int err = ringway_target_parse(&claim.target, "claim", pci);

	if (err)
		return err;
	if (flags & ~RINGWAY_DRIVE_WRITE)
		return ringway_fail(-EINVAL, "unknown flags %#x", flags & ~RINGWAY_DRIVE_WRITE);

	err = await_kernel(&claim);
	if (!err)
		err = find(&controller, KERNEL_CONTROLLER, claim.target.name) ?:
			      find(&driver, PCI_DEVICES "/%s/driver", claim.target.name);
	if (!err && controller.gl_pathc)
		err = hold_disks(&claim, controller.gl_pathv[0]);
	if (!err)
		err = send_claim(&claim, flags & RINGWAY_DRIVE_WRITE, controller.gl_pathc);
	if (!err && !driver.gl_pathc)
		err = release_if_shared(&claim);

	while (claim.disk_count)
		close(claim.disks[--claim.disk_count]);
	free(claim.disks);
	globfree(&driver);
	globfree(&controller);
	return err;
}
