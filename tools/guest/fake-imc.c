// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Stands in for a memory controller, which QEMU lacks, in a guest booted with
 * the arguments in fake-imc.qemu. The module finds it as it would a real one.
 *
 *   fake-imc plant               points the host bridge at it; load the module afterwards
 *   fake-imc set READS WRITES    sets the counters, in cache lines
 *   fake-imc add READS WRITES    adds to them
 *   fake-imc run READS WRITES [SECONDS]    adds that many a second, until it is killed
 *
 * Those are the counters of that file's CPU. For other CPUs:
 *
 *   fake-imc address                        enables its 128 KiB, and prints where they are
 *   fake-imc poke32|poke64 OFFSET VALUE...  stores in them
 *   fake-imc config PCI OFFSET VALUE...     stores 32 bits in a device's configuration space
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define BRIDGE	 "0000:00:00.0"
#define STAND_IN "0000:00:17.0"

#define SIZE	    (128 << 10)
#define BRIDGE_BASE 0x48
#define BAR2	    0x18
#define BAR_FLAGS   0xfULL
#define READS	    (0x5050 / 4)
#define WRITES	    (0x5054 / 4)

/* A run that has an end takes long steps, which cost less. */
#define STEP_US	     2000
#define LONG_STEP_US 50000

static int open_file(const char *device, const char *name)
{
	char path[128];
	int fd;

	snprintf(path, sizeof(path), "/sys/bus/pci/devices/%s/%s", device, name);
	fd = open(path, O_RDWR);
	if (fd < 0)
		err(1, "%s", path);
	return fd;
}

static uint64_t number(const char *text)
{
	char *end;
	uint64_t value = strtoull(text, &end, 0);

	if (*end || end == text)
		errx(2, "'%s' is not an integer", text);
	return value;
}

static uint64_t enable(void)
{
	uint64_t base;

	if (write(open_file(STAND_IN, "enable"), "1", 1) != 1 ||
	    pread(open_file(STAND_IN, "config"), &base, 8, BAR2) != 8)
		err(1, STAND_IN);
	return base & ~BAR_FLAGS;
}

static void configure(const char *device, uint64_t offset, uint64_t value, ssize_t size)
{
	if (pwrite(open_file(device, "config"), &value, size, (off_t)offset) != size)
		err(1, "%s", device);
}

static void *map_registers(void)
{
	void *registers = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_SHARED,
			       open_file(STAND_IN, "resource2"), 0);

	if (registers == MAP_FAILED)
		err(1, STAND_IN);
	return registers;
}

static void poke(char **pairs, size_t size)
{
	void *registers = map_registers();

	for (; pairs[0]; pairs += 2) {
		uint64_t offset = number(pairs[0]);

		if (offset >= SIZE || offset % size)
			errx(2, "there is no register at %s", pairs[0]);
		if (size == 8)
			((volatile uint64_t *)registers)[offset / 8] = number(pairs[1]);
		else
			((volatile uint32_t *)registers)[offset / 4] = number(pairs[1]);
	}
}

static void set(uint64_t reads, uint64_t writes, uint32_t keep)
{
	volatile uint32_t *counters = map_registers();

	counters[READS] = (counters[READS] & keep) + reads;
	counters[WRITES] = (counters[WRITES] & keep) + writes;
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void run(double reads, double writes, double limit)
{
	volatile uint32_t *counters = map_registers();
	uint32_t first_reads = counters[READS], first_writes = counters[WRITES];
	double start, seconds = 0;

	/* A wait for the disk would be made up for with a leap, which no hardware makes. */
	if (limit && mlockall(MCL_CURRENT))
		err(1, "mlockall");
	start = now();
	while (!limit || seconds < limit) {
		usleep(limit ? LONG_STEP_US : STEP_US);
		seconds = now() - start;
		if (limit && seconds > limit)
			seconds = limit;
		counters[READS] = first_reads + (uint64_t)(reads * seconds);
		counters[WRITES] = first_writes + (uint64_t)(writes * seconds);
	}
}

int main(int argc, char **argv)
{
	const char *verb = argc > 1 ? argv[1] : "";

	if (!strcmp(verb, "plant") && argc == 2)
		configure(BRIDGE, BRIDGE_BASE, enable() | 1, 8);
	else if (!strcmp(verb, "address") && argc == 2)
		printf("%#" PRIx64 "\n", enable());
	else if (!strcmp(verb, "set") && argc == 4)
		set(number(argv[2]), number(argv[3]), 0);
	else if (!strcmp(verb, "add") && argc == 4)
		set(number(argv[2]), number(argv[3]), UINT32_MAX);
	else if (!strcmp(verb, "run") && (argc == 4 || argc == 5))
		run((double)number(argv[2]), (double)number(argv[3]),
		    argc == 5 ? (double)number(argv[4]) : 0);
	else if (!strcmp(verb, "poke32") && argc % 2 == 0)
		poke(argv + 2, 4);
	else if (!strcmp(verb, "poke64") && argc % 2 == 0)
		poke(argv + 2, 8);
	else if (!strcmp(verb, "config") && argc % 2)
		for (int i = 3; i < argc; i += 2)
			configure(argv[2], number(argv[i]), number(argv[i + 1]), 4);
	else
		errx(2, "usage: fake-imc plant|set|add|run|address|poke32|poke64|config [ARG...]");
	return 0;
}
