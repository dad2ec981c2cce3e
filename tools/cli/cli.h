/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What the commands share. */
#ifndef RINGWAY_CLI_H
#define RINGWAY_CLI_H

#include <argp.h>
#include <json.h>

#include <ringway/ringway.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

#define EXIT_USAGE 2

/* A table of commands ends with a zero row. */
struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
};

/*
 * Runs the command that argv[1] names, with its full name as its argv[0].
 * Without one it runs @fallback, on the arguments as they are.
 */
int run_command(const struct command *commands, const char *summary,
		int (*fallback)(int argc, char **argv), int argc, char **argv);

/* Returns a library call's result, or exits with the library's explanation. */
int check(int result);

/* Parsers for argp callbacks. Each exits with a message that names @option. */
uint64_t parse_number(struct argp_state *state, const char *option, const char *text, uint64_t min,
		      uint64_t max);
uint64_t parse_bytes(struct argp_state *state, const char *option, const char *text);

/* For commands whose only option is --json. Returns whether it was given. */
bool parse_json_option(int argc, char **argv, const char *summary);

enum column_kind {
	COLUMN_TEXT,
	COLUMN_NUMBER,
	COLUMN_BYTES,
};

/* A table of columns ends with a zero row. */
struct column {
	const char *key;
	const char *title;
	enum column_kind kind;
};

/* Adds an empty object to the array @rows, and returns it. */
json_object *add_row(json_object *rows);
void set_text(json_object *row, const char *key, const char *text);
void set_number(json_object *row, const char *key, uint64_t number);
void set_flag(json_object *row, const char *key, bool flag);

/* 0 if there is no such field. */
uint64_t get_number(json_object *row, const char *key);

/* NULL if there is no such field. */
static inline const char *get_text(json_object *row, const char *key)
{
	return json_object_get_string(json_object_object_get(row, key));
}

/* Returns @memory, or exits if it is NULL. */
void *allocated(void *memory);

/*
 * Returns printable ASCII, which the caller frees. Other bytes and backslashes
 * become \xNN, so different @bytes give different text.
 */
char *escape_text(const char *bytes);

/* Writes @bytes for people to read, such as "1.5 GiB". Returns @text. */
char *format_size(char *text, size_t size, uint64_t bytes);

/* Prints @value on one line. */
void print_json(json_object *value);

/* Prints the array of objects @rows: as JSON, whole, or @columns of it as a table. */
void print_rows(json_object *rows, const struct column *columns, bool json);

/* Prints @object, whose text is safe for a terminal: as JSON, or one field a line. */
void print_fields(json_object *object, bool json);

const char *controller_state_name(unsigned int state);
const char *link_state_name(unsigned int state);

int run_main(int argc, char **argv);
int cc_main(int argc, char **argv);
int status_main(int argc, char **argv);
int doctor_main(int argc, char **argv);
int restore_main(int argc, char **argv);
int nvme_main(int argc, char **argv);
int fpga_main(int argc, char **argv);
int mem_main(int argc, char **argv);
int top_main(int argc, char **argv);
int metrics_main(int argc, char **argv);

#endif
