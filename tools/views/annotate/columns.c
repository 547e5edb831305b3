// SPDX-License-Identifier: GPL-2.0-or-later
/* The figures that every table of an annotated function has. */
#include "lib/util.h"
#include "views/annotate/document.h"
#include "views/report/document.h"

#define LEVEL "level"

struct figure_column {
	const char *name; /* a metric of the report, or LEVEL */
	const char *title;
	uint8_t width; /* about, with the gap */
	uint8_t spare; /* the higher, the sooner it goes where room is short */
	const char *legend;
};

/* clang-format off */
static const struct figure_column columns[] = {
	{ "samples", "Samples", 9, 6, NULL },
	{ "time_share", "Time", 8, 0, "of the function's time; the timer lands some instructions after a stall" },
	{ "share", "Share", 8, 0, "of the function's samples, each weighted by its period" },
	{ "latency_share", "Latency\nshare", 9, 0, "of the cycles that the function's loads or fetches waited" },
	{ "miss_rate", "Miss\nrate", 9, 3, "L1 misses per load" },
	{ "mean_miss_latency", "Cycles\n/miss", 8, 4, "mean over the sampled loads that missed L1" },
	{ "mean_weight", "Weight\n/sample", 9, 4, NULL },
	{ LEVEL, "Data\nfrom", 11, 2, "the level that cost the most cycles, and its part of the loads" },
	{ "mispredictions", "Mispred\nsamples", 9, 5, NULL },
	{ "mispredict_rate", "Mispred\nrate", 9, 1, "mispredictions per branch; a fused pair has them on its first instruction" },
	{ "mean_fetch_latency", "Cycles\n/fetch", 8, 2, NULL },
	{ "op_cache_miss_rate", "OpCache\nmiss", 9, 3, "op cache misses per fetch" },
	{ "icache_miss_rate", "ICache\nmiss", 8, 1, "L1 instruction cache misses per fetch" },
};
/* clang-format on */

struct cell annotation_figure(const struct annotation *annotation, const struct figures *figures,
			      const char *name, bool local)
{
	static const struct figures none;
	const struct event_profile *event = annotation->event;
	const struct planned_metric *planned = tally_plan_find(&event->plan, name);
	struct row row = { .tallies = (figures ?: &none)->tallies };
	struct cell cell = report_metric_cell(event, &row, planned);

	if (local && cell.kind != CELL_NULL && planned->metric->formula == FORMULA_SHARE)
		return cell_percent(100 * row.tallies[planned->of].weighted /
				    annotation->total.tallies[planned->of].weighted);
	return cell;
}

/* The level that figures_main_level() picks, or NULL; and the percentage of the loads it served. */
static const char *main_level(const struct annotation *annotation, const struct figures *figures,
			      struct cell *percent)
{
	int level = figures ? figures_main_level(figures) : -1;
	double loads = 0;

	*percent = cell_null();
	if (level < 0)
		return NULL;
	for (size_t at = 0; at < KNOWN_LEVELS; at++)
		loads += figures->levels[at].loads;
	if (!(annotation->event->coverage.lacks & (NEEDS_NO_FILTER | NEEDS_IBS)))
		*percent = cell_percent(100 * figures->levels[level].loads / loads);
	return zibs_field_info(ZIBS_FIELD_LEVEL)->choices[level];
}

/* For g_free(). */
static char *level_text(const struct annotation *annotation, const struct figures *figures)
{
	struct cell percent;
	const char *level = main_level(annotation, figures, &percent);

	if (!level || percent.kind == CELL_NULL)
		return g_strdup(level);
	return g_strdup_printf(percent.real < 1 ? "%s <1%%" : "%s %.0f%%", level, percent.real);
}

static bool has_column(const struct annotation *annotation, const struct figure_column *column)
{
	struct cell cell = annotation_figure(annotation, &annotation->total, column->name, true);

	if (!strcmp(column->name, "time_share") && !annotation->event->timer)
		return false;
	if (!strcmp(column->name, LEVEL))
		return figures_main_level(&annotation->total) >= 0;
	return cell.kind != CELL_NULL && (cell.kind != CELL_NUMBER || cell.number);
}

uint32_t annotation_choose_columns(const struct annotation *annotation, size_t room)
{
	uint32_t shown = 0;
	size_t used = 0;

	for (size_t spare = 0; spare < ARRAY_SIZE(columns); spare++) {
		for (size_t at = 0; at < ARRAY_SIZE(columns); at++) {
			if (columns[at].spare != spare || !has_column(annotation, &columns[at]))
				continue;
			used += columns[at].width;
			if (used <= room || !spare)
				shown |= 1U << at;
		}
	}
	return shown;
}

/* Most instructions neither load nor branch; blanks let the rest stand out. */
static struct cell blank_if_nothing(struct cell cell, const struct figure_column *column)
{
	bool nothing = cell.kind == CELL_NULL || (cell.kind == CELL_NUMBER && !cell.number) ||
		       (!column->spare && cell.real == 0);

	return nothing ? cell_text("") : cell;
}

static void put_for_people(struct doc *row, const struct annotation *annotation,
			   const struct figures *figures, uint32_t shown)
{
	g_autofree char *level = level_text(annotation, figures);

	for (size_t at = 0; at < ARRAY_SIZE(columns); at++) {
		const struct figure_column *column = &columns[at];
		struct cell cell;

		if (!(shown >> at & 1))
			continue;
		cell = strcmp(column->name, LEVEL) ?
			       annotation_figure(annotation, figures, column->name, true) :
			       cell_text(level);
		doc_put_column(row,
			       &(struct column){ column->name, column->title,
						 column->spare ? COLUMN_RIGHT : COLUMN_HEAT,
						 .legend = column->legend },
			       blank_if_nothing(cell, column));
	}
}

void annotation_put_figures(struct doc *row, const struct annotation *annotation,
			    const struct figures *figures, uint32_t shown)
{
	const struct tally_plan *plan = &annotation->event->plan;
	struct cell percent;

	if (doc_is_for_people(row)) {
		put_for_people(row, annotation, figures, shown);
		return;
	}
	for (size_t at = 0; at < plan->metric_count; at++) {
		const char *name = plan->metrics[at].metric->name;

		doc_value(row, name, annotation_figure(annotation, figures, name, false));
	}
	doc_value(row, "local_share", annotation_figure(annotation, figures, "share", true));
	doc_value(row, "local_latency_share",
		  annotation_figure(annotation, figures, "latency_share", true));
	doc_value(row, LEVEL, cell_text(main_level(annotation, figures, &percent)));
	doc_value(row, "level_rate", percent);
	doc_value(row, "local_time_share",
		  annotation_figure(annotation, figures, "time_share", true));
}
