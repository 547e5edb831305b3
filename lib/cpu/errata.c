// SPDX-License-Identifier: LGPL-2.1-or-later
/* What a part does differently without CPUID saying so. */
#include "lib/cpu/cpu.h"
#include "lib/util.h"

#define ANY_MODEL 0xff

static const struct erratum {
	unsigned int number;
	uint32_t bit;
	unsigned int zen;
	uint32_t last_model;
	const char *effect;
} errata[] = {
	{ 1197, ZIBS_ERRATUM_1197, 3, 0x0f,
	  "after a deep sleep, a Fetch sample may be empty, with address 0" },
	{ 1215, ZIBS_ERRATUM_1215, 2, ANY_MODEL,
	  "on the way into a deep sleep, an interrupt may come without a sample" },
	{ 1238, ZIBS_ERRATUM_1238, 3, 0x0f, "the instruction cache miss flag is unreliable" },
	{ 1285, ZIBS_ERRATUM_1285, 3, ANY_MODEL,
	  "a sample may raise no interrupt, which silences that CPU" },
	{ 1293, ZIBS_ERRATUM_1293, 3, 0x0f,
	  "prefetches and joined misses report a wrong L2 miss flag, data source and count of open misses" },
	{ 1347, ZIBS_ERRATUM_1347, 3, 0x0f, "Fetch encodes page sizes differently" },
	{ 1606, ZIBS_ERRATUM_1606, 5, ANY_MODEL,
	  "the load latency filter works only together with the L3-miss filter" },
};

uint32_t zibs_errata_of(const struct zibs_cpu *cpu)
{
	uint32_t bits = 0;

	for (size_t i = 0; i < ARRAY_SIZE(errata); i++)
		if (cpu->zen == errata[i].zen && cpu->id.model <= errata[i].last_model)
			bits |= errata[i].bit;
	if (cpu->zen == 3)
		bits |= ZIBS_QUIRK_NO_HITM;
	if (cpu->zen == 1 || cpu->zen == 2)
		bits |= ZIBS_QUIRK_FETCH_16K;
	/* The capability stands for parts newer than our list of models. */
	if (cpu->zen >= 6 || (cpu->ibs_caps & ZIBS_CAP_FETCH_LATENCY))
		bits |= ZIBS_QUIRK_FETCH_NEEDS_PHYS;
	return bits;
}

static const struct erratum *find(unsigned int number)
{
	for (size_t i = 0; i < ARRAY_SIZE(errata); i++)
		if (errata[i].number == number)
			return &errata[i];
	return NULL;
}

bool zibs_cpu_has_erratum(const struct zibs_cpu *cpu, unsigned int number)
{
	const struct erratum *erratum = find(number);

	return erratum && (cpu->errata & erratum->bit);
}

const char *zibs_erratum_effect(unsigned int number)
{
	const struct erratum *erratum = find(number);

	return erratum ? erratum->effect : NULL;
}

unsigned int zibs_cpu_erratum(const struct zibs_cpu *cpu, unsigned int index)
{
	for (size_t i = 0; i < ARRAY_SIZE(errata); i++)
		if ((cpu->errata & errata[i].bit) && !index--)
			return errata[i].number;
	return 0;
}
