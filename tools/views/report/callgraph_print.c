// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdio.h>

#include "lib/util.h"
#include "views/report/callgraph_print.h"

static const struct graph_line *line_at(const struct call_graph *graph, size_t index)
{
	return &g_array_index(graph->lines, struct graph_line, index);
}

static struct cell share_cell(const struct call_graph *graph, const struct call_weight *weight,
			      bool of_latency)
{
	return cell_percent(100 * call_weight_by(weight, of_latency) /
			    call_weight_by(&graph->tree->nodes->total, of_latency));
}

static bool has_self(const struct call_graph *graph, const struct graph_line *line)
{
	return !line->depth || graph->query.direction == GRAPH_CALLEES;
}

struct place_in_tree {
	bool has_elder;
	bool has_younger;
};

/* Return: for each line whether it has siblings, for g_free(). */
static struct place_in_tree *find_siblings(const struct call_graph *graph)
{
	struct place_in_tree *places = g_new0(struct place_in_tree, graph->lines->len);
	g_autofree size_t *last_at = g_new(size_t, graph->lines->len); /* by depth */

	for (size_t i = 0; i < graph->lines->len; i++) {
		size_t depth = line_at(graph, i)->depth;

		if (depth && depth <= line_at(graph, i - 1)->depth)
			places[i].has_elder = places[last_at[depth]].has_younger = true;
		last_at[depth] = i;
	}
	return places;
}

/* Only a fork indents, or deep stacks would run off the screen. @margin becomes its children's. */
static char *draw_name(const struct routine *routine, struct place_in_tree place, GString *margin)
{
	const char *fork = place.has_younger ? "|- " : place.has_elder ? "`- " : "";
	char *text = g_strconcat(margin->str, fork, routine->names.symbol ?: FIELD_NO_TEXT,
				 routine->inlined ? " (inlined)" : "", NULL);

	if (*fork)
		g_string_append(margin, place.has_younger ? "|  " : "   ");
	return text;
}

static void add_text_row(struct table *table, const struct call_graph *graph,
			 const struct graph_line *line, const char *name)
{
	table_add(table, share_cell(graph, &line->total, false));
	table_add(table, has_self(graph, line) && line->self.samples ?
				 share_cell(graph, &line->self, false) :
				 cell_text(""));
	if (graph->tree->nodes->total.latency > 0)
		table_add(table, share_cell(graph, &line->total, true));
	table_add(table, cell_text(line->routine->names.dso ?: ""));
	table_add(table, cell_text(name));
}

static struct table *call_graph_text_table(const struct call_graph *graph)
{
	g_autofree struct place_in_tree *places = find_siblings(graph);
	g_autofree size_t *margins = g_new0(size_t, graph->lines->len + 1); /* by depth */
	g_autoptr(GString) margin = g_string_new(NULL);
	struct table *table = table_new();

	table_add_column(table, "Total", NULL, COLUMN_HEAT);
	table_add_column(table, "Self", NULL, 0);
	if (graph->tree->nodes->total.latency > 0)
		table_add_column(table, "Total\nlatency", NULL, COLUMN_HEAT);
	table_add_column(table, "dso", NULL, COLUMN_SHRINKS | COLUMN_DIM);
	table_add_column(table, "symbol", NULL, COLUMN_SHRINKS);
	for (size_t i = 0; i < graph->lines->len; i++) {
		const struct graph_line *line = line_at(graph, i);
		g_autofree char *name = NULL;

		for (size_t column = 0; i && !line->depth && column < table->columns->len; column++)
			table_add(table, cell_text(""));
		name = draw_name(line->routine, places[i],
				 g_string_truncate(margin, margins[line->depth]));
		if (!line->depth)
			g_string_append(margin, "  ");
		margins[line->depth + 1] = margin->len;
		add_text_row(table, graph, line, name);
	}
	return table;
}

void call_graph_print_text(const struct call_graph *graph)
{
	bool callers = graph->query.direction == GRAPH_CALLERS;
	g_autofree char *title =
		g_strdup_printf("%s: %s%s", graph->tree->event->name,
				callers ? "callers; each line called the one it hangs from" :
					  "callees; each line was called by the one it hangs from",
				graph->query.by_latency ? "; ranked by latency" : "");
	g_autoptr(Table) table = NULL;

	if (!graph->lines->len)
		return;
	table = call_graph_text_table(graph);
	putchar('\n');
	print_labelled("", 0, STYLE_BOLD, title);
	putchar('\n');
	table_print_text(table, terminal_width());
}

static void add_data_row(struct table *table, const struct call_graph *graph,
			 const struct graph_line *line)
{
	bool self = has_self(graph, line);

	table_add(table,
		  cell_text(graph->query.direction == GRAPH_CALLERS ? "callers" : "callees"));
	table_add(table, cell_number(line->depth));
	table_add(table, cell_text(line->routine->names.symbol));
	table_add(table, cell_text(line->routine->names.dso));
	table_add(table, cell_flag(line->routine->inlined));
	table_add(table, self ? cell_number(line->self.samples) : cell_null());
	table_add(table, self ? share_cell(graph, &line->self, false) : cell_null());
	table_add(table, cell_number(line->total.samples));
	table_add(table, share_cell(graph, &line->total, false));
	table_add(table, share_cell(graph, &line->total, true));
	table_add(table, cell_text(graph->tree->event->name));
}

struct table *call_graphs_data_table(const struct call_graph *graphs, size_t count)
{
	static const char *const names[] = {
		"graph",   "depth", "symbol",	     "dso",	    "inlined",
		"samples", "share", "total_samples", "total_share", "total_latency_share",
		"event"
	};
	struct table *table = table_new();

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		table_add_column(table, names[i], NULL, 0);
	for (const struct call_graph *graph = graphs; graph < graphs + count; graph++)
		for (size_t i = 0; i < graph->lines->len; i++)
			add_data_row(table, graph, line_at(graph, i));
	return table;
}
