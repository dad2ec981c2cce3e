/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What the memory traffic subsystem offers to the rest of the module. */
#ifndef RINGWAY_IMC_IMC_H
#define RINGWAY_IMC_IMC_H

#include "core/subsystem.h"

extern const struct ringway_subsystem ringway_imc;

#endif
