// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Gathers the figures. The module decides whose queues, ranks and flows the caller sees. */
#include <stdlib.h>
#include <string.h>

#include "figures.h"
#include "records.h"

const struct topic_names topic_names[TOPICS] = {
	[TOPIC_DRAM] = { "dram", { "socket", "controller", "source" } },
	[TOPIC_DRIVES] = { "drives", { "pci" } },
	[TOPIC_QUEUES] = { "queues", { "pci", "queue", "nsid", "uid", "pid", "cookie" } },
	[TOPIC_GROUPS] = { "groups", { "group", "uid", "size" } },
	[TOPIC_FLOWS] = { "flows",
			  { "uid", "pid", "rank", "peer", "address", "peer_address", "cookie" } },
	[TOPIC_NETWORK] = { "network", { "kind" } },
	[TOPIC_BOARDS] = { "boards", { "board" } },
};

static void set_escaped(json_object *row, const char *key, const char *bytes)
{
	char *text = escape_text(bytes);

	set_text(row, key, text);
	free(text);
}

/* Takes @row over. Returns it, or instead the earlier one that has the same labels. */
static json_object *file_row(struct figures *figures, enum topic topic, json_object *row)
{
	json_object *labels = json_object_new_array(), *rows = figures->of[topic].rows, *earlier;
	const char *key;

	for (const char *const *label = topic_names[topic].labels; *label; label++)
		json_object_array_add(labels, json_object_get(json_object_object_get(row, *label)));
	key = json_object_to_json_string(labels);
	earlier = json_object_object_get(rows, key);
	if (earlier)
		json_object_put(row);
	else
		json_object_object_add(rows, key, row);
	json_object_put(labels);
	return earlier ?: row;
}

static void file_dram(struct figures *figures, enum mem_part part)
{
	json_object *rows = mem_split(&figures->dram, part);

	for (size_t i = 0; i < json_object_array_length(rows); i++) {
		json_object *row = json_object_get(json_object_array_get_idx(rows, i));

		/* A sum beside its terms would be counted twice. */
		if (part == MEM_MACHINE) {
			json_object_object_del(row, "read_bytes");
			json_object_object_del(row, "write_bytes");
			set_flag(row, "approximate", figures->dram.flags & RINGWAY_MEM_APPROXIMATE);
			set_number(row, "epoch", figures->dram.gaps);
		}
		file_row(figures, TOPIC_DRAM, row);
	}
	json_object_put(rows);
}

static int gather_dram(struct figures *figures)
{
	struct ringway_context *context = NULL;
	struct ringway_meter *meter = NULL;
	int error = ringway_open(&context) ?: ringway_meter_open(context, &meter);

	if (!error)
		error = ringway_meter_details(meter, 0, &figures->dram);
	ringway_meter_close(meter);
	ringway_close(context);
	if (error)
		return error;

	file_dram(figures, MEM_MACHINE);
	file_dram(figures, MEM_CONTROLLER);
	if (figures->dram.flags & RINGWAY_MEM_REQUESTS)
		file_dram(figures, MEM_SOURCE);
	return 0;
}

static json_object *access_row(const char *pci, const struct ringway_queue_counters *counters,
			       uint64_t cookie)
{
	json_object *row = json_object_new_object();

	set_text(row, "pci", pci);
	set_number(row, "cookie", cookie);
	describe_accesses(row, counters);
	set_number(row, "commands", counters->reads + counters->writes + counters->others);
	return row;
}

static int gather_drives(struct figures *figures)
{
	struct ringway_controller_record *drives = NULL;
	int count = ringway_nvme_list_controllers(&drives);

	for (int i = 0; i < count; i++) {
		const struct ringway_controller_record *drive = &drives[i];
		json_object *row = access_row(drive->pci, &drive->counters, drive->cookie);

		set_escaped(row, "model", drive->model);
		set_escaped(row, "serial", drive->serial);
		set_escaped(row, "firmware", drive->firmware);
		set_text(row, "state", controller_state_name(drive->state));
		set_number(row, "up", drive->state == RINGWAY_CONTROLLER_LIVE);
		set_number(row, "open_queues", drive->queues - drive->free_queues);
		set_number(row, "free_queues", drive->free_queues);
		set_number(row, "resets", drive->resets);
		file_row(figures, TOPIC_DRIVES, row);
	}
	free(drives);
	return count;
}

