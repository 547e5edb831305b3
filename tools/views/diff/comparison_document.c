// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "counters/stat/document.h"
#include "views/diff/comparison_document.h"
#include "views/diff/diff.h"

/* NULL unless @row starts a place that needs a title. */
static char *title_of(const struct comparison *comparison, size_t row)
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
	number = stat_figure_words(figure, row->of->unit, row->of->is_event);
	spread = stat_spread_words(figure);
	return g_strconcat(number, *spread ? " " : "", spread, NULL);
}

char *comparison_change_words(const struct comparison_row *row, size_t scenario)
{
	const struct change *change = &row->cells[scenario].change;

	if (row->cells[scenario].incomparable)
		return g_strdup("not comparable");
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

static void add_scenarios(struct doc *document, const struct comparison *comparison)
{
	struct doc *list = doc_list(document, "scenarios");

	for (guint i = 0; i < comparison->scenarios->len; i++) {
		const struct scenario *scenario = comparison_scenario(comparison, i);
		struct doc *section = doc_section(list, NULL);
		struct doc *files;

		doc_value(section, "name", cell_text(scenario->name));
		files = doc_list(section, "files");
		for (guint j = 0; j < scenario->paths->len; j++)
			doc_value(files, NULL, cell_text(scenario->paths->pdata[j]));
		doc_value(section, "target", cell_text(scenario->target));
		doc_value(section, "cpu", cell_text(scenario->cpu));
		doc_value(section, "runs", cell_number(scenario->runs));
		doc_fact(document, scenario->name, STYLE_PLAIN, "%u run%s of %s", scenario->runs,
			 scenario->runs == 1 ? "" : "s", scenario->target ?: "something");
	}
}

static void put_cell(struct doc *line, const struct comparison *comparison,
		     const struct comparison_row *row, size_t scenario)
{
	const struct stat_figure *figure = &row->cells[scenario].figure;
	const struct change *change = &row->cells[scenario].change;
	const char *name = comparison_scenario(comparison, scenario)->name;
	g_autofree char *value_words = comparison_value_words(row, scenario);
	g_autofree char *change_words = comparison_change_words(row, scenario);

	doc_value(line, "scenario", cell_text(name));
	doc_value(line, "baseline", cell_flag(!scenario));
	stat_put_place(line, &row->of->place);
	doc_value(line, "kind", cell_text(row->of->is_event ? "event" : "metric"));
	doc_value(line, "name", cell_text(row->of->name));
	doc_put_words(line, "value", name, COLUMN_RIGHT, cell_real(figure->value), "%s",
		      value_words);
	doc_value(line, "unit", cell_text(*row->of->unit ? row->of->unit : NULL));
	doc_value(line, "runs", cell_number(figure->runs));
	doc_value(line, "stddev", cell_real(stat_figure_stddev(figure)));
	doc_value(line, "counted", cell_percent(figure->runs ? 100 * figure->counted : NAN));
	doc_value(line, "difference", cell_real(change->difference.value));
	doc_value(line, "difference_low", cell_real(change->difference.low));
	doc_value(line, "difference_high", cell_real(change->difference.high));
	doc_put_words(line, "change", scenario ? "Change" : NULL, COLUMN_RIGHT,
		      cell_percent(change->percent.value), "%s", change_words);
	doc_value(line, "change_low", cell_percent(change->percent.low));
	doc_value(line, "change_high", cell_percent(change->percent.high));
	doc_put_words(line, "verdict",
		      scenario && has_intervals(comparison, scenario) ? "Sure" : NULL, 0,
		      cell_text(verdict_name(change->verdict)), "%s",
		      comparison_sure_word(row, scenario));
	doc_value(line, "judgement", cell_text(comparison_judgement(row, scenario)));
	doc_value(line, "reason", cell_text(figure->runs ? NULL : figure->reason));
	doc_value(line, "comparable", cell_flag(!row->cells[scenario].incomparable));
}

/* People see the scenarios side by side. Programs get a row for each. */
static void add_row(struct doc *table, const char *title, const struct comparison *comparison,
		    const struct comparison_row *row)
{
	struct doc *line = doc_row(table, ROW_DATA);

	doc_put(line, NULL, title, 0, cell_text(row->of->name));
	doc_put(line, NULL, "", COLUMN_DIM, cell_text(row->of->unit));
	for (guint i = 0; i < comparison->scenarios->len; i++) {
		if (i && !doc_is_for_people(table))
			line = doc_row(table, ROW_DATA);
		put_cell(line, comparison, row, i);
	}
}

static void explain_marks(struct doc *document, const struct comparison *comparison)
{
	bool estimates = false, intervals = false;

	for (guint j = 0; j < comparison->scenarios->len; j++) {
		intervals |= j && has_intervals(comparison, j);
		for (guint i = 0; i < comparison->rows->len; i++)
			estimates |= stat_figure_is_estimate(
				&comparison_row(comparison, i)->cells[j].figure);
	}
	doc_break(document);
	if (intervals)
		doc_paragraph(
			document, STYLE_DIM,
			"± is the standard deviation of the runs. Sure marks the changes from the first column that it cannot explain, with %d%% confidence in all of them together.",
			DIFF_CONFIDENCE);
	if (estimates)
		doc_paragraph(document, STYLE_DIM, "~ was scaled up from a part of the time.");
}

void comparison_document(struct doc *document, const struct comparison *comparison)
{
	g_autofree char *title = NULL;
	struct doc *table;

	add_scenarios(document, comparison);
	doc_value(document, "confidence", cell_number(DIFF_CONFIDENCE));
	table = doc_table(document, "rows");
	for (guint i = 0; i < comparison->rows->len; i++) {
		char *new_title = title_of(comparison, i);

		if (new_title) {
			g_free(title);
			title = new_title;
			table = doc_table(document, "rows");
		}
		add_row(table, title ?: "Total", comparison, comparison_row(comparison, i));
	}
	explain_marks(document, comparison);
	doc_add_notes(document, comparison->notes);
}
