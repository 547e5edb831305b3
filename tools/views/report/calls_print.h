/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The trees of callers and callees that a report shows. */
#ifndef ZIBS_REPORT_CALLS_PRINT_H
#define ZIBS_REPORT_CALLS_PRINT_H

#include "query/profile/profile.h"
#include "views/report/callgraph_print.h"

struct report_calls {
	const struct profile *profile;
	const struct call_forest *forest; /* the next or the page's; NULL if none is needed */
	struct call_forest own_forest;
	bool totals;
	struct call_graph *graphs;
	size_t graph_count;
	bool brief; /* the trees were not asked for */
	bool alone; /* they were, of some function, and stand for the table */
};

void report_calls_print_text(const struct report_calls *calls);
void report_calls_print_csv(const struct report_calls *calls);
void report_calls_put_json(const struct report_calls *calls, struct json_object *document);

#endif
