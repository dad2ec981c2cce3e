// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The explanation of each thread's last failure. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "internal.h"

#define ERROR_SIZE 512

static __thread char last_error[ERROR_SIZE];

const char *ringway_last_error(void)
{
	return last_error;
}

void ringway_explain(const char *format, ...)
{
	char text[ERROR_SIZE];
	int saved = errno;
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	memcpy(last_error, text, sizeof(text));
	errno = saved;
}

int ringway_fail_errno(const char *format, ...)
{
	char text[ERROR_SIZE];
	int error = errno;
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	errno = error;
	return ringway_fail(-error, "%s: %m", text);
}
