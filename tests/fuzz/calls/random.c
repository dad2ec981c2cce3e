// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"

static __thread unsigned short state[3];

void seed_thread(uint64_t seed)
{
	seed *= 0x9e3779b97f4a7c15;
	memcpy(state, (char *)&seed + 2, sizeof(state));
}

static uint64_t any_number(void)
{
	return (uint64_t)jrand48(state) << 32 | (uint32_t)jrand48(state);
}

uint64_t below(uint64_t bound)
{
	return (__uint128_t)any_number() * bound >> 64;
}

bool one_in(unsigned int count)
{
	return !below(count);
}

static uint64_t changed(uint64_t value, unsigned int bits)
{
	switch (below(8)) {
	case 0:
		return 0;
	case 1:
		return -1 - below(4);
	case 2:
		return (1ULL << below(bits)) + below(3) - 1;
	case 3:
		return value ^ 1ULL << below(bits);
	case 4:
		return any_number();
	case 5:
		return value + 16 * (below(33) - 16);
	default:
		return value + below(9) - 4;
	}
}

void mutate_once(void *data, size_t size)
{
	size_t width = one_in(2) ? 4 : 1 << below(4);
	uint64_t value = 0;
	char *field;

	if (size < width)
		return;
	field = (char *)data + below(size / width) * width;
	memcpy(&value, field, width);
	value = changed(value, 8 * width);
	memcpy(field, &value, width);
}

void mutate(void *data, size_t size)
{
	while (one_in(4))
		mutate_once(data, size);
}

size_t choose_index(const unsigned int *weights, size_t stride, size_t count)
{
	unsigned int total = 0;
	size_t chosen = 0;

	for (size_t i = 0; i < count; i++) {
		unsigned int weight = weights[i * stride / sizeof(*weights)];

		total += weight;
		if (below(total) < weight)
			chosen = i;
	}
	return chosen;
}
