// SPDX-License-Identifier: GPL-2.0-or-later
/* The report for a person: figures on the left, names on the right, where long ones do no harm. */
#include <math.h>

#include "base/diag.h"
#include "output/table.h"
#include "output/terminal.h"
#include "views/report/print.h"

struct view {
	const struct profile *profile;
	const struct event_profile *event;
	const struct planned_metric *metrics[METRIC_MAX];
	size_t metric_count;
	size_t keys[PROFILE_MAX_KEYS]; /* the query's, in the order of their columns */
	size_t key_count;
	size_t total_count; /* the first columns: of the share, then of the latency */
	bool any_rough;
};

static bool ranks(const struct view *view, const struct metric *metric)
{
	return !g_strcmp0(metric->name, view->profile->query->rank_by);
}

/* A column that is empty from top to bottom is left out. */
static void choose_columns(struct view *view)
{
	const struct field_list *keys = &view->profile->query->keys;
	const struct event_profile *event = view->event;

	for (size_t i = 0; i < event->plan.metric_count; i++) {
		const struct planned_metric *planned = &event->plan.metrics[i];

		if ((planned->metric->title || ranks(view, planned->metric)) &&
		    !isnan(profile_metric(event, &event->total, planned)))
			view->metrics[view->metric_count++] = planned;
	}
	if (event->has_totals)
		view->total_count = 1 + (event->total.with_callees.latency > 0);
	for (int symbol = 0; symbol <= 1; symbol++)
		for (size_t i = 0; i < keys->count; i++)
			if ((keys->fields[i] == FIELD_SYMBOL) == symbol)
				view->keys[view->key_count++] = i;
}

static void add_columns(struct table *table, const struct view *view)
{
	if (view->total_count)
		table_add_column(table, "total_share", "Total", COLUMN_HEAT);
	if (view->total_count > 1)
		table_add_column(table, "total_latency_share", "Total\nlatency", COLUMN_HEAT);
	for (size_t i = 0; i < view->metric_count; i++) {
		const struct metric *metric = view->metrics[i]->metric;
		bool self = view->total_count && !strcmp(metric->name, "share");
		unsigned int flags = ranks(view, metric) ? 0 : COLUMN_SPARE(metric->spare);

		if (metric->formula == FORMULA_SHARE)
			flags |= COLUMN_HEAT;
		if (metric->formula == FORMULA_SHARE_ERROR)
			flags |= COLUMN_DIM;
		table_add_column(table, metric->name, self ? "Self" : metric->title, flags);
	}
	for (size_t i = 0; i < view->key_count; i++) {
		int field = view->profile->query->keys.fields[view->keys[i]];

		table_add_column(table, field_info(field)->name, NULL,
				 field_is_text(field) ? COLUMN_SHRINKS : 0);
	}
}

static struct cell figure_cell(struct view *view, const struct row *row,
			       const struct planned_metric *planned)
{
	struct cell cell = report_metric_cell(view->event, row, planned);

	if (!row->key && planned->metric->formula == FORMULA_SHARE_ERROR)
		return cell_text("");
	view->any_rough |= cell.rough;
	return cell;
}

/* @label stands in for the keys of a row that sums others. */
static void add_row(struct table *table, struct view *view, const struct row *row,
		    const char *label)
{
	/* Totals overlap, and so the rest has none. */
	for (size_t i = 0; i < view->total_count; i++)
		table_add(table, row->with_callees.samples ?
					 report_total_cell(view->event, row, i) :
					 cell_text(""));
	for (size_t i = 0; i < view->metric_count; i++)
		table_add(table, figure_cell(view, row, view->metrics[i]));
	for (size_t i = 0; i < view->key_count; i++) {
		int field = view->profile->query->keys.fields[view->keys[i]];
		struct cell cell = label ? cell_text(i + 1 == view->key_count ? label : "") :
					   report_key_cell(view->profile, row, view->keys[i]);

		table_add(table, cell.kind == CELL_NULL && field_is_text(field) ?
					 cell_text(FIELD_NO_TEXT) :
					 cell);
	}
}

