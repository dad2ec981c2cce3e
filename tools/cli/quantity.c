// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <ctype.h>
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "quantity.h"

#define BLANKS " \t\r\n"

static const char *skip_blanks(const char *text)
{
	return text + strspn(text, BLANKS);
}

/* Whether @text is @word, in any case, followed by blanks at most. */
static bool is_word(const char *text, const char *word)
{
	return !strncasecmp(text, word, strlen(word)) && !*skip_blanks(text + strlen(word));
}

static const char *leading_number(const char *text, uint64_t *value, const char **rest)
{
	char *end;

	text = skip_blanks(text);
	if (!isdigit((unsigned char)*text))
		return "is not a whole number, zero or above";
	errno = 0;
	*value = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	*rest = skip_blanks(end);
	return errno ? "is too large" : NULL;
}

const char *number_from_text(const char *text, uint64_t *value)
{
	const char *rest, *fault = leading_number(text, value, &rest);

	if (fault)
		return fault;
	return *rest ? "is not a whole number" : NULL;
}

const char *bytes_from_text(const char *text, uint64_t *value)
{
	static const char prefixes[] = "kmgtp";
	const char *unit, *fault = leading_number(text, value, &unit);
	const char *prefix;
	unsigned int shift;

	if (fault || !*unit || is_word(unit, "b"))
		return fault;

	prefix = strchr(prefixes, tolower((unsigned char)*unit));
	if (prefix && is_word(unit + 1, "b"))
		return "is ambiguous between powers of 1000 and 1024: write KiB, MiB, GiB or bytes";
	if (!prefix || !(is_word(unit + 1, "") || is_word(unit + 1, "ib")))
		return "is not a whole number of bytes, KiB, MiB, GiB, TiB or PiB";

	shift = 10 * (prefix - prefixes + 1);
	if (*value > UINT64_MAX >> shift)
		return "is too large";
	*value <<= shift;
	return NULL;
}

const char *seconds_from_text(const char *text, double *value)
{
	const char *unit;
	char *end;

	text = skip_blanks(text);
	*value = strtod(text, &end);
	unit = skip_blanks(end);
	if (end == text || !(isdigit((unsigned char)*text) || *text == '.'))
		return "is not a time, zero or above";
	if (is_word(unit, "ms"))
		*value /= 1000;
	else if (*unit && !is_word(unit, "s"))
		return "is not a time in s or ms, with a point for fractions";
	return NULL;
}

const char *bit_rate_from_text(const char *text, uint64_t *value)
{
	static const char *const units[] = { "", "bit", "bit/s", "bps" };
	static const char prefixes[] = "kmg";
	const char *unit, *prefix;
	double rate;
	char *end;

	text = skip_blanks(text);
	rate = strtod(text, &end);
	unit = skip_blanks(end);
	if (!isdigit((unsigned char)*text))
		return "is not a rate";
	prefix = *unit ? strchr(prefixes, tolower((unsigned char)*unit)) : NULL;
	if (prefix)
		unit++;
	for (const char *step = prefixes; prefix && step <= prefix; step++)
		rate *= 1000;
	if (rate >= 0x1p63)
		return "is too large";

	*value = (uint64_t)rate;
	if (!strncmp(unit, "Bp", 2) || is_word(unit, "b") || is_word(unit, "b/s"))
		return "is ambiguous between bits and bytes: write Mbit/s";
	for (size_t i = 0; i < sizeof(units) / sizeof(*units); i++)
		if (is_word(unit, units[i]))
			return NULL;
	return "is not in bit/s, kbit/s, Mbit/s or Gbit/s";
}
