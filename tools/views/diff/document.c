// SPDX-License-Identifier: GPL-2.0-or-later
/* People get the totals, and then a table for each figure. Programs get one list of rows. */
#include <math.h>

#include "lib/decode/event_kinds.h"
#include "base/words.h"
#include "query/field_cell.h"
#include "views/diff/document.h"

#define MARGIN 11

struct figure_words diff_figure_words(const struct figure *figure)
{
	static const struct figure_words words[] = {
		[FIGURE_ELAPSED_TIME] = { "elapsed_time", "elapsed time", "ns" },
		[FIGURE_CPU_TIME] = { "cpu_time", "CPU time", "ns" },
		[FIGURE_PERIODS] = { "sampled_time", "sampled time", "ns" },
		[FIGURE_MISS_LATENCY] = { "miss_latency", "miss latency", "cycles" },
		[FIGURE_FETCH_LATENCY] = { "fetch_latency", "fetch latency", "cycles" },
	};
	const struct zibs_event *event = figure->event;

	if (!event || figure->kind != FIGURE_PERIODS || zibs_event_counts_time(event))
		return words[figure->kind];
	return (struct figure_words){
		.name = period_unit(event),
		.title = zibs_event_is_ibs(event) ? period_unit(event) : event->name,
		.unit = period_unit(event),
	};
}

struct cell diff_key_cell(const struct diff *diff, const struct diff_row *row, size_t index)
{
	const struct field_list *keys = &diff->query->keys;

	if (!row->key || !(row->key[keys->count] >> index & 1))
		return cell_null();
	return field_cell(field_cell_type(keys->fields[index]), row->key[index]);
}

static void add_side(struct doc *document, const struct diff_query *query, enum side side,
		     const char *name, const char *title)
{
	const struct input *first = &query->inputs[side][0];
	size_t count = query->counts[side];
	g_autoptr(GString) line = g_string_new(first->name);
	struct doc *files = doc_list(document, name);

	for (size_t i = 0; i < count; i++)
		doc_value(files, NULL, cell_text(first[i].name));
	if (count > 1)
		g_string_printf(line, "%zu runs, %s to %s", count, first->name,
				first[count - 1].name);
	if (*first->recording->target)
		g_string_append_printf(line, ": %s", first->recording->target);
	doc_fact(document, title, STYLE_PLAIN, "%s", line->str);
}

static void add_header(struct doc *document, const struct diff *diff)
{
	doc_set_margin(document, MARGIN);
	add_side(document, diff->query, BEFORE, "before", "Before");
	add_side(document, diff->query, AFTER, "after", "After");
	doc_fact(document, "Source", STYLE_PLAIN, "%s",
		 source_name(diff_run(diff->query, 0)->recording->source));
	doc_put_words(document, "confidence", "Intervals", 0, cell_number(DIFF_CONFIDENCE),
		      "%d%% sure for all rows together; %s", DIFF_CONFIDENCE,
		      diff_error_covered(diff));
	doc_value(document, "covers", cell_text(diff_error_covered(diff)));
	doc_break(document);
	diff_add_notes(document, diff);
}

/* With three digits. */
static char *amount_words(const struct figure *figure, double amount, const char *plus)
{
	static const char *const times[] = { " ns", " us", " ms", " s", NULL };
	static const char *const counts[] = { "", " k", " M", " G", " T", " P", NULL };
	const char *const *unit = strcmp(diff_figure_words(figure).unit, "ns") ? counts : times;
	double size = fabs(amount);

	if (!isfinite(amount))
		return NULL;
	if (!amount)
		return g_strdup("0");
	for (; size >= 999.5 && unit[1]; unit++)
		size /= 1000;
	return g_strdup_printf("%s%.*f%s", amount < 0 ? "-" : plus, (size < 9.995) + (size < 99.95),
			       size, *unit);
}

static char *percent_words(double percent)
{
	return g_strdup_printf("%+.*f%%", fabs(percent) < 99.95, percent);
}

char *diff_change_words(const struct change *change)
{
	if (isnan(change->percent.value))
		return NULL;
	return isinf(change->percent.value) ? g_strdup("new") :
					      percent_words(change->percent.value);
}

char *diff_interval_words(const struct change *change)
{
	g_autofree char *low = percent_words(change->percent.low);
	g_autofree char *high = percent_words(change->percent.high);

	if (change->verdict == VERDICT_NONE || isnan(change->percent.value))
		return NULL;
	if (isfinite(change->percent.high))
		return g_strdup_printf("%s to %s", low, high);
	return change->percent.low > -100 ? g_strdup_printf("%s or more", low) : g_strdup("any");
}

/* People get @words, which are freed, in place of @cell. They may be NULL. */
static void put_worded(struct doc *row, const char *name, const char *title, unsigned int flags,
		       struct cell cell, char *words)
{
	doc_put(row, name, title, flags | COLUMN_RIGHT,
		doc_is_for_people(row) ? cell_text(words) : cell);
	g_free(words);
}

