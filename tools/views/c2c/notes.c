// SPDX-License-Identifier: GPL-2.0-or-later
/* What contended lines were told from, and what this recording hides. */
#include <inttypes.h>

#include "base/words.h"
#include "query/caveats.h"
#include "views/c2c/document.h"

static void explain_event(struct doc *doc, const struct selection *selection, uint32_t index)
{
	const struct zibs_event *event = &selection->events[index];
	g_autofree char *filter = event->kind == ZIBS_EVENT_OP ? filter_words(event) : NULL;
	struct coverage coverage;

	coverage_measure(&coverage, selection, index);
	if (filter)
		doc_note(
			doc, "filter",
			"The filter kept only %s. That hides accesses, so lines may be missing and none is called falsely shared; record without it: `zibs record --op`.",
			filter);
	if (coverage.holes && coverage.samples)
		doc_note(doc, "understated", "Counts of %s understate what ran, because %s.",
			 event->name, coverage.holes);
}

static bool lacks_widths(const struct c2c_profile *c2c)
{
	for (size_t i = 0; i < c2c->lines->len; i++)
		if (!c2c_line(c2c, i)->busiest->first.width)
			return true;
	return false;
}

static void explain_evidence(struct doc *doc, const struct c2c_profile *c2c)
{
	const struct zibs_cpu *cpu = &c2c->selection->inputs[0].recording->cpu;

	if (cpu->errata & ZIBS_QUIRK_NO_HITM)
		doc_note(
			doc, "inferred",
			"Zen 3 reports no modified-line hits, so contention is inferred from addresses: threads on different cores take turns on a line, one of them writes, and the line keeps missing L2.");
	if (!c2c->physical && c2c->addressed)
		doc_note(
			doc, "no_physical_addresses",
			"These samples have no physical addresses, so processes are seen to share a line only in a MAP_SHARED mapping that was recorded. `zibs record` has them unless the kernel withholds them; perf needs --phys-data.");
	if (lacks_widths(c2c))
		doc_note(
			doc, "no_widths",
			"Where a width is unknown, an access is taken to stay within its aligned 8 bytes. `zibs record` keeps widths; perf needs --raw-samples.");
}

static void explain_numbers(struct doc *doc, const struct c2c_profile *c2c)
{
	uint64_t left_out = c2c->accesses - c2c->addressed;
	bool narrowed = selection_is_narrowed(c2c->selection);

	if (narrowed)
		doc_note(doc, "narrowed", "Lines are judged by the selected samples alone.");
	if (narrowed && !c2c->accesses)
		doc_note(doc, "no_samples",
			 "No load or store is selected; widen --where or --time.");
	else if (c2c->addressed < FEW_SAMPLES)
		doc_note(
			doc, "few_samples",
			"So few loads and stores can show only the worst contention; record for longer, or with a shorter period (-c).");
	if (left_out > c2c->accesses / 20)
		doc_note(doc, "no_addresses",
			 "%" PRIu64 " loads and stores have no %s address and are left out.",
			 left_out, c2c->physical ? "physical" : "valid");
}

void c2c_add_notes(struct doc *doc, const struct c2c_profile *c2c)
{
	const struct selection *selection = c2c->selection;

	doc_expect_notes(doc, NULL);
	for (uint32_t i = 0; i < selection->event_count; i++)
		if (selection->wanted[i] &&
		    field_applies(ZIBS_FIELD_DATA_ADDR, selection->events[i].kind))
			explain_event(doc, selection, i);
	caveats_add(doc, &(struct caveats){ .selection = selection });
	explain_evidence(doc, c2c);
	explain_numbers(doc, c2c);
}

const char *c2c_verdict(const struct contended_line *line, bool filtered)
{
	switch (line->sharing) {
	case SHARING_FALSE:
		if (line->per_cpu)
			return "False sharing: each CPU uses bytes of its own, whichever thread runs there. Move them a cache line apart.";
		return "False sharing: the threads use different bytes. Move them a cache line apart.";
	case SHARING_TRUE:
		return "True sharing: the threads use the same bytes, so padding will not help. Write them less often, or give each thread its own.";
	case SHARING_BOTH:
		return "Both: some bytes are shared, and the others suffer for lying beside them. Move those marked false to another cache line.";
	default:
		break;
	}
	if (filtered)
		return "Unclear: the filter hides what tells false sharing from true.";
	if (line->threads == 1 || !line->counts.stores)
		return "Unclear: another core keeps modifying it, but no sample shows that store. Record for longer, and every process that maps it (-a).";
	if (!line->busiest->first.width)
		return "Unclear: these samples have no widths, and are too few or too close together to tell.";
	return "Unclear: too few samples to tell false sharing from true. Record for longer, or with a shorter period (-c).";
}
