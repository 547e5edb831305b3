// SPDX-License-Identifier: GPL-2.0-or-later
/* From what was gathered to the few things worth saying. */
#include <math.h>

#include "base/intern.h"
#include "base/words.h"
#include "lib/util.h"
#include "symbols/lines/lines.h"
#include "views/findings/parts.h"

#define LEAST_SAMPLES 30
#define STANDARD_ERRORS 3
#define LEAST_CYCLES 1e7 /* some milliseconds: any program's start has cold misses */
#define SPREAD_FACTOR 2	 /* on the bar, for what no one function is to blame for */
#define LEADERS_PART 0.8 /* of a spread cost, in the functions that it is said to be about */
#define USUAL_FINDINGS 5

/* A function with this much of the time is judged by its own ops too, and is never crowded out. */
#define DEAR_TIME_SHARE 0.05
#define LOCAL_FACTOR 4	  /* on the bar, then */
#define SLOW_NS_AN_OP 0.4 /* about two cycles, or four times what a core needs unhindered */

/* With fewer, not even a trouble in one op of ten has LEAST_SAMPLES. */
#define LEAST_RUN_SAMPLES 300
#define LEAST_SUSPECT_SAMPLES 3
#define TOO_FEW \
	"Too few samples to tell whether anything is wrong: record for longer, or sample more often (-F)."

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

/* Slow code runs few of the run's ops, so against those its trouble seems small. */
static bool matters_to_dear_code(const struct code_times *times, const struct site *worst,
				 const struct cost *cost)
{
	struct code_time time = code_time_of(times, &worst->place.names);
	const struct rule *rule = worst->rule;

	if (rule->flags & RULE_SLOW && time.ns < SLOW_NS_AN_OP * time.ops)
		return false;
	return rule->kind == ZIBS_EVENT_OP &&
	       code_time_share(times, &worst->place.names) >= DEAR_TIME_SHARE &&
	       cost_matters(cost, LOCAL_FACTOR * rule->least, time.ops);
}

/* Unnamed code may be any number of functions, so one of its instructions must be to blame. */
static bool function_matters(const struct rule_costs *rule_costs, const struct group *group,
			     double run)
{
	const struct site *worst = group->worst;
	const struct cost *cost = worst->place.names.symbol ? &group->cost : &worst->cost;

	if (!worst->place.names.symbol && worst->place.key[0] == NO_BINARY)
		return false;
	return matters_to_dear_code(&rule_costs->times, worst, cost) ||
	       (!(worst->rule->flags & RULE_SLOW) && cost_matters(cost, worst->rule->least, run));
}

static int compare_groups(const void *first, const void *second)
{
	const struct group *a = first, *b = second;

	return ZIBS_COMPARE(b->cost.cycles, a->cost.cycles) ?:
		       is_worse(b->worst, a->worst) - is_worse(a->worst, b->worst);
}

/* It is about the functions that have most of the trouble, and names them if they are few. */
static struct candidate spread_candidate(const struct rule_costs *rule_costs,
					 const struct group *all, const struct map *functions)
{
	struct candidate candidate = candidate_of(rule_costs, all);
	g_autofree struct group *groups = g_new(struct group, functions->count);
	size_t leaders = 0, named = 0;
	double cycles = 0;

	candidate.spread = true;
	candidate.code = (struct code_names){ 0 };
	for (size_t i = 0; i < functions->count; i++)
		groups[i] = *(const struct group *)map_value(functions, i);
	zibs_sort(groups, functions->count, sizeof(*groups), compare_groups);
	for (; leaders < functions->count && cycles < LEADERS_PART * all->cost.cycles; leaders++) {
		const struct code_names *code = &groups[leaders].worst->place.names;

		cycles += groups[leaders].cost.cycles;
		candidate.time_share += code_time_share(&rule_costs->times, code);
		if (code->symbol && named < SPREAD_LEADERS)
			candidate.leaders[named++] = code->symbol;
	}
	if (named < leaders)
		candidate.leaders[0] = NULL;
	return candidate;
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

	if (rule_costs->totals[rule - finding_rules].samples < LEAST_SAMPLES)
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
		if (function_matters(rule_costs, map_value(&functions, i), run))
			g_array_append_val(candidates, candidate);
	}
	if (candidates->len == before && rule->flags & RULE_SPREAD &&
	    cost_matters(&all.cost, SPREAD_FACTOR * rule->least, run)) {
		candidate = spread_candidate(rule_costs, &all, &functions);
		g_array_append_val(candidates, candidate);
	}
	map_release(&functions);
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
	/* Inlined calls are costly to read, unless the names of data need the same entries. */
	if (!(site->rule->flags & RULE_DATA) && symbolizer_line_is_own(symbolizer, &location))
		*own = (struct own_frame){ site->place.names.symbol, source_line_text(&line) };
	else
		*own = symbolizer_own_frame(symbolizer, &location, 1);
	return source_line_text(&line);
}

