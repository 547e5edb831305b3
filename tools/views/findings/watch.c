// SPDX-License-Identifier: GPL-2.0-or-later
/* The part of findings that sees every sample. Most break no rule, and cost one table look-up. */
#include "lib/util.h"
#include "query/tally.h"
#include "views/findings/parts.h"

#define SITE_KEY_WORDS 2

/* The first wanted event of a kind that findings can use. */
struct unit {
	uint32_t event; /* UINT32_MAX if there is none */
	struct tally_plan plan;
	uint8_t rule_of[TALLY_MAX];
};

/* One thread's. */
struct part {
	struct rule_costs rule_costs;
	struct class_cache classes[UNITS];
	/* They wait here so that the cache misses of their look-ups overlap. */
	struct charge {
		uint64_t key[SITE_KEY_WORDS];
		struct site site;
	} charges[32];
	size_t charge_count;
};

struct findings_watch {
	const struct selection *selection;
	struct selection run;
	struct metric metrics[RULES_MAX + 1];
	int cost_fields[RULES_MAX];
	struct unit units[UNITS];
	struct part *parts;
	size_t part_count;
};

bool findings_can_use(const struct zibs_event *event)
{
	return zibs_event_is_ibs(event) && !zibs_event_is_filtered(event) &&
	       !(event->kind == ZIBS_EVENT_OP && event->flags & ZIBS_SAMPLER_COUNT_CYCLES);
}

/* A condition on tasks, CPUs or times says what the run is. Any other only picks from it. */
static bool picks_a_run(const struct where *where)
{
	static const struct field_list of_runs = {
		{ ZIBS_FIELD_PID, ZIBS_FIELD_TID, FIELD_COMM, ZIBS_FIELD_CPU, ZIBS_FIELD_CORE,
		  ZIBS_FIELD_CCX, ZIBS_FIELD_NODE, ZIBS_FIELD_SOCKET, ZIBS_FIELD_TIME },
		9,
	};
	struct field_list tested = { 0 };

	where_list_fields(where, &tested);
	for (size_t i = 0; i < tested.count; i++)
		if (!field_list_has(&of_runs, tested.fields[i]))
			return false;
	return true;
}

static void plan_unit(struct findings_watch *watch, enum zibs_event_kind kind)
{
	const struct selection *selection = watch->selection;
	struct unit *unit = &watch->units[kind];

	unit->event = UINT32_MAX;
	for (uint32_t i = selection->event_count; i--;)
		if (selection->wanted[i] && selection->events[i].kind == kind &&
		    findings_can_use(&selection->events[i]))
			unit->event = i;
	tally_plan_init(&unit->plan, watch->metrics, kind);
	/* Rules with one condition have the same samples, which the first of them keeps. */
	for (size_t i = unit->plan.metric_count; i--;)
		unit->rule_of[unit->plan.metrics[i].of] =
			unit->plan.metrics[i].metric - watch->metrics;
}

struct findings_watch *findings_watch_new(const struct selection *selection, size_t thread_count)
{
	struct findings_watch *watch = g_new0(struct findings_watch, 1);

	watch->selection = selection;
	watch->run = *selection;
	if (!picks_a_run(selection->where))
		watch->run.where = NULL;
	for (size_t i = 0; finding_rules[i].name; i++) {
		const struct rule *rule = &finding_rules[i];

		g_assert(i < RULES_MAX);
		watch->metrics[i] = (struct metric){ .name = rule->name,
						     .kinds = 1U << rule->kind,
						     .of.where = rule->where };
		watch->cost_fields[i] = rule->cost ? zibs_field_from_name(rule->cost) : -1;
	}
	plan_unit(watch, ZIBS_EVENT_OP);
	plan_unit(watch, ZIBS_EVENT_FETCH);
	watch->part_count = thread_count;
	watch->parts = g_new0(struct part, thread_count);
	for (struct part *part = watch->parts; part < watch->parts + thread_count; part++) {
		part->rule_costs.selection = selection;
		part->rule_costs.whole = &watch->run;
		for (size_t unit = 0; unit < UNITS; unit++)
			part->rule_costs.run[unit] = g_new0(double, selection->input_count);
		map_init(&part->rule_costs.sites, SITE_KEY_WORDS, sizeof(struct site));
	}
	return watch;
}

void findings_watch_free(struct findings_watch *watch)
{
	for (struct part *part = watch->parts; part < watch->parts + watch->part_count; part++) {
		for (size_t unit = 0; unit < UNITS; unit++)
			g_free(part->rule_costs.run[unit]);
		map_release(&part->rule_costs.sites);
	}
	for (size_t unit = 0; unit < UNITS; unit++)
		tally_plan_release(&watch->units[unit].plan);
	g_free(watch->parts);
	g_free(watch);
}

