// SPDX-License-Identifier: LGPL-2.1-or-later
/* The Zen generations, a row each: their families and models, and what people call them. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "lib/cpu/cpu.h"
#include "lib/errors.h"
#include "lib/util.h"

#define MAX_RANGES 6
#define MAX_PARTS 8

/* clang-format off */
static const struct generation {
	const char *name;
	uint32_t caps; /* what CPUID usually says of its IBS */
	struct range {
		uint8_t family, first_model, last_model;
	} ranges[MAX_RANGES];
	/* The generation's name stands for the first, which is a server part. */
	struct part {
		const char *name;
		uint8_t family, model;
	} parts[MAX_PARTS];
} generations[] = {
	[1] = { "zen1", 0x3ff,
		{ { 0x17, 0x00, 0x2f }, { 0x17, 0x50, 0x5f } },
		{ { "naples", 0x17, 0x01 }, { "zen", 0x17, 0x01 }, { "zen+", 0x17, 0x08 } } },
	[2] = { "zen2", 0x3ff,
		{ { 0x17, 0x30, 0x4f }, { 0x17, 0x60, 0xaf } },
		{ { "rome", 0x17, 0x31 }, { "matisse", 0x17, 0x71 } } },
	[3] = { "zen3", 0x3ff,
		{ { 0x19, 0x00, 0x0f }, { 0x19, 0x20, 0x5f } },
		{ { "milan", 0x19, 0x01 }, { "vermeer", 0x19, 0x21 }, { "zen3client", 0x19, 0x21 },
		  { "zen3+", 0x19, 0x44 }, { "cezanne", 0x19, 0x50 } } },
	[4] = { "zen4", 0xbff,
		{ { 0x19, 0x10, 0x1f }, { 0x19, 0x60, 0xaf } },
		{ { "genoa", 0x19, 0x11 }, { "raphael", 0x19, 0x61 }, { "zen4c", 0x19, 0xa0 },
		  { "bergamo", 0x19, 0xa0 } } },
	[5] = { "zen5", 0x81bff,
		{ { 0x1a, 0x00, 0x2f }, { 0x1a, 0x40, 0x4f }, { 0x1a, 0x60, 0x7f },
		  { 0x1a, 0xd0, 0xd7 } },
		{ { "turin", 0x1a, 0x02 }, { "zen5c", 0x1a, 0x11 } } },
	[6] = { "zen6", 0x9fbff,
		{ { 0x1a, 0x50, 0x5f }, { 0x1a, 0x80, 0xaf }, { 0x1a, 0xc0, 0xcf },
		  { 0x1a, 0xd8, 0xef } },
		{ { "venice", 0x1a, 0x50 } } },
};
/* clang-format on */

unsigned int zibs_zen_newest(void)
{
	return ARRAY_SIZE(generations) - 1;
}

unsigned int zibs_zen_of(uint32_t family, uint32_t model)
{
	for (unsigned int zen = 1; zen <= zibs_zen_newest(); zen++) {
		const struct range *ranges = generations[zen].ranges;

		for (size_t i = 0; i < MAX_RANGES && ranges[i].family; i++)
			if (family == ranges[i].family && model >= ranges[i].first_model &&
			    model <= ranges[i].last_model)
				return zen;
	}
	return 0;
}

const char *zibs_cpu_generation(const struct zibs_cpu *cpu)
{
	return generations[cpu->zen].name;
}

void zibs_cpuid_typical(struct zibs_cpuid *id, uint32_t family, uint32_t model)
{
	*id = (struct zibs_cpuid){
		.vendor = "AuthenticAMD",
		.family = family,
		.model = model,
		.max_extended_leaf = ZIBS_CPUID_IBS_LEAF,
		.extended_features = ZIBS_CPUID_IBS,
		.ibs_leaf = generations[zibs_zen_of(family, model)].caps,
	};
	snprintf(id->brand, sizeof(id->brand), "AMD family %Xh model %02Xh", family, model);
}

/* Whether @typed is @name, but for case, spaces, hyphens and underscores. */
static bool spells(const char *typed, const char *name)
{
	for (; *typed; typed++)
		if (!strchr(" -_", *typed) && tolower((unsigned char)*typed) != *name++)
			return false;
	return !*name;
}

/* Reads 25, 0x19 or 19h. Return: the text after it, or NULL. */
static const char *parse_number(const char *text, uint32_t *number)
{
	unsigned long value;
	bool suffix;
	char *end;

	if (!isxdigit((unsigned char)*text))
		return NULL;
	value = strtoul(text, &end, 16);
	suffix = *end == 'h' || *end == 'H';
	if (!suffix && strncasecmp(text, "0x", 2) != 0)
		value = strtoul(text, &end, 10);
	if (end == text || value > UINT8_MAX)
		return NULL;
	*number = (uint32_t)value;
	return end + suffix;
}

static const struct part *find_part(const char *name)
{
	for (unsigned int zen = 1; zen <= zibs_zen_newest(); zen++) {
		const struct part *parts = generations[zen].parts;

		if (spells(name, generations[zen].name))
			return parts;
		for (size_t i = 0; i < MAX_PARTS && parts[i].name; i++)
			if (spells(name, parts[i].name))
				return &parts[i];
	}
	return NULL;
}

static bool parse_name(const char *name, uint32_t *family, uint32_t *model)
{
	const struct part *part = find_part(name);
	const char *rest;

	if (part) {
		*family = part->family;
		*model = part->model;
		return true;
	}
	rest = parse_number(name, family);
	if (!rest || !*rest || !strchr("/:,-", *rest))
		return false;
	rest = parse_number(rest + 1, model);
	return rest && !*rest;
}

int zibs_cpu_from_name(const char *name, struct zibs_cpu **ret, struct zibs_error *err)
{
	static const char *const remedy =
		"name a generation (such as zen4 or zen3-client), a part (such as milan) or a family and model (19h/21h, or 25/33 as in /proc/cpuinfo)";
	struct zibs_cpuid id;
	uint32_t family;
	uint32_t model;

	if (!parse_name(name, &family, &model))
		return zibs_fail(err, -EINVAL, remedy, "'%s' names no CPU that zibs knows", name);
	if (!zibs_zen_of(family, model))
		return zibs_fail(err, -EINVAL, remedy,
				 "family %Xh model %02Xh is no Zen that zibs knows", family, model);
	*ret = malloc(sizeof(**ret));
	if (!*ret)
		return zibs_fail_memory(err);
	zibs_cpuid_typical(&id, family, model);
	zibs_cpu_init(*ret, &id);
	return 0;
}
