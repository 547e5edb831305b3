// SPDX-License-Identifier: GPL-2.0-or-later
/* Collects what each rule's samples cost. Most samples break no rule, and take one look-up. */
#include "lib/decode/event_kinds.h"
#include "views/findings/parts.h"

enum {
	BY_SITE,
	BY_RULE, /* of the whole run; its key is the rule's index */
	BY_RUN,	 /* an input's periods and samples; its key is the input's index above the unit */
};

enum {
	SITE_RULE, /* its index, and above it the input's */
	SITE_BINARY,
	SITE_OFFSET,
	SITE_SYMBOL,
	SITE_DSO,
	SITE_WORDS
};

/* The members of a struct cost. */
enum {
	COST_SAMPLES,
	COST_EVENTS,
	COST_CYCLES,
	COST_VARIANCE,
	COST_CAPPED_CYCLES,
	COST_CAPPED_VARIANCE,
	COST_SUMS
};

struct build {
	struct rule_costs *costs;
	uint32_t events[UNITS];		     /* the first wanted and usable one, or UINT32_MAX */
	struct where *conditions[RULES_MAX]; /* NULL if an earlier rule keeps the same samples */
	int cost_fields[RULES_MAX];
};

bool findings_can_use(const struct zibs_event *event)
{
	return zibs_event_is_ibs(event) && !zibs_event_is_filtered(event) &&
	       !zibs_event_counts_cycles(event);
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

/* Return: a bit for each rule that the sample breaks. */
static uint64_t classify(struct resolver *resolver, const void *arg)
{
	const struct zibs_event *event = resolver->sample->event;
	const struct build *build = arg;
	uint64_t class = 0;

	if (event->kind >= UNITS || event->index != build->events[event->kind])
		return 0;
	for (size_t i = 0; finding_rules[i].name; i++)
		if (finding_rules[i].kind == event->kind && build->conditions[i] &&
		    where_holds(build->conditions[i], resolver))
			class |= 1U << i;
	return class;
}

static void weigh_cost(const struct build *build, const struct zibs_sample *sample, size_t rule,
		       double *sums)
{
	double period = (double)sample->period, cycles = finding_rules[rule].assumed;
	uint64_t value;

	if (build->cost_fields[rule] >= 0 &&
	    zibs_sample_get(sample, build->cost_fields[rule], &value))
		cycles = (double)value;
	sums[COST_SAMPLES] = 1;
	sums[COST_EVENTS] = period;
	sums[COST_CYCLES] = period * cycles;
	sums[COST_VARIANCE] = sums[COST_CYCLES] * sums[COST_CYCLES];
	sums[COST_CAPPED_CYCLES] = period * MIN(cycles, COST_CAP_CYCLES);
	sums[COST_CAPPED_VARIANCE] = sums[COST_CAPPED_CYCLES] * sums[COST_CAPPED_CYCLES];
}

static struct cost cost_in(const double *sums)
{
	return (struct cost){
		(uint64_t)sums[COST_SAMPLES], sums[COST_EVENTS],	sums[COST_CYCLES],
		sums[COST_VARIANCE],	      sums[COST_CAPPED_CYCLES], sums[COST_CAPPED_VARIANCE]
	};
}

static void charge(const struct build *build, const struct tile *tile, struct histogram *histograms,
		   size_t rule)
{
	struct bin total = histogram_add(&histograms[BY_RULE]), site;
	const struct place *place;

	*total.key = rule;
	weigh_cost(build, tile->resolver->sample, rule, total.sums);
	if (!(tile->selected & resolver_bit(tile->resolver)) || !finding_rules[rule].statement)
		return;
	place = resolver_place(tile->resolver);
	site = histogram_add(&histograms[BY_SITE]);
	site.key[SITE_RULE] = tile->input << 32 | rule;
	site.key[SITE_BINARY] = place->key[0];
	site.key[SITE_OFFSET] = place->key[1];
	site.key[SITE_SYMBOL] = (uintptr_t)place->names.symbol;
	site.key[SITE_DSO] = (uintptr_t)place->names.dso;
	memcpy(site.sums, total.sums, COST_SUMS * sizeof(double));
}

static void add_to_run(const struct tile *tile, uint64_t set, uint32_t event, size_t unit,
		       struct histogram *runs)
{
	const struct zibs_sample *samples = tile->resolver->tile;
	struct bin bin = histogram_add(runs);
	uint64_t periods = 0, count = 0;

	for_each_bit(i, set) {
		periods += samples[i].event->index == event ? samples[i].period : 0;
		count += samples[i].event->index == event;
	}
	*bin.key = tile->input * UNITS + unit;
	bin.sums[0] = (double)periods;
	bin.sums[1] = (double)count;
}

static void add_tile(const struct tile *tile, struct histogram *histograms, void *arg)
{
	const struct build *build = arg;
	const struct rule_costs *costs = build->costs;
	struct resolver *resolver = tile->resolver;
	uint64_t of_run = tile->selected, troubled = 0;
	uint64_t classes[TILE_SAMPLES];

	if (costs->whole.where != costs->selection->where)
		of_run = selection_filter(&costs->whole, tile->input, resolver);
	class_cache_get(tile->classes, resolver, of_run, classify, build, classes);
	/* Which samples break a rule cannot be predicted, so no branch asks. */
	for_each_bit(i, of_run)
		troubled |= (uint64_t)(classes[i] != 0) << i;
	for (size_t unit = 0; unit < UNITS; unit++)
		if (build->events[unit] != UINT32_MAX)
			add_to_run(tile, of_run, build->events[unit], unit, &histograms[BY_RUN]);
	for_each_sample(resolver, troubled)
		for_each_bit(rule, classes[resolver->sample - resolver->tile])
			charge(build, tile, histograms, rule);
}

static void add_up(const struct histogram *histograms, void *arg)
{
	g_autofree struct build *build = arg;
	struct rule_costs *costs = build->costs;

	for_each_bin(bin, &histograms[BY_RUN]) {
		costs->run[*bin.key % UNITS][*bin.key / UNITS] = bin.sums[0];
		costs->run_samples += (uint64_t)bin.sums[1];
	}
	for_each_bin(bin, &histograms[BY_RULE])
		costs->totals[*bin.key] = cost_in(bin.sums);
	costs->sites = g_new(struct site, histograms[BY_SITE].bins.count);
	for_each_bin(bin, &histograms[BY_SITE])
		costs->sites[costs->site_count++] = (struct site){
			.rule = &finding_rules[(uint32_t)bin.key[SITE_RULE]],
			.input = bin.key[SITE_RULE] >> 32,
			.place = { { bin.key[SITE_BINARY], bin.key[SITE_OFFSET] },
				   { field_text(bin.key[SITE_SYMBOL]),
				     field_text(bin.key[SITE_DSO]) } },
			.cost = cost_in(bin.sums),
		};
	for (size_t i = 0; i < RULES_MAX; i++)
		where_free(build->conditions[i]);
}

static void parse_rules(struct build *build)
{
	for (size_t i = 0; finding_rules[i].name; i++) {
		const struct rule *rule = &finding_rules[i], *first = finding_rules;
		size_t error_at;

		g_assert(i < RULES_MAX);
		while (first->kind != rule->kind || strcmp(first->where, rule->where) != 0)
			first++;
		if (first == rule && (!(rule->flags & RULE_SLOW) || build->costs->whole.timer))
			build->conditions[i] = where_parse(rule->where, &error_at, NULL);
		build->cost_fields[i] = rule->cost ? zibs_field_from_name(rule->cost) : -1;
	}
}

void findings_collect(struct findings *findings, struct scan *scan)
{
	const struct selection *selection = scan->selection;
	struct rule_costs *costs = g_new(struct rule_costs, 1);
	struct build *build = g_new(struct build, 1);

	*findings = (struct findings){ .costs = costs };
	*costs = (struct rule_costs){ selection, .whole = *selection };
	*build = (struct build){ .costs = costs };
	if (!picks_a_run(selection->where))
		costs->whole.where = NULL;
	for (size_t unit = 0; unit < UNITS; unit++) {
		costs->run[unit] = g_new0(double, selection->input_count);
		build->events[unit] = UINT32_MAX;
	}
	for (uint32_t i = selection->event_count; i--;)
		if (selection->wanted[i] && findings_can_use(&selection->events[i]))
			build->events[selection->events[i].kind] = i;
	parse_rules(build);
	code_times_collect(&costs->times, scan, &costs->whole);
	scan_add(scan, &(struct collector){
			       .shapes = { [BY_SITE] = { SITE_WORDS, COST_SUMS },
					   [BY_RULE] = { 1, COST_SUMS },
					   [BY_RUN] = { 1, 2 } },
			       .add = add_tile,
			       .finish = add_up,
			       .arg = build,
		       });
}

void rule_costs_free(struct rule_costs *costs)
{
	for (size_t unit = 0; unit < UNITS; unit++)
		g_free(costs->run[unit]);
	code_times_release(&costs->times);
	g_free(costs->sites);
	g_free(costs);
}
