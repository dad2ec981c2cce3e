// SPDX-License-Identifier: GPL-2.0 OR MIT
/* ringway restore --print */
#include <err.h>
#include <grp.h>
#include <inttypes.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "nvme.h"
#include "restore.h"

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"

static void print_option(const char *option, const char *value)
{
	printf(" --%s ", option);
	if (*value && !value[strspn(value, PLAIN)]) {
		printf("%s", value);
		return;
	}
	putchar('\'');
	for (; *value; value++)
		printf(*value == '\'' ? "'\"%c\"'" : "%c", *value);
	putchar('\'');
}

static void print_holder(const struct ringway_grant *grant)
{
	bool is_user = grant->uid != RINGWAY_NO_ID;
	const struct passwd *user = is_user ? getpwuid(grant->uid) : NULL;
	const struct group *group = is_user ? NULL : getgrgid(grant->gid);

	if (user)
		print_option("user", user->pw_name);
	else if (group)
		print_option("group", group->gr_name);
	else
		printf(is_user ? " --user %u" : " --group %u", is_user ? grant->uid : grant->gid);
}

static void print_grant(const struct ringway_grant *grant, const char *serial)
{
	printf("nvme grant");
	print_option("serial", serial);
	print_holder(grant);
	printf(" --ns %u --blocks %" PRIu64 ":%" PRIu64 " --queues %u%s\n", grant->nsid,
	       grant->first_block, grant->blocks, grant->max_queues,
	       grant->write ? " --write" : "");
}

static void print_drives(void)
{
	struct ringway_controller_record *drives;
	struct ringway_grant *grants;
	int drive_count = check(ringway_nvme_list_controllers(&drives));
	int grant_count = check(ringway_nvme_list_grants(&grants));

	for (int i = 0; i < drive_count; i++) {
		const char *serial = drives[i].serial + strspn(drives[i].serial, " ");

		printf("nvme claim");
		print_option("serial", serial);
		printf("%s # %s\n", drives[i].write ? " --write" : "", drives[i].model);
		for (int n = 0; n < grant_count; n++)
			if (!strcmp(grants[n].pci, drives[i].pci))
				print_grant(&grants[n], serial);
	}
	free(grants);
	free(drives);
}

/* Such a port was the kernel's choice, and may be another program's after a reboot. */
static bool is_ephemeral(uint16_t port)
{
	char range[32] = "", *last;

	read_text("/proc/sys/net/ipv4", "ip_local_port_range", range, sizeof(range));
	return port >= strtoul(range, &last, 10) && port <= strtoul(last + 1, NULL, 10);
}

static void print_modules(const struct ringway_board_settings *board)
{
	static const struct ringway_fpga_module known[RINGWAY_FPGA_MAX_MODULES] =
		RINGWAY_FPGA_KNOWN_MODULES;

	if (!memcmp(board->modules, known, sizeof(known)))
		return;
	for (unsigned int i = 0; i < ringway_board_module_count(board); i++) {
		const struct ringway_fpga_module *module = &board->modules[i];

		printf(" --module %s%s%08X:%u:%u:%u", module->name, module->name[0] ? "=" : "",
		       module->id, module->request_words, module->reply_words,
		       module->padding_words);
	}
}

static void print_board(const struct ringway_board_settings *board)
{
	struct ringway_address local = board->local;
	char text[RINGWAY_ADDRESS_SIZE];

	printf("fpga add %s", ringway_address_text(&board->address, text));
	if (is_ephemeral(local.port))
		local.port = 0;
	if (local.ip[3] || local.port)
		printf(" --local %s", ringway_address_text(&local, text));
	if (board->rate != RINGWAY_FPGA_DEFAULT_RATE)
		printf(" --rate %" PRIu64, board->rate);
	/* One run may be the module's choice for today's route, so it is left to choose again. */
	if (board->runs == RINGWAY_FPGA_RUNS_TWO)
		printf(" --runs 2");
	print_modules(board);
	printf(board->name[0] ? " # %s\n" : "%s\n", board->name);
}

void print_configuration(void)
{
	struct ringway_board_record *boards;
	int count;

	if (geteuid())
		errx(EXIT_FAILURE, "only root sees every grant");
	print_drives();
	count = check(ringway_fpga_list_boards(&boards));
	for (int i = 0; i < count; i++)
		print_board(&boards[i].settings);
	free(boards);
}
