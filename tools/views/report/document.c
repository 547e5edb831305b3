// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "lib/decode/event_kinds.h"
#include "base/words.h"
#include "query/caveats.h"
#include "query/stacks/notes.h"
#include "views/report/document.h"
#include "views/report/running.h"

char *report_title(const struct event_profile *event)
{
	g_autofree char *share_of = report_share_of(event);
	bool by_ops = zibs_kind_of(event->event)->can_count_cycles &&
		      !zibs_event_counts_cycles(event->event);

	if (event_is_timed(event))
		return g_strdup_printf("%s and the timer: where the time went", event->event->name);
	return g_strdup_printf("%s: share of %s%s", event->event->name, share_of,
			       by_ops ? ", not of time" : "");
}

/* Return: NULL if the rows go by their time or, without that, by their shares. */
static const char *ranking_words(const struct profile *profile, const struct event_profile *event)
{
	const char *rank_by = profile->query->rank_by;

	if (event->ranked_by_totals)
		return profile_weight(event, rank_by) == WEIGHT_LATENCY ? "total latency" : "total";
	if (!g_strcmp0(rank_by, "share"))
		return event_is_timed(event) ? "ops" : NULL;
	if (rank_by &&
	    !isnan(profile_metric(event, &event->total, tally_plan_find(&event->plan, rank_by))))
		return rank_by;
	return NULL;
}

static void add_recording(struct doc *doc, const struct profile *profile)
{
	const struct selection *selection = profile->selection;
	const struct zibs_recording *recording = selection->inputs[0].recording;

	report_add_facts(doc_detail(doc), profile);
	doc_value(doc, "cpu", cell_text(zibs_cpu_brand(&recording->cpu)));
	doc_value(doc, "generation", cell_text(zibs_cpu_generation(&recording->cpu)));
	doc_value(doc, "source", cell_text(source_name(recording->source)));
	doc_value(doc, "duration_ns", cell_total(selection_duration_ns(selection)));
	doc_value(doc, "cpu_time_ns", cell_total(running_cpu_ns(selection)));
	doc_value(doc, "running_share", cell_percent(running_percent(selection)));
	doc_value(doc, "complete", cell_flag(selection_complete(selection)));
	doc_value(doc, "sideband_lost", cell_total(selection_sideband_lost(selection)));
	doc_list(doc, "events");
}

static void add_timer(struct doc *section, const struct coverage *coverage)
{
	doc_value(section, "period",
		  coverage->period ? cell_number(coverage->period) : cell_null());
	doc_value(section, "samples", cell_number(coverage->samples));
	doc_value(section, "lost", cell_total(coverage->lost));
	caveats_put_causes(section, coverage->lost_by, coverage->gaps, coverage->gap_ns);
}

static void add_event(struct doc *doc, const struct profile *profile,
		      const struct event_profile *event, const char *ranking)
{
	struct doc *section = doc_section(doc_list(doc, "events"), NULL);
	const struct coverage *coverage = &event->coverage;
	g_autofree char *share_of = report_share_of(event);
	g_autofree char *title = report_title(event);

	doc_title(section, "%s%s%s", title, ranking ? "; ranked by " : "", ranking ?: "");
	doc_value(section, "name", cell_text(event->event->name));
	doc_value(section, "period",
		  coverage->period ? cell_number(coverage->period) : cell_null());
	doc_value(section, "period_unit", cell_text(period_unit(event->event)));
	doc_value(section, "share_of", cell_text(share_of));
	doc_value(section, "samples", cell_number(coverage->samples));
	doc_value(section, "lost", cell_total(coverage->lost));
	doc_value(section, "filtered", cell_total(coverage->filtered));
	caveats_put_causes(section, coverage->lost_by, coverage->gaps, coverage->gap_ns);
	if (event->timer)
		add_timer(doc_section(section, "timer"), &event->timer_coverage);
	else
		doc_value(section, "timer", cell_null());
	doc_expect_notes(section, event->event->name);
	report_add_notes(section, profile, event, true);
	if (!doc_is_for_people(doc))
		report_put_total(doc_section(section, "total"), profile, event);
	if (event->calls)
		stack_counts_put(doc_section(section, "stacks"), event->calls);
}

void report_summary(struct doc *doc, const struct profile *profile)
{
	add_recording(doc, profile);
	for (size_t i = 0; i < profile->event_count; i++)
		add_event(doc, profile, &profile->events[i], NULL);
}

void report_document(struct doc *doc, const struct profile *profile, size_t limit)
{
	add_recording(doc, profile);
	report_add_template(doc, profile);
	for (size_t i = 0; i < profile->event_count; i++) {
		const struct event_profile *event = &profile->events[i];

		add_event(doc, profile, event, ranking_words(profile, event));
		if (!event->row_count)
			continue;
		report_add_table(doc, profile, event, limit);
		doc_legend(doc, ROUGH_WORDS);
	}
}
