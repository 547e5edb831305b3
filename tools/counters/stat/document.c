// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * People get a line for each item of the total, and a grid of places or intervals against items.
 * Programs get every figure of every place.
 */
#include <inttypes.h>
#include <math.h>

#include "base/words.h"
#include "counters/stat/bottleneck.h"
#include "counters/stat/document.h"
#include "counters/stat/saved.h"

#define HEADER_MARGIN 12
#define FOOTNOTE_MARGIN 4
#define BAR_WIDTH 40
#define INDENT "  "
#define LINES_UNDER_A_HEADING 25
/* Intervals are printed as they come, so their columns cannot be fitted. */
#define TIME_WIDTH 9
#define COUNT_WIDTH 16
#define METRIC_WIDTH 9
#define THREAD_WIDTH 23

static bool is_count(const struct stat_term *term)
{
	return term->event && term->event->scale == 1 && term->event->source != STAT_SOURCE_ENERGY;
}

static struct cell value_cell(double value, const struct stat_term *term)
{
	return is_count(term) && value >= 0 && value < 0x1p63 ? cell_number(llround(value)) :
								cell_real(value);
}

static struct cell known_number(int number)
{
	return number < 0 ? cell_null() : cell_number(number);
}

void stat_put_place(struct doc *parent, const struct stat_place *place)
{
	doc_value(parent, "scope", cell_text(stat_scope_name(place->scope)));
	doc_value(parent, "socket", known_number(place->socket));
	doc_value(parent, "core", known_number(place->core));
	doc_value(parent, "tid", known_number(place->tid));
	doc_value(parent, "comm",
		  cell_text(place->scope == STAT_SCOPE_THREAD ? place->name : NULL));
	doc_value(parent, "region",
		  cell_text(place->scope == STAT_SCOPE_REGION ? place->name : NULL));
}

void stat_put_limit(struct doc *parent, const struct zibs_core_metric *metric)
{
	static const char *const names[] = {
		[ZIBS_WORSE_HIGHER] = "higher", [ZIBS_WORSE_LOWER] = "lower"
	};

	doc_value(parent, "worse", cell_text(metric ? names[metric->worse] : NULL));
	doc_value(parent, "threshold", cell_real(metric && metric->limited ? metric->limit : NAN));
}

static void put_time(struct doc *parent, const struct stat_result *result)
{
	doc_value(parent, "time", cell_time(result->end_ns));
	doc_value(parent, "elapsed", cell_real(result->elapsed));
	doc_value(parent, "seconds", cell_real(result->seconds));
}

static void put_figure(struct doc *parent, const struct stat_item *item,
		       const struct stat_figure *figure)
{
	const struct stat_term *term = item->term;
	bool judged = figure->runs && term->metric && term->metric->limited;

	doc_value(parent, "value",
		  figure->runs > 1 ? cell_real(figure->value) : value_cell(figure->value, term));
	doc_value(parent, "unit", cell_text(*stat_term_unit(term) ? stat_term_unit(term) : NULL));
	doc_value(parent, "group", cell_text(item->group ? item->group->name : NULL));
	doc_value(parent, "runs", cell_number(figure->runs));
	doc_value(parent, "stddev", cell_real(stat_figure_stddev(figure)));
	doc_value(parent, "min", value_cell(figure->least, term));
	doc_value(parent, "max", value_cell(figure->most, term));
	doc_value(parent, "counted", cell_percent(figure->runs ? 100 * figure->counted : NAN));
	stat_put_limit(parent, term->metric);
	doc_value(parent, "flagged",
		  judged ? cell_flag(stat_figure_flagged(figure, term)) : cell_null());
	doc_value(parent, "machine_wide", cell_flag(term->machine_wide));
	doc_value(parent, "status", cell_text(figure->runs ? "measured" : "not measured"));
	doc_value(parent, "reason", cell_text(figure->runs ? NULL : figure->reason));
}

