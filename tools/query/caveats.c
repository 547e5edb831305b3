// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>

#include "base/diag.h"
#include "base/words.h"
#include "lib/decode/wall.h"
#include "query/caveats.h"

static void put_by_cause(struct doc *doc, const char *name, const struct zibs_cause *causes,
			 const uint64_t *totals)
{
	struct doc *section = doc_section(doc, name);

	for (size_t i = 0; i < ZIBS_CAUSE_SLOTS; i++)
		doc_value(section, causes[i].key, cell_total(totals[i]));
}

void caveats_put_causes(struct doc *doc, const uint64_t *lost, const uint64_t *gaps,
			const uint64_t *gap_ns)
{
	put_by_cause(doc, "lost_by", zibs_loss_causes, lost);
	put_by_cause(doc, "gaps", zibs_gap_causes, gaps);
	put_by_cause(doc, "gap_ns", zibs_gap_causes, gap_ns);
}

void caveats_append_losses(GString *line, const struct coverage *coverage)
{
	const char *separator = " (";

	if (coverage->lost == ZIBS_UNKNOWN)
		g_string_append(line, "losses unknown");
	else
		g_string_append_printf(line, "%" PRIu64 " lost", coverage->lost);
	for (size_t cause = 0; cause < ZIBS_CAUSE_SLOTS; cause++) {
		if (!total_is_some(coverage->lost_by[cause]))
			continue;
		g_string_append_printf(line, "%s%s: %" PRIu64, separator,
				       zibs_loss_causes[cause].words ?: "other",
				       coverage->lost_by[cause]);
		separator = ", ";
	}
	if (*separator == ',')
		g_string_append_c(line, ')');
}

void caveats_append_gaps(GString *line, const struct coverage *coverage)
{
	const char *separator = "";

	for (size_t cause = 0; cause < ZIBS_CAUSE_SLOTS; cause++) {
		g_autofree char *length = duration_words(coverage->gap_ns[cause]);
		uint64_t count = coverage->gaps[cause];

		if (!total_is_some(count))
			continue;
		g_string_append_printf(line, "%s%s %" PRIu64 " time%s", separator,
				       zibs_gap_causes[cause].words ?: "other", count,
				       count == 1 ? "" : "s");
		if (total_is_some(coverage->gap_ns[cause]))
			g_string_append_printf(line, " (%s)", length);
		separator = ", ";
	}
}

static void note_missing_samples(struct doc *doc, const struct selection *selection,
				 const struct zibs_event *event)
{
	g_autoptr(GString) losses = g_string_new(NULL);
	g_autoptr(GString) gaps = g_string_new(NULL);
	struct coverage coverage;

	coverage_measure(&coverage, selection, event->index);
	caveats_append_losses(losses, &coverage);
	caveats_append_gaps(gaps, &coverage);
	if (total_is_some(coverage.lost))
		doc_note(doc, "lost_samples", "Samples of %s are missing: %" PRIu64 " kept, %s.",
			 event->name, coverage.samples, losses->str);
	if (gaps->len)
		doc_note(doc, "gaps", "Sampling of %s had gaps: %s.", event->name, gaps->str);
}

/* @words are about the first recording that is affected. */
static void note_recordings(struct doc *doc, const struct selection *selection, const char *code,
			    const char *words, size_t affected)
{
	if (affected > 1)
		doc_note(doc, code, "One recording %s; %zu lack some in all.", words, affected);
	else if (affected)
		doc_note(doc, code, "%s recording %s.", selection->input_count > 1 ? "One" : "The",
			 words);
}

static void note_incomplete(struct doc *doc, const struct selection *selection)
{
	g_autofree char *words = NULL;
	size_t affected = 0;

	for (size_t i = 0; i < selection->input_count; i++) {
		const struct zibs_summary *summary = selection->inputs[i].summary;

		if (!summary->complete && !affected++)
			words = g_strconcat("is incomplete: ", summary->damage.cause, NULL);
	}
	note_recordings(doc, selection, "incomplete", words, affected);
}

static void note_lost_mappings(struct doc *doc, const struct selection *selection)
{
	g_autofree char *words = NULL;
	size_t affected = 0;

	for (size_t i = 0; i < selection->input_count; i++)
		if (selection->inputs[i].summary->run.sideband_lost && !affected++)
			words = input_lost_sideband(&selection->inputs[i]);
	note_recordings(doc, selection, "lost_mappings", words, affected);
}

/* What the recorder lacked the privilege for. */
static void note_wall_clock(struct doc *doc, const struct zibs_event *event)
{
	if (event->kind != ZIBS_EVENT_WALL)
		return;
	if (event->flags & ZIBS_WALL_POLLED)
		doc_note(
			doc, "waits_polled",
			"Every wait is timed, but its stack was read from /proc, so short ones may have none. Record as root to get them.");
	if (event->flags & ZIBS_WALL_UNTRACED)
		doc_note(
			doc, "wakers_inferred",
			"Wakers are inferred, and the wait for a CPU after a wake-up is estimated. Record as root with tracefs mounted to measure both.");
}

static bool is_about(const struct caveats *of, uint32_t event)
{
	return of->event ? of->event->index == event : of->selection->wanted[event];
}

static void note_partial_probes(struct doc *doc, const struct caveats *of)
{
	const struct selection *selection = of->selection;

	for (uint32_t i = 0; i < selection->event_count; i++)
		if (is_about(of, i) && *selection->events[i].caveat)
			doc_note(doc, "partial_probe", "%s", selection->events[i].caveat);
}

static void note_events(struct doc *doc, const struct caveats *of)
{
	const struct selection *selection = of->selection;

	for (uint32_t i = 0; i < selection->event_count; i++)
		if (is_about(of, i))
			note_missing_samples(doc, selection, &selection->events[i]);
	if (of->timed)
		note_missing_samples(doc, selection, selection->timer);
}

void caveats_add(struct doc *doc, const struct caveats *of)
{
	if (!of->beside_facts || !doc_is_for_people(doc)) {
		note_incomplete(doc, of->selection);
		note_events(doc, of);
	}
	note_partial_probes(doc, of);
	note_lost_mappings(doc, of->selection);
	if (of->event || selection_wall(of->selection))
		note_wall_clock(doc, of->event ?: selection_wall(of->selection));
}

void caveats_warn_of_missing_samples(const struct selection *selection)
{
	g_autoptr(Doc) doc = doc_new(&text_writer);
	g_auto(GStrv) texts = NULL;

	note_events(doc, &(struct caveats){ .selection = selection });
	note_partial_probes(doc, &(struct caveats){ .selection = selection });
	texts = doc_note_texts(doc);
	for (char **text = texts; *text; text++)
		warning("%s", *text);
}
