// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "base/words.h"
#include "query/profile/weighting.h"

#define LARGEST 0x1p62 /* pprof's values are signed, and a file may claim any period */

/* The weighted sum keeps the report's shares; scaling it to the plain one keeps its total. */
static bool scale_to_plain(struct weighting *weighting, const struct tally *total)
{
	weighting->scale = (double)total->plain / total->weighted;
	return total->plain;
}

static bool init_period(struct weighting *weighting, const struct event_profile *event)
{
	const struct planned_metric *estimate = tally_plan_find(&event->plan, "estimate");
	bool timer = zibs_event_counts_time(event->event);

	weighting->name = timer ? "cpu" : period_unit(event->event);
	if (event->event->kind == ZIBS_EVENT_WALL)
		weighting->name = WALL_EVENT;
	weighting->relative = isnan(profile_metric(event, &event->total, estimate));
	if (weighting->relative)
		return scale_to_plain(weighting, &event->totals[0]);
	if (timer)
		weighting->unit = "nanoseconds";
	return true;
}

static bool init_latency(struct weighting *weighting, const struct event_profile *event)
{
	const struct planned_metric *share = tally_plan_find(&event->plan, "latency_share");
	const struct zibs_kind *kind = zibs_kind_of(event->event);

	if (!share)
		return false;
	weighting->name = zibs_field_info(kind->latency)->name;
	weighting->unit = kind->latency_unit ?: weighting->unit;
	return scale_to_plain(weighting, &event->totals[share->of]);
}

static bool init_time(struct weighting *weighting, const struct event_profile *event)
{
	if (!event_is_timed(event))
		return false;
	weighting->name = "cpu";
	weighting->relative = event->timer_coverage.holes;
	if (weighting->relative)
		return scale_to_plain(weighting, &event->totals[event->plan.time]);
	weighting->unit = "nanoseconds";
	return true;
}

bool weighting_init(struct weighting *weighting, const struct event_profile *event,
		    enum weight weight)
{
	*weighting = (struct weighting){ weight, "samples", "count", .scale = 1 };
	if (weight == WEIGHT_PERIOD)
		return init_period(weighting, event);
	if (weight == WEIGHT_TIME)
		return init_time(weighting, event);
	return weight == WEIGHT_SAMPLES || init_latency(weighting, event);
}

static uint64_t rounded_sum(const struct weighting *weighting)
{
	return (uint64_t)fmin(round(weighting->sum * weighting->scale), LARGEST);
}

uint64_t weighting_take_amount(struct weighting *weighting, double amount)
{
	uint64_t before = rounded_sum(weighting);

	weighting->sum += amount;
	return rounded_sum(weighting) - before;
}

uint64_t weighting_take(struct weighting *weighting, const struct call_weight *stack)
{
	return weighting_take_amount(weighting, weight_in(stack, weighting->weight));
}
