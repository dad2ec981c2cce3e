// SPDX-License-Identifier: GPL-2.0 OR MIT
/* ringway metrics: the figures in Prometheus's text format. */
#include <stdlib.h>
#include <string.h>

#include "figures.h"

/**
 * struct metric - a series for each row that has the field @key
 * @name: after the topic's prefix. Its ending decides the type, and "_seconds" the scale.
 * @key: the field that is its value
 * @help: without backslashes
 * @facts: fields that become labels, up to a NULL. With any, the value is 1.
 */
struct metric {
	const char *name;
	const char *key;
	const char *help;
	const char *facts[5];
};

static const struct metric dram[] = {
	{ "info", "epoch", "What kind of counters these are.", { "simulated", "approximate" } },
	{ "epoch", "epoch", "Changes when traffic may have gone uncounted, as in a suspend." },
	{ "read_bytes_total", "read_bytes", "Bytes read from DRAM." },
	{ "written_bytes_total", "write_bytes", "Bytes written to DRAM." },
	{ "request_bytes_total", "request_bytes", "Requests to DRAM, as 64 bytes each." },
	{},
};

static const struct metric drives[] = {
	{ "info", "pci", "A claimed controller.", { "model", "serial", "firmware", "state" } },
	{ "up", "up", "Whether the controller is live." },
	{ "open_queues", "open_queues", "Queues in use, by all users." },
	{ "free_queues", "free_queues", "Queues left." },
	{ "resets_total", "resets", "Resets of the controller." },
	{},
};

static const struct metric accesses[] = {
	{ "reads_total", "reads", "Read commands." },
	{ "read_bytes_total", "read_bytes", "Bytes in read commands." },
	{ "writes_total", "writes", "Write commands." },
	{ "written_bytes_total", "written_bytes", "Bytes in write commands." },
	{ "other_commands_total", "others", "Commands that neither read nor write." },
	{ "errors_total", "errors", "Commands that failed." },
	{},
};

static const struct metric groups[] = {
	{ "ranks", "ranks", "Ranks on this machine, of all groups with these labels." },
	{ "ring_bytes", "ring_bytes", "Memory in rings, of the largest group with these labels." },
	{},
};

static const struct metric flows[] = {
	{ "info", "state", "A flow to a rank on another machine.", { "state", "algorithm" } },
	{ "pace_bytes_per_second", "bytes_per_second", "The rate that congestion control allows." },
	{ "round_trip_seconds", "rtt_ns", "The round-trip time." },
	{ "delivered_bytes_total", "delivered_bytes", "Bytes that the peer has acknowledged." },
	{ "received_bytes_total", "received_bytes", "Bytes from the peer." },
	{ "datagrams_total", "datagrams", "Datagrams sent." },
	{ "resends_total", "resends", "Datagrams whose data had been sent before." },
	{},
};

static const struct metric network[] = {
	{ "datagrams_total", "datagrams", "Datagrams of all flows. The kinds overlap." },
	{ "bytes_total", "bytes", "Bytes of records in the datagrams of all flows." },
	{},
};

static const struct metric boards[] = {
	{ "info", "board", "An FPGA board.", { "name", "address" } },
	{ "up", "up", "Whether the board answers." },
	{ "waiting_jobs", "waiting", "Jobs that this board, or maybe another, will take." },
	{ "running_jobs", "running", "Jobs that the board has been sent." },
	{ "round_trip_seconds", "round_trip_ns", "The smoothed round-trip time." },
	{ "jobs_total", "jobs", "Jobs completed with a reply." },
	{ "failed_runs_total", "failed_runs", "Requests that gave no verified reply." },
	{ "outages_total", "outages", "Times that the board went down." },
	{ "sent_bytes_total", "sent_bytes", "UDP payload sent to the board." },
	{ "received_bytes_total", "received_bytes", "UDP payload from the board." },
	{},
};

