// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <stdio.h>

#include "base/diag.h"
#include "counters/stat/print.h"
#include "output/table.h"
#include "views/diff/comparison_print.h"
#include "views/diff/diff.h"

char *comparison_title(const struct comparison *comparison, size_t row)
{
	const struct stat_place *place = &comparison_row(comparison, row)->of->place;
	g_autofree char *words = stat_place_words(place);

	if (place->scope == STAT_SCOPE_TOTAL ||
	    (row && !stat_place_compare(place, &comparison_row(comparison, row - 1)->of->place)))
		return NULL;
	return g_strdup_printf("%s %s", stat_scope_name(place->scope), words);
}

char *comparison_value_words(const struct comparison_row *row, size_t scenario)
{
	const struct stat_figure *figure = &row->cells[scenario].figure;
	g_autofree char *number = NULL;
	g_autofree char *spread = NULL;

	if (!figure->runs)
		return g_strdup("not measured");
	number = stat_number_words(figure->value, row->of->unit, row->of->is_event);
	spread = stat_spread_words(figure);
	return g_strconcat(stat_figure_is_estimate(figure) ? "~" : "", number, *spread ? " " : "",
			   spread, NULL);
}

char *comparison_change_words(const struct comparison_row *row, size_t scenario)
{
	const struct change *change = &row->cells[scenario].change;

	if (change->percent.value >= 1000)
		return g_strdup_printf("%.3gx", 1 + change->percent.value / 100);
	if (isfinite(change->percent.value))
		return g_strdup_printf("%+.1f%%", change->percent.value);
	return isfinite(change->difference.value) ?
		       g_strdup_printf("%+.3g", change->difference.value) :
		       g_strdup("");
}

const char *comparison_sure_word(const struct comparison_row *row, size_t scenario)
{
	enum verdict verdict = row->cells[scenario].change.verdict;

	return comparison_judgement(row, scenario) ?:
		       verdict > VERDICT_UNCLEAR   ? verdict_name(verdict) :
						     "";
}

static bool has_intervals(const struct comparison *comparison, size_t scenario)
{
	return comparison_scenario(comparison, 0)->runs +
		       comparison_scenario(comparison, scenario)->runs >
	       SIDES;
}

static struct table *new_text_table(const struct comparison *comparison, const char *title)
{
	struct table *table = table_new();

	table_add_column(table, "name", title, 0);
	table_add_column(table, "unit", "", COLUMN_DIM);
	for (guint i = 0; i < comparison->scenarios->len; i++) {
		g_autofree char *name = terminal_safe(comparison_scenario(comparison, i)->name);

		table_add_column(table, "value", name, COLUMN_RIGHT);
		if (i)
			table_add_column(table, "change", "Change", COLUMN_RIGHT);
		if (i && has_intervals(comparison, i))
			table_add_column(table, "verdict", "Sure", 0);
	}
	return table;
}

static void add_text_row(struct table *table, const struct comparison *comparison,
			 const struct comparison_row *row)
{
	table_add(table, cell_text(row->of->name));
	table_add(table, cell_text(row->of->unit));
	for (guint i = 0; i < comparison->scenarios->len; i++) {
		g_autofree char *value = comparison_value_words(row, i);
		g_autofree char *change = comparison_change_words(row, i);

		table_add(table, cell_text(value));
		if (i)
			table_add(table, cell_text(change));
		if (i && has_intervals(comparison, i))
			table_add(table, cell_text(comparison_sure_word(row, i)));
	}
}

static void print_scenarios(const struct comparison *comparison)
{
	size_t width = 0;

	for (guint i = 0; i < comparison->scenarios->len; i++)
		width = MAX(width, strlen(comparison_scenario(comparison, i)->name) + 2);
	for (guint i = 0; i < comparison->scenarios->len; i++) {
		const struct scenario *scenario = comparison_scenario(comparison, i);
		g_autofree char *name = terminal_safe(scenario->name);

		print_labelled(name, MAX(width, text_width(name) + 2), STYLE_PLAIN,
			       intern_printf("%u run%s of %s", scenario->runs,
					     scenario->runs == 1 ? "" : "s",
					     scenario->target ?: "something"));
	}
}

