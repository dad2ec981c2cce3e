/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * What the libFuzzer targets share. Most read their input as a script of steps,
 * and add the checksums themselves. Some are built with the kernel's headers.
 */
#ifndef RINGWAY_FUZZ_INPUT_H
#define RINGWAY_FUZZ_INPUT_H

#include <linux/types.h>

/* Each target defines this. It returns whether the input got as deep as the target aims to. */
_Bool try_input(void);

unsigned long input_left(void);

/* Past the end of the input, these give zeros. */
void take_bytes(void *to, unsigned long size);
__u64 take_number(unsigned int bytes);
__u32 take_below(__u32 bound);

/* Mostly @usual, sometimes a few @units from it, and sometimes anything. */
__u64 take_near(__u64 usual, __u64 unit);

/* Up to the next zero byte. The caller frees it. */
char *take_text(void);

#define require(condition) ((condition) ? (void)0 : violated(#condition, __FILE__, __LINE__))
_Noreturn void violated(const char *condition, const char *file, int line);

#endif
