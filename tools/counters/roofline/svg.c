// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <stdio.h>

#include "counters/roofline/document.h"
#include "output/chart.h"
#include "output/terminal.h"
#include "run/targets.h"

#define WIDTH 960
#define NAME_CELLS 28
#define KEYS_MAX 24 /* further points have only their tips */

static bool is_drawn(const struct roofline_point *point)
{
	return !point->reason;
}

/* Every ridge and every point gets some room around it. */
static struct chart_plot choose_plot(const struct roofline *roofline)
{
	double top = roofline_roof(roofline, ROOF_SINGLE),
	       dram = roofline_roof(roofline, ROOF_DRAM_READ);
	double left = roofline_roof(roofline, ROOF_SCALAR) / dram / 10, right = 2 * top / dram,
	       bottom;

	for (guint i = 0; i < roofline->points->len; i++) {
		const struct roofline_point *point = roofline_point(roofline, i);

		if (is_drawn(point) && isfinite(point->flop_per_byte)) {
			left = fmin(left, point->flop_per_byte / 1.2);
			right = fmax(right, point->flop_per_byte * 1.2);
		}
	}
	bottom = left * dram;
	for (guint i = 0; i < roofline->points->len; i++) {
		if (is_drawn(roofline_point(roofline, i))) {
			bottom = fmin(bottom, roofline_point(roofline, i)->gflops / 1.2);
			top = fmax(top, roofline_point(roofline, i)->gflops);
		}
	}
	return (struct chart_plot){
		.left = 72,
		.top = 44,
		.width = 600,
		.height = 460,
		.x = chart_log_axis("FLOPs for each byte of DRAM traffic", left, right),
		.y = chart_log_axis(roofline->per_core ? "GFLOP/s of one core" : "GFLOP/s", bottom,
				    1.5 * top),
	};
}

static void draw_compute_roof(GString *svg, const struct chart_plot *plot,
			      const struct roofline *roofline, enum roof roof)
{
	double height = roofline_roof(roofline, roof), steepest = 0;
	g_autofree char *label = g_strdup_printf("%s, %.4g", roof_kinds[roof].words, height);
	struct chart_point ends[2];

	for (enum roof slope = ROOF_L1; slope < ROOF_COUNT; slope++)
		steepest = fmax(steepest, roofline_roof(roofline, slope));
	ends[0] = chart_place(plot, fmax(height / steepest, plot->x.low), height);
	ends[1] = chart_place(plot, plot->x.high, height);
	chart_line(svg, ends, 2, roof == roofline->peak ? CHART_INK : CHART_GREY,
		   roof == roofline->peak ? 2.5 : 1, label);
	chart_text(svg, (struct chart_point){ ends[1].x - 4, ends[1].y - 5 },
		   CHART_RIGHT | (roof == roofline->peak ? 0 : CHART_DIM), label);
}

/* Return: its label, for g_free(). */
static char *draw_slope(GString *svg, const struct chart_plot *plot,
			const struct roofline *roofline, enum roof roof, const char *colour)
{
	double slope = roofline_roof(roofline, roof), top = roofline_roof(roofline, ROOF_SINGLE);
	double from = fmax(plot->x.low, plot->y.low / slope);
	char *label = g_strdup_printf("%s, %.4g GB/s", roof_kinds[roof].words, slope);
	struct chart_point ends[] = { chart_place(plot, from, from * slope),
				      chart_place(plot, top / slope, top) };

	if (from < top / slope)
		chart_line(svg, ends, 2, colour, roof >= ROOF_DRAM_READ ? 2.5 : 1, label);
	return label;
}

/* For g_free(). */
static char *shown_name(const struct roofline_point *point)
{
	return point->is_region ? g_strdup(point->name) : target_without_arguments(point->name);
}

/* One without traffic stands at the right edge. */
static void draw_point(GString *svg, const struct chart_plot *plot,
		       const struct roofline_point *point, size_t number)
{
	struct chart_point at =
		chart_place(plot, fmin(point->flop_per_byte, plot->x.high), point->gflops);
	g_autofree char *name = shown_name(point);
	g_autofree char *tip = g_strdup_printf(
		"%s: %.3g GFLOP/s at %.3g FLOP/byte, %.0f%% of the %s roof", name, point->gflops,
		point->flop_per_byte, 100 * point->gflops / point->ceiling,
		point->memory_bound ? "memory" : "compute");
	char text[24];

	snprintf(text, sizeof(text), "%zu", number);
	chart_dot(svg, at, CHART_INK, tip);
	chart_text(svg, (struct chart_point){ at.x + 7, at.y + 14 }, 0, text);
}

static void name_point(GString *svg, struct chart_point at, const struct roofline_point *point,
		       size_t number)
{
	g_autofree char *whole = shown_name(point);
	g_autofree char *name = text_cut_safely(whole, NAME_CELLS);
	g_autofree char *text = is_drawn(point) ? g_strdup_printf("%zu  %s", number, name) :
						  g_strdup_printf("not placed: %s", name);

	chart_text(svg, at, is_drawn(point) ? 0 : CHART_DIM, text);
}

void roofline_draw(GString *svg, const struct roofline *roofline)
{
	g_autofree char *title = roofline_title(roofline);
	struct chart_plot plot = choose_plot(roofline);
	struct chart_point key = { plot.left + plot.width + 24, plot.top + 10 };
	size_t drawn = 0;

	chart_text(svg, (struct chart_point){ plot.left, 26 }, CHART_BOLD, title);
	chart_frame(svg, &plot);
	for (enum roof roof = ROOF_L1; roof < ROOF_COUNT; roof++) {
		const char *colour = chart_colour(roof - ROOF_L1);
		g_autofree char *label = NULL;

		if (isnan(roofline_roof(roofline, roof)))
			continue;
		label = draw_slope(svg, &plot, roofline, roof, colour);
		chart_key(svg, key, colour, label);
		key.y += CHART_LINE_HEIGHT;
	}
	for (enum roof roof = 0; roof_is_compute(roof); roof++)
		draw_compute_roof(svg, &plot, roofline, roof);
	for (guint i = 0; i < roofline->points->len; i++) {
		const struct roofline_point *point = roofline_point(roofline, i);

		if (is_drawn(point))
			draw_point(svg, &plot, point, ++drawn);
		if (i < KEYS_MAX) {
			key.y += CHART_LINE_HEIGHT;
			name_point(svg, key, point, drawn);
		}
	}
	chart_finish(svg, WIDTH, fmax(plot.top + plot.height + 52, key.y + 20), title);
}
