// SPDX-License-Identifier: GPL-2.0-or-later
/* A bar for each scenario of each figure. Figures differ in unit, so each has its own scale. */
#include <math.h>

#include "output/chart.h"
#include "views/diff/comparison_document.h"

#define MARGIN 16
#define BARS_WIDTH 380
#define WORDS_WIDTH 290
#define BAR_PITCH 16
#define BAR_HEIGHT 13
#define TEXT_DROP 11
#define ROW_GAP 12
#define TITLE "zibs stat: scenarios compared"

struct canvas {
	const struct comparison *comparison;
	GString *svg;
	double left; /* of the bars */
	double width;
	double y;
};

static char *row_label(const struct comparison_row *row)
{
	return *row->of->unit ? g_strdup_printf("%s [%s]", row->of->name, row->of->unit) :
				g_strdup(row->of->name);
}

static double spread_of(const struct stat_figure *figure)
{
	double stddev = stat_figure_stddev(figure);

	return isfinite(stddev) ? stddev : 0;
}

static struct chart_plot row_plot(const struct canvas *canvas, const struct comparison_row *row)
{
	struct chart_plot plot = { canvas->left, canvas->y, BARS_WIDTH, 1, .y.high = 1 };

	for (guint i = 0; i < canvas->comparison->scenarios->len; i++) {
		const struct stat_figure *figure = &row->cells[i].figure;

		plot.x.low = fmin(plot.x.low, figure->value);
		plot.x.high = fmax(plot.x.high, figure->value + spread_of(figure));
	}
	/* A sliver of the slots should look like one. */
	if (!strcmp(row->of->unit, "%"))
		plot.x.high = fmax(plot.x.high, 100);
	if (plot.x.high == plot.x.low)
		plot.x.high = 1;
	return plot;
}

static void draw_bar(struct canvas *canvas, const struct chart_plot *plot,
		     const struct comparison_row *row, size_t index)
{
	const struct stat_figure *figure = &row->cells[index].figure;
	g_autofree char *value = comparison_value_words(row, index);
	g_autofree char *change = comparison_change_words(row, index);
	g_autofree char *words = g_strdup_printf(*change ? "%s  (%s%s%s)" : "%s", value, change,
						 *comparison_sure_word(row, index) ? ", " : "",
						 comparison_sure_word(row, index));
	g_autofree char *tip = g_strdup_printf(
		"%s: %s", comparison_scenario(canvas->comparison, index)->name, words);
	double zero = chart_place(plot, 0, 0).x, end = zero, y = canvas->y;

	if (figure->runs) {
		struct chart_point whisker[] = {
			{ chart_place(plot, fmax(figure->value - spread_of(figure), plot->x.low), 0)
				  .x,
			  y + BAR_HEIGHT / 2.0 },
			{ chart_place(plot, figure->value + spread_of(figure), 0).x,
			  y + BAR_HEIGHT / 2.0 },
		};

		chart_box(canvas->svg, (struct chart_point){ zero, y },
			  (struct chart_point){ chart_place(plot, figure->value, 0).x,
						y + BAR_HEIGHT },
			  chart_colour(index), tip);
		if (spread_of(figure))
			chart_line(canvas->svg, whisker, G_N_ELEMENTS(whisker), CHART_INK, 1.5,
				   tip);
		end = fmax(zero, whisker[1].x);
	}
	chart_text(canvas->svg, (struct chart_point){ end + 6, y + TEXT_DROP },
		   !figure->runs		     ? CHART_DIM :
		   *comparison_sure_word(row, index) ? CHART_BOLD :
						       0,
		   words);
	canvas->y += BAR_PITCH;
}

static void draw_row(struct canvas *canvas, size_t index)
{
	const struct comparison_row *row = comparison_row(canvas->comparison, index);
	g_autofree char *title = comparison_title(canvas->comparison, index);
	g_autofree char *label = row_label(row);
	struct chart_plot plot = row_plot(canvas, row);
	struct chart_point axis[2];

	if (title) {
		canvas->y += CHART_LINE_HEIGHT;
		chart_text(canvas->svg, (struct chart_point){ MARGIN, canvas->y }, CHART_BOLD,
			   title);
		canvas->y += ROW_GAP;
	}
	axis[0] = (struct chart_point){ chart_place(&plot, 0, 0).x, canvas->y - 2 };
	chart_text(canvas->svg, (struct chart_point){ canvas->left - 8, canvas->y + TEXT_DROP },
		   CHART_RIGHT, label);
	for (guint i = 0; i < canvas->comparison->scenarios->len; i++)
		draw_bar(canvas, &plot, row, i);
	axis[1] = (struct chart_point){ axis[0].x, canvas->y - 1 };
	chart_line(canvas->svg, axis, G_N_ELEMENTS(axis), CHART_GREY, 1, NULL);
	canvas->y += ROW_GAP;
}

static void draw_line(struct canvas *canvas, unsigned int flags, const char *text)
{
	canvas->y += CHART_LINE_HEIGHT;
	chart_text(canvas->svg, (struct chart_point){ MARGIN, canvas->y }, flags, text);
	canvas->width = fmax(canvas->width, 2 * MARGIN + chart_text_width(text));
}

static void draw_keys(struct canvas *canvas)
{
	for (guint i = 0; i < canvas->comparison->scenarios->len; i++) {
		const struct scenario *scenario = comparison_scenario(canvas->comparison, i);
		g_autofree char *label =
			g_strdup_printf("%s (%u run%s)", scenario->name, scenario->runs,
					scenario->runs == 1 ? "" : "s");

		canvas->y += CHART_LINE_HEIGHT;
		canvas->width =
			fmax(canvas->width,
			     2 * MARGIN + chart_key(canvas->svg,
						    (struct chart_point){ MARGIN, canvas->y },
						    chart_colour(i), label));
	}
	canvas->y += CHART_LINE_HEIGHT;
}

GString *comparison_svg(const struct comparison *comparison)
{
	struct canvas canvas = { comparison, g_string_new(NULL), .y = MARGIN / 2.0 };

	for (guint i = 0; i < comparison->rows->len; i++) {
		g_autofree char *label = row_label(comparison_row(comparison, i));

		canvas.left = fmax(canvas.left, 2 * MARGIN + chart_text_width(label));
	}
	canvas.width = canvas.left + BARS_WIDTH + WORDS_WIDTH;
	draw_line(&canvas, CHART_BOLD, TITLE);
	draw_keys(&canvas);
	for (guint i = 0; i < comparison->rows->len; i++)
		draw_row(&canvas, i);
	draw_line(
		&canvas, CHART_DIM,
		"Each figure has its own scale, from 0. A line is ± one standard deviation; a sure change is bold.");
	for (guint i = 0; i < comparison->notes->len; i++)
		draw_line(&canvas, CHART_DIM, note_at(comparison->notes, i)->text);
	chart_finish(canvas.svg, canvas.width, canvas.y + MARGIN, TITLE);
	return canvas.svg;
}
