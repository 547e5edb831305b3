// SPDX-License-Identifier: GPL-2.0-or-later
/* Intervals and places of `zibs stat` for people: a line for each, and a column for each item. */
#include <stdio.h>

#include "base/diag.h"
#include "counters/stat/print.h"
#include "output/terminal.h"

#define GAP 2
#define WIDTH_IN_A_FILE 120
#define TIME_WIDTH 9
/* Intervals are printed as they come, so their columns cannot be fitted. */
#define COUNT_WIDTH 16
#define METRIC_WIDTH 9
#define THREAD_WIDTH 23
#define ABSENT "-"

struct grid {
	const struct stat_result *result;
	size_t first_row;
	GArray *items; /* of guint */
	size_t place_width;
};

static const struct stat_term *term_at(const struct grid *grid, size_t column)
{
	return stat_plan_item(grid->result->plan, g_array_index(grid->items, guint, column))->term;
}

static const struct stat_figure *figure_at(const struct grid *grid, size_t row, size_t column)
{
	return &stat_result_row(grid->result, row)
			->figures[g_array_index(grid->items, guint, column)];
}

static char *cell_words(const struct grid *grid, size_t row, size_t column)
{
	const struct stat_figure *figure = figure_at(grid, row, column);

	return figure->runs ? stat_figure_words(figure, term_at(grid, column)) : g_strdup(ABSENT);
}

static size_t column_width(const struct grid *grid, size_t column)
{
	g_autofree char *name = terminal_safe(term_at(grid, column)->name);
	size_t width = text_width(name);

	if (grid->result->is_interval)
		return MAX(width, term_at(grid, column)->event ? COUNT_WIDTH : METRIC_WIDTH);
	for (size_t row = grid->first_row; row < grid->result->rows->len; row++) {
		g_autofree char *text = cell_words(grid, row, column);

		width = MAX(width, strlen(text));
	}
	return width;
}

static void print_start(const struct grid *grid, const char *time, const char *place,
			enum style style)
{
	if (grid->result->is_interval)
		printf("%s%*s%s", terminal_style(style), TIME_WIDTH, time,
		       terminal_style(STYLE_PLAIN));
	if (!grid->place_width)
		return;
	printf("%*s", GAP, "");
	print_styled(style, place);
	printf("%*s", (int)(grid->place_width - MIN(text_width(place), grid->place_width)), "");
}

static void print_cell(const char *text, size_t width, enum style style)
{
	printf("%*s", (int)(GAP + width - MIN(text_width(text), width)), "");
	print_styled(style, text);
}

static const char *place_title(const struct grid *grid)
{
	enum stat_scope scope = grid->result->split ?: STAT_SCOPE_REGION;

	return scope == STAT_SCOPE_CORE ? "socket/core" : stat_scope_name(scope);
}

static void print_columns(const struct grid *grid, const size_t *widths, size_t first, size_t end,
			  bool heading)
{
	g_autofree char *time = g_strdup_printf("%.3f", grid->result->elapsed);

	if (heading) {
		print_start(grid, "elapsed", place_title(grid), STYLE_BOLD);
		for (size_t column = first; column < end; column++) {
			g_autofree char *name = terminal_safe(term_at(grid, column)->name);

			print_cell(name, widths[column], STYLE_BOLD);
		}
		putchar('\n');
	}
	for (size_t row = grid->first_row; row < grid->result->rows->len; row++) {
		g_autofree char *place =
			stat_place_words(&stat_result_row(grid->result, row)->place);

		print_start(grid, time, place, STYLE_PLAIN);
		for (size_t column = first; column < end; column++) {
			g_autofree char *text = cell_words(grid, row, column);
			bool flagged = stat_figure_flagged(figure_at(grid, row, column),
							   term_at(grid, column));

			print_cell(text, widths[column], flagged ? STYLE_HOT : STYLE_PLAIN);
		}
		putchar('\n');
	}
}

/* Whether a column would say anything. Intervals must all have the same ones. */
static bool is_worth_showing(const struct stat_result *result, size_t first_row, guint item)
{
	const struct stat_term *term = stat_plan_item(result->plan, item)->term;

	if (term->absent || !strcmp(term->name, "seconds"))
		return !term->absent && result->has_regions;
	for (size_t row = first_row; row < result->rows->len; row++) {
		if (stat_result_row(result, row)->figures[item].runs)
			return true;
	}
	return result->is_interval;
}

static size_t place_width(const struct grid *grid)
{
	size_t width = strlen(place_title(grid));

	if (!grid->first_row)
		return 0;
	if (grid->result->is_interval && grid->result->split == STAT_SCOPE_THREAD)
		return THREAD_WIDTH;
	for (size_t row = grid->first_row; row < grid->result->rows->len; row++) {
		g_autofree char *place =
			stat_place_words(&stat_result_row(grid->result, row)->place);

		width = MAX(width, text_width(place));
	}
	return width;
}

void stat_print_rows(const struct stat_result *result, size_t first_row, bool verbose, bool heading)
{
	g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(guint));
	g_autofree size_t *widths = g_new0(size_t, result->plan->items->len);
	size_t room = result->is_interval ? SIZE_MAX : terminal_width() ?: WIDTH_IN_A_FILE;
	struct grid grid = { result, first_row, items, 0 };

	grid.place_width = place_width(&grid);
	for (guint i = 0; i < result->plan->items->len; i++) {
		if ((verbose || stat_plan_item(result->plan, i)->asked) &&
		    is_worth_showing(result, first_row, i)) {
			g_array_append_val(items, i);
			widths[items->len - 1] = column_width(&grid, items->len - 1);
		}
	}
	for (size_t first = 0, end = 0; first < items->len; first = end) {
		for (size_t used = GAP + grid.place_width; end < items->len; end++) {
			used += GAP + widths[end];
			if (used > room && end > first)
				break;
		}
		if (!result->is_interval)
			putchar('\n');
		print_columns(&grid, widths, first, end, heading);
	}
}
