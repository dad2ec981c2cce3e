// SPDX-License-Identifier: GPL-2.0 OR MIT
/* How old a snapshot gets. For a guest that counts instructions, whose timers are never late. */
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "rig.h"

static struct ringway_context *context;

/* Waits for the module's timer to replace the page, and checks how long that page had lasted. */
static void check_next_renewal(struct ringway_meter *meter)
{
	struct ringway_mem_sample last, next;
	struct timespec tick;

	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	ringway_meter_snapshot(meter, &last);
	do {
		usleep(1000);
		ringway_meter_snapshot(meter, &next);
	} while (next.time_ns == last.time_ns);
	/* Half a tick is for the way from the interrupt to the timer. */
	ck_assert_uint_le(next.time_ns - last.time_ns,
			  RINGWAY_MEM_INTERVAL_NS + tick.tv_nsec * 5 / 2);
}

/* Each such sample renews the page a little before the timer would have. */
START_TEST(ordinary_samples_do_not_put_the_timer_off)
{
	struct ringway_mem_page details;
	struct ringway_meter *meter;

	must(ringway_open(&context));
	must(ringway_meter_open(context, &meter));
	become_user(1000);
	for (int samples = 0; samples < 10; samples++) {
		must(ringway_meter_details(meter, 0, &details));
		for (int i = 0; i < samples; i++)
			must(ringway_meter_details(meter, details.sample.time_ns + 1, &details));
		check_next_renewal(meter);
	}
}
END_TEST

/* With no meter open the timer is slow, and opening one must wake it for the page's own time. */
START_TEST(a_new_meter_renews_a_page_that_is_nearly_due)
{
	struct ringway_meter *meter;

	must(ringway_open(&context));
	for (int pause_ms = 0; pause_ms < 120; pause_ms += 10) {
		must(ringway_meter_open(context, &meter));
		check_next_renewal(meter);
		ringway_meter_close(meter);
		usleep(pause_ms * 1000);
	}
}
END_TEST

/* While a page fault waits for the host's files, the clock could leap over several renewals. */
static void lock_memory(void)
{
	ck_assert(!mlockall(MCL_CURRENT));
}

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, lock_memory, NULL);
	add_test(tests, ordinary_samples_do_not_put_the_timer_off);
	add_test(tests, a_new_meter_renews_a_page_that_is_nearly_due);
}
