// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>

#include "base/diag.h"
#include "base/words.h"
#include "output/notes.h"
#include "views/export/export.h"
#include "views/export/flame.h"
#include "views/report/print.h"

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names for the section's ends */
extern const struct export_format *const __start_zibs_export_formats[] __attribute__((weak));
extern const struct export_format *const __stop_zibs_export_formats[] __attribute__((weak));
/* NOLINTEND(bugprone-reserved-identifier) */

const struct export_format *export_format_at(size_t index)
{
	const struct export_format *const *at = __start_zibs_export_formats + index;

	return at < __stop_zibs_export_formats ? *at : NULL;
}

static void add_if_alarming(const char *label, enum style style, const char *text, void *notes)
{
	if (style != STYLE_PLAIN)
		notes_add(notes, "%s: %s.", label, text);
}

char **export_notes(const struct export_job *job)
{
	const struct event_profile *event = job->profile->events;
	g_autofree char *filter = filter_words(event->event);
	GPtrArray *notes = g_ptr_array_new();

	report_facts(job->profile, add_if_alarming, notes);
	if (filter)
		notes_add(notes, "The filter kept only %s.", filter);
	if (event->coverage.holes)
		notes_add(notes, "Some of what ran is missing: %s.", event->coverage.holes);
	if (job->weighting.relative)
		notes_add(notes, "No total is estimated: the figures are samples.");
	if (event->totals[0].plain != event->coverage.samples)
		notes_add(notes, "%" PRIu64 " of %" PRIu64 " samples were selected.",
			  event->totals[0].plain, event->coverage.samples);
	input_note_lost_sideband(notes, job->profile->selection->inputs,
				 job->profile->selection->input_count);
	flame_notes_add(notes, job->tree, job->profile->selection);
	return notes_end(notes);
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
