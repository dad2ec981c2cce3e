// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The files are described in Linux's Documentation/ABI/testing/sysfs-bus-event_source-devices*. */
#include <ctype.h>
#include <limits.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mem/pmu.h"

#define MAX_BYTES_PER_COUNT 4096

struct file {
	char path[PATH_MAX];
	char text[1024];
};

static int read_file(struct file *file, const char *pmu, const char *directory, const char *name,
		     const char *suffix)
{
	FILE *stream;

	snprintf(file->path, sizeof(file->path), "%s/%s%s%s", pmu, directory, name, suffix);
	stream = fopen(file->path, "re");
	if (!stream)
		return ringway_fail_errno("cannot read %s", file->path);
	if (!fgets(file->text, sizeof(file->text), stream))
		file->text[0] = '\0';
	fclose(stream);
	file->text[strcspn(file->text, "\n")] = '\0';
	return 0;
}

static int not_understood(const struct file *file)
{
	return ringway_fail(-EINVAL, "cannot understand %s", file->path);
}

/* Takes a decimal or 0x number from the start of @text. */
static bool take_number(const char **text, uint64_t *number)
{
	char *end;

	if (!isdigit((unsigned char)**text))
		return false;
	errno = 0;
	*number = strtoull(*text, &end, strncmp(*text, "0x", 2) ? 10 : 16);
	*text = end;
	return !errno;
}

/* Expands a list such as "0-3,8". Returns its length, or 0 if it is malformed or too long. */
static unsigned int expand_list(const char *text, unsigned int *numbers, unsigned int room)
{
	unsigned int count = 0;
	uint64_t first, last;

	do {
		if (!take_number(&text, &first))
			return 0;
		last = first;
		if (*text == '-') {
			text++;
			if (!take_number(&text, &last))
				return 0;
		}
		if (last < first || last > INT_MAX || last - first >= room - count)
			return 0;
		while (first <= last)
			numbers[count++] = first++;
	} while (*text++ == ',');
	return text[-1] ? 0 : count;
}

/* A field's bits may be scattered, and take those of @value from the lowest up. */
static int set_field(const char *pmu, const char *name, uint64_t value, __u64 *config)
{
	static const char word[] = "config:";
	unsigned int bits[64], count = 0;
	struct file format;
	int err = read_file(&format, pmu, "format/", name, "");

	if (err)
		return err;
	if (!strncmp(format.text, word, strlen(word)))
		count = expand_list(format.text + strlen(word), bits, ARRAY_SIZE(bits));
	if (!count)
		return not_understood(&format);

	for (unsigned int i = 0; i < count; i++, value >>= 1) {
		if (bits[i] >= ARRAY_SIZE(bits))
			return not_understood(&format);
		*config |= (value & 1) << bits[i];
	}
	return value ? ringway_fail(-EINVAL, "an event's value does not fit %s", format.path) : 0;
}

static int read_type(const char *pmu, __u32 *type)
{
	struct file file;
	int err = read_file(&file, pmu, "", "type", "");

	if (err)
		return err;
	return expand_list(file.text, type, 1) ? 0 : not_understood(&file);
}

int ringway_pmu_encode(const char *pmu, const char *terms, struct ringway_mem_event *event)
{
	char *rest = strdupa(terms);
	int err = read_type(pmu, &event->type);

	event->config = 0;
	while (!err && rest) {
		char *term = strsep(&rest, ","), *name = strsep(&term, "=");
		/* A name alone sets its field to 1. */
		const char *digits = term ?: "1";
		uint64_t value;

		if (!*name || !take_number(&digits, &value) || *digits)
			return ringway_fail(-EINVAL, "cannot understand the event '%s' of %s",
					    terms, pmu);
		err = set_field(pmu, name, value, &event->config);
	}
	return err;
}

static double bytes_in(const char *unit)
{
	static const char *const units[] = { "Bytes", "KiB", "MiB", "GiB" };

	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (!strcmp(unit, units[i]))
			return (double)(1U << 10 * i);
	return 0;
}

static int read_scale(const char *pmu, const char *name, __u32 *bytes_per_count)
{
	struct file scale, unit;
	double bytes, error;
	locale_t c_locale;
	char *end;
	int err = read_file(&scale, pmu, "events/", name, ".scale") ?:
			  read_file(&unit, pmu, "events/", name, ".unit");

	if (err)
		return err;
	if (!bytes_in(unit.text))
		return not_understood(&unit);

	/* The program's locale may have a decimal comma. */
	c_locale = newlocale(LC_ALL_MASK, "C", NULL);
	if (!c_locale)
		return ringway_fail_memory();
	bytes = strtod_l(scale.text, &end, c_locale) * bytes_in(unit.text);
	freelocale(c_locale);

	if (*end || !(bytes > 0.5 && bytes < MAX_BYTES_PER_COUNT + 0.5))
		return not_understood(&scale);
	*bytes_per_count = (__u32)(2 * bytes + 1) / 2;
	error = bytes / *bytes_per_count - 1;
	if (error < -1e-4 || error > 1e-4)
		return ringway_fail(-EINVAL, "%s is not a whole number of bytes", scale.path);
	return 0;
}

int ringway_pmu_look_up(const char *pmu, const char *name, struct ringway_mem_event *event)
{
	struct file terms;
	int err = read_file(&terms, pmu, "events/", name, "");

	if (!err)
		err = ringway_pmu_encode(pmu, terms.text, event);
	return err ?: read_scale(pmu, name, &event->bytes_per_count);
}

int ringway_pmu_cpus(const char *pmu, unsigned int *cpus, unsigned int room)
{
	struct file mask;
	int err = read_file(&mask, pmu, "", "cpumask", "");

	if (err)
		return err;
	return (int)expand_list(mask.text, cpus, room) ?: not_understood(&mask);
}
