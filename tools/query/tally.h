/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The tallies that one event's metrics need. A sample is not added to each of them: it goes to one
 * bin, whose key says which conditions it meets, and the bins are added to the tallies at the end.
 */
#ifndef ZIBS_TALLY_H
#define ZIBS_TALLY_H

#include "query/metric.h"
#include "query/weight.h"
#include "query/where.h"

#define TALLY_MAX 32
#define METRIC_MAX 48
#define ROUGH_BELOW 10 /* samples in a denominator, or behind a mean or a percentile */

struct planned_metric {
	const struct metric *metric;
	uint8_t of; /* indexes of tallies */
	uint8_t per;
};

struct tally_plan {
	enum zibs_event_kind kind;
	uint8_t time; /* the tally of the timer's samples, or 0 if no metric needs them */
	size_t count;
	struct tally_spec specs[TALLY_MAX];
	struct where *conditions[TALLY_MAX];
	size_t summing_count;
	struct {
		uint8_t tally;
		enum zibs_field field;
	} summing[TALLY_MAX]; /* the tallies that sum a field, where the others count samples */
	size_t metric_count;
	struct planned_metric metrics[METRIC_MAX];
};

/* Tally 0 counts every sample of the event itself. */
void tally_plan_init(struct tally_plan *plan, const struct metric *metrics,
		     enum zibs_event_kind kind);
void tally_plan_release(struct tally_plan *plan);
/* NULL if the event has no metric of this name. */
const struct planned_metric *tally_plan_find(const struct tally_plan *plan, const char *name);
/* Return: a bit for each tally whose condition the resolver's sample meets. */
uint32_t tally_plan_test(const struct tally_plan *plan, struct resolver *resolver);

/* How many sums a bin needs: a plain and a weighted one for the samples, and for each field. */
static inline size_t tally_plan_sums(const struct tally_plan *plan)
{
	return 2 + 2 * plan->summing_count;
}

/* Sets those sums for one sample. @matched is from tally_plan_test(). */
static inline void tally_plan_weigh(const struct tally_plan *plan, const struct zibs_sample *sample,
				    uint32_t matched, double *sums)
{
	double weight = sample_weight(sample);

	*sums++ = 1;
	*sums++ = weight;
	for (size_t i = 0; i < plan->summing_count; i++) {
		bool applies = matched >> plan->summing[i].tally & 1;
		double value = 0;

		/* Every share's interval needs the period, which is worth sparing a call. */
		if (applies && plan->summing[i].field == ZIBS_FIELD_PERIOD)
			value = sample->period ? weight : 0;
		else if (applies)
			value = (double)sample_value_or(sample, plan->summing[i].field, 0);
		*sums++ = value;
		*sums++ = weight * value;
	}
}

/* Adds the @sums of samples that all meet the conditions @matched to @tallies. */
void tally_plan_add(const struct tally_plan *plan, uint32_t matched, const double *sums,
		    struct tally *tallies);

static inline void tally_merge(struct tally *into, const struct tally *from, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		into[i].plain += from[i].plain;
		into[i].weighted += from[i].weighted;
	}
}

#endif
