/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Estimates how much a figure differs between two sets of runs, with a confidence interval. */
#ifndef ZIBS_CHANGE_H
#define ZIBS_CHANGE_H

#include <stddef.h>

enum side {
	BEFORE,
	AFTER,
	SIDES,
};

/* A figure of one run, never negative. One that was counted or timed has only a @value. */
struct measurement {
	double value;	 /* if sampled, the sum of what each sample stands for */
	double variance; /* and the sum of the squares of that */
	double step;	 /* what one more sample would add */
	double missing;	 /* at most how many samples were missed */
};

struct interval {
	double value;
	double low; /* both ends are NAN where nothing tells how uncertain the value is */
	double high;
};

enum verdict {
	VERDICT_NONE, /* there is no interval */
	VERDICT_UNCLEAR,
	VERDICT_MORE,
	VERDICT_LESS,
};

struct change {
	double mean[SIDES];
	struct interval difference;
	struct interval percent; /* of the mean before; INFINITY if that is, or may be, 0 */
	enum verdict verdict;
};

/* @runs holds those before, then those after. @risk is the chance that an interval misses. */
struct change change_estimate(const struct measurement *runs, const size_t counts[SIDES],
			      double risk);

/* Of runs that were counted or timed, where only this much is known of them. */
struct summary {
	double mean;
	double stddev; /* NAN for one run */
	size_t runs;
};

struct change change_of_summaries(const struct summary sides[SIDES], double risk);
/* NULL for VERDICT_NONE. */
const char *verdict_name(enum verdict verdict);

#endif
