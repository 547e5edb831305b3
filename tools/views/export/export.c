// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>

#include "base/diag.h"
#include "base/words.h"
#include "output/writer.h"
#include "query/caveats.h"
#include "views/export/export.h"
#include "views/export/flame.h"
#include "views/report/document.h"

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names for the section's ends */
extern const struct export_format *const __start_zibs_export_formats[] __attribute__((weak));
extern const struct export_format *const __stop_zibs_export_formats[] __attribute__((weak));
/* NOLINTEND(bugprone-reserved-identifier) */

const struct export_format *export_format_at(size_t index)
{
	const struct export_format *const *at = __start_zibs_export_formats + index;

	return at < __stop_zibs_export_formats ? *at : NULL;
}

char **export_notes(const struct export_job *job)
{
	const struct event_profile *event = job->profile->events;
	g_autofree char *filter = filter_words(event->event);
	bool timed = job->weighting.weight == WEIGHT_TIME;
	const char *holes = timed ? event->timer_coverage.holes : event->coverage.holes;
	g_autoptr(Doc) doc = doc_new(&text_writer);

	caveats_add(doc,
		    &(struct caveats){ job->selection, .event = event->event, .timed = timed });
	if (filter)
		doc_note(doc, "filter", "The filter kept only %s.", filter);
	if (holes)
		doc_note(doc, "understated", "Some of what ran is missing: %s.", holes);
	if (job->weighting.relative)
		doc_note(doc, "no_total", "No total is estimated: the figures are samples.");
	if (event->totals[0].plain != event->coverage.samples)
		doc_note(doc, "narrowed", "%" PRIu64 " of %" PRIu64 " samples were selected.",
			 event->totals[0].plain, event->coverage.samples);
	flame_notes_add(doc, job->tree, job->selection);
	return doc_note_texts(doc);
}

GPtrArray *export_captions(const struct export_job *job)
{
	GPtrArray *captions = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(Doc) facts = report_facts(job->profile);

	doc_for_each(fact, facts)
		if (fact->cell.style == STYLE_PLAIN) /* the others are among the notes */
			g_ptr_array_add(captions, g_strconcat(fact->label.title, ": ",
							      fact->cell.text, NULL));
	for (char **text = job->notes; *text; text++)
		g_ptr_array_add(captions, g_strdup(*text));
	return captions;
}

GString *export_line_text(const char *text)
{
	g_autofree char *safe = terminal_safe(text && *text ? text : FIELD_NO_TEXT);
	GString *line = g_string_new(safe);
	char first;

	/* Importers written in JavaScript end a line at these two. */
	g_string_replace(line, "\u2028", "\\u2028", 0);
	g_string_replace(line, "\u2029", "\\u2029", 0);
	g_string_replace(line, "(anonymous namespace)", "{anonymous}", 0);
	/* They take these for the start of a comment, an indented frame and a process's name. */
	first = *line->str;
	if (strchr("# (", first)) {
		char escape[sizeof("\\x00")];

		g_snprintf(escape, sizeof(escape), "\\x%02x", first);
		g_string_prepend(g_string_erase(line, 0, 1), escape);
	}
	return line;
}
