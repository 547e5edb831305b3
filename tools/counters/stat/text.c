// SPDX-License-Identifier: GPL-2.0-or-later
/* A whole run of `zibs stat`, for people. */
#include <math.h>
#include <stdio.h>

#include "base/diag.h"
#include "counters/stat/print.h"
#include "counters/stat/bottleneck.h"
#include "output/terminal.h"

#define LABEL_WIDTH 12
#define NOT_MEASURED "not measured"

enum {
	NAME,
	VALUE,
	UNIT,
	SPREAD,
	MARKS,
	PIECES,
};

struct line {
	const struct stat_item *item;
	const struct stat_figure *figure;
	char *pieces[PIECES];
};

struct page {
	const struct stat_result *result;
	GArray *lines;
	size_t widths[PIECES];
	GPtrArray *reasons; /* numbered from 1 */
	bool has_estimates;
};

static unsigned int reason_number(struct page *page, const char *reason)
{
	guint index;

	if (g_ptr_array_find_with_equal_func(page->reasons, reason, g_str_equal, &index))
		return index + 1;
	g_ptr_array_add(page->reasons, (void *)reason);
	return page->reasons->len;
}

/* A part of a top-down category is named after it, and stands under it. */
static bool is_part_of_earlier(const struct page *page, const struct stat_item *item)
{
	for (guint i = 0;
	     item->group && g_str_has_prefix(item->group->name, "topdown") && i < page->lines->len;
	     i++) {
		if (g_str_has_prefix(item->term->name,
				     g_array_index(page->lines, struct line, i).item->term->name))
			return true;
	}
	return false;
}

static char *mark_words(const struct page *page, const struct stat_figure *figure,
			const struct stat_term *term)
{
	GString *marks = g_string_new(NULL);

	if (stat_figure_flagged(figure, term))
		g_string_append(marks, term->metric->worse == ZIBS_WORSE_HIGHER ? "HIGH " : "LOW ");
	if (stat_figure_is_estimate(figure))
		g_string_append_printf(marks, "[%.0f%%] ", CLAMP(100 * figure->counted, 1, 99));
	if (figure->runs && figure->runs < page->result->runs)
		g_string_append_printf(marks, "(of %u runs) ", figure->runs);
	return g_strchomp(g_string_free(marks, FALSE));
}

static void add_line(struct page *page, const struct stat_item *item,
		     const struct stat_figure *figure)
{
	g_autofree char *name = terminal_safe(item->term->name);
	struct line line = { item, figure, { NULL } };

	line.pieces[NAME] = g_strconcat(is_part_of_earlier(page, item) ? "  " : "", name, NULL);
	line.pieces[VALUE] =
		figure->runs ? stat_figure_words(figure, item->term) : g_strdup(NOT_MEASURED);
	line.pieces[UNIT] = figure->runs ?
				    terminal_safe(stat_term_unit(item->term)) :
				    g_strdup_printf("(%u)", reason_number(page, figure->reason));
	line.pieces[SPREAD] = stat_spread_words(figure);
	line.pieces[MARKS] = mark_words(page, figure, item->term);
	for (int i = 0; i < PIECES; i++)
		page->widths[i] = MAX(page->widths[i], text_width(line.pieces[i]));
	page->has_estimates |= stat_figure_is_estimate(figure);
	g_array_append_val(page->lines, line);
}

static void clear_line(void *memory)
{
	for (int i = 0; i < PIECES; i++)
		g_free(((struct line *)memory)->pieces[i]);
}

static char *help_words(const struct stat_term *term)
{
	g_autofree char *help = terminal_safe(term->metric ? term->metric->help : "");

	if (!term->machine_wide)
		return g_steal_pointer(&help);
	return g_strconcat(help, *help ? ", " : "", "for the whole machine", NULL);
}

static void print_line(const struct page *page, const struct line *line)
{
	g_autofree char *help = help_words(line->item->term);
	bool flagged = stat_figure_flagged(line->figure, line->item->term);
	size_t column = 0;
	size_t owed = 0;

	for (int i = 0; i < PIECES; i++) {
		size_t gap = !page->widths[i] ? 0 : i == UNIT ? 1 : 2;
		size_t spare = page->widths[i] - text_width(line->pieces[i]);

		column += gap + page->widths[i];
		owed += gap + (i == VALUE ? spare : 0);
		if (*line->pieces[i]) {
			printf("%*s", (int)owed, "");
			print_styled(flagged && (i == VALUE || i == MARKS) ? STYLE_HOT :
									     STYLE_PLAIN,
				     line->pieces[i]);
			owed = 0;
		}
		owed += i == VALUE ? 0 : spare;
	}
	printf("%*s", *help ? (int)owed + 2 : 0, "");
	print_wrapped(STYLE_DIM, help, column + 2);
}

