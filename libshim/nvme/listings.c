// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Lists controllers, namespaces, grants and queues. */
#include <ringway/nvme_admin.h>

#include "listing.h"

#define COUNTER_FIELDS                                                                          \
	FIELD(READS, NUMBER, counters.reads), FIELD(READ_BYTES, NUMBER, counters.read_bytes),   \
		FIELD(WRITES, NUMBER, counters.writes),                                         \
		FIELD(WRITTEN_BYTES, NUMBER, counters.written_bytes),                           \
		FIELD(OTHERS, NUMBER, counters.others), FIELD(ERRORS, NUMBER, counters.errors), \
		FIELD(DOORBELLS, NUMBER, counters.doorbells)

#define RECORD struct ringway_controller_record
int ringway_nvme_list_controllers(struct ringway_controller_record **records)
{
	static const struct field fields[] = {
		FIELD(PCI, PCI_ADDRESS, pci),
		FIELD(MODEL, TEXT, model),
		FIELD(SERIAL, TEXT, serial),
		FIELD(FIRMWARE, TEXT, firmware),
		FIELD(WRITE, FLAG, write),
		FIELD(MULTI_CONTROLLER, FLAG, multi_controller),
		FIELD(STATE, NUMBER, state),
		FIELD(QUEUES, NUMBER, queues),
		FIELD(FREE_QUEUES, NUMBER, free_queues),
		FIELD(RESETS, NUMBER, resets),
		FIELD(COOKIE, NUMBER, cookie),
		COUNTER_FIELDS,
		{},
	};

	return ringway_list(RINGWAY_CMD_NVME_GET_CONTROLLERS, "list the controllers", fields,
			    sizeof(**records), records);
}
#undef RECORD

#define RECORD struct ringway_namespace_record
int ringway_nvme_list_namespaces(struct ringway_namespace_record **records)
{
	static const struct field fields[] = {
		FIELD(PCI, PCI_ADDRESS, pci),	       FIELD(NSID, NUMBER, nsid),
		FIELD(BLOCK_SIZE, NUMBER, block_size), FIELD(BLOCKS, NUMBER, blocks),
		FIELD(REFUSAL, TEXT, refusal),	       {},
	};

	return ringway_list(RINGWAY_CMD_NVME_GET_NAMESPACES, "list the namespaces", fields,
			    sizeof(**records), records);
}
#undef RECORD

#define RECORD struct ringway_grant
int ringway_nvme_list_grants(struct ringway_grant **records)
{
	static const struct field fields[] = {
		FIELD(PCI, PCI_ADDRESS, pci),
		FIELD(UID, OPTIONAL_ID, uid),
		FIELD(GID, OPTIONAL_ID, gid),
		FIELD(NSID, NUMBER, nsid),
		FIELD(FIRST_BLOCK, NUMBER, first_block),
		FIELD(BLOCKS, NUMBER, blocks),
		FIELD(QUEUES, NUMBER, max_queues),
		FIELD(WRITE, FLAG, write),
		{},
	};

	return ringway_list(RINGWAY_CMD_NVME_GET_GRANTS, "list the grants", fields,
			    sizeof(**records), records);
}
#undef RECORD

#define RECORD struct ringway_queue_record
int ringway_nvme_list_queues(struct ringway_queue_record **records)
{
	static const struct field fields[] = {
		FIELD(PCI, PCI_ADDRESS, pci),
		FIELD(QUEUE_ID, NUMBER, id),
		FIELD(COOKIE, NUMBER, cookie),
		FIELD(NSID, NUMBER, nsid),
		FIELD(UID, NUMBER, uid),
		FIELD(PID, NUMBER, pid),
		FIELD(DEPTH, NUMBER, depth),
		FIELD(DIRECT, FLAG, direct),
		COUNTER_FIELDS,
		{},
	};

	return ringway_list(RINGWAY_CMD_NVME_GET_QUEUES, "list the queues", fields,
			    sizeof(**records), records);
}
#undef RECORD
