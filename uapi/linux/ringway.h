/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * Ringway's core ABI: the device, contexts and registered buffers.
 *
 * An open file of RINGWAY_DEVICE is a context. Every other object is a file of
 * its own, which an ioctl returns as a close-on-exec descriptor. Mappings must
 * be MAP_SHARED, and fork() does not copy them.
 */
#ifndef _UAPI_LINUX_RINGWAY_H
#define _UAPI_LINUX_RINGWAY_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define RINGWAY_DEVICE "/dev/ringway"

#define RINGWAY_VERSION_MAJOR 0
#define RINGWAY_VERSION_MINOR 1
#define RINGWAY_VERSION_PATCH 0

/* Numbers: 0x00 core, 0x10 NVMe, 0x30 messages, 0x40 FPGA, 0x50 memory traffic. */
#define RINGWAY_IOCTL(number) _IO(0xBC, number)

#define RINGWAY_REASON_SIZE 160

/**
 * struct ringway_ioc_header - the start of every ioctl's argument
 * @size: size of the whole argument. Structs grow at the end: the module takes
 *        missing fields as zero, and unknown ones must be zero (or E2BIG).
 * @flags: flags of this ioctl; an unknown one gives EOPNOTSUPP
 * @reason: 0, or the address of RINGWAY_REASON_SIZE bytes. If the call fails
 *          and errno does not say it all, a sentence is written there.
 */
struct ringway_ioc_header {
	__u32 size;
	__u32 flags;
	__aligned_u64 reason;
};

/**
 * struct ringway_region - a part of an object's file, as mmap() wants it
 * @offset: the offset argument
 * @length: the length argument, or 0 if this object has no such part
 */
struct ringway_region {
	__aligned_u64 offset;
	__aligned_u64 length;
};

#define RINGWAY_FEATURE_NVME	 (1U << 0)
#define RINGWAY_FEATURE_MESSAGES (1U << 1)
#define RINGWAY_FEATURE_MEM	 (1U << 2)
#define RINGWAY_FEATURE_NETWORK	 (1U << 3)
#define RINGWAY_FEATURE_FPGA	 (1U << 4)

/**
 * struct ringway_ioc_query - RINGWAY_QUERY, on a context
 * @header: no flags
 * @major: out: the module's version
 * @minor: out
 * @patch: out
 * @features: out: a RINGWAY_FEATURE_* bit for each subsystem that works on this
 *            machine. The ioctls of the others fail, and say why.
 */
struct ringway_ioc_query {
	struct ringway_ioc_header header;
	__u32 major;
	__u32 minor;
	__u32 patch;
	__u32 features;
};

#define RINGWAY_QUERY RINGWAY_IOCTL(0x00)

#define RINGWAY_MAX_BUFFERS	 16384
#define RINGWAY_MAX_BUFFER_BYTES (256ULL << 30)

/**
 * struct ringway_ioc_register - RINGWAY_BUFFER_REGISTER, on a context
 * @header: no flags
 * @address: start of writable anonymous, shmem or hugetlb memory
 * @length: 1 to RINGWAY_MAX_BUFFER_BYTES
 * @id: out: names the buffer within this context; never 0
 * @reserved: zero
 *
 * Pins the pages that are at @address now. They count against RLIMIT_MEMLOCK of
 * the user who opened the context, unless the opener had CAP_IPC_LOCK. A huge
 * page counts whole, once per context.
 *
 * EFAULT: the wrong kind of memory. ENOMEM: over the memlock limit.
 * ENOSPC: the context has RINGWAY_MAX_BUFFERS already.
 */
struct ringway_ioc_register {
	struct ringway_ioc_header header;
	__aligned_u64 address;
	__aligned_u64 length;
	__u32 id;
	__u32 reserved;
};

#define RINGWAY_BUFFER_REGISTER RINGWAY_IOCTL(0x01)

/**
 * struct ringway_ioc_unregister - RINGWAY_BUFFER_UNREGISTER, on a context
 * @header: no flags
 * @id: the buffer
 * @reserved: zero
 *
 * ENOENT: no such buffer. EBUSY: a request that uses it is in flight.
 */
struct ringway_ioc_unregister {
	struct ringway_ioc_header header;
	__u32 id;
	__u32 reserved;
};

#define RINGWAY_BUFFER_UNREGISTER RINGWAY_IOCTL(0x02)

/**
 * struct ringway_ioc_import - RINGWAY_BUFFER_IMPORT, on a context
 * @header: no flags
 * @offset: where the buffer starts in the dma-buf
 * @length: 1 to RINGWAY_MAX_BUFFER_BYTES
 * @fd: a dma-buf that is open for writing; the caller may close it afterwards
 * @id: out: as from RINGWAY_BUFFER_REGISTER
 *
 * Registers a part of a dma-buf. Its exporter pins it for each device at that
 * device's first use, and accounts for the memory.
 *
 * EBADF: not a dma-buf. EACCES: read-only. EFAULT: past its end.
 */
struct ringway_ioc_import {
	struct ringway_ioc_header header;
	__aligned_u64 offset;
	__aligned_u64 length;
	__s32 fd;
	__u32 id;
};

#define RINGWAY_BUFFER_IMPORT RINGWAY_IOCTL(0x03)

#endif
