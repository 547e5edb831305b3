// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>
#include <math.h>

#include "base/intern.h"
#include "base/words.h"
#include "counters/timechart/document.h"

#define HEADER_MARGIN 15
#define TIME_DECIMALS 6

char *timechart_span_words(const struct timechart *chart)
{
	g_autofree char *elapsed = duration_words(chart->elapsed_ns);

	return g_strdup_printf("%s, read every %g ms", elapsed,
			       (double)chart->interval_ns / NSEC_PER_MSEC);
}

static struct doc *add_interval(struct doc *table, uint64_t end_ns, uint64_t length_ns)
{
	struct doc *row = doc_row(table, ROW_DATA);

	doc_value(row, "time_s", cell_decimals((double)end_ns / NSEC_PER_SEC, TIME_DECIMALS));
	doc_value(row, "interval_s",
		  cell_decimals((double)length_ns / NSEC_PER_SEC, TIME_DECIMALS));
	return row;
}

void timechart_interval_document(struct doc *document, const struct timechart *chart)
{
	struct doc *row =
		add_interval(doc_table(document, "intervals"), chart->elapsed_ns, chart->length_ns);

	doc_set_interval(document, chart->intervals > 1);
	for (int measure = 0; measure < MEASURES; measure++) {
		for_each_series(series, &chart->groups[measure])
			doc_value(row, series->name, cell_real(series->value));
	}
}

static void add_history(struct doc *table, const void *arg)
{
	const struct timechart *chart = arg;
	const uint64_t *ends = (const uint64_t *)chart->ends->data;

	for (guint i = 0; i < chart->ends->len; i++) {
		struct doc *row = add_interval(table, ends[i], ends[i] - (i ? ends[i - 1] : 0));

		for (int measure = 0; measure < MEASURES; measure++) {
			for_each_series(series, &chart->groups[measure])
				doc_value(row, series->name,
					  cell_real(g_array_index(series->history, float, i)));
		}
	}
}

static void put_statistic(struct doc *row, enum measure measure, const char *name,
			  const char *title, unsigned int flags, double value)
{
	bool whole = measure == MEASURE_FREQUENCY && isfinite(value) && doc_is_for_people(row);

	doc_put(row, name,
		title ? intern_printf("%s\n%s", title, measure_words[measure].unit) : NULL, flags,
		whole ? cell_number(llround(value)) : cell_real(value));
}

static void put_statistics(struct doc *row, enum measure measure, const struct series *series)
{
	bool busy = measure == MEASURE_BUSY;

	put_statistic(row, measure, "mean", busy ? "Busy" : "Mean", 0, series_mean(series));
	put_statistic(row, measure, "min", busy ? NULL : "Min", COLUMN_SPARE(2), series->least);
	put_statistic(row, measure, "max", busy ? NULL : "Max", COLUMN_SPARE(1), series->most);
	if (measure == MEASURE_PACKAGE_POWER || measure == MEASURE_CORE_POWER)
		doc_put(row, "joules", "Energy\nJ", 0, cell_real(series_joules(series)));
}

/* Where its readings came from and, for programs, its series. */
static void add_measure(struct doc *document, const struct timechart *chart, enum measure measure)
{
	const struct timechart_group *group = &chart->groups[measure];
	g_autofree char *why = group->source ? NULL : timechart_why_not(group);
	bool implied = measure == MEASURE_BUSY && !chart->sensors[ZIBS_SENSOR_CLOCK].gauge;
	struct doc *section = doc_section(document, measure_words[measure].key);
	struct doc *table;

	doc_put_words(section, "source", implied ? NULL : measure_words[measure].title, 0,
		      cell_styled(cell_text(group->source), why ? STYLE_WARM : STYLE_PLAIN),
		      why ? "not measured: %s" : "from %s", why ?: group->source);
	doc_value(section, "not_measured", cell_text(why));
	if (doc_is_for_people(document))
		return;
	table = doc_table(section, "series");
	for_each_series(series, group) {
		struct doc *row = doc_row(table, ROW_DATA);

		doc_value(row, "name", cell_text(series->name));
		doc_value(row, "socket",
			  series->socket < 0 ? cell_null() : cell_number(series->socket));
		if (series->core >= 0)
			doc_value(row, "core", cell_number(series->core));
		if (series->label)
			doc_value(row, "sensor", cell_text(series->label));
		put_statistics(row, measure, series);
	}
}

/*
 * People see the measures from @first to @last side by side. Those that have any series have them
 * for the same things.
 */
static void add_side_by_side(struct doc *document, const struct timechart *chart, const char *title,
			     enum measure first, enum measure last)
{
	struct doc *table = doc_table(document, NULL);

	for (guint i = 0;; i++) {
		struct doc *row = NULL;

		for (enum measure measure = first; measure <= last; measure++) {
			const struct timechart_group *group = &chart->groups[measure];
			const struct series *series;

			if (!group->source || i >= group->series->len)
				continue;
			series = &g_array_index(group->series, struct series, i);
			if (!row) {
				row = doc_row(table, ROW_DATA);
				doc_put(row, NULL, title, 0, cell_text(series->title));
			}
			put_statistics(row, measure, series);
		}
		if (!row)
			return;
	}
}

static void add_figures(struct doc *document, const struct timechart *chart)
{
	g_autofree char *span = timechart_span_words(chart);

	doc_set_margin(document, HEADER_MARGIN);
	doc_put(document, "command", chart->command ? "Command" : NULL, 0,
		cell_text(chart->command));
	doc_put_words(document, "elapsed_s", "Measured", 0,
		      cell_real((double)chart->elapsed_ns / NSEC_PER_SEC), "%s", span);
	doc_value(document, "late_intervals", cell_number(chart->late_intervals));
	for (int measure = 0; measure < MEASURES; measure++)
		add_measure(document, chart, measure);
	add_side_by_side(document, chart, "Package", MEASURE_PACKAGE_POWER, MEASURE_PACKAGE_POWER);
	add_side_by_side(document, chart, "Core", MEASURE_CORE_POWER, MEASURE_BUSY);
	add_side_by_side(document, chart, "Temperature", MEASURE_TEMPERATURE, MEASURE_TEMPERATURE);
	doc_break(document);
	if (!chart->keeps_history)
		doc_paragraph(document, STYLE_PLAIN,
			      "For the course over time, add --svg FILE or --csv.");
	else if (!doc_is_for_people(document))
		doc_stream(doc_table(document, "intervals"), add_history, chart, sizeof(*chart));
}

void timechart_document(struct doc *document, const struct timechart *chart)
{
	if (!doc_is_flat(document))
		add_figures(document, chart);
	doc_expect_notes(document, NULL);
	if (chart->late_intervals)
		doc_note(
			document, "late_intervals",
			"%" PRIu64 " of %" PRIu64
			" intervals lasted twice as long as asked or more; their values are means over that time.",
			chart->late_intervals, chart->intervals);
}
