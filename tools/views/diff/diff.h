/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Compares the recordings of two sides, in absolute figures. */
#ifndef ZIBS_DIFF_H
#define ZIBS_DIFF_H

#include "query/profile/profile.h"
#include "views/diff/change.h"

/* The chance, in percent, that any interval misses: of the rows', and of the totals'. */
#define DIFF_ROWS_RISK 2
#define DIFF_TOTALS_RISK 1
#define DIFF_CONFIDENCE (100 - DIFF_ROWS_RISK - DIFF_TOTALS_RISK)
#define DIFF_MAX_KEYS (PROFILE_MAX_KEYS - 2) /* the latencies are keys too */

struct diff_query {
	const struct input *inputs[SIDES];
	size_t counts[SIDES];
	struct field_list keys;
	const char *event; /* these three may be NULL */
	const struct where *where;
	const char *symfs;
	void (*progress)(uint64_t done, uint64_t total);
};

struct diff_row {
	const uint64_t *key; /* as in a struct row; NULL for a total */
	uint64_t samples[SIDES];
	struct change change;
	double typical; /* latency of its samples; 1 in a figure that is no latency */
};

enum figure_kind {
	FIGURE_ELAPSED_TIME,
	FIGURE_CPU_TIME,
	FIGURE_PERIODS, /* what its event's periods count */
	FIGURE_MISS_LATENCY,
	FIGURE_FETCH_LATENCY,
};

struct figure {
	enum figure_kind kind;
	const struct zibs_event *event; /* NULL for a time of the whole run, which has no rows */
	char *spoiled;			/* why it has no values, or NULL */
	struct diff_row total;
	struct diff_row *rows; /* the clear changes first, then by the size of the difference */
	size_t row_count;
	struct map sums;
	struct measurement *runs; /* of the total */
};

struct diff {
	const struct diff_query *query;
	GPtrArray *figures;		/* of struct figure */
	const struct zibs_event *timer; /* the first run's, beside IBS Op, if it gives a figure */
};

/* Refuses unlike recordings. @query must outlive the diff. Release it after a failure too. */
int diff_build(struct diff *diff, const struct diff_query *query, struct zibs_error *err);
void diff_release(struct diff *diff);

static inline size_t diff_run_count(const struct diff_query *query)
{
	return query->counts[BEFORE] + query->counts[AFTER];
}

/* The runs are numbered through both sides. */
static inline const struct input *diff_run(const struct diff_query *query, size_t run)
{
	return run < query->counts[BEFORE] ? &query->inputs[BEFORE][run] :
					     &query->inputs[AFTER][run - query->counts[BEFORE]];
}

/* How many of the runs have a timer beside IBS Op. */
size_t diff_timed_runs(const struct diff_query *query);

static inline struct figure *diff_figure(const struct diff *diff, size_t index)
{
	return g_ptr_array_index(diff->figures, index);
}

/* Whether it counts work, which equal runs repeat, as they do not repeat times and latencies. */
bool diff_figure_counts_work(const struct figure *figure);
/* Whether the row is large enough to fail a gate, and has surely grown by over @percent. */
bool diff_row_fails(const struct figure *figure, const struct diff_row *row, double percent);

#endif
