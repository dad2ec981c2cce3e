/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGWAY_CLI_CC_TRACE_H
#define RINGWAY_CLI_CC_TRACE_H

#include <stdio.h>

#include "net/cc.h"

/*
 * Writes the rate after each of the @events. Returns NULL, or what is wrong with
 * the last @line that it read, in words that follow "line N".
 */
const char *play_trace(const struct ringway_cc_algorithm *algorithm, FILE *events, FILE *rates,
		       unsigned long *line);

#endif
