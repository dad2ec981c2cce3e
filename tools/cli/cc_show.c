// SPDX-License-Identifier: GPL-2.0 OR MIT
/* ringway cc show */
#include <stdlib.h>

#include "cc.h"
#include "records.h"

struct records {
	struct ringway_cc_record *at;
	int count;
};

static struct records fetch(int (*list)(struct ringway_cc_record **records))
{
	struct records records;

	records.count = check(list(&records.at));
	return records;
}

static json_object *add_array(json_object *object, const char *key)
{
	json_object *array = json_object_new_array();

	json_object_object_add(object, key, array);
	return array;
}

static json_object *add_described(json_object *rows, const struct ringway_cc_record *record)
{
	json_object *row = add_row(rows);

	if (record->algorithm[0])
		set_text(row, "algorithm", record->algorithm);
	if (record->name[0])
		set_text(row, "name", record->name);
	set_text(row, "description", record->description);
	return row;
}

static void describe_algorithms(json_object *all)
{
	struct records algorithms = fetch(ringway_cc_list_algorithms);
	struct records parameters = fetch(ringway_cc_list_parameters);
	struct records counters = fetch(ringway_cc_list_counters);
	json_object *rows = add_array(all, "algorithms");

	for (int i = 0; i < algorithms.count; i++)
		set_flag(add_described(rows, &algorithms.at[i]), "chosen", algorithms.at[i].chosen);
	rows = add_array(all, "parameters");
	for (int i = 0; i < parameters.count; i++) {
		json_object *row = add_described(rows, &parameters.at[i]);

		set_number(row, "value", parameters.at[i].value);
		set_number(row, "min", parameters.at[i].min);
		set_number(row, "max", parameters.at[i].max);
	}
	rows = add_array(all, "counters");
	for (int i = 0; i < counters.count; i++)
		add_described(rows, &counters.at[i]);
	free(counters.at);
	free(parameters.at);
	free(algorithms.at);
}

static void describe_totals(json_object *rows)
{
	struct records totals = fetch(ringway_net_list_totals);

	for (int i = 0; i < totals.count; i++)
		set_number(add_described(rows, &totals.at[i]), "value", totals.at[i].value);
	free(totals.at);
}

static json_object *describe_counters(const struct ringway_flow_record *flow,
				      const struct records *names)
{
	json_object *counters = json_object_new_object();
	unsigned int index = 0;

	for (int i = 0; i < names->count && index < RINGWAY_CC_MAX_COUNTERS; i++)
		if (!strcmp(names->at[i].algorithm, flow->algorithm))
			set_number(counters, names->at[i].name, flow->counters[index++]);
	return counters;
}

static json_object *describe_flows(void)
{
	struct records names = fetch(ringway_cc_list_counters);
	json_object *rows = json_object_new_array();
	struct ringway_flow_record *flows;
	int count = check(ringway_net_list_flows(&flows));

	for (int i = 0; i < count; i++) {
		json_object *row = add_row(rows);

		describe_flow(row, &flows[i]);
		json_object_object_add(row, "counters", describe_counters(&flows[i], &names));
	}
	free(flows);
	free(names.at);
	return rows;
}

static void print_tables(json_object *all)
{
	static const struct {
		const char *key;
		struct column columns[12];
	} tables[] = {
		{ "algorithms",
		  { { "algorithm", "ALGORITHM" },
		    { "chosen", "IN USE" },
		    { "description", "DESCRIPTION" } } },
		{ "parameters",
		  { { "algorithm", "ALGORITHM" },
		    { "name", "PARAMETER" },
		    { "value", "VALUE", COLUMN_NUMBER },
		    { "min", "MIN", COLUMN_NUMBER },
		    { "max", "MAX", COLUMN_NUMBER },
		    { "description", "DESCRIPTION" } } },
		{ "counters",
		  { { "algorithm", "ALGORITHM" },
		    { "name", "COUNTER" },
		    { "description", "DESCRIPTION" } } },
		{ "totals",
		  { { "name", "DATAGRAMS" },
		    { "value", "TOTAL", COLUMN_NUMBER },
		    { "description", "DESCRIPTION" } } },
		{ "flows",
		  { { "pid", "PID", COLUMN_NUMBER },
		    { "rank", "RANK", COLUMN_NUMBER },
		    { "peer", "PEER", COLUMN_NUMBER },
		    { "peer_address", "AT" },
		    { "state", "STATE" },
		    { "bytes_per_second", "RATE/s", COLUMN_BYTES },
		    { "rtt_ns", "RTT ns", COLUMN_NUMBER },
		    { "window_bytes", "WINDOW", COLUMN_BYTES },
		    { "delivered_bytes", "DELIVERED", COLUMN_BYTES },
		    { "resends", "RESENDS", COLUMN_NUMBER },
		    { "counters", "COUNTERS" } } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		json_object *rows = json_object_object_get(all, tables[i].key);

		if (i)
			putchar('\n');
		if (json_object_array_length(rows))
			print_rows(rows, tables[i].columns, false);
		else
			printf("There are no %s.\n", tables[i].key);
	}
}

int cc_show_main(int argc, char **argv)
{
	bool json = parse_json_option(
		argc, argv, "List the algorithms, their parameters, the counters and the flows.");
	json_object *all = json_object_new_object();

	describe_algorithms(all);
	describe_totals(add_array(all, "totals"));
	json_object_object_add(all, "flows", describe_flows());
	if (json)
		print_json(all);
	else
		print_tables(all);
	json_object_put(all);
	return EXIT_SUCCESS;
}
