// SPDX-License-Identifier: GPL-2.0-or-later
/* What the figures of `zibs mem` are of, and why some are missing or weak. */
#include <inttypes.h>

#include "lib/decode/event_kinds.h"
#include "base/words.h"
#include "query/caveats.h"
#include "views/mem/document.h"

#define WORTH_A_NOTE 5 /* percent */
#define BINARIES_NOTED 3

static void add_denominator(struct doc *doc, const struct memory_profile *profile)
{
	const struct memory_tally *all = &profile->all.tally;
	bool selected = selection_is_narrowed(profile->selection);
	uint64_t others = profile->samples - all->samples - profile->prefetches;
	g_autoptr(GString) text = g_string_new(NULL);

	g_string_printf(
		text, "%" PRIu64 " of %" PRIu64 " %ssamples: %" PRIu64 " loads, %" PRIu64 " stores",
		all->samples, profile->samples, selected ? "selected " : "", all->loads,
		all->stores);
	if (others)
		g_string_append_printf(text, "; %" PRIu64 " other ops", others);
	if (profile->prefetches)
		g_string_append_printf(text, "%s %" PRIu64 " prefetches", others ? " and" : ";",
				       profile->prefetches);
	if (others || profile->prefetches)
		g_string_append(text, " are left out");
	doc_fact(doc, "Accesses", STYLE_PLAIN, "%s", text->str);
}

/* Of the latency, or where there is none, of the samples. */
static double share_of(const struct memory_profile *profile, const struct memory_tally *tally)
{
	return profile->all.tally.waiting ? memory_latency_share(profile, tally) :
					    100 * tally->weight / profile->all.tally.weight;
}

static const char *whole_of(const struct memory_profile *profile)
{
	return profile->all.tally.waiting ? "latency" : "accesses";
}

static void add_knowledge(struct doc *doc, const struct memory_profile *profile)
{
	doc_fact(
		doc, "Data", STYLE_PLAIN,
		"of the %s, %.1f%% is on a known type or variable, %.1f%% on a stack, %.1f%% known by its mapping only, %.1f%% unknown",
		whole_of(profile), share_of(profile, &profile->named),
		share_of(profile, &profile->stack), share_of(profile, &profile->mapped),
		share_of(profile, &profile->unknown));
}

static void explain_sampling(struct doc *doc, const struct memory_profile *profile)
{
	const struct zibs_event *event = profile->event;
	g_autofree char *filter = filter_words(event);
	struct coverage coverage;

	coverage_measure(&coverage, profile->selection, event->index);
	if (filter)
		doc_note(
			doc, "filter",
			"The filter kept only %s: counts, latencies and their shares are of those. Shares of loads by level, TLB and node would be wrong and are left out; record without the filter to get them.",
			filter);
	else if (!profile->fair)
		doc_note(
			doc, "no_load_shares",
			"Shares of loads by level, TLB and node are left out: only IBS is known to sample hits and misses alike. Latency is perf's weight.");
	else if (event->flags & ZIBS_SAMPLER_COUNT_CYCLES)
		doc_note(
			doc, "counts_cycles",
			"Counting cycles favours the ops that follow a stall, so shares of loads are biased; `zibs record --count-by ops` gives fair ones.");
	if (coverage.holes)
		doc_note(doc, "understated",
			 "Shares understate what ran while samples were missing: %s.",
			 coverage.holes);
	if (event->flags & ZIBS_EVENT_IMPRECISE)
		doc_note(
			doc, "imprecise",
			"This event is imprecise, so its code is not the access's and gives no types; record with `perf mem record`.");
	if (profile->all.tally.samples < FEW_SAMPLES ||
	    (profile->all.tally.timed && profile->all.tally.timed < FEW_SAMPLES))
		doc_note(
			doc, "few_samples",
			"So few %s give rough figures; record for longer, or with a shorter period (-c).",
			profile->all.tally.samples < FEW_SAMPLES ? "samples" : "misses");
	if (!profile->all.tally.timed && profile->all.tally.loads)
		doc_note(doc, "no_latency", "%s, so there is no latency, and rows go by samples.",
			 zibs_kind_of(profile->event)->no_latency);
}

