// SPDX-License-Identifier: GPL-2.0-or-later
/* Findings about contended cache lines, which are looked for only if transfers cost enough. */
#include <math.h>

#include "views/c2c/contention.h"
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
static size_t worst_input(const struct gathered *gathered, const struct rule *rule,
			  struct cost *cost)
{
	size_t count = gathered->selection->input_count, worst = 0;
	g_autofree struct cost *costs = g_new0(struct cost, count);

	for (size_t i = 0; i < gathered->sites.count; i++) {
		const struct site *site = map_value(&gathered->sites, i);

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
static struct cost cost_of(const struct touch_counts *counts, const struct rule *rule, double scale)
{
	double untimed = fmax(counts->weighted.transfers - counts->weighted.timed, 0);
	double cycles = scale * (counts->weighted.latency + untimed * rule->assumed);

	return (struct cost){ .samples = counts->transfers,
			      .events = scale * counts->weighted.transfers,
			      .cycles = cycles,
			      .variance = 2 * cycles * cycles / (double)MAX(counts->transfers, 1) };
}

/* Lines that one function shares in one way are one finding, which names the worst of them. */
static void add_line(GArray *groups, const struct contended_line *line, struct suspect suspect,
		     double scale)
{
	const struct line_use *use = line->busiest;

	suspect.rule = rule_for(line->sharing, false);
	suspect.cost = cost_of(&line->counts, suspect.rule, scale);
	suspect.code = (struct code_names){ use->symbol, use->dso };
	suspect.line = use->line;
	suspect.data = use->data;
	suspect.cache_lines = 1;
	suspect.threads = line->threads;
	for (size_t i = 0; i < groups->len; i++) {
		struct suspect *group = &g_array_index(groups, struct suspect, i);

		if (group->rule == suspect.rule && group->code.symbol == use->symbol &&
		    group->code.dso == use->dso) {
			cost_merge(&group->cost, &suspect.cost);
			group->cache_lines++;
			return;
		}
	}
	g_array_append_val(groups, suspect);
}

static void explain_users(const struct contention *contention, const struct suspect *group,
			  GHashTable *explained)
{
	for (size_t i = 0; i < contention->lines->len; i++) {
		const struct contended_line *line = contention_line(contention, i);

		if (line->busiest->symbol != group->code.symbol)
			continue;
		for (size_t use = 0; use < line->use_count; use++)
			if (line->uses[use].counts.transfers)
				g_hash_table_add(explained, (void *)line->uses[use].symbol);
	}
}

static void add_groups(const struct contention *contention, const struct suspect *blank,
		       double scale, GArray *suspects, GHashTable *explained)
{
	g_autoptr(GArray) groups = g_array_new(FALSE, FALSE, sizeof(struct suspect));

	for (size_t i = 0; i < contention->lines->len; i++)
		add_line(groups, contention_line(contention, i), *blank, scale);
	for (size_t i = 0; i < groups->len; i++) {
		const struct suspect *group = &g_array_index(groups, struct suspect, i);

		if (!cost_matters(&group->cost, group->rule->least, group->run))
			continue;
		g_array_append_vals(suspects, group, 1);
		explain_users(contention, group, explained);
	}
}

int suspects_of_sharing(const struct gathered *gathered, GArray *suspects, GHashTable *explained,
			struct zibs_error *err)
{
	const struct contention_query query = { .limit = MOST_LINES,
						.most_samples = CLOSER_LOOK_SAMPLES };
	const struct rule *rule = rule_for(SHARING_UNCLEAR, true);
	struct selection one = *gathered->selection;
	struct suspect blank = { .data_share = 1 };
	struct contention contention;
	struct cost all, contended;
	double scale;
	int status;

	blank.input = worst_input(gathered, rule, &all);
	blank.run = gathered->run[ZIBS_EVENT_OP][blank.input];
	if (!cost_matters(&all, rule->least, blank.run))
		return 0;
	one.inputs += blank.input;
	one.symbolizers += blank.input;
	one.input_count = 1;
	status = contention_find(&contention, &one, &query, err);
	scale = (double)all.samples / (double)MAX(contention.transfers, 1);
	contended = cost_of(&contention.total, rule, scale);
	if (!status && cost_matters(&contended, rule->least, blank.run)) {
		status = contention_name(&contention, err);
		if (!status)
			add_groups(&contention, &blank, scale, suspects, explained);
	}
	contention_release(&contention);
	return status;
}
