// SPDX-License-Identifier: GPL-2.0-or-later
/* A panel for each measure, over one time axis. An interval is a level step: its value is a mean.
 */
#include <math.h>

#include "counters/timechart/document.h"
#include "output/chart.h"
#include "output/terminal.h"
#include "run/targets.h"

#define WIDTH 960
#define LEFT 72
#define RIGHT 24
#define PLOT_HEIGHT 130
#define TEXT_CELLS 110
/* More intervals than this are averaged, which bounds the file's size. */
#define MOST_STEPS 432
#define CROWD_COLOUR "#b8cde0"

struct panel {
	const struct timechart *chart;
	const struct timechart_group *group;
	enum measure measure;
	struct chart_plot plot;
};

static guint intervals_per_step(const struct timechart *chart)
{
	return (chart->ends->len + MOST_STEPS - 1) / MOST_STEPS;
}

static double start_of(const struct timechart *chart, guint interval)
{
	return interval ?
		       (double)g_array_index(chart->ends, uint64_t, interval - 1) / NSEC_PER_SEC :
		       0;
}

/* Of @count series, from interval @first up to @end. */
static double mean_over(const struct timechart *chart, const struct series *series, size_t count,
			guint first, guint end)
{
	double sum = 0, seconds = 0;

	for (guint i = first; i < end; i++) {
		double length = start_of(chart, i + 1) - start_of(chart, i);

		for (size_t at = 0; at < count; at++) {
			double value = g_array_index(series[at].history, float, i);

			sum += isfinite(value) ? value * length : 0;
			seconds += isfinite(value) ? length : 0;
		}
	}
	return sum / seconds;
}

static void draw_mean(GString *svg, const struct panel *panel, const struct series *series,
		      size_t count, const char *colour, double thickness)
{
	const struct timechart *chart = panel->chart;
	guint stride = intervals_per_step(chart);
	struct chart_point points[2 * MOST_STEPS];
	size_t used = 0;

	for (guint first = 0; first < chart->ends->len; first += stride) {
		guint end = MIN(first + stride, chart->ends->len);
		double mean = mean_over(chart, series, count, first, end);

		points[used++] = chart_place(&panel->plot, start_of(chart, first), mean);
		points[used++] = chart_place(&panel->plot, start_of(chart, end), mean);
	}
	chart_line(svg, points, used, colour, thickness, count == 1 ? series->title : "mean");
}

/* Too many to tell apart by colour. */
static void draw_crowd(GString *svg, const struct panel *panel, struct chart_point key)
{
	const GArray *all = panel->group->series;
	g_autofree char *each = g_strdup_printf("each of %u", all->len);

	for_each_series(series, panel->group)
		draw_mean(svg, panel, series, 1, CROWD_COLOUR, 1);
	draw_mean(svg, panel, (const struct series *)all->data, all->len, chart_colour(0), 2);
	key.x += chart_key(svg, key, CROWD_COLOUR, each);
	chart_key(svg, key, chart_colour(0), "their mean");
}

/* Return: the baseline of the last line of keys. */
static double draw_each(GString *svg, const struct panel *panel, struct chart_point key)
{
	size_t index = 0;

	for_each_series(series, panel->group) {
		if (key.x + chart_text_width(series->title) > WIDTH - RIGHT - 80)
			key = (struct chart_point){ LEFT, key.y + CHART_LINE_HEIGHT };
		draw_mean(svg, panel, series, 1, chart_colour(index), 1.5);
		key.x += chart_key(svg, key, chart_colour(index++), series->title);
	}
	return key.y;
}

static struct chart_axis value_axis(const struct panel *panel)
{
	bool from_zero = panel->measure != MEASURE_TEMPERATURE;
	double low = from_zero ? 0 : NAN, high = NAN;

	for_each_series(series, panel->group) {
		low = fmin(low, series->least);
		high = fmax(high, series->most);
	}
	if (panel->measure == MEASURE_BUSY)
		high = 100;
	/* A tenth of a degree should not fill the panel. */
	return chart_linear_axis(measure_words[panel->measure].unit, low,
				 from_zero ? high : fmax(high, low + 5));
}

static void draw_note(GString *svg, double y, const char *text)
{
	g_autofree char *cut = text_cut_safely(text, TEXT_CELLS + 30);

	chart_text(svg, (struct chart_point){ LEFT, y }, CHART_DIM, cut);
}

/* Return: where the next one starts. */
static double draw_panel(GString *svg, const struct timechart *chart, enum measure measure,
			 double top)
{
	struct panel panel = { chart,
			       &chart->groups[measure],
			       measure,
			       { .left = LEFT,
				 .top = top + 10,
				 .width = WIDTH - LEFT - RIGHT,
				 .height = PLOT_HEIGHT } };
	struct chart_point key = { LEFT, panel.plot.top + PLOT_HEIGHT + 36 };

	chart_text(svg, (struct chart_point){ LEFT, top }, CHART_BOLD,
		   measure_words[measure].title);
	if (!panel.group->source) {
		g_autofree char *why = timechart_why_not(panel.group);
		g_autofree char *text = g_strconcat("not measured: ", why, NULL);

		draw_note(svg, top + CHART_LINE_HEIGHT, text);
		return top + 3 * CHART_LINE_HEIGHT;
	}
	panel.plot.x = chart_linear_axis(NULL, 0, start_of(chart, chart->ends->len));
	panel.plot.x.high = start_of(chart, chart->ends->len);
	panel.plot.y = value_axis(&panel);
	chart_frame(svg, &panel.plot);
	chart_text(svg, (struct chart_point){ WIDTH - RIGHT, key.y }, CHART_RIGHT, "seconds");
	if (panel.group->series->len > CHART_COLOURS)
		draw_crowd(svg, &panel, key);
	else
		key.y = draw_each(svg, &panel, key);
	return key.y + 2 * CHART_LINE_HEIGHT;
}

void timechart_draw(const struct timechart *chart, GString *svg)
{
	g_autofree char *program = chart->command ? target_without_arguments(chart->command) : NULL;
	g_autofree char *title =
		g_strconcat("zibs timechart", program ? ": " : NULL, program, NULL);
	g_autofree char *heading = text_cut_safely(title, TEXT_CELLS - 10);
	g_autofree char *span = timechart_span_words(chart);
	g_autofree char *averaged = g_strdup_printf("%s; each step is the mean of %u readings",
						    span, intervals_per_step(chart));
	double top = 80;

	chart_text(svg, (struct chart_point){ LEFT, 28 }, CHART_BOLD, heading);
	draw_note(svg, 28 + CHART_LINE_HEIGHT, intervals_per_step(chart) > 1 ? averaged : span);
	for (int measure = 0; measure < MEASURES; measure++)
		top = draw_panel(svg, chart, measure, top);
	chart_finish(svg, WIDTH, top - CHART_LINE_HEIGHT, title);
}
