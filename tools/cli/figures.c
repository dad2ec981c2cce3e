// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Gathers the figures. The module decides whose queues, ranks and flows the caller sees. */
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "figures.h"

const struct topic_names topic_names[TOPICS] = {
	[TOPIC_DRAM] = { "dram", { "socket", "controller", "source" } },
	[TOPIC_DRIVES] = { "drives", { "pci" } },
	[TOPIC_QUEUES] = { "queues", { "pci", "queue", "nsid", "uid", "pid" } },
	[TOPIC_GROUPS] = { "groups", { "group", "uid", "size" } },
	[TOPIC_FLOWS] = { "flows",
			  { "uid", "pid", "rank", "peer", "address", "peer_address", "copy" } },
	[TOPIC_NETWORK] = { "network", { "kind" } },
	[TOPIC_BOARDS] = { "boards", { "board" } },
};

uint64_t monotonic_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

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

static json_object *describe_access(const char *pci, const struct ringway_queue_counters *counters)
{
	json_object *row = json_object_new_object();

	set_text(row, "pci", pci);
	set_number(row, "reads", counters->reads);
	set_number(row, "read_bytes", counters->read_bytes);
	set_number(row, "writes", counters->writes);
	set_number(row, "written_bytes", counters->written_bytes);
	set_number(row, "others", counters->others);
	set_number(row, "commands", counters->reads + counters->writes + counters->others);
	set_number(row, "errors", counters->errors);
	return row;
}

static int gather_drives(struct figures *figures)
{
	struct ringway_controller_record *drives = NULL;
	int count = ringway_nvme_list_controllers(&drives);

	for (int i = 0; i < count; i++) {
		const struct ringway_controller_record *drive = &drives[i];
		json_object *row = describe_access(drive->pci, &drive->counters);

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
		json_object *row = describe_access(queues[i].pci, &queues[i].counters);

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

static json_object *describe_flow(const struct ringway_flow_record *flow)
{
	json_object *row = json_object_new_object();
	char address[RINGWAY_ADDRESS_SIZE];

	set_number(row, "uid", flow->uid);
	set_number(row, "pid", flow->pid);
	set_number(row, "rank", flow->rank);
	set_number(row, "peer", flow->peer);
	set_text(row, "address", ringway_address_text(&flow->address, address));
	set_text(row, "peer_address", ringway_address_text(&flow->peer_address, address));
	set_text(row, "state", link_state_name(flow->state));
	set_escaped(row, "algorithm", flow->algorithm);
	set_number(row, "pace", flow->rate);
	if (flow->rtt_ns)
		set_number(row, "round_trip_ns", flow->rtt_ns);
	set_number(row, "delivered_bytes", flow->delivered_bytes);
	set_number(row, "received_bytes", flow->received_bytes);
	set_number(row, "datagrams", flow->datagrams);
	set_number(row, "resends", flow->resends);
	return row;
}

static int gather_flows(struct figures *figures)
{
	struct ringway_flow_record *flows = NULL;
	int count = ringway_net_list_flows(&flows);

	for (int i = 0; i < count; i++) {
		json_object *row = describe_flow(&flows[i]);
		json_object *first = file_row(figures, TOPIC_FLOWS, json_object_get(row));

		/* Network namespaces may have the same addresses, and one process may be in several. */
		if (first != row) {
			set_number(first, "copies", get_number(first, "copies") + 1);
			set_number(row, "copy", get_number(first, "copies"));
			file_row(figures, TOPIC_FLOWS, json_object_get(row));
		}
		json_object_put(row);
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
		char address[RINGWAY_ADDRESS_SIZE];

		set_number(row, "board", board->id);
		set_escaped(row, "name", board->settings.name);
		set_text(row, "address", ringway_address_text(&board->settings.address, address));
		set_text(row, "state", board->up ? "up" : "down");
		set_number(row, "up", board->up);
		set_number(row, "waiting", board->waiting);
		set_number(row, "running", board->running);
		if (board->round_trip_ns)
			set_number(row, "round_trip_ns", board->round_trip_ns);
		set_number(row, "jobs", board->counters.jobs);
		set_number(row, "failed_runs", board->counters.failed_runs);
		set_number(row, "outages", board->counters.outages);
		set_number(row, "sent_bytes", board->counters.sent_bytes);
		set_number(row, "received_bytes", board->counters.received_bytes);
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

		*listing = (struct listing){ json_object_new_object(), NULL, monotonic_ns() };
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
