/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The parts of an SVG chart. Places are in pixels from the top left, and texts may hold any bytes.
 */
#ifndef ZIBS_CHART_H
#define ZIBS_CHART_H

#include <glib.h>
#include <stdbool.h>

#define CHART_COLOURS 8
#define CHART_INK "#222"
#define CHART_GREY "#999"
#define CHART_LINE_HEIGHT 18

/* For chart_text(), which otherwise starts at its place. */
#define CHART_CENTRED (1U << 0)
#define CHART_RIGHT (1U << 1)
#define CHART_BOLD (1U << 2)
#define CHART_DIM (1U << 3)
#define CHART_UPRIGHT (1U << 4)

struct chart_point {
	double x, y;
};

struct chart_axis {
	const char *title; /* may be NULL */
	double low, high;
	double step; /* between ticks, unless logarithmic; 0 for none */
	bool logarithmic;
};

/* The area between two axes. */
struct chart_plot {
	double left, top, width, height;
	struct chart_axis x, y;
};

/* These cover @low to @high, widened to round ticks; the second needs them above 0. */
struct chart_axis chart_linear_axis(const char *title, double low, double high);
struct chart_axis chart_log_axis(const char *title, double low, double high);
/* The place of a pair of values. */
struct chart_point chart_place(const struct chart_plot *plot, double x, double y);
/* They repeat after CHART_COLOURS, and people who confuse red and green can tell them apart. */
const char *chart_colour(size_t index);
/* A guess, as the viewer picks the font. */
double chart_text_width(const char *text);

/* These add to @svg, which starts empty. A @tip, if not NULL, shows under the pointer. */
void chart_text(GString *svg, struct chart_point at, unsigned int flags, const char *text);
/* The grid, ticks and titles, which take 64 pixels on the left and 44 below. */
void chart_frame(GString *svg, const struct chart_plot *plot);
/* A point that is not finite leaves a gap. */
void chart_line(GString *svg, const struct chart_point *points, size_t count, const char *colour,
		double thickness, const char *tip);
void chart_box(GString *svg, struct chart_point corner, struct chart_point opposite,
	       const char *colour, const char *tip);
void chart_dot(GString *svg, struct chart_point at, const char *colour, const char *tip);
/* A swatch and its label, on the baseline @at. Return: the width that they took. */
double chart_key(GString *svg, struct chart_point at, const char *colour, const char *label);

/* Makes a document of what was drawn. */
void chart_finish(GString *svg, double width, double height, const char *title);
/* Writes such documents to @fd as the pages of a PDF. Return: 0, or an exit status after a message.
 */
int chart_write_pdf(const GPtrArray *pages, int fd);

#endif
