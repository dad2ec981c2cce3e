// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Any trace gets a rate for each event, or is refused at a line that it has. */
#include <stdlib.h>

#include "cc_trace.h"
#include "input.h"

#define WHOLE_RATE 1048576

static void write_line(FILE *trace)
{
	static const char *const events[] = { "cnp\n", "NACK\r\n", "\n", "# rtt\n",
					      "\xef\xbb\xbf" };
	unsigned int kind = take_below(32);

	if (kind < ARRAY_SIZE(events)) {
		fputs(events[kind], trace);
	} else if (kind < 31) {
		u64 rtt = take_number(2);

		fprintf(trace, "rtt %llu%s\n", rtt << take_below(27), kind % 4 ? "" : " busy");
	} else {
		char bytes[300];
		size_t length = take_below(sizeof(bytes));

		take_bytes(bytes, length);
		fwrite(bytes, 1, length, trace);
	}
}

static unsigned long count_lines(const char *text, size_t size)
{
	unsigned long count = 0;

	for (size_t i = 0; i < size; i++)
		count += text[i] == '\n' || i == size - 1;
	return count;
}

bool try_input(void)
{
	const struct ringway_cc_algorithm *algorithm = ringway_cc_at(take_below(8));
	size_t trace_size, rates_size;
	char *trace, *rates;
	FILE *in = open_memstream(&trace, &trace_size), *out = open_memstream(&rates, &rates_size);
	unsigned long line, count;
	const char *fault;

	while (input_left())
		write_line(in);
	fputc('\n', in);
	fclose(in);
	in = fmemopen(trace, trace_size, "r");
	fault = play_trace(algorithm ?: RINGWAY_CC_DEFAULT, in, out, &line);
	fclose(in);
	fclose(out);

	count = count_lines(rates, rates_size);
	require(fault ? count < line && line <= count_lines(trace, trace_size) :
			count <= line && line == count_lines(trace, trace_size));
	require(fault || !memchr(trace, 0, trace_size));
	for (char *rate = rates; *rate; rate++)
		require(strtoull(rate, &rate, 10) <= WHOLE_RATE && *rate == '\n');
	free(trace);
	free(rates);
	return !fault && count > 10;
}
