// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>
#include <stdio.h>

#include "base/words.h"
#include "output/notes.h"
#include "views/report/imbalance_print.h"
#include "views/report/print.h"

#define TEXT_ROWS_MAX 10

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

static struct table *new_table(const struct imbalance *imbalance)
{
	struct table *table = table_new();

	table_add_column(table, "excess_share", "Excess", COLUMN_HEAT);
	table_add_column(table, "imbalance", "Over\nmean", 0);
	table_add_column(table, "least", "Least", COLUMN_SPARE(2));
	table_add_column(table, "mean", "Mean", COLUMN_SPARE(1));
	table_add_column(table, "most", "Most", COLUMN_SPARE(1));
	table_add_column(table, "heaviest_rank", "Heaviest\nrank", 0);
	for (size_t i = 0; i < key_count(imbalance); i++) {
		int field = imbalance->query.keys.fields[i];

		table_add_column(table, field_info(field)->name, NULL,
				 field_is_text(field) ? COLUMN_SHRINKS : 0);
	}
	return table;
}

static void add_figures(struct table *table, const struct event_imbalance *event,
			const struct spread *spread)
{
	double excess = spread->most - spread->mean;

	table_add(table, cell_percent(100 * excess / event->total.mean));
	table_add(table, cell_percent(100 * excess / spread->mean));
	table_add(table, estimate_cell(event, spread->least));
	table_add(table, estimate_cell(event, spread->mean));
	table_add(table, estimate_cell(event, spread->most));
	table_add(table, spread->significant ? cell_number(spread->heaviest_rank) : cell_null());
}

/* The last row is the whole event's. */
static struct table *make_table(const struct imbalance *imbalance,
				const struct event_imbalance *event, size_t limit,
				enum format format)
{
	struct table *table = new_table(imbalance);
	bool text = format == FORMAT_TEXT;

	for (size_t row = 0;
	     key_count(imbalance) && row < MIN(event->uneven->len, limit ?: SIZE_MAX); row++) {
		const struct spread *spread = &g_array_index(event->uneven, struct spread, row);

		add_figures(table, event, spread);
		for (size_t i = 0; i < key_count(imbalance); i++) {
			struct cell cell = report_key_cell(&imbalance->by_rank, spread->row, i);

			table_add(table,
				  text && cell.kind == CELL_NULL ? cell_text(FIELD_NO_TEXT) : cell);
		}
	}
	add_figures(table, event, &event->total);
	for (size_t i = 0; i < key_count(imbalance); i++)
		table_add(table, text ? cell_text(i ? "" : "(all)") : cell_null());
	return table;
}

char **imbalance_notes(const struct imbalance *imbalance, const struct event_imbalance *event)
{
	GPtrArray *notes = g_ptr_array_new();

	if (imbalance->mixed_jobs)
		notes_add(
			notes,
			"The files are of jobs of different sizes, and were added up. Are some left from an earlier run?");
	else if (imbalance->ranks_in_job != ZIBS_UNKNOWN &&
		 imbalance->ranks_in_job > imbalance->rank_count)
		notes_add(notes, "The job had %" PRIu64 " ranks; name the files of the others too.",
			  imbalance->ranks_in_job);
	if (imbalance->repeated_rank != ZIBS_UNKNOWN)
		notes_add(notes,
			  "Several files are of rank %" PRIu64
			  ", and were added up. Are they from different runs?",
			  imbalance->repeated_rank);
	if (!is_comparable(event))
		notes_add(notes, "The ranks cannot be compared, since %s. Record again%s.",
			  event->event->coverage.holes,
			  event->event->coverage.too_fast ? " with a longer period" : "");
	else if (!event->uneven->len && !event->total.significant)
		notes_add(notes, "The ranks differ by no more than sampling error.");
	return notes_end(notes);
}

char *imbalance_title(const struct imbalance *imbalance, const struct event_imbalance *event)
{
	const struct zibs_event *settings = event->event->event;
	g_autofree char *filter = filter_words(settings);

	return g_strdup_printf("%s: imbalance over %zu ranks, in %s%s", settings->name,
			       imbalance->rank_count, filter ?: period_unit(settings),
			       filter ? "" : " for each");
}

struct table *imbalance_table(const struct imbalance *imbalance,
			      const struct event_imbalance *event, size_t limit)
{
	if (!is_comparable(event) || !event->event->row_count)
		return NULL;
	return make_table(imbalance, event, limit, FORMAT_TEXT);
}

static void print_event(const struct imbalance *imbalance, const struct event_imbalance *event,
			size_t limit)
{
	g_autofree char *title = imbalance_title(imbalance, event);
	g_auto(GStrv) notes = imbalance_notes(imbalance, event);
	g_autoptr(Table) table = imbalance_table(imbalance, event, limit ?: TEXT_ROWS_MAX);

	putchar('\n');
	print_labelled("", 0, STYLE_BOLD, title);
	notes_print(notes);
	if (!table)
		return;
	putchar('\n');
	table_print_text(table, terminal_width());
	putchar('\n');
	print_wrapped(STYLE_DIM, IMBALANCE_LEGEND, 0);
}

void imbalance_print_text(const struct imbalance *imbalance, size_t limit)
{
	for (size_t i = 0; i < imbalance->by_rank.event_count; i++)
		print_event(imbalance, &imbalance->events[i], MIN(limit, TEXT_ROWS_MAX));
}

static struct json_object *event_to_json(const struct imbalance *imbalance,
					 const struct event_imbalance *event, size_t limit)
{
	g_autoptr(Table) table = make_table(imbalance, event, limit, FORMAT_JSON);
	struct json_object *object = json_object_new_object(), *rows = json_object_new_array();
	g_auto(GStrv) notes = imbalance_notes(imbalance, event);
	size_t last = table_rows(table) - 1;

	json_put(object, "event", cell_text(event->event->event->name));
	json_put(object, "ranks", cell_number(imbalance->rank_count));
	json_object_object_add(object, "notes", notes_to_json(notes));
	json_object_object_add(object, "total",
			       is_comparable(event) ? table_row_to_json(table, last) : NULL);
	for (size_t row = 0; is_comparable(event) && row < last; row++)
		json_object_array_add(rows, table_row_to_json(table, row));
	json_object_object_add(object, "rows", rows);
	return object;
}

struct json_object *imbalance_to_json(const struct imbalance *imbalance, size_t limit)
{
	struct json_object *events = imbalance->events ? json_object_new_array() : NULL;

	for (size_t i = 0; imbalance->events && i < imbalance->by_rank.event_count; i++)
		json_object_array_add(events,
				      event_to_json(imbalance, &imbalance->events[i], limit));
	return events;
}
