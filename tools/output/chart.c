// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <stdio.h>

#include "base/diag.h"
#include "output/chart.h"
#include "output/terminal.h"

#define MOST_STEPS 6
#define GRID_COLOUR "#e4e4e4"

struct chart_axis chart_linear_axis(const char *title, double low, double high)
{
	double least, decade, step;

	if (!(high > low))
		high = low + 1;
	least = (high - low) / MOST_STEPS;
	decade = pow(10, floor(log10(least)));
	step = decade * (least <= decade     ? 1 :
			 least <= 2 * decade ? 2 :
			 least <= 5 * decade ? 5 :
					       10);
	return (struct chart_axis){ title, floor(low / step) * step, ceil(high / step) * step, step,
				    false };
}

struct chart_axis chart_log_axis(const char *title, double low, double high)
{
	double first = floor(log10(low));

	return (struct chart_axis){ title, pow(10, first),
				    pow(10, fmax(ceil(log10(high)), first + 1)), 0, true };
}

static double fraction(const struct chart_axis *axis, double value)
{
	if (axis->logarithmic)
		return log(value / axis->low) / log(axis->high / axis->low);
	return (value - axis->low) / (axis->high - axis->low);
}

struct chart_point chart_place(const struct chart_plot *plot, double x, double y)
{
	return (struct chart_point){ plot->left + plot->width * fraction(&plot->x, x),
				     plot->top + plot->height * (1 - fraction(&plot->y, y)) };
}

const char *chart_colour(size_t index)
{
	static const char *const colours[CHART_COLOURS] = {
		"#1b6cb5", "#e08a00", "#12997a", "#c8442a",
		"#8a5fbf", "#58b0e0", "#d678a8", "#6b5a3a",
	};

	return colours[index % CHART_COLOURS];
}

double chart_text_width(const char *text)
{
	g_autofree char *safe = terminal_safe(text);

	return 7.0 * (double)text_width(safe);
}

static char *escaped(const char *text)
{
	g_autofree char *safe = terminal_safe(text);

	return g_markup_escape_text(safe, -1);
}

/* Ends the opening tag of a shape, and the shape. */
static void close_shape(GString *svg, const char *tag, const char *tip)
{
	g_autofree char *markup = tip ? escaped(tip) : NULL;

	if (tip)
		g_string_append_printf(svg, "><title>%s</title></%s>\n", markup, tag);
	else
		g_string_append(svg, "/>\n");
}

void chart_text(GString *svg, struct chart_point at, unsigned int flags, const char *text)
{
	g_autofree char *markup = escaped(text);

	g_string_append_printf(svg, "<text x=\"%.1f\" y=\"%.1f\" fill=\"%s\"", at.x, at.y,
			       flags & CHART_DIM ? "#666" : CHART_INK);
	if (flags & (CHART_CENTRED | CHART_RIGHT))
		g_string_append_printf(svg, " text-anchor=\"%s\"",
				       flags & CHART_RIGHT ? "end" : "middle");
	if (flags & CHART_BOLD)
		g_string_append(svg, " font-weight=\"bold\" font-size=\"14\"");
	if (flags & CHART_UPRIGHT)
		g_string_append_printf(svg, " transform=\"rotate(-90 %.1f %.1f)\"", at.x, at.y);
	g_string_append_printf(svg, ">%s</text>\n", markup);
}

void chart_line(GString *svg, const struct chart_point *points, size_t count, const char *colour,
		double thickness, const char *tip)
{
	bool drawing = false;

	g_string_append(svg, "<path d=\"");
	for (size_t i = 0; i < count; i++) {
		bool known = isfinite(points[i].x) && isfinite(points[i].y);

		/* A step of no length shows a point that stands alone. */
		if (known)
			g_string_append_printf(svg, drawing ? "L%.1f %.1f" : "M%.1f %.1fh0",
					       points[i].x, points[i].y);
		drawing = known;
	}
	g_string_append_printf(svg, "\" fill=\"none\" stroke=\"%s\" stroke-width=\"%g\"", colour,
			       thickness);
	close_shape(svg, "path", tip);
}

void chart_box(GString *svg, struct chart_point corner, struct chart_point opposite,
	       const char *colour, const char *tip)
{
	g_string_append_printf(
		svg, "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"%s\"",
		fmin(corner.x, opposite.x), fmin(corner.y, opposite.y), fabs(corner.x - opposite.x),
		fabs(corner.y - opposite.y), colour);
	close_shape(svg, "rect", tip);
}

void chart_dot(GString *svg, struct chart_point at, const char *colour, const char *tip)
{
	g_string_append_printf(svg, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"5\" fill=\"%s\"", at.x,
			       at.y, colour);
	close_shape(svg, "circle", tip);
}

double chart_key(GString *svg, struct chart_point at, const char *colour, const char *label)
{
	chart_box(svg, at, (struct chart_point){ at.x + 10, at.y - 10 }, colour, NULL);
	chart_text(svg, (struct chart_point){ at.x + 15, at.y }, 0, label);
	return 30 + chart_text_width(label);
}

/* Return: whether the axis has that many ticks. */
static bool find_tick(const struct chart_axis *axis, int index, double *value)
{
	*value = axis->logarithmic ? axis->low * pow(10, index) : axis->low + index * axis->step;
	if (!axis->logarithmic && fabs(*value) < axis->step / 2)
		*value = 0;
	return (axis->logarithmic || axis->step > 0) && fraction(axis, *value) < 1.001;
}

static void draw_tick(GString *svg, struct chart_point from, struct chart_point to, double value)
{
	bool level = from.y == to.y;
	char label[32];

	snprintf(label, sizeof(label), "%g", value);
	chart_line(svg, (struct chart_point[]){ from, to }, 2, GRID_COLOUR, 1, NULL);
	chart_text(svg, (struct chart_point){ from.x - (level ? 6 : 0), from.y + (level ? 4 : 16) },
		   CHART_DIM | (level ? CHART_RIGHT : CHART_CENTRED), label);
}

void chart_frame(GString *svg, const struct chart_plot *plot)
{
	const struct chart_axis *x = &plot->x, *y = &plot->y;
	double right = plot->left + plot->width, bottom = plot->top + plot->height, value;

	for (int i = 0; find_tick(x, i, &value); i++)
		draw_tick(svg, chart_place(plot, value, y->low), chart_place(plot, value, y->high),
			  value);
	for (int i = 0; find_tick(y, i, &value); i++)
		draw_tick(svg, chart_place(plot, x->low, value), chart_place(plot, x->high, value),
			  value);
	chart_line(svg,
		   (struct chart_point[]){
			   { plot->left, plot->top }, { plot->left, bottom }, { right, bottom } },
		   3, CHART_GREY, 1, NULL);
	if (x->title)
		chart_text(svg, (struct chart_point){ (plot->left + right) / 2, bottom + 36 },
			   CHART_CENTRED, x->title);
	if (y->title)
		chart_text(svg, (struct chart_point){ plot->left - 50, (plot->top + bottom) / 2 },
			   CHART_CENTRED | CHART_UPRIGHT, y->title);
}

void chart_finish(GString *svg, double width, double height, const char *title)
{
	g_autofree char *markup = escaped(title);
	g_autofree char *head = g_strdup_printf(
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%.0f\" height=\"%.0f\" "
		"viewBox=\"0 0 %.0f %.0f\" font-family=\"sans-serif\" font-size=\"12\" "
		"stroke-linejoin=\"round\" stroke-linecap=\"round\">\n<title>%s</title>\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
		width, height, width, height, markup);

	g_string_prepend(svg, head);
	g_string_append(svg, "</svg>\n");
}