static int gather_queues(struct figures *figures)
{
	struct ringway_queue_record *queues = NULL;
	int count = ringway_nvme_list_queues(&queues);

	for (int i = 0; i < count; i++) {
		json_object *row = access_row(queues[i].pci, &queues[i].counters, queues[i].cookie);

		set_number(row, "queue", queues[i].id);
		set_number(row, "nsid", queues[i].nsid);
		set_number(row, "uid", queues[i].uid);
		set_number(row, "pid", queues[i].pid);
		file_row(figures, TOPIC_QUEUES, row);
	}
	free(queues);
	return count;
}

/* Groups have no number, so those with the same user, name and size share a row. */
static int gather_groups(struct figures *figures)
{
	struct ringway_rank_record *ranks = NULL;
	int count = ringway_am_list_ranks(&ranks);

	for (int i = 0; i < count; i++) {
		json_object *row = json_object_new_object();

		set_escaped(row, "group", ranks[i].group);
		set_number(row, "uid", ranks[i].uid);
		set_number(row, "size", ranks[i].size);
		set_number(row, "pid", ranks[i].pid);
		row = file_row(figures, TOPIC_GROUPS, row);
		set_number(row, "ranks", get_number(row, "ranks") + 1);
		if (ranks[i].ring_bytes >= get_number(row, "ring_bytes"))
			set_number(row, "ring_bytes", ranks[i].ring_bytes);
	}
	free(ranks);
	return count;
}

static int gather_flows(struct figures *figures)
{
	struct ringway_flow_record *flows = NULL;
	int count = ringway_net_list_flows(&flows);

	for (int i = 0; i < count; i++) {
		json_object *row = json_object_new_object();

		describe_flow(row, &flows[i]);
		set_number(row, "cookie", flows[i].cookie);
		if (!flows[i].rtt_ns)
			json_object_object_del(row, "rtt_ns");
		file_row(figures, TOPIC_FLOWS, row);
	}
	free(flows);
	return count;
}

static int gather_network(struct figures *figures)
{
	struct ringway_cc_record *totals = NULL;
	int count = ringway_net_list_totals(&totals);

	for (int i = 0; i < count; i++) {
		char *unit = strstr(totals[i].name, "_bytes");
		json_object *row = json_object_new_object();

		if (unit)
			*unit = '\0';
		set_escaped(row, "kind", totals[i].name);
		set_number(file_row(figures, TOPIC_NETWORK, row), unit ? "bytes" : "datagrams",
			   totals[i].value);
	}
	free(totals);
	return count;
}

static int gather_boards(struct figures *figures)
{
	struct ringway_board_record *boards = NULL;
	int count = ringway_fpga_list_boards(&boards);

	for (int i = 0; i < count; i++) {
		const struct ringway_board_record *board = &boards[i];
		json_object *row = json_object_new_object();

		describe_board(row, board);
		set_number(row, "board", board->id);
		set_escaped(row, "name", board->settings.name);
		set_number(row, "up", board->up);
		if (!board->round_trip_ns)
			json_object_object_del(row, "round_trip_ns");
		file_row(figures, TOPIC_BOARDS, row);
	}
	free(boards);
	return count;
}

/* Returns a negative errno if there are no figures. */
typedef int (*gatherer)(struct figures *figures);

void gather_figures(struct figures *figures)
{
	static const gatherer gather[TOPICS] = {
		[TOPIC_DRAM] = gather_dram,	[TOPIC_DRIVES] = gather_drives,
		[TOPIC_QUEUES] = gather_queues, [TOPIC_GROUPS] = gather_groups,
		[TOPIC_FLOWS] = gather_flows,	[TOPIC_NETWORK] = gather_network,
		[TOPIC_BOARDS] = gather_boards,
	};

	for (enum topic topic = 0; topic < TOPICS; topic++) {
		struct listing *listing = &figures->of[topic];

		*listing = (struct listing){ json_object_new_object(), NULL,
					     time_on(CLOCK_MONOTONIC) };
		if (gather[topic](figures) < 0)
			listing->error = escape_text(ringway_last_error());
	}
}

void free_figures(struct figures *figures)
{
	for (enum topic topic = 0; topic < TOPICS; topic++) {
		json_object_put(figures->of[topic].rows);
		free(figures->of[topic].error);
	}
}
