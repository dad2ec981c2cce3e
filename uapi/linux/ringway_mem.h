/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * Ringway's ABI for DRAM traffic: the whole machine's totals since the module
 * was loaded, from a mapped page or by ioctl.
 *
 * The page's ordering contract: load @sequence with acquire ordering, copy the
 * sample, and after a read barrier load @sequence again. The copy is whole if
 * both loads gave the same even number.
 */
#ifndef _UAPI_LINUX_RINGWAY_MEM_H
#define _UAPI_LINUX_RINGWAY_MEM_H

#include <linux/ringway.h>

/*
 * Fine-grained traffic is a side channel. The page, and whatever a caller
 * without CAP_PERFMON can learn, changes no more often than this.
 */
#define RINGWAY_MEM_INTERVAL_NS 50000000

#define RINGWAY_MEM_MAX_CONTROLLERS 64

/**
 * struct ringway_mem_sample - the totals at one moment
 * @time_ns: when the counters were read, on CLOCK_MONOTONIC
 * @read_bytes: read from DRAM
 * @write_bytes: written to DRAM
 */
struct ringway_mem_sample {
	__aligned_u64 time_ns;
	__aligned_u64 read_bytes;
	__aligned_u64 write_bytes;
};

struct ringway_mem_controller {
	__aligned_u64 read_bytes;
	__aligned_u64 write_bytes;
};

/* This is a virtual machine, so the counters are an emulator's and not the memory's. */
#define RINGWAY_MEM_SIMULATED (1U << 0)

/**
 * struct ringway_mem_page - the snapshot page
 * @sequence: odd while the module writes the page
 * @flags: RINGWAY_MEM_*; constant
 * @controller_count: how many of @controllers are in use; constant
 * @reserved: zero
 * @sample: the sum over all controllers
 * @controllers: each one's share
 */
struct ringway_mem_page {
	__u32 sequence;
	__u32 flags;
	__u32 controller_count;
	__u32 reserved;
	struct ringway_mem_sample sample;
	struct ringway_mem_controller controllers[RINGWAY_MEM_MAX_CONTROLLERS];
};

/**
 * struct ringway_ioc_mem_open - RINGWAY_MEM_OPEN, on a context
 * @header: no flags
 * @page: out: map read-only. It is kept up to date while the file is open.
 *
 * Returns a descriptor. ENODEV: this machine has no counters that the module knows.
 */
struct ringway_ioc_mem_open {
	struct ringway_ioc_header header;
	struct ringway_region page;
};

#define RINGWAY_MEM_OPEN RINGWAY_IOCTL(0x50)

/**
 * struct ringway_ioc_mem_sample - RINGWAY_MEM_SAMPLE, on that descriptor
 * @header: no flags
 * @sample: out: with CAP_PERFMON, read from the hardware during the call, and
 *          not published. Otherwise at most RINGWAY_MEM_INTERVAL_NS old.
 */
struct ringway_ioc_mem_sample {
	struct ringway_ioc_header header;
	struct ringway_mem_sample sample;
};

#define RINGWAY_MEM_SAMPLE RINGWAY_IOCTL(0x51)

#endif