static void add_flat_figures(struct doc *table, const struct stat_result *result,
			     const struct stat_row *counted)
{
	for (guint i = 0; i < result->plan->items->len; i++) {
		const struct stat_item *item = stat_plan_item(result->plan, i);
		struct doc *row = doc_row(table, ROW_DATA);

		put_time(row, result);
		stat_put_place(row, &counted->place);
		doc_value(row, "kind", cell_text(item->term->metric ? "metric" : "event"));
		doc_value(row, "name", cell_text(item->term->name));
		put_figure(row, item, &counted->figures[i]);
		doc_value(row, "user_only", cell_flag(result->plan->catalog->caps->user_only));
	}
}

static void add_named_figures(struct doc *section, const struct stat_plan *plan,
			      const struct stat_row *counted)
{
	struct doc *metrics, *events;

	stat_put_place(section, &counted->place);
	metrics = doc_section(section, "metrics");
	events = doc_section(section, "events");
	for (guint i = 0; i < plan->items->len; i++) {
		const struct stat_item *item = stat_plan_item(plan, i);
		struct doc *figure =
			doc_section(item->term->metric ? metrics : events, item->term->name);

		put_figure(figure, item, &counted->figures[i]);
		doc_value(figure, "asked", cell_flag(item->asked));
	}
}

/* In a flat format, each bin of a histogram is one more row among the figures. */
static void add_flat_durations(struct doc *table, const struct stat_result *result,
			       const struct durations *durations)
{
	struct duration_octave octaves[DURATION_OCTAVES];
	unsigned int count = durations_octaves(durations, octaves);
	struct stat_place place = STAT_PLACE(STAT_SCOPE_REGION);

	place.name = durations->region;
	for (const struct duration_octave *octave = octaves; octave < octaves + count; octave++) {
		struct doc *row = doc_row(table, ROW_DATA);

		put_time(row, result);
		stat_put_place(row, &place);
		doc_value(row, "kind", cell_text("duration"));
		doc_value(row, "name",
			  cell_text(intern_printf("calls_%" PRIu64 "_to_%" PRIu64 "_ns",
						  octave->from_ns, octave->to_ns)));
		doc_value(row, "value", cell_number(octave->calls));
	}
}

static void add_durations(struct doc *document, const struct durations *durations)
{
	struct duration_octave octaves[DURATION_OCTAVES];
	unsigned int count = durations_octaves(durations, octaves);
	struct doc *table = doc_table(document, "durations");

	doc_caption(table, "How long the calls of %s took", durations->region);
	for (const struct duration_octave *octave = octaves; octave < octaves + count; octave++) {
		double share = (double)octave->calls / (double)durations->calls;
		g_autofree char *from = duration_words(octave->from_ns);
		g_autofree char *to = duration_words(octave->to_ns);
		g_autofree char *bar = g_strnfill((gsize)ceil(share * BAR_WIDTH), '#');
		struct doc *row = doc_row(table, ROW_DATA);

		doc_value(row, "region", cell_text(durations->region));
		doc_put_words(row, "from_ns", INDENT "from", COLUMN_RIGHT,
			      cell_number(octave->from_ns), INDENT "%s", from);
		doc_put_words(row, "to_ns", "under", COLUMN_RIGHT, cell_number(octave->to_ns), "%s",
			      to);
		doc_put(row, "calls", "calls", 0, cell_number(octave->calls));
		doc_put(row, NULL, "share", 0, cell_percent(100 * share));
		doc_put(row, NULL, "", 0, cell_text(bar));
	}
	doc_drop_if_empty(table);
}

static void add_all_figures(struct doc *document, const struct stat_result *result)
{
	struct doc *parts;

	if (doc_is_flat(document)) {
		parts = doc_table(document, "figures");
		for (guint i = 0; i < result->rows->len; i++)
			add_flat_figures(parts, result, stat_result_row(result, i));
		for (guint i = 0; i < result->durations->len; i++)
			add_flat_durations(parts, result, result->durations->pdata[i]);
		return;
	}
	add_named_figures(document, result->plan, stat_result_row(result, 0));
	parts = doc_list(document, "parts");
	for (guint i = 1; i < result->rows->len; i++)
		add_named_figures(doc_section(parts, NULL), result->plan,
				  stat_result_row(result, i));
	for (guint i = 0; i < result->durations->len; i++)
		add_durations(document, result->durations->pdata[i]);
}

