// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Listings. Each is built once, as JSON, and printed as that or as a table. */
#include <err.h>
#include <libsmartcols.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

void *allocated(void *memory)
{
	if (!memory)
		errx(EXIT_FAILURE, "out of memory");
	return memory;
}

json_object *add_row(json_object *rows)
{
	json_object *row = allocated(json_object_new_object());

	json_object_array_add(rows, row);
	return row;
}

/* A NULL @text is JSON's null. */
void set_text(json_object *row, const char *key, const char *text)
{
	json_object_object_add(row, key, text ? allocated(json_object_new_string(text)) : NULL);
}

void set_number(json_object *row, const char *key, uint64_t number)
{
	json_object_object_add(row, key, allocated(json_object_new_uint64(number)));
}

void set_flag(json_object *row, const char *key, bool flag)
{
	json_object_object_add(row, key, allocated(json_object_new_boolean(flag)));
}

uint64_t get_number(json_object *row, const char *key)
{
	return json_object_get_uint64(json_object_object_get(row, key));
}

char *escape_text(const char *bytes)
{
	char *text = allocated(calloc(strlen(bytes) + 1, strlen("\\xff"))), *end = text;

	for (const unsigned char *byte = (const void *)bytes; *byte; byte++)
		end += sprintf(end, *byte < ' ' || *byte > '~' || *byte == '\\' ? "\\x%02x" : "%c",
			       *byte);
	return text;
}

void print_json(json_object *value)
{
	puts(json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE));
}

char *format_size(char *text, size_t size, uint64_t bytes)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };
	unsigned int unit = bytes ? (63 - __builtin_clzll(bytes)) / 10 : 0;

	snprintf(text, size, "%.4g %s", (double)bytes / (double)(1ULL << 10 * unit), units[unit]);
	return text;
}

static void set_cell(struct libscols_line *line, size_t index, json_object *value,
		     enum column_kind kind)
{
	char size[32];

	if (!value)
		scols_line_set_data(line, index, "-");
	else if (json_object_is_type(value, json_type_boolean))
		scols_line_set_data(line, index, json_object_get_boolean(value) ? "yes" : "no");
	else if (kind == COLUMN_BYTES)
		scols_line_set_data(line, index,
				    format_size(size, sizeof(size), json_object_get_uint64(value)));
	else
		scols_line_set_data(line, index, json_object_get_string(value));
}

static void print_table(json_object *rows, const struct column *columns)
{
	struct libscols_table *table = allocated(scols_new_table());
	size_t row, i;

	for (i = 0; columns[i].key; i++)
		allocated(scols_table_new_column(table, columns[i].title, 0,
						 columns[i].kind == COLUMN_TEXT ? 0 :
										  SCOLS_FL_RIGHT));

	for (row = 0; row < json_object_array_length(rows); row++) {
		struct libscols_line *line = allocated(scols_table_new_line(table, NULL));
		json_object *fields = json_object_array_get_idx(rows, row);

		for (i = 0; columns[i].key; i++)
			set_cell(line, i, json_object_object_get(fields, columns[i].key),
				 columns[i].kind);
	}
	scols_table_set_column_separator(table, "  ");
	scols_print_table(table);
	scols_unref_table(table);
}

void print_rows(json_object *rows, const struct column *columns, bool json)
{
	if (json)
		print_json(rows);
	else
		print_table(rows, columns);
}

void print_fields(json_object *object, bool json)
{
	if (json) {
		print_json(object);
		return;
	}
	json_object_object_foreach(object, key, value)
		printf("%-24s %s\n", key, value ? json_object_get_string(value) : "-");
}
