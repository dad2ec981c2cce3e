/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What the memory traffic subsystem offers to the rest of the module. */
#ifndef RINGWAY_IMC_IMC_H
#define RINGWAY_IMC_IMC_H

#include <linux/ringway_mem.h>

#include "core/subsystem.h"

extern const struct ringway_subsystem ringway_imc;

int ringway_imc_init(void);
void ringway_imc_exit(void);
const char *ringway_imc_absence(void);
int ringway_mem_open(void *context, void *args, struct ringway_call *call);

/* Between sampler.c and file.c */
struct ringway_mem_page *ringway_imc_page(void);
void ringway_imc_watch(int change);
void ringway_imc_sample(struct ringway_mem_sample *sample, bool fresh);

#endif
