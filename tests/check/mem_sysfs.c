// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Reading PMUs' descriptions, from a directory that looks like sysfs. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "../../libshim/mem/pmu.h"
#include "rig.h"

static struct event_list list;

/* Makes a Skylake-SP's first PMU in a new directory, and runs @change in it. */
static int find_after(const char *change)
{
	char directory[] = "/tmp/ringway-sysfs-XXXXXX";
	int result;

	ck_assert(mkdtemp(directory) && !chdir(directory));
	shell("mkdir -p uncore_imc_0/format uncore_imc_0/events uncore_imc_free_running_0");
	ck_assert(!chdir("uncore_imc_0"));
	shell("echo 14 >type; echo 0,18 >cpumask; echo config:0-7 >format/event");
	shell("echo config:8-15 >format/umask; echo event=0x04,umask=0x03 >events/cas_count_read");
	shell("echo event=0x04,umask=0x0c >events/cas_count_write");
	shell("for e in events/*; do echo 6.103515625e-5 >$e.scale; echo MiB >$e.unit; done");
	shell("%s", change);
	result = ringway_mem_find_events(directory, &list);
	shell("rm -r %s", directory);
	return result;
}

START_TEST(each_cpu_of_each_pmu_is_a_controller_in_order)
{
	const struct ringway_mem_event last = { 0xc04, 10, 18, 64, 5, RINGWAY_MEM_EVENT_WRITES };

	must(find_after(
		"for i in 2 10; do cp -r . ../uncore_imc_$i; echo $i >../uncore_imc_$i/type; done"));
	ck_assert(list.controllers == 6 && list.count == 12);
	ck_assert_mem_eq(&list.events[11], &last, sizeof(last));
}
END_TEST

START_TEST(formats_and_scales_are_obeyed)
{
	must(find_after(
		"echo config:8-9,32-37 >format/umask; echo config:63 >format/edge; cd events; echo event=4,umask=0x0d,edge >cas_count_read; echo 3.0517578e-5 >cas_count_read.scale"));
	ck_assert_uint_eq(list.events[0].config, 0x8000000300000104);
	ck_assert_uint_eq(list.events[0].bytes_per_count, 32);
}
END_TEST

static const struct {
	const char *change;
	int error;
	const char *words;
} faults[] = {
	{ "rm -r events", -ENODEV, "declares no cas_count_read event" },
	{ "rm events/cas_count_write", -ENODEV, "declares no cas_count_write event" },
	{ "rm events/cas_count_write.scale", -ENOENT, "cas_count_write.scale" },
	{ "echo Joules >events/cas_count_read.unit", -EINVAL, "cas_count_read.unit" },
	{ "echo nan >events/cas_count_read.scale", -EINVAL, "cas_count_read.scale" },
	{ "echo 6e-5 >events/cas_count_read.scale", -EINVAL, "not a whole number" },
	{ "echo event=0x100 >events/cas_count_read", -EINVAL, "does not fit" },
	{ "echo event=? >events/cas_count_read", -EINVAL, "cannot understand the event" },
	{ "echo config1:0-7 >format/event", -EINVAL, "format/event" },
	{ "echo config:60-67 >format/event", -EINVAL, "format/event" },
	{ "echo >cpumask", -EINVAL, "cpumask" },
	{ "echo 0-128 >cpumask", -EINVAL, "cpumask" },
	{ "echo 0-64 >cpumask; cp -r . ../uncore_imc_1", -E2BIG, "more than 128" },
};

START_TEST(what_is_not_understood_is_named)
{
	must_fail(find_after(faults[_i].change), faults[_i].error, faults[_i].words);
}
END_TEST

void add_tests(TCase *tests)
{
	add_test(tests, each_cpu_of_each_pmu_is_a_controller_in_order);
	add_test(tests, formats_and_scales_are_obeyed);
	add_loop_test(tests, what_is_not_understood_is_named, ARRAY_SIZE(faults));
}
