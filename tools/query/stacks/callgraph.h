/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Views of a call tree: the callers or the callees of some functions, or all of it from the top. */
#ifndef ZIBS_CALLGRAPH_H
#define ZIBS_CALLGRAPH_H

#include "query/stacks/calltree.h"

enum graph_direction {
	GRAPH_CALLERS,
	GRAPH_CALLEES,
};

struct graph_query {
	enum graph_direction direction;
	/* A name or a pattern. NULL gives the callers of each function, or the whole tree's
	 * callees. */
	const char *pattern;
	enum weight weight;
	bool by_total;	       /* rank the functions by their totals, not by their own samples */
	size_t function_limit; /* 0 for all */
	size_t depth_limit;    /* 0 for none */
	double least_share;    /* of the event, from 0 to 1, that a line must have */
	double least_part;     /* and of its function's total */
};

struct graph_line {
	const struct routine *routine;
	size_t depth; /* 0 starts a function's tree; the parent is the last line with one less */
	struct call_weight total;
	struct call_weight self; /* not of a caller */
};

/*
 * A sample counts once in a function's tree, at the outermost of its calls in that stack.
 * Return: struct graph_line, depth first and the heaviest first.
 */
GArray *call_graph_lines(const struct call_tree *tree, const struct graph_query *query);

#endif
