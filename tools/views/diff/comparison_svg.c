// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Bar charts by group of metrics. A figure has a bar for each place and scenario, all on one scale,
 * which is its own because figures differ in unit.
 */
#include <math.h>

#include "base/distribution.h"
#include "counters/stat/document.h"
#include "output/chart.h"
#include "views/diff/comparison_document.h"
#include "views/diff/diff.h"

#define MARGIN 16
#define BARS_WIDTH 380
#define WORDS_WIDTH 290
#define BAR_PITCH 16
#define BAR_HEIGHT 13
#define TEXT_DROP 11
#define ROW_GAP 12
#define TITLE "zibs stat: scenarios compared"
#define LEGEND \
	"Each figure has its own scale, from 0. A line is the mean's %d%% interval, ± is the runs' standard deviation, and a sure change is bold."

struct canvas {
	const struct comparison *comparison;
	GString *svg;
	double left; /* of the bars */
	double width;
	double y;
};

/* The rows of one figure, by place. */
static const struct comparison_row *row_at(const GPtrArray *figure, size_t index)
{
	return figure->pdata[index];
}

static const char *name_label(const struct comparison_row *row)
{
	return *row->of->unit ? intern_printf("%s [%s]", row->of->name, row->of->unit) :
				row->of->name;
}

static const char *place_label(const struct comparison_row *row)
{
	const struct stat_place *place = &row->of->place;
	g_autofree char *words = stat_place_words(place);

	return place->scope == STAT_SCOPE_TOTAL ?
		       "total" :
		       intern_printf("%s %s", stat_scope_name(place->scope), words);
}

static bool has_only_a_total(const GPtrArray *figure)
{
	return figure->len == 1 && row_at(figure, 0)->of->place.scope == STAT_SCOPE_TOTAL;
}

/* Half the width of the mean's confidence interval; 0 for one run. */
static double margin_of(const struct stat_figure *figure)
{
	if (figure->runs < 2)
		return 0;
	return student_quantile((100 - DIFF_CONFIDENCE) / 200.0, figure->runs - 1) *
	       stat_figure_stddev(figure) / sqrt(figure->runs);
}

static struct chart_plot figure_plot(const struct canvas *canvas, const GPtrArray *figure)
{
	struct chart_plot plot = { canvas->left, canvas->y, BARS_WIDTH, 1, .y.high = 1 };

	for (guint place = 0; place < figure->len; place++) {
		for (guint i = 0; i < canvas->comparison->scenarios->len; i++) {
			const struct stat_figure *cell = &row_at(figure, place)->cells[i].figure;

			plot.x.low = fmin(plot.x.low, cell->value);
			plot.x.high = fmax(plot.x.high, cell->value + margin_of(cell));
		}
	}
	/* A sliver of the slots should look like one. */
	if (g_str_has_prefix(row_at(figure, 0)->of->group ?: "", "topdown"))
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
	/* Where colours repeat, they no longer say whose bar it is. */
	bool named = canvas->comparison->scenarios->len > CHART_COLOURS;
	double zero = chart_place(plot, 0, 0).x, end = zero, y = canvas->y;

	if (figure->runs) {
		struct chart_point whisker[] = {
			{ chart_place(plot, fmax(figure->value - margin_of(figure), plot->x.low), 0)
				  .x,
			  y + BAR_HEIGHT / 2.0 },
			{ chart_place(plot, figure->value + margin_of(figure), 0).x,
			  y + BAR_HEIGHT / 2.0 },
		};

		chart_box(canvas->svg, (struct chart_point){ zero, y },
			  (struct chart_point){ chart_place(plot, figure->value, 0).x,
						y + BAR_HEIGHT },
			  chart_colour(index), tip);
		if (margin_of(figure))
			chart_line(canvas->svg, whisker, G_N_ELEMENTS(whisker), CHART_INK, 1.5,
				   tip);
		end = fmax(zero, whisker[1].x);
	}
	chart_text(canvas->svg, (struct chart_point){ end + 6, y + TEXT_DROP },
		   !figure->runs		     ? CHART_DIM :
		   *comparison_sure_word(row, index) ? CHART_BOLD :
						       0,
		   named ? tip : words);
	canvas->width =
		fmax(canvas->width, end + 2 * MARGIN + chart_text_width(named ? tip : words));
	canvas->y += BAR_PITCH;
}

