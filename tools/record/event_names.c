// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>
#include <linux/perf_event.h>
#include <string.h>

#include "record/event_names.h"

#define EVENT_SELECT_MAX 0xfff

/* perf's ibs_op counts cycles unless told otherwise. */
static const struct {
	const char *name;
	enum zibs_event_kind kind;
	uint32_t flags;
} units[] = {
	{ "ibs_op", ZIBS_EVENT_OP, ZIBS_SAMPLER_COUNT_CYCLES },
	{ "ibs-op", ZIBS_EVENT_OP, 0 },
	{ "ibs_all_ops", ZIBS_EVENT_OP, 0 },
	{ "ibs_fetch", ZIBS_EVENT_FETCH, 0 },
	{ "ibs-fetch", ZIBS_EVENT_FETCH, 0 },
	{ "cpu-clock", ZIBS_EVENT_TIMER, 0 },
	{ "task-clock", ZIBS_EVENT_TIMER, 0 },
	{ "timer", ZIBS_EVENT_TIMER, 0 },
};

#define HARDWARE(name, id)                                   \
	{                                                    \
		name, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id \
	}
#define SOFTWARE(name, id)                                   \
	{                                                    \
		name, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id \
	}
#define CACHE(name, cache, result)                                                       \
	{                                                                                \
		name, PERF_TYPE_HW_CACHE,                                                \
			PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_READ << 8 | \
				PERF_COUNT_HW_CACHE_RESULT_##result << 16                \
	}

static const struct {
	const char *name;
	uint32_t type;
	uint64_t config;
} counters[] = {
	HARDWARE("cycles", CPU_CYCLES),
	HARDWARE("cpu-cycles", CPU_CYCLES),
	HARDWARE("cycles_not_in_halt", CPU_CYCLES),
	HARDWARE("instructions", INSTRUCTIONS),
	HARDWARE("retired_inst", INSTRUCTIONS),
	HARDWARE("branches", BRANCH_INSTRUCTIONS),
	HARDWARE("branch-instructions", BRANCH_INSTRUCTIONS),
	HARDWARE("retired_br_inst", BRANCH_INSTRUCTIONS),
	HARDWARE("branch-misses", BRANCH_MISSES),
	HARDWARE("retired_br_inst_misp", BRANCH_MISSES),
	HARDWARE("cache-references", CACHE_REFERENCES),
	HARDWARE("cache-misses", CACHE_MISSES),
	HARDWARE("stalled-cycles-frontend", STALLED_CYCLES_FRONTEND),
	HARDWARE("stalled-cycles-backend", STALLED_CYCLES_BACKEND),
	HARDWARE("ref-cycles", REF_CPU_CYCLES),
	CACHE("l1-dcache-loads", L1D, ACCESS),
	CACHE("l1-dcache-load-misses", L1D, MISS),
	CACHE("l1-icache-loads", L1I, ACCESS),
	CACHE("l1-icache-load-misses", L1I, MISS),
	CACHE("llc-loads", LL, ACCESS),
	CACHE("llc-load-misses", LL, MISS),
	CACHE("dtlb-loads", DTLB, ACCESS),
	CACHE("dtlb-load-misses", DTLB, MISS),
	CACHE("itlb-loads", ITLB, ACCESS),
	CACHE("itlb-load-misses", ITLB, MISS),
	CACHE("branch-loads", BPU, ACCESS),
	CACHE("branch-load-misses", BPU, MISS),
	SOFTWARE("page-faults", PAGE_FAULTS),
	SOFTWARE("faults", PAGE_FAULTS),
	SOFTWARE("minor-faults", PAGE_FAULTS_MIN),
	SOFTWARE("major-faults", PAGE_FAULTS_MAJ),
	SOFTWARE("context-switches", CONTEXT_SWITCHES),
	SOFTWARE("cs", CONTEXT_SWITCHES),
	SOFTWARE("cpu-migrations", CPU_MIGRATIONS),
	SOFTWARE("migrations", CPU_MIGRATIONS),
	{ "cpu", PERF_TYPE_RAW, 0 },
};

uint64_t event_select_config(uint64_t select)
{
	return (select & 0xff) | (select >> 8) << 32;
}

static bool hex_after(const char *name, const char *prefix, uint64_t max, uint64_t *value)
{
	return g_str_has_prefix(name, prefix) &&
	       g_ascii_string_to_unsigned(name + strlen(prefix), 16, 0, max, value, NULL);
}

static bool find_by_number(const char *name, struct zibs_event_request *request)
{
	uint64_t select;

	request->perf_type = PERF_TYPE_RAW;
	if (hex_after(name, "r", UINT64_MAX, &request->perf_config) ||
	    hex_after(name, "r0x", UINT64_MAX, &request->perf_config))
		return true;
	if (!hex_after(name, "pmcx", EVENT_SELECT_MAX, &select) &&
	    !hex_after(name, "0x", EVENT_SELECT_MAX, &select))
		return false;
	request->perf_config = event_select_config(select);
	return true;
}

bool event_name_find(const char *name, struct zibs_event_request *request)
{
	for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
		if (!strcmp(name, units[i].name)) {
			request->event.kind = units[i].kind;
			request->event.flags = units[i].flags;
			return true;
		}
	}
	request->event.kind = ZIBS_EVENT_OTHER;
	for (size_t i = 0; i < G_N_ELEMENTS(counters); i++) {
		if (!strcmp(name, counters[i].name)) {
			request->perf_type = counters[i].type;
			request->perf_config = counters[i].config;
			return true;
		}
	}
	return find_by_number(name, request);
}

void event_names_add_all(GPtrArray *names)
{
	for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
		g_ptr_array_add(names, (void *)units[i].name);
	for (size_t i = 0; i < G_N_ELEMENTS(counters); i++)
		g_ptr_array_add(names, (void *)counters[i].name);
}
