/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGWAY_IMC_SAMPLER_H
#define RINGWAY_IMC_SAMPLER_H

#include "core/ioctl.h"
#include "imc/source.h"

struct ringway_sampler;

/**
 * struct ringway_sampling - a request for a sample
 * @fresh: read the counters now, and keep the result off the page, where it
 *         would show others what happened just now
 * @sample: gets the totals
 * @details: NULL, or gets all the figures
 */
struct ringway_sampling {
	bool fresh;
	struct ringway_mem_sample *sample;
	struct ringway_mem_page *details;
};

struct ringway_sampler *ringway_sampler_start(struct ringway_imc_source *source);
void ringway_sampler_stop(struct ringway_sampler *sampler);
void ringway_sampler_watch(struct ringway_sampler *sampler);
void ringway_sampler_unwatch(struct ringway_sampler *sampler);
struct ringway_mem_page *ringway_sampler_page(struct ringway_sampler *sampler);
int ringway_sampler_sample(struct ringway_sampler *sampler, struct ringway_sampling *sampling);
int ringway_sampler_sample_afresh(struct ringway_sampler *sampler,
				  struct ringway_mem_sample *sample);

/* In file.c */
int ringway_meter_create(struct ringway_sampler *sampler, struct ringway_ioc_mem_open *args,
			 struct ringway_call *call);

#endif
