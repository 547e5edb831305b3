/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Compares saved results of `zibs stat`: each scenario against the first. */
#ifndef ZIBS_STAT_COMPARISON_H
#define ZIBS_STAT_COMPARISON_H

#include "counters/stat/saved.h"
#include "views/diff/change.h"

struct comparison_cell {
	struct stat_figure figure; /* no runs if the scenario lacks it */
	struct change change;	   /* NANs for the first scenario, and where a side is missing */
	bool incomparable;	   /* its CPU counts something else than the first's does */
};

struct comparison_row {
	const struct saved_figure *of;
	struct comparison_cell cells[]; /* by scenario */
};

struct comparison {
	GPtrArray *scenarios;
	GPtrArray *rows; /* by place, and then as they were saved */
	GArray *notes;	 /* of struct note */
};

void comparison_init(struct comparison *comparison);
void comparison_release(struct comparison *comparison);
/* Adds a scenario, of the runs in all these files. The paths must outlive it. */
int comparison_add(struct comparison *comparison, const char *const *paths, size_t count,
		   struct zibs_error *err);
/* @names is a list of the metrics and events to compare, or NULL for all that were asked for. */
int comparison_build(struct comparison *comparison, const char *names, struct zibs_error *err);
/* By how many percent it is worse at the least; NAN without an interval. Unless lower is known to
 * be worse, higher is. */
double comparison_least_loss(const struct comparison_row *row, size_t scenario);
/* "better" or "worse" if it surely changed and one way is known to be worse; else NULL. */
const char *comparison_judgement(const struct comparison_row *row, size_t scenario);

static inline const struct scenario *comparison_scenario(const struct comparison *comparison,
							 size_t index)
{
	return comparison->scenarios->pdata[index];
}

static inline const struct comparison_row *comparison_row(const struct comparison *comparison,
							  size_t index)
{
	return comparison->rows->pdata[index];
}

#endif
