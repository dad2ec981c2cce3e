// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <stdlib.h>
#include <string.h>

#include "listing.h"
#include "nvme/pci.h"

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
	} else if (field->kind == PCI_ADDRESS) {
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

int ringway_list(int command, const char *action, const struct field *fields, size_t record_size,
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
