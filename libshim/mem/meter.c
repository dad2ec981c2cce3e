// SPDX-License-Identifier: GPL-2.0 OR MIT
/* DRAM traffic meters. */
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include <ringway/mem.h>

#include "clock.h"
#include "internal.h"

#define RETRY_NS NS_PER_MS

struct meter {
	struct ringway_meter public;
	struct ringway_context *context;
	int fd;
	size_t page_length;
	int64_t clock_offset_ns;
};

int ringway_meter_open(struct ringway_context *context, struct ringway_meter **result)
{
	struct ringway_ioc_mem_open args = {};
	int err, fd = ringway_ioctl(context->fd, RINGWAY_MEM_OPEN, &args, "watch DRAM traffic");
	struct meter *meter;

	if (fd < 0)
		return fd;
	meter = calloc(1, sizeof(*meter));
	if (!meter) {
		close(fd);
		return ringway_fail_memory();
	}

	meter->context = ringway_context_get(context);
	meter->fd = fd;
	meter->clock_offset_ns = args.clock_offset_ns;
	meter->page_length = args.page.length;
	meter->public.page = ringway_map(fd, &args.page, PROT_READ);
	if (!meter->public.page) {
		err = -errno;
		ringway_meter_close(&meter->public);
		return err;
	}
	*result = &meter->public;
	return 0;
}

void ringway_meter_close(struct ringway_meter *public)
{
	struct meter *meter = (struct meter *)public;

	if (!meter)
		return;
	if (public->page && !ringway_context_is_inherited(meter->context))
		munmap((void *)public->page, meter->page_length);
	close(meter->fd);
	ringway_context_put(meter->context);
	free(meter);
}

bool ringway_meter_is_simulated(const struct ringway_meter *meter)
{
	return meter->page->flags & RINGWAY_MEM_SIMULATED;
}

static int take_sample(struct ringway_meter *public, struct ringway_ioc_mem_sample *args)
{
	return ringway_ioctl(((struct meter *)public)->fd, RINGWAY_MEM_SAMPLE, args,
			     "sample DRAM traffic");
}

int ringway_meter_sample(struct ringway_meter *meter, struct ringway_mem_sample *sample)
{
	struct ringway_ioc_mem_sample args = { .header.size = sizeof(args) };
	int err = ioctl(((struct meter *)meter)->fd, RINGWAY_MEM_SAMPLE, &args);

	/* Room for a reason costs time, so only a second try has it. */
	if (__builtin_expect(err, 0))
		err = take_sample(meter, &args);
	if (!err)
		*sample = args.sample;
	return err;
}

int ringway_meter_interval(struct ringway_meter *meter)
{
	struct ringway_ioc_mem_sample args = {};

	return take_sample(meter, &args) ?: (int)args.interval_ns;
}

/* On the samples' clock. */
static uint64_t now_ns(const struct ringway_meter *meter)
{
	return ringway_now_ns() - ((const struct meter *)meter)->clock_offset_ns;
}

static void sleep_for(uint64_t ns)
{
	struct timespec left = { (time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND) };

	while (nanosleep(&left, &left) && errno == EINTR)
		;
}

int ringway_meter_details(struct ringway_meter *meter, uint64_t not_before_ns,
			  struct ringway_mem_page *details)
{
	struct ringway_ioc_mem_sample args = { .details = (uintptr_t)details,
					       .details_size = sizeof(*details) };
	uint64_t due = not_before_ns, now = now_ns(meter);
	int err;

	for (;;) {
		if (due > now)
			sleep_for(due - now);
		err = take_sample(meter, &args);
		if (err || args.sample.time_ns >= not_before_ns)
			return err;
		/* The samples' time stands still around a suspend. */
		now = now_ns(meter);
		due = MAX(args.sample.time_ns + args.interval_ns, now + RETRY_NS);
	}
}

int ringway_meter_begin(struct ringway_meter *meter, struct ringway_mem_span *span)
{
	int err = ringway_meter_details(meter, now_ns(meter), &span->details);

	span->window_ns = span->read_bytes = span->write_bytes = 0;
	/* Until the end, this is the time of the beginning. */
	span->duration_ns = now_ns(meter);
	return err;
}

int ringway_meter_end(struct ringway_meter *meter, struct ringway_mem_span *span)
{
	uint64_t end = now_ns(meter);
	struct ringway_mem_page last;
	int err, interval = 0;

	span->duration_ns = end - span->duration_ns;
	if (span->duration_ns < RINGWAY_MEM_INTERVAL_NS)
		interval = ringway_meter_interval(meter);
	if (interval < 0)
		return interval;
	if (span->duration_ns < (uint64_t)interval)
		return ringway_fail(-ERANGE, "too short to measure: under %d ms needs CAP_PERFMON",
				    (int)(interval / NS_PER_MS));

	err = ringway_meter_details(meter, end, &last) ?:
		      ringway_mem_subtract(&last, &span->details, &span->details);
	if (err)
		return err;
	span->window_ns = span->details.sample.time_ns;
	span->read_bytes = span->details.sample.read_bytes;
	span->write_bytes = span->details.sample.write_bytes;
	return 0;
}