static void explain_hardware(struct doc *doc, const struct memory_profile *profile)
{
	const struct zibs_cpu *cpu = &profile->event->recording->cpu;
	const struct memory_tally *unknown = &profile->levels[LEVEL_UNKNOWN].tally;
	const GArray *sizes = profile->page_sizes;
	const struct memory_page_size *unsized = (const void *)sizes->data;

	if (!memory_is_ibs(profile))
		return;
	if (zibs_cpu_has_erratum(cpu, 1293) &&
	    (unknown->loads || profile->levels[ZIBS_LEVEL_MISS_BUFFER].tally.loads))
		doc_note(
			doc, "erratum",
			"Erratum 1293 of this CPU hides the level and node of loads that joined an earlier miss.");
	if (unknown->stores)
		doc_note(doc, "no_store_levels", "Past L2, IBS names no level for stores.");
	if (profile->levels[ZIBS_LEVEL_NODE_CACHE].tally.loads)
		doc_note(
			doc, "no_l3_level",
			"Before Zen 4, IBS does not tell this CCX's L3 from another CCX's cache: both are node-cache.");
	if (profile->event->kind == ZIBS_EVENT_OP && !(cpu->ibs_caps & ZIBS_CAP_PAGE_SIZE) &&
	    !unsized->bytes && unsized->by_tlb[ZIBS_TLB_MISS].samples)
		doc_note(doc, "no_page_size",
			 "Before Zen 5, IBS gives no page size where both TLBs missed.");
}

static void explain_missing_types(struct doc *doc, const struct memory_profile *profile)
{
	g_autoptr(GArray) binaries = g_array_new(FALSE, FALSE, sizeof(struct memory_row));

	for (size_t i = 0; i < profile->sites.count; i++) {
		const struct memory_row *site = &profile->sites.rows[i];
		struct memory_row *all = (void *)binaries->data;
		size_t at = 0;

		if (!site->no_types)
			continue;
		while (at < binaries->len && all[at].dso != site->dso)
			at++;
		if (at == binaries->len)
			g_array_append_vals(binaries, site, 1);
		else
			memory_tally_add(&all[at].tally, &site->tally);
	}
	for (size_t i = 0, noted = 0; i < binaries->len && noted < BINARIES_NOTED; i++) {
		const struct memory_row *binary = &g_array_index(binaries, struct memory_row, i);

		if (share_of(profile, &binary->tally) < WORTH_A_NOTE)
			continue;
		doc_note(doc, "no_types",
			 "No lines or types for %s, which has %.0f%% of the %s: %s.", binary->dso,
			 share_of(profile, &binary->tally), whole_of(profile), binary->no_types);
		noted++;
	}
	if (share_of(profile, &profile->unknown) >= WORTH_A_NOTE)
		doc_note(
			doc, "unknown_data",
			"Unknown data has no valid address, or lies in no recorded mapping. mremap() is never recorded, and perf needs -d to record the others.");
}

void memory_add_summary(struct doc *doc, const struct memory_profile *profile)
{
	add_denominator(doc, profile);
	doc_expect_notes(doc, NULL);
	if (profile->all.tally.samples) {
		add_knowledge(doc, profile);
		explain_sampling(doc, profile);
		explain_hardware(doc, profile);
		explain_missing_types(doc, profile);
	} else if (selection_is_narrowed(profile->selection)) {
		doc_note(doc, "no_samples", "No load or store passes --where and --time.");
	} else {
		doc_note(
			doc, "no_samples",
			"No load or store was sampled. Record for longer, or with a shorter period (-c).");
	}
	caveats_add(doc, &(struct caveats){ profile->selection, .beside_facts = true });
}
