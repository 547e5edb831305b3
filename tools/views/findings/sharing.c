// SPDX-License-Identifier: GPL-2.0-or-later
/* Findings about contended cache lines, which are looked for only if transfers cost enough. */
#include <math.h>

#include "views/c2c/c2c.h"
#include "views/findings/parts.h"

#define MOST_LINES 64

/* The first stands for all four where samples are gathered. */
static const struct rule *rule_for(enum sharing sharing, bool any)
{
	const struct rule *rule = finding_rules;

	while (!(rule->flags & RULE_SHARING) || (!any && rule->sharing != sharing))
		rule++;
	return rule;
}

/* Addresses mean nothing from one recording to the next, so only the worst one is searched. */
static size_t worst_input(const struct rule_costs *rule_costs, const struct rule *rule,
			  struct cost *cost)
{
	size_t count = rule_costs->selection->input_count, worst = 0;
	g_autofree struct cost *costs = g_new0(struct cost, count);

	for (size_t i = 0; i < rule_costs->site_count; i++) {
		const struct site *site = &rule_costs->sites[i];

		if (site->rule == rule)
			cost_merge(&costs[site->input], &site->cost);
	}
	for (size_t i = 1; i < count; i++)
		if (costs[i].cycles > costs[worst].cycles)
			worst = i;
	*cost = costs[worst];
	return worst;
}

/* @scale makes up for samples that were not read. Latencies vary about as much as they are long. */
static struct cost cost_of(const struct access_counts *counts, const struct rule *rule,
			   double scale)
{
	double untimed = fmax(counts->weighted.transfers - counts->weighted.timed, 0);
	double cycles = scale * (counts->weighted.latency + untimed * rule->assumed);

	return (struct cost){ .samples = counts->transfers,
			      .events = scale * counts->weighted.transfers,
			      .cycles = cycles,
			      .variance = 2 * cycles * cycles / (double)MAX(counts->transfers, 1) };
}

/* Lines that one function shares in one way are one finding, which names the worst of them. */
static void add_line(GArray *groups, const struct contended_line *line, struct candidate candidate,
		     double scale)
{
	const struct line_use *use = line->busiest;

	candidate.rule = rule_for(line->sharing, false);
	candidate.cost = cost_of(&line->counts, candidate.rule, scale);
	candidate.code = (struct code_names){ use->symbol, use->dso };
	candidate.line = use->line;
	candidate.own = use->own;
	candidate.data[0] = use->data;
	candidate.cache_lines = 1;
	candidate.threads = line->threads;
	if (line->sharing == SHARING_FALSE) {
		candidate.advice = "pad";
		candidate.change = advise_padding(line);
	}
	for (size_t i = 0; i < groups->len; i++) {
		struct candidate *group = &g_array_index(groups, struct candidate, i);

		if (group->rule == candidate.rule && group->code.symbol == use->symbol &&
		    group->code.dso == use->dso) {
			cost_merge(&group->cost, &candidate.cost);
			group->cache_lines++;
			return;
		}
	}
	g_array_append_val(groups, candidate);
}

static void explain_users(const struct c2c_profile *c2c, const struct candidate *group,
			  GHashTable *explained)
{
	for (size_t i = 0; i < c2c->lines->len; i++) {
		const struct contended_line *line = c2c_line(c2c, i);

		if (line->busiest->symbol != group->code.symbol)
			continue;
		for (size_t use = 0; use < line->use_count; use++)
			if (line->uses[use].counts.transfers)
				g_hash_table_add(explained, (void *)line->uses[use].symbol);
	}
}

static void add_groups(const struct c2c_profile *c2c, const struct candidate *blank, double scale,
		       GArray *candidates, GHashTable *explained)
{
	g_autoptr(GArray) groups = g_array_new(FALSE, FALSE, sizeof(struct candidate));

	for (size_t i = 0; i < c2c->lines->len; i++)
		add_line(groups, c2c_line(c2c, i), *blank, scale);
	for (size_t i = 0; i < groups->len; i++) {
		const struct candidate *group = &g_array_index(groups, struct candidate, i);

		if (!cost_matters(&group->cost, group->rule->least, group->run))
			continue;
		g_array_append_vals(candidates, group, 1);
		explain_users(c2c, group, explained);
	}
}

int candidates_of_sharing(const struct rule_costs *rule_costs, GArray *candidates,
			  GHashTable *explained, struct zibs_error *err)
{
	const struct c2c_query query = { .limit = MOST_LINES, .most_samples = DETAIL_SAMPLES };
	const struct rule *rule = rule_for(SHARING_UNCLEAR, true);
	struct selection one = *rule_costs->selection;
	struct candidate blank = { .data_share = 1 };
	struct c2c_profile c2c;
	struct cost all, contended;
	double scale;
	int status;

	blank.input = worst_input(rule_costs, rule, &all);
	blank.run = rule_costs->run[ZIBS_EVENT_OP][blank.input];
	if (!cost_matters(&all, rule->least, blank.run))
		return 0;
	one.inputs += blank.input;
	one.symbolizers += blank.input;
	one.input_count = 1;
	status = c2c_find(&c2c, &one, &query, err);
	scale = (double)all.samples / (double)MAX(c2c.transfers, 1);
	contended = cost_of(&c2c.total, rule, scale);
	if (!status && cost_matters(&contended, rule->least, blank.run)) {
		status = c2c_name(&c2c, err);
		if (!status)
			add_groups(&c2c, &blank, scale, candidates, explained);
	}
	c2c_profile_release(&c2c);
	return status;
}
