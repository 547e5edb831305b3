// SPDX-License-Identifier: GPL-2.0-or-later
/* The gauges of `zibs stat --openmetrics`. */
#include <math.h>

#include "counters/stat/document.h"
#include "output/openmetrics.h"

enum family {
	FAMILY_METRIC,
	FAMILY_EVENT,
	FAMILY_MEASURED,
	FAMILY_COUNTED,
	FAMILY_FLAGGED,
	FAMILIES,
};

static double family_value(enum family family, const struct stat_figure *figure,
			   const struct stat_term *term)
{
	switch (family) {
	case FAMILY_METRIC:
		return term->metric ? figure->value : NAN;
	case FAMILY_EVENT:
		return term->event ? figure->value : NAN;
	case FAMILY_MEASURED:
		return figure->runs > 0;
	case FAMILY_COUNTED:
		return figure->runs ? figure->counted : NAN;
	default:
		return figure->runs && term->metric && term->metric->limited ?
			       stat_figure_flagged(figure, term) :
			       NAN;
	}
}

static void add_series(struct openmetrics *out, const struct stat_place *place,
		       const struct stat_term *term, double value)
{
	g_autoptr(GString) labels = g_string_new(NULL);

	openmetrics_label(labels, "name", term->name);
	if (*stat_term_unit(term))
		openmetrics_label(labels, "unit", stat_term_unit(term));
	openmetrics_label(labels, "scope", stat_scope_name(place->scope));
	if (place->socket >= 0)
		openmetrics_label_number(labels, "socket", place->socket);
	if (place->core >= 0)
		openmetrics_label_number(labels, "core", place->core);
	if (place->tid >= 0)
		openmetrics_label_number(labels, "tid", place->tid);
	if (place->name)
		openmetrics_label(labels, place->scope == STAT_SCOPE_REGION ? "region" : "comm",
				  place->name);
	openmetrics_series(out, labels, value);
}

static void add_durations(struct openmetrics *out, const struct durations *durations)
{
	struct duration_octave octaves[DURATION_OCTAVES];
	unsigned int count = durations_octaves(durations, octaves);
	uint64_t calls = 0;

	for (unsigned int i = 0; i < count; i++) {
		g_autoptr(GString) labels = g_string_new(NULL);

		calls += octaves[i].calls;
		openmetrics_label(labels, "region", durations->region);
		openmetrics_label(labels, "under_ns",
				  intern_printf("%" G_GUINT64_FORMAT, octaves[i].to_ns));
		openmetrics_series(out, labels, (double)calls);
	}
}

char *stat_openmetrics(const struct stat_result *result, double wall_seconds)
{
	static const char *const families[FAMILIES][2] = {
		{ "stat_metric", "A metric of zibs stat, in the unit that its label gives." },
		{ "stat_event", "How often an event happened in the interval." },
		{ "stat_measured", "0 if the metric or event was not measured." },
		{ "stat_counted_ratio", "Least share of the time that one of its events counted." },
		{ "stat_flagged", "1 if the metric is past its threshold." },
	};
	struct openmetrics out = openmetrics_begin();

	for (int family = 0; family < FAMILIES; family++) {
		openmetrics_family(&out, families[family][0], families[family][1]);
		for (guint i = 0; i < result->rows->len; i++) {
			const struct stat_row *row = stat_result_row(result, i);

			for (guint j = 0; j < result->plan->items->len; j++) {
				const struct stat_term *term =
					stat_plan_item(result->plan, j)->term;

				add_series(&out, &row->place, term,
					   family_value(family, &row->figures[j], term));
			}
		}
	}
	if (result->durations->len)
		openmetrics_family(&out, "stat_calls",
				   "Calls of a probed function that were so brief.");
	for (guint i = 0; i < result->durations->len; i++)
		add_durations(&out, result->durations->pdata[i]);
	openmetrics_single(&out, "stat_user_only", "1 if the kernel was not counted.",
			   result->plan->catalog->caps->user_only);
	openmetrics_single(&out, "stat_interval_seconds", "How long these figures were measured.",
			   result->seconds);
	openmetrics_single(&out, "stat_timestamp_seconds", "When that ended.", wall_seconds);
	return openmetrics_end(&out);
}
