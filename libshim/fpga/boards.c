// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Boards and their modules. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include <ringway/fpga.h>
#include <ringway/fpga_admin.h>

#include "listing.h"

unsigned int ringway_board_module_count(const struct ringway_board_settings *settings)
{
	unsigned int count = 0;

	while (count < RINGWAY_FPGA_MAX_MODULES && settings->modules[count].id)
		count++;
	return count;
}

static int note_id(struct nlattr **attributes, void *id)
{
	if (attributes[RINGWAY_A_FPGA_BOARD])
		*(int *)id = nla_get_u32(attributes[RINGWAY_A_FPGA_BOARD]);
	return 0;
}

int ringway_fpga_add(const struct ringway_board_settings *settings)
{
	static const struct ringway_address none;
	size_t module_bytes = ringway_board_module_count(settings) * sizeof(*settings->modules);
	const struct argument arguments[] = {
		{ RINGWAY_A_ADDRESS, true, sizeof(none), .bytes = &settings->address },
		{ RINGWAY_A_LOCAL_ADDRESS, memcmp(&settings->local, &none, sizeof(none)) != 0,
		  sizeof(none), .bytes = &settings->local },
		{ RINGWAY_A_NAME, true, sizeof(settings->name), .bytes = settings->name },
		{ RINGWAY_A_FPGA_RATE, settings->rate, sizeof(uint64_t), settings->rate },
		{ RINGWAY_A_FPGA_RUNS, true, sizeof(uint32_t), settings->runs },
		{ RINGWAY_A_FPGA_MODULES, module_bytes, module_bytes, .bytes = settings->modules },
		{},
	};
	char address[RINGWAY_ADDRESS_SIZE], action[RINGWAY_ADDRESS_SIZE + 32];
	int id = 0;

	if (!memchr(settings->name, 0, sizeof(settings->name)))
		return ringway_fail(-EINVAL, "a board's name has at most %d bytes",
				    RINGWAY_FPGA_NAME_SIZE - 1);
	snprintf(action, sizeof(action), "add the board at %s",
		 ringway_address_text(&settings->address, address));
	return ringway_netlink_call(RINGWAY_CMD_FPGA_ADD, arguments, note_id, &id, action) ?: id;
}

int ringway_fpga_remove(uint32_t id)
{
	const struct argument arguments[] = { { RINGWAY_A_FPGA_BOARD, true, sizeof(id), id }, {} };

	return ringway_netlink_call(RINGWAY_CMD_FPGA_REMOVE, arguments, NULL, NULL,
				    "remove the board");
}

#define RECORD struct ringway_board_record
int ringway_fpga_list_boards(struct ringway_board_record **records)
{
	static const struct field fields[] = {
		FIELD(FPGA_BOARD, NUMBER, id),
		FIELD(FPGA_UP, FLAG, up),
		FIELD(FPGA_WAITING, NUMBER, waiting),
		FIELD(FPGA_RUNNING, NUMBER, running),
		FIELD(FPGA_ROUND_TRIP, NUMBER, round_trip_ns),
		FIELD(ADDRESS, NUMBER, settings.address),
		FIELD(LOCAL_ADDRESS, NUMBER, settings.local),
		FIELD(NAME, TEXT, settings.name),
		FIELD(FPGA_RATE, NUMBER, settings.rate),
		FIELD(FPGA_RUNS, NUMBER, settings.runs),
		FIELD(FPGA_MODULES, NUMBER, settings.modules),
		FIELD(FPGA_COUNTERS, NUMBER, counters),
		{},
	};

	return ringway_list(RINGWAY_CMD_FPGA_GET_BOARDS, "list the boards", fields,
			    sizeof(**records), records);
}
#undef RECORD

static bool pick(const struct ringway_fpga_module *modules, size_t count, const char *name,
		 bool by_id, struct ringway_fpga_module *module)
{
	char *end;
	unsigned long id = strtoul(name, &end, 16);

	for (size_t i = 0; i < count && *name; i++) {
		if (by_id ? !*end && modules[i].id == id : !strcasecmp(modules[i].name, name)) {
			*module = modules[i];
			return true;
		}
	}
	return false;
}

int ringway_fpga_find_module(const char *name, struct ringway_fpga_module *module)
{
	static const struct ringway_fpga_module known[] = RINGWAY_FPGA_KNOWN_MODULES;
	struct ringway_board_record *boards;
	bool found = false;
	int count;

	if (pick(known, ARRAY_SIZE(known), name, false, module) ||
	    pick(known, ARRAY_SIZE(known), name, true, module))
		return 0;
	count = ringway_fpga_list_boards(&boards);
	if (count < 0)
		return count;
	/* Names first, since "add" is hexadecimal too. */
	for (int by_id = 0; by_id < 2; by_id++)
		for (int i = 0; i < count && !found; i++)
			found = pick(boards[i].settings.modules,
				     ringway_board_module_count(&boards[i].settings), name, by_id,
				     module);
	free(boards);
	return found ? 0 :
		       ringway_fail(-ENOEXEC, "no module '%s' is built in or on any board", name);
}
