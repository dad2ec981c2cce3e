/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The library's records as fields of a row, for the listings, "top" and "metrics" alike. */
#ifndef RINGWAY_CLI_RECORDS_H
#define RINGWAY_CLI_RECORDS_H

#include "cli.h"

void describe_accesses(json_object *row, const struct ringway_queue_counters *counters);
void describe_flow(json_object *row, const struct ringway_flow_record *flow);
void describe_board(json_object *row, const struct ringway_board_record *board);

#endif
