// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>
#include <string.h>

#include "record/event_names.h"
#include "run/generic_events.h"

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
	{ "timer", ZIBS_EVENT_TIMER, 0 },
};

/* uProf's names for perf's generic events. */
static const char *const aliases[][2] = {
	{ "cycles_not_in_halt", "cycles" },
	{ "retired_inst", "instructions" },
	{ "retired_br_inst", "branches" },
	{ "retired_br_inst_misp", "branch_misses" },
};

uint64_t event_select_config(uint64_t select)
{
	return (select & 0xff) | (select >> 8) << 32;
}

static bool select_after(const char *name, const char *prefix, uint64_t *select)
{
	return g_str_has_prefix(name, prefix) &&
	       g_ascii_string_to_unsigned(name + strlen(prefix), 16, 0, EVENT_SELECT_MAX, select,
					  NULL);
}

static bool find_by_number(const char *name, struct zibs_event_request *request)
{
	uint64_t select;

	request->perf_type = PERF_TYPE_RAW;
	if (!strcmp(name, "cpu") || raw_event_parse(name, &request->perf_config))
		return true;
	if (!select_after(name, "pmcx", &select) && !select_after(name, "0x", &select))
		return false;
	request->perf_config = event_select_config(select);
	return true;
}

static bool find_generic(const char *name, struct zibs_event_request *request)
{
	g_autofree char *plain = g_strdelimit(g_strdup(name), "-", '_');
	const struct generic_event *generic = generic_event_find(plain);

	for (size_t i = 0; !generic && i < G_N_ELEMENTS(aliases); i++)
		generic = strcmp(plain, aliases[i][0]) ? NULL : generic_event_find(aliases[i][1]);
	if (!generic)
		return false;
	if (perf_event_is_clock(generic->type, generic->config)) {
		request->event.kind = ZIBS_EVENT_TIMER;
	} else {
		request->perf_type = generic->type;
		request->perf_config = generic->config;
	}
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
	return find_generic(name, request) || find_by_number(name, request);
}

void event_names_add_all(GPtrArray *names)
{
	for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
		g_ptr_array_add(names, (void *)units[i].name);
	for (const struct generic_event *generic = generic_events; generic->name; generic++) {
		g_autofree char *perfs = g_strdelimit(g_strdup(generic->name), "_", '-');

		g_ptr_array_add(names, (void *)g_intern_string(perfs));
	}
	for (size_t i = 0; i < G_N_ELEMENTS(aliases); i++)
		g_ptr_array_add(names, (void *)aliases[i][0]);
}
