// SPDX-License-Identifier: GPL-2.0-or-later
#include "views/mem/document.h"
#include "views/report/document.h"

static void add_facts(struct doc *doc, const struct memory_profile *profile)
{
	const struct selection *selection = profile->selection;
	g_autofree struct event_profile *events =
		g_new0(struct event_profile, selection->event_count);
	struct profile facts = { .selection = selection,
				 .query = &(struct query){},
				 .events = events };

	for (uint32_t i = 0; i < selection->event_count; i++) {
		struct event_profile *event = &events[facts.event_count];

		if (!selection->wanted[i] || !field_applies(FIELD_DATA, selection->events[i].kind))
			continue;
		facts.event_count++;
		event->event = &selection->events[i];
		event->totals[0] = profile->by_event[i];
		coverage_measure(&event->coverage, selection, i);
	}
	report_add_headline(doc, &facts);
	report_add_facts(doc_detail(doc), &facts);
}

static void put_knowledge(struct doc *parent, const char *key, const struct memory_profile *profile,
			  const struct memory_tally *tally)
{
	struct doc *part = doc_section(parent, key);

	doc_value(part, "samples", cell_number(tally->samples));
	doc_value(part, "share", cell_percent(100 * tally->weight / profile->all.tally.weight));
	doc_value(part, "latency_share", cell_percent(memory_latency_share(profile, tally)));
}

static void put_totals(struct doc *doc, const struct memory_profile *profile)
{
	const struct memory_level *all = &profile->all;
	struct doc *known;

	doc_value(doc, "generation",
		  cell_text(zibs_cpu_generation(&profile->event->recording->cpu)));
	doc_value(doc, "complete", cell_flag(selection_complete(profile->selection)));
	doc_value(doc, "sideband_lost", cell_total(selection_sideband_lost(profile->selection)));
	doc_value(doc, "samples", cell_number(profile->samples));
	doc_value(doc, "accesses", cell_number(all->tally.samples));
	doc_value(doc, "loads", cell_number(all->tally.loads));
	doc_value(doc, "stores", cell_number(all->tally.stores));
	doc_value(doc, "prefetches", cell_number(profile->prefetches));
	doc_value(doc, "timed_loads", cell_number(all->tally.timed));
	doc_value(doc, "mean_latency", cell_real(memory_mean_latency(&all->tally)));
	doc_value(doc, "p50", all->tally.timed ? cell_number(all->p50) : cell_null());
	doc_value(doc, "p90", all->tally.timed ? cell_number(all->p90) : cell_null());
	doc_value(doc, "p99", all->tally.timed ? cell_number(all->p99) : cell_null());
	doc_value(doc, "max", all->tally.timed ? cell_number(all->max) : cell_null());
	known = doc_section(doc, "attribution");
	put_knowledge(known, "named", profile, &profile->named);
	put_knowledge(known, "stack", profile, &profile->stack);
	put_knowledge(known, "mapping_only", profile, &profile->mapped);
	put_knowledge(known, "unknown", profile, &profile->unknown);
}

void memory_document(struct doc *doc, const struct memory_view *view)
{
	add_facts(doc, view->profile);
	put_totals(doc, view->profile);
	memory_add_summary(doc, view->profile);
	for (int which = 0; which < MEMORY_TABLES; which++) {
		if (view->tables == 1U << which)
			memory_add_table(doc, view, which);
		else if (view->tables >> which & 1)
			doc_drop_if_empty(memory_add_table(doc, view, which));
	}
	if (!view->profile->all.tally.timed)
		return;
	doc_break(doc);
	doc_paragraph(
		doc, STYLE_DIM,
		"Latency share is of the cycles that all sampled loads waited. ~ marks a figure from fewer than %d of them.",
		ROUGH_BELOW);
}