static void add_header(struct doc *header, const struct stat_result *result)
{
	const struct stat_caps *caps = result->plan->catalog->caps;
	const char *brand = caps->id.brand;

	doc_set_margin(header, HEADER_MARGIN);
	doc_value(header, "format", cell_text(STAT_JSON_FORMAT));
	doc_put(header, "target", result->is_command ? "Command" : "Target", 0,
		cell_text(result->target));
	doc_put_words(header, "cpu", *brand ? "CPU" : NULL, 0, cell_text(brand), "%s",
		      caps->pmu == &zibs_other_pmu ?
			      brand :
			      intern_printf("%s (%s)", brand, caps->pmu->title));
	doc_value(header, "zen", known_number((int)zibs_pmu_zen(caps->pmu) ?: -1));
	doc_value(header, "pmu", cell_text(caps->pmu->name));
	doc_value(header, "user_only", cell_flag(caps->user_only));
	doc_value(header, "interval", cell_flag(result->is_interval));
	doc_put_words(header, "runs", result->runs > 1 ? "Counted" : NULL, 0,
		      cell_number(result->runs), "%u runs: their mean ± their standard deviation",
		      result->runs);
	doc_value(header, "exit_status", known_number(result->exit_status));
	put_time(header, result);
	if (result->runs <= 1 && isnan(stat_result_value(result, "seconds")))
		doc_fact(header, "Counted", STYLE_PLAIN, "%.3f s", result->seconds);
}

static void add_bottleneck(struct doc *document, const struct stat_result *result)
{
	struct stat_bottleneck bottleneck = stat_bottleneck_of(result);
	bool shown = bottleneck.words && !result->has_regions;
	struct doc *section = doc_section(document, NULL);

	doc_set_margin(section, HEADER_MARGIN);
	doc_break(section);
	doc_put_words(section, "bottleneck", shown ? "Bottleneck" : NULL, 0,
		      cell_text(bottleneck.kind), "%s", bottleneck.words);
	doc_put(section, "next_command", shown ? "Next" : NULL, COLUMN_COMMAND,
		cell_text(bottleneck.next));
}

/* The table of the total, with a line for each item. */
struct summary_table {
	const struct stat_result *result;
	struct doc *table;
	GPtrArray *items;   /* those that it has so far */
	GPtrArray *reasons; /* why some were not measured: footnotes, numbered from 1 */
};

static unsigned int footnote_number(GPtrArray *reasons, const char *reason)
{
	guint index;

	if (g_ptr_array_find_with_equal_func(reasons, reason, g_str_equal, &index))
		return index + 1;
	g_ptr_array_add(reasons, (void *)reason);
	return reasons->len;
}

/* A part of a top-down category is named after it, and stands under it. */
static bool is_part_of_earlier(const GPtrArray *earlier, const struct stat_item *item)
{
	if (!item->group || !g_str_has_prefix(item->group->name, "topdown"))
		return false;
	for (guint i = 0; i < earlier->len; i++) {
		const struct stat_item *other = earlier->pdata[i];

		if (g_str_has_prefix(item->term->name, other->term->name))
			return true;
	}
	return false;
}

static char *mark_words(const struct stat_result *result, const struct stat_figure *figure,
			const struct stat_term *term)
{
	GString *marks = g_string_new(NULL);

	if (stat_figure_flagged(figure, term))
		g_string_append(marks, term->metric->worse == ZIBS_WORSE_HIGHER ? "HIGH " : "LOW ");
	if (stat_figure_is_estimate(figure))
		g_string_append_printf(marks, "[%.0f%%] ", CLAMP(100 * figure->counted, 1, 99));
	if (figure->runs && figure->runs < result->runs)
		g_string_append_printf(marks, "(of %u runs) ", figure->runs);
	return g_strchomp(g_string_free(marks, FALSE));
}

