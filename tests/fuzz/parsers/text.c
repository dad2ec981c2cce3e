// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Quantities and PCI addresses. Case and outer blanks change nothing, and no value is made up. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "nvme/pci.h"

#include "input.h"
#include "quantity.h"

typedef const char *(*reader)(const char *text, uint64_t *value);

/* Returns whether @text was accepted. */
static bool reads_alike(reader read, const char *text, const char *variant, uint64_t *value)
{
	uint64_t other;

	if (read(text, value))
		return false;
	require(!read(variant, &other) && other == *value);
	return true;
}

static const char *seconds_as_bits(const char *text, uint64_t *value)
{
	double seconds;
	const char *fault = seconds_from_text(text, &seconds);

	require(fault || seconds >= 0);
	memcpy(value, &seconds, sizeof(*value));
	return fault;
}

static const char *pci_as_number(const char *text, uint64_t *value)
{
	struct target target, again;

	if (ringway_target_parse(&target, "use", text))
		return ringway_last_error();
	require(!ringway_target_parse(&again, "use", target.name));
	require(again.address == target.address);
	*value = target.address;
	return NULL;
}

static bool try_text(const char *text, const char *variant)
{
	uint64_t number = 0, bytes = 0, other = 0;
	bool is_number = reads_alike(number_from_text, text, variant, &number);
	bool is_bytes = reads_alike(bytes_from_text, text, variant, &bytes);

	require(!is_number || (is_bytes && bytes == number));
	if (is_bytes && !strpbrk(text, "xX")) {
		/* A long double holds all 64 bits. */
		long double written = strtold(text, NULL);

		while (written && written < bytes)
			written *= 1024;
		require(written == bytes);
	}
	reads_alike(seconds_as_bits, text, variant, &other);
	reads_alike(bit_rate_from_text, text, variant, &other);
	return reads_alike(pci_as_number, text, variant, &other);
}

/* A byte with its top bit set stands for a word. */
static char *spell(const char *bytes)
{
	static const char *const words[] = {
		"0",  "1f",  "4096",  "0x",	"e308", "18446744073709551615",
		":",  ".",   "0000:", "01:00.", " ",	"k",
		"ms", "GiB", "M",     "bit/s"
	};
	size_t size;
	char *text;
	FILE *stream = open_memstream(&text, &size);

	for (; *bytes; bytes++) {
		if (*bytes & 0x80)
			fputs(words[(*bytes & 0x7f) % ARRAY_SIZE(words)], stream);
		else
			fputc(*bytes, stream);
	}
	fclose(stream);
	return text;
}

bool try_input(void)
{
	char *bytes = take_text(), *text = spell(bytes), *variant;
	bool deep;

	require(asprintf(&variant, " \t%s\r\n", text) > 0);
	/* Only the case of a B can matter: it tells bytes from bits. */
	for (char *at = variant; *at; at++)
		if (isalpha((unsigned char)*at) && tolower(*at) != 'b' && tolower(*at) != 'p')
			*at ^= 'a' ^ 'A';
	deep = try_text(text, variant);
	free(variant);
	free(text);
	free(bytes);
	return deep;
}
