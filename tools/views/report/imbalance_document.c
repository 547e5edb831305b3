// SPDX-License-Identifier: GPL-2.0-or-later
/* The part of a report that compares a job's ranks. */
#include <inttypes.h>

#include "base/words.h"
#include "views/report/document.h"
#include "views/report/imbalance.h"

#define ROWS_FOR_PEOPLE 10

static size_t key_count(const struct imbalance *imbalance)
{
	return imbalance->query.keys.count - 1;
}

/* Holes fall unevenly on the ranks, so they would pass for imbalance. */
static bool is_comparable(const struct event_imbalance *event)
{
	return !event->event->coverage.holes;
}

/* What a filter kept can be compared among the ranks, but no total follows from it. */
static bool has_totals(const struct event_imbalance *event)
{
	return !(event->event->coverage.lacks & NEEDS_NO_FILTER);
}

static struct cell estimate_cell(const struct event_imbalance *event, double estimate)
{
	return has_totals(event) ? cell_number((uint64_t)estimate) : cell_null();
}

static struct cell key_cell(const struct doc *row, const struct imbalance *imbalance,
			    const struct spread *spread, size_t index)
{
	if (spread->row)
		return report_key_cell(&imbalance->by_rank, spread->row, index);
	return doc_is_for_people(row) ? cell_text(index ? "" : "(all)") : cell_null();
}

static void put_spread(struct doc *row, const struct imbalance *imbalance,
		       const struct event_imbalance *event, const struct spread *spread)
{
	double excess = spread->most - spread->mean;

	doc_put(row, "excess_share", "Excess", COLUMN_HEAT,
		cell_percent(100 * excess / event->total.mean));
	doc_put(row, "imbalance", "Over\nmean", 0, cell_percent(100 * excess / spread->mean));
	doc_put(row, "least", "Least", COLUMN_SPARE(2), estimate_cell(event, spread->least));
	doc_put(row, "mean", "Mean", COLUMN_SPARE(1), estimate_cell(event, spread->mean));
	doc_put(row, "most", "Most", COLUMN_SPARE(1), estimate_cell(event, spread->most));
	doc_put(row, "heaviest_rank", "Heaviest\nrank", 0,
		spread->significant ? cell_number(spread->heaviest_rank) : cell_null());
	for (size_t i = 0; i < key_count(imbalance); i++) {
		int field = imbalance->query.keys.fields[i];

		doc_put(row, field_info(field)->name, field_info(field)->name,
			COLUMN_UNKNOWN | (field_is_text(field) ? COLUMN_SHRINKS : 0),
			key_cell(row, imbalance, spread, i));
	}
}

static void add_notes(struct doc *doc, const struct imbalance *imbalance,
		      const struct event_imbalance *event)
{
	doc_expect_notes(doc, NULL);
	if (imbalance->mixed_jobs)
		doc_note(
			doc, "mixed_jobs",
			"The files are of jobs of different sizes, and were added up. Are some left from an earlier run?");
	else if (imbalance->ranks_in_job != ZIBS_UNKNOWN &&
		 imbalance->ranks_in_job > imbalance->rank_count)
		doc_note(doc, "missing_ranks",
			 "The job had %" PRIu64 " ranks; name the files of the others too.",
			 imbalance->ranks_in_job);
	if (imbalance->repeated_rank != ZIBS_UNKNOWN)
		doc_note(doc, "repeated_rank",
			 "Several files are of rank %" PRIu64
			 ", and were added up. Are they from different runs?",
			 imbalance->repeated_rank);
	if (!is_comparable(event))
		doc_note(doc, "not_comparable",
			 "The ranks cannot be compared, since %s. Record again%s.",
			 event->event->coverage.holes,
			 event->event->coverage.too_fast ? " with a longer period" : "");
	else if (!event->uneven->len && !event->total.significant)
		doc_note(doc, "balanced", "The ranks differ by no more than sampling error.");
}

void imbalance_add_event(struct doc *doc, const struct imbalance *imbalance,
			 const struct event_imbalance *event, size_t limit)
{
	const struct zibs_event *settings = event->event->event;
	g_autofree char *filter = filter_words(settings);
	struct doc *table;

	doc_title(doc, "%s: imbalance over %zu ranks, in %s%s", settings->name,
		  imbalance->rank_count, filter ?: period_unit(settings),
		  filter ? "" : " for each");
	doc_value(doc, "event", cell_text(settings->name));
	doc_value(doc, "ranks", cell_number(imbalance->rank_count));
	add_notes(doc, imbalance, event);
	table = doc_table(doc, "rows");
	if (!is_comparable(event) || (doc_is_for_people(doc) && !event->event->row_count)) {
		doc_value(doc, "total", cell_null());
		return;
	}
	for (size_t i = 0; key_count(imbalance) && i < MIN(event->uneven->len, limit ?: SIZE_MAX);
	     i++)
		put_spread(doc_row(table, ROW_DATA), imbalance, event,
			   &g_array_index(event->uneven, struct spread, i));
	put_spread(doc_is_for_people(doc) ? doc_row(table, ROW_TOTAL) : doc_section(doc, "total"),
		   imbalance, event, &event->total);
	doc_break(doc);
	doc_paragraph(
		doc, STYLE_DIM,
		"Excess is how far the heaviest rank lies above the mean, as a share of all that a mean rank did. Rows within sampling error are left out; `--sort rank,symbol` lists each rank.");
}

void imbalance_document(struct doc *doc, const struct imbalance *imbalance, size_t limit)
{
	struct doc *list = imbalance->events ? doc_list(doc, "imbalance") : NULL;

	if (!list)
		doc_value(doc, "imbalance", cell_null());
	if (doc_is_for_people(doc))
		limit = MIN(limit ?: SIZE_MAX, ROWS_FOR_PEOPLE);
	for (size_t i = 0; list && i < imbalance->by_rank.event_count; i++)
		imbalance_add_event(doc_section(list, NULL), imbalance, &imbalance->events[i],
				    limit);
}
