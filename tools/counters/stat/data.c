// SPDX-License-Identifier: GPL-2.0-or-later
/* `zibs stat` as CSV, JSON and OpenMetrics. */
#include <math.h>
#include <stdio.h>

#include "counters/stat/print.h"
#include "counters/stat/saved.h"
#include "counters/stat/bottleneck.h"
#include "output/notes.h"
#include "output/openmetrics.h"
#include "output/table.h"

static struct cell known_number(int number)
{
	return number < 0 ? cell_null() : cell_number(number);
}

static struct cell value_cell(double value, const struct stat_term *term)
{
	return stat_term_is_whole(term) && value >= 0 && value < 0x1p63 ?
		       cell_number(llround(value)) :
		       cell_real(value);
}

static void put_time(struct table *table, const struct stat_result *result)
{
	table_put(table, "time", cell_time(result->end_ns));
	table_put(table, "elapsed", cell_real(result->elapsed));
	table_put(table, "seconds", cell_real(result->seconds));
}

void stat_put_place(struct table *table, const struct stat_place *place)
{
	table_put(table, "scope", cell_text(stat_scope_name(place->scope)));
	table_put(table, "socket", known_number(place->socket));
	table_put(table, "core", known_number(place->core));
	table_put(table, "tid", known_number(place->tid));
	table_put(table, "comm", cell_text(place->scope == STAT_SCOPE_THREAD ? place->name : NULL));
	table_put(table, "region",
		  cell_text(place->scope == STAT_SCOPE_REGION ? place->name : NULL));
}

void stat_put_limit(struct table *table, const struct zibs_core_metric *metric)
{
	static const char *const names[] = {
		[ZIBS_WORSE_HIGHER] = "higher", [ZIBS_WORSE_LOWER] = "lower"
	};

	table_put(table, "worse", cell_text(metric ? names[metric->worse] : NULL));
	table_put(table, "threshold", cell_real(metric && metric->limited ? metric->limit : NAN));
}

static void put_figure(struct table *table, const struct stat_item *item,
		       const struct stat_figure *figure)
{
	const struct stat_term *term = item->term;
	bool judged = figure->runs && term->metric && term->metric->limited;

	table_put(table, "value",
		  figure->runs > 1 ? cell_real(figure->value) : value_cell(figure->value, term));
	table_put(table, "unit", cell_text(*stat_term_unit(term) ? stat_term_unit(term) : NULL));
	table_put(table, "group", cell_text(item->group ? item->group->name : NULL));
	table_put(table, "runs", cell_number(figure->runs));
	table_put(table, "stddev", cell_real(stat_figure_stddev(figure)));
	table_put(table, "min", value_cell(figure->least, term));
	table_put(table, "max", value_cell(figure->most, term));
	table_put(table, "counted", cell_percent(figure->runs ? 100 * figure->counted : NAN));
	stat_put_limit(table, term->metric);
	table_put(table, "flagged",
		  judged ? cell_flag(stat_figure_flagged(figure, term)) : cell_null());
	table_put(table, "machine_wide", cell_flag(term->machine_wide));
	table_put(table, "status", cell_text(figure->runs ? "measured" : "not measured"));
	table_put(table, "reason", cell_text(figure->runs ? NULL : figure->reason));
}

void stat_print_csv(const struct stat_result *result, bool heading)
{
	for (guint i = 0; i < result->rows->len; i++) {
		const struct stat_row *row = stat_result_row(result, i);

		for (guint j = 0; j < result->plan->items->len; j++) {
			const struct stat_item *item = stat_plan_item(result->plan, j);
			g_autoptr(Table) table = table_new();

			put_time(table, result);
			stat_put_place(table, &row->place);
			table_put(table, "kind",
				  cell_text(item->term->metric ? "metric" : "event"));
			table_put(table, "name", cell_text(item->term->name));
			put_figure(table, item, &row->figures[j]);
			table_put(table, "user_only",
				  cell_flag(result->plan->catalog->caps->user_only));
			table_print_csv(table, heading && !i && !j);
		}
	}
}

static struct json_object *add_object(struct json_object *parent, const char *key,
				      struct json_object *value)
{
	g_autofree char *valid = g_utf8_make_valid(key, -1);

	json_object_object_add(parent, valid, value);
	return value;
}

/* @table holds the members that come first. */
static struct json_object *row_to_json(const struct stat_plan *plan, const struct stat_row *row,
				       struct table *table)
{
	struct json_object *object, *metrics, *events;

	stat_put_place(table, &row->place);
	object = table_row_to_json(table, 0);
	metrics = add_object(object, "metrics", json_object_new_object());
	events = add_object(object, "events", json_object_new_object());
	for (guint i = 0; i < plan->items->len; i++) {
		const struct stat_item *item = stat_plan_item(plan, i);
		g_autoptr(Table) figure = table_new();

		put_figure(figure, item, &row->figures[i]);
		table_put(figure, "asked", cell_flag(item->asked));
		add_object(item->term->metric ? metrics : events, item->term->name,
			   table_row_to_json(figure, 0));
	}
	return object;
}

static void put_head(struct table *table, const struct stat_result *result)
{
	const struct stat_caps *caps = result->plan->catalog->caps;
	struct stat_bottleneck bottleneck = stat_bottleneck_of(result);

	table_put(table, "format", cell_text(STAT_JSON_FORMAT));
	table_put(table, "target", cell_text(result->target));
	table_put(table, "cpu", cell_text(caps->id.brand));
	table_put(table, "zen", known_number((int)zibs_pmu_zen(caps->pmu) ?: -1));
	table_put(table, "user_only", cell_flag(caps->user_only));
	table_put(table, "interval", cell_flag(result->is_interval));
	table_put(table, "runs", cell_number(result->runs));
	table_put(table, "exit_status", known_number(result->exit_status));
	put_time(table, result);
	table_put(table, "bottleneck", cell_text(bottleneck.kind));
	table_put(table, "next_command", cell_text(bottleneck.next));
}

void stat_print_json(const struct stat_result *result)
{
	g_auto(GStrv) notes = stat_result_notes(result);
	g_autoptr(Table) head = table_new();
	struct json_object *document, *list;

	put_head(head, result);
	document = row_to_json(result->plan, stat_result_row(result, 0), head);
	list = add_object(document, "parts", json_object_new_array());
	for (guint i = 1; i < result->rows->len; i++) {
		g_autoptr(Table) table = table_new();

		json_object_array_add(list,
				      row_to_json(result->plan, stat_result_row(result, i), table));
	}
	json_object_object_add(document, "notes", notes_to_json(notes));
	if (result->is_interval)
		json_print_line(document);
	else
		json_print(document);
}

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
	openmetrics_single(&out, "stat_user_only", "1 if the kernel was not counted.",
			   result->plan->catalog->caps->user_only);
	openmetrics_single(&out, "stat_interval_seconds", "How long these figures were measured.",
			   result->seconds);
	openmetrics_single(&out, "stat_timestamp_seconds", "When that ended.", wall_seconds);
	return openmetrics_end(&out);
}