/* The line that the advice is about; without advice, one with most of the trouble and enough of it.
 */
static bool is_line_to_name(const struct candidate *candidate, const char *line,
			    const struct cost *cost)
{
	if (candidate->advised_line)
		return line == candidate->advised_line && cost->samples >= LEAST_SAMPLES;
	return 2 * cost->cycles > candidate->cost.cycles &&
	       cost_matters(cost, candidate->rule->least, candidate->run);
}

/* What the library has inlined belongs to the user's line that called it. */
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

		if (is_line_to_name(candidate, field_text(*map_key(&lines, i)), &group->cost)) {
			candidate->line = line_of(rule_costs, group->worst, &candidate->own);
			candidate->cost = group->cost;
		}
	}
	map_release(&lines);
}

static int compare_candidates(const void *first, const void *second)
{
	const struct candidate *a = first, *b = second;

	/* Without a timer, all shares of time are NAN, which compares as equal. */
	return ZIBS_COMPARE(b->time_share, a->time_share)	    ?:
		       ZIBS_COMPARE(b->cost.cycles, a->cost.cycles) ?:
		       ZIBS_COMPARE(a->rule, b->rule)		    ?:
		       g_strcmp0(a->code.symbol, b->code.symbol)    ?:
		       g_strcmp0(a->code.dso, b->code.dso);
}

/* Several findings about the dearest function must not crowd out the next one. */
static bool is_dear_and_new(const struct candidate *candidate, const struct candidate *chosen,
			    size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (chosen[i].code.symbol == candidate->code.symbol &&
		    chosen[i].code.dso == candidate->code.dso)
			return false;
	return candidate->time_share >= DEAR_TIME_SHARE;
}

static const struct function *function_of(const struct selection *selection,
					  const struct candidate *candidate)
{
	const struct place *worst = candidate->worst;

	if (candidate->spread || !worst || worst->key[0] == NO_BINARY)
		return NULL;
	return symbolizer_function(selection->symbolizers[candidate->input],
				   &(struct zibs_location){ worst->key[0], worst->key[1] });
}

/* Return: how many went into @chosen. */
static size_t choose(const struct rule_costs *rule_costs, GArray *candidates,
		     struct candidate *chosen)
{
	size_t count = 0;

	for (size_t i = 0; i < candidates->len; i++) {
		struct candidate *candidate = &g_array_index(candidates, struct candidate, i);

		if (!candidate->spread)
			candidate->time_share =
				code_time_share(&rule_costs->times, &candidate->code);
	}
	g_array_sort(candidates, compare_candidates);
	for (size_t i = 0; i < candidates->len && count < FINDINGS_MAX; i++) {
		struct candidate *candidate = &g_array_index(candidates, struct candidate, i);

		if (count >= USUAL_FINDINGS && !is_dear_and_new(candidate, chosen, count))
			continue;
		candidate->function = function_of(rule_costs->selection, candidate);
		chosen[count++] = *candidate;
	}
	return count;
}

