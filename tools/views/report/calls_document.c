// SPDX-License-Identifier: GPL-2.0-or-later
/* The callers or callees of functions: trees for people, and rows with a depth for programs. */
#include "views/report/calls.h"

static struct cell share_cell(const struct call_graph *graph, const struct call_weight *weight,
			      enum weight of)
{
	return cell_percent(100 * weight_in(weight, of) /
			    weight_in(&graph->tree->nodes->total, of));
}

static void put_line(struct doc *row, const struct call_graph *graph, const struct graph_line *line)
{
	const struct routine *routine = line->routine;
	bool callers = graph->query.direction == GRAPH_CALLERS;
	bool has_self = !line->depth || !callers;
	bool shows_self = has_self && (call_weight_is_some(&line->self) || !doc_is_for_people(row));
	/* People see time in place of ops, unless they asked for ops. */
	bool timed = graph->tree->nodes->total.time > 0 && graph->query.weight != WEIGHT_PERIOD;
	enum weight time = time_weight(graph->tree->event);
	g_autofree char *marked =
		routine->inlined && doc_is_for_people(row) ?
			g_strconcat(routine->names.symbol ?: FIELD_NO_TEXT, " (inlined)", NULL) :
			NULL;

	doc_value(row, "graph", cell_text(callers ? "callers" : "callees"));
	doc_value(row, "depth", cell_number(line->depth));
	doc_value(row, "symbol", cell_text(routine->names.symbol));
	doc_put(row, NULL, "symbol",
		COLUMN_PLACE(4) | COLUMN_SHRINKS | COLUMN_UNKNOWN | COLUMN_TREE,
		cell_text(marked ?: routine->names.symbol));
	doc_put(row, "dso", "dso", COLUMN_PLACE(3) | COLUMN_SHRINKS | COLUMN_DIM | COLUMN_SPARSE,
		cell_text(routine->names.dso));
	doc_value(row, "inlined", cell_flag(routine->inlined));
	doc_value(row, "samples", has_self ? cell_number(line->self.samples) : cell_null());
	doc_put(row, "share", timed ? NULL : "Self", COLUMN_PLACE(1) | COLUMN_SPARSE,
		shows_self ? share_cell(graph, &line->self, WEIGHT_PERIOD) : cell_null());
	doc_value(row, "total_samples", cell_number(line->total.samples));
	doc_put(row, "total_share", timed ? NULL : "Total", COLUMN_HEAT,
		share_cell(graph, &line->total, WEIGHT_PERIOD));
	doc_put(row, "total_latency_share",
		graph->tree->nodes->total.latency > 0 ? "Total\nlatency" : NULL,
		COLUMN_PLACE(2) | COLUMN_HEAT, share_cell(graph, &line->total, WEIGHT_LATENCY));
	doc_value(row, "event", cell_text(graph->tree->event->name));
	doc_put(row, "time_share", timed ? "Self\ntime" : NULL, COLUMN_PLACE(1) | COLUMN_SPARSE,
		shows_self ? share_cell(graph, &line->self, time) : cell_null());
	doc_put(row, "total_time_share", timed ? "Total\ntime" : NULL, COLUMN_HEAT,
		share_cell(graph, &line->total, time));
}

static void add_lines(struct doc *table, const void *arg)
{
	const struct call_graph *graph = arg;

	for (size_t i = 0; i < graph->lines->len; i++) {
		const struct graph_line *line = &g_array_index(graph->lines, struct graph_line, i);

		put_line(doc_tree_row(table, line->depth), graph, line);
	}
}

static void add_graph(struct doc *doc, const struct call_graph *graph)
{
	static const struct routine no_routine;
	struct doc *table;

	if (graph->lines->len)
		doc_title(doc, "%s: %s%s", graph->tree->event->name,
			  graph->query.direction == GRAPH_CALLERS ?
				  "callers; each line called the one it hangs from" :
				  "callees; each line was called by the one it hangs from",
			  graph->query.weight == WEIGHT_LATENCY ? "; ranked by latency" : "");
	table = doc_table(doc, "calls");
	put_line(doc_row(table, ROW_TEMPLATE), graph,
		 &(struct graph_line){ .routine = &no_routine });
	doc_stream(table, add_lines, graph, sizeof(*graph));
	doc_drop_if_empty(table);
}

void report_calls_document(struct doc *doc, const struct report_calls *calls)
{
	bool any = false;

	for (size_t i = 0; i < calls->graph_count; i++) {
		add_graph(doc, &calls->graphs[i]);
		any |= calls->graphs[i].lines->len;
	}
	if (!calls->brief || !any)
		return;
	doc_break(doc);
	doc_paragraph(
		doc, STYLE_DIM,
		"These are the nearest callers of the hottest functions. For more: -g, -g caller, --children, --callers FUNCTION, --callees FUNCTION.");
}
