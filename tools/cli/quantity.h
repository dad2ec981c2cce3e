/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Numbers as people type them. */
#ifndef RINGWAY_CLI_QUANTITY_H
#define RINGWAY_CLI_QUANTITY_H

#include <stdint.h>

/* Each returns NULL and sets @value, or returns what is wrong with @text. */

/* Decimal, or hexadecimal after 0x. A leading zero does not mean octal. */
const char *number_from_text(const char *text, uint64_t *value);

/* A number with an optional binary unit: 4096, 4k, 4KiB, 1 G. */
const char *bytes_from_text(const char *text, uint64_t *value);

/* A time in seconds, or with a unit: 2, 0.5, 0.5s, 500ms. */
const char *seconds_from_text(const char *text, double *value);

/* Bits a second, with an optional decimal unit: 100M, 100Mbit/s, 100 mbps, 2.5G. */
const char *bit_rate_from_text(const char *text, uint64_t *value);

#endif
