// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "input.h"

static const uint8_t *next, *end;
static unsigned long deep_inputs;

unsigned long input_left(void)
{
	return end - next;
}

void take_bytes(void *to, unsigned long size)
{
	size_t length = MIN(size, input_left());

	memset(mempcpy(to, next, length), 0, size - length);
	next += length;
}

__u64 take_number(unsigned int bytes)
{
	__u64 number = 0;

	for (unsigned int i = 0; i < bytes && next < end; i++)
		number |= (__u64)*next++ << 8 * i;
	return number;
}

__u32 take_below(__u32 bound)
{
	return take_number(bound > 65536 ? 4 : bound > 256 ? 2 : 1) % bound;
}

__u64 take_near(__u64 usual, __u64 unit)
{
	unsigned int choice = take_number(1);

	if (choice < 216)
		return usual;
	return choice < 248 ? usual + (int8_t)take_number(1) * unit : take_number(8);
}

char *take_text(void)
{
	char *text = strndup((const char *)next, input_left());

	next += MIN(strlen(text) + 1, input_left());
	return text;
}

void violated(const char *condition, const char *file, int line)
{
	fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, condition);
	abort();
}

/* The one function of the kernel's that the module's logic calls and the C library lacks. */
void sort(void *base, size_t count, size_t size, comparison_fn_t compare, void *swap)
{
	qsort(base, count, size, compare);
}

static void __attribute__((destructor)) print_depth(void)
{
	fprintf(stderr, "stat::deep_inputs: %lu\n", deep_inputs);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	next = data;
	end = data + size;
	deep_inputs += try_input();
	return 0;
}
