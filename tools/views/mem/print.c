// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/diag.h"
#include "base/words.h"
#include "output/notes.h"
#include "query/tally.h"
#include "views/mem/print.h"
#include "views/report/print.h"

#define FACT_MARGIN 10

static void print_header(const struct memory_profile *profile)
{
	const struct selection *selection = profile->selection;
	g_autofree struct event_profile *events =
		g_new0(struct event_profile, selection->event_count);
	struct profile facts = { .selection = selection,
				 .query = &(struct query){},
				 .events = events };
	g_autofree char *denominator = memory_denominator(profile);
	g_autofree char *knowledge = memory_knowledge(profile);
	g_auto(GStrv) notes = memory_notes(profile);

	for (uint32_t i = 0; i < selection->event_count; i++) {
		struct event_profile *event = &events[facts.event_count];

		if (!selection->wanted[i] || !field_applies(FIELD_DATA, selection->events[i].kind))
			continue;
		facts.event_count++;
		event->event = &selection->events[i];
		event->totals[0] = profile->by_event[i];
		coverage_measure(&event->coverage, selection, i);
	}
	report_print_header(&facts);
	print_labelled("Accesses", FACT_MARGIN, STYLE_PLAIN, denominator);
	if (profile->all.tally.samples)
		print_labelled("Data", FACT_MARGIN, STYLE_PLAIN, knowledge);
	for (char **text = notes; *text; text++)
		print_labelled("Note", FACT_MARGIN, STYLE_WARM, *text);
}

static void print_text(const struct memory_view *view)
{
	print_header(view->profile);
	for (int which = 0; which < MEMORY_TABLES; which++) {
		g_autoptr(Table) table =
			view->tables >> which & 1 ? memory_table(view, which) : NULL;
		g_autofree char *title = memory_title(view, which);

		if (!table || (!table_rows(table) && view->tables != 1U << which))
			continue;
		putchar('\n');
		print_labelled("", 0, STYLE_BOLD, title);
		table_print_text(table, terminal_width());
	}
	if (!view->profile->all.tally.timed)
		return;
	putchar('\n');
	print_wrapped(
		STYLE_DIM,
		"Latency share is of the cycles that all sampled loads waited. ~ marks a figure from fewer than " G_STRINGIFY(
			ROUGH_BELOW) " of them.",
		0);
}

static void print_csv(const struct memory_view *view)
{
	g_autoptr(Table) table = memory_table(view, __builtin_ctz(view->tables));
	g_auto(GStrv) notes = memory_notes(view->profile);

	notes_to_stderr(notes);
	table_print(table, FORMAT_CSV);
}

static void put_knowledge(struct json_object *parent, const char *key,
			  const struct memory_profile *profile, const struct memory_tally *tally)
{
	struct json_object *part = json_object_new_object();

	json_put(part, "samples", cell_number(tally->samples));
	json_put(part, "share", cell_percent(100 * tally->weight / profile->all.tally.weight));
	json_put(part, "latency_share", cell_percent(memory_latency_share(profile, tally)));
	json_object_object_add(parent, key, part);
}

static void put_summary(struct json_object *document, const struct memory_profile *profile)
{
	const struct memory_level *all = &profile->all;
	struct json_object *known = json_object_new_object();
	g_auto(GStrv) notes = memory_notes(profile);

	json_put(document, "generation",
		 cell_text(zibs_cpu_generation(&profile->event->recording->cpu)));
	json_put(document, "complete", cell_flag(selection_complete(profile->selection)));
	json_put(document, "sideband_lost",
		 cell_total(selection_sideband_lost(profile->selection)));
	json_put(document, "samples", cell_number(profile->samples));
	json_put(document, "accesses", cell_number(all->tally.samples));
	json_put(document, "loads", cell_number(all->tally.loads));
	json_put(document, "stores", cell_number(all->tally.stores));
	json_put(document, "prefetches", cell_number(profile->prefetches));
	json_put(document, "timed_loads", cell_number(all->tally.timed));
	json_put(document, "mean_latency", cell_real(memory_mean_latency(&all->tally)));
	json_put(document, "p50", all->tally.timed ? cell_number(all->p50) : cell_null());
	json_put(document, "p90", all->tally.timed ? cell_number(all->p90) : cell_null());
	json_put(document, "p99", all->tally.timed ? cell_number(all->p99) : cell_null());
	json_put(document, "max", all->tally.timed ? cell_number(all->max) : cell_null());
	put_knowledge(known, "named", profile, &profile->named);
	put_knowledge(known, "stack", profile, &profile->stack);
	put_knowledge(known, "mapping_only", profile, &profile->mapped);
	put_knowledge(known, "unknown", profile, &profile->unknown);
	json_object_object_add(document, "attribution", known);
	json_object_object_add(document, "notes", notes_to_json(notes));
}

static void print_json(const struct memory_view *view)
{
	struct json_object *document = json_object_new_object();

	put_summary(document, view->profile);
	for (int which = 0; which < MEMORY_TABLES; which++) {
		g_autoptr(Table) table =
			view->tables >> which & 1 ? memory_table(view, which) : NULL;

		if (table)
			json_object_object_add(document, memory_table_names[which],
					       table_to_json(table));
	}
	json_print(document);
}

void memory_print(const struct memory_view *view)
{
	if (view->format == FORMAT_CSV) {
		print_csv(view);
	} else if (view->format == FORMAT_JSON) {
		print_json(view);
	} else {
		pager_start();
		print_text(view);
	}
}
