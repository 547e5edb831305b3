// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <stdio.h>

#include "base/words.h"
#include "counters/timechart/print.h"
#include "output/table.h"

#define LABEL_WIDTH 15

char *timechart_span_words(const struct timechart *chart)
{
	g_autofree char *elapsed = duration_words(chart->elapsed_ns);

	return g_strdup_printf("%s, read every %g ms", elapsed,
			       (double)chart->interval_ns / NSEC_PER_MSEC);
}

static void print_header(const struct timechart *chart)
{
	g_autofree char *span = timechart_span_words(chart);

	if (chart->command)
		print_labelled("Command", LABEL_WIDTH, STYLE_PLAIN, chart->command);
	print_labelled("Measured", LABEL_WIDTH, STYLE_PLAIN, span);
	for (int measure = 0; measure < MEASURES; measure++) {
		const struct timechart_group *group = &chart->groups[measure];
		g_autofree char *why = timechart_why_not(group);
		g_autofree char *text = group->source ? g_strconcat("from ", group->source, NULL) :
							g_strconcat("not measured: ", why, NULL);

		if (measure != MEASURE_BUSY || chart->sensors[ZIBS_SENSOR_CLOCK].gauge)
			print_labelled(measure_words[measure].title, LABEL_WIDTH,
				       group->source ? STYLE_PLAIN : STYLE_WARM, text);
	}
}

static bool is_power(enum measure measure)
{
	return measure == MEASURE_PACKAGE_POWER || measure == MEASURE_CORE_POWER;
}

static void add_columns(struct table *table, enum measure measure)
{
	static const char *const statistics[] = { "Mean", "Min", "Max" };

	for (size_t i = 0; i < (measure == MEASURE_BUSY ? 1 : G_N_ELEMENTS(statistics)); i++) {
		g_autofree char *title =
			g_strdup_printf("%s\n%s", measure == MEASURE_BUSY ? "Busy" : statistics[i],
					measure_words[measure].unit);

		table_add_column(table, title, NULL, i ? COLUMN_SPARE(3 - i) : 0);
	}
	if (is_power(measure))
		table_add_column(table, "Energy\nJ", NULL, 0);
}

static struct cell figure(enum measure measure, double value)
{
	return measure == MEASURE_FREQUENCY && isfinite(value) ? cell_number(llround(value)) :
								 cell_real(value);
}

static void add_figures(struct table *table, enum measure measure, const struct series *series)
{
	table_add(table, figure(measure, series_mean(series)));
	if (measure == MEASURE_BUSY)
		return;
	table_add(table, figure(measure, series->least));
	table_add(table, figure(measure, series->most));
	if (is_power(measure))
		table_add(table, cell_real(series_joules(series)));
}

/* The measures from @first to @last have series for the same things, if they have any. */
static void print_measures(const struct timechart *chart, const char *title, enum measure first,
			   enum measure last)
{
	g_autoptr(Table) table = table_new();
	const GArray *rows = NULL;

	table_add_column(table, title, NULL, 0);
	for (enum measure measure = first; measure <= last; measure++) {
		if (!chart->groups[measure].source)
			continue;
		rows = chart->groups[measure].series;
		add_columns(table, measure);
	}
	if (!rows)
		return;
	for (guint row = 0; row < rows->len; row++) {
		table_add(table, cell_text(g_array_index(rows, struct series, row).title));
		for (enum measure measure = first; measure <= last; measure++) {
			if (chart->groups[measure].source)
				add_figures(table, measure,
					    &g_array_index(chart->groups[measure].series,
							   struct series, row));
		}
	}
	putchar('\n');
	table_print(table, FORMAT_TEXT);
}

void timechart_print_text(const struct timechart *chart)
{
	print_header(chart);
	print_measures(chart, "Package", MEASURE_PACKAGE_POWER, MEASURE_PACKAGE_POWER);
	print_measures(chart, "Core", MEASURE_CORE_POWER, MEASURE_BUSY);
	print_measures(chart, "Temperature", MEASURE_TEMPERATURE, MEASURE_TEMPERATURE);
	if (!chart->keeps_history)
		puts("\nFor the course over time, add --svg FILE or --csv.");
}
