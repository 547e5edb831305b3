// SPDX-License-Identifier: GPL-2.0-or-later
/* What a table's figures are of, and why some are missing or weak. */
#include <inttypes.h>

#include "lib/decode/event_kinds.h"
#include "base/packages.h"
#include "base/words.h"
#include "lib/decode/decode.h"
#include "query/caveats.h"
#include "query/stacks/notes.h"
#include "symbols/binary/kallsyms.h"
#include "symbols/binary/sources.h"
#include "views/report/document.h"
#include "views/report/running.h"

#define MANY_UNNAMED 0.2

char *report_share_of(const struct event_profile *event)
{
	char *filter = filter_words(event->event);

	if (filter)
		return filter;
	return g_strdup(zibs_kind_of(event->event)->time_words ?: period_unit(event->event));
}

static void explain_emptiness(struct doc *doc, const struct profile *profile,
			      const struct event_profile *event)
{
	const struct coverage *coverage = &event->coverage;

	if (coverage->samples)
		doc_note(doc, "no_samples",
			 "None of the %" PRIu64 " samples passes --where and --time.",
			 coverage->samples);
	else if (coverage->lost && coverage->lost != ZIBS_UNKNOWN)
		doc_note(doc, "no_samples", "No samples: all were lost. `zibs info` says where.");
	else if (!selection_complete(profile->selection))
		doc_note(doc, "no_samples",
			 "No samples: the recording is incomplete. `zibs info` says why.");
	else if (zibs_event_is_filtered(event->event))
		doc_note(
			doc, "no_samples",
			"No samples: nothing passed the filter. Record for longer, or with a shorter period (-c), or without the filter.");
	else
		doc_note(
			doc, "no_samples",
			"No samples: the target hardly ran, or not where it was sampled. Record for longer, or with a shorter period (-c); `zibs doctor` checks the machine.");
}

static void explain_filter(struct doc *doc, const struct event_profile *event)
{
	g_autofree char *filter = filter_words(event->event);

	if (filter)
		doc_note(
			doc, "filter",
			"The filter kept only %s: shares, counts and means are of those. Rates and totals would be wrong and are left out; record without the filter to get them.",
			filter);
	else if (zibs_event_counts_cycles(event->event))
		doc_note(
			doc, "counts_cycles",
			"Counting cycles approximates time, but favours the ops that follow a stall, so rates are biased; `zibs record --count-by ops` gives fair ones.");
}

static void explain_holes(struct doc *doc, const struct event_profile *event)
{
	if (event->coverage.holes && event->event->kind == ZIBS_EVENT_WALL)
		doc_note(
			doc, "understated",
			"Where records were lost, the threads' time has no state and no stack; a larger `zibs record -m` avoids that.");
	else if (event->coverage.holes)
		doc_note(
			doc, "understated",
			"No total is estimated, because %s. Shares understate what ran while samples were missing%s.",
			event->coverage.holes,
			event->coverage.too_fast ? "; a longer period (-c) avoids that" : "");
}

static const char *selecting_options(const struct selection *selection)
{
	if (!selection->where)
		return "--time";
	return time_span_is_all(&selection->inputs[0].span) ? "--where" : "--where and --time";
}

static void explain_selection(struct doc *doc, const struct profile *profile,
			      const struct event_profile *event)
{
	if (event->totals[0].plain != event->coverage.samples)
		doc_note(doc, "narrowed",
			 "Shares, rates and means are of the %" PRIu64 " samples, out of %" PRIu64
			 ", that pass %s.",
			 event->totals[0].plain, event->coverage.samples,
			 selecting_options(profile->selection));
	if (event->totals[0].plain < FEW_SAMPLES && !(event->coverage.lacks & NEEDS_CHANCE))
		doc_note(
			doc, "few_samples",
			"So few samples give rough figures; record for longer, or with a shorter period (-c).");
}

static void explain_time(struct doc *doc, const struct profile *profile,
			 const struct event_profile *event)
{
	const struct selection *selection = profile->selection;

	if (event->event->index)
		return;
	if (selection->why_no_timer)
		doc_note(doc, "no_time", "There is no column of time, because %s.",
			 selection->why_no_timer);
	if (!event->timer)
		return;
	if (event->timer_coverage.holes)
		doc_note(doc, "understated_time",
			 "Shares of time understate what ran while the timer missed it: %s.",
			 event->timer_coverage.holes);
	if (event->totals[event->plan.time].plain < FEW_SAMPLES &&
	    event->totals[0].plain >= FEW_SAMPLES)
		doc_note(
			doc, "few_timer_samples",
			"With %" PRIu64
			" samples of the timer, shares of time are rough; record for longer, or see --weight ops.",
			event->totals[event->plan.time].plain);
}

