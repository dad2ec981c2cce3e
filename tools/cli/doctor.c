// SPDX-License-Identifier: GPL-2.0 OR MIT
/* ringway doctor: what is wrong with this machine's set-up, and what mends it. */
#include <grp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "nvme.h"

/* Enough for a few deep queues. Distributions give 8 MiB. */
#define WORKABLE_MEMLOCK (64ULL << 20)

#define VERSION_CODE(major, minor, patch) ((major) << 20 | (minor) << 10 | (patch))

/* A note is about something that this machine may not need. */
static const char FINE[] = "ok", NOTE[] = "note", FAULT[] = "fault";

static __attribute__((__format__(printf, 5, 6))) void add_finding(json_object *findings,
								  const char *topic,
								  const char *verdict,
								  const char *remedy,
								  const char *format, ...)
{
	json_object *row = add_row(findings);
	char cause[600];
	va_list args;

	va_start(args, format);
	vsnprintf(cause, sizeof(cause), format, args);
	va_end(args);
	set_text(row, "topic", topic);
	set_text(row, "verdict", verdict);
	set_text(row, "cause", cause);
	set_text(row, "remedy", remedy);
}

static bool file_has(const char *path, const char *words)
{
	FILE *file = fopen(path, "re");
	bool found = false;
	char line[512];

	while (file && !found && fgets(line, sizeof(line), file))
		found = strstr(line, words);
	if (file)
		fclose(file);
	return found;
}

static void explain_missing_module(json_object *findings)
{
	if (file_has("/sys/module/module/parameters/sig_enforce", "Y") ||
	    file_has("/sys/kernel/security/lockdown", "[integrity]") ||
	    file_has("/sys/kernel/security/lockdown", "[confidentiality]"))
		add_finding(
			findings, "module", FAULT,
			"'sudo modprobe ringway'; if its key is rejected, 'sudo mokutil --import /var/lib/dkms/mok.pub' and reboot; without DKMS, sign it with the kernel's scripts/sign-file and import that key",
			"not loaded, and this kernel takes only signed modules, as under Secure Boot");
	else
		add_finding(
			findings, "module", FAULT,
			"'sudo modprobe ringway'; if it is not found, install this kernel's headers, and 'sudo dkms autoinstall' or in a checkout 'sudo make install'",
			"not loaded");
}

static void explain_no_permission(json_object *findings)
{
	const struct group *group = NULL;
	struct stat device;

	if (!stat(RINGWAY_DEVICE, &device))
		group = getgrgid(device.st_gid);
	if (group && group_member(group->gr_gid))
		add_finding(findings, "device", FAULT,
			    "give it mode 0660, and look for a security module's denial in dmesg",
			    "no permission to open %s, though this process is in its group",
			    RINGWAY_DEVICE);
	else if (group && !strcmp(group->gr_name, "ringway"))
		add_finding(findings, "device", FAULT,
			    "'sudo usermod -aG ringway \"$USER\"', and log in again",
			    "this process is not in the group that owns %s", RINGWAY_DEVICE);
	else
		add_finding(
			findings, "device", FAULT,
			"'sudo groupadd -f --system ringway', join that group, install 60-ringway.rules for udev, and 'sudo systemctl restart systemd-udevd && sudo udevadm trigger /dev/ringway'",
			"no permission to open %s, which does not belong to the group ringway",
			RINGWAY_DEVICE);
}

/* Returns NULL if the device cannot be opened. */
static struct ringway_context *examine_device(json_object *findings)
{
	struct ringway_context *context = NULL;
	int err = ringway_open(&context);

	if (!err)
		add_finding(findings, "device", FINE, NULL, "%s opens", RINGWAY_DEVICE);
	else if (err == -EACCES)
		explain_no_permission(findings);
	else if (access("/sys/module/ringway", F_OK))
		explain_missing_module(findings);
	else if (err == -ENOENT || err == -EPERM)
		add_finding(
			findings, "device", FAULT,
			"start the container with '--device /dev/ringway', or give the service 'DeviceAllow=/dev/ringway' and no 'PrivateDevices'",
			"the module is loaded, but this container or service has no access to %s",
			RINGWAY_DEVICE);
	else
		add_finding(findings, "device", FAULT, NULL, "%s", ringway_last_error());
	return context;
}

static void examine_version(json_object *findings, struct ringway_context *context)
{
	struct ringway_version module;
	bool is_older;

	if (ringway_query(context, &module)) {
		add_finding(findings, "module", FAULT, NULL, "%s", ringway_last_error());
		return;
	}
	is_older = VERSION_CODE(module.major, module.minor, module.patch) <
		   VERSION_CODE(RINGWAY_VERSION_MAJOR, RINGWAY_VERSION_MINOR,
				RINGWAY_VERSION_PATCH);
	add_finding(
		findings, "module", is_older ? FAULT : FINE,
		is_older ?
			"install the new module, 'sudo rmmod ringway && sudo modprobe ringway', and 'sudo ringway restore'" :
			NULL,
		"version %u.%u.%u%s", module.major, module.minor, module.patch,
		is_older ? ", which is older than the library" : "");
}

