// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Compiles each inline fast path once more, as a function that other languages can call. */
#define RINGWAY_INLINE
#include <ringway/nvme_shared.h>
#include <ringway/ringway.h>
