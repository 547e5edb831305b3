// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Each side's mean gets a margin below and one above: the wider of what sampling alone allows and
 * what the spread between its runs shows. The margins of the two sides then add as squares (Zou
 * and Donner's method of variance estimates recovery). See Documentation/reference/methods.md.
 */
#include <math.h>

#include "base/distribution.h"
#include "views/diff/change.h"

struct mean {
	struct measurement of; /* the mean as one measurement */
	double count;
	double spread; /* the variance between the runs; NAN for one run */
	double below;
	double above;
};

static double square(double x)
{
	return x * x;
}

static struct mean average(const struct measurement *runs, size_t count)
{
	struct mean mean = { .count = (double)count };

	for (const struct measurement *run = runs; run < runs + count; run++) {
		mean.of.value += run->value / mean.count;
		mean.of.variance += run->variance / square(mean.count);
		mean.of.step = fmax(mean.of.step, run->step / mean.count);
		mean.of.missing += run->missing;
	}
	for (const struct measurement *run = runs; run < runs + count; run++)
		mean.spread += square(run->value - mean.of.value);
	mean.spread = count > 1 ? mean.spread / (mean.count - 1) : NAN;
	return mean;
}

/* Of the gamma distribution that has this mean and variance. */
static double gamma_bound(double chance, enum tail tail, double mean, double variance)
{
	if (!(mean > 0))
		return 0;
	return variance / mean * gamma_quantile(chance, tail, square(mean) / variance);
}

/* Fay and Feuer's interval of a weighted Poisson count, which holds down to no sample at all. */
static void allow_for_sampling(struct mean *mean, double tail)
{
	const struct measurement *of = &mean->of;
	double more = of->value + of->step;

	if (!of->step)
		return;
	mean->below = of->value - gamma_bound(tail, TAIL_LOWER, of->value, of->variance);
	mean->above =
		gamma_bound(tail, TAIL_UPPER, more, of->variance + square(of->step)) - of->value;
}

/* Welch's t. A lone run is taken to vary as those of the other side do. */
static void allow_for_spread(struct mean means[SIDES], double tail)
{
	double errors[SIDES], freedom = 0, t;

	for (int side = 0; side < SIDES; side++) {
		const struct mean *known = &means[isnan(means[side].spread) ? !side : side];

		errors[side] = known->spread / means[side].count;
		freedom += square(errors[side]) / (known->count - 1);
	}
	if (!(freedom > 0))
		return;
	freedom = fmin(square(errors[BEFORE] + errors[AFTER]) / freedom,
		       means[BEFORE].count + means[AFTER].count - 2);
	t = student_quantile(tail, freedom);
	for (int side = 0; side < SIDES; side++) {
		means[side].below = fmax(means[side].below, t * sqrt(errors[side]));
		means[side].above = fmax(means[side].above, t * sqrt(errors[side]));
	}
}

/* The least r at which top - r * bottom is still within its margin of 0, as in Fieller's theorem.
 */
static double least_ratio(const struct mean *top, const struct mean *bottom)
{
	double room = square(top->of.value) - square(top->below);

	if (room <= 0)
		return 0;
	return room / (top->of.value * bottom->of.value +
		       sqrt(square(bottom->of.value * top->below) + square(bottom->above) * room));
}

static void bound(struct change *change, const struct mean *before, const struct mean *after)
{
	struct interval *difference = &change->difference;

	difference->low = difference->value - hypot(after->below, before->above);
	difference->high = difference->value + hypot(after->above, before->below);
	change->percent.low = 100 * (least_ratio(after, before) - 1);
	change->percent.high = 100 * (1 / least_ratio(before, after) - 1);
	if (difference->low > 0)
		change->verdict = VERDICT_MORE;
	else
		change->verdict = difference->high < 0 ? VERDICT_LESS : VERDICT_UNCLEAR;
}

static struct change estimate(struct mean means[SIDES], double risk)
{
	double before = means[BEFORE].of.value, after = means[AFTER].of.value;
	struct change change = {
		.mean = { before, after },
		.difference = { after - before, NAN, NAN },
		.percent = { 100 * (after / before - 1), NAN, NAN },
	};

	if (means[BEFORE].count + means[AFTER].count == SIDES && !means[BEFORE].of.step &&
	    !means[AFTER].of.step)
		return change;
	for (int side = 0; side < SIDES; side++)
		allow_for_sampling(&means[side], risk / 2);
	allow_for_spread(means, risk / 2);
	for (int side = 0; side < SIDES; side++)
		means[side].above += means[side].of.missing * means[side].of.step;
	bound(&change, &means[BEFORE], &means[AFTER]);
	return change;
}

struct change change_estimate(const struct measurement *runs, const size_t counts[SIDES],
			      double risk)
{
	struct mean means[SIDES] = { average(runs, counts[BEFORE]),
				     average(runs + counts[BEFORE], counts[AFTER]) };

	return estimate(means, risk);
}

struct change change_of_summaries(const struct summary sides[SIDES], double risk)
{
	struct mean means[SIDES];

	for (int side = 0; side < SIDES; side++)
		means[side] = (struct mean){ .of.value = sides[side].mean,
					     .count = (double)sides[side].runs,
					     .spread = square(sides[side].stddev) };
	return estimate(means, risk);
}

const char *verdict_name(enum verdict verdict)
{
	static const char *const names[] = {
		[VERDICT_UNCLEAR] = "unclear",
		[VERDICT_MORE] = "more",
		[VERDICT_LESS] = "less",
	};

	return names[verdict];
}
