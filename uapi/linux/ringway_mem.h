/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * Ringway's ABI for DRAM traffic: the whole machine's totals since the module
 * was loaded, or since RINGWAY_CMD_MEM_ATTACH, from a mapped page or by ioctl.
 * Totals never fall. While the counters cannot be read, the time stands still too.
 *
 * The page's ordering contract: load @sequence with acquire ordering, copy the
 * figures, and after a read barrier load @sequence again. The copy is whole if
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

#define RINGWAY_MEM_MAX_CONTROLLERS 128

/**
 * struct ringway_mem_sample - the totals at one moment
 * @time_ns: when the counters were read, on CLOCK_MONOTONIC of the initial time namespace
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

/* Who asked for memory. A request counts as 64 bytes, whether it reads or writes and however much. */
struct ringway_mem_requests {
	__aligned_u64 graphics_bytes;
	__aligned_u64 core_bytes;
	__aligned_u64 io_bytes;
};

/* This is a virtual machine, so the counters are an emulator's and not the memory's. */
#define RINGWAY_MEM_SIMULATED (1U << 0)
/* A transfer may be 32 bytes and still counts as 64, so the figures are upper bounds. */
#define RINGWAY_MEM_APPROXIMATE (1U << 1)
/* The CPU tells requests apart. */
#define RINGWAY_MEM_REQUESTS (1U << 2)
/* The figures come from perf events. */
#define RINGWAY_MEM_PERF (1U << 3)

/**
 * struct ringway_mem_page - the snapshot page
 * @sequence: odd while the module writes the page
 * @flags: RINGWAY_MEM_*; constant
 * @controller_count: how many of @controllers are in use; constant
 * @gaps: changes when traffic may have gone uncounted, as in a suspend or when a
 *        counter restarts. Two pages give a true difference only if it is equal.
 * @sample: the sum over all controllers
 * @controllers: each one's share
 * @sockets: the socket of each of @controllers; constant
 * @requests: zero without RINGWAY_MEM_REQUESTS
 */
struct ringway_mem_page {
	__u32 sequence;
	__u32 flags;
	__u32 controller_count;
	__u32 gaps;
	struct ringway_mem_sample sample;
	struct ringway_mem_controller controllers[RINGWAY_MEM_MAX_CONTROLLERS];
	__u16 sockets[RINGWAY_MEM_MAX_CONTROLLERS];
	struct ringway_mem_requests requests;
};

/**
 * struct ringway_ioc_mem_open - RINGWAY_MEM_OPEN, on a context
 * @header: no flags
 * @page: out: map read-only. It is kept up to date while the file is open.
 * @clock_offset_ns: out: how far the caller's time namespace is ahead of the samples' clock
 *
 * Returns a descriptor. ENODEV: this machine has no counters that the module knows.
 */
struct ringway_ioc_mem_open {
	struct ringway_ioc_header header;
	struct ringway_region page;
	__s64 clock_offset_ns;
};

#define RINGWAY_MEM_OPEN RINGWAY_IOCTL(0x50)

/**
 * struct ringway_ioc_mem_sample - RINGWAY_MEM_SAMPLE, on that descriptor
 * @header: no flags
 * @sample: out: with CAP_PERFMON, read from the hardware during the call, and
 *          not published. Otherwise at most RINGWAY_MEM_INTERVAL_NS old.
 * @details: 0, or an address that gets the struct ringway_mem_page of that sample
 * @details_size: the room there
 * @interval_ns: out: 0 with CAP_PERFMON, and otherwise RINGWAY_MEM_INTERVAL_NS
 *
 * EIO: a counter cannot be read at present. ENODEV: the events were detached.
 */
struct ringway_ioc_mem_sample {
	struct ringway_ioc_header header;
	struct ringway_mem_sample sample;
	__aligned_u64 details;
	__u32 details_size;
	__u32 interval_ns;
};

#define RINGWAY_MEM_SAMPLE RINGWAY_IOCTL(0x51)

#define RINGWAY_MEM_MAX_EVENTS 512

#define RINGWAY_MEM_EVENT_READS	 0
#define RINGWAY_MEM_EVENT_WRITES 1

/**
 * struct ringway_mem_event - a perf event; RINGWAY_A_MEM_EVENTS is an array of them
 * @config: as in struct perf_event_attr
 * @type: likewise; that of an uncore PMU
 * @cpu: one from the PMU's cpumask, which also says what socket this is
 * @bytes_per_count: 1 to 4096
 * @controller: whose total it adds to. Controllers are numbered from 0 without
 *              holes, and each has one CPU and events of both directions.
 * @direction: RINGWAY_MEM_EVENT_READS or RINGWAY_MEM_EVENT_WRITES
 */
struct ringway_mem_event {
	__aligned_u64 config;
	__u32 type;
	__u32 cpu;
	__u32 bytes_per_count;
	__u16 controller;
	__u16 direction;
};

#endif
