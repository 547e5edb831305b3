// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>
#include <math.h>
#include <string.h>

#include "lib/util.h"
#include "query/timerange.h"

#define MAX_NS 0x1p62L

static bool parse_bound(char *text, struct time_bound *bound)
{
	static const struct {
		const char *suffix;
		long double ns;
	} units[] = { { "", 1e9L }, { "s", 1e9L }, { "ms", 1e6L }, { "us", 1e3L }, { "ns", 1 } };
	char *suffix;

	*bound = (struct time_bound){ .unit = TIME_OPEN };
	if (!*g_strstrip(text))
		return true;
	bound->value = strtold(text, &suffix);
	if (suffix == text || !(bound->value >= 0))
		return false;
	if (!strcmp(g_strchug(suffix), "%")) {
		bound->unit = TIME_PERCENT;
		return bound->value <= 100;
	}
	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (!g_ascii_strcasecmp(suffix, units[i].suffix)) {
			bound->unit = TIME_NS;
			bound->value = roundl(bound->value * units[i].ns);
			return bound->value < MAX_NS;
		}
	}
	return false;
}

bool time_range_parse(const char *text, struct time_range *range)
{
	/* perf joins percentages with a dash. */
	g_auto(GStrv) bounds = g_strsplit(text, strstr(text, "%-") ? "-" : ",", -1);

	if (g_strv_length(bounds) != 2 || !parse_bound(bounds[0], &range->from) ||
	    !parse_bound(bounds[1], &range->to))
		return false;
	return range->from.unit != range->to.unit || range->to.unit == TIME_OPEN ||
	       range->from.value < range->to.value;
}

/* A range that starts past the run's length can only mean timestamps, as perf's --time does. */
static bool means_timestamps(const struct time_range *range, const struct zibs_run_totals *run)
{
	const struct time_bound *first = range->from.unit == TIME_OPEN ? &range->to : &range->from;

	if (first->unit != TIME_NS || first->value <= run_length_ns(run))
		return false;
	return first == &range->from || first->value > run->start_ns;
}

static uint64_t resolve_bound(const struct time_bound *bound, const struct zibs_run_totals *run,
			      bool timestamps)
{
	if (bound->unit == TIME_PERCENT)
		return run->start_ns + (uint64_t)(bound->value * run_length_ns(run) / 100);
	return (timestamps ? 0 : run->start_ns) + (uint64_t)bound->value;
}

bool time_range_resolve(const struct time_range *range, const struct zibs_run_totals *run,
			struct time_span *span)
{
	bool timestamps = means_timestamps(range, run);
	bool to_the_end = range->to.unit == TIME_OPEN ||
			  (range->to.unit == TIME_PERCENT && range->to.value == 100);

	*span = (struct time_span){ 0, UINT64_MAX };
	if (range->from.unit != TIME_OPEN)
		span->first_ns = resolve_bound(&range->from, run, timestamps);
	if (!to_the_end) {
		uint64_t end_ns = resolve_bound(&range->to, run, timestamps);

		if (end_ns <= MAX(span->first_ns, run->start_ns))
			return false;
		span->last_ns = end_ns - 1;
	}
	return span->first_ns <= run->end_ns;
}
