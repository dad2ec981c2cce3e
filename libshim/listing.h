/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Netlink dumps as arrays of records, each from a table of its fields. */
#ifndef RINGWAY_LISTING_H
#define RINGWAY_LISTING_H

#include "netlink.h"

#pragma GCC visibility push(hidden)

enum field_kind {
	NUMBER, /* or any other bytes */
	OPTIONAL_ID,
	FLAG,
	TEXT,
	PCI_ADDRESS,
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

/*
 * Returns how many records @command's dump gave. @fields ends with a zero row,
 * and @result is the address of a pointer to the records, which the caller frees.
 */
int ringway_list(int command, const char *action, const struct field *fields, size_t record_size,
		 void *result);

#pragma GCC visibility pop

#endif
