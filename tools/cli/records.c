// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "records.h"

void describe_accesses(json_object *row, const struct ringway_queue_counters *counters)
{
	set_number(row, "reads", counters->reads);
	set_number(row, "read_bytes", counters->read_bytes);
	set_number(row, "writes", counters->writes);
	set_number(row, "written_bytes", counters->written_bytes);
	set_number(row, "others", counters->others);
	set_number(row, "errors", counters->errors);
	set_number(row, "doorbells", counters->doorbells);
}

void describe_flow(json_object *row, const struct ringway_flow_record *flow)
{
	char text[RINGWAY_ADDRESS_SIZE];

	set_number(row, "uid", flow->uid);
	set_number(row, "pid", flow->pid);
	set_number(row, "rank", flow->rank);
	set_number(row, "peer", flow->peer);
	set_text(row, "address", ringway_address_text(&flow->address, text));
	set_text(row, "peer_address", ringway_address_text(&flow->peer_address, text));
	set_text(row, "state", link_state_name(flow->state));
	set_text(row, "algorithm", flow->algorithm);
	set_number(row, "bytes_per_second", flow->rate);
	set_number(row, "rtt_ns", flow->rtt_ns);
	if (flow->window)
		set_number(row, "window_bytes", flow->window);
	set_number(row, "delivered_bytes", flow->delivered_bytes);
	set_number(row, "received_bytes", flow->received_bytes);
	set_number(row, "datagrams", flow->datagrams);
	set_number(row, "resends", flow->resends);
}

static void describe_board_counters(json_object *row, const struct ringway_fpga_counters *counters)
{
	set_number(row, "jobs", counters->jobs);
	set_number(row, "runs", counters->runs);
	set_number(row, "failed_runs", counters->failed_runs);
	set_number(row, "disagreements", counters->disagreements);
	set_number(row, "timeouts", counters->timeouts);
	set_number(row, "outages", counters->outages);
	set_number(row, "probes", counters->probes);
	set_number(row, "filler_words", counters->filler_words);
	set_number(row, "error_words", counters->error_words);
	set_number(row, "sent_datagrams", counters->sent_datagrams);
	set_number(row, "sent_bytes", counters->sent_bytes);
	set_number(row, "send_errors", counters->send_errors);
	set_number(row, "received_datagrams", counters->received_datagrams);
	set_number(row, "received_bytes", counters->received_bytes);
	set_number(row, "gaps", counters->gaps);
	set_number(row, "early_datagrams", counters->early_datagrams);
	set_number(row, "stale_datagrams", counters->stale_datagrams);
	set_number(row, "foreign_datagrams", counters->foreign_datagrams);
}

void describe_board(json_object *row, const struct ringway_board_record *board)
{
	const struct ringway_board_settings *settings = &board->settings;
	char address[RINGWAY_ADDRESS_SIZE];

	set_number(row, "id", board->id);
	set_text(row, "name", settings->name[0] ? settings->name : NULL);
	set_text(row, "address", ringway_address_text(&settings->address, address));
	set_text(row, "local", ringway_address_text(&settings->local, address));
	set_text(row, "state", board->up ? "up" : "down");
	set_number(row, "rate", settings->rate);
	set_number(row, "agreeing_runs", settings->runs);
	set_number(row, "round_trip_ns", board->round_trip_ns);
	set_number(row, "waiting", board->waiting);
	set_number(row, "running", board->running);
	describe_board_counters(row, &board->counters);
}
