// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The list of congestion control algorithms. */
#include "net/cc.h"

#define RINGWAY_CC_FILE(name) ringway_cc_##name,
static const struct ringway_cc_algorithm *const files[] = { RINGWAY_CC_FILES };

/* Returns NULL after the last. */
const struct ringway_cc_algorithm *ringway_cc_at(unsigned int index)
{
	const struct ringway_cc_algorithm *algorithm;
	size_t file;

	for (file = 0; file < ARRAY_SIZE(files); file++)
		for (algorithm = files[file]; algorithm->name; algorithm++)
			if (!index--)
				return algorithm;
	return NULL;
}

const struct ringway_cc_algorithm *ringway_cc_find(const char *name)
{
	const struct ringway_cc_algorithm *algorithm;
	unsigned int index = 0;

	do
		algorithm = ringway_cc_at(index++);
	while (algorithm && strcasecmp(algorithm->name, name) != 0);
	return algorithm;
}

struct ringway_cc_parameter *ringway_cc_find_parameter(const struct ringway_cc_algorithm *algorithm,
						       const char *name)
{
	struct ringway_cc_parameter *parameter;

	for (parameter = algorithm->parameters; parameter->name; parameter++)
		if (!strcasecmp(parameter->name, name))
			return parameter;
	return NULL;
}

/* Starts a flow afresh. Only the line rate and the datagram's size carry over. */
void ringway_cc_start(struct ringway_cc *cc, const struct ringway_cc_algorithm *algorithm)
{
	u64 line_rate = cc->line_rate;
	u32 datagram = cc->datagram;

	memset(cc, 0, sizeof(*cc));
	cc->algorithm = algorithm;
	cc->line_rate = line_rate;
	cc->datagram = datagram;
	algorithm->start(cc);
}