static void print_text(const struct comparison *comparison)
{
	bool estimates = false, intervals = false;

	print_scenarios(comparison);
	for (guint i = 0; i < comparison->rows->len;) {
		const struct stat_place *place = &comparison_row(comparison, i)->of->place;
		g_autofree char *title = comparison_title(comparison, i);
		g_autoptr(Table) table = new_text_table(comparison, title ?: "Total");

		for (; i < comparison->rows->len &&
		       !stat_place_compare(place, &comparison_row(comparison, i)->of->place);
		     i++) {
			add_text_row(table, comparison, comparison_row(comparison, i));
			for (guint j = 0; j < comparison->scenarios->len; j++) {
				estimates |= stat_figure_is_estimate(
					&comparison_row(comparison, i)->cells[j].figure);
				intervals |= j && has_intervals(comparison, j);
			}
		}
		putchar('\n');
		table_print_text(table, 0);
	}
	putchar('\n');
	if (intervals)
		print_labelled(
			"", 0, STYLE_DIM,
			intern_printf(
				"± is the standard deviation of the runs. Sure marks the changes from the first column that it cannot explain, with %d%% confidence in all of them together.",
				DIFF_CONFIDENCE));
	if (estimates)
		print_labelled("", 0, STYLE_DIM, "~ was scaled up from a part of the time.");
	for (guint i = 0; i < comparison->notes->len; i++)
		print_labelled("", 0, STYLE_WARM, comparison->notes->pdata[i]);
}

static struct table *make_record(const struct comparison *comparison,
				 const struct comparison_row *row, size_t scenario)
{
	const struct stat_figure *figure = &row->cells[scenario].figure;
	const struct change *change = &row->cells[scenario].change;
	struct table *table = table_new();

	table_put(table, "scenario", cell_text(comparison_scenario(comparison, scenario)->name));
	table_put(table, "baseline", cell_flag(!scenario));
	stat_put_place(table, &row->of->place);
	table_put(table, "kind", cell_text(row->of->is_event ? "event" : "metric"));
	table_put(table, "name", cell_text(row->of->name));
	table_put(table, "value", cell_real(figure->value));
	table_put(table, "unit", cell_text(*row->of->unit ? row->of->unit : NULL));
	table_put(table, "runs", cell_number(figure->runs));
	table_put(table, "stddev", cell_real(stat_figure_stddev(figure)));
	table_put(table, "counted", cell_percent(figure->runs ? 100 * figure->counted : NAN));
	table_put(table, "difference", cell_real(change->difference.value));
	table_put(table, "difference_low", cell_real(change->difference.low));
	table_put(table, "difference_high", cell_real(change->difference.high));
	table_put(table, "change", cell_percent(change->percent.value));
	table_put(table, "change_low", cell_percent(change->percent.low));
	table_put(table, "change_high", cell_percent(change->percent.high));
	table_put(table, "verdict", cell_text(verdict_name(change->verdict)));
	table_put(table, "judgement", cell_text(comparison_judgement(row, scenario)));
	table_put(table, "reason", cell_text(figure->runs ? NULL : figure->reason));
	return table;
}

static void print_csv(const struct comparison *comparison)
{
	size_t count = comparison->scenarios->len;

	for (guint i = 0; i < comparison->notes->len; i++)
		note("%s", (const char *)comparison->notes->pdata[i]);
	for (size_t i = 0; i < comparison->rows->len * count; i++) {
		g_autoptr(Table) record =
			make_record(comparison, comparison_row(comparison, i / count), i % count);

		table_print_csv(record, !i);
	}
}

static struct json_object *texts_to_json(const GPtrArray *texts)
{
	struct json_object *list = json_object_new_array();

	for (guint i = 0; i < texts->len; i++)
		json_object_array_add(list, cell_to_json(cell_text(texts->pdata[i])));
	return list;
}

static struct json_object *scenario_to_json(const struct scenario *scenario)
{
	struct json_object *object = json_object_new_object();

	json_put(object, "name", cell_text(scenario->name));
	json_object_object_add(object, "files", texts_to_json(scenario->paths));
	json_put(object, "target", cell_text(scenario->target));
	json_put(object, "cpu", cell_text(scenario->cpu));
	json_put(object, "runs", cell_number(scenario->runs));
	return object;
}

static void print_json(const struct comparison *comparison)
{
	struct json_object *document = json_object_new_object();
	struct json_object *scenarios = json_object_new_array();
	struct json_object *rows = json_object_new_array();
	size_t count = comparison->scenarios->len;

	for (size_t i = 0; i < count; i++)
		json_object_array_add(scenarios,
				      scenario_to_json(comparison_scenario(comparison, i)));
	for (size_t i = 0; i < comparison->rows->len * count; i++) {
		g_autoptr(Table) record =
			make_record(comparison, comparison_row(comparison, i / count), i % count);

		json_object_array_add(rows, table_row_to_json(record, 0));
	}
	json_object_object_add(document, "scenarios", scenarios);
	json_put(document, "confidence", cell_number(DIFF_CONFIDENCE));
	json_object_object_add(document, "notes", texts_to_json(comparison->notes));
	json_object_object_add(document, "rows", rows);
	json_print(document);
}

void comparison_print(const struct comparison *comparison, enum format format)
{
	if (format == FORMAT_CSV)
		print_csv(comparison);
	else if (format == FORMAT_JSON)
		print_json(comparison);
	else
		print_text(comparison);
}