static void print_lines(const struct page *page)
{
	for (guint i = 0; i < page->lines->len; i++) {
		const struct line *line = &g_array_index(page->lines, struct line, i);
		const struct stat_item *item = line->item;

		if (!i || item->group != line[-1].item->group ||
		    item->asked != line[-1].item->asked) {
			putchar('\n');
			if (item->group || !item->asked)
				print_wrapped(STYLE_BOLD,
					      item->group ? item->group->title :
							    "The events behind them",
					      0);
		}
		print_line(page, line);
	}
}

static void print_head(const struct stat_result *result)
{
	const struct stat_caps *caps = result->plan->catalog->caps;
	g_autofree char *counted = NULL;

	print_labelled(result->is_command ? "Command" : "Target", LABEL_WIDTH, STYLE_PLAIN,
		       result->target);
	if (*caps->id.brand)
		print_labelled("CPU", LABEL_WIDTH, STYLE_PLAIN,
			       caps->pmu != &zibs_other_pmu ?
				       intern_printf("%s (%s)", caps->id.brand, caps->pmu->title) :
				       caps->id.brand);
	if (result->runs > 1)
		counted = g_strdup_printf("%u runs: their mean ± their standard deviation",
					  result->runs);
	else if (!stat_plan_term(result->plan, "seconds") ||
		 isnan(stat_result_value(result, "seconds")))
		counted = g_strdup_printf("%.3f s", result->seconds);
	if (counted)
		print_labelled("Counted", LABEL_WIDTH, STYLE_PLAIN, counted);
}

static void print_notes(const struct page *page)
{
	const struct stat_plan *plan = page->result->plan;
	g_auto(GStrv) notes = stat_result_notes(page->result);

	if (page->reasons->len || page->has_estimates || *notes)
		putchar('\n');
	for (guint i = 0; i < page->reasons->len; i++)
		print_labelled(
			intern_printf("(%u)", i + 1), 4, STYLE_PLAIN,
			intern_printf("Not measured: %s.", (const char *)page->reasons->pdata[i]));
	if (page->has_estimates)
		print_labelled(
			"~", 4, STYLE_PLAIN,
			intern_printf(
				"Scaled up from the [share] of the time that it counted: %s.",
				plan->core_groups > 1 ?
					intern_printf(
						"%zu groups of events took turns on %u free counters",
						plan->core_groups, plan->catalog->caps->counters) :
					"its events took turns with others"));
	for (char **text = notes; *text; text++)
		print_labelled("", 0, STYLE_WARM, *text);
}

static void print_bottleneck(const struct stat_result *result)
{
	struct stat_bottleneck bottleneck = stat_bottleneck_of(result);
	g_autofree char *next = bottleneck.next ? terminal_safe(bottleneck.next) : NULL;

	if (!bottleneck.words)
		return;
	putchar('\n');
	print_labelled("Bottleneck", LABEL_WIDTH, STYLE_PLAIN, bottleneck.words);
	/* On one line, to be copied. */
	printf("%s%-*s%s%s\n", terminal_style(STYLE_BOLD), LABEL_WIDTH, "Next",
	       terminal_style(STYLE_PLAIN), next);
}

void stat_print_text(const struct stat_result *result, bool verbose)
{
	g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(struct line));
	g_autoptr(GPtrArray) reasons = g_ptr_array_new();
	struct page page = { result, lines, .reasons = reasons };

	g_array_set_clear_func(lines, clear_line);
	for (guint i = 0; i < result->plan->items->len; i++) {
		const struct stat_item *item = stat_plan_item(result->plan, i);

		if (result->has_regions && !item->term->absent &&
		    !stat_result_row(result, 0)->figures[i].runs)
			continue;
		if (item->asked || verbose)
			add_line(&page, item, &stat_result_row(result, 0)->figures[i]);
	}
	print_head(result);
	print_lines(&page);
	for (guint row = 1; row < result->rows->len; row++)
		for (guint i = 0; i < result->plan->items->len; i++)
			page.has_estimates |=
				stat_figure_is_estimate(&stat_result_row(result, row)->figures[i]);
	if (result->rows->len > 1)
		stat_print_rows(result, 1, verbose, true);
	print_notes(&page);
	if (!result->has_regions)
		print_bottleneck(result);
}
