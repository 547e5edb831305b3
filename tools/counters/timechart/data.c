// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdio.h>

#include "counters/timechart/print.h"
#include "output/cell.h"

static void print_csv_header(const struct timechart *chart)
{
	fputs("time_s,interval_s", stdout);
	for (int measure = 0; measure < MEASURES; measure++) {
		for_each_series(series, &chart->groups[measure])
			printf(",%s", series->name);
	}
	putchar('\n');
}

void timechart_print_csv_row(const struct timechart *chart)
{
	if (chart->intervals == 1)
		print_csv_header(chart);
	printf("%.6f,%.6f", (double)chart->elapsed_ns / NSEC_PER_SEC,
	       (double)chart->length_ns / NSEC_PER_SEC);
	for (int measure = 0; measure < MEASURES; measure++) {
		for_each_series(series, &chart->groups[measure]) {
			char text[CELL_MAX_BYTES];

			printf(",%.*s",
			       (int)(cell_spell(cell_real(series->value), FORMAT_CSV, text) - text),
			       text);
		}
	}
	putchar('\n');
}

static struct json_object *series_to_json(enum measure measure, const struct series *series)
{
	struct json_object *object = json_object_new_object();

	json_put(object, "name", cell_text(series->name));
	json_put(object, "socket", series->socket < 0 ? cell_null() : cell_number(series->socket));
	if (series->core >= 0)
		json_put(object, "core", cell_number(series->core));
	if (series->label)
		json_put(object, "sensor", cell_text(series->label));
	json_put(object, "mean", cell_real(series_mean(series)));
	json_put(object, "min", cell_real(series->least));
	json_put(object, "max", cell_real(series->most));
	if (measure <= MEASURE_CORE_POWER)
		json_put(object, "joules", cell_real(series_joules(series)));
	return object;
}

static struct json_object *group_to_json(enum measure measure, const struct timechart_group *group)
{
	g_autofree char *why = group->source ? NULL : timechart_why_not(group);
	struct json_object *object = json_object_new_object();
	struct json_object *list = json_object_new_array();

	json_put(object, "source", cell_text(group->source));
	json_put(object, "not_measured", cell_text(why));
	for_each_series(series, group)
		json_object_array_add(list, series_to_json(measure, series));
	json_object_object_add(object, "series", list);
	return object;
}

struct interval_cursor {
	const struct timechart *chart;
	guint index;
};

static struct json_object *next_interval(void *arg)
{
	struct interval_cursor *cursor = arg;
	const struct timechart *chart = cursor->chart;
	const uint64_t *ends = (const uint64_t *)chart->ends->data;
	guint index = cursor->index++;
	struct json_object *object;

	if (index >= chart->ends->len)
		return NULL;
	object = json_object_new_object();
	json_put(object, "time_s", cell_real((double)ends[index] / NSEC_PER_SEC));
	json_put(object, "interval_s",
		 cell_real((double)(ends[index] - (index ? ends[index - 1] : 0)) / NSEC_PER_SEC));
	for (int measure = 0; measure < MEASURES; measure++) {
		for_each_series(series, &chart->groups[measure])
			json_put(object, series->name,
				 cell_real(g_array_index(series->history, float, index)));
	}
	return object;
}

void timechart_print_json(const struct timechart *chart)
{
	struct json_object *document = json_object_new_object();

	json_put(document, "command", cell_text(chart->command));
	json_put(document, "elapsed_s", cell_real((double)chart->elapsed_ns / NSEC_PER_SEC));
	json_put(document, "late_intervals", cell_number(chart->late_intervals));
	for (int measure = 0; measure < MEASURES; measure++)
		json_object_object_add(document, measure_words[measure].key,
				       group_to_json(measure, &chart->groups[measure]));
	json_print_with_array(document, "intervals", next_interval,
			      &(struct interval_cursor){ chart, 0 });
}
