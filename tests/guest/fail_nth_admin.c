// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Each allocation fails in turn, in an administrator's calls. Netlink needs memory for
 * its answer too, so a call that fails may have taken effect.
 */
#include <fcntl.h>
#include <stdlib.h>

#include "boards.h"
#include "failures.h"
#include "kernel.h"
#include "objects.h"
#include "rig.h"

/* The kernel's driver has it at first. */
#define SPARE_DRIVE "0000:00:19.0"

/* Succeeds if the claim is refused for the right reason. */
static int claim_busy_drive(void)
{
	int error = ringway_nvme_claim(SPARE_DRIVE, 0);

	ck_assert_msg(error, "a drive that is in use was claimed");
	return error == -EBUSY ? 0 : error;
}

START_TEST(a_drive_in_use_is_never_claimed)
{
	must(open(getenv("SPARE_DISK"), O_RDONLY | O_EXCL));
	fail_each_allocation((struct sweep){ NULL, claim_busy_drive });
}
END_TEST

static int claim(void)
{
	return ringway_nvme_claim(SPARE_DRIVE, 0);
}

static void release(void)
{
	must(ringway_nvme_release(SPARE_DRIVE));
}

START_TEST(a_claim)
{
	write_setting("/sys/bus/pci/drivers/nvme/unbind", SPARE_DRIVE);
	/* ACPI's interpreter, and the tree and /proc files of interrupts, must not lack memory. */
	write_setting("/sys/kernel/slab/maple_node/failslab", "0");
	write_setting("/sys/kernel/slab/proc_dir_entry/failslab", "0");
	write_setting("/sys/bus/pci/devices/" SPARE_DRIVE "/enable", "1");
	fail_each_allocation((struct sweep){ NULL, claim, release });
}
END_TEST

static int grant(void)
{
	struct ringway_grant grant = { .uid = 3002, .gid = RINGWAY_NO_ID };

	return ringway_pci_name(test_drive(), grant.pci) ?: ringway_nvme_grant(&grant);
}

static void revoke_grant(void)
{
	revoke_all(3002);
}

START_TEST(a_grant)
{
	fail_each_allocation((struct sweep){ NULL, grant, revoke_grant });
}
END_TEST

static int add_board(void)
{
	int id = ringway_fpga_add(&(struct ringway_board_settings){ silent_address() });

	return id == -EEXIST ? 0 : id;
}

START_TEST(a_board)
{
	fail_each_allocation((struct sweep){ NULL, add_board, remove_boards });
}
END_TEST

static int attach(void)
{
	int controllers = ringway_mem_attach();

	/* Part of the traffic must not pass for all of it. */
	if (controllers >= 0)
		ck_assert_int_eq(controllers, 2);
	return controllers == -EEXIST ? 0 : controllers;
}

static void detach(void)
{
	must(ringway_mem_detach());
}

START_TEST(perf_events)
{
	detach();
	fail_each_allocation((struct sweep){ NULL, attach, detach });
	must(attach());
}
END_TEST

static int read_health(void)
{
	struct ringway_health health = {};
	int error = ringway_nvme_health(test_drive(), &health);

	ck_assert(error || health.temperature_kelvin);
	return error;
}

START_TEST(the_health_log)
{
	fail_each_allocation((struct sweep){ NULL, read_health });
}
END_TEST

static int rows;
static void *records;

static int check_whole(int count)
{
	ck_assert_msg(count != -ENOENT, "a lack of memory gave: %s", ringway_last_error());
	rows = rows ?: count;
	ck_assert(rows > 0 && (count < 0 || count == rows));
	if (count > 0)
		free(records);
	return count;
}

static int list_controllers(void)
{
	return check_whole(ringway_nvme_list_controllers((void *)&records));
}

/* This one takes several messages. */
static int list_ranks(void)
{
	return check_whole(ringway_am_list_ranks((void *)&records));
}

static int list_boards(void)
{
	return check_whole(ringway_fpga_list_boards((void *)&records));
}

START_TEST(listings_are_whole_or_fail)
{
	int (*const listings[])(void) = { list_controllers, list_ranks, list_boards };
	int group = must(raw_group(raw_context(), "a-name-that-fills-the-message-sooner", 101));
	struct ringway_ioc_am_join layout;

	for (int rank = 0; rank < 100; rank++)
		must(raw_join(group, rank, 4096, &layout));
	must(add_board());
	for (size_t i = 0; i < ARRAY_SIZE(listings); i++) {
		rows = 0;
		fail_each_allocation((struct sweep){ NULL, listings[i] });
	}
	remove_boards();
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, allow_failures, NULL);
	add_test(tests, a_drive_in_use_is_never_claimed);
	add_test(tests, a_grant);
	add_test(tests, a_board);
	add_test(tests, listings_are_whole_or_fail);
	if (is_long_run()) {
		add_test(tests, the_health_log);
		add_test(tests, perf_events);
		add_test(tests, a_claim);
	}
}
