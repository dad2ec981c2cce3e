// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Attaching, and events that the module must refuse, with the stand-in for AMD's PMUs loaded. */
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
	must_fail(attach(good, sizeof(good)), -ENODEV, "a socket has no events");
}
END_TEST

static void read_one_attachment(struct ringway_mem_page *details)
{
	struct ringway_context *context;
	struct ringway_meter *meter;

	must(ringway_mem_attach());
	must(ringway_open(&context));
	must(ringway_meter_open(context, &meter));
	must(ringway_meter_details(meter, 0, details));
	ringway_meter_close(meter);
	ringway_close(context);
	must(ringway_mem_detach());
}

START_TEST(totals_of_two_attachments_have_no_difference)
{
	struct ringway_mem_page first, second;

	read_one_attachment(&first);
	read_one_attachment(&second);
	must_fail(ringway_mem_subtract(&second, &first, &second), -ESTALE, "interrupted");
}
END_TEST

void add_tests(TCase *tests)
{
	add_test(tests, each_field_is_checked);
	add_test(tests, totals_of_two_attachments_have_no_difference);
}
