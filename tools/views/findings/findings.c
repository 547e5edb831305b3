// SPDX-License-Identifier: GPL-2.0-or-later
/* From what was gathered to the few things worth saying. */
#include <math.h>

#include "lib/util.h"
#include "symbols/lines/lines.h"
#include "views/findings/parts.h"

#define LEAST_SAMPLES 30
#define STANDARD_ERRORS 3
#define LEAST_CYCLES 1e7 /* some milliseconds: any program's start has cold misses */
#define SPREAD_FACTOR 2	 /* on the bar, for what no one function is to blame for */
#define MOST_OF_A_KIND 2

/* Some sites, added up. */
struct group {
	const struct site *worst;
	struct cost cost;
};

bool cost_matters(const struct cost *cost, double least, double run)
{
	double bound = fmax(cost->cycles - STANDARD_ERRORS * sqrt(cost->variance),
			    cost->capped_cycles - STANDARD_ERRORS * sqrt(cost->capped_variance));

	return cost->samples >= LEAST_SAMPLES && bound >= LEAST_CYCLES && bound >= least * run;
}

/* No order may depend on an address or on a thread. */
static bool is_worse(const struct site *a, const struct site *b)
{
	return (ZIBS_COMPARE(a->cost.cycles, b->cost.cycles)	       ?:
			ZIBS_COMPARE(b->input, a->input)	       ?:
			ZIBS_COMPARE(b->place.key[0], a->place.key[0]) ?:
			ZIBS_COMPARE(b->place.key[1], a->place.key[1])) > 0;
}

static void group_add(struct group *group, const struct site *site)
{
	if (!group->worst || is_worse(site, group->worst))
		group->worst = site;
	cost_merge(&group->cost, &site->cost);
}

static double whole_run(const struct rule_costs *rule_costs, const struct rule *rule)
{
	double run = 0;

	for (size_t i = 0; i < rule_costs->selection->input_count; i++)
		run += rule_costs->run[rule->kind][i];
	return run;
}

static struct candidate candidate_of(const struct rule_costs *rule_costs, const struct group *group)
{
	const struct site *worst = group->worst;

	return (struct candidate){ .rule = worst->rule,
				   .cost = group->cost,
				   .run = whole_run(rule_costs, worst->rule),
				   .input = worst->input,
				   .worst = &worst->place,
				   .code = worst->place.names };
}

/* Unnamed code may be any number of functions, so one of its instructions must be to blame. */
static bool function_matters(const struct group *group, double run)
{
	const struct site *worst = group->worst;

	if (worst->place.names.symbol)
		return cost_matters(&group->cost, worst->rule->least, run);
	return worst->place.key[0] != NO_BINARY &&
	       cost_matters(&worst->cost, worst->rule->least, run);
}

/* Each function that has enough of a rule's trouble, or failing that the whole run. */
static void add_candidates(const struct rule_costs *rule_costs, const struct rule *rule,
			   GHashTable *explained, GArray *candidates)
{
	double run = whole_run(rule_costs, rule);
	size_t before = candidates->len;
	struct group all = { 0 };
	struct candidate candidate;
	struct map functions;

	if (!cost_matters(&rule_costs->totals[rule - finding_rules], rule->least, run))
		return;
	map_init(&functions, 2, sizeof(struct group));
	for (size_t i = 0; i < rule_costs->site_count; i++) {
		const struct site *site = &rule_costs->sites[i];
		const struct code_names *code = &site->place.names;
		uint64_t key[] = { (uintptr_t)code->symbol, (uintptr_t)code->dso };

		if (site->rule != rule ||
		    (rule->flags & RULE_SYMPTOM && g_hash_table_contains(explained, code->symbol)))
			continue;
		group_add(&all, site);
		group_add(map_get(&functions, key, ARRAY_SIZE(key)), site);
	}
	for (size_t i = 0; i < functions.count; i++) {
		candidate = candidate_of(rule_costs, map_value(&functions, i));
		if (function_matters(map_value(&functions, i), run))
			g_array_append_val(candidates, candidate);
	}
	map_release(&functions);
	if (candidates->len > before || !(rule->flags & RULE_SPREAD) ||
	    !cost_matters(&all.cost, SPREAD_FACTOR * rule->least, run))
		return;
	candidate = candidate_of(rule_costs, &all);
	candidate.spread = true;
	candidate.code = (struct code_names){ 0 };
	g_array_append_val(candidates, candidate);
}

static const char *line_of(const struct rule_costs *rule_costs, const struct site *site,
			   struct own_frame *own)
{
	struct symbolizer *symbolizer = rule_costs->selection->symbolizers[site->input];
	struct zibs_location location = { site->place.key[0], site->place.key[1] };
	struct source_line line;

	*own = (struct own_frame){};
	if (site->place.key[0] == NO_BINARY || !symbolizer_line(symbolizer, &location, &line))
		return NULL;
	*own = symbolizer_own_frame(symbolizer, &location, 1);
	return source_line_text(&line);
}

