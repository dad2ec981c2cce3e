// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The emulator's board, for tests that drive it themselves. */
#include "board_model.c"