static void add_site(struct map *sites, const uint64_t *key, const struct site *added)
{
	struct site *site = map_get(sites, key, SITE_KEY_WORDS);

	if (site->rule)
		cost_merge(&site->cost, &added->cost);
	else
		*site = *added;
}

static void settle(struct part *part)
{
	struct map *sites = &part->rule_costs.sites;
	const struct charge *end = part->charges + part->charge_count;

	for (const struct charge *at = part->charges; at < end; at++)
		map_prefetch_entry(sites, map_home(sites, at->key, SITE_KEY_WORDS));
	for (const struct charge *at = part->charges; at < end; at++)
		add_site(sites, at->key, &at->site);
	part->charge_count = 0;
}

static void charge(struct part *part, const struct site *site)
{
	struct charge *charge = &part->charges[part->charge_count];
	struct map *sites = &part->rule_costs.sites;
	const struct place *place = &site->place;
	uint64_t rule = site->rule - finding_rules;

	charge->key[0] = (uint32_t)place->key[0] | rule << 32 | site->input << 40;
	/* Outside any binary only the names tell places apart. */
	charge->key[1] = place->key[0] == NO_BINARY ? (uintptr_t)place->names.dso : place->key[1];
	charge->site = *site;
	map_prefetch_slot(sites, map_home(sites, charge->key, SITE_KEY_WORDS));
	if (++part->charge_count == ARRAY_SIZE(part->charges))
		settle(part);
}

static struct cost cost_of(const struct findings_watch *watch, const struct zibs_sample *sample,
			   size_t rule)
{
	double period = (double)sample->period, cycles = finding_rules[rule].assumed, capped;
	uint64_t value;

	if (watch->cost_fields[rule] >= 0 &&
	    zibs_sample_get(sample, watch->cost_fields[rule], &value))
		cycles = (double)value;
	capped = period * MIN(cycles, COST_CAP_CYCLES);
	cycles *= period;
	return (struct cost){ 1, period, cycles, cycles * cycles, capped, capped * capped };
}

static void observe_unit(const struct findings_watch *watch, struct part *part,
			 const struct scan_block *block, enum zibs_event_kind kind)
{
	const struct unit *unit = &watch->units[kind];
	struct resolver *resolver = block->resolver;
	size_t input = block->input - watch->selection->inputs;
	struct offender {
		const struct zibs_sample *sample;
		uint32_t tallies;
	} offenders[TILE_SAMPLES], *end = offenders;
	const struct zibs_sample *sample = resolver->tile, *stop = sample + resolver->tile_count;
	uint64_t run = 0;

	for (; sample < stop; sample++) {
		uint32_t tallies;

		if (sample->event->index != unit->event ||
		    !selection_holds(&watch->run, block->input, resolver, sample))
			continue;
		tallies = tally_match(&unit->plan, &part->classes[kind], resolver);
		/* Which samples break a rule cannot be predicted, so no branch asks. */
		*end = (struct offender){ sample, tallies & ~1U };
		end += tallies > 1;
		run += sample->period;
	}
	part->rule_costs.run[kind][input] += (double)run;
	for (const struct offender *at = offenders; at < end; at++) {
		bool selected =
			selection_holds(watch->selection, block->input, resolver, at->sample);

		for (uint32_t left = at->tallies; left; left &= left - 1) {
			size_t rule = unit->rule_of[__builtin_ctz(left)];
			struct cost cost = cost_of(watch, at->sample, rule);

			cost_merge(&part->rule_costs.totals[rule], &cost);
			if (selected && finding_rules[rule].statement)
				charge(part, &(struct site){ &finding_rules[rule], input,
							     *resolver_place(resolver), cost });
		}
	}
}

void findings_observe(const struct scan_block *block, size_t thread, void *arg)
{
	const struct findings_watch *watch = arg;

	for (enum zibs_event_kind kind = 0; kind < UNITS; kind++)
		if (watch->units[kind].event != UINT32_MAX)
			observe_unit(watch, &watch->parts[thread], block, kind);
}

static void merge(struct rule_costs *into, const struct rule_costs *from)
{
	for (size_t unit = 0; unit < UNITS; unit++)
		for (size_t input = 0; input < into->selection->input_count; input++)
			into->run[unit][input] += from->run[unit][input];
	for (size_t rule = 0; rule < RULES_MAX; rule++)
		cost_merge(&into->totals[rule], &from->totals[rule]);
	for (size_t i = 0; i < from->sites.count; i++)
		add_site(&into->sites, map_key(&from->sites, i), map_value(&from->sites, i));
}

const struct rule_costs *findings_costs(struct findings_watch *watch)
{
	for (size_t i = 0; i < watch->part_count; i++)
		settle(&watch->parts[i]);
	for (size_t i = 1; i < watch->part_count; i++)
		merge(&watch->parts->rule_costs, &watch->parts[i].rule_costs);
	return &watch->parts->rule_costs;
}
