// SPDX-License-Identifier: GPL-2.0-or-later
/* `zibs bandwidth` as CSV, JSON and AMDuProfPcm's columns. */
#include <math.h>
#include <stdio.h>

#include "base/words.h"
#include "counters/bandwidth/print.h"
#include "lib/count/uncore.h"
#include "output/table.h"

static const char *const verdict_names[] = {
	[VERDICT_NOT_BOUND] = "not-bound",	   [VERDICT_PHASES] = "bound-in-phases",
	[VERDICT_CHANNEL_BOUND] = "channel-bound", [VERDICT_BOUND] = "bound",
	[VERDICT_ABOVE_PEAK] = "above-peak",	   [VERDICT_MAYBE_BOUND] = "maybe-bound",
};

static const char *const peak_source_names[] = {
	[PEAK_GIVEN] = "option",
	[PEAK_CLOCK] = "clock",
	[PEAK_SMBIOS] = "smbios",
};

static const char *const reason_names[] = {
	[ZIBS_FIGURE_STARVED] = "no-counter",
	[ZIBS_FIGURE_SPOILED] = "spoiled",
	[ZIBS_FIGURE_ABSENT] = "no-counter",
};

static struct cell place_cell(int place)
{
	return place == ZIBS_ALL ? cell_null() : cell_number(place);
}

static struct cell figure_cell(const struct bandwidth_row *row, enum bandwidth_metric metric)
{
	double value = row->figures[metric].value;
	bool bytes = metric >= BANDWIDTH_READ_BYTES && metric <= BANDWIDTH_TOTAL_BYTES;

	return bytes && value < 0x1p63 ? cell_number(llround(value)) : cell_real(value);
}

static void put_time(struct table *table, const struct bandwidth_view *view)
{
	table_put(table, "time", cell_time(view->end_ns));
	table_put(table, "elapsed", cell_real(view->elapsed));
	table_put(table, "seconds", cell_real(view->seconds));
}

static void put_row(struct table *table, const struct bandwidth_row *row)
{
	const struct zibs_figure *total = &row->figures[BANDWIDTH_TOTAL];

	table_put(table, "socket", place_cell(row->socket));
	table_put(table, "channel", place_cell(row->channel));
	for (int metric = 0; metric < BANDWIDTH_METRICS; metric++)
		table_put(table, bandwidth_metric_names[metric], figure_cell(row, metric));
	table_put(table, "peak_gb_s", cell_real(row->peak_gb_s));
	table_put(table, "peak_share", cell_percent(row->peak_percent));
	table_put(table, "verdict", cell_text(verdict_names[row->verdict]));
	table_put(table, "bound_share", cell_percent(row->bound_percent));
	table_put(table, "imbalance", cell_real(row->imbalance));
	table_put(table, "imbalanced",
		  isnan(row->imbalance) ? cell_null() :
					  cell_flag(row->imbalance >= IMBALANCE_LIMIT));
	table_put(table, "counted", cell_percent(100 * total->counted));
	table_put(table, "status",
		  cell_text(total->status == ZIBS_FIGURE_MEASURED ? "measured" : "not measured"));
	table_put(table, "reason", cell_text(reason_names[total->status]));
}

static void put_method(struct table *table, const struct bandwidth_view *view)
{
	table_put(table, "approximate", cell_flag(view->layout->doubt));
	table_put(table, "source", cell_text(source_name(view->layout->source)));
	table_put(table, "counters", cell_text(zibs_bank_name(view->layout->memory_bank)));
	table_put(table, "peak_source", cell_text(peak_source_names[view->peak_source]));
}

void bandwidth_print_csv(const struct bandwidth_view *view, bool first)
{
	for_each_row(row, view) {
		g_autoptr(Table) table = table_new();
		const char *scope = bandwidth_is_socket(row) ? "socket" : "channel";

		put_time(table, view);
		table_put(table, "scope", cell_text(row->socket == ZIBS_ALL ? "machine" : scope));
		put_row(table, row);
		put_method(table, view);
		table_print_csv(table, first && row == bandwidth_machine(view));
	}
}

static struct json_object *row_to_json(const struct bandwidth_view *view,
				       const struct bandwidth_row *row)
{
	g_autoptr(Table) table = table_new();

	if (row == bandwidth_machine(view)) {
		put_time(table, view);
		put_method(table, view);
	}
	put_row(table, row);
	return table_row_to_json(table, 0);
}

void bandwidth_print_json(const struct bandwidth_view *view)
{
	struct json_object *document = row_to_json(view, bandwidth_machine(view));
	struct json_object *sockets = json_object_new_array();
	struct json_object *channels = NULL;

	json_object_object_add(document, "sockets", sockets);
	for_each_row(row, view) {
		if (bandwidth_is_socket(row)) {
			struct json_object *socket = row_to_json(view, row);

			channels = json_object_new_array();
			json_object_object_add(socket, "channels", channels);
			json_object_array_add(sockets, socket);
		} else if (row->channel != ZIBS_ALL) {
			json_object_array_add(channels, row_to_json(view, row));
		}
	}
	if (view->whole_run)
		json_print(document);
	else
		json_print_line(document);
}

void bandwidth_print_uprof(const struct bandwidth_view *view, bool first)
{
	const struct bandwidth_row *machine = bandwidth_machine(view);
	g_autoptr(Table) table = table_new();

	table_put(table, "Total Mem Bw (GB/s)", figure_cell(machine, BANDWIDTH_TOTAL));
	table_put(table, "Total Mem RdBw (GB/s)", figure_cell(machine, BANDWIDTH_READ));
	table_put(table, "Total Mem WrBw (GB/s)", figure_cell(machine, BANDWIDTH_WRITE));
	if (first)
		puts("DF METRICS\nSystem (Aggregated)");
	table_print_csv(table, first);
}
