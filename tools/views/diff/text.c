// SPDX-License-Identifier: GPL-2.0-or-later
/* A comparison for a person: the totals, then a table for each figure. */
#include <math.h>

#include "base/diag.h"
#include "base/words.h"
#include "lib/util.h"
#include "output/notes.h"
#include "output/table.h"
#include "output/terminal.h"
#include "views/diff/print.h"

#define MARGIN 11

static void print_side(const struct diff_query *query, enum side side, const char *label)
{
	const struct input *first = &query->inputs[side][0];
	size_t count = query->counts[side];
	g_autoptr(GString) line = g_string_new(first->name);

	if (count > 1)
		g_string_printf(line, "%zu runs, %s to %s", count, first->name,
				first[count - 1].name);
	if (*first->recording->target)
		g_string_append_printf(line, ": %s", first->recording->target);
	print_labelled(label, MARGIN, STYLE_PLAIN, line->str);
}

static void print_header(const struct diff *diff)
{
	g_autofree char *intervals = g_strdup_printf("%d%% sure for all rows together; %s",
						     DIFF_CONFIDENCE, diff_error_covered(diff));
	g_auto(GStrv) notes = diff_notes(diff);

	print_side(diff->query, BEFORE, "Before");
	print_side(diff->query, AFTER, "After");
	print_labelled("Source", MARGIN, STYLE_PLAIN,
		       source_name(diff_run(diff->query, 0)->recording->source));
	print_labelled("Intervals", MARGIN, STYLE_PLAIN, intervals);
	if (*notes)
		putchar('\n');
	notes_print(notes);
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

static char *change_words(const struct change *change)
{
	if (isnan(change->percent.value))
		return NULL;
	return isinf(change->percent.value) ? g_strdup("new") :
					      percent_words(change->percent.value);
}

static char *interval_words(const struct change *change)
{
	g_autofree char *low = percent_words(change->percent.low);
	g_autofree char *high = percent_words(change->percent.high);

	if (change->verdict == VERDICT_NONE || isnan(change->percent.value))
		return NULL;
	if (isfinite(change->percent.high))
		return g_strdup_printf("%s to %s", low, high);
	return change->percent.low > -100 ? g_strdup_printf("%s or more", low) : g_strdup("any");
}

static struct table *new_table(void)
{
	struct table *table = table_new();

	table_add_column(table, "Before", NULL, COLUMN_RIGHT | COLUMN_SPARE(1));
	table_add_column(table, "After", NULL, COLUMN_RIGHT | COLUMN_SPARE(2));
	table_add_column(table, "Difference", NULL, COLUMN_RIGHT);
	table_add_column(table, "Change", NULL, COLUMN_RIGHT);
	table_add_column(table, "Interval", NULL, COLUMN_RIGHT | COLUMN_DIM);
	table_add_column(table, "Sure", NULL, 0);
	return table;
}

static void add_change(struct table *table, const struct figure *figure,
		       const struct change *change)
{
	bool clear = change->verdict == VERDICT_MORE || change->verdict == VERDICT_LESS;

	table_take_text(table, amount_words(figure, change->mean[BEFORE], ""));
	table_take_text(table, amount_words(figure, change->mean[AFTER], ""));
	table_take_text(table, amount_words(figure, change->difference.value, "+"));
	table_take_text(table, change_words(change));
	table_take_text(table, interval_words(change));
	table_add(table, cell_text(clear ? verdict_name(change->verdict) : ""));
}

static char *figure_words(const struct figure *figure)
{
	return g_strconcat(diff_figure_words(figure).title,
			   figure->kind <= FIGURE_PERIODS ? "" : ", in cycles", NULL);
}

static void print_totals(const struct diff *diff)
{
	g_autoptr(Table) table = new_table();

	table_add_column(table, "Total", NULL, COLUMN_SHRINKS);
	for (size_t i = 0; i < diff->figures->len; i++) {
		const struct figure *figure = diff_figure(diff, i);

		add_change(table, figure, &figure->total.change);
		table_take_text(table, figure_words(figure));
	}
	putchar('\n');
	table_print_text(table, terminal_width());
}

static void print_title(const struct figure *figure, size_t shown)
{
	g_autofree char *words = figure_words(figure);
	g_autoptr(GString) title = g_string_new(NULL);
	size_t clear = 0;

	while (clear < figure->row_count && figure->rows[clear].change.verdict != VERDICT_UNCLEAR)
		clear++;
	g_string_printf(title, "%s: estimated %s; %zu of %zu rows surely changed",
			figure->event->name, words, clear, figure->row_count);
	if (shown < figure->row_count)
		g_string_append_printf(title, "; %zu shown", shown);
	putchar('\n');
	print_labelled("", 0, STYLE_BOLD, title->str);
}

static void print_figure(const struct diff *diff, const struct figure *figure, size_t shown)
{
	const struct field_list *keys = &diff->query->keys;
	g_autoptr(Table) table = new_table();
	size_t order[DIFF_MAX_KEYS], count = 0;

	/* The function comes last, where a long name does no harm. */
	for (int last = 0; last <= 1; last++)
		for (size_t i = 0; i < keys->count; i++)
			if ((keys->fields[i] == FIELD_SYMBOL) == last)
				order[count++] = i;
	for (size_t i = 0; i < count; i++)
		table_add_column(table, field_info(keys->fields[order[i]])->name, NULL,
				 field_is_text(keys->fields[order[i]]) ? COLUMN_SHRINKS : 0);
	for (const struct diff_row *row = figure->rows; row < figure->rows + shown; row++) {
		add_change(table, figure, &row->change);
		for (size_t i = 0; i < count; i++) {
			struct cell cell = diff_key_cell(diff, row, order[i]);

			if (cell.kind == CELL_NULL && field_is_text(keys->fields[order[i]]))
				cell = cell_text(FIELD_NO_TEXT);
			table_add(table, cell);
		}
	}
	print_title(figure, shown);
	table_print_text(table, terminal_width());
}

void diff_print_text(const struct diff *diff, size_t limit)
{
	print_header(diff);
	print_totals(diff);
	for (size_t i = 0; i < diff->figures->len; i++) {
		const struct figure *figure = diff_figure(diff, i);

		if (figure->row_count)
			print_figure(diff, figure, diff_row_count(figure, limit));
	}
}
