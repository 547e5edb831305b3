// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "query/tally.h"

static uint8_t plan_tally(struct tally_plan *plan, struct tally_spec spec)
{
	size_t i, error_at;

	for (i = 0; i < plan->count; i++)
		if (!g_strcmp0(plan->specs[i].where, spec.where) &&
		    !g_strcmp0(plan->specs[i].sum, spec.sum) && plan->specs[i].timer == spec.timer)
			return i;
	g_assert(i < TALLY_MAX);
	plan->specs[plan->count++] = spec;
	if (spec.timer && !spec.sum)
		plan->time = i;
	if (spec.where) {
		plan->conditions[i] = where_parse(spec.where, &error_at, NULL);
		g_assert(plan->conditions[i]);
	}
	if (spec.sum) {
		int field = zibs_field_from_name(spec.sum);

		g_assert(field >= 0);
		plan->summing[plan->summing_count].tally = i;
		plan->summing[plan->summing_count++].field = field;
	}
	return i;
}

static struct tally_spec name_latency(struct tally_spec spec, enum zibs_event_kind kind)
{
	const char *name = zibs_field_info(zibs_kinds[kind].latency)->name;

	if (!g_strcmp0(spec.where, LATENCY))
		spec.where = name;
	if (!g_strcmp0(spec.sum, LATENCY))
		spec.sum = name;
	return spec;
}

void tally_plan_init(struct tally_plan *plan, const struct metric *metrics,
		     enum zibs_event_kind kind)
{
	*plan = (struct tally_plan){ .kind = kind };
	plan_tally(plan, (struct tally_spec){ 0 });
	for (const struct metric *metric = metrics; metric->name; metric++) {
		struct planned_metric *planned = &plan->metrics[plan->metric_count];

		if (!(metric->kinds >> kind & 1))
			continue;
		g_assert(plan->metric_count < METRIC_MAX);
		plan->metric_count++;
		planned->metric = metric;
		planned->of = plan_tally(plan, name_latency(metric->of, kind));
		planned->per = plan_tally(plan, name_latency(metric->per, kind));
	}
}

void tally_plan_release(struct tally_plan *plan)
{
	for (size_t i = 0; i < plan->count; i++)
		where_free(plan->conditions[i]);
}

const struct planned_metric *tally_plan_find(const struct tally_plan *plan, const char *name)
{
	for (size_t i = 0; i < plan->metric_count; i++)
		if (!strcmp(plan->metrics[i].metric->name, name))
			return &plan->metrics[i];
	return NULL;
}

uint32_t tally_plan_test(const struct tally_plan *plan, struct resolver *resolver)
{
	enum zibs_event_kind kind = resolver->sample->event->kind;
	uint32_t tallies = 0;

	for (size_t i = 0; i < plan->count; i++)
		if (kind == (plan->specs[i].timer ? ZIBS_EVENT_TIMER : plan->kind) &&
		    (!plan->conditions[i] || where_holds(plan->conditions[i], resolver)))
			tallies |= 1U << i;
	return tallies;
}

static void add_pair(struct tally *tally, const double *sums)
{
	tally->plain += (uint64_t)MIN(sums[0], 0x1p63); /* a file may claim any period or weight */
	tally->weighted += sums[1];
}

void tally_plan_add(const struct tally_plan *plan, uint32_t matched, const double *sums,
		    struct tally *tallies)
{
	for (size_t i = 0; i < plan->summing_count; i++) {
		add_pair(&tallies[plan->summing[i].tally], sums + 2 + 2 * i);
		matched &= ~(1U << plan->summing[i].tally);
	}
	for (; matched; matched &= matched - 1)
		add_pair(&tallies[__builtin_ctz(matched)], sums);
}