static void explain_hardware(struct doc *doc, const struct event_profile *event)
{
	const struct zibs_cpu *cpu = &event->event->recording->cpu;

	if (event->event->flags & ZIBS_EVENT_IMPRECISE)
		doc_note(
			doc, "imprecise",
			"This event is imprecise: a sample lands some instructions after its cause.");
	if (event->coverage.lacks & NEEDS_IBS &&
	    profile_metric(event, &event->total, tally_plan_find(&event->plan, "loads")) > 0)
		doc_note(
			doc_detail(doc), "no_miss_rates",
			"Miss rates are left out: only IBS is known to sample hits and misses alike.");
	if (event->event->kind != ZIBS_EVENT_FETCH)
		return;
	if (zibs_cpu_has_erratum(cpu, 1238))
		doc_note(
			doc, "erratum",
			"Instruction cache misses are left out: erratum 1238 hides them on this CPU.");
	if (event->coverage.lacks & NEEDS_ZEN4)
		doc_note(doc_detail(doc), "no_op_cache",
			 "Op cache misses are left out: only Zen 4 and later report them.");
}

/* Return: the text of @field if the rows are by it, else @otherwise. */
static const char *key_text(const struct profile *profile, const struct row *row, int field,
			    const char *otherwise)
{
	const struct field_list *keys = &profile->query->keys;
	uint64_t value;

	for (size_t key = 0; key < keys->count; key++)
		if (keys->fields[key] == field)
			return profile_key(profile, row, key, &value) ? field_text(value) : NULL;
	return otherwise;
}

/* Return: for g_free(), or NULL. */
static char *naming_advice(const char *dso)
{
	if (!dso)
		return g_strdup("install the binaries' debug symbols");
	if (!strcmp(dso, KERNEL_NAME))
		return g_strdup(
			"record as root with kernel.kptr_restrict below 2, or install the kernel's debug package");
	if (g_str_has_prefix(dso, JIT_PREFIX))
		return g_strdup("have its runtime write a perf map or a jitdump");
	if (*dso == '[')
		return NULL;
	return g_strconcat(package_manager_find("")->get_debug_info, " or report with --debuginfod",
			   NULL);
}

static void explain_unnamed(struct doc *doc, const struct profile *profile,
			    const struct event_profile *event)
{
	size_t by = event_is_timed(event) ? event->plan.time : 0;
	const struct row *most = NULL;
	g_autofree char *advice = NULL;
	const char *dso;
	double unnamed = 0;

	for (const struct row *row = event->rows; row < event->rows + event->row_count; row++) {
		const char *symbol = key_text(profile, row, FIELD_SYMBOL, "");

		if (symbol && !unnamed_function_binary_length(symbol))
			continue;
		unnamed += row->tallies[by].weighted;
		if (!most || row->tallies[by].weighted > most->tallies[by].weighted)
			most = row;
	}
	unnamed /= event->totals[by].weighted;
	if (!most || unnamed < MANY_UNNAMED)
		return;
	dso = key_text(profile, most, FIELD_DSO, NULL);
	advice = naming_advice(dso);
	doc_note(doc, "unnamed",
		 "%.0f%% has no symbol%s%s: %s%s--sort dso,offset shows the addresses.",
		 100 * unnamed, dso ? ", above all in " : "", dso ?: "", advice ?: "",
		 advice ? "; " : "");
}

void report_add_notes(struct doc *doc, const struct profile *profile,
		      const struct event_profile *event, bool beside_facts)
{
	if (event->row_count) {
		explain_filter(doc, event);
		explain_holes(doc, event);
		explain_selection(doc, profile, event);
		explain_time(doc, profile, event);
		explain_hardware(doc, event);
		explain_unnamed(doc, profile, event);
		if (event->calls)
			stack_notes_add(doc, event->calls, profile->selection);
	} else {
		explain_emptiness(doc, profile, event);
	}
	if (beside_facts && event->event == profile->events->event &&
	    event->event->kind != ZIBS_EVENT_WALL)
		running_add_note(doc, profile->selection);
	caveats_add(doc, &(struct caveats){ profile->selection, event->event, beside_facts,
					    event->timer });
}

char **report_notes(const struct profile *profile, const struct event_profile *event)
{
	g_autoptr(Doc) doc = doc_new(&text_writer);

	report_add_notes(doc, profile, event, true);
	return doc_note_texts(doc);
}
