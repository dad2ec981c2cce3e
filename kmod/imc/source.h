/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What the sampler reads: the controllers' registers, or perf's events. */
#ifndef RINGWAY_IMC_SOURCE_H
#define RINGWAY_IMC_SOURCE_H

#include <linux/cpufeature.h>
#include <linux/jiffies.h>
#include <linux/ringway_mem.h>
#include <xen/xen.h>

#include "imc/counter.h"

/* How often counters are read that take days to wrap, while nobody watches. */
#define RINGWAY_IMC_SLOW_JIFFIES (10 * HZ)

struct netlink_ext_ack;
struct ringway_imc_source;

/**
 * struct ringway_imc_source_ops - the sampler calls one at a time
 * @read: brings the totals up to date; those of requests only if asked for "all".
 *        Gets the time since all were read. Returns 0, or -EIO if it could not.
 * @forget: the hardware may lose its state; nothing counts until the next @read
 * @mend: optional: sets up again what has stopped. Needs the kernel's or root's
 *        credentials. A source that has it may sleep in all its operations.
 * @free: may sleep
 */
struct ringway_imc_source_ops {
	int (*read)(struct ringway_imc_source *source, bool all, u64 elapsed_ns);
	void (*forget)(struct ringway_imc_source *source);
	void (*mend)(struct ringway_imc_source *source);
	void (*free)(struct ringway_imc_source *source);
};

/**
 * struct ringway_imc_source - the machine's memory controllers
 * @ops: how to read them
 * @flags: RINGWAY_MEM_*
 * @unwatched_jiffies: how long they may go unread
 * @gaps: rises whenever traffic may have been missed
 * @count: how many there are
 * @counters: each one's totals
 * @sockets: each one's socket
 */
struct ringway_imc_source {
	const struct ringway_imc_source_ops *ops;
	u32 flags;
	unsigned long unwatched_jiffies;
	u32 gaps;
	unsigned int count;
	struct ringway_counters counters[RINGWAY_MEM_MAX_CONTROLLERS];
	u16 sockets[RINGWAY_MEM_MAX_CONTROLLERS];
};

static inline bool ringway_imc_is_emulated(void)
{
	return boot_cpu_has(X86_FEATURE_HYPERVISOR) && !xen_initial_domain();
}

struct ringway_imc_source *ringway_imc_discover(const char **fault);
struct ringway_imc_source *ringway_imc_open_events(const void *wanted, unsigned int count,
						   struct netlink_ext_ack *extack);

#endif