static void examine_memlock(json_object *findings)
{
	struct rlimit limit;
	char size[32];

	getrlimit(RLIMIT_MEMLOCK, &limit);
	if (limit.rlim_cur >= WORKABLE_MEMLOCK)
		add_finding(findings, "memlock", FINE, NULL, "%s",
			    limit.rlim_cur == RLIM_INFINITY ?
				    "no limit" :
				    format_size(size, sizeof(size), limit.rlim_cur));
	else
		add_finding(
			findings, "memlock", NOTE,
			file_has("/proc/self/cgroup", ".service\n") ?
				"a service ignores limits.conf: set 'LimitMEMLOCK=1G' in its unit" :
				"see that /etc/security/limits.d/ringway.conf has '@ringway - memlock 1048576', and log in again as a member of that group; or start a container with '--ulimit memlock=-1'",
			"without CAP_IPC_LOCK, all of this user's buffers together may have only %s",
			format_size(size, sizeof(size), limit.rlim_cur));
}

/* The module lists only the grants that apply to the caller, unless that is root. */
static void examine_claimed(json_object *findings, const char *pci, const char *state)
{
	struct ringway_grant *grants = NULL;
	int count = ringway_nvme_list_grants(&grants);
	bool allowed = !geteuid();
	char remedy[128];

	while (count-- > 0)
		allowed |= !strcmp(grants[count].pci, pci);
	free(grants);
	snprintf(remedy, sizeof(remedy), "'sudo ringway nvme grant %s --user \"$USER\"'", pci);
	add_finding(findings, pci, allowed ? FINE : NOTE, allowed ? NULL : remedy,
		    "claimed, and %s%s", state, allowed ? "" : ", but this user has no grant");
}

static void examine_drive(json_object *findings, json_object *controller)
{
	const char *pci = get_text(controller, "pci");
	const char *state = get_text(controller, "state");
	const char *driver = get_text(controller, "driver");
	char remedy[400];

	if (!strcmp(state, "failed")) {
		snprintf(remedy, sizeof(remedy), "read dmesg, then 'sudo ringway nvme release %s'",
			 pci);
		add_finding(findings, pci, FAULT, remedy, "the controller has failed");
	} else if (strcmp(state, "unclaimed") != 0) {
		examine_claimed(findings, pci, state);
	} else if (!driver || !strcmp(driver, "nvme")) {
		snprintf(remedy, sizeof(remedy), "if nothing uses it, 'sudo ringway nvme claim %s'",
			 pci);
		add_finding(findings, pci, NOTE, remedy,
			    driver ? "the kernel's nvme driver has this drive" :
				     "no driver has this drive");
	} else {
		snprintf(
			remedy, sizeof(remedy),
			"stop what uses it, 'echo %s | sudo tee /sys/bus/pci/drivers/%s/unbind', 'echo | sudo tee /sys/bus/pci/devices/%s/driver_override', and 'sudo ringway nvme claim %s'",
			pci, driver, pci, pci);
		add_finding(findings, pci, NOTE, remedy, "%s has this drive", driver);
	}
}

static void examine_drives(json_object *findings)
{
	struct ringway_controller_record *claimed;
	json_object *controllers;

	if (ringway_nvme_list_controllers(&claimed) < 0) {
		add_finding(findings, "netlink", FAULT, "in a service, allow AF_NETLINK", "%s",
			    ringway_last_error());
		return;
	}
	free(claimed);
	controllers = describe_controllers();
	for (size_t i = 0; i < json_object_array_length(controllers); i++)
		examine_drive(findings, json_object_array_get_idx(controllers, i));
	json_object_put(controllers);
}

static void examine_meter(json_object *findings, struct ringway_context *context)
{
	struct ringway_mem_sample sample;
	struct ringway_meter *meter;

	if (ringway_meter_open(context, &meter)) {
		add_finding(
			findings, "mem", NOTE,
			"if 'perf list' has uncore_imc or amd_umc events, 'sudo ringway mem attach'",
			"%s", ringway_last_error());
		return;
	}
	if (ringway_meter_sample(meter, &sample))
		add_finding(findings, "mem", FAULT, "'sudo ringway mem detach', and attach again",
			    "%s", ringway_last_error());
	else
		add_finding(findings, "mem", FINE, NULL, "there are DRAM counters");
	ringway_meter_close(meter);
}

static const char *field(json_object *findings, size_t index, const char *key)
{
	return get_text(json_object_array_get_idx(findings, index), key);
}

int doctor_main(int argc, char **argv)
{
	bool json = parse_json_option(
		argc, argv,
		"Check this machine's set-up for this user, and say what mends it. Changes nothing, and fails if it finds a fault.");
	json_object *findings = json_object_new_array();
	struct ringway_context *context = examine_device(findings);
	int status = EXIT_SUCCESS;

	examine_memlock(findings);
	if (context) {
		examine_version(findings, context);
		examine_drives(findings);
		examine_meter(findings, context);
		ringway_close(context);
	}

	if (json)
		print_json(findings);
	for (size_t i = 0; i < json_object_array_length(findings); i++) {
		if (!strcmp(field(findings, i, "verdict"), FAULT))
			status = EXIT_FAILURE;
		if (!json)
			printf("%-6s %s: %s\n", field(findings, i, "verdict"),
			       field(findings, i, "topic"), field(findings, i, "cause"));
		if (!json && field(findings, i, "remedy"))
			printf("       remedy: %s\n", field(findings, i, "remedy"));
	}
	json_object_put(findings);
	return status;
}
