// SPDX-License-Identifier: GPL-2.0 OR MIT
/* ringway: status at a glance. */
#include <stdlib.h>

#include "mem.h"

static void describe_drives(json_object *status, bool json)
{
	struct ringway_controller_record *controllers;
	int count = check(ringway_nvme_list_controllers(&controllers));
	unsigned int queues = 0;

	for (int i = 0; i < count; i++)
		queues += controllers[i].queues - controllers[i].free_queues;
	free(controllers);

	set_number(status, "claimed_controllers", count);
	set_number(status, "open_queues", queues);
	if (!json)
		printf("nvme      %d claimed, %u queues open ('ringway nvme list' shows the drives)\n",
		       count, queues);
}

static void describe_boards(json_object *status, bool json)
{
	struct ringway_board_record *boards;
	int count = check(ringway_fpga_list_boards(&boards)), up = 0;

	for (int i = 0; i < count; i++)
		up += boards[i].up;
	free(boards);

	set_number(status, "boards", count);
	set_number(status, "boards_up", up);
	if (!json)
		printf("fpga      %d added, %d up ('ringway fpga list' shows the boards)\n", count,
		       up);
}

static void describe_memory(json_object *status, struct ringway_context *context, bool json)
{
	struct ringway_meter *meter = NULL;
	struct ringway_mem_page totals;
	char read[32], written[32];
	int error = ringway_meter_open(context, &meter) ?: ringway_meter_details(meter, 0, &totals);

	ringway_meter_close(meter);
	if (error) {
		set_text(status, "mem_error", ringway_last_error());
		if (!json)
			printf("mem       %s\n", ringway_last_error());
		return;
	}

	set_number(status, "read_bytes", totals.sample.read_bytes);
	set_number(status, "write_bytes", totals.sample.write_bytes);
	set_flag(status, "simulated", totals.flags & RINGWAY_MEM_SIMULATED);
	if (totals.flags & RINGWAY_MEM_APPROXIMATE)
		set_flag(status, "approximate", true);
	if (!json)
		printf("mem       %s read and %s written since %s%s\n",
		       format_size(read, sizeof(read), totals.sample.read_bytes),
		       format_size(written, sizeof(written), totals.sample.write_bytes),
		       totals.flags & RINGWAY_MEM_PERF ? "the events were attached" :
							 "the module was loaded",
		       mem_caveat(&totals));
}

int status_main(int argc, char **argv)
{
	bool json = parse_json_option(argc, argv, "Show what works on this machine.");
	json_object *status = json_object_new_object();
	struct ringway_context *context;
	struct ringway_version version;
	char text[40];

	check(ringway_open(&context));
	check(ringway_query(context, &version));
	snprintf(text, sizeof(text), "%u.%u.%u", version.major, version.minor, version.patch);
	set_text(status, "version", text);
	set_flag(status, "messages", version.features & RINGWAY_FEATURE_MESSAGES);
	if (!json)
		printf("module    %s\nmessages  %s\n", text,
		       version.features & RINGWAY_FEATURE_MESSAGES ? "ready" : "missing");
	describe_drives(status, json);
	describe_boards(status, json);
	describe_memory(status, context, json);

	if (json)
		print_json(status);
	json_object_put(status);
	ringway_close(context);
	return EXIT_SUCCESS;
}
