// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>

#include "analysis/addresses.h"
#include "diag.h"
#include "errors.h"
#include "file/perf_export.h"
#include "render/export.h"
#include "render/flame.h"
#include "render/progress.h"
#include "render/report.h"
#include "words.h"

static void add_if_alarming(const char *label, enum style style, const char *text, void *notes)
{
	if (style != STYLE_PLAIN)
		g_ptr_array_add(notes, g_strdup_printf("%s: %s.", label, text));
}

char **export_notes(const struct export_job *job)
{
	const struct event_profile *event = job->profile->events;
	g_autofree char *filter = filter_words(event->event);
	GPtrArray *notes = g_ptr_array_new();

	report_facts(job->profile, add_if_alarming, notes);
	if (filter)
		g_ptr_array_add(notes, g_strdup_printf("The filter kept only %s.", filter));
	if (event->coverage.holes)
		g_ptr_array_add(notes, g_strdup_printf("Some of what ran is missing: %s.",
						       event->coverage.holes));
	if (job->weighing.relative)
		g_ptr_array_add(notes, g_strdup("No total is estimated: the figures are samples."));
	if (event->totals[0].plain != event->coverage.samples)
		g_ptr_array_add(notes,
				g_strdup_printf("%" PRIu64 " of %" PRIu64 " samples were selected.",
						event->totals[0].plain, event->coverage.samples));
	flame_notes_add(notes, job->tree);
	g_ptr_array_add(notes, NULL);
	return (char **)g_ptr_array_free(notes, FALSE);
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

struct sieve {
	const struct selection *selection;
	struct resolver resolver;
	struct framer *framer;
	struct address_stack addresses;
};

static bool is_selected(const struct zibs_sample *sample, void *arg)
{
	struct sieve *sieve = arg;

	resolver_set_tile(&sieve->resolver, sample, 1);
	return selection_holds(sieve->selection, sieve->selection->inputs, &sieve->resolver,
			       sample);
}

/* Of the sample that is_selected() has just seen. */
static const struct zibs_stack *unwind(const struct zibs_sample *sample G_GNUC_UNUSED, void *arg)
{
	struct sieve *sieve = arg;

	return address_stack_set(&sieve->addresses, framer_frames(sieve->framer, &sieve->resolver));
}

int export_perf_data(const struct export_job *job, FILE *to, struct zibs_error *err)
{
	const struct zibs_reader *reader = job->selection->inputs->reader;
	struct sieve sieve = { .selection = job->selection, .framer = framer_create(false) };
	struct zibs_perf_export_opts opts = { .last_ns = UINT64_MAX,
					      .keep = is_selected,
					      .unwind = unwind,
					      .arg = &sieve,
					      .progress = progress_show };
	int status = resolver_init(&sieve.resolver, reader, job->selection->symbolizers[0], err);

	status = status ?: zibs_perf_export(reader, &opts, fileno(to), err);
	resolver_release(&sieve.resolver);
	framer_destroy(sieve.framer);
	return status;
}
