// SPDX-License-Identifier: GPL-2.0 OR MIT
/* DRAM meters, on the stand-in memory controller. */
#include <sys/mman.h>
#include <unistd.h>

#include "rig.h"

static struct ringway_meter *open_meter(void)
{
	struct ringway_context *context;
	struct ringway_meter *meter;

	must(ringway_open(&context));
	must(ringway_meter_open(context, &meter));
	ringway_close(context);
	return meter;
}

START_TEST(the_page_follows_the_counters)
{
	struct ringway_meter *meter = open_meter();
	struct ringway_mem_sample before, now;

	ck_assert(ringway_meter_is_simulated(meter));
	must(ringway_meter_sample(meter, &before));
	shell("fake-imc add 1000 10");
	do
		ringway_meter_snapshot(meter, &now);
	while (now.write_bytes <= before.write_bytes);
	ck_assert_int_eq(now.read_bytes - before.read_bytes, 64000);
	ck_assert_int_eq(now.write_bytes - before.write_bytes, 640);
	ck_assert(meter->page->controller_count == 1 &&
		  meter->page->controllers[0].read_bytes == now.read_bytes);
	ck_assert(mprotect((void *)meter->page, 4096, PROT_READ | PROT_WRITE));
}
END_TEST

/* Takes samples and snapshots for a while, and returns the shortest step between samples. */
static uint64_t shortest_step(struct ringway_meter *meter)
{
	struct ringway_mem_sample sample, page;
	uint64_t last = 0, last_page = 0, shortest = UINT64_MAX;

	for (int page_changes = 0; page_changes < 8;) {
		must(ringway_meter_sample(meter, &sample));
		if (sample.time_ns != last && sample.time_ns - last < shortest)
			shortest = sample.time_ns - last;
		last = sample.time_ns;

		ringway_meter_snapshot(meter, &page);
		if (page.time_ns == last_page)
			continue;
		ck_assert_uint_ge(page.time_ns - last_page, RINGWAY_MEM_INTERVAL_NS);
		last_page = page.time_ns;
		page_changes++;
	}
	return shortest;
}

START_TEST(fresh_samples_need_the_capability_and_stay_off_the_page)
{
	struct ringway_meter *meter = open_meter();

	ck_assert_uint_lt(shortest_step(meter), RINGWAY_MEM_INTERVAL_NS / 2);
	become_user(1000);
	ck_assert_uint_ge(shortest_step(meter), RINGWAY_MEM_INTERVAL_NS);
}
END_TEST

void add_tests(TCase *tests)
{
	add_test(tests, the_page_follows_the_counters);
	add_test(tests, fresh_samples_need_the_capability_and_stay_off_the_page);
}