static void draw_row(struct canvas *canvas, const struct chart_plot *plot,
		     const struct comparison_row *row, const char *label)
{
	struct chart_point axis[2] = { { chart_place(plot, 0, 0).x, canvas->y - 2 } };

	chart_text(canvas->svg, (struct chart_point){ canvas->left - 8, canvas->y + TEXT_DROP },
		   CHART_RIGHT, label);
	for (guint i = 0; i < canvas->comparison->scenarios->len; i++)
		draw_bar(canvas, plot, row, i);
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
}

static void draw_figure(struct canvas *canvas, const GPtrArray *figure)
{
	struct chart_plot plot = figure_plot(canvas, figure);

	if (has_only_a_total(figure)) {
		draw_row(canvas, &plot, row_at(figure, 0), name_label(row_at(figure, 0)));
		return;
	}
	draw_line(canvas, 0, name_label(row_at(figure, 0)));
	canvas->y += ROW_GAP / 2.0;
	for (guint i = 0; i < figure->len; i++)
		draw_row(canvas, &plot, row_at(figure, i), place_label(row_at(figure, i)));
}

static const char *group_title(const struct saved_figure *saved)
{
	const struct zibs_metric_group *group;

	for (size_t i = 0; (group = zibs_metric_group_at(i)); i++) {
		if (!g_strcmp0(saved->group, group->name))
			return group->title;
	}
	return saved->group ?: saved->is_event ? "Events" : "Metrics";
}

static void draw_group(struct canvas *canvas, const GPtrArray *figures)
{
	canvas->y += ROW_GAP;
	draw_line(canvas, CHART_BOLD, group_title(row_at(figures->pdata[0], 0)->of));
	canvas->y += ROW_GAP;
	for (guint i = 0; i < figures->len; i++)
		draw_figure(canvas, figures->pdata[i]);
}

/* Return: the array that @key stands for. A new one is added to @parent. */
static GPtrArray *child_for(GHashTable *children, const char *key, GPtrArray *parent,
			    GDestroyNotify free_element)
{
	GPtrArray *child = g_hash_table_lookup(children, key);

	if (!child) {
		child = g_ptr_array_new_with_free_func(free_element);
		g_hash_table_insert(children, (char *)key, child);
		g_ptr_array_add(parent, child);
	}
	return child;
}

/* Return: the groups, each an array of figures, each an array of rows. */
static GPtrArray *sort_into_groups(const struct comparison *comparison)
{
	GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GHashTable) by_title = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < comparison->rows->len; i++) {
		const struct comparison_row *row = comparison_row(comparison, i);
		const char *name = name_label(row);
		GPtrArray *group = g_hash_table_contains(by_name, name) ?
					   NULL :
					   child_for(by_title, group_title(row->of), groups,
						     (GDestroyNotify)g_ptr_array_unref);

		g_ptr_array_add(child_for(by_name, name, group, NULL), (void *)row);
	}
	return groups;
}

static double labels_width(const struct comparison *comparison)
{
	double width = 0;

	for (guint i = 0; i < comparison->rows->len; i++) {
		const struct comparison_row *row = comparison_row(comparison, i);

		width = fmax(width, fmax(chart_text_width(name_label(row)),
					 chart_text_width(place_label(row))));
	}
	return width;
}

static char *draw_page(const struct comparison *comparison, GPtrArray *const *groups, size_t count)
{
	struct canvas canvas = { comparison, g_string_new(NULL),
				 2 * MARGIN + labels_width(comparison), .y = MARGIN / 2.0 };

	canvas.width = canvas.left + BARS_WIDTH + WORDS_WIDTH;
	draw_line(&canvas, CHART_BOLD, TITLE);
	draw_keys(&canvas);
	for (size_t i = 0; i < count; i++)
		draw_group(&canvas, groups[i]);
	draw_line(&canvas, CHART_DIM, intern_printf(LEGEND, DIFF_CONFIDENCE));
	for (guint i = 0; i < comparison->notes->len; i++)
		draw_line(&canvas, CHART_DIM, note_at(comparison->notes, i)->text);
	chart_finish(canvas.svg, canvas.width, canvas.y + MARGIN, TITLE);
	return g_string_free(canvas.svg, FALSE);
}

GPtrArray *comparison_charts(const struct comparison *comparison, bool paged)
{
	g_autoptr(GPtrArray) groups = sort_into_groups(comparison);
	GPtrArray *pages = g_ptr_array_new_with_free_func(g_free);
	size_t step = paged ? 1 : groups->len;

	for (size_t i = 0; i < groups->len; i += step)
		g_ptr_array_add(pages,
				draw_page(comparison, (GPtrArray **)groups->pdata + i, step));
	return pages;
}
