// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Stands in for a memory controller, which QEMU lacks, in a guest booted with
 * the arguments in fake-imc.qemu. The module finds it as it would a real one.
 *
 *   fake-imc plant               points the host bridge at it; load the module afterwards
 *   fake-imc set READS WRITES    sets the counters, in cache lines
 *   fake-imc add READS WRITES    adds to them
 *   fake-imc run READS WRITES    adds that many a second, until it is killed
 */
#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define BRIDGE	 "/sys/bus/pci/devices/0000:00:00.0"
#define STAND_IN "/sys/bus/pci/devices/0000:00:17.0"

#define BRIDGE_BASE   0x48
#define BAR2	      0x18
#define BAR_FLAGS     0xfULL
#define COUNTERS_PAGE 0x5000
#define READS	      (0x50 / 4)
#define WRITES	      (0x54 / 4)

static int open_or_exit(const char *path, int flags)
{
	int fd = open(path, flags);

	if (fd < 0)
		err(1, "%s", path);
	return fd;
}

static void plant(void)
{
	uint64_t base;

	if (write(open_or_exit(STAND_IN "/enable", O_WRONLY), "1", 1) != 1 ||
	    pread(open_or_exit(STAND_IN "/config", O_RDONLY), &base, 8, BAR2) != 8)
		err(1, STAND_IN);
	base = (base & ~BAR_FLAGS) | 1;
	if (pwrite(open_or_exit(BRIDGE "/config", O_WRONLY), &base, 8, BRIDGE_BASE) != 8)
		err(1, BRIDGE);
}

static volatile uint32_t *map_counters(void)
{
	void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED,
			  open_or_exit(STAND_IN "/resource2", O_RDWR), COUNTERS_PAGE);

	if (page == MAP_FAILED)
		err(1, STAND_IN);
	return page;
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void run(volatile uint32_t *counters, double reads, double writes)
{
	uint32_t first_reads = counters[READS], first_writes = counters[WRITES];
	double start = now();

	for (;;) {
		double seconds = now() - start;

		counters[READS] = first_reads + (uint64_t)(reads * seconds);
		counters[WRITES] = first_writes + (uint64_t)(writes * seconds);
		usleep(2000);
	}
}

int main(int argc, char **argv)
{
	volatile uint32_t *counters;
	uint64_t reads, writes;

	if (argc == 2 && !strcmp(argv[1], "plant")) {
		plant();
		return 0;
	}
	if (argc != 4)
		errx(2, "usage: fake-imc plant | set|add|run READS WRITES");

	counters = map_counters();
	reads = strtoull(argv[2], NULL, 0);
	writes = strtoull(argv[3], NULL, 0);
	if (!strcmp(argv[1], "run"))
		run(counters, (double)reads, (double)writes);
	if (!strcmp(argv[1], "add")) {
		reads += counters[READS];
		writes += counters[WRITES];
	}
	counters[READS] = reads;
	counters[WRITES] = writes;
	return 0;
}