/*
 * Narrows a function to its worst line, if that has most of the trouble and enough of it. What the
 * library has inlined belongs to the user's line that called it.
 */
static void narrow_to_line(const struct rule_costs *rule_costs, struct candidate *candidate)
{
	struct map lines;

	map_init(&lines, 1, sizeof(struct group));
	for (size_t i = 0; i < rule_costs->site_count; i++) {
		const struct site *site = &rule_costs->sites[i];
		struct own_frame own;
		uint64_t line;

		if (site->rule != candidate->rule ||
		    site->place.names.symbol != candidate->code.symbol ||
		    site->place.names.dso != candidate->code.dso)
			continue;
		line = (uintptr_t)line_of(rule_costs, site, &own);
		line = (uintptr_t)own.line ?: line;
		if (line)
			group_add(map_get(&lines, &line, 1), site);
	}
	for (size_t i = 0; i < lines.count && !candidate->line; i++) {
		const struct group *group = map_value(&lines, i);

		if (2 * group->cost.cycles > candidate->cost.cycles &&
		    cost_matters(&group->cost, candidate->rule->least, candidate->run)) {
			candidate->line = line_of(rule_costs, group->worst, &candidate->own);
			candidate->cost = group->cost;
		}
	}
	map_release(&lines);
}

static int compare_candidates(const void *first, const void *second)
{
	const struct candidate *a = first, *b = second;

	return ZIBS_COMPARE(b->cost.cycles, a->cost.cycles)	 ?:
		       ZIBS_COMPARE(a->rule, b->rule)		 ?:
		       g_strcmp0(a->code.symbol, b->code.symbol) ?:
		       g_strcmp0(a->code.dso, b->code.dso);
}

/* Return: how many went into @chosen. */
static size_t choose(const struct rule_costs *rule_costs, GArray *candidates,
		     struct candidate *chosen)
{
	size_t of_rule[RULES_MAX] = { 0 }, count = 0;

	g_array_sort(candidates, compare_candidates);
	for (size_t i = 0; i < candidates->len && count < FINDINGS_MAX; i++) {
		struct candidate *candidate = &g_array_index(candidates, struct candidate, i);
		const struct rule *rule = candidate->rule;
		size_t whole =
			g_strcmp0(rule->cost, finding_rules->cost) ? rule - finding_rules : 0;

		if (of_rule[rule - finding_rules]++ >= MOST_OF_A_KIND)
			continue;
		if (candidate->code.symbol && !(rule->flags & RULE_SHARING))
			narrow_to_line(rule_costs, candidate);
		candidate->share = candidate->cost.cycles / rule_costs->totals[whole].cycles;
		chosen[count++] = *candidate;
	}
	zibs_sort(chosen, count, sizeof(*chosen), compare_candidates);
	return count;
}

static const char *why_not(const struct selection *selection)
{
	const char *why =
		"Findings need IBS samples with their registers: use `zibs record` on an AMD Zen.";

	for (uint32_t i = 0; i < selection->event_count; i++) {
		const struct zibs_event *event = &selection->events[i];

		if (!selection->wanted[i] || !zibs_event_is_ibs(event))
			continue;
		if (findings_can_use(event))
			return NULL;
		why = zibs_event_is_filtered(event) ?
			      "Findings weigh a trouble against the whole run, which a filter hides: record without it." :
			      "Findings need fair rates, which counting cycles does not give: use `zibs record --count-by ops`.";
	}
	return why;
}

int findings_conclude(struct findings *findings, const struct findings_options *options,
		      struct zibs_error *err)
{
	const struct rule_costs *rule_costs = findings->costs;
	g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));
	g_autoptr(GHashTable) explained = g_hash_table_new(NULL, NULL);
	struct candidate chosen[FINDINGS_MAX];
	size_t count;
	int status;

	findings->why_not = why_not(rule_costs->selection);
	status = candidates_of_sharing(rule_costs, candidates, explained, err);
	if (status)
		return status;
	for (const struct rule *rule = finding_rules; rule->name; rule++)
		if (rule->statement && !(rule->flags & RULE_SHARING))
			add_candidates(rule_costs, rule, explained, candidates);
	count = choose(rule_costs, candidates, chosen);
	status = candidates_add_details(&rule_costs->whole, chosen, count, err);
	for (; !status && findings->count < count; findings->count++)
		candidate_put_into_words(&findings->items[findings->count],
					 &chosen[findings->count], rule_costs->selection, options);
	return status ?: findings_add_waits(findings, rule_costs->selection, options, err);
}

void finding_release(struct finding *finding)
{
	g_free(finding->statement);
	g_free(finding->evidence);
	g_free(finding->command);
}

void findings_release(struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++)
		finding_release(&findings->items[i]);
	findings->count = 0;
	g_clear_pointer(&findings->costs, rule_costs_free);
}
