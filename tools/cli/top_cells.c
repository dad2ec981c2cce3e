// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <pwd.h>
#include <stdlib.h>
#include <string.h>

#include "top_cells.h"

double line_rate(const struct line *line, const char *key)
{
	uint64_t now = get_number(line->now, key), before = get_number(line->before, key);

	/* Counters that started again may well have passed their old values. */
	if (!line->before || now < before ||
	    get_number(line->now, "cookie") != get_number(line->before, "cookie"))
		return -1;
	return (double)(now - before) / line->seconds;
}

/* Three digits of @value, in the first of @units that allows it. Each is 1000 of the one before. */
static void format_scaled(char *text, double value, const char *const *units)
{
	for (; value >= 999.5 && units[1]; units++)
		value /= 1000;
	snprintf(text, CELL_SIZE, "%.*f%s",
		 value >= 99.95 || !value ? 0 :
		 value >= 9.995		  ? 1 :
					    2,
		 value, *units);
}

static void format_escaped(char *text, const char *bytes)
{
	char *escaped = escape_text(bytes);

	snprintf(text, CELL_SIZE, "%s", escaped);
	free(escaped);
}

static void format_user(char *text, uid_t uid)
{
	const struct passwd *user = getpwuid(uid);

	if (user)
		format_escaped(text, user->pw_name);
	else
		snprintf(text, CELL_SIZE, "%u", uid);
}

/* A process names itself, with any bytes. */
static void format_command(char *text, unsigned int pid)
{
	char path[32], name[32];
	size_t length;
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%u/comm", pid);
	file = fopen(path, "re");
	if (!file)
		return;
	length = fread(name, 1, sizeof(name), file);
	fclose(file);
	if (length) {
		name[length - 1] = '\0';
		format_escaped(text, name);
	}
}

int format_cell(char text[CELL_SIZE], const struct line *line, const char *key, enum cell_kind kind)
{
	static const char *const prefixes[] = { "", "k", "M", "G", "T", "P", "E", NULL };
	static const char *const times[] = { " ns", " us", " ms", " s", NULL };
	json_object *value = json_object_object_get(line->now, key);

	snprintf(text, CELL_SIZE, "-");
	/* A process in another PID namespace has no number here. */
	if (!value || (kind == CELL_PID && !json_object_get_uint64(value)))
		return 1;

	if (kind == CELL_USER) {
		format_user(text, json_object_get_uint64(value));
	} else if (kind == CELL_COMMAND) {
		format_command(text, json_object_get_uint64(value));
	} else if (kind == CELL_BYTES) {
		format_size(text, CELL_SIZE, json_object_get_uint64(value));
	} else if (kind == CELL_TIME) {
		format_scaled(text, json_object_get_double(value), times);
	} else if (kind == CELL_RATE) {
		if (line_rate(line, key) >= 0)
			format_scaled(text, line_rate(line, key), prefixes);
	} else if (*json_object_get_string(value)) {
		snprintf(text, CELL_SIZE, "%s", json_object_get_string(value));
	}
	return (int)strlen(text);
}

void cut_text(char *text, int width)
{
	if ((int)strlen(text) > width)
		memcpy(text + width - 1, "+", 2);
}
