// SPDX-License-Identifier: LGPL-2.1-or-later
#include <sys/param.h>

#include "lib/count/metrics.h"
#include "lib/count/plan.h"
#include "lib/errors.h"
#include "lib/util.h"

struct planner {
	struct zibs_count_plan *plan;
	unsigned int kinds;
};

static bool add_event(const struct zibs_count_event *event, double *count, void *arg)
{
	struct planner *planner = arg;
	struct zibs_bank_plan *bank = &planner->plan->banks[event->bank];

	*count = 1;
	if (!(planner->kinds & ZIBS_BANK_BIT(event->bank)))
		return false;
	for (size_t i = 0; i < bank->count; i++) {
		if (bank->events[i].event == event)
			return true;
	}
	for (unsigned int channel = 0; channel < MAX(event->channels, 1U); channel++)
		bank->events[bank->count++] = (struct zibs_planned_event){ event, channel };
	return true;
}

static void add_metric(struct planner *planner, const char *metric)
{
	struct zibs_metric_inputs inputs = { planner->plan->uncore->cpu.zen, 1, add_event,
					     planner };
	double value;

	zibs_metric_evaluate(metric, &inputs, &value);
}

/* With whole channels in each turn, a burst is seen in reads and writes whenever it comes. */
static int compare_by_channel(const void *left, const void *right)
{
	const struct zibs_planned_event *a = left, *b = right;

	return ZIBS_COMPARE(a->channel, b->channel) ?: ZIBS_COMPARE(a->event, b->event);
}

static enum zibs_doubt doubt_of(const struct zibs_count_plan *plan)
{
	if (plan->memory_bank == ZIBS_BANK_DF)
		return plan->uncore->pmu->uncore.df_approximate ? ZIBS_DOUBT_EARLY_DF :
								  ZIBS_DOUBT_NONE;
	if (plan->uncore->umc_narrow)
		return ZIBS_DOUBT_NARROW_UMCS;
	return plan->uncore->umc_uneven ? ZIBS_DOUBT_UNEVEN_UMCS : ZIBS_DOUBT_NONE;
}

static int fail_no_memory_bank(const struct zibs_uncore *uncore, unsigned int asked,
			       struct zibs_error *err)
{
	const struct zibs_cpuid *id = &uncore->cpu.id;

	if (!(asked & ZIBS_BANK_BIT(ZIBS_BANK_DF)) && !uncore->counters[ZIBS_BANK_UMC])
		return zibs_fail(err, -EOPNOTSUPP, "let zibs choose the counters",
				 "this CPU has no UMC counters, which came with Zen 4");
	if (!(asked & ZIBS_BANK_BIT(ZIBS_BANK_DF)) || !uncore->counters[ZIBS_BANK_DF])
		return zibs_fail(err, -EOPNOTSUPP, "let zibs choose the counters",
				 "the counters that were asked for are not there");
	return zibs_fail(err, -EOPNOTSUPP,
			 "use the UMC counters, through the zibs module or Linux 6.7 or later",
			 "no DF events for memory are published for family %Xh model %02Xh",
			 id->family, id->model);
}

int zibs_count_plan_init(struct zibs_count_plan *plan, const struct zibs_uncore *uncore,
			 unsigned int kinds, struct zibs_error *err)
{
	struct planner planner = { plan, kinds };

	*plan = (struct zibs_count_plan){ .uncore = uncore };
	for (int kind = 0; kind < ZIBS_BANK_KINDS; kind++) {
		if (!uncore->counters[kind] || (kind == ZIBS_BANK_DF && !uncore->df_known))
			planner.kinds &= ~ZIBS_BANK_BIT(kind);
	}
	add_metric(&planner, "l3_miss_rate");
	add_metric(&planner, "l3_miss_latency_ns");
	add_metric(&planner, "l3_miss_latency_cycles");
	if (kinds == ZIBS_BANK_BIT(ZIBS_BANK_L3) && planner.kinds) {
		plan->memory_bank = ZIBS_BANK_L3;
		return 0;
	}
	add_metric(&planner, "total_bytes");
	plan->memory_bank = plan->banks[ZIBS_BANK_UMC].count ? ZIBS_BANK_UMC : ZIBS_BANK_DF;
	if (!plan->banks[plan->memory_bank].count)
		return fail_no_memory_bank(uncore, kinds, err);
	zibs_sort(plan->banks[ZIBS_BANK_DF].events, plan->banks[ZIBS_BANK_DF].count,
		  sizeof(struct zibs_planned_event), compare_by_channel);
	plan->doubt = doubt_of(plan);
	/* The clock is not worth making reads and writes take turns. */
	if (plan->memory_bank == ZIBS_BANK_UMC && !uncore->umc_narrow &&
	    uncore->counters[ZIBS_BANK_UMC] > plan->banks[ZIBS_BANK_UMC].count)
		add_metric(&planner, "peak_gb_s");
	return 0;
}

static int rank_in_socket(const struct zibs_bank *bank, const struct zibs_bank *banks, size_t count)
{
	int rank = 0;

	for (size_t i = 0; i < count; i++)
		rank += banks[i].kind == bank->kind && banks[i].socket == bank->socket &&
			banks[i].order < bank->order;
	return rank;
}

static int channel_of(const struct zibs_planned_event *planned, int rank)
{
	if (planned->event->bank == ZIBS_BANK_L3)
		return ZIBS_ALL;
	return rank * MAX(planned->event->channels, 1) + (int)planned->channel;
}

int zibs_count_plan_lay_out(const struct zibs_count_plan *plan, struct zibs_bank *banks,
			    size_t bank_count, struct zibs_layout *layout, struct zibs_error *err)
{
	layout->zen = plan->uncore->cpu.zen;
	layout->memory_bank = plan->memory_bank;
	layout->doubt = plan->doubt;
	layout->slot_count = 0;
	layout->slots = calloc(ZIBS_MAX_SLOTS, sizeof(*layout->slots));
	if (!layout->slots)
		return zibs_fail_memory(err);
	for (struct zibs_bank *bank = banks; bank < banks + bank_count; bank++) {
		const struct zibs_bank_plan *events = &plan->banks[bank->kind];
		int rank = rank_in_socket(bank, banks, bank_count);

		bank->first_slot = layout->slot_count;
		for (size_t i = 0; i < events->count; i++) {
			struct zibs_slot slot = { events->events[i].event, bank->socket,
						  channel_of(&events->events[i], rank) };

			if (layout->slot_count == ZIBS_MAX_SLOTS ||
			    slot.socket >= ZIBS_MAX_SOCKETS || slot.channel >= ZIBS_MAX_CHANNELS)
				return zibs_fail(
					err, -E2BIG, "update zibs",
					"this machine is past a limit: %d sockets, %d channels in each, %d counts",
					ZIBS_MAX_SOCKETS, ZIBS_MAX_CHANNELS, ZIBS_MAX_SLOTS);
			layout->slots[layout->slot_count++] = slot;
		}
	}
	return 0;
}