static int add_advised_candidates(const struct rule_costs *rule_costs, const struct rule *rule,
				  GHashTable *explained, GArray *candidates, struct zibs_error *err)
{
	g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(struct candidate));
	struct candidate chosen[FINDINGS_MAX];
	size_t count;
	int status;

	add_candidates(rule_costs, rule, explained, all);
	count = choose(rule_costs, all, chosen);
	status = candidates_add_advice(&rule_costs->whole, chosen, count, err);
	for (size_t i = 0; i < count; i++)
		if (chosen[i].advice)
			g_array_append_val(candidates, chosen[i]);
	return status;
}

static void narrow_and_rank(const struct rule_costs *rule_costs, struct candidate *chosen,
			    size_t count)
{
	for (struct candidate *candidate = chosen; candidate < chosen + count; candidate++) {
		const struct rule *rule = candidate->rule;
		size_t whole =
			g_strcmp0(rule->cost, finding_rules->cost) ? rule - finding_rules : 0;

		if (candidate->code.symbol && !(rule->flags & RULE_SHARING))
			narrow_to_line(rule_costs, candidate);
		candidate->share = candidate->cost.cycles / rule_costs->totals[whole].cycles;
	}
	zibs_sort(chosen, count, sizeof(*chosen), compare_candidates);
}

/* One change may cure the misses of several levels, and is spelt out once. */
static void shorten_repeated_advice(struct candidate *chosen, size_t count)
{
	for (size_t i = count; i-- > 1;)
		if (chosen[i].change && chosen[i].change == chosen[i - 1].change)
			chosen[i].change = "The same change as for the finding above.";
}

static const char *why_not(const struct selection *selection)
{
	const char *why = intern_printf("Findings need IBS samples with their registers: %s.",
					ibs_remedy(selection->inputs->recording, "--op"));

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

/* Whether some trouble seems to reach its bar, but has too few samples to be called a finding. */
static bool has_suspect(const struct rule_costs *rule_costs)
{
	for (const struct rule *rule = finding_rules; rule->name; rule++) {
		const struct cost *cost = &rule_costs->totals[rule - finding_rules];

		if (rule->statement && !(rule->flags & (RULE_SLOW | RULE_NEEDS_ADVICE)) &&
		    cost->samples >= LEAST_SUSPECT_SAMPLES && cost->samples < LEAST_SAMPLES &&
		    cost->cycles >= fmax(LEAST_CYCLES, rule->least * whole_run(rule_costs, rule)))
			return true;
	}
	return false;
}

static bool has_too_few_samples(const struct rule_costs *rule_costs)
{
	return rule_costs->run_samples < LEAST_RUN_SAMPLES || has_suspect(rule_costs) ||
	       code_times_any_unexplained(&rule_costs->times, DEAR_TIME_SHARE, LEAST_SAMPLES);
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
	for (const struct rule *rule = finding_rules; !status && rule->name; rule++) {
		if (rule->flags & RULE_NEEDS_ADVICE)
			status = add_advised_candidates(rule_costs, rule, explained, candidates,
							err);
		else if (rule->statement && !(rule->flags & RULE_SHARING))
			add_candidates(rule_costs, rule, explained, candidates);
	}
	if (status)
		return status;
	count = choose(rule_costs, candidates, chosen);
	if (!count && !findings->why_not && has_too_few_samples(rule_costs))
		findings->why_not = TOO_FEW;
	status = candidates_add_advice(&rule_costs->whole, chosen, count, err);
	narrow_and_rank(rule_costs, chosen, count);
	shorten_repeated_advice(chosen, count);
	status = status ?: candidates_add_details(&rule_costs->whole, chosen, count, err);
	for (; !status && findings->count < count; findings->count++)
		candidate_put_into_words(&findings->items[findings->count],
					 &chosen[findings->count], rule_costs->selection, options);
	return status ?: findings_add_waits(findings, rule_costs->selection, options, err);
}

void finding_release(struct finding *finding)
{
	g_free(finding->statement);
	g_free(finding->evidence);
	g_free(finding->change);
	g_free(finding->command);
}

void findings_release(struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++)
		finding_release(&findings->items[i]);
	findings->count = 0;
	g_clear_pointer(&findings->costs, rule_costs_free);
}