static char *help_words(const struct stat_term *term)
{
	const char *help = term->metric ? term->metric->help : "";

	if (!term->machine_wide)
		return g_strdup(help);
	return g_strconcat(help, *help ? ", " : "", "for the whole machine", NULL);
}

static enum style figure_style(const struct stat_figure *figure, const struct stat_term *term)
{
	return stat_figure_flagged(figure, term) ? STYLE_HOT : STYLE_PLAIN;
}

/* Frees @words. A column in which no line has any takes no room. */
static void put_piece(struct doc *row, const char *name, unsigned int flags, enum style style,
		      char *words)
{
	if (*words)
		doc_put(row, name, "", flags, cell_styled(cell_text(words), style));
	g_free(words);
}

static void add_line(struct summary_table *summary, const struct stat_item *item,
		     const struct stat_figure *figure)
{
	const GPtrArray *earlier = summary->items;
	const struct stat_item *last = earlier->len ? earlier->pdata[earlier->len - 1] : NULL;
	const struct stat_term *term = item->term;
	const char *unit = stat_term_unit(term);
	enum style style = figure_style(figure, term);
	struct doc *row = doc_row(summary->table, ROW_DATA);

	if (!last || item->group != last->group || item->asked != last->asked)
		doc_caption(row, "%s",
			    item->group ? item->group->title :
			    item->asked ? "" :
					  "The events behind them");
	put_piece(row, "name", 0, STYLE_PLAIN,
		  g_strconcat(INDENT, is_part_of_earlier(earlier, item) ? INDENT : "", term->name,
			      NULL));
	put_piece(row, "value", COLUMN_PLACE(1) | COLUMN_RIGHT, style,
		  figure->runs ? stat_figure_words(figure, unit, is_count(term)) :
				 g_strdup("not measured"));
	put_piece(row, "unit", COLUMN_PLACE(2) | COLUMN_JOINED, STYLE_PLAIN,
		  figure->runs ? g_strdup(unit) :
				 g_strdup_printf("(%u)", footnote_number(summary->reasons,
									 figure->reason)));
	put_piece(row, "spread", COLUMN_PLACE(3), STYLE_PLAIN, stat_spread_words(figure));
	put_piece(row, "marks", COLUMN_PLACE(4), style, mark_words(summary->result, figure, term));
	put_piece(row, "help", COLUMN_PLACE(5) | COLUMN_WRAPS, STYLE_DIM, help_words(term));
	g_ptr_array_add(summary->items, (void *)item);
}

/* Intervals must all have the same columns. */
static bool has_column(const struct stat_result *result, size_t first_row, guint item)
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

static void put_grid_place(struct doc *row, const struct stat_result *result,
			   const struct stat_place *place)
{
	const char *scope =
		place->scope == STAT_SCOPE_CORE ? "socket/core" : stat_scope_name(place->scope);
	g_autofree char *words = stat_place_words(place);
	struct column column = { .title = scope };

	if (!result->is_interval) {
		doc_put_words(row, NULL, intern_printf(INDENT "%s", scope), COLUMN_KEY, cell_null(),
			      INDENT "%s", words);
		return;
	}
	column.width = place->scope == STAT_SCOPE_THREAD ? THREAD_WIDTH : 0;
	doc_put_column(row, &(struct column){ .title = "elapsed", .width = TIME_WIDTH },
		       cell_decimals(result->elapsed, 3));
	if (place->scope != STAT_SCOPE_TOTAL)
		doc_put_column(row, &column, cell_text(words));
}

static void put_grid_figure(struct doc *row, const struct stat_result *result,
			    const struct stat_term *term, const struct stat_figure *figure)
{
	g_autofree char *words =
		figure->runs ? stat_figure_words(figure, stat_term_unit(term), is_count(term)) :
			       NULL;
	struct column column = { .title = term->name, .flags = COLUMN_RIGHT };

	if (result->is_interval)
		column.width = term->event ? COUNT_WIDTH : METRIC_WIDTH;
	doc_put_column(row, &column, cell_styled(cell_text(words), figure_style(figure, term)));
}

