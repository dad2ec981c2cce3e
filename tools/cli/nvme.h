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
	OPTION_SERIAL,
	OPTION_ANY_CONTENTS,
};

#define NS_OPTION                                                               \
	{                                                                       \
		"ns", OPTION_NS, "N", 0, "The namespace; by default the lowest" \
	}
#define SERIAL_OPTION                                                                                  \
	{                                                                                              \
		"serial", OPTION_SERIAL, "SERIAL", 0,                                                  \
			"The drive with this serial number, which must be at PCI if that is given too" \
	}
#define CLAIM_OPTIONS                                                            \
	SERIAL_OPTION,                                                           \
	{                                                                        \
		"write", OPTION_WRITE, NULL, 0, "Allow writes and direct queues" \
	}
#define JSON_OPTION                                \
	{                                          \
		"json", 'j', NULL, 0, "Print JSON" \
	}

/* All that any of the commands takes. What was not given is zero, or RINGWAY_NO_ID. */
struct nvme_arguments {
	struct ringway_grant scope; /* the address, the namespace, --write, and who gets what */
	const char *serial;
	const char *user; /* these two are not yet in @scope */
	const char *group;
	bool any_contents;
	bool json;
	bool direct;
	bool reset;
	bool has_length;
	uint64_t offset;
	uint64_t length;
	uint32_t queue;
};

/*
 * Parses @options, if not NULL, and a PCI address, which @usage calls "PCI" or "[PCI]".
 * A serial number may stand in for it. Looks nothing up.
 */
struct nvme_arguments parse_nvme_arguments(int argc, char **argv, const struct argp_option *options,
					   const char *usage, const char *summary);

/* Reads the first file below @device that matches @pattern, as printable ASCII. NULL if none. */
const char *read_text(const char *device, const char *pattern, char *text, size_t size);

/* Every NVMe controller, whichever driver has it, as an array of objects. */
json_object *describe_controllers(void);

/* Waits a while for the controllers that the kernel is starting, whose serials are not known yet. */
void await_controllers(void);

/* These exit with a message if they cannot. */

/* If there is a serial number, sets the address to that of the one drive that has it. */
void locate_drive(struct nvme_arguments *arguments);

/* Whether the module has the controller at @pci, and its serial number is @serial unless that is NULL. */
bool is_claimed(const char *pci, const char *serial);

/* Exits if a controller that has no driver has the serial number of the one at @pci. */
void require_no_hidden_twin(const char *pci, const char *serial);

/* Exits if the kernel might yet mount or assemble what the drive holds. Returns how many disks it saw. */
unsigned int require_no_signature(const char *serial);

/* @arguments are those that locate_drive() has seen. */
void claim_drive(const struct nvme_arguments *arguments);

struct nvme_arguments parse_grant_arguments(int argc, char **argv);
struct ringway_grant look_up_grant(struct nvme_arguments arguments);

int nvme_list_main(int argc, char **argv);
int nvme_grants_main(int argc, char **argv);
int nvme_counters_main(int argc, char **argv);
int nvme_health_main(int argc, char **argv);
int nvme_read_main(int argc, char **argv);
int nvme_write_main(int argc, char **argv);

#endif
