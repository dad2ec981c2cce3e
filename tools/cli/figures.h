/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The whole machine's figures at one moment, for "ringway top" and "ringway metrics". */
#ifndef RINGWAY_CLI_FIGURES_H
#define RINGWAY_CLI_FIGURES_H

#include "mem.h"

enum topic {
	TOPIC_DRAM,
	TOPIC_DRIVES,
	TOPIC_QUEUES,
	TOPIC_GROUPS,
	TOPIC_FLOWS,
	TOPIC_NETWORK,
	TOPIC_BOARDS,
	TOPICS
};

#define MAX_LABELS 7

/* @labels, up to a NULL, are the fields that tell a topic's rows apart. Not every row has all. */
struct topic_names {
	const char *name;
	const char *labels[MAX_LABELS + 1];
};

extern const struct topic_names topic_names[TOPICS];

/**
 * struct listing - the figures of one topic. All its text is printable ASCII.
 * @rows: an object of rows, each under a key that its labels decide
 * @error: NULL, or why there are no rows
 * @time_ns: when they were read
 */
struct listing {
	json_object *rows;
	char *error;
	uint64_t time_ns;
};

/* @dram is what the rows of TOPIC_DRAM were made from, unless that has an error. */
struct figures {
	struct listing of[TOPICS];
	struct ringway_mem_page dram;
};

/* Holds nothing open afterwards, so the module can be unloaded between two calls. */
void gather_figures(struct figures *figures);
void free_figures(struct figures *figures);

#endif
