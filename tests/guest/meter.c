// SPDX-License-Identifier: GPL-2.0 OR MIT
/* DRAM meters, on the stand-in memory controller. */
#include <fcntl.h>
#include <sys/ioctl.h>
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
	while (now.read_bytes <= before.read_bytes || now.write_bytes <= before.write_bytes);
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

/* The sequence number rises by two with each reading that is published. */
START_TEST(the_counters_are_read_once_a_second_while_nobody_watches)
{
	struct ringway_meter *meter = open_meter();
	double start = seconds_now(), closed, unwatched, watched;
	uint32_t before = meter->page->sequence, readings;

	ringway_meter_close(meter);
	closed = seconds_now();
	sleep(1);
	unwatched = seconds_now() - closed;
	meter = open_meter();
	readings = (meter->page->sequence - before) / 2;
	watched = seconds_now() - start - unwatched;
	ck_assert_uint_le(readings, unwatched + watched * 1e9 / RINGWAY_MEM_INTERVAL_NS + 4);
}
END_TEST

static volatile uint32_t *map_counters(void)
{
	int fd = open("/sys/bus/pci/devices/0000:00:17.0/resource2", O_RDWR);
	void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0x5000);

	ck_assert_ptr_ne(page, MAP_FAILED);
	return page + 0x50;
}

START_TEST(a_span_has_its_own_traffic_and_no_other)
{
	volatile uint32_t *counters = map_counters();
	struct ringway_meter *meter = open_meter();
	struct ringway_mem_span span;

	if (_i)
		become_user(1000);
	counters[0] += 7;
	must(ringway_meter_begin(meter, &span));
	counters[0] += 1000;
	if (_i)
		usleep(RINGWAY_MEM_INTERVAL_NS / 1000);
	counters[1] += 10;
	must(ringway_meter_end(meter, &span));
	ck_assert_uint_eq(span.read_bytes, 64000);
	ck_assert_uint_eq(span.write_bytes, 640);
	ck_assert_uint_eq(span.details.controllers[0].write_bytes, 640);
	ck_assert(span.duration_ns && span.window_ns >= span.duration_ns);
	ck_assert_int_eq(ringway_meter_interval(meter), _i ? RINGWAY_MEM_INTERVAL_NS : 0);
}
END_TEST

START_TEST(a_short_span_is_too_short_and_not_zero)
{
	struct ringway_meter *meter = open_meter();
	struct ringway_mem_span span;
	int result;

	become_user(1000);
	/* A busy host can make any span long. */
	do {
		must(ringway_meter_begin(meter, &span));
		result = ringway_meter_end(meter, &span);
	} while (span.duration_ns >= RINGWAY_MEM_INTERVAL_NS);
	must_fail(result, -ERANGE, "too short");
}
END_TEST

START_TEST(a_restart_spoils_the_span_but_not_the_totals)
{
	volatile uint32_t *counters = map_counters();
	struct ringway_meter *meter = open_meter();
	struct ringway_mem_sample before, after;
	struct ringway_mem_span span;
	uint32_t sequence;

	/* Hardware clears them all at once. This does it in the lull after a reading. */
	do {
		for (int i = -4; i < 2; i++)
			counters[i] = 99;
		must(ringway_meter_begin(meter, &span));
		must(ringway_meter_sample(meter, &before));
		sequence = __atomic_load_n(&meter->page->sequence, __ATOMIC_SEQ_CST);
		for (int i = -4; i < 2; i++)
			counters[i] = 0;
		must(ringway_meter_sample(meter, &after));
	} while (sequence != meter->page->sequence ||
		 after.time_ns - before.time_ns > RINGWAY_MEM_INTERVAL_NS);
	must_fail(ringway_meter_end(meter, &span), -ESTALE, "interrupted");
	ck_assert(after.read_bytes == before.read_bytes && after.write_bytes == before.write_bytes);
}
END_TEST

/* The counters keep moving, so a copy that mixes two pages has a time with the wrong bytes. */
START_TEST(snapshots_are_whole)
{
	volatile uint32_t *counters = map_counters();
	struct ringway_meter *meter = open_meter();
	struct ringway_mem_sample last, now;

	ringway_meter_snapshot(meter, &last);
	for (int changes = 0; changes < 20; last = now) {
		counters[0]++;
		counters[1]++;
		ringway_meter_snapshot(meter, &now);
		changes += now.time_ns != last.time_ns;
		if (now.time_ns == last.time_ns ? memcmp(&now, &last, sizeof(now)) != 0 :
						  now.read_bytes < last.read_bytes)
			ck_abort_msg("a torn snapshot at %llu", now.time_ns);
	}
}
END_TEST

static int sample_raw(int fd, struct ringway_ioc_mem_sample *args)
{
	return ioctl(fd, RINGWAY_MEM_SAMPLE, args) ? errno : 0;
}

START_TEST(the_sample_ioctl_checks_its_argument)
{
	struct ringway_ioc_mem_open opening = { .header.size = sizeof(opening) };
	int fd = ioctl(open(RINGWAY_DEVICE, O_RDWR), RINGWAY_MEM_OPEN, &opening);
	struct ringway_ioc_mem_sample args = { .interval_ns = 7 };
	uint32_t start[3] = { [2] = 7 };

	/* The first release had no details. */
	args.header.size = offsetof(struct ringway_ioc_mem_sample, details);
	ck_assert(!sample_raw(fd, &args) && args.sample.time_ns && args.interval_ns == 7);
	args.header = (struct ringway_ioc_header){ sizeof(args), 1 };
	ck_assert_int_eq(sample_raw(fd, &args), EOPNOTSUPP);
	ck_assert_int_eq(sample_raw(fd, NULL), EFAULT);

	args = (struct ringway_ioc_mem_sample){ { sizeof(args) }, .details = 1, .details_size = 8 };
	ck_assert_int_eq(sample_raw(fd, &args), EFAULT);
	args.details = (uintptr_t)start;
	ck_assert(!sample_raw(fd, &args) && start[1] & RINGWAY_MEM_REQUESTS && start[2] == 7);
}
END_TEST

void add_tests(TCase *tests)
{
	add_test(tests, the_page_follows_the_counters);
	add_test(tests, fresh_samples_need_the_capability_and_stay_off_the_page);
	add_test(tests, the_counters_are_read_once_a_second_while_nobody_watches);
	add_loop_test(tests, a_span_has_its_own_traffic_and_no_other, 2);
	add_test(tests, a_short_span_is_too_short_and_not_zero);
	add_test(tests, a_restart_spoils_the_span_but_not_the_totals);
	add_test(tests, snapshots_are_whole);
	add_test(tests, the_sample_ioctl_checks_its_argument);
}
