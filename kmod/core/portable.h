/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The few kernel names that logic may use if it is also built into programs. */
#ifndef RINGWAY_CORE_PORTABLE_H
#define RINGWAY_CORE_PORTABLE_H

#ifdef __KERNEL__

#include <linux/bitops.h>
#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/string.h>
#include <linux/time64.h>

#else

#include <endian.h>
#include <errno.h>
#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#define u8  __u8
#define u16 __u16
#define u32 __u32
#define u64 __u64
#define s32 __s32
#define s64 __s64

#define U32_MAX UINT32_MAX
#define U64_MAX UINT64_MAX

#define NSEC_PER_USEC 1000L
#define NSEC_PER_MSEC 1000000L
#define NSEC_PER_SEC  1000000000L

#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#endif

#define container_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

#define __force

#define cpu_to_be32(word) htobe32(word)
#define be32_to_cpu(word) be32toh(word)

#define likely(condition)   __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

#define READ_ONCE(place)		  __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define WRITE_ONCE(place, value)	  __atomic_store_n(&(place), value, __ATOMIC_RELAXED)

/* Each user says which reordering it prevents. */
#define smp_load_acquire(pointer)	  __atomic_load_n(pointer, __ATOMIC_ACQUIRE)
/* Likewise. */
#define smp_store_release(pointer, value) __atomic_store_n(pointer, value, __ATOMIC_RELEASE)

#define min(a, b)			MIN(a, b)
#define max(a, b)			MAX(a, b)
#define min_t(type, a, b)		MIN((type)(a), (type)(b))
#define max_t(type, a, b)		MAX((type)(a), (type)(b))
#define clamp_t(type, value, low, high) min_t(type, max_t(type, value, low), high)

static inline u64 div64_u64(u64 dividend, u64 divisor)
{
	return dividend / divisor;
}

static inline u64 mul_u64_u64_div_u64(u64 a, u64 b, u64 divisor)
{
	return (__uint128_t)a * b / divisor;
}

static inline int fls64(u64 value)
{
	return value ? 64 - __builtin_clzll(value) : 0;
}

#endif

#endif
