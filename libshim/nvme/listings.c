// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Lists controllers, namespaces, grants and queues, each from a table of its fields. */
#include <stdlib.h>
#include <string.h>

#include "netlink.h"
#include "nvme/pci.h"

enum field_kind {
	NUMBER,
	OPTIONAL_ID,
	FLAG,
	TEXT,
	ADDRESS,
};

struct field {
	int attribute;
	enum field_kind kind;
	size_t offset;
	size_t size;
};

/* Of the struct that RECORD names. */
#define FIELD(attribute, kind, member)                                 \
	{                                                              \
		RINGWAY_A_##attribute, kind, offsetof(RECORD, member), \
			sizeof(((RECORD *)0)->member)                  \
	}

#define COUNTER_FIELDS                                                                          \
	FIELD(READS, NUMBER, counters.reads), FIELD(READ_BYTES, NUMBER, counters.read_bytes),   \
		FIELD(WRITES, NUMBER, counters.writes),                                         \
		FIELD(WRITTEN_BYTES, NUMBER, counters.written_bytes),                           \
		FIELD(OTHERS, NUMBER, counters.others), FIELD(ERRORS, NUMBER, counters.errors), \
		FIELD(DOORBELLS, NUMBER, counters.doorbells)

struct listing {
	const struct field *fields;
	size_t record_size;
	char *records;
	int count;
	int capacity;
};

static void store_field(char *record, const struct field *field, const struct nlattr *attribute)
{
	char *place = record + field->offset;

	if (!attribute) {
		if (field->kind == OPTIONAL_ID)
			*(uint32_t *)place = RINGWAY_NO_ID;
	} else if (field->kind == FLAG) {
		*(bool *)place = true;
	} else if (field->kind == TEXT) {
		nla_strlcpy(place, attribute, field->size);
	} else if (field->kind == ADDRESS) {
		ringway_pci_format(nla_get_u64(attribute), place);
	} else {
		nla_memcpy(place, attribute, field->size);
	}
}

static int add_record(struct nlattr **attributes, void *data)
{
	struct listing *listing = data;
	char *record;

	if (listing->count == listing->capacity) {
		int capacity = 2 * listing->capacity + 8;
		char *records = reallocarray(listing->records, capacity, listing->record_size);

		if (!records)
			return ringway_fail_memory();
		listing->records = records;
		listing->capacity = capacity;
	}

	record = listing->records + listing->count++ * listing->record_size;
	memset(record, 0, listing->record_size);
	for (const struct field *field = listing->fields; field->attribute; field++)
		store_field(record, field, attributes[field->attribute]);
	return 0;
}

/* @result is the address of a pointer to records. */
static int list(int command, const char *action, const struct field *fields, size_t record_size,
		void *result)
{
	struct listing listing = { fields, record_size };
	int err = ringway_netlink_call(command, NULL, add_record, &listing, action);

	if (err) {
		free(listing.records);
		return err;
	}
	memcpy(result, &listing.records, sizeof(listing.records));
	return listing.count;
}

#define RECORD struct ringway_controller_record
int ringway_nvme_list_controllers(struct ringway_controller_record **records)
{
	static const struct field fields[] = {
		FIELD(PCI, ADDRESS, pci),
		FIELD(MODEL, TEXT, model),
		FIELD(SERIAL, TEXT, serial),
		FIELD(FIRMWARE, TEXT, firmware),
		FIELD(WRITE, FLAG, write),
		FIELD(MULTI_CONTROLLER, FLAG, multi_controller),
		FIELD(STATE, NUMBER, state),
		FIELD(QUEUES, NUMBER, queues),
		FIELD(FREE_QUEUES, NUMBER, free_queues),
		FIELD(RESETS, NUMBER, resets),
		COUNTER_FIELDS,
		{},
	};

	return list(RINGWAY_CMD_NVME_GET_CONTROLLERS, "list the controllers", fields,
		    sizeof(**records), records);
}
#undef RECORD

#define RECORD struct ringway_namespace_record
int ringway_nvme_list_namespaces(struct ringway_namespace_record **records)
{
	static const struct field fields[] = {
		FIELD(PCI, ADDRESS, pci),
		FIELD(NSID, NUMBER, nsid),
		FIELD(BLOCK_SIZE, NUMBER, block_size),
		FIELD(BLOCKS, NUMBER, blocks),
		FIELD(REFUSAL, TEXT, refusal),
		{},
	};

	return list(RINGWAY_CMD_NVME_GET_NAMESPACES, "list the namespaces", fields,
		    sizeof(**records), records);
}
#undef RECORD

#define RECORD struct ringway_grant
int ringway_nvme_list_grants(struct ringway_grant **records)
{
	static const struct field fields[] = {
		FIELD(PCI, ADDRESS, pci),
		FIELD(UID, OPTIONAL_ID, uid),
		FIELD(GID, OPTIONAL_ID, gid),
		FIELD(NSID, NUMBER, nsid),
		FIELD(FIRST_BLOCK, NUMBER, first_block),
		FIELD(BLOCKS, NUMBER, blocks),
		FIELD(QUEUES, NUMBER, max_queues),
		FIELD(WRITE, FLAG, write),
		{},
	};

	return list(RINGWAY_CMD_NVME_GET_GRANTS, "list the grants", fields, sizeof(**records),
		    records);
}
#undef RECORD

#define RECORD struct ringway_queue_record
int ringway_nvme_list_queues(struct ringway_queue_record **records)
{
	static const struct field fields[] = {
		FIELD(PCI, ADDRESS, pci),
		FIELD(QUEUE_ID, NUMBER, id),
		FIELD(NSID, NUMBER, nsid),
		FIELD(UID, NUMBER, uid),
		FIELD(PID, NUMBER, pid),
		FIELD(DEPTH, NUMBER, depth),
		FIELD(DIRECT, FLAG, direct),
		COUNTER_FIELDS,
		{},
	};

	return list(RINGWAY_CMD_NVME_GET_QUEUES, "list the queues", fields, sizeof(**records),
		    records);
}
#undef RECORD
