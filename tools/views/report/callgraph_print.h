/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The callers or callees of functions, as trees in text and as rows with a depth in CSV and JSON.
 */
#ifndef ZIBS_REPORT_CALLGRAPH_PRINT_H
#define ZIBS_REPORT_CALLGRAPH_PRINT_H

#include "output/table.h"
#include "query/stacks/callgraph.h"

struct call_graph {
	const struct call_tree *tree;
	struct graph_query query;
	GArray *lines;
};

void call_graph_print_text(const struct call_graph *graph);
/* One table for all. */
struct table *call_graphs_data_table(const struct call_graph *graphs, size_t count);

#endif
