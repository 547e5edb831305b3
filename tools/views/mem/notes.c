// SPDX-License-Identifier: GPL-2.0-or-later
/* What the figures of `zibs mem` are of, and why some are missing or weak. */
#include <inttypes.h>

#include "base/diag.h"
#include "base/words.h"
#include "output/notes.h"
#include "query/coverage.h"
#include "views/mem/print.h"

#define WORTH_A_NOTE 5 /* percent */
#define BINARIES_NOTED 3

static bool is_ibs(const struct memory_profile *profile)
{
	return profile->event->kind == ZIBS_EVENT_OP ||
	       profile->event->flags & ZIBS_EVENT_THROUGH_IBS;
}

char *memory_denominator(const struct memory_profile *profile)
{
	const struct memory_tally *all = &profile->all.tally;
	bool selected = selection_is_narrowed(profile->selection);
	uint64_t others = profile->samples - all->samples - profile->prefetches;
	GString *text = g_string_new(NULL);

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
	return g_string_free(text, FALSE);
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

char *memory_knowledge(const struct memory_profile *profile)
{
	return g_strdup_printf(
		"of the %s, %.1f%% is on a known type or variable, %.1f%% on a stack, %.1f%% known by its mapping only, %.1f%% unknown",
		whole_of(profile), share_of(profile, &profile->named),
		share_of(profile, &profile->stack), share_of(profile, &profile->mapped),
		share_of(profile, &profile->unknown));
}

char *memory_title(const struct memory_view *view, enum memory_table which)
{
	const struct memory_profile *profile = view->profile;

	switch (which) {
	case MEMORY_SITES:
		return g_strdup("Which code, on which data, waits for which level");
	case MEMORY_LEVELS:
		return g_strdup(
			"Loads and stores by the level that served them; latency in cycles");
	case MEMORY_HISTOGRAM:
		return g_strdup_printf("Latency in cycles of the %" PRIu64 " loads that %s",
				       profile->all.tally.timed,
				       is_ibs(profile) ? "missed L1" : "have one");
	case MEMORY_TLB:
		return g_strdup("Loads and stores by TLB and page size");
	case MEMORY_NODES:
		return g_strdup_printf("NUMA node of the %" PRIu64 " loads with a source past L2",
				       profile->nodes[0].tally.loads +
					       profile->nodes[1].tally.loads);
	case MEMORY_DATA:
		return g_strdup("Data, over all code");
	default:
		return g_strdup_printf("Layout of %s: %" PRIu64 " bytes, if it starts a cache line",
				       view->layout ? view->layout->name : "no struct",
				       view->layout ? view->layout->size : 0);
	}
}

static void explain_sampling(GPtrArray *notes, const struct memory_profile *profile)
{
	const struct zibs_event *event = profile->event;
	g_autofree char *filter = filter_words(event);
	struct coverage coverage;

	coverage_measure(&coverage, profile->selection, event->index);
	if (filter)
		notes_add(
			notes,
			"The filter kept only %s: counts, latencies and their shares are of those. Shares of loads by level, TLB and node would be wrong and are left out; record without the filter to get them.",
			filter);
	else if (!profile->fair)
		notes_add(
			notes,
			"Shares of loads by level, TLB and node are left out: only IBS is known to sample hits and misses alike. Latency is perf's weight.");
	else if (event->flags & ZIBS_SAMPLER_COUNT_CYCLES)
		notes_add(
			notes,
			"Counting cycles favours the ops that follow a stall, so shares of loads are biased; `zibs record --count-by ops` gives fair ones.");
	if (coverage.holes)
		notes_add(notes, "Shares understate what ran while samples were missing: %s.",
			  coverage.holes);
	if (event->flags & ZIBS_EVENT_IMPRECISE)
		notes_add(
			notes,
			"This event is imprecise, so its code is not the access's and gives no types; record with `perf mem record`.");
	if (profile->all.tally.samples < FEW_SAMPLES ||
	    (profile->all.tally.timed && profile->all.tally.timed < FEW_SAMPLES))
		notes_add(
			notes,
			"So few %s give rough figures; record for longer, or with a shorter period (-c).",
			profile->all.tally.samples < FEW_SAMPLES ? "samples" : "misses");
	if (!profile->all.tally.timed && profile->all.tally.loads)
		notes_add(notes, "%s, so there is no latency, and rows go by samples.",
			  profile->event->kind == ZIBS_EVENT_OP ?
				  "No sampled load missed L1" :
				  "No load has a weight (`perf record -W`)");
}

static void explain_hardware(GPtrArray *notes, const struct memory_profile *profile)
{
	const struct zibs_cpu *cpu = &profile->event->recording->cpu;
	const struct memory_tally *unknown = &profile->levels[LEVEL_UNKNOWN].tally;
	const GArray *sizes = profile->page_sizes;
	const struct memory_page_size *unsized = (const void *)sizes->data;

	if (!is_ibs(profile))
		return;
	if (zibs_cpu_has_erratum(cpu, 1293) &&
	    (unknown->loads || profile->levels[ZIBS_LEVEL_MISS_BUFFER].tally.loads))
		notes_add(
			notes,
			"Erratum 1293 of this CPU hides the level and node of loads that joined an earlier miss.");
	if (unknown->stores)
		notes_add(notes, "Past L2, IBS names no level for stores.");
	if (profile->levels[ZIBS_LEVEL_NODE_CACHE].tally.loads)
		notes_add(
			notes,
			"Before Zen 4, IBS does not tell this CCX's L3 from another CCX's cache: both are node-cache.");
	if (profile->event->kind == ZIBS_EVENT_OP && !(cpu->ibs_caps & ZIBS_CAP_PAGE_SIZE) &&
	    !unsized->bytes && unsized->by_tlb[ZIBS_TLB_MISS].samples)
		notes_add(notes, "Before Zen 5, IBS gives no page size where both TLBs missed.");
}

static void explain_missing_types(GPtrArray *notes, const struct memory_profile *profile)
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
		notes_add(notes, "No lines or types for %s, which has %.0f%% of the %s: %s.",
			  binary->dso, share_of(profile, &binary->tally), whole_of(profile),
			  binary->no_types);
		noted++;
	}
	if (share_of(profile, &profile->unknown) >= WORTH_A_NOTE)
		notes_add(
			notes,
			"Unknown data has no valid address, or lies in no recorded mapping. mremap() is never recorded, and perf needs -d to record the others.");
}

char **memory_notes(const struct memory_profile *profile)
{
	GPtrArray *notes = g_ptr_array_new();

	if (profile->all.tally.samples) {
		explain_sampling(notes, profile);
		explain_hardware(notes, profile);
		explain_missing_types(notes, profile);
	} else if (selection_is_narrowed(profile->selection)) {
		notes_add(notes, "No load or store passes --where and --time.");
	} else {
		notes_add(
			notes,
			"No load or store was sampled. Record for longer, or with a shorter period (-c).");
	}
	input_note_lost_sideband(notes, profile->selection->inputs,
				 profile->selection->input_count);
	return notes_end(notes);
}
