// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "base/words.h"
#include "query/profile/weighing.h"

#define LARGEST 0x1p62 /* pprof's values are signed, and a file may claim any period */

/* The weighted sum keeps the report's shares; scaling it to the plain one keeps its total. */
static bool scale_to_plain(struct weighing *weighing, const struct tally *total)
{
	weighing->scale = (double)total->plain / total->weighted;
	return total->plain;
}

static bool init_period(struct weighing *weighing, const struct event_profile *event)
{
	const struct planned_metric *estimate = tally_plan_find(&event->plan, "estimate");
	bool timer = event->event->kind == ZIBS_EVENT_TIMER;

	weighing->name = timer ? "cpu" : period_unit(event->event);
	weighing->relative = isnan(profile_metric(event, &event->total, estimate));
	if (weighing->relative)
		return scale_to_plain(weighing, &event->totals[0]);
	if (timer)
		weighing->unit = "nanoseconds";
	return true;
}

static bool init_latency(struct weighing *weighing, const struct event_profile *event)
{
	const struct planned_metric *share = tally_plan_find(&event->plan, "latency_share");

	if (!share)
		return false;
	weighing->name = share->metric->of.sum;
	if (zibs_event_is_ibs(event->event))
		weighing->unit = "cycles";
	return scale_to_plain(weighing, &event->totals[share->of]);
}

bool weighing_init(struct weighing *weighing, const struct event_profile *event, enum weight weight)
{
	*weighing = (struct weighing){ weight, "samples", "count", .scale = 1 };
	if (weight == WEIGHT_PERIOD)
		return init_period(weighing, event);
	return weight == WEIGHT_SAMPLES || init_latency(weighing, event);
}

static uint64_t rounded_sum(const struct weighing *weighing)
{
	return (uint64_t)fmin(round(weighing->sum * weighing->scale), LARGEST);
}

uint64_t weighing_take(struct weighing *weighing, const struct call_weight *stack)
{
	uint64_t before = rounded_sum(weighing);

	weighing->sum += weight_in(stack, weighing->weight);
	return rounded_sum(weighing) - before;
}
