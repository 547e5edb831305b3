/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The part of `zibs report` that is about call stacks: its options, totals and trees. */
#ifndef ZIBS_REPORT_CALLS_H
#define ZIBS_REPORT_CALLS_H

#include "base/option_table.h"
#include "output/document.h"
#include "query/profile/profile.h"
#include "query/stacks/callgraph.h"

struct call_options {
	enum {
		TOTALS_SHOWN,
		TOTALS_WITH_CALLERS, /* for a table that its reader sorts */
		TOTALS_RANK,
		TOTALS_HIDDEN,
	} totals;
	enum {
		TREES_BRIEF,
		TREES_NONE,
		TREES_OF_CALLERS,
		TREE_OF_CALLEES,
	} trees;
	bool has_threshold;
	double threshold_percent;
	const char *callers_of;
	const char *callees_of;
	bool no_inlines;
};

/* It fills in a struct call_options, which starts as zeros. */
extern const struct option_row call_options[];

struct call_graph {
	const struct call_tree *tree;
	struct graph_query query;
	GArray *lines;
};

struct report_calls {
	const struct call_forest *forest; /* the next or the page's; NULL if none is needed */
	struct call_forest own_forest;
	bool totals;
	struct call_graph *graphs;
	size_t graph_count;
	bool brief; /* the trees were not asked for */
	bool alone; /* they were, of some function, and stand for the table */
};

/* Refuses options that these recordings or @query cannot answer. */
int report_calls_check(const struct call_options *options, const struct selection *selection,
		       const struct query *query, struct zibs_error *err);
/*
 * @calls starts as zeros; release it in any case. @flames, unless NULL, is a forest that @scan
 * makes anyway. It spares a second one where that would only give totals.
 */
void report_calls_collect(struct report_calls *calls, struct scan *scan, const struct query *query,
			  const struct call_options *options, bool room_for_trees,
			  const struct call_forest *flames);
/* After the scan. Adds to @profile, which it must outlive. @limit is the most functions. */
int report_calls_conclude(struct report_calls *calls, struct profile *profile,
			  const struct call_options *options, size_t limit, struct zibs_error *err);
void report_calls_release(struct report_calls *calls);

/* @calls must outlive @doc. */
void report_calls_document(struct doc *doc, const struct report_calls *calls);

#endif