static void put_change(struct doc *row, const struct figure *figure, const struct change *change)
{
	bool clear = change->verdict == VERDICT_MORE || change->verdict == VERDICT_LESS;
	const char *verdict = verdict_name(change->verdict);

	put_worded(row, "before", "Before", COLUMN_SPARE(1), cell_real(change->mean[BEFORE]),
		   amount_words(figure, change->mean[BEFORE], ""));
	put_worded(row, "after", "After", COLUMN_SPARE(2), cell_real(change->mean[AFTER]),
		   amount_words(figure, change->mean[AFTER], ""));
	put_worded(row, "difference", "Difference", 0, cell_real(change->difference.value),
		   amount_words(figure, change->difference.value, "+"));
	doc_value(row, "difference_low", cell_real(change->difference.low));
	doc_value(row, "difference_high", cell_real(change->difference.high));
	put_worded(row, "change", "Change", 0, cell_percent(change->percent.value),
		   diff_change_words(change));
	put_worded(row, "change_low", "Interval", COLUMN_DIM, cell_percent(change->percent.low),
		   diff_interval_words(change));
	doc_value(row, "change_high", cell_percent(change->percent.high));
	doc_put_words(row, "verdict", "Sure", 0, cell_text(verdict), "%s", clear ? verdict : "");
}

/* People see the keys last, and the function last of all, where a long name does no harm. */
static void put_keys(struct doc *row, const struct diff *diff, const struct diff_row *compared)
{
	const struct field_list *keys = &diff->query->keys;

	for (size_t i = 0; i < keys->count; i++) {
		int field = keys->fields[i];
		const char *name = field_info(field)->name;
		unsigned int flags = field_is_text(field) ? COLUMN_SHRINKS | COLUMN_UNKNOWN : 0;

		doc_put(row, name, compared->key ? name : NULL,
			flags | COLUMN_PLACE(field == FIELD_SYMBOL ? 2 : 1),
			diff_key_cell(diff, compared, i));
	}
}

static char *figure_title(const struct figure *figure)
{
	return g_strconcat(diff_figure_words(figure).title,
			   figure->kind <= FIGURE_PERIODS ? "" : ", in cycles", NULL);
}

/* The timer beside IBS Op is no event of its own. */
static const char *event_name(const struct diff *diff, const struct figure *figure)
{
	if (!figure->event)
		return NULL;
	return figure->event == diff->timer ? figure->event->recording->events->name :
					      figure->event->name;
}

static void add_row(struct doc *table, const struct diff *diff, const struct figure *figure,
		    const struct diff_row *compared)
{
	bool sampled = figure->event && !figure->spoiled;
	g_autofree char *title = compared->key ? NULL : figure_title(figure);
	struct doc *row = doc_row(table, ROW_DATA);

	doc_put_words(row, "figure", title ? "Total" : NULL, COLUMN_PLACE(1) | COLUMN_SHRINKS,
		      cell_text(diff_figure_words(figure).name), "%s", title);
	doc_value(row, "total", cell_flag(!compared->key));
	put_keys(row, diff, compared);
	put_change(row, figure, &compared->change);
	doc_value(row, "samples_before",
		  sampled ? cell_number(compared->samples[BEFORE]) : cell_null());
	doc_value(row, "samples_after",
		  sampled ? cell_number(compared->samples[AFTER]) : cell_null());
	doc_value(row, "unit", cell_text(diff_figure_words(figure).unit));
	if (!field_list_has(&diff->query->keys, FIELD_EVENT))
		doc_value(row, "event", cell_text(event_name(diff, figure)));
}

static void add_caption(struct doc *table, const struct figure *figure, size_t shown)
{
	g_autofree char *title = figure_title(figure);
	g_autofree char *cut =
		shown < figure->row_count ? g_strdup_printf("; %zu shown", shown) : NULL;
	size_t clear = 0;

	while (clear < figure->row_count && figure->rows[clear].change.verdict != VERDICT_UNCLEAR)
		clear++;
	doc_caption(table, "%s: estimated %s; %zu of %zu rows surely changed%s",
		    figure->event->name, title, clear, figure->row_count, cut ?: "");
}

void diff_document(struct doc *document, const struct diff *diff, size_t limit)
{
	struct doc *totals;

	add_header(document, diff);
	totals = doc_table(document, NULL);
	for (size_t i = 0; i < diff->figures->len; i++) {
		const struct figure *figure = diff_figure(diff, i);
		size_t shown = MIN(limit ?: SIZE_MAX, figure->row_count);
		struct doc *table = doc_table(document, "rows");

		add_row(doc_is_for_people(document) ? totals : table, diff, figure, &figure->total);
		for (size_t row = 0; row < shown; row++)
			add_row(table, diff, figure, &figure->rows[row]);
		if (shown)
			add_caption(table, figure, shown);
	}
}
