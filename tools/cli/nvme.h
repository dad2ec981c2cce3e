/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What the "ringway nvme" commands share. */
#ifndef RINGWAY_CLI_NVME_H
#define RINGWAY_CLI_NVME_H

#include "cli.h"

/* Keys of options that have no short form. */
enum nvme_option {
	OPTION_NS = 256,
	OPTION_WRITE,
	OPTION_DIRECT,
	OPTION_OFFSET,
	OPTION_LENGTH,
	OPTION_USER,
	OPTION_GROUP,
	OPTION_BLOCKS,
	OPTION_QUEUES,
	OPTION_QUEUE,
	OPTION_RESET,
};

#define NS_OPTION                                                               \
	{                                                                       \
		"ns", OPTION_NS, "N", 0, "The namespace; by default the lowest" \
	}
#define JSON_OPTION                                \
	{                                          \
		"json", 'j', NULL, 0, "Print JSON" \
	}

/* All that any of the commands takes. What was not given is zero, or RINGWAY_NO_ID. */
struct nvme_arguments {
	struct ringway_grant scope; /* the address, the namespace, --write, and who gets what */
	bool json;
	bool direct;
	bool reset;
	bool has_length;
	uint64_t offset;
	uint64_t length;
	uint32_t queue;
};

/* Parses @options, if not NULL, and a PCI address, which @usage calls "PCI" or "[PCI]". */
struct nvme_arguments parse_nvme_arguments(int argc, char **argv, const struct argp_option *options,
					   const char *usage, const char *summary);

/* Every NVMe controller, whichever driver has it, as an array of objects. */
json_object *describe_controllers(void);

int nvme_list_main(int argc, char **argv);
int nvme_grants_main(int argc, char **argv);
int nvme_counters_main(int argc, char **argv);
int nvme_health_main(int argc, char **argv);
int nvme_read_main(int argc, char **argv);
int nvme_write_main(int argc, char **argv);

#endif