static const struct family {
	enum topic topic;
	const char *prefix;
	const struct metric *metrics;
} families[] = {
	{ TOPIC_DRAM, "dram", dram },	       { TOPIC_DRIVES, "drive", drives },
	{ TOPIC_DRIVES, "drive", accesses },   { TOPIC_QUEUES, "queue", accesses },
	{ TOPIC_GROUPS, "group", groups },     { TOPIC_FLOWS, "flow", flows },
	{ TOPIC_NETWORK, "network", network }, { TOPIC_BOARDS, "board", boards },
};

static bool ends_with(const char *text, const char *ending)
{
	return strlen(text) >= strlen(ending) &&
	       !strcmp(text + strlen(text) - strlen(ending), ending);
}

static void print_heading(const char *name, const char *help)
{
	printf("# HELP %s %s\n# TYPE %s %s\n", name, help, name,
	       ends_with(name, "_total") ? "counter" : "gauge");
}

/* Counts the label in @count. The figures' text has no line feed to escape. */
static void print_label(unsigned int *count, const char *name, const char *text)
{
	printf("%c%s=\"", (*count)++ ? ',' : '{', name);
	for (; *text; text++) {
		if (*text == '"' || *text == '\\')
			putchar('\\');
		putchar(*text);
	}
	putchar('"');
}

static void print_labels(unsigned int *count, json_object *row, const char *const *keys)
{
	for (; *keys; keys++) {
		json_object *value = json_object_object_get(row, *keys);

		if (value)
			print_label(count, *keys, json_object_get_string(value));
	}
}

static void print_metric(const struct family *family, const struct metric *metric,
			 json_object *rows)
{
	bool has_heading = false;
	char name[64];

	snprintf(name, sizeof(name), "ringway_%s_%s", family->prefix, metric->name);
	json_object_object_foreach(rows, key, row) {
		json_object *value = json_object_object_get(row, metric->key);
		unsigned int labels = 0;

		(void)key;
		if (!value)
			continue;
		if (!has_heading)
			print_heading(name, metric->help);
		has_heading = true;

		fputs(name, stdout);
		print_labels(&labels, row, topic_names[family->topic].labels);
		print_labels(&labels, row, metric->facts);
		fputs(labels ? "} " : " ", stdout);
		if (metric->facts[0])
			puts("1");
		else if (ends_with(name, "_seconds"))
			printf("%.9f\n", json_object_get_double(value) / NS_PER_SECOND);
		else
			puts(json_object_get_string(value));
	}
}

static void print_availability(const struct figures *figures)
{
	bool has_heading = false;

	print_heading("ringway_up", "Whether a topic's figures could be read.");
	for (enum topic topic = 0; topic < TOPICS; topic++)
		printf("ringway_up{topic=\"%s\"} %d\n", topic_names[topic].name,
		       !figures->of[topic].error);

	for (enum topic topic = 0; topic < TOPICS; topic++) {
		unsigned int labels = 0;

		if (!figures->of[topic].error)
			continue;
		if (!has_heading)
			print_heading("ringway_error_info", "Why a topic has no figures.");
		has_heading = true;
		fputs("ringway_error_info", stdout);
		print_label(&labels, "topic", topic_names[topic].name);
		print_label(&labels, "reason", figures->of[topic].error);
		puts("} 1");
	}
}

int metrics_main(int argc, char **argv)
{
	static const struct argp argp = {
		.doc = "Print the machine's figures in Prometheus's text format, as for node_exporter's textfile collector."
	};
	struct figures figures;

	argp_parse(&argp, argc, argv, 0, NULL, NULL);
	gather_figures(&figures);
	print_availability(&figures);
	for (size_t i = 0; i < ARRAY_SIZE(families); i++)
		for (const struct metric *metric = families[i].metrics; metric->name; metric++)
			print_metric(&families[i], metric, figures.of[families[i].topic].rows);
	free_figures(&figures);
	return EXIT_SUCCESS;
}
