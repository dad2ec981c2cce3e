// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Prints the instructions that it takes to learn the DRAM totals, in a guest
 * where rdtsc counts them.
 *
 *   mem snapshot | sample     from a meter, on the stand-in registers
 *   mem perf | perf-group     from two events of the stand-in PMU: with a read(2) each, or one for both
 *
 * The counters move between rounds, and every result is checked.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <x86intrin.h>

#include <ringway/mem.h>

#define ROUNDS 21
#define CALLS  100

#define REGISTERS "/sys/bus/pci/devices/0000:00:17.0/resource2"
#define PMU_TYPE  "/sys/bus/event_source/devices/uncore_imc_0/type"
#define TRAFFIC	  "/sys/module/fake_uncore/parameters/traffic"

static struct ringway_mem_sample results[CALLS];
static struct ringway_meter *meter;
static volatile uint32_t *counters;
static int events[2];

static __always_inline void snapshot(struct ringway_mem_sample *result)
{
	ringway_meter_snapshot(meter, result);
}

static __always_inline void sample(struct ringway_mem_sample *result)
{
	if (ringway_meter_sample(meter, result))
		errx(1, "%s", ringway_last_error());
}

static __always_inline void perf(struct ringway_mem_sample *result)
{
	uint64_t reads, writes;

	if (read(events[0], &reads, 8) != 8 || read(events[1], &writes, 8) != 8)
		err(1, "read");
	result->read_bytes = reads * 64;
	result->write_bytes = writes * 64;
}

static __always_inline void perf_group(struct ringway_mem_sample *result)
{
	uint64_t group[3];

	if (read(events[0], group, sizeof(group)) != sizeof(group))
		err(1, "read");
	result->read_bytes = group[1] * 64;
	result->write_bytes = group[2] * 64;
}

static void open_meter(void)
{
	struct ringway_context *context;
	void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, open(REGISTERS, O_RDWR),
			  0x5000);

	if (page == MAP_FAILED)
		err(1, REGISTERS);
	counters = page + 0x50;
	if (ringway_open(&context) || ringway_meter_open(context, &meter))
		errx(1, "%s", ringway_last_error());
}

static unsigned long read_number(const char *path)
{
	FILE *file = fopen(path, "r");
	unsigned long number;

	if (!file || fscanf(file, "%lu", &number) != 1)
		err(1, "%s", path);
	fclose(file);
	return number;
}

static void open_events(bool grouped)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.type = read_number(PMU_TYPE),
					.read_format = grouped ? PERF_FORMAT_GROUP : 0 };

	for (int i = 0; i < 2; i++) {
		attr.config = i ? 0xc04 : 0x304;
		events[i] = syscall(SYS_perf_event_open, &attr, -1, 0,
				    i && grouped ? events[0] : -1, 0);
		if (events[i] < 0)
			err(1, "perf_event_open");
	}
}

/* Four lines read and one written. */
static void make_traffic(void)
{
	unsigned long steps;
	FILE *file;

	if (meter) {
		counters[0] += 4;
		counters[1] += 1;
		return;
	}
	steps = read_number(TRAFFIC);
	file = fopen(TRAFFIC, "w");
	if (!file || fprintf(file, "%lu\n", steps + 1) < 0 || fclose(file))
		err(1, TRAFFIC);
}

static int compare(const void *a, const void *b)
{
	return (*(const uint64_t *)a > *(const uint64_t *)b) -
	       (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* The loop's instructions are included. */
static __always_inline void measure(void (*call)(struct ringway_mem_sample *result),
				    useconds_t pause)
{
	struct ringway_mem_sample first;
	uint64_t spent[ROUNDS];

	call(&first);
	for (uint64_t round = 1; round <= ROUNDS; round++) {
		uint64_t start;

		make_traffic();
		if (pause)
			usleep(pause);
		start = __rdtsc();
		for (int i = 0; i < CALLS; i++) {
			__atomic_signal_fence(__ATOMIC_SEQ_CST);
			call(&results[i]);
			__atomic_signal_fence(__ATOMIC_SEQ_CST);
		}
		spent[round - 1] = __rdtsc() - start;

		for (int i = 0; i < CALLS; i++) {
			if (results[i].read_bytes - first.read_bytes != round * 256 ||
			    results[i].write_bytes - first.write_bytes != round * 64)
				errx(1, "wrong totals in round %lu", round);
			if (call == sample && i && results[i].time_ns <= results[i - 1].time_ns)
				errx(1, "a sample was not fresh");
		}
	}
	qsort(spent, ROUNDS, sizeof(spent[0]), compare);
	printf("%.0f\n", (double)spent[ROUNDS / 2] / CALLS);
}

int main(int argc, char **argv)
{
	const char *name = argc == 2 ? argv[1] : "";

	if (!strcmp(name, "snapshot")) {
		open_meter();
		measure(snapshot, 2 * RINGWAY_MEM_INTERVAL_NS / 1000);
	} else if (!strcmp(name, "sample")) {
		open_meter();
		measure(sample, 0);
	} else if (!strcmp(name, "perf")) {
		open_events(false);
		measure(perf, 0);
	} else if (!strcmp(name, "perf-group")) {
		open_events(true);
		measure(perf_group, 0);
	} else {
		errx(2, "usage: mem snapshot|sample|perf|perf-group");
	}
	return 0;
}
