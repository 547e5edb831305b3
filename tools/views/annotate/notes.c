// SPDX-License-Identifier: GPL-2.0-or-later
/* The sentences about annotated functions. */
#include <inttypes.h>

#include "base/function_name.h"
#include "query/caveats.h"
#include "base/words.h"
#include "views/annotate/document.h"
#include "views/report/document.h"

#define NOTABLE_PART 0.3
#define FILES_NAMED_MAX 2
#define FIND_SOURCE "give --source-dir DIR or --source-map OLD=NEW"

void annotation_add_title(struct doc *doc, const struct annotation *annotation)
{
	struct cell share = annotation_figure(annotation, &annotation->total, "share", false);
	struct cell latency =
		annotation_figure(annotation, &annotation->total, "latency_share", false);
	struct cell time = annotation_figure(annotation, &annotation->total, "time_share", false);
	g_autofree char *share_of = report_share_of(annotation->event);
	g_autoptr(GString) title = g_string_new(NULL);

	g_string_printf(title, "%s in %s", annotation->symbol, annotation->dso);
	if (annotation->start.path)
		g_string_append_printf(title, " (%s)", source_line_text(&annotation->start));
	g_string_append_printf(title, ": %" PRIu64 " samples, %.2f%% of %s",
			       annotation->total.tallies[0].plain, share.real, share_of);
	if (event_is_timed(annotation->event))
		g_string_append_printf(title, ", %.2f%% of time", time.real);
	if (latency.kind != CELL_NULL)
		g_string_append_printf(title, ", %.2f%% of latency", latency.real);
	doc_title(doc, "%s", title->str);
}

static void explain_lack(struct doc *doc, const struct annotation *annotation, const char *code,
			 const char *what, const struct zibs_error *why)
{
	if (*why->cause)
		doc_note(doc, code, "No %s for %s: %s%s%s.", what, annotation->binary->name,
			 why->cause, *why->remedy ? "; " : "", why->remedy);
}

static void explain_missing(struct doc *doc, const struct annotation *annotation)
{
	g_autoptr(GString) list = g_string_new(NULL);
	size_t count = 0;

	for (size_t at = 0; at < annotation->files->len; at++) {
		const struct source_file *file = annotation->files->pdata[at];

		if (!file->found && count++ < FILES_NAMED_MAX)
			g_string_append_printf(list, "%s%s %s", list->len ? "; " : "", file->path,
					       file->problem);
	}
	if (count > FILES_NAMED_MAX)
		g_string_append_printf(list, "; and %zu more", count - FILES_NAMED_MAX);
	if (count)
		doc_note(doc, "missing_source",
			 "Source is missing: %s. If it is elsewhere, " FIND_SOURCE ".", list->str);
}

static bool is_too_short(const struct annotation *annotation, const struct source_file *file)
{
	for (size_t at = 0; at < annotation->lines->len; at++) {
		const struct origin *origin =
			&g_array_index(annotation->lines, struct annotated_line, at).origin;

		if (origin->file == file && !source_file_line(file, origin->line.number))
			return true;
	}
	return false;
}

static void explain_found(struct doc *doc, const struct annotation *annotation,
			  const struct source_file *file)
{
	if (file->moved)
		doc_note(doc, "moved_source", "%s is read from %s.", file->path, file->found);
	if (is_too_short(annotation, file))
		doc_note(doc, "changed_source",
			 "%s is shorter than the file that was compiled, so it is another version.",
			 file->found);
	else if (file->newer)
		doc_note(doc, "changed_source",
			 "%s is newer than the binary, so its lines may not be the ones that ran.",
			 file->found);
}

void annotation_add_notes(struct doc *doc, const struct annotation *annotation)
{
	doc_expect_notes(doc, NULL);
	explain_lack(doc, annotation, "no_instructions", "instructions", &annotation->no_code);
	explain_lack(doc, annotation, "no_lines", "source", &annotation->no_lines);
	explain_missing(doc, annotation);
	for (size_t at = 0; at < annotation->files->len; at++) {
		const struct source_file *file = annotation->files->pdata[at];

		if (file->found)
			explain_found(doc, annotation, file);
	}
	if (annotation->binary->kernel && !*annotation->no_code.cause)
		doc_note(
			doc, "kernel_code",
			annotation->object ?
				"These are the instructions in vmlinux; the kernel patches some as it runs." :
				"These are the instructions that run now, from /proc/kcore, at their offsets.");
	if (annotation->total.tallies[0].plain < FEW_SAMPLES &&
	    annotation->event->totals[0].plain >= FEW_SAMPLES)
		doc_note(
			doc, "few_samples",
			"So few samples in this function give rough figures; record for longer, or with a shorter period (-c).");
}

static bool is_annotated(const GPtrArray *annotations, const struct row *row)
{
	for (size_t at = 0; at < annotations->len; at++) {
		if (((const struct annotation *)annotations->pdata[at])->symbol ==
		    field_text(row->key[0]))
			return true;
	}
	return false;
}

/* The function with the most ops is often not the one that waits. */
static void point_to_leader(struct doc *doc, const GPtrArray *annotations, const char *name,
			    const char *count_name, const char *words)
{
	const struct event_profile *event =
		((const struct annotation *)annotations->pdata[0])->event;
	const struct planned_metric *metric = tally_plan_find(&event->plan, name);
	const struct planned_metric *count = tally_plan_find(&event->plan, count_name);
	const struct row *leader = event->rows;
	g_autofree char *short_name = NULL;
	double part;

	if (!metric || !count)
		return;
	for (const struct row *row = leader; row < event->rows + event->row_count; row++) {
		if (row->tallies[metric->of].weighted > leader->tallies[metric->of].weighted)
			leader = row;
	}
	part = leader->tallies[metric->of].weighted / event->totals[metric->of].weighted;
	if (!leader->key[0] || leader->tallies[count->of].plain < ROUGH_BELOW ||
	    !(part >= NOTABLE_PART) || is_annotated(annotations, leader))
		return;
	short_name = function_short_name(field_text(leader->key[0]));
	doc_note(doc, "other_function", "%s has %.0f%% of all %s; name it to see its lines.",
		 short_name, 100 * part, words);
}

static void explain_events(struct doc *doc, const struct profile *profile,
			   const struct event_profile *shown)
{
	if (shown->event->kind == ZIBS_EVENT_TIMER)
		doc_note(
			doc, "timer",
			"Timer samples know no misses, latencies, data sources or mispredictions, as IBS does: %s.",
			ibs_remedy(shown->event->recording, "--op"));
	if (shown->event->kind == ZIBS_EVENT_FETCH)
		doc_note(
			doc, "fetch",
			"A fetch is charged to the instruction in which it starts, and brings in those after it too.");
	for (const struct event_profile *other = profile->events;
	     other < profile->events + profile->event_count; other++) {
		if (other != shown && other->row_count)
			doc_note(doc, "other_event",
				 "These are the samples of %s; --event %s shows that event's.",
				 shown->event->name, other->event->name);
	}
}

void annotations_add_notes(struct doc *doc, const struct profile *profile,
			   const GPtrArray *annotations, bool point_elsewhere)
{
	const struct event_profile *event =
		((const struct annotation *)annotations->pdata[0])->event;

	doc_expect_notes(doc, NULL);
	report_add_notes(doc, profile, event, false);
	explain_events(doc, profile, event);
	if (point_elsewhere) {
		point_to_leader(doc, annotations, "latency_share", "load_misses", "miss latency");
		point_to_leader(doc, annotations, "mispredictions", "mispredictions",
				"mispredictions");
	}
}
