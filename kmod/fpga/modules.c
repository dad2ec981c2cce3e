// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The rules for a board's list of modules. */
#include "fpga/modules.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"

const struct ringway_modules ringway_known_modules = { 4, RINGWAY_FPGA_KNOWN_MODULES };

const struct ringway_fpga_module *ringway_modules_find(const struct ringway_modules *modules,
						       u32 id)
{
	u32 i;

	for (i = 0; i < modules->count; i++)
		if (modules->list[i].id == id)
			return &modules->list[i];
	return NULL;
}

static bool clash(const struct ringway_fpga_module *a, const struct ringway_fpga_module *b)
{
	if (a->id != b->id)
		return a->name[0] && !strcasecmp(a->name, b->name);
	return a->request_words != b->request_words || a->reply_words != b->reply_words ||
	       a->padding_words != b->padding_words;
}

/* Whether each id has one set of lengths, and each name one id. */
bool ringway_modules_agree(const struct ringway_modules *some, const struct ringway_modules *others)
{
	u32 i, j;

	for (i = 0; i < some->count; i++)
		for (j = 0; j < others->count; j++)
			if (clash(&some->list[i], &others->list[j]))
				return false;
	return true;
}

static const char *check_module(const struct ringway_fpga_module *module)
{
	if (!module->id)
		return "a module's id cannot be 0";
	if (module->request_words > RINGWAY_FPGA_MAX_WORDS ||
	    module->reply_words > RINGWAY_FPGA_MAX_WORDS)
		return "a request or a reply has at most 262144 words";
	if (module->padding_words > RINGWAY_FPGA_MAX_PADDING)
		return "a module has at most 100 words of padding";
	if (!memchr(module->name, 0, sizeof(module->name)) ||
	    module->name[strspn(module->name, NAME_CHARACTERS)])
		return "a module's name is up to 31 letters, digits and \"_.-\"";
	return NULL;
}

/* Returns what is wrong with a list that an administrator gave, or NULL. */
const char *ringway_modules_check(const struct ringway_modules *modules)
{
	u32 i;

	for (i = 0; i < modules->count; i++) {
		const struct ringway_fpga_module *module = &modules->list[i];
		const char *fault = check_module(module);

		if (fault)
			return fault;
		if (ringway_modules_find(modules, module->id) != module)
			return "two modules have the same id";
	}
	if (!ringway_modules_agree(modules, modules))
		return "two modules have the same name";
	if (!ringway_modules_agree(modules, &ringway_known_modules))
		return "a module has the id or the name of a built-in one, and differs from it";
	return NULL;
}

u32 ringway_modules_longest_reply(const struct ringway_modules *modules)
{
	u32 i, words = 0;

	for (i = 0; i < modules->count; i++)
		words = max(words, modules->list[i].reply_words);
	return words;
}