/* A line for each of the result's rows from @first_row on, and a column for each item. */
static void add_grid(struct doc *document, const struct stat_result *result, size_t first_row,
		     bool verbose)
{
	g_autoptr(GArray) columns = g_array_new(FALSE, FALSE, sizeof(guint));
	struct doc *table = doc_table(document, NULL);

	for (guint i = 0; i < result->plan->items->len; i++) {
		if ((verbose || stat_plan_item(result->plan, i)->asked) &&
		    has_column(result, first_row, i))
			g_array_append_val(columns, i);
	}
	for (size_t at = first_row; columns->len && at < result->rows->len; at++) {
		const struct stat_row *counted = stat_result_row(result, at);
		struct doc *row = doc_row(table, ROW_DATA);

		put_grid_place(row, result, &counted->place);
		for (guint i = 0; i < columns->len; i++) {
			guint item = g_array_index(columns, guint, i);

			put_grid_figure(row, result, stat_plan_item(result->plan, item)->term,
					&counted->figures[item]);
		}
	}
}

static bool shows_estimates(const struct stat_result *result, bool verbose)
{
	for (guint row = 0; row < result->rows->len; row++) {
		for (guint i = 0; i < result->plan->items->len; i++) {
			if ((verbose || stat_plan_item(result->plan, i)->asked) &&
			    stat_figure_is_estimate(&stat_result_row(result, row)->figures[i]))
				return true;
		}
	}
	return false;
}

static void add_footnotes(struct doc *section, const struct summary_table *summary, bool verbose)
{
	const struct stat_plan *plan = summary->result->plan;

	doc_set_margin(section, FOOTNOTE_MARGIN);
	doc_break(section);
	for (guint i = 0; i < summary->reasons->len; i++)
		doc_fact(section, intern_printf("(%u)", i + 1), STYLE_PLAIN, "Not measured: %s.",
			 (const char *)summary->reasons->pdata[i]);
	if (shows_estimates(summary->result, verbose))
		doc_fact(
			section, "~", STYLE_PLAIN,
			"Scaled up from the [share] of the time that it counted: %s.",
			plan->core_groups > 1 ?
				intern_printf("%zu groups of events took turns on %u free counters",
					      plan->core_groups, plan->catalog->caps->counters) :
				"its events took turns with others");
	doc_break(section);
}

static void add_summary(struct doc *document, const struct stat_result *result, bool verbose)
{
	g_autoptr(GPtrArray) items = g_ptr_array_new();
	g_autoptr(GPtrArray) reasons = g_ptr_array_new();
	struct summary_table summary = { result, doc_table(document, NULL), items, reasons };

	for (guint i = 0; i < result->plan->items->len; i++) {
		const struct stat_item *item = stat_plan_item(result->plan, i);
		const struct stat_figure *figure = &stat_result_row(result, 0)->figures[i];
		bool only_in_regions = result->has_regions && !item->term->absent && !figure->runs;

		if ((item->asked || verbose) && !only_in_regions)
			add_line(&summary, item, figure);
	}
	add_grid(document, result, 1, verbose);
	for (guint i = 0; i < result->durations->len; i++)
		add_durations(document, result->durations->pdata[i]);
	add_footnotes(doc_section(document, NULL), &summary, verbose);
}

void stat_document(struct doc *document, const struct stat_result *result, bool verbose,
		   size_t intervals)
{
	g_autoptr(GArray) notes = stat_result_notes(result);

	if (!doc_is_for_people(document)) {
		if (result->is_interval)
			doc_set_interval(document, intervals > 0);
		add_header(doc_section(document, NULL), result);
		add_bottleneck(document, result);
		add_all_figures(document, result);
		doc_add_notes(document, notes);
	} else if (result->is_interval) {
		doc_set_interval(document, intervals % LINES_UNDER_A_HEADING > 0);
		add_grid(document, result, result->split != STAT_SCOPE_TOTAL, verbose);
	} else {
		add_header(doc_section(document, NULL), result);
		add_summary(document, result, verbose);
		doc_add_notes(document, notes);
		add_bottleneck(document, result);
	}
}
