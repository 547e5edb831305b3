// SPDX-License-Identifier: GPL-2.0-or-later
/* What contended lines were told from, and what this recording hides. */
#include <inttypes.h>

#include "base/words.h"
#include "output/notes.h"
#include "query/coverage.h"
#include "views/c2c/print.h"

#define FEW_ACCESSES 100

static void explain_event(GPtrArray *notes, const struct selection *selection, uint32_t index)
{
	const struct zibs_event *event = &selection->events[index];
	g_autofree char *filter = event->kind == ZIBS_EVENT_OP ? filter_words(event) : NULL;
	struct coverage coverage;

	coverage_measure(&coverage, selection, index);
	if (filter)
		notes_add(
			notes,
			"The filter kept only %s. That hides accesses, so lines may be missing and none is called falsely shared; record without it: `zibs record --op`.",
			filter);
	if (coverage.holes && coverage.samples)
		notes_add(notes, "Counts of %s understate what ran, because %s.", event->name,
			  coverage.holes);
}

static bool lacks_widths(const struct c2c_profile *c2c)
{
	for (size_t i = 0; i < c2c->lines->len; i++)
		if (!c2c_line(c2c, i)->busiest->first.width)
			return true;
	return false;
}

static void explain_evidence(GPtrArray *notes, const struct c2c_profile *c2c)
{
	const struct zibs_cpu *cpu = &c2c->selection->inputs[0].recording->cpu;

	if (cpu->errata & ZIBS_QUIRK_NO_HITM)
		notes_add(
			notes,
			"Zen 3 reports no modified-line hits, so contention is inferred from addresses: threads on different cores take turns on a line, one of them writes, and the line keeps missing L2.");
	if (!c2c->physical && c2c->addressed)
		notes_add(
			notes,
			"These samples have no physical addresses, so processes are seen to share a line only in a MAP_SHARED mapping that was recorded. `zibs record` has them unless the kernel withholds them; perf needs --phys-data.");
	if (lacks_widths(c2c))
		notes_add(
			notes,
			"Where a width is unknown, an access is taken to stay within its aligned 8 bytes. `zibs record` keeps widths; perf needs --raw-samples.");
}

static void explain_numbers(GPtrArray *notes, const struct c2c_profile *c2c)
{
	uint64_t left_out = c2c->accesses - c2c->addressed;
	bool narrowed = selection_is_narrowed(c2c->selection);

	if (narrowed)
		notes_add(notes, "Lines are judged by the selected samples alone.");
	if (narrowed && !c2c->accesses)
		notes_add(notes, "No load or store is selected; widen --where or --time.");
	else if (c2c->addressed < FEW_ACCESSES)
		notes_add(
			notes,
			"So few loads and stores can show only the worst contention; record for longer, or with a shorter period (-c).");
	if (left_out > c2c->accesses / 20)
		notes_add(notes,
			  "%" PRIu64 " loads and stores have no %s address and are left out.",
			  left_out, c2c->physical ? "physical" : "valid");
}

char **c2c_notes(const struct c2c_profile *c2c)
{
	const struct selection *selection = c2c->selection;
	GPtrArray *notes = g_ptr_array_new();

	for (uint32_t i = 0; i < selection->event_count; i++)
		if (selection->wanted[i] &&
		    field_applies(ZIBS_FIELD_DATA_ADDR, selection->events[i].kind))
			explain_event(notes, selection, i);
	input_note_lost_sideband(notes, selection->inputs, selection->input_count);
	explain_evidence(notes, c2c);
	explain_numbers(notes, c2c);
	return notes_end(notes);
}
