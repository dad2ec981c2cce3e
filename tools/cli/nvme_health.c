// SPDX-License-Identifier: GPL-2.0 OR MIT
/* ringway nvme health */
#include <stdlib.h>

#include "nvme.h"

#define ZERO_CELSIUS 273

static json_object *name_warnings(uint32_t bits)
{
	static const char *const names[] = {
		"spare low",	 "temperature",		"reliability degraded",
		"read-only",	 "cache backup failed", "persistent memory read-only",
		"warning bit 6", "warning bit 7",
	};
	json_object *warnings = json_object_new_array();

	for (size_t bit = 0; bit < ARRAY_SIZE(names); bit++)
		if (bits >> bit & 1)
			json_object_array_add(warnings, json_object_new_string(names[bit]));
	return warnings;
}

int nvme_health_main(int argc, char **argv)
{
	static const struct argp_option options[] = { JSON_OPTION, {} };
	struct nvme_arguments arguments =
		parse_nvme_arguments(argc, argv, options, "PCI",
				     "Show a claimed controller's health log.");
	json_object *report = json_object_new_object();
	struct ringway_health health;

	check(ringway_nvme_health(arguments.scope.pci, &health));
	set_text(report, "pci", arguments.scope.pci);
	set_number(report, "critical_warning", health.critical_warning);
	json_object_object_add(report, "warnings", name_warnings(health.critical_warning));
	json_object_object_add(report, "temperature_celsius",
			       json_object_new_int((int)health.temperature_kelvin - ZERO_CELSIUS));
	set_number(report, "spare_percent", health.spare_percent);
	set_number(report, "spare_threshold_percent", health.spare_threshold_percent);
	set_number(report, "used_percent", health.used_percent);
	set_number(report, "read_bytes", health.read_bytes);
	set_number(report, "written_bytes", health.written_bytes);
	set_number(report, "power_cycles", health.power_cycles);
	set_number(report, "power_on_hours", health.power_on_hours);
	set_number(report, "unsafe_shutdowns", health.unsafe_shutdowns);
	set_number(report, "media_errors", health.media_errors);
	set_number(report, "error_log_entries", health.error_log_entries);

	print_fields(report, arguments.json);
	json_object_put(report);
	return EXIT_SUCCESS;
}
