// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdio.h>

#include "views/report/calls_print.h"
#include "views/report/print.h"

static void print_preamble(const struct profile *profile)
{
	report_print_header(profile);
	for (size_t i = 0; i < profile->event_count; i++) {
		g_autofree char *title = report_title(&profile->events[i]);

		putchar('\n');
		print_labelled("", 0, STYLE_BOLD, title);
		report_print_notes(profile, &profile->events[i], FORMAT_TEXT);
	}
}

void report_calls_print_text(const struct report_calls *calls)
{
	bool any = false;

	if (calls->alone)
		print_preamble(calls->profile);
	for (size_t i = 0; i < calls->graph_count; i++) {
		call_graph_print_text(&calls->graphs[i]);
		any |= calls->graphs[i].lines->len;
	}
	if (!calls->brief || !any)
		return;
	putchar('\n');
	print_wrapped(
		STYLE_DIM,
		"These are the nearest callers of the hottest functions. For more: -g, -g caller, --children, --callers FUNCTION, --callees FUNCTION.",
		0);
}

void report_calls_print_csv(const struct report_calls *calls)
{
	g_autoptr(Table) table = call_graphs_data_table(calls->graphs, calls->graph_count);

	for (size_t i = 0; i < calls->profile->event_count; i++)
		report_print_notes(calls->profile, &calls->profile->events[i], FORMAT_CSV);
	table_print(table, FORMAT_CSV);
}

void report_calls_put_json(const struct report_calls *calls, struct json_object *document)
{
	g_autoptr(Table) table = call_graphs_data_table(calls->graphs, calls->graph_count);

	if (calls->graph_count)
		json_object_object_add(document, "calls", table_to_json(table));
}
