// SPDX-License-Identifier: GPL-2.0-or-later
/* What every format says about an annotated function. */
#include <inttypes.h>

#include "base/diag.h"
#include "base/function_name.h"
#include "output/notes.h"
#include "views/annotate/print.h"
#include "views/report/print.h"

#define NOTABLE_PART 0.3
#define FILES_NAMED_MAX 2
#define FIND_SOURCE "give --source-dir DIR or --source-map OLD=NEW"

struct cell annotation_figure(const struct annotation *annotation, const struct figures *figures,
			      const char *name, bool local)
{
	static const struct figures none;
	const struct event_profile *event = annotation->event;
	const struct planned_metric *planned = tally_plan_find(&event->plan, name);
	struct row row = { .tallies = (figures ?: &none)->tallies };
	struct cell cell = report_metric_cell(event, &row, planned);

	if (local && cell.kind != CELL_NULL && planned->metric->formula == FORMULA_SHARE)
		return cell_percent(100 * row.tallies[planned->of].weighted /
				    annotation->total.tallies[planned->of].weighted);
	return cell;
}

const char *annotation_level(const struct annotation *annotation, const struct figures *figures,
			     struct cell *percent)
{
	int level = figures ? figures_main_level(figures) : -1;
	double loads = 0;

	*percent = cell_null();
	if (level < 0)
		return NULL;
	for (size_t at = 0; at < KNOWN_LEVELS; at++)
		loads += figures->levels[at].loads;
	if (!(annotation->event->coverage.lacks & (NEEDS_NO_FILTER | NEEDS_IBS)))
		*percent = cell_percent(100 * figures->levels[level].loads / loads);
	return zibs_field_info(ZIBS_FIELD_LEVEL)->choices[level];
}

char *annotation_title(const struct annotation *annotation)
{
	struct cell share = annotation_figure(annotation, &annotation->total, "share", false);
	struct cell latency =
		annotation_figure(annotation, &annotation->total, "latency_share", false);
	g_autofree char *share_of = report_share_of(annotation->event);
	GString *title = g_string_new(NULL);

	g_string_printf(title, "%s in %s", annotation->symbol, annotation->dso);
	if (annotation->start.path)
		g_string_append_printf(title, " (%s)", source_line_text(&annotation->start));
	g_string_append_printf(title, ": %" PRIu64 " samples, %.2f%% of %s",
			       annotation->total.tallies[0].plain, share.real, share_of);
	if (latency.kind != CELL_NULL)
		g_string_append_printf(title, ", %.2f%% of latency", latency.real);
	return g_string_free(title, FALSE);
}

static void explain_lack(GPtrArray *notes, const struct annotation *annotation, const char *what,
			 const struct zibs_error *why)
{
	if (*why->cause)
		notes_add(notes, "No %s for %s: %s%s%s.", what, annotation->binary->name,
			  why->cause, *why->remedy ? "; " : "", why->remedy);
}

static void explain_missing(GPtrArray *notes, const struct annotation *annotation)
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
		notes_add(notes, "Source is missing: %s. If it is elsewhere, " FIND_SOURCE ".",
			  list->str);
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

static void explain_found(GPtrArray *notes, const struct annotation *annotation,
			  const struct source_file *file)
{
	if (file->moved)
		notes_add(notes, "%s is read from %s.", file->path, file->found);
	if (is_too_short(annotation, file))
		notes_add(
			notes,
			"%s is shorter than the file that was compiled, so it is another version.",
			file->found);
	else if (file->newer)
		notes_add(notes,
			  "%s is newer than the binary, so its lines may not be the ones that ran.",
			  file->found);
}

char **annotation_notes(const struct annotation *annotation)
{
	GPtrArray *notes = g_ptr_array_new();

	explain_lack(notes, annotation, "instructions", &annotation->no_code);
	explain_lack(notes, annotation, "source", &annotation->no_lines);
	explain_missing(notes, annotation);
	for (size_t at = 0; at < annotation->files->len; at++) {
		const struct source_file *file = annotation->files->pdata[at];

		if (file->found)
			explain_found(notes, annotation, file);
	}
	if (annotation->binary->kernel && !*annotation->no_code.cause)
		notes_add(
			notes,
			annotation->object ?
				"These are the instructions in vmlinux; the kernel patches some as it runs." :
				"These are the instructions that run now, from /proc/kcore, at their offsets.");
	if (annotation->total.tallies[0].plain < FEW_SAMPLES &&
	    annotation->event->totals[0].plain >= FEW_SAMPLES)
		notes_add(
			notes,
			"So few samples in this function give rough figures; record for longer, or with a shorter period (-c).");
	return notes_end(notes);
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
static void point_to_leader(GPtrArray *notes, const GPtrArray *annotations, const char *name,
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
	notes_add(notes, "%s has %.0f%% of all %s; name it to see its lines.", short_name,
		  100 * part, words);
}

static void explain_events(GPtrArray *notes, const struct profile *profile,
			   const struct event_profile *shown)
{
	if (shown->event->kind == ZIBS_EVENT_TIMER)
		notes_add(
			notes,
			"Timer samples know no misses, latencies, data sources or mispredictions; `zibs record --op` on an AMD Zen does.");
	if (shown->event->kind == ZIBS_EVENT_FETCH)
		notes_add(
			notes,
			"A fetch is charged to the instruction in which it starts, and brings in those after it too.");
	for (const struct event_profile *other = profile->events;
	     other < profile->events + profile->event_count; other++) {
		if (other != shown && other->row_count)
			notes_add(notes,
				  "These are the samples of %s; --event %s shows that event's.",
				  shown->event->name, other->event->name);
	}
}

char **annotations_notes(const struct profile *profile, const GPtrArray *annotations,
			 bool point_elsewhere)
{
	const struct event_profile *event =
		((const struct annotation *)annotations->pdata[0])->event;
	g_auto(GStrv) general = report_notes(profile, event);
	GPtrArray *notes = g_ptr_array_new();

	for (char **text = general; *text; text++)
		notes_add(notes, "%s", *text);
	explain_events(notes, profile, event);
	if (point_elsewhere) {
		point_to_leader(notes, annotations, "latency_share", "load_misses", "miss latency");
		point_to_leader(notes, annotations, "mispredictions", "mispredictions",
				"mispredictions");
	}
	return notes_end(notes);
}
