/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGWAY_FPGA_FPGA_H
#define RINGWAY_FPGA_FPGA_H

#include "core/subsystem.h"

extern const struct ringway_subsystem ringway_fpga;

#endif
