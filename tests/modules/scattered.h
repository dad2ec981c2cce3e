/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The test exporter's interface. */
#ifndef RINGWAY_TESTS_SCATTERED_H
#define RINGWAY_TESTS_SCATTERED_H

#include <linux/ioctl.h>

#define SCATTERED_DEVICE "/dev/scattered"

/* So many pages in a row are neighbours on the bus. */
#define SCATTERED_RUN	    3
#define SCATTERED_MAX_BYTES (6 << 20)

/* How a dma-buf behaves. It is added to the size, which is whole pages. */
enum scattered_mode {
	SCATTERED_SOUND,
	SCATTERED_READ_ONLY,
	SCATTERED_NO_PIN,
	SCATTERED_NO_MAP,
	SCATTERED_MISALIGNED,
};

/* Takes the size and the mode by value, and returns a dma-buf. */
#define SCATTERED_EXPORT _IO('s', 1)

/* Returns how many dma-bufs, pins and mapped runs there are, all added up. */
#define SCATTERED_HELD _IO('s', 2)

#endif
