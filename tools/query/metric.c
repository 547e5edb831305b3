// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "query/metric.h"

#define Z_95 1.959964

/*
 * Wilson's interval. Samples of unequal periods say less than their number suggests, so it takes
 * the number of equal samples that would give the share the same variance.
 */
static double share_bound(struct metric_tallies row, struct metric_tallies total, double side)
{
	double sum = total.of.weighted;
	double p = row.of.weighted / sum;
	double variance = ((1 - p) * (1 - p) * row.per.weighted +
			   p * p * (total.per.weighted - row.per.weighted)) /
			  (sum * sum);
	double n = variance > 0 && p < 1 ? p * (1 - p) / variance : (double)total.of.plain;
	double k = Z_95 * Z_95 / n;
	double bound = (p + k / 2 + side * sqrt(k * p * (1 - p) + k * k / 4)) / (1 + k);

	return isnan(bound) ? NAN : 100 * fmin(fmax(bound, 0), 1);
}

double metric_evaluate(const struct metric *metric, struct metric_tallies row,
		       struct metric_tallies total)
{
	double share = 100 * row.of.weighted / total.of.weighted;

	switch (metric->formula) {
	case FORMULA_COUNT:
		return total.per.plain ? (double)row.of.plain : NAN;
	case FORMULA_ESTIMATE:
		return total.per.plain ? row.of.weighted : NAN;
	case FORMULA_RATE:
		return row.per.plain ? 100 * row.of.weighted / row.per.weighted : NAN;
	case FORMULA_MEAN:
		return row.per.plain ? row.of.weighted / row.per.weighted : NAN;
	case FORMULA_SHARE:
		return share;
	case FORMULA_SHARE_LOW:
		return share_bound(row, total, -1);
	case FORMULA_SHARE_HIGH:
		return share_bound(row, total, 1);
	default:
		return fmax(share - share_bound(row, total, -1),
			    share_bound(row, total, 1) - share);
	}
}
