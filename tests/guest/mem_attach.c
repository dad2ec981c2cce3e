// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Events that the module must refuse, with the stand-in for AMD's PMUs loaded. */
#include <linux/perf_event.h>

#include "../../libshim/netlink.h"
#include "harness.h"

static int attach(const void *events, size_t size)
{
	struct argument arguments[2] = { { RINGWAY_A_MEM_EVENTS, events, size, .bytes = events } };

	return ringway_netlink_call(RINGWAY_CMD_MEM_ATTACH, arguments, NULL, NULL, "attach");
}

#define REFUSED_WITH(field, value, words)                              \
	do {                                                           \
		struct ringway_mem_event bad[] = { good[0], good[1] }; \
		bad[1].field = (value);                                \
		must_fail(attach(bad, sizeof(bad)), -EINVAL, words);   \
	} while (0)

START_TEST(each_field_is_checked)
{
	uint32_t type = number_in_file("/sys/bus/event_source/devices/amd_umc_0/type", "");
	const struct ringway_mem_event good[] = {
		{ 0x10a, type, 0, 64, 0, RINGWAY_MEM_EVENT_READS },
		{ 0x20a, type, 0, 64, 0, RINGWAY_MEM_EVENT_WRITES },
	};

	must_fail(attach(NULL, 0), -EINVAL, "array of events");
	must_fail(attach(good, 0), -EINVAL, "array of events");
	must_fail(attach(good, sizeof(good) - 1), -EINVAL, "array of events");
	REFUSED_WITH(config, 0x30a, "no uncore PMU accepts");
	REFUSED_WITH(type, PERF_TYPE_SOFTWARE, "not of an uncore PMU");
	REFUSED_WITH(cpu, UINT32_MAX, "not online");
	REFUSED_WITH(cpu, 1, "two CPUs");
	REFUSED_WITH(bytes_per_count, 0, "1 to 4096");
	REFUSED_WITH(controller, RINGWAY_MEM_MAX_CONTROLLERS, "too many");
	REFUSED_WITH(controller, 1, "lacks reads or writes");
	REFUSED_WITH(direction, 2, "neither");
	must(attach(good, sizeof(good)));
	must(ringway_mem_detach());
}
END_TEST

void add_tests(TCase *tests)
{
	add_test(tests, each_field_is_checked);
}
