// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>

#include "run/generic_events.h"

#define HARDWARE(id) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id
#define SOFTWARE(id) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id

/* clang-format off */
#define CACHE_EVENT(name, id, op, result)					\
	{ name, NULL, PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##id |		\
	  PERF_COUNT_HW_CACHE_OP_##op << 8 | PERF_COUNT_HW_CACHE_RESULT_##result << 16 }
#define CACHE(name, id)								\
	CACHE_EVENT(name "_loads", id, READ, ACCESS),				\
	CACHE_EVENT(name "_load_misses", id, READ, MISS),			\
	CACHE_EVENT(name "_stores", id, WRITE, ACCESS),				\
	CACHE_EVENT(name "_store_misses", id, WRITE, MISS),			\
	CACHE_EVENT(name "_prefetches", id, PREFETCH, ACCESS),			\
	CACHE_EVENT(name "_prefetch_misses", id, PREFETCH, MISS)
/* clang-format on */

const struct generic_event generic_events[] = {
	{ "cycles", "cpu_cycles", HARDWARE(CPU_CYCLES) },
	{ "instructions", NULL, HARDWARE(INSTRUCTIONS) },
	{ "branches", "branch_instructions", HARDWARE(BRANCH_INSTRUCTIONS) },
	{ "branch_misses", NULL, HARDWARE(BRANCH_MISSES) },
	{ "cache_references", NULL, HARDWARE(CACHE_REFERENCES) },
	{ "cache_misses", NULL, HARDWARE(CACHE_MISSES) },
	{ "bus_cycles", NULL, HARDWARE(BUS_CYCLES) },
	{ "ref_cycles", NULL, HARDWARE(REF_CPU_CYCLES) },
	{ "stalled_cycles_frontend", "idle_cycles_frontend", HARDWARE(STALLED_CYCLES_FRONTEND) },
	{ "stalled_cycles_backend", "idle_cycles_backend", HARDWARE(STALLED_CYCLES_BACKEND) },
	{ "task_clock", NULL, SOFTWARE(TASK_CLOCK) },
	{ "cpu_clock", NULL, SOFTWARE(CPU_CLOCK) },
	{ "context_switches", "cs", SOFTWARE(CONTEXT_SWITCHES) },
	{ "cpu_migrations", "migrations", SOFTWARE(CPU_MIGRATIONS) },
	{ "page_faults", "faults", SOFTWARE(PAGE_FAULTS) },
	{ "minor_faults", NULL, SOFTWARE(PAGE_FAULTS_MIN) },
	{ "major_faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ) },
	{ "alignment_faults", NULL, SOFTWARE(ALIGNMENT_FAULTS) },
	{ "emulation_faults", NULL, SOFTWARE(EMULATION_FAULTS) },
	CACHE("l1_dcache", L1D),
	CACHE("l1_icache", L1I),
	CACHE("llc", LL),
	CACHE("dtlb", DTLB),
	CACHE("itlb", ITLB),
	CACHE("branch", BPU),
	CACHE("node", NODE),
	{ 0 },
};

const struct generic_event *generic_event_find(const char *name)
{
	for (const struct generic_event *event = generic_events; event->name; event++) {
		if (!strcmp(name, event->name) || !g_strcmp0(name, event->alias))
			return event;
	}
	return NULL;
}

bool perf_event_is_clock(uint32_t type, uint64_t config)
{
	return type == PERF_TYPE_SOFTWARE &&
	       (config == PERF_COUNT_SW_TASK_CLOCK || config == PERF_COUNT_SW_CPU_CLOCK);
}

bool raw_event_parse(const char *name, uint64_t *config)
{
	return *name == 'r' && strpbrk(name, G_CSET_DIGITS) &&
	       g_ascii_string_to_unsigned(name + (g_str_has_prefix(name, "r0x") ? 3 : 1), 16, 0,
					  UINT64_MAX, config, NULL);
}
