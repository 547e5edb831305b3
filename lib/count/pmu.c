// SPDX-License-Identifier: LGPL-2.1-or-later
#include <string.h>
#include <strings.h>

#include "lib/count/pmu.h"
#include "lib/util.h"

static const struct zibs_pmu *const vendors[] = { zibs_zen_pmus, zibs_intel_pmus, zibs_arm_pmus };

static const struct zibs_pmu_row generic_formulas[] = {
	{ "frontend_stall_rate", 0, 0, "100 * stalled_cycles_frontend / cycles" },
	{ "backend_stall_rate", 0, 0, "100 * stalled_cycles_backend / cycles" },
	{ "load_pki", 0, 0, "1000 * l1_dcache_loads / instructions" },
	{ "store_pki", 0, 0, "1000 * l1_dcache_stores / instructions" },
	{ "l1d_mpki", 0, 0, "1000 * l1_dcache_load_misses / instructions" },
	{ "l1d_miss_rate", 0, 0, "100 * l1_dcache_load_misses / l1_dcache_loads" },
	{ "l1i_mpki", 0, 0, "1000 * l1_icache_load_misses / instructions" },
	{ "l1i_miss_rate", 0, 0, "100 * l1_icache_load_misses / l1_icache_loads" },
	{ "l3_mpki", 0, 0, "1000 * llc_load_misses / instructions" },
	{ "l3_demand_miss_rate", 0, 0, "100 * llc_load_misses / llc_loads" },
	{ "dtlb_walk_pki", 0, 0, "1000 * dtlb_load_misses / instructions" },
	{ "itlb_walk_pki", 0, 0, "1000 * itlb_load_misses / instructions" },
	{ 0 },
};

const struct zibs_pmu zibs_other_pmu = {
	.name = "other",
	.title = "this CPU",
	.formulas = generic_formulas,
};

const struct zibs_pmu *zibs_pmu_at(size_t index)
{
	for (size_t i = 0; i < ARRAY_SIZE(vendors); i++) {
		for (const struct zibs_pmu *pmu = vendors[i]; pmu->name; pmu++) {
			if (!index--)
				return pmu;
		}
	}
	return index ? NULL : &zibs_other_pmu;
}

const struct zibs_pmu *zibs_pmu_of(const struct zibs_cpu *cpu)
{
	for (size_t i = 0;; i++) {
		const struct zibs_pmu *pmu = zibs_pmu_at(i);

		if (pmu == &zibs_other_pmu || pmu->is_in(pmu, cpu))
			return pmu;
	}
}

bool zibs_pmu_has_part(const struct zibs_pmu *pmu, const struct zibs_cpuid *id)
{
	return id->model && (id->model == pmu->parts[0] || id->model == pmu->parts[1]) &&
	       (!pmu->before_stepping || id->stepping < pmu->before_stepping);
}

const struct zibs_pmu *zibs_pmu_named(const char *name)
{
	const struct zibs_pmu *pmu;

	for (size_t i = 0; (pmu = zibs_pmu_at(i)); i++) {
		if (!strcasecmp(name, pmu->name))
			break;
	}
	return pmu;
}

static bool is_among(const char *name, const char *names)
{
	size_t wanted = strlen(name);

	while (names && *names) {
		size_t length = strcspn(names, " ");

		if (length == wanted && !memcmp(names, name, length))
			return true;
		names += length + (names[length] == ' ');
	}
	return false;
}

static bool is_called(const struct zibs_core_event *event, const char *name)
{
	return !strcmp(name, event->name) || is_among(name, event->perf_names);
}

const struct zibs_core_event *zibs_pmu_event(const struct zibs_pmu *pmu, const char *name)
{
	for (const struct zibs_core_event *at = pmu->events; at && at->name; at++) {
		if (pmu->generation >= at->first_generation &&
		    pmu->generation <= at->last_generation && is_called(at, name))
			return at;
	}
	return NULL;
}

const struct zibs_core_event *zibs_any_pmu_event(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(vendors); i++) {
		for (const struct zibs_core_event *at = vendors[i]->events; at->name; at++) {
			if (is_called(at, name))
				return at;
		}
	}
	return NULL;
}

const char *zibs_pmu_flaw(const struct zibs_pmu *pmu, const char *name)
{
	const struct zibs_core_event *event = pmu->flaws ? zibs_any_pmu_event(name) : NULL;

	return event ? zibs_named_text_find(pmu->flaws, event->name) : NULL;
}

const char *zibs_pmu_row_find(const struct zibs_pmu *pmu, const struct zibs_pmu_row *table,
			      const char *name)
{
	for (; table && table->name; table++) {
		if (pmu->generation >= table->first_generation &&
		    pmu->generation <= table->last_generation && !strcmp(name, table->name))
			return table->text;
	}
	return NULL;
}

const char *zibs_named_text_find(const struct zibs_named_text *table, const char *name)
{
	for (; table && table->name; table++) {
		if (!strcmp(name, table->name))
			return table->text;
	}
	return NULL;
}