static void add_rows(struct table *table, struct view *view, size_t shown)
{
	const struct event_profile *event = view->event;
	g_autofree char *label = g_strdup_printf("(%zu more)", event->row_count - shown);
	struct tally rest[TALLY_MAX] = { 0 };

	for (size_t i = 0; i < shown; i++)
		add_row(table, view, &event->rows[i], NULL);
	for (size_t i = shown; i < event->row_count; i++)
		tally_merge(rest, event->rows[i].tallies, event->plan.count);
	if (shown < event->row_count)
		add_row(table, view, &(struct row){ .tallies = rest }, label);
	if (event->row_count > 1)
		add_row(table, view, &event->total, "(all)");
}

static struct table *make_table(struct view *view, size_t limit)
{
	struct table *table = table_new();

	add_columns(table, view);
	add_rows(table, view, report_row_count(view->event, limit));
	return table;
}

struct table *report_table(const struct profile *profile, const struct event_profile *event,
			   size_t limit)
{
	struct view view = { .profile = profile, .event = event };

	choose_columns(&view);
	return make_table(&view, limit);
}

char *report_title(const struct event_profile *event)
{
	g_autofree char *share_of = report_share_of(event);
	bool by_ops = event->event->kind == ZIBS_EVENT_OP &&
		      !(event->event->flags & ZIBS_SAMPLER_COUNT_CYCLES);

	return g_strdup_printf("%s: share of %s%s", event->event->name, share_of,
			       by_ops ? ", not of time" : "");
}

static void print_title(const struct view *view)
{
	g_autofree char *plain = report_title(view->event);
	g_autoptr(GString) title = g_string_new(plain);

	if (view->event->ranked_by_totals)
		g_string_append(title, view->profile->query->rank_by ? "; ranked by total latency" :
								       "; ranked by total");
	for (size_t i = 0; i < view->metric_count; i++)
		if (ranks(view, view->metrics[i]->metric) && !view->event->ranked_by_totals)
			g_string_append_printf(title, "; ranked by %s",
					       view->metrics[i]->metric->name);
	print_labelled("", 0, STYLE_BOLD, title->str);
}

static void print_legend(const struct view *view, uint64_t hidden)
{
	g_autoptr(GString) left_out = g_string_new(NULL);

	if (view->total_count)
		print_legend_line(
			"Total",
			"with all that it called; the other columns are of its own samples");
	hidden >>= view->total_count;
	for (size_t i = 0; i < view->metric_count; i++) {
		const struct metric *metric = view->metrics[i]->metric;
		g_autofree char *title = g_strdup(metric->title ? metric->title : metric->name);

		g_strdelimit(title, "\n", ' ');
		if (hidden >> i & 1) {
			g_string_append_printf(
				left_out, "%s %s",
				left_out->len ? "," : "With more width, or in --csv:", title);
		} else if (metric->legend) {
			print_legend_line(title, metric->legend);
		}
	}
	if (view->any_rough)
		print_legend_line("~", "from fewer than " G_STRINGIFY(ROUGH_BELOW) " samples");
	if (left_out->len)
		print_wrapped(STYLE_DIM, left_out->str, 0);
}

static void print_event(const struct profile *profile, const struct event_profile *event,
			size_t limit)
{
	struct view view = { .profile = profile, .event = event };
	g_autoptr(Table) table = NULL;
	uint64_t hidden;

	choose_columns(&view);
	putchar('\n');
	print_title(&view);
	report_print_notes(profile, event, FORMAT_TEXT);
	if (!event->row_count)
		return;
	table = make_table(&view, limit);
	putchar('\n');
	hidden = table_print_text(table, terminal_width());
	putchar('\n');
	print_legend(&view, hidden);
}

void report_print_text(const struct profile *profile, size_t limit)
{
	report_print_header(profile);
	for (size_t i = 0; i < profile->event_count; i++)
		print_event(profile, &profile->events[i], limit);
}
